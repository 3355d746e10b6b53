"""Capitals, final punctuation, invisible characters and negations."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt.text.capitals import lower_capitals, restore_capitals
from hf_syncmt.text.negation import lacks_negation, spell_out_negations
from hf_syncmt.text.punctuation import follow_punctuation
from hf_syncmt.text.spacing import plain_spaces, restore_spaces

VOCABULARY = {"Save", "the", "as", "PDF", "Warning"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SAVE THE FILE AS PDF", "Save the file as PDF"),
        ("SAVE", "Save"),
        ("WARNING: it is full", "Warning: it is full"),
        *((text, text) for text in ["PDF", "XYZ", "Save as PDF", "URL: none", "PDFを保存"]),
    ],
)
def test_capitals_are_lowered_but_not_acronyms(text, expected):
    assert lower_capitals(text, "en", lambda word: 1 if word in VOCABULARY else len(word)) == expected


@pytest.mark.parametrize(
    ("source", "translation", "language", "expected"),
    [
        ("CLOSE", "Schließen", "de", "SCHLIESSEN"),
        ("CANCEL WIFI", "Wifi iptal", "tr", "WIFI İPTAL"),
        ("OPEN", "Άνοιγμα", "el", "ΑΝΟΙΓΜΑ"),
        ("ERROR: full", "Fehler: voll", "de", "FEHLER: voll"),
        ("Open it", "öffnen", "de", "Öffnen"),
        ("Run npm", "npm starten", "de", "npm starten"),
        ("Save PDF", "PDF sichern", "de", "PDF sichern"),
    ],
)
def test_capitals_follow_the_targets_rules(source, translation, language, expected):
    assert restore_capitals(translation, source, language) == expected


@pytest.mark.parametrize(
    ("source", "translation", "language", "expected"),
    [
        ("Not found", "Nicht gefunden.", "de", "Nicht gefunden"),
        ("Done", "完了しました。", "ja", "完了しました"),
        ("Done.", "完了.", "ja", "完了。"),
        ("Done.", "हो गया", "hi", "हो गया।"),
        ("Done.", "เสร็จ", "th", "เสร็จ"),
        ("Save?", "Enregistrer.", "fr", "Enregistrer\xa0?"),
        ("Save?", "Guardar", "es", "¿Guardar?"),
        ("Save?", "حفظ?", "ar", "حفظ؟"),
        ("Save?", "Αποθήκευση;", "el", "Αποθήκευση;"),
        ("Save...", "Speichern.", "de", "Speichern..."),
        ("Name:", "名称", "zh", "名称："),
        ("And so on", "Und Öl usw.", "de", "Und Öl usw."),
        ('Say "no."', "Sag „nein“.", "de", "Sag „nein“."),
        ("[Note]: go", "[Hinweis] : los", "de", "[Hinweis]: los"),
        ("Click [here]", "Klicke [hier.]", "de", "Klicke [hier]"),
        ("Click [here].", "Klicke [hier]", "de", "Klicke [hier]."),
    ],
)
def test_final_punctuation_follows_the_source(source, translation, language, expected):
    assert follow_punctuation(translation, source, ("en", language), tags="]") == expected


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("10\xa0MB are left", "Il reste 10 Mo", "Il reste 10\xa0Mo"),
        ("Call Ann\u200f now", "Jetzt Ann anrufen", "Jetzt Ann\u200f anrufen"),
        ("Call \u200eAnn", "今Annに電話", "今\u200eAnnに電話"),
        ("Quoi\xa0?", "What now?", "What now?"),
    ],
)
def test_invisible_characters_follow_their_neighbours(source, translation, expected):
    assert restore_spaces(translation, source) == expected


@given(st.text("ab1 \xa0\u200f", min_size=1, max_size=6), st.text("xb1字 ", min_size=1, max_size=30))
def test_restoring_spaces_changes_no_word_and_loses_no_mark(middle, translation):
    source, translation = f"a{middle}b", f"p q {' '.join(translation.split())}r s"
    restored = restore_spaces(translation, source)
    assert plain_spaces(restored).split() == translation.split()
    assert restored.count("\u200f") == source.count("\u200f")


def test_contractions_are_spelt_out():
    text = "Can't open it, so it won’t run. Don't you know? Do NOT use NOT."
    assert spell_out_negations(text) == "Cannot open it, so it will not run. Do you not know? Do not use NOT."
    assert spell_out_negations("Nobody runs as nobody.") == "No one runs as nobody."


@pytest.mark.parametrize(
    ("source", "translation", "language", "lacks"),
    [
        ("It isn't empty.", "Er ist leer.", "de", True),
        ("It isn't empty.", "空です。", "ja", True),
        ("The file was not saved.", "Файл сохранён.", "ru", True),
        ("Nobody can see it.", "Jeder kann es sehen.", "de", True),
        ("No files found", "Fichiers trouvés", "fr_CA", True),
        ("It is not empty.", "Er ist nicht leer.", "de", False),
        ("Could not save", "保存に失敗しました", "ja", False),
        ("Whether or not to save", "Ob gespeichert wird", "de", False),
        ("It is not empty.", "Se on tyhjä.", "fi", False),
    ],
)
def test_a_missing_negation_is_noticed(source, translation, language, lacks):
    assert lacks_negation(source, translation, ("en", language)) is lacks
