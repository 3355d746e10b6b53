import json

import pytest

from hf_syncmt.corpus.pairs import Pair, data_digest, reviewed_pairs
from hf_syncmt.record import Record, Version

JSON = ['{\n"a": "Open", "b": "Save"}', '{\n"a": "Öffnen", "c": "Nur hier"}']
FLAT = ["a=Open\nb=Save", "a=Öffnen"]
APPLE = [f'"a" = "{text}";' for text in ("Open", "Öffnen")]
ANDROID = [f'<resources><string name="a">"{text}"</string></resources>' for text in ("Open", "Öffnen")]
QT = (
    '<TS language="de"><context><message><source>Open</source><translation>Öffnen</translation></message>'
    '<message><source>Save</source><translation type="unfinished">Retten</translation></message><'
    "/context></TS>"
)
XCODE = {
    text: {"localizations": {"de": {"stringUnit": {"state": state, "value": value}}}}
    for text, value, state in [("Open", "Öffnen", "translated"), ("Save", "Retten", "needs_review")]
}


@pytest.mark.parametrize(
    ("names", "contents"),
    [
        ("en.json de.json package.json", [*JSON, "{}"]),
        ("en/app.json de/app.json", JSON),
        ("app_en.arb app_de.arb", JSON),
        ("messages.properties messages_de.properties messages_en.properties", [*FLAT, ""]),
        ("Base.lproj/a.strings de.lproj/a.strings", APPLE),
        ("values/strings.xml values-de/strings.xml layout/a.xml", [*ANDROID, "<View/>"]),
        ("devise.en.yml devise.de.yml", ["en:\n  a: Open", "de:\n  a: Öffnen"]),
        ("app_de.ts main.ts", [QT, "export {}"]),
        ("a.xcstrings", [json.dumps({"sourceLanguage": "en", "strings": XCODE})]),
    ],
)
def test_a_locale_tree_is_parallel_text(prepare, names, contents):
    corpus = prepare(dict(zip(names.split(), contents, strict=True)))
    assert (corpus.languages, corpus.train) == (["en", "de"], [("Open", "Öffnen")])


@pytest.mark.parametrize(
    ("files", "output", "key"),
    [
        ({"en.json": JSON[0], "de.json": '{"a": "Öffnen", "b": "Retten"}'}, "de.json", "b"),
        ({"a.csv": "id,en,de\na_1,Open,Öffnen\nb_1,Save,Retten"}, "a.csv", "b_1"),
        ({"a.en": "Open\nSave", "a.de": "Öffnen\nRetten"}, "a.de", "1"),
    ],
)
def test_our_own_unreviewed_output_is_not_training_data(prepare, write, files, output, key):
    folder = write(files)
    before = data_digest([folder], "en")
    Record(folder / output).save({"de": [Version(key, "Save", "Retten", "machine")]})
    assert prepare(folder).train == [("Open", "Öffnen")]
    assert data_digest([folder], "en") != before


def test_pairs_keep_their_keys_and_their_disagreements(write):
    table = "key,de,en\nverb,Öffnen,Open\nstate,Offen,Open\nnone,,Save"
    folder = write({"a.csv": table, "en.json": JSON[0], "de.json": JSON[1]})
    assert list(reviewed_pairs([folder / "a.csv", folder / "de.json"], "en")) == [
        Pair("Open", {"de": "Öffnen"}, "verb", "verb"),
        Pair("Open", {"de": "Offen"}, "state", "state"),
        Pair("Open", {"de": "Öffnen"}, "a", "a"),
    ]
