import shutil
import subprocess

import polib
import pytest
from babel.messages.plurals import PLURALS

from hf_syncmt.formats.plurals import usual_rule
from hf_syncmt.model.errors import SyncMTError

NINE = "de,es,fr,ja,nl,pt_BR,ro,ru,zh_CN"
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

msgctxt "state"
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
GERMAN = r"""msgid ""
msgstr ""
"Language: de_DE\n"
"Last-Translator: The German team\n"
"Content-Type: text/plain; charset=ISO-8859-1\n"

msgid "Open"
msgstr "Öffnen"

#, fuzzy
#| msgid "Shut"
msgid "Close"
msgstr "Zumachen"

msgid "Save"
msgstr ""

#~ msgid "Old"
#~ msgstr "Alt"
""".encode("latin-1")


def entries(desk, name):
    return polib.pofile(str(desk.out / name))


def assert_compiles(path, *flags):
    if not shutil.which("msgfmt"):
        pytest.skip("needs msgfmt")
    command = ["msgfmt", "--check", *flags, "-o", "-", path]
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()


def test_template_gives_a_fuzzy_catalog_with_its_comments_and_a_right_header(desk):
    desk.run("demo.pot", TEMPLATE, to="pt-br")
    catalog = entries(desk, "demo.pt-br.po")
    first = catalog[0]
    assert (first.msgctxt, first.comment, first.occurrences) == ("menu", "A verb", [("menu.c", "4")])
    assert first.msgstr == "pt-br:OPEN"
    assert catalog[2].flags == ["fuzzy", "c-format"]
    assert catalog.header == "Copyright the authors."
    assert not catalog.metadata_is_fuzzy
    assert catalog.metadata["Language"] == "pt_BR"
    assert catalog.metadata["Plural-Forms"] == "nplurals=2; plural=(n > 1);"


@pytest.mark.parametrize(
    ("language", "files", "pages"),
    [
        ("de", ["%d FILE", "%d FILES"], ["ONE PAGE", "%d PAGES"]),
        ("fr", ["%d FILE", "%d FILES"], ["%d PAGES", "%d PAGES"]),
        ("ja", ["%d FILES"], ["%d PAGES"]),
        ("ro", ["%d FILE", "%d FILES", "%d FILES"], ["ONE PAGE", "%d PAGES", "%d PAGES"]),
        ("ru", ["%d FILE", "%d FILES", "%d FILES"], ["%d PAGES"] * 3),
    ],
)
def test_each_plural_form_translates_the_right_source(desk, language, files, pages):
    desk.run("demo.pot", TEMPLATE, to=language)
    catalog = entries(desk, f"demo.{language}.po")
    for entry, expected in [(catalog[2], files), (catalog[3], pages)]:
        assert list(entry.msgstr_plural.values()) == [f"{language}:{form}" for form in expected]
    assert_compiles(desk.out / f"demo.{language}.po", "--use-fuzzy")


@pytest.mark.parametrize(
    ("flag", "number"), [("python", "%d"), ("python", "%(n)d"), ("python-brace", "{n}"), ("qt-plural", "%n")]
)
def test_a_singular_without_its_number_compiles(desk, flag, number):
    entry = f'#, {flag}-format\nmsgid "One"\nmsgid_plural "{number} all"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    for path in desk.run("app.pot", entry, to="de,fr,ja,ru").outputs.values():
        assert f"{number} ALL" in path.read_text(encoding="utf-8")
        assert_compiles(path, "--use-fuzzy")


def test_every_language_has_a_rule():
    assert all(usual_rule(code).count >= 1 for code in [*PLURALS, "tlh"])
    assert usual_rule("ar").singular == 1


@pytest.mark.parametrize("reply", ["%d nach %s", "100% %s %d", "%s"])
def test_a_translation_that_would_crash_printf_is_left_out(desk, fake, reply):
    fake.replies["\nCopy %s to %d\n"] = reply
    summary = desk.run("demo.pot", TEMPLATE)
    entry = entries(desk, "demo.de.po")[-1]
    assert (entry.msgstr, entry.flags) == ("", ["c-format"])
    assert "c-format directives" in str(summary.warnings[0])


def test_outer_newlines_follow_the_source(desk, fake):
    fake.replies = {"\nCopy %s to %d\n": "%s nach %d", "Open": "Auf\n"}
    desk.run("demo.pot", TEMPLATE)
    assert [entry.msgstr for entry in entries(desk, "demo.de.po")][::4] == ["Auf", "\n%s nach %d\n"]


