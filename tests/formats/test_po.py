import polib
import pytest
from babel.messages.plurals import PLURALS

from hf_syncmt.formats.base import Translation
from hf_syncmt.formats.messages import Damaged
from hf_syncmt.formats.mo import read_compiled
from hf_syncmt.formats.plurals import usual_rule
from hf_syncmt.model.errors import SyncMTError

TEMPLATE = r"""# Copyright the authors.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: demo 1\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. A verb
#: menu.c:4
msgctxt "menu"
msgid "Open"
msgstr ""

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "One page"
msgid_plural "%d pages"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "\nCopy %s to %d\n"
msgstr ""
"""
HEADER = 'msgid ""\nmsgstr ""\n"Language: de_DE\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
GERMAN = (
    HEADER
    + r"""
# keep short
#: a.py:1  b.py:2
#, python-format,max-length:20
msgid "Open %s"
msgstr "%s "
  "öffnen"

#, fuzzy
#| msgid "Shut"
msgid "Close"
msgstr "Zumachen"


#, no-wrap
msgid "Save"
msgstr ""

msgid "Only here"
msgstr "Nur hier"

#~ msgid "Old"
#~ msgstr "Alt"
"""
)


def template(*messages):
    return "\n".join(f'msgid "{message}"\nmsgstr ""\n' for message in messages)


def test_a_template_gives_a_fuzzy_catalog_with_its_comments_and_a_right_header(folder, run):
    catalog = polib.pofile(folder.fill("demo.pot", TEMPLATE, language="pt-br"))
    first = catalog[0]
    assert (first.msgctxt, first.comment, first.occurrences) == ("menu", "A verb", [("menu.c", "4")])
    assert (first.msgstr, catalog[1].flags) == ("OPEN", ["fuzzy", "c-format"])
    assert (catalog.header, bool(catalog.metadata_is_fuzzy)) == ("Copyright the authors.", False)
    assert catalog.metadata["Language"] == "pt_BR"
    assert catalog.metadata["Plural-Forms"] == "nplurals=2; plural=(n > 1);"
    assert "warning" not in run("msgfmt", "--check", "--use-fuzzy", "-o", "-", folder.output)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_what_is_filled_changes(folder, newline):
    source = template("Open %s", "New", "Close", "Save")
    expected = GERMAN.replace(
        '#, no-wrap\nmsgid "Save"\nmsgstr ""', '#, fuzzy, no-wrap\nmsgid "Save"\nmsgstr "SAVE"'
    )
    expected = expected.replace('öffnen"\n', 'öffnen"\n\n#, fuzzy\nmsgid "New"\nmsgstr "NEW"\n')
    filled = folder.fill("a.pot", source, "\ufeff" + GERMAN.replace("\n", newline))
    assert filled == "\ufeff" + expected.replace("\n", newline)


@pytest.mark.parametrize(
    ("language", "asked", "pages"),
    [
        ("de", ["1 file", "5 files", "One page", "5 pages"], ["ONE PAGE", "%d PAGES"]),
        ("pt", ["1 file", "5 files", "One page", "5 pages"], ["ONE PAGE", "%d PAGES"]),
        ("fr", ["1 file", "5 files", "1 pages", "5 pages"], ["%d PAGES"] * 2),
        ("ja", ["5 files", "5 pages"], ["%d PAGES"]),
        ("ru", ["1 file", "3 files", "5 files", "21 pages", "3 pages", "5 pages"], ["%d PAGES"] * 3),
    ],
)
def test_each_plural_form_is_translated_with_a_number_of_its_own(folder, run, language, asked, pages):
    catalog = polib.pofile(folder.fill("demo.pot", TEMPLATE, language=language))
    assert (folder.asked[1:-1], list(catalog[2].msgstr_plural.values())) == (asked, pages)
    run("msgfmt", "--check", "--use-fuzzy", "-o", "-", folder.output)


@pytest.mark.parametrize("language", ["de", "fr", "ru", "ar"])
@pytest.mark.parametrize(
    ("flag", "number"), [("python", "%d"), ("python", "%(n)d"), ("python-brace", "{n}"), ("c", "%s and %d")]
)
def test_a_singular_without_its_number_compiles(folder, run, language, flag, number):
    one = "%s and one" if flag == "c" else "One"
    entry = f'#, {flag}-format\nmsgid "{one}"\nmsgid_plural "{number} all"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert " ALL" in folder.fill("app.pot", entry, language=language)
    run("msgfmt", "--check", "--use-fuzzy", "-o", "-", folder.output)


