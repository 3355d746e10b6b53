import csv
import json

import pytest

from hf_syncmt.model.errors import SyncMTError


def test_empty_cells_are_filled_with_the_others_as_guides(desk, fake):
    content = 'id,en,es,pt-BR,note\na,Open,Abierto,,"x,\ny"\n\nb,,,,\nc,Save\n'
    desk.run("ui.csv", content, to=None)
    assert desk.read("ui.csv") == (
        'id,en,es,pt-BR,note\na,Open,Abierto,pt-BR:OPEN,"x,\ny"\n\nb,,,,\nc,Save,es:SAVE,pt-BR:SAVE,\n'
    )
    assert [(call.targets, call.given) for call in fake.calls] == [(["es", "pt-BR"], [{"es": "Abierto"}, {}])]


def test_a_spreadsheets_csv_keeps_its_mark_title_and_delimiter(desk):
    desk.run("ui.csv", "Strings;\r\nEN;es\r\nOpen, now;\r\n".encode("utf-8-sig"))
    assert desk.read("ui.csv") == "\ufeffStrings;\nEN;es;de\nOpen, now;;de:OPEN, NOW\n"


def test_tsv_has_no_quoting(desk, fake):
    fake.replies['"Open'] = '"Auf\tund\nzu'
    desk.run("ui.tsv", 'en\n"Open\n')
    assert desk.read("ui.tsv") == 'en\tde\n"Open\t"Auf und zu\n'


@pytest.mark.parametrize(
    ("reply", "cell"),
    [("=1+1", "'=1+1"), ("@a", "'@a"), ("- a", "'- a"), (" +a", "' +a"), ("-5", "-5"), ("a\r=1", "a\r=1")],
)
def test_a_translation_is_no_formula_however_often_we_run(desk, fake, reply, cell):
    fake.replies["Open"] = reply
    for _ in range(2):
        assert desk.run("ui.csv", "en,es\nOpen,-x\n").kept == 0
        with (desk.out / "ui.csv").open(newline="") as file:
            assert list(csv.reader(file))[1:] == [["Open", "-x", cell]]


def test_json_lines_keep_other_keys_and_carry_warnings(desk, fake):
    fake.warnings["Open"] = "unsure"
    rows = [{"id": 1, "translation": {"en": "Open", "es": "Abrir", "de": None}}, {"en": "", "n": [1]}]
    desk.run("ui.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert [json.loads(line) for line in desk.read("ui.jsonl").splitlines()] == [
        {
            "id": 1,
            "translation": {"en": "Open", "es": "Abrir", "de": "de:OPEN"},
            "warnings": {"de": ["unsure"]},
        },
        {"en": "", "n": [1], "de": "", "warnings": {}},
    ]


def test_languages_from_earlier_runs_stay(desk, fake):
    desk.run("ui.tsv", "en\nOpen\nSave\n")
    desk.edit("ui.tsv", "de:OPEN", "Öffnen")
    desk.run("ui.tsv", to="fr")
    assert desk.read("ui.tsv") == "en\tde\tfr\nOpen\tÖffnen\tfr:OPEN\nSave\tde:SAVE\tfr:SAVE\n"
    assert fake.calls[0].given == [{"de": "Öffnen"}, {}]
    assert desk.run("ui.tsv").reused == 1


def test_the_newer_of_two_peoples_translations_wins(desk):
    desk.run("ui.tsv", "en\tes\nOpen\tA\n")
    assert not desk.run("ui.tsv", "en\tes\nOpen\tB\n").warnings
    desk.edit("ui.tsv", "\tB", "\tC")
    desk.run("ui.tsv")
    assert "\tC\t" in desk.read("ui.tsv")
    desk.run("ui.tsv", "en\tes\nOpen\tD\n")
    assert "\tD\t" in desk.read("ui.tsv")
    assert json.loads(desk.read("ui.tsv.unplaced.jsonl"))["text"] == "C"


def test_rows_with_one_source_are_told_apart_by_their_ids(desk):
    desk.run("ui.csv", "id,en\nverb,Open\nstate,Open\n")
    desk.edit("ui.csv", "de:OPEN", "Öffnen")
    desk.run("ui.csv", "id,en\nstate,Open\nverb,Open\n")
    assert desk.read("ui.csv") == "id,en,de\nstate,Open,de:OPEN\nverb,Open,Öffnen\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ui.tsv", "Go.\tLopen!\n", "no column headed 'en'"),
        ("ui.csv", "en,de\na,b\nc,d,e\n", "line 3: 3 cells"),
        ("ui.csv", "en,de,de\na,b,c\n", "same language"),
        ("ui.jsonl", '{"en": "a"}\n{"text": "b"}\n', "line 2: no source text"),
        ("ui.jsonl", '{"translation": {"en": 4}}\n', "must be a string"),
    ],
)
def test_bad_tables_are_refused_before_any_work(desk, fake, name, content, message):
    with pytest.raises(SyncMTError, match=message):
        desk.run(name, content)
    assert not fake.calls
    assert not desk.out.exists()
