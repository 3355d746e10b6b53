import polib
import pytest

from hf_syncmt.formats.xliff import StreamedXliff
from hf_syncmt.model.errors import SyncMTError

TMX = """<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="de"/><body>
<tu><tuv xml:lang="FR"><seg>Un <hi>é</hi><!-- note -->té</seg></tuv>
    <tuv lang="de"><prop>x</prop><seg>Ein <bpt>{\\b </bpt>Sommer<ept>}</ept> <ph>x</ph> hier</seg></tuv></tu>
<tu><tuv xml:lang="de"><seg>Offen</seg></tuv><tuv xml:lang="fr"><seg>Ouvert</seg></tuv>
    <tuv xml:lang="fr"><seg>Ouverte</seg></tuv></tu>
</body></tmx>"""
XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en" target-language="de"><body>
<trans-unit><source>A <g>big</g><x ctype="lb"/>dog</source><target>Ein
    <g>großer</g> Hund</target><alt-trans><target>Falsch</target></alt-trans></trans-unit>
<trans-unit><source>Draft</source><target state="needs-review-translation">Zug</target></trans-unit>
<trans-unit><source>Blank</source><alt-trans><target>Falsch</target></alt-trans></trans-unit>
<group translate="no"><trans-unit><source>Code</source><target>Code</target></trans-unit></group>
</body></file>
<file source-language="en" target-language="fr"><body>
<trans-unit xml:space="preserve"><source>A big dog</source><target>Un gros\nchien</target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
<file><unit><segment><source>One <pc>cat</pc>.</source><target>Eine <pc>Katze</pc><ph/>.</target></segment>
<ignorable><source> </source></ignorable>
<segment state="translated" subState="syncmt:needs-review"><source>Ours.</source>
<target>Uns.</target></segment>
<segment state="initial"><source>Two.</source><target>Two.</target></segment></unit></file></xliff>"""


def po(body, **header):
    fields = "".join(f'"{name.replace("_", "-")}: {value}\\n"\n' for name, value in header.items())
    return f'msgid ""\nmsgstr ""\n{fields}\n{body}\n'


def message(source, translation, context=None):
    return (f'msgctxt "{context}"\n' if context else "") + f'msgid "{source}"\nmsgstr "{translation}"\n\n'


def test_tmx(prepare):
    corpus = prepare({"memory.tmx": TMX.encode("utf-16")})
    assert corpus.languages == ["de", "fr"]
    assert corpus.train == [("Ein Sommer hier", "Un été"), ("Offen", "Ouvert"), ("Offen", "Ouverte")]


def test_xliff_1(prepare):
    corpus = prepare({"a.xlf": XLIFF_1})
    assert corpus.train == [("A big dog", "Ein großer Hund", "Un gros\nchien")]
    assert corpus.dropped == {"fuzzy": 1, "empty": 1, "not for translation": 1}


def test_xliff_2_with_and_without_its_language(prepare):
    assert prepare({"a.xliff": XLIFF_2}).train == [("One cat.", "Eine Katze.")]
    undeclared = {"a.xliff": XLIFF_2.replace(' trgLang="de"', "")}
    assert prepare(undeclared, columns=["en", "de-AT"]).languages == ["en", "de_AT"]
    with pytest.raises(SyncMTError, match="--columns"):
        prepare(undeclared)


def test_only_finished_messages_are_training_data(prepare):
    body = message("Yes", "Ja") + message("Blank", "") + "#, fuzzy\n" + message("No", "Nie")
    corpus = prepare({"unit-test.po": po(body + '#~ msgid "Old"\n#~ msgstr "Alt"', Language="de")})
    assert corpus.train == [("Yes", "Ja")]
    assert corpus.dropped == {"empty": 1, "fuzzy": 1, "obsolete": 1}


@pytest.mark.parametrize(
    ("rule", "forms"), [("0", "00"), ("n != 1", "01"), ("n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3", "13")]
)
def test_plurals_follow_the_language_s_rule(prepare, rule, forms):
    body = 'msgid "file"\nmsgid_plural "files"\n' + "".join(f'msgstr[{n}] "{n}"\n' for n in range(4))
    corpus = prepare({"ar.po": po(body, Plural_Forms=f"nplurals=4; plural={rule};")})
    assert corpus.train == list(zip(["file", "files"], forms, strict=True))


def test_a_locale_tree_is_joined_by_context(prepare):
    german = po(
        message("Open", "Öffnen", "verb") + message("Open", "Offen", "state") + message("A", "B", "x")
    )
    french = po(
        message("Open", "Ouvert", "state") + message("Open", "Ouvrir", "verb") + message("A", "C", "y")
    )
    corpus = prepare(
        {
            "de/LC_MESSAGES/app.po": german,
            "en@quot/LC_MESSAGES/app.po": po(message("Open", "Open")),
            "fr/LC_MESSAGES/app.mo": polib.pofile(french).to_binary(),
            "app.pot": po(message("Open", "")),
        }
    )
    assert corpus.languages == ["en", "de", "fr"]
    assert corpus.train == [
        ("Open", "Öffnen", "Ouvrir"),
        ("Open", "Offen", "Ouvert"),
        ("A", "B", None),
        ("A", None, "C"),
    ]


@pytest.mark.parametrize(
    ("name", "header", "columns", "languages"),
    [
        ("zh_TW.po", {"Language": "zh"}, None, ["en", "zh_TW"]),
        ("sr@latin/LC_MESSAGES/app.po", {"Language": "sr"}, None, ["en", "sr_Latn"]),
        ("sw.po", {"Language": "ru"}, None, ["en", "ru"]),
        ("app.de.po", {"Language": "German"}, None, ["en", "de"]),
        ("app.po", {"Language": "fr", "X_Source_Language": "de"}, None, ["de", "fr"]),
        ("app.po", {}, ["de", "fr"], ["de", "fr"]),
        ("app.po", {"Language": "it"}, ["de", "fr"], ["en", "it"]),
    ],
)
def test_a_catalog_s_languages(prepare, name, header, columns, languages):
    assert prepare({name: po(message("a", "b"), **header)}, columns=columns).languages == languages


@pytest.mark.parametrize(
    ("name", "columns", "row"),
    [
        ("libreoffice_ru_sw.mo", None, ("Date", "Дата")),
        ("omegat_en-ca.xlf", None, ("This is a house", "Això és una casa")),
        ("omegat_ex.9.5.xlf", "en fr", ("High Altitude Birds", "Oiseaux de haute altitude")),
        ("omegat_file-POFilter-be.po", "en be", ("Error", "Памылка")),
        ("omegat_test-level2.tmx", None, ("First part end.", "First tr.")),
        ("tatoeba_nld_every200th.tsv", "en nl", ("Go.", "Lopen!")),
        ("tico19_en-zh.tmx.zip", None, ("and along with a fever", "并伴有发热症状")),
        ("toolkit_af-pootle.po", "en af", ("View", "Bekyk")),
    ],
)
def test_real_files(prepare, shared, name, columns, row):
    assert row in prepare(shared / "samples" / name, columns=columns and columns.split()).train


@pytest.mark.parametrize(
    ("declared", "saved", "option"),
    [
        ("UTF-16", "utf-8", None),
        ("UTF-16", "utf-16-be", None),
        ("windows-1252", "cp1252", None),
        ("windows-1252", "utf-8", None),
        ("UTF-8", "cp1252", "cp1252"),
    ],
)
def test_xml_that_was_saved_again_in_another_encoding(prepare, declared, saved, option):
    memory = '<tmx><tu><tuv lang="en"><seg>Open</seg></tuv><tuv lang="de"><seg>Öffnen</seg></tuv></tu></tmx>'
    xliff = (
        '<xliff><file source-language="en" target-language="de">'
        "<trans-unit><source>Open</source><target>Öffnen</target></trans-unit></file></xliff>"
    )
    for name, body in {"a.tmx": memory, "a.xlf": xliff}.items():
        data = f'<?xml version="1.0" encoding="{declared}"?>{body}'.encode(saved)
        assert prepare({name: data}, encoding=option).train == [("Open", "Öffnen")]


def test_xliff_is_read_a_block_at_a_time(write, monkeypatch):
    monkeypatch.setattr("hf_syncmt.formats.files.BLOCK", 100)
    units = "".join(f"<unit><segment><source>{n}</source></segment></unit>" for n in range(50))
    path = write({"a.xlf": f'<xliff version="2.0"><file>{units}</file></xliff>'}) / "a.xlf"
    held = {
        unit.source: len(list(unit.data.element.getroottree().iter("unit")))
        for unit in StreamedXliff(path).units()
    }
    assert list(held) == [str(n) for n in range(50)]
    assert max(held.values()) < 6


def test_a_variant_with_no_language_is_named(prepare):
    with pytest.raises(SyncMTError, match="line 2: a <tuv> has no xml:lang"):
        prepare({"a.tmx": "<tmx>\n<tu><tuv><seg>a</seg></tuv></tu></tmx>"})
