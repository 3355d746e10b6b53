"""The rows from which the starter learns to count."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "training")


@pytest.mark.parametrize(
    ("language", "number", "noun", "adjective", "case", "expected"),
    [
        ("ru", 3, "m файл-,а,ов", "нов", "nom", "новых файла"),
        ("ru", 3, "m файл-,а,ов", "", "gen", "файлов"),
        ("ru", 21, "f пап-ка,ки,ок", "нов", "acc", "новую папку"),
        ("pl", 22, "f stron-a,y,y,", "now", "nom", "nowe strony"),
        ("cs", 22, "m soubor-,u,y,ů", "", "nom", "souborů"),
        ("ro", 20, "n fișier-,e", "salva-t,tă,ți,te", "nom", "de fișiere salvate"),
        ("ar", 11, "ملف-,ات", "", "nom", "ملفًا"),
    ],
)
def test_a_noun_and_its_adjective_follow_the_number(language, number, noun, adjective, case, expected):
    from counts.grammar import Count

    assert Count(language, number, noun, adjective).noun(case) == expected


def test_a_label_gives_a_noun_only_if_the_corpus_has_all_its_forms():
    from counts.mining import mined_nouns

    pairs = [("Printers", "Принтеры"), ("a printer", "принтер, принтера, принтеров"), ("Fonts", "Шрифты")]
    rows = [{"en": en, "ru": ru, "uk": "", "pl": "", "cs": ""} for en, ru in [*pairs, ("a font", "шрифт")]]
    assert [(row["en"], row["ru"]) for row in mined_nouns(rows)] == [("printer-,s", "m принтер-,а,ов")]
