"""`syncmt init`, `update` and `check`."""

import io
import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import polib
import pytest

from hf_syncmt.documents.spellings import spell

PATTERN = "locales/{lang}/*.json"
GERMAN = "locales/de/app.json"
HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"Language: {}\\n"\n\n'
ANDROID = '<resources>\n    <string name="open">{}</string>\n</resources>\n'


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def read(name):
    return json.loads(Path(name).read_text())


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def catalog(language, **entries):
    return HEADER.format(language) + "".join(f'msgid "{a}"\nmsgstr "{b}"\n\n' for a, b in entries.items())


@pytest.fixture
def update(command):
    def run(*arguments):
        result = command("update", *arguments)
        assert result.code == 0, result.err
        return result

    return run


@pytest.fixture
def problems(command):
    def run(*arguments):
        before = snapshot()
        result = command("check", *arguments, "--format", "json")
        found = [(each["kind"], each["key"]) for each in json.loads(result.out)["problems"]]
        assert (result.code, snapshot()) == (3 if found else 0, before)
        return found

    return run


@pytest.fixture
def tree(command):
    write(
        {
            "locales/en/app.json": {"save": "Save", "close": "Close", "firstDay": 0},
            "locales/en/mail.json": {"send": "Send"},
            GERMAN: {"legacy": "Alt", "save": "Sichern", "firstDay": 1},
            "locales/pt-BR/mail.json": {},
            "syncmt.toml": f'files = ["{PATTERN}"]\n',
        }
    )


def test_the_languages_that_exist_are_filled_in_one_call(tree, update, fake):
    result = update()
    assert read(GERMAN) == {"legacy": "Alt", "save": "Sichern", "close": "de:CLOSE", "firstDay": 1}
    assert read("locales/de/mail.json") == {"send": "de:SEND"}
    assert read("locales/pt-BR/app.json") == {"save": "pt-BR:SAVE", "close": "pt-BR:CLOSE", "firstDay": 0}
    (call,) = fake.calls
    assert (call.texts, call.given) == (["Save", "Close", "Send"], [{"de": "Sichern"}, {}, {}])
    assert f"{GERMAN}: 1 translated" in result.out
    before = snapshot()
    assert update().out == ""
    assert (snapshot(), len(fake.calls)) == (before, 1)


def test_a_second_run_is_refused_while_the_first_is_writing(tree, update, command, fake):
    def other_run():
        fake.before_call = lambda: None
        before = snapshot()
        result = command("update", Path("locales/{lang}/mail.json").resolve())
        assert (result.code, snapshot(), fake.calls) == (1, before, [])
        assert "Another run is writing" in result.err

    fake.before_call = other_run
    update()
    assert read("locales/de/mail.json") == {"send": "de:SEND"}


def test_other_languages_guide_but_are_not_touched(tree, update, fake):
    before = snapshot()
    update("--to", "fr")
    assert {path.parts[1] for path in snapshot().items() - before.items() for path in path[:1]} == {"fr"}
    assert fake.calls[0].given[0] == {"de": "Sichern"}


def test_a_language_that_is_a_link_to_another_is_not_filled_twice(tree, update):
    Path("locales/ru").symlink_to("en")
    Path("locales/fr").symlink_to("de")
    assert {line.split("/")[1] for line in update().out.splitlines()} == {"de", "pt-BR"}
    assert "5 reused" in update().err


def test_a_dry_run_counts_and_writes_nothing(tree, update, fake):
    before = snapshot()
    assert "locales/pt-BR/app.json: 2 to translate" in update("--dry-run").out
    assert (snapshot(), fake.calls) == (before, [])


def test_a_language_that_the_model_lacks_is_left_unless_asked_for(tree, update, command, problems):
    write({"locales/ko/mail.json": {}, "locales/en-GB/mail.json": {}})
    assert "en-GB, ko" in update().err
    assert read("locales/ko/mail.json") == read("locales/en-GB/mail.json") == {}
    assert sorted(problems()) == [("missing", "close"), ("missing", "save"), ("missing", "send")]
    assert "'ko' is not available" in command("update", "--to", "ko").err


