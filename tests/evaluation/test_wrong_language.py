from statistics import fmean

import pytest

from hf_syncmt.evaluation.wrong_language import LanguageIdentifier
from hf_syncmt.formats.files import read_lines

EXAMPLES = {
    "en": ["The file could not be saved", "Open a new window", "Delete the selected rows", "Font"],
    "de": ["Die Datei konnte nicht gespeichert werden", "Neues Fenster öffnen", "Zeilen löschen", None],
    "ja": ["ファイルを保存できませんでした", "新しいウィンドウを開く", "選択した行を削除", "フォント"],
    "pt_BR": ["Não foi possível salvar o arquivo"],
    "pt_PT": ["Impossível guardar o ficheiro"],
}


@pytest.mark.parametrize(
    ("text", "language", "wrong"),
    [
        ("Die Zeilen konnten nicht gelöscht werden", "de", False),
        ("The window could not be deleted", "de", True),
        ("新しいファイルを開く", "de", True),
        ("Open the file", "ja", True),
        ("PDF ファイルを開く", "ja", False),
        ("Impossível guardar o ficheiro", "pt_BR", False),
        ("OK", "de", False),
        ("12:30 %", "ja", False),
        ("", "de", False),
    ],
)
def test_only_clear_cases_are_wrong(text, language, wrong):
    assert LanguageIdentifier(EXAMPLES).is_wrong(text, language) == wrong


def test_the_rate_spares_text_that_the_reference_left_untranslated():
    hypotheses = ["Open a new window", "Open a new window!", "Open a new window"]
    references = ["Neues Fenster öffnen", "Open a new window", None]
    assert LanguageIdentifier(EXAMPLES).wrong_rate(hypotheses, references, "de") == 50


def test_it_tells_52_languages_apart_on_short_commands(shared):
    header, *rows = (line.split("\t") for line in read_lines(shared / "data/massive/valid.tsv.gz"))
    columns = dict(zip(header, zip(*rows[::2], strict=True), strict=True))
    identifier = LanguageIdentifier({code: texts[30:530] for code, texts in columns.items()})
    english, *others = header
    assert fmean(identifier.is_wrong(text, code) for code in header for text in columns[code][:30]) < 0.02
    assert fmean(identifier.is_wrong(text, code) for code in others for text in columns[english][:30]) > 0.95
