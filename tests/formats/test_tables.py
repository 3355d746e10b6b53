import csv
import io

import pytest

from hf_syncmt.formats.base import Translation
from hf_syncmt.formats.glossary import read_glossary
from hf_syncmt.formats.header import language_columns
from hf_syncmt.model.errors import SyncMTError


def test_only_empty_cells_change(folder):
    table = 'Title\r\nid,en,de,note\r\n"a",Open,,"x,\r\ny"\r\n\r\nb,"Save","Sichern"\r\nc,"Quit"'
    assert folder.fill("ui.csv", table, table) == table.replace("Open,", "Open,OPEN") + ',"QUIT",'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            "Strings;\r\nEN;es\r\nOpen, now;\r\n".encode("utf-8-sig"),
            "\ufeffStrings;\nEN;es;de\nOpen, now;;OPEN, NOW\n",
        ),
        ("a.csv", "English\nEnglish,German (de)\nOpen,\n", "English\nEnglish,German (de)\nOpen,OPEN\n"),
        ("a.txt", 'en\tde\r\n"a, ""b"""\t\r\n'.encode("utf-16"), '\ufeffen\tde\n"a, ""b"""\t"A, ""B"""\n'),
        ("a.tsv", '"en"\t"de"\n"Open"\t""\n', '"en"\t"de"\n"Open"\t"OPEN"\n'),
        ("a.csv", 'en, de\n"a, b", \n', 'en, de\n"a, b","A, B"\n'),
        ("a.tsv", 'en\n"Open\n', 'en\tde\n"Open\t"OPEN\n'),
    ],
)
def test_tables_as_spreadsheets_save_them(folder, name, content, expected):
    assert folder.fill(name, content) == expected


def test_a_legacy_encoding_is_named_and_does_no_harm_to_unicode(folder):
    table = "en;fr\nOpen;Ouvré\n".encode("cp1252")
    with pytest.raises(SyncMTError, match=r"line 2: .*--encoding"):
        folder.open("a.csv", table)
    folder.replies["Open"] = "Да"
    for _ in range(2):
        assert (
            folder.fill("a.csv", target=table if not folder.asked else None, encoding="cp1252")
            == "\ufeffen;fr;de\nOpen;Ouvré;Да\n"
        )


def test_a_reviewers_rows_and_columns_stay(folder):
    target = "de,string_id,en,remark\nMeins,own,Mine,\nÖffnen,open,Open,good\nOLD,old,Old,\nB,b,b,why?\n"
    folder.fill("a.csv", "string_id,en\nnew,New\nopen,Open up\n", target)
    edits = {"old": None, "b": None, "open": Translation("Öffnen")}
    assert (
        folder.write(edits)
        == "de,string_id,en,remark\nNEW,new,New,\nMeins,own,Mine,\nÖffnen,open,Open up,good\n,b,b,why?\n"
    )


@pytest.mark.parametrize(
    ("source", "reply", "cell"),
    [
        ("a", "=1+1", "'=1+1"),
        ("a", " +a", "' +a"),
        ("a", "-5", "-5"),
        ("a", "a\r=1", "a\r=1"),
        ("+ Add a row", "+ Zeile", "+ Zeile"),
        ("+ Add a row", "=Zeile", "'=Zeile"),
    ],
)
def test_a_translation_becomes_no_formula(folder, source, reply, cell):
    folder.replies[source] = reply
    assert list(csv.reader(io.StringIO(folder.fill("a.csv", f"en,de\n{source},\n"), newline="")))[1] == [
        source,
        cell,
    ]


def test_json_lines_keep_their_spelling(folder):
    rows = '{"en":"a","price":1.10,"big":1e400,"warnings":{"de":"mine"},"to":"Bob"}\n\n'
    rows += '{"translation": {"en": "b", "de": null}}\n'
    assert folder.fill("a.jsonl", rows, warnings=["Odd"]) == (
        '{"en":"a","price":1.10,"big":1e400,"warnings":{"de":"mine"},"to":"Bob","de":"A"}\n\n'
        '{"translation": {"en": "b", "de": "B"}, "warnings": {"de": ["Odd"]}}\n'
    )


@pytest.mark.parametrize(
    ("header", "row", "languages"),
    [
        ("id|en|de", "1|Open|Öffnen", "en de"),
        ("id|en|de", "Open file|Open the file|", "en de"),
        ("en|de|id", "Open|Öffnen|open", "en de"),
        ("en|id", "Open|Buka", "en id"),
        ("en|id|no|fil", "Open", "en id no fil"),
        ("id|en|de", "Buka berkas|Open file|Datei öffnen", "id en de"),
        ("en|de|to|age|sum", "Open|Auf|Bob Smith|3|4.5", "en de"),
        ("en|to|quy", "Open the file|Fakaava e faile|Willañiqita kichay", "en to quy"),
        ("eng|zho", "Open the file|打开文件", "eng zho"),
        ("zh_Hant_TW|ca_valencia", "a|b", "zh_Hant_TW ca_valencia"),
        ("key|url|doc_id|de_comment|en|id_ID|nb-NO", "a|b|c|d|e|f|g", "en id_ID nb-NO"),
        ("English|Deutsch|Portuguese (Brazil)|French (fr-CA)|German (old)|Notes", "", "en de pt_BR fr-CA"),
    ],
)
def test_which_columns_are_languages(header, row, languages):
    assert list(language_columns(header.split("|"), [row.split("|")]).values()) == languages.split()


def test_a_glossary_may_have_a_title_and_name_its_languages(folder):
    path = folder.put("terms.csv", "Our terms\nen,fr,German,Note\nsheet,feuille,Blatt,x\n".encode("utf-16"))
    assert read_glossary(path, "en") == {"sheet": {"fr": "feuille", "de": "Blatt"}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'ID,Term,de\n1,"a, b","c, d"\n'),
        ("a.csv", ";German;Source term\n;c, d;a, b\n;German;Source term\n"),
        ("a.txt", 'Term\tGerman\r\n"a, b"\t"c, d"\r\n'),
    ],
)
def test_a_glossarys_terms_may_stand_in_any_column(folder, name, content):
    assert read_glossary(folder.put(name, content), "en") == {"a, b": {"de": "c, d"}}


@pytest.mark.parametrize("content", ['en\tde\n"a\nb"\tc\n', "en;de\na;b\n"])
def test_a_csv_is_not_misread_as_a_tsv_glossary(folder, content):
    with pytest.raises(SyncMTError, match=r"name the file \.csv"):
        read_glossary(folder.put("a.tsv", content), "en")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ui.tsv", "Go.\tLopen!\n", "no column headed 'en'"),
        ("ui.csv", "en,de\na,b\nc,d,e\n", "line 3: 3 cells"),
        ("ui.csv", "en,de,German\na,b,c\n", "same language"),
        ("ui.jsonl", '{"en": "a"}\n{"text": "b"}\n', "line 2: no source text"),
        ("ui.jsonl", '\n{"en": "\\ud83d"}', r"ui\.jsonl, line 2: .*surrogate"),
        ("ui.jsonl", '{"translation": {"en": 4}}\n', "must be a string"),
        ("ui.jsonl", '{"en": "a", "n": ' + "9" * 5000 + "}", "too many digits"),
        ("ui.jsonl", '{"en": "a", "n": ' + "[" * 2000 + "]" * 2000 + "}", "nested more than"),
    ],
    ids=range(8),
)
def test_bad_tables_are_refused(folder, name, content, message):
    with pytest.raises(SyncMTError, match=message):
        folder.open(name, content)