def test_check_passes_machine_translations_unless_review_is_required(tree, update, problems, command):
    assert problems("--to", "de") == [("missing", "close"), ("missing", "send")]
    assert f'{GERMAN}: missing: "close" (de)' in command("check").out
    update()
    assert problems() == []
    assert problems("--to", "de", "--reviewed") == [("unreviewed", "close"), ("unreviewed", "send")]
    update("--to", "de", "--approve", "*")
    assert problems("--to", "de", "--reviewed") == []
    assert len(problems("--reviewed")) == 3


def test_a_pipe_gets_utf8_in_any_locale(command, monkeypatch):
    write({"en.json": {"開く": "Open"}, "de.json": {}})
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert command("check", "{lang}.json").code == 3
    assert '"開く"' in pipe.buffer.getvalue().decode()


def test_a_broken_placeholder_is_reported_and_neither_replaced_nor_imitated(update, problems, fake):
    write({"en.json": {"a": "Open {{name}}"}, "de.json": {"a": "{{nom}} öffnen"}})
    update("{lang}.json", "--to", "de,fr")
    assert (read("de.json"), fake.calls[0].given) == ({"a": "{{nom}} öffnen"}, [{}])
    assert problems("{lang}.json") == [("broken", "a")]
    assert problems("{lang}.json", "--ignore", "Open*") == []


@pytest.mark.parametrize("review", ["edit", "approve"])
def test_a_changed_source_is_reported_until_someone_reviews_it(tree, update, problems, review):
    update()
    write({"locales/en/app.json": {"save": "Save all", "close": "Shut"}})
    assert problems("--to", "de") == [("stale", "save"), ("stale", "close")]
    assert '"Sichern" no longer fits the source' in update().err
    assert read(GERMAN)["save"] == "de:SAVE ALL"
    for arguments in [[], ["--retranslate"]]:
        update(*arguments)
        assert problems() == [("stale", "save")]
    if review == "edit":
        write({GERMAN: read(GERMAN) | {"save": "Alles sichern"}})
    else:
        update("--approve", "save")
    assert problems() == []


def test_an_old_translation_that_is_put_back_stays_but_needs_approval(tree, update, problems):
    update()
    write({"locales/en/app.json": {"save": "Save."}})
    update()
    write({GERMAN: {"save": "Sichern"}})
    update()
    assert (read(GERMAN), problems()) == ({"save": "Sichern"}, [("stale", "save")])


@pytest.mark.parametrize(
    ("pattern", "make"),
    [
        ("{lang}.json", lambda en, de: {"en.json": {"send": en}, "de.json": {"send": de}}),
        ("ui.csv", lambda en, de: {"ui.csv": f"key,en,de\nsend,{en},{de}\n"}),
    ],
)
def test_an_edit_that_may_be_older_than_its_source_stays_but_needs_review(update, problems, pattern, make):
    write(make("Send", ""))
    update(pattern)
    write(make("Discard", "Abschicken"))  # As in a fresh checkout, the files are equally old.
    assert problems(pattern) == [("stale", "send")]
    assert "source changed" in update(pattern).err
    assert problems(pattern) == [("stale", "send")]
    assert "1 human translation kept, 1 approved" in update(pattern, "--approve", "send").err
    assert problems(pattern) == []
    assert "Abschicken" in Path(pattern.format(lang="de")).read_text()


def test_a_folder_stands_for_the_locale_files_in_it(tree, update):
    assert update(Path("locales").resolve()).out.count("translated") == 4


def test_a_key_that_leaves_the_source_takes_only_a_machine_translation_with_it(tree, update):
    update()
    write({"locales/en/app.json": {"new": "New"}})
    update()
    assert read(GERMAN) == {"legacy": "Alt", "save": "Sichern", "new": "de:NEW", "firstDay": 1}


