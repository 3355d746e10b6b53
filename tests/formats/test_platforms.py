"""Android, Apple, Rails, Java and Qt."""

import json
import re

import pytest
import yaml

from hf_syncmt.formats.base import Translation
from hf_syncmt.formats.messages import Damaged
from hf_syncmt.formats.plurals import usual_rule

ANDROID = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <string name="app" translatable="false">Brand</string>
    <dimen name="gap">4dp</dimen>
    <!-- The title -->
    <string name="title">Don\'t <b>go</b>,
        <xliff:g id="who" example="Bob">%1$s</xliff:g></string>
    <string name="alias">@string/title</string>
    <plurals name="files">
        <item quantity="one">%,d file</item>
        <item quantity="other">%,d files</item>
    </plurals>
    <string-array name="sizes">
        <item>small</item>
        <item>@string/title</item>
    </string-array>
</resources>
"""
AWKWARD = '@l\'a "b"  <c> & \\ d\n\t# e: f= '


def test_android_fills_an_existing_file(folder, run):
    target = '<resources>\n\t<string name="own">Моё</string> <!-- mine -->\n</resources>'
    assert folder.fill("strings.xml", ANDROID, target, "ru", warnings=["a -- b"]).replace(
        "<!-- syncmt: a –– b -->", "!"
    ) == (
        '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">\n\t<!-- The title -->\n\t!\n'
        '\t<string name="title">DON\\\'T <b>GO</b>, <xliff:g id="who" example="Bob">%1$s</xliff:g></string>\n'
        '\t<plurals name="files">\n\t\t!\n\t\t<item quantity="one">%,d FILE</item>\n'
        + "".join(
            f'\t\t!\n\t\t<item quantity="{name}">%,d FILES</item>\n' for name in ("few", "many", "other")
        )
        + '\t</plurals>\n\t<string-array name="sizes">\n\t\t!\n\t\t<item>SMALL</item>\n'
        "\t\t<item>@string/title</item>\n\t</string-array>\n"
        '\t<string name="own">Моё</string> <!-- mine -->\n</resources>'
    )
    run(
        "aapt2",
        "compile",
        folder.put("res/values-ru/strings.xml", folder.output.read_bytes()),
        "-o",
        folder.path,
    )


@pytest.mark.parametrize("source", ['" a "', "<![CDATA[a]]>"])
@pytest.mark.parametrize("target", ["", "<resources/>", '<resources><string name="a"/></resources>'])
def test_android_shows_exactly_the_translation(folder, run, source, target):
    folder.replies = dict.fromkeys([" a ", "a"], AWKWARD)
    text = folder.fill("strings.xml", f'<resources><string name="a">{source}</string></resources>', target)
    run("aapt2", "compile", folder.put("res/values/strings.xml", text), "-o", folder.path)
    dump = run("aapt2", "dump", "apc", folder.path / "values_strings.arsc.flat")
    assert f'"{AWKWARD}"' in re.sub(r"\n +", "\n", dump)


def test_android_problems(folder):
    folder.open("strings.xml", ANDROID)
    assert not folder.problems("title", '"Geh\'" <b>nicht</b>, %s')
    assert not folder.problems("plurals/files.other", "%,dx")
    assert "apostrophe" in folder.problems("title", "Geh' %1$s")[0]
    assert "directives" in folder.problems("title", "Geh %1$d")[0]
    assert not folder.problems("plurals/files.one", "Eine Datei")
    folder.replies["5 files"] = "5 Dateien zu 100 %"
    with pytest.raises(Damaged):
        folder.compose("plurals/files.other")


def test_apple_strings(folder):
    source = '/* Licence */\n\n/* A verb */\n"open" = "Open \\"%@\\"";\n\n'
    source += 'CFBundleName = "My\\U0020app";\n"Quit";\n'
    target = '// Ours\n"open" = "%@ öffnen"; // checked\n'
    expected = (
        '\ufeff// Ours\n"open" = "%@ öffnen"; // checked\n\nCFBundleName = "MY APP";\n"Quit" = "QUIT";\n'
    )
    assert folder.fill("a.strings", source, target.encode("utf-16")) == expected
    assert folder.fill("a.strings", language="fr").startswith(
        '/* Licence */\n\n/* A verb */\n"open" = "OPEN \\"%@\\"";'
    )


def string(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(**forms):
    return {"variations": {"plural": forms}}


def test_a_string_catalog(folder):
    counted = {"argNum": 1, "formatSpecifier": "lld"}
    strings = {
        "Brand": {"shouldTranslate": False},
        "Open": {
            "comment": "A verb",
            "localizations": {"de": string("Öffnen"), "ru": string("Да", "needs_review")},
        },
        "Save": {},
        "birds": {
            "localizations": {
                "en": string("%#@n@ seen")
                | {
                    "substitutions": {
                        "n": counted | plural(one=string("%arg bird"), other=string("%arg birds"))
                    }
                }
            }
        },
    }
    text = json.dumps(
        {"sourceLanguage": "en", "strings": strings}, indent=2, separators=(",", " : "), ensure_ascii=False
    )
    text = text.replace('"Brand" : {', '"Brand" : {\n')
    filled = folder.fill("a.xcstrings", text, text, "zh_CN")
    assert filled.startswith(text[: text.index('"ru"')])
    after = json.loads(filled)["strings"]
    assert after["Brand"] == strings["Brand"]
    assert after["Save"] == {"localizations": {"zh-Hans": string("SAVE", "needs_review")}}
    assert after["birds"]["localizations"]["zh-Hans"] == string("%#@n@ SEEN", "needs_review") | {
        "substitutions": {"n": counted | plural(other=string("%arg BIRDS", "needs_review"))}
    }
    assert [each.reviewed for code in ("de", "ru") for each in folder.target.found(code).values()] == [
        True,
        False,
    ]


RAILS = """\
# The texts
en:
  common: &common
    save: save  # a verb
  form:
    <<: *common
    title: &title 'the title'
    again: *title
    body: |
      line one
      line two
  order: [1, 2]
  parts:
    - :day
  days:
  - monday
  - ~
  steps:
    - name: first
      size: 1
  files:
    one: a file
    other: "%{count} files"
