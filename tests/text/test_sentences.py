import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt.text.numbers import changed_numbers, mask_numbers
from hf_syncmt.text.sentences import Passage, cut_to_fit, find_sentences, join


def sentences(text, language="en"):
    return [text[start:end] for start, end in find_sentences(Passage(text), language)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Lee left. The shop is shut. Call at 3.30.", "Dr. Lee left.|The shop is shut.|Call at 3.30."),
        ("  One \r\n\r\nTwo\tThree    Four\n", "One|Two|Three|Four"),
        ("Use .NET in Tools.Options now", "Use .NET in Tools.Options now"),
        ("Saved 👩🏽‍🔧. Add 5 m².", "Saved 👩🏽‍🔧.|Add 5 m²."),
        ("🎉 Done! 👍 Go on 👉", "Done!|Go on"),
        ("Run `a. B` now. See www.a.org/?x. Then go.", "Run `a. B` now.|See www.a.org/?x.|Then go."),
        ("<b>Stop here. Go on.</b> <i>Then</i> rest.", "Stop here.|Go on.|<i>Then</i> rest."),
        ("Click <b>here.</b> Now <i>go. Go</i> on.", "Click <b>here.</b>|Now <i>go.|Go</i> on."),
        ("<ul><li>One</li><li>Two<br>Three</li></ul>", "One|Two|Three"),
        ("<Empty> was deleted", "<Empty> was deleted"),
        ("## Title\n- [x] Milk\n2. Eggs", "Title|Milk|Eggs"),
        ("{n, plural, one {# file} other {# files}}", "# file|# files"),
        ("Run:\n```\nmake all. Now\n```\nDone", "Run:|Done"),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected.split("|")


def test_the_rules_are_the_source_languages():
    assert sentences("Am 3. Mai ist es gut. Ja.", "de_AT") == ["Am 3. Mai ist es gut.", "Ja."]
    assert sentences("「はい。」と言った。元気？はい", "ja") == ["「はい。」と言った。", "元気？", "はい"]


@pytest.mark.parametrize("text", ["", "  ", "\n\n", "---", "https://a.org/b", "42", "%s: %d", "👍", "<br/>"])
def test_nothing_to_translate(text):
    assert sentences(text) == []


@pytest.mark.parametrize(
    ("text", "language", "translations", "expected"),
    [
        (" Yes.  No.\n", "de", ["Ja.", "Nein."], " Ja.  Nein.\n"),
        ("Yes. No.\nYes.", "ja", ["はい。", "いいえ。", "はい。"], "はい。いいえ。\nはい。"),
        ("Yes. No.", "th", ["ใช่", "ไม่"], "ใช่ ไม่"),
        ("はい。いいえ。", "en", ["Yes.", "No."], "Yes. No."),
        ("1. Yes", "ja", ["はい"], "1. はい"),
    ],
)
def test_joining_follows_the_target_script(text, language, translations, expected):
    assert join(text, find_sentences(Passage(text), "en"), translations, language) == expected


def test_a_long_sentence_is_cut_at_its_best_boundary():
    text = "one two three four, five six; seven eight nine ten eleven"
    spans = cut_to_fit(Passage(text), lambda piece: len(piece.text) <= 35)
    assert [text[start:end] for start, end in spans] == [
        "one two three four, five six;",
        "seven eight nine ten eleven",
    ]


@given(
    st.lists(st.sampled_from([*"aa字 ,.\n", "é", "%(name)s", "<b>", "</b>", "👩🏽‍🔧", "x" * 30])),
    st.integers(1, 20),
)
def test_pieces_fit_and_hold_every_letter(parts, limit):
    passage = Passage("".join(parts))
    spans = cut_to_fit(passage, lambda piece: len(piece.text) <= limit)
    assert all(0 < end - start <= limit for start, end in spans)
    assert not any(passage.splits_placeholder(edge) for span in spans for edge in span)
    kept = "".join(passage.prose[start:end] for start, end in spans)
    assert [c for c in kept if c.isalpha()] == [c for c in passage.prose if c.isalpha()]


@pytest.mark.parametrize(
    ("source", "translation", "changed"),
    [
        ("1,234.5 and 1,000,000", "1.234,5 et 1\u202f000\u202f000", []),
        ("1234567 or 12", "12,34,567 या १२", ["1234567", "12"]),
        ("at 3.30 or 3:05", "à 3:30 ou 3 h 05", []),
        ("1,234,567", "12,34,567", []),
        ("sizes 5 100", "100 und 5", []),
        ("version 1.2.3 in May", "5月 1.2.3", []),
        ("0.125", "0,125", []),
        ("add 1.5", "15", ["1.5"]),
        ("error 4711 on 3 files", "Fehler 4.711, 3 3 Dateien", ["4711", "3"]),
        ("add 0.05", "0,5", ["0.05"]),
        ("add 5", "5,5", ["5"]),
        ("7 by 7 by 8", "7 mal 9", ["7", "8"]),
    ],
)
def test_changed_numbers(source, translation, changed):
    assert changed_numbers(source, translation) == changed


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("4711 files, 22 rows and 21 pages", "ru", [("4711", "7"), ("22", "4"), ("21", "1")]),
        ("21 files and 1 row", "de", [("21", "7"), ("1", "1")]),
        ("The 1st 3D view has 1.5 m", "de", [("3D", ""), ("1.5", "")]),
    ],
)
def test_a_count_is_masked_by_a_digit_of_its_plural_category(text, language, expected):
    masked = mask_numbers(Passage(text), language)
    assert [(text[found.start : found.end], found.name) for found in masked.placeholders] == expected


def test_a_long_line_is_split_as_a_short_one_is():
    assert sentences("Dr. Lee left the shop. " * 400) == ["Dr. Lee left the shop."] * 400