def test_every_plural_form_follows_a_changed_source(update):
    forms = {f"n_{form}": f"{{{{count}}}} {form}" for form in ("one", "few", "many", "other")}
    write({"en.json": {"n_one": "{{count}} row", "n_other": "{{count}} rows"}, "ru.json": forms})
    update("{lang}.json")
    assert read("ru.json") == forms
    write({"en.json": {"n_one": "{{count}} file", "n_other": "{{count}} files"}})
    update("{lang}.json")
    assert read("ru.json") == {key: "ru:{{count}} FILE" + "S" * (key != "n_one") for key in forms}


def test_reviewed_strings_and_their_old_sources_are_the_memory(tree, update, fake):
    write({GERMAN: {"save": "Sichern", "close": "Zu"}})
    update()
    write({"locales/en/app.json": {"save": "Save all", "close": "Close"}})
    update("--to", "de")
    (index,) = fake.calls[-1].requests[0].memory.indexes("en")
    assert sorted(row[0] for row in index) == ["Close", "Save"]
    update("--retranslate", "--no-memory")
    assert fake.calls[-1].requests[0].memory is None


def test_catalogs_without_a_template_are_filled_from_their_own_entries(update, problems):
    pattern = "locale/{lang}/LC_MESSAGES/django.po"
    write({pattern.format(lang="de"): catalog("de", Open="Öffnen", Save="")})
    write({pattern.format(lang="fr"): catalog("fr", Quit="")})
    update(pattern, "--to", "de,fr,zh-CN")
    found = {path.parts[1]: [each.msgstr for each in polib.pofile(path)] for path in Path().rglob("*.po")}
    assert found == {"de": ["Öffnen", "de:SAVE"], "fr": ["fr:QUIT"], "zh_Hans": ["zh-CN:OPEN", "zh-CN:SAVE"]}
    assert problems(pattern) == []


def test_an_english_catalog_adds_entries_but_takes_none_away(update):
    write({"en.po": catalog("en", Open=""), "de.po": catalog("de", Save="")})
    for _ in range(2):
        update("{lang}.po")
        assert sorted(each.msgstr for each in polib.pofile("de.po")) == ["de:OPEN", "de:SAVE"]


@pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs msgmerge")
@pytest.mark.parametrize("human", ["", "Alle Zeilen zeigen"])
def test_what_msgmerge_guesses_is_translated_again(update, problems, human):
    write(
        {
            "po/app.pot": catalog("", **{"Show all rows": ""}),
            "po/de.po": catalog("de", **{"Show all rows": human}),
        }
    )
    update("po/{lang}.po")
    write({"po/app.pot": catalog("", **{"Hide all rows": ""})})
    subprocess.run(["msgmerge", "-qU", "--backup=off", "po/de.po", "po/app.pot"], check=True)
    assert problems("po/{lang}.po") == [("stale", "Hide all rows")]
    update("po/{lang}.po")
    assert polib.pofile("po/de.po")[0].msgstr == "de:HIDE ALL ROWS"
    assert problems("po/{lang}.po") == [("stale", "Hide all rows")] * bool(human)
    write({"po/de.po": Path("po/de.po").read_text().replace("#, fuzzy\n", "")})
    assert problems("po/{lang}.po", "--reviewed") == []


def test_warnings_become_comments_until_the_translation_is_approved(update, fake):
    fake.warnings["Open"] = "unsure"
    write({"app.pot": catalog("", Open="")})
    assert "de: unsure" in update("{lang}.po", "--to", "de").err
    assert "unsure" in polib.pofile("de.po")[0].tcomment
    assert "unsure" not in update("{lang}.po").err
    update("{lang}.po", "--approve", "Open")
    assert (polib.pofile("de.po")[0].tcomment, polib.pofile("de.po")[0].fuzzy) == ("", False)


