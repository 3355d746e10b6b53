import gzip
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.kinds import LITERALS, SYNTAX, Role
from hf_syncmt.text.masking import MASKS, fill_empty_tags, find_slots, put_masks, unmask
from hf_syncmt.text.placeholders import find_placeholders, placeholders_in
from hf_syncmt.text.syntax import read_syntax

EXAMPLES = [example for kind in SYNTAX + LITERALS for example in kind.examples]
MORE = r"""
    %d %12 %1$s %(a_b)5s %NAME% %Xh %arg %2$,d $NAME {user} {{x}} #{x} &#1234; </b> <?> C:\dr\own.ods
    README.TXT Node.js iPhone std::vector_base <size=20> 2020-01-31 10.0.0.112
"""


@pytest.mark.parametrize("example", EXAMPLES + MORE.split())
def test_a_placeholder_is_found_whole(example):
    if marked := re.findall("⟦(.*?)⟧", example):
        assert placeholders_in(re.sub("[⟦⟧]", "", example)) == marked
    else:
        for frame in ["{}", "Use {} now", "Use {}.", "Use ({}), then go", "「{}」を開く"]:
            assert placeholders_in(frame.format(example)) == [example]


@pytest.mark.parametrize(
    "text",
    [
        "50% of all, 100 % sure, 20%-off, 100%ig",
        "It costs $5, $10, $1.50 or $2,000",
        "a < b and c > d, 12<13; 14>12, x<y and z>w, I <3 you",
        "Date&Time, R&D, R & D; and/or 1/2/2020 -- see [note] @ home",
        "Meet at 3:30 p.m., e.g. in the U.S., i.e. here; z.B. um 1.000.000 Uhr",
        "Delete 2 file(s), 10-20 rows or 1,234.5 km/h at 44 kHz and 6 dB",
        "Note: 2 * 3 * 4, 2*3*4, 2**8 or 3**2, about ~5, we are #1, * is required",
        "Add 10 mm, a bit more: the 1st 3D MP3 is 10px, y/n",
    ],
)
def test_prose_is_not_a_placeholder(text):
    assert placeholders_in(text) == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("^rStop ^gnow", {"protect": r"\^[a-z]"}, ["^r", "^g"]),
        ("Open Blue Sky, not Blue Skyline", {"keep": ["Blue", "Blue Sky"]}, ["Blue Sky", "Blue"]),
        ("OPEN ACME, acme", {"keep": "Acme"}, ["ACME"]),
        ("Acmeを開く", {"keep": "Acme"}, ["Acme"]),
        ("{Acme} at https://a.org/Acme", {"keep": "Acme"}, ["{Acme}", "https://a.org/Acme"]),
        ("[Acme docs](a.md)", {"keep": "Acme"}, ["[", "Acme", "](a.md)"]),
        ("Run <<a %s b>> now", {"protect": ["<<.*?>>", "x*"]}, ["<<a %s b>>"]),
        ("§aAcme ^rAcme", {"keep": "Acme", "protect": r"\^."}, ["§a", "Acme", "^r", "Acme"]),
        ("%ds ago, %arg", {"hints": ["xcstrings"]}, ["%d", "%arg"]),
        ("%3x%4", {"hints": ["qt-format"]}, ["%3", "%4"]),
        ("&cYou", {"hints": ["accelerator:&"]}, ["cYou"]),
    ],
)
def test_a_caller_adds_to_what_is_kept(text, options, expected):
    assert placeholders_in(text, read_syntax(**options)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [({"protect": "(a"}, "not a regular expression"), ({"keep": [""]}, "not empty"), ({"keep": 3}, "not 3")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(SyncMTError, match=message):
        read_syntax(**options)


@given(st.lists(st.sampled_from([*EXAMPLES, " ", " ", "Acme", "word", "字", ".", "\n"])).map("".join))
def test_placeholders_never_overlap(text):
    found = find_placeholders(re.sub("[⟦⟧]", "", text), read_syntax(protect="or.", keep="Acme"))
    assert all(left.start < left.end <= right.start for left, right in pairwise(found))


def test_a_high_dollar_is_an_argument_among_others():
    assert placeholders_in("$5 $4 $3") == ["$5", "$4", "$3"]


def test_an_icu_plural_keeps_its_frame_and_frees_its_words():
    found = placeholders_in("{n, plural, one {# file} other {{who} has # files}}")
    assert found == ["{n, plural, one {", "#", "} other {", "{who}", "#", "}}"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<b>{user}</b> has %d%%", [("<b>{user}</b>", Role.FREE), ("%d%%", Role.ORDERED)]),
        ("<b><i>%s</i></b> x", [("<b><i>%s</i></b>", Role.ORDERED)]),
        ("a</b> <i>b</i>", [("</b>", Role.ORDERED), ("<i>", Role.OPEN), ("</i>", Role.CLOSE)]),
        ("see [this](a.md)", [("[", Role.OPEN), ("](a.md)", Role.CLOSE)]),
    ],
)
def test_slots(text, expected):
    assert [(slot.text, slot.role) for slot in find_slots(text, find_placeholders(text))] == expected


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("Click <b>here</b>.", "Klicke Ⓐ hier Ⓑ .", "Klicke <b>hier</b>."),
        ("<b><i>Go</i> on</b> now", "Ⓐ Ⓑ Los Ⓒ Ⓓ jetzt", "<b><i>Los</i></b> jetzt"),
        ("see [this](a.md)", "siehe ⒶdasⒷ", "siehe [das](a.md)"),
        ("the <b>user guide</b>", "den Ⓐ-FührerⒷ", "den <b>Führer</b>"),
        ("&7Page &e%d &7of it", "ⒶSeite Ⓑ Ⓒ davon", "&7Seite &e%d &7davon"),
        ("the _new_ file", "这个Ⓐ新Ⓑ文件", "这个 _新_ 文件"),
        ("the **new** file", "这个Ⓐ新Ⓑ文件", "这个**新**文件"),
        ("**Note:** it is new", "Ⓐ注意：Ⓑ文件", "**注意：** 文件"),
        ("See :ref:`it` and `x`", "请看Ⓐ和Ⓑ吧", "请看 :ref:`it` 和`x`吧"),
        ("See `it <a.html>`_ now", "请看Ⓐ它Ⓑ吧", "请看 `它 <a.html>`_ 吧"),
        ("Page %1", "Seite Ⓐ0", "Seite %1 0"),
        ("$a and $b", "ⒶⒷ", "$a $b"),
        ("%PRODUCTNAME Help", "Ⓐヘルプ", "%PRODUCTNAMEヘルプ"),
        ("See https://a.org now", "Ⓐ-Seite", "https://a.org -Seite"),
        ("5% of {n}", "5%s von %Ⓐ", "5% s von % {n}"),
        ("a < b", "a <b> c", "a < b> c"),
    ],
)
def test_unmasking_neither_damages_nor_invents(source, translation, expected):
    slots = find_slots(source, find_placeholders(source))
    assert unmask(translation.translate(str.maketrans("ⒶⒷⒸⒹ", MASKS[:4])), source, slots) == expected


@pytest.mark.parametrize(
    ("translation", "expected"),
    [("Klicke hier. {0}{1}", "Klicke {0}hier{1}."), ("{0} {1} Hier", " {0}Hier{1}")],
)
def test_empty_tags_get_the_nearest_word(translation, expected):
    slots = find_slots("<a>Here</a>", find_placeholders("<a>Here</a>"))
    assert fill_empty_tags(translation.format(*MASKS), slots) == (expected.format(*MASKS), ["<a>"])


def test_unmasking_undoes_masking_on_real_strings(shared):
    with gzip.open(shared / "data/libreoffice/test.tsv.gz", "rt", encoding="utf-8") as lines:
        sources = [line.partition("\t")[0] for line in lines]
    for source in sources:
        slots = find_slots(source, find_placeholders(source))
        assert unmask(put_masks(source, [slot[:2] for slot in slots]), source, slots) == source
