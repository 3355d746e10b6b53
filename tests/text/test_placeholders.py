import gzip

import pytest

from hf_syncmt.model import tokenization
from hf_syncmt.text.masking import MASKS, fill_empty_tags, find_slots, put_masks, unmask
from hf_syncmt.text.placeholders import Role, find_placeholders, placeholders_in

SPACELESS = r"""
    %s %d %5.2f %-10s %lu %@ %% %1 %12 %1% %1$s %2$.1f %(n)d %(a_b)5s %PRODUCTNAME %NAME% %num% %name %Xh %{x}
    $1 $table$ $name $NAME $(ARG1) ${x} $t(key) {0} {} {user} {n:,.2f} {x:{width}} {{x}} {{{x}}} #{x} {\an8}
    &amp; &#1234; &#xA0; <b> </b> <br/> <0> <?> <c.yellow> \n --dry-run /usr/share/doc C:\dr\own.ods
    https://example.org/a_(b)?c=%20&d={e} www.example.org john.doe+x@example.co.uk https://ja.example/wiki/車
    👩🏽‍🔧 👨‍👩‍👧 🇧🇷 1️⃣ ❤️ ✓ m² H₂ ½
"""
KEPT = [
    *SPACELESS.split(),
    "{{ x }}",
    "{% if a %}",
    "`git pull`",
    '<a href="x>y" download>',
    "<code>a b</code>",
    "5 m²",
    "\ufdd3",
]


@pytest.mark.parametrize("frame", ["Use {} now", "Use {}.", "Use ({}), then go", "「{}」を開く"])
@pytest.mark.parametrize("placeholder", KEPT)
def test_a_placeholder_is_found_whole(placeholder, frame):
    assert placeholders_in(frame.format(placeholder)) == [placeholder]


@pytest.mark.parametrize(
    "text",
    [
        "50% of all, 100 % sure, 20%-off, 100%ig",
        "It costs $5, $10, $1.50 or $2,000",
        "a < b and c > d, 12<13; 14>12, x<y and z>w, I <3 you",
        "Date&Time, R & D; and/or 1/2/2020 -- see [note] @ home",
    ],
)
def test_prose_is_not_a_placeholder(text):
    assert placeholders_in(text) == []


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


def test_the_tokenizer_has_the_same_masks():
    assert "".join(tokenization.MASKS) == MASKS
