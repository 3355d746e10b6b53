import pytest

from hf_syncmt.formats.glossary import read_glossary
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Glossary, Term, capitalise_term, insert_terms, missed_terms
from hf_syncmt.text.sentences import Passage

GLOSSARY = Glossary(
    {
        "file": {"de": "Datei", "pt-BR": "arquivo"},
        "file name": {"de": "Dateiname", "pt-BR": ""},
        "name of the user": {"de": "Benutzername"},
        "Word": {"de": "Word"},
        "C++": {"de": "C++"},
        "保存": {"de": "speichern"},
    }
)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("File, FILE, profile, files, {file}", "de", ["Datei", "Datei"]),
        ("the file  name", "de_AT", ["Dateiname"]),
        ("the file name", "pt_BR", ["arquivo"]),
        ("file name of the user", "de", ["Datei", "Benutzername"]),
        ("a word in Word or C++", "de", ["Word", "C++"]),
        ("ここに保存する", "de", ["speichern"]),
        ("file", "fr", []),
    ],
)
def test_terms_found(text, language, expected):
    assert [term.target for term in GLOSSARY.find(Passage(text), language)] == expected


def test_a_term_counts_only_as_a_whole_word_and_once_per_use():
    term = Term(0, 4, "file", "Datei")
    assert missed_terms([term], "Die Datei.") == []
    assert missed_terms([term], "Dateien") == missed_terms([term, term], "Datei") == ["Datei"]


def test_a_term_that_starts_a_sentence_gets_a_capital_unless_it_is_a_name():
    assert capitalise_term("arquivo salvo", "File saved", [Term(0, 4, "file", "arquivo")]) == "Arquivo salvo"
    assert capitalise_term("npm nutzen", "Use npm", [Term(4, 7, "npm", "npm")]) == "npm nutzen"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "en\tde\tfr\tcomment\nfile\tDatei\t\tnoun\n\nsheet \tBlatt\tfeuille\n"),
        ("terms.csv", '\ufeffsource;de;fr\r\nfile;Datei\r\n"sheet";Blatt;feuille\r\n;;\r\n'),
        ("terms.csv", "fr,de,en-US\n,Datei,file\nfeuille,Blatt,sheet\nnom,Name\n"),
        ("terms.csv", ",en,de,fr\n,file,Datei,\n,sheet,Blatt,feuille\n"),
    ],
)
def test_reading_a_table(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_glossary(tmp_path / name, "en") == {
        "file": {"de": "Datei"},
        "sheet": {"de": "Blatt", "fr": "feuille"},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file\tDatei\n", "first line"),
        ("en\tde\na\tb\na\tc\n", "line 3"),
        ("en\tde\n\tb\n", "line 2"),
        ("fr\tde\na\tb\n", "no column for the source language, en"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, content, message):
    (tmp_path / "terms.tsv").write_text(content)
    with pytest.raises(SyncMTError, match=message):
        read_glossary(tmp_path / "terms.tsv", "en")


@pytest.mark.parametrize("entries", [["file"], {"file": "Datei"}, {"": {}}, {"file": {"de": 3}}])
def test_a_bad_glossary_is_refused(entries):
    with pytest.raises(SyncMTError, match="maps each source term"):
        Glossary(entries)


def test_a_term_replaces_a_name_that_would_be_kept_but_no_part_of_one():
    glossary = Glossary({"AutoCorrect": {"de": "AutoKorrektur"}, "settings": {"de": "Einstellungen"}})
    sentence = Passage("AutoCorrect in settings.json")
    assert insert_terms(sentence, glossary.find(sentence, "de")).text == "AutoKorrektur in settings.json"