def test_a_table_is_filled_in_place_and_its_changed_sources_are_noticed(update, problems):
    write({"ui.csv": "key,en,de,note\na,Open,Öffnen,x\nb,Save,,\n"})
    update("ui.csv")
    write({"ui.csv": Path("ui.csv").read_text().replace("Open", "Shut").replace("Save", "Quit")})
    update("ui.csv")
    assert Path("ui.csv").read_text() == "key,en,de,note\na,Shut,de:SHUT,x\nb,Quit,de:QUIT,\n"
    assert problems("ui.csv") == [("stale", "a")]


def test_android_has_its_source_in_bare_values_and_qualifiers_that_are_no_languages(update):
    others = {
        f"res/values-{name}/strings.xml": ANDROID.format("x") for name in ("night", "car", "de-land", "v21")
    }
    write(
        {"res/values/strings.xml": ANDROID.format("Open"), "res/values/colors.xml": "<resources/>", **others}
    )
    before = snapshot()
    update("res/values-{lang}/*.xml", "--to", "pt-BR")
    changed = {path.as_posix() for path, _ in snapshot().items() - before.items()}
    assert changed == {"res/values-pt-rBR/strings.xml", "res/values-pt-rBR/.strings.xml.syncmt"}


@pytest.mark.parametrize(
    ("name", "path", "siblings", "expected"),
    [
        ("android", "", [], {"pt_BR": "pt-rBR", "zh-Hans": "zh-rCN", "sr@latin": "b+sr+Latn", "he": "iw"}),
        ("android", "", [], {"es-419": "b+es+419", "zh-Hant": "zh-rTW"}),
        (
            "strings",
            "",
            [],
            {"pt_BR": "pt-BR", "zh_CN": "zh-Hans", "zh_TW": "zh-Hant", "zh_HK": "zh-Hant-HK"},
        ),
        (
            "po",
            "",
            [],
            {"pt-br": "pt_BR", "ca-valencia": "ca@valencia", "sr-Latn": "sr@latin", "zh": "zh_CN"},
        ),
        ("po", "x/django.po", [], {"zh-CN": "zh_Hans", "sr@latin": "sr_Latn", "pt-BR": "pt_BR"}),
        ("arb", "", [], {"pt-BR": "pt_BR", "zh": "zh"}),
        (
            "json",
            "",
            ["de"],
            {"pt_BR": "pt-BR", "zh_CN": "zh-CN", "zh-Hans": "zh-Hans", "zh-Hant": "zh-Hant"},
        ),
        ("json", "", ["zh_CN"], {"pt-BR": "pt_BR"}),
        ("json", "", ["zh-cn"], {"pt-BR": "pt-br"}),
    ],
)
def test_each_platform_spells_languages_its_own_way(name, path, siblings, expected):
    assert {code: spell(code, path, name, siblings) for code in expected} == expected


def test_a_wildcard_beside_the_language_does_not_swallow_it(update):
    write(
        {f"my_app{each}.properties": "a=Open\n" for each in ("", "_de", "_pt_BR")}
        | {"db.properties": "a=b\n"}
    )
    assert "0 translated, 0 reused, 2 human" in update("*_{lang}.properties").err


def test_init_finds_each_kind_of_tree_and_nothing_else(command):
    strings = {"a": "Open"}
    write({f"{name}.json": strings for name in ["web/locales/en/app", "web/locales/de/app", "i18n/en-US"]})
    write(
        {f"{name}.json": strings for name in ["tsconfig", "tsconfig.es", "node_modules/x/en", "src/it/data"]}
    )
    write(
        {
            "app/res/values/strings.xml": ANDROID.format("Open"),
            "app/res/values-de/strings.xml": ANDROID.format(""),
        }
    )
    write(
        {"po/app.pot": catalog("", Open=""), "po/de.po": catalog("de"), "new/new.pot": catalog("", Open="")}
    )
    write({"site/locale/de/LC_MESSAGES/django.po": catalog("de", Open=""), "src/app.ts": "let a = 1;\n"})
    write({"ios/Base.lproj/Main.strings": '"a" = "Open";\n', "src/en.ts": "export default {};\n"})
    assert command("init").code == 0
    assert tomllib.loads(Path("syncmt.toml").read_text())["files"] == [
        "app/res/values-{lang}/strings.xml",
        "i18n/{lang}.json",
        "ios/{lang}.lproj/Main.strings",
        "new/{lang}.po",
        "po/{lang}.po",
        "site/locale/{lang}/LC_MESSAGES/django.po",
        "web/locales/{lang}/*.json",
    ]
    assert "exists already" in command("init").err
    assert command("update", "--to", "de").code == command("check").code == 0