"""


def test_rails_gets_its_root_and_its_plurals(folder):
    folder.replies["save"] = AWKWARD
    text = folder.fill("en.yml", RAILS, language="no")
    assert text.startswith('# The texts\n"no":\n')
    assert yaml.safe_load(text) == {
        "no": {
            "common": {"save": AWKWARD},
            "form": {
                "save": AWKWARD,
                "title": "THE TITLE",
                "again": "THE TITLE",
                "body": "LINE ONE\nLINE TWO\n",
            },
            "order": [1, 2],
            "parts": [":day"],
            "days": ["MONDAY", None],
            "steps": [{"name": "FIRST", "size": 1}],
            "files": {"one": "A FILE", "other": "%{count} FILES"},
        }
    }


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_rails_keeps_an_existing_file(folder, newline):
    source = (
        "en:\n  a: a\n  b: b\n  g:\n    x: x\n    n:\n      one: '%{count} é'\n      other: '%{count} és'\n"
    )
    target = (
        "---\npl:\n    # Mine\n    b:\n    g:  # group\n        x: >\n            Moje\n\n    own: 1 # day\n"
    )
    expected = (
        "---\npl:\n    a: A\n    # Mine\n    b: B\n    g:  # group\n        x: >\n            Moje\n"
        "        n:\n"
        "          one: '%{count} É'\n"
        + "".join(f"          {name}: '%{{count}} ÉS'\n" for name in ("few", "many", "other"))
        + "\n    own: 1 # day\n"
    )
    assert folder.fill("en.yml", source, target.replace("\n", newline), "pl") == expected.replace(
        "\n", newline
    )


@pytest.mark.parametrize(
    "target", ["de:\n", "de: {}\n", "de:\n  g: {}\n", "de:\n  g: {a: A}\n", "# Only a note\n"]
)
def test_rails_fills_an_empty_shell(folder, target):
    folder.replies["b"] = "no"
    text = folder.fill("en.yml", "en:\n  g:\n    a: a\n    b: b\n", target)
    assert yaml.safe_load(text) == {"de": {"g": {"a": "A", "b": "no"}}}
    assert ("#" in text) == ("#" in target)


def test_yaml_with_no_root(folder):
    assert folder.fill("m.yaml", "a: a\nb:\n  c: c\n", "---\nb:\n  c: Mine\n") == "---\na: A\nb:\n  c: Mine\n"


def test_properties(folder):
    source = (
        "# Note\nfirst\\ key = one \\\n   two\nof : of {0}\nplain=it's {0}\nn={0,choice,0#none|1<{0} files}\n"
    )
    folder.replies["of {x0}"] = "d'é {x0}"
    assert folder.fill("m.properties", source) == (
        "# Note\nfirst\\ key = ONE TWO\nof : d''\\u00E9 {0}\nplain=IT'S {0}\n"
        "n={0,choice,0#NONE|1<{0} FILES}\n"
    )
    assert "apostrophe" in folder.problems("of", "d'{0}")[-1]
    assert folder.fill("m.properties", "a=a\nb=é\n", "a=ü".encode("latin-1")) == "a=ü\nb=\\u00C9"
    assert folder.fill("m.properties", "a=a\nb=é\n", "a=ü\n") == "a=ü\nb=É\n"


QT = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="de_DE">
<context>
    <name>Dialog</name>
    <message>
        <location filename="a.cpp" line="+3"/>
        <source>Open %1</source>
        <translatorcomment>Checked</translatorcomment>
        <translation>%1 öffnen</translation>
    </message>
    <message numerus="yes">
        <source>%n file(s)</source>
        <translation type="unfinished">
            <numerusform></numerusform>
            <numerusform></numerusform>
        </translation>
    </message>
    <message>
        <source>Gone</source>
        <translation type="vanished">Weg</translation>
    </message>
</context>
</TS>
"""