@pytest.mark.parametrize(
    ("source", "language", "replies", "expected"),
    [
        (
            "%d file in %s",
            "pl",
            {
                "1 file in %s": "1 plik w %s",
                "3 files in %s": "3 pliki w %s",
                "5 files in %s": "5 plików w %s",
            },
            ["%d plik w %s", "%d pliki w %s", "%d plików w %s"],
        ),
        (
            "%d file in %s",
            "pl",
            {"3 files in %s": "W %s: 3 pliki", "5 files in %s": "Pięć plików w %s"},
            ["%d FILE IN %s", "%d FILES IN %s", "%d FILES IN %s"],
        ),
        (
            "%d of %d file, 9%%",
            "ru",
            {"%d of 1 file, 9%%": "%d из 1 а, 9%%", "%d of 5 files, 9%%": "%d из 5 б, 9%%"},
            ["%d из %d а, 9%%", "%d OF %d FILES, 9%%", "%d из %d б, 9%%"],
        ),
    ],
)
def test_a_count_among_unnumbered_directives_is_sampled_and_keeps_its_turn(
    folder, source, language, replies, expected
):
    plural = source.replace("file", "files")
    entry = f'#, c-format\nmsgid "{source}"\nmsgid_plural "{plural}"\nmsgstr[0] ""\n'
    folder.replies = replies
    (filled,) = polib.pofile(folder.fill("app.pot", entry, language=language))
    assert list(filled.msgstr_plural.values()) == expected


def test_every_language_has_a_rule_and_gnus_come_first():
    assert all(usual_rule(code).forms for code in [*PLURALS, "tlh"])
    assert [usual_rule(code).form_of(0) for code in ("pt", "pt_PT", "pt_BR", "lv")] == [1, 1, 0, 2]
    assert len(usual_rule("he").forms) == 2


def test_a_persons_plural_guides_each_sample(folder):
    target = folder.open("demo.pot", TEMPLATE, language="ru")
    guides = target.guidance(folder.units["%d file"], "ru", "%d файл\0%d файла\0%d файлов")
    assert guides == {"1 file": "1 файл", "3 files": "3 файла", "5 files": "5 файлов"}


@pytest.mark.parametrize("reply", ["%d nach %s", "100% %s %d", "%s"])
def test_a_translation_that_would_crash_printf_is_refused(folder, reply):
    folder.replies["\nCopy %s to %d\n"] = reply
    with pytest.raises(Damaged, match="c-format directives"):
        folder.fill("demo.pot", TEMPLATE)


def test_problems(folder):
    folder.open("demo.pot", TEMPLATE)
    assert not folder.problems("%d file", "Eine Datei\0%d Dateien")
    assert "1 plural form," in folder.problems("%d file", "%d Datei\0")[0]
    assert "directives" in folder.problems("%d file", "%d Datei\0%s Dateien")[0]
    assert not folder.problems("\nCopy %s to %d\n", "\n%2$3d: %1$s\n")
    assert "line break" in folder.problems("\nCopy %s to %d\n", "%s nach %d")[0]


def test_an_icu_message_gets_the_languages_branches(folder):
    text = folder.fill("a.pot", template("{n, plural, one {# file} other {# files}}"), language="ro")
    assert 'msgstr "{n, plural, one {# FILE} few {# FILES} other {# FILES}}"' in text


def test_outer_newlines_follow_the_source(folder):
    folder.replies = {"\nCopy %s to %d\n": "%s nach %d", "Open": "Auf\n"}
    catalog = polib.pofile(folder.fill("demo.pot", TEMPLATE))
    assert [entry.msgstr for entry in catalog][::3] == ["Auf", "\n%s nach %d\n"]


def test_a_draft_says_which_source_it_was_made_for(folder):
    found = folder.open("a.pot", template("Close", "Open %s"), GERMAN).found("de")
    assert (found["Close"].reviewed, found["Close"].source) == (False, "Shut")
    text = folder.write(
        {"Close": Translation("Zu", True), "Open %s": Translation("%s öffnen", source="Show")}
    )
    assert '#, fuzzy\nmsgid "Close"\nmsgstr "Zu"' in text
    assert (
        'fuzzy, python-format, max-length:20\n#| msgid "Show"\nmsgid "Open %s"\nmsgstr "%s "\n  "öffnen"'
        in text
    )