def test_settings_hold_from_any_folder_of_the_project(tree, update, fake, monkeypatch):
    settings = 'to = ["fr"]\nglossary = "terms.csv"\nmemory = false\nprotect = ["X+"]\nkeep = "Acme"\n'
    write({"syncmt.toml": f'files = ["{PATTERN}"]\n{settings}', "terms.csv": "en,fr\nsave,garder\n"})
    monkeypatch.chdir("locales/en")
    update()
    request = fake.calls[0].requests[0]
    assert (request.targets, request.memory, request.syntax[1:]) == (("fr",), None, (("X+",), ("Acme",)))
    assert request.glossary and read("../fr/mail.json") == {"send": "fr:SEND"}


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        (None, "", "run `syncmt init`"),
        ("files = [", "", "is not TOML"),
        ("file = []", "", "unknown setting 'file'"),
        ("to = [1]", "", "to must be a list of strings"),
        ("", "nowhere/{lang}.json", "No locale file matches"),
        ("", PATTERN + " --from fr", "is a source in fr"),
        ("", "locales/en/app.json", "Put {lang} where"),
        ("", PATTERN + " --to en", "is the source language"),
        ("", PATTERN + " --to ../x", "is not a language code"),
        ("", PATTERN + " --approve nothing", "No translation has a key"),
    ],
)
def test_mistakes_are_explained_before_anything_is_written(tree, command, settings, arguments, message):
    Path("syncmt.toml").unlink()
    write({} if settings is None else {"syncmt.toml": settings})
    before = snapshot()
    result = command("update", *arguments.split())
    assert (result.code, snapshot()) == (1, before)
    assert message in result.err


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_merges_the_records_of_two_branches(update, problems):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *arguments], capture_output=True, check=False).returncode

    def commit(**strings):
        write({"en.json": strings})
        update("{lang}.json", "--to", "de")
        assert git("add", "-A") == git("commit", "-m", "Translate") == 0

    git("init", "-b", "main")
    commit(b="Open", x="Quit", c="Save")
    git("checkout", "-b", "other")
    commit(b="Shut", x="Quit", c="Save")
    git("checkout", "main")
    commit(b="Open", x="Quit", c="Keep")
    assert git("merge", "--no-edit", "other") == 0
    git("checkout", "-B", "other")
    commit(d="New", b="Shut", x="Quit", c="Keep")
    git("checkout", "main")
    commit(b="Shut", x="Quit", c="Keep", e="Old")
    assert git("merge", "other") == 1  # Both have added a line at one place in the record.
    assert sorted(key for _, key in problems("{lang}.json", "--reviewed")) == list("bcdex")
    assert "0 translated, 5 reused" in update("{lang}.json").err
    assert "<<<" not in Path(".de.json.syncmt").read_text()


def test_check_and_an_idle_update_import_no_model_library(command):
    write({"en.json": {"a": "Open"}, "de.json": {"a": "Öffnen"}, "gd.json": {}})
    script = """
import contextlib, sys
from hf_syncmt.cli.main import main
for arguments in ["update {lang}.json", "check {lang}.json", "translate -i en.json -o . --to de"]:
    with contextlib.suppress(SystemExit):
        main(arguments.split())
print(sorted({"torch", "transformers", "numpy", "pyarrow"} & sys.modules.keys()))
"""
    script = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})" + script
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (result.stdout.splitlines()[-1], result.stderr.count("1 human translation kept")) == ("[]", 2)