def test_qt_changes_only_what_it_fills(folder):
    expected = QT.replace("<numerusform><", "<numerusform>%n FILE<", 1).replace(
        "<numerusform><", "<numerusform>%n FILES<"
    )
    assert folder.fill("app.ts", QT, QT) == expected
    assert folder.asked == ["1 file", "5 files"]
    text = folder.write({"Dialog\x04Open %1": Translation("%1 öffnen", warnings=["Odd"])})
    assert (
        'Checked\nsyncmt: Odd</translatorcomment>\n        <translation type="unfinished">%1 öffnen<' in text
    )


@pytest.mark.parametrize("language", ["ru", "tr", "ar", "fr", "lv"])
def test_qt_compiles_in_a_new_language(folder, run, language):
    text = folder.fill("app.ts", QT, language=language)
    assert text.count("<numerusform>%n") == len(usual_rule(language, qt=True).forms)
    assert not re.search("öffnen|Checked|Weg|de_DE", text)
    output = run("lrelease", folder.output)
    assert "2 unfinished" in output
    assert "Removed plural forms" not in output


def test_qt_gains_the_sources_new_messages(folder):
    new = "    <message>\n        <source>New</source>\n"
    new += "        <translation>Neu</translation>\n    </message>\n"
    source = QT.replace("de_DE", "fr").replace(
        "</context>", f"{new}</context>\n<context>\n<name>B</name>\n{new}</context>"
    )
    text = folder.fill("app.ts", source, QT)
    assert re.findall("<(?:name|source)>(.*)<", text) == [
        "Dialog",
        "Open %1",
        "%n file(s)",
        "New",
        "Gone",
        "B",
        "New",
    ]
    assert text.count('"unfinished">NEW<') == 2