def test_existing_translations_stay_in_their_own_language_and_guide_the_rest(desk, fake):
    desk.run("de_DE.po", GERMAN, to="de,fr")
    german = entries(desk, "de.po")
    assert [(entry.msgstr, entry.fuzzy) for entry in german] == [
        ("Öffnen", False),
        ("Zumachen", True),
        ("de:SAVE", True),
        ("Alt", False),
    ]
    assert german[1].previous_msgid == "Shut"
    assert german[3].obsolete
    assert german.metadata["Last-Translator"] == "The German team"
    assert [entry.msgstr for entry in entries(desk, "fr.po")] == ["fr:OPEN", "fr:CLOSE", "fr:SAVE"]
    assert "German" not in desk.read("fr.po")
    assert [call.given for call in fake.calls] == [[{"de": "Öffnen"}, {}, {}]]


@pytest.mark.parametrize(
    ("declared", "target"), [("", "de"), ("de_CH", "de"), ("pt", "pt_BR"), ("zh_TW", "zh_CN")]
)
def test_translations_are_never_passed_off_as_another_language(desk, declared, target):
    desk.run("app.po", GERMAN.replace(b"de_DE", declared.encode()), to=target)
    assert entries(desk, f"app.{target}.po")[0].msgstr == f"{target}:OPEN"


def test_approving_an_entry_makes_it_a_persons_and_a_guide(desk, fake):
    desk.run("demo.pot", TEMPLATE)
    desk.edit("demo.de.po", "#. A verb\n#: menu.c:4\n#, fuzzy\n", "# Checked\n")
    desk.run("demo.pot", to="fr")
    assert fake.calls[0].given[:2] == [{"de": "de:OPEN"}, {}]
    fake.replies["Open"] = "Auf"
    desk.run("demo.pot", retranslate=True)
    approved, other = entries(desk, "demo.de.po")[:2]
    assert (approved.msgstr, approved.fuzzy, approved.tcomment) == ("de:OPEN", False, "Checked")
    assert other.msgstr == "Auf"


def test_a_reviewed_entry_whose_source_has_gone_becomes_obsolete(desk):
    desk.run("app.pot", 'msgid "Open"\nmsgstr ""\n\nmsgid "Save"\nmsgstr ""\n')
    desk.edit("app.de.po", "#, fuzzy\n", "")
    desk.run("app.pot", 'msgid "Quit"\nmsgstr ""\n')
    assert [(entry.msgid, bool(entry.obsolete)) for entry in entries(desk, "app.de.po")] == [
        ("Quit", False),
        ("Open", True),
    ]
    assert_compiles(desk.out / "app.de.po")


def test_one_languages_catalog_as_input_does_not_undo_anothers(desk):
    desk.run("de_DE.po", GERMAN)
    desk.run("fr.po", GERMAN.replace(b"de_DE", b"fr").replace(b"ffnen", b"uvrir"))
    assert entries(desk, "de.po")[0].msgstr == "Öffnen"


def test_a_catalog_converted_to_utf8_under_its_old_header_is_read_rightly(desk):
    desk.run("app.po", GERMAN.decode("latin-1"))
    assert entries(desk, "app.de.po")[0].msgstr == "Öffnen"


def test_rare_escapes_keep_their_meaning(desk):
    desk.run("app.pot", "#. C:\\apps\n" + r'msgid "\033[1m\a caf\303\251 \\a \x22"' + '\nmsgstr ""\n')
    (entry,) = entries(desk, "app.de.po")
    assert (entry.msgid, entry.comment) == ('\x1b[1m\a café \\a "', "C:\\apps")
    assert_compiles(desk.out / "app.de.po", "--use-fuzzy")


def test_a_duplicate_message_is_refused(desk):
    with pytest.raises(SyncMTError, match="line 4: 'a' is defined twice"):
        desk.run("app.po", 'msgid "a"\nmsgstr ""\n\nmsgid "a"\nmsgstr ""\n')


@pytest.mark.parametrize(
    "name",
    [
        "omegat_file-POFilter-be.po",
        "omegat_file-POFilter-be-utf8.po",
        "omegat_file-POFilter-fuzzyCtx-plural.po",
        "toolkit_af-pootle.po",
    ],
)
def test_real_catalogs_compile(desk, shared, name):
    summary = desk.run(shared / "samples" / name, to=NINE + ",be")
    assert not [notice for notice in summary.warnings if notice.language]
    for path in summary.outputs.values():
        assert_compiles(path)
        assert_compiles(path, "--use-fuzzy")