def test_translations_stay_in_their_own_language(folder):
    assert "Alt" in folder.fill("a.po", GERMAN, language="de")
    for language in ("fr", "de_CH"):
        catalog = polib.pofile(folder.fill("a.po", language=language))
        assert [entry.msgstr for entry in catalog] == ["OPEN %s", "CLOSE", "SAVE", "ONLY HERE"]
        assert catalog[1].previous_msgid is None


def test_a_reviewed_entry_becomes_obsolete_and_comes_back(folder, run):
    folder.open("a.pot", template("Save"), GERMAN)
    text = folder.write({"Only here": None, "Close": None})
    assert text.endswith('#~ msgid "Only here"\n#~ msgstr "Nur hier"\n')
    assert "Close" not in text
    text = folder.fill("a.pot", template("Save", "Old"))
    assert '"SAVE"\n\nmsgid "Old"\nmsgstr "Alt"\n' in text
    assert text.count('"Old"') == 1
    run("msgfmt", "-o", "-", folder.output)


def test_warnings_are_comments_until_they_pass(folder):
    assert "# syncmt: Odd one\n#, fuzzy, no-wrap" in folder.fill(
        "a.pot", template("Save"), GERMAN, warnings=["Odd\none"]
    )
    assert "syncmt" not in folder.write({"Save": Translation("Sichern", True)})


def test_long_strings_wrap_as_gettext_wraps_them(folder, run):
    text = folder.fill("a.pot", template("word " * 30 + r"\"end\"\nnext"), HEADER)
    assert text[text.index('msgstr ""\n"WORD') :] in run("msgcat", folder.output)


@pytest.mark.parametrize(("reply", "encoding"), [("Grüße", "iso8859-1"), ("Да", "utf-8")])
def test_a_legacy_charset_stays_while_it_can(folder, reply, encoding):
    folder.replies["Save"] = reply
    folder.fill("a.pot", template("Save"), GERMAN.replace("UTF-8", "ISO-8859-1").encode("latin-1"))
    assert folder.target.style.encoding == encoding
    assert [entry.msgstr for entry in polib.pofile(str(folder.output))][:3:2] == ["%s öffnen", reply]


@pytest.mark.parametrize(
    ("data", "pair"),
    [
        ('\ufeffmsgid "a\u2028b"\r\nmsgstr "c\x85d\re"'.encode(), ("a\u2028b", "c\x85d\re")),
        ((HEADER.replace("UTF-8", "CP1251") + 'msgid "Yes"\nmsgstr "Да"').encode("cp1251"), ("Yes", "Да")),
        ((HEADER.replace("UTF-8", "CP1251") + 'msgid "Yes"\nmsgstr "Да"').encode(), ("Yes", "Да")),
        (HEADER.replace("UTF-8", "CP1251") + 'msgid "\\033[1m"\nmsgstr "\\304\\340"', ("\x1b[1m", "Да")),
        ('msgid "\\a caf\\303\\251 \\\\a \\x22"\nmsgstr "x"', ('\a café \\a "', "x")),
        ('msgid "é"\nmsgstr "ü"'.encode("utf-16"), ("é", "ü")),
    ],
)
def test_charsets_and_escapes(folder, data, pair):
    folder.open("a.po", data)
    assert [
        (unit.source, *(each.value for each in unit.translations.values())) for unit in folder.units.values()
    ] == [pair]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('msgid "a"\nmsgstr ""\n\nmsgid "a"\nmsgstr ""\n', "line 4: 'a' is defined twice"),
        ('msgid "a"\nmsgstr ""\n\nmsgid "b"\nmsgstr "cut of', "line 4: not a valid PO entry"),
        ("prose", "line 1: not a valid"),
        (b'msgid "\xe9"\nmsgstr ""', "--encoding"),
        ('msgid "\\304"\nmsgstr ""', "are not utf-8 text"),
    ],
)
def test_a_broken_catalog_is_refused(folder, data, message):
    with pytest.raises(SyncMTError, match=message):
        folder.open("a.po", data)
    with pytest.raises(SyncMTError, match="not a valid MO"):
        read_compiled(folder.path / "a.po")


@pytest.mark.parametrize("language", ["ja", "ru", "be"])
def test_real_catalogs_compile(folder, run, shared, language):
    for path in (shared / "samples").glob("*.po"):
        folder.fill(path, language=language)
        run("msgfmt", "--check", "--use-fuzzy", "-o", "-", folder.output)
