"""What the starter must never get wrong: a negation, and the commonest buttons."""

import re
from pathlib import Path

import pytest

from hf_syncmt import load_pipeline

# Written apart from the package's own check, so that a gap in that one shows here. Words such as
# "impossible" and "invalid" count, as translators use them.
NEGATIONS = {
    "ar": r"\b[وف]?(لا|لم|لن|ليس\w*|لست\w*|غير|عدم|بدون|دون|ما من|أبد\w*|مطلق\w*|ألا|بلا)\b|تعذ|فشل",
    "cs": r"\bne|\bni[ck]|žádn|\bbez",
    "de": r"nicht|kein|\bnie|ungültig|unsichtbar|fehlgeschlagen",
    "es": r"\bno\b|nunca|ning|nad(a|ie)|\bsin\b|imposible|insuficiente|inválid",
    "fr": r"\bn['’]|\b(ne|non|pas|sans)\b|jamais|aucun|rien|impossible|\bin(trouv|suff|valid|dispo)",
    "id": r"tidak|\btak\b|jangan|belum|bukan|tanpa|gagal",
    "it": r"\bnon\b|\bmai\b|nessun|niente|nulla|impossibile|insufficiente",
    "ja": r"な[いくかし]|ません|[不未無非]|禁止|拒否",
    "ko": r"않|없|못|아[니닙님]|안 ?[함됨]|마[세십]|[불미]|금지|부족",
    "nl": r"niet|geen|nooit|niemand|niks|\bon(geldig|voldoende|mogelijk)",
    "pl": r"\bnie|nigdy|\bbrak|żad|\bnic\b|nikt|\bbez",
    "pt_BR": r"não|nunca|nenhum|nada|ninguém|\bsem\b|impossível|insuficiente|inválid",
    "ro": r"\bnu\b|nici|nimic|nimeni|fără|\bne(con|sal|găs|înc)|insuficient|imposibil",
    "ru": r"\bне|\bни|отсутств|запре|\bбез",
    "sv": r"inte\b|\bej\b|aldrig|\bing(en|a|et)|ogiltig|otillräck|saknar",
    "tr": r"\wm[aeıiuü]|değil|yok|hiç|asla|siz\b",
    "uk": r"\bне|\bні|жод|відсутн|заборон|\bбез",
    "vi": r"không|chưa|đừng|chẳng",
    "zh_CN": r"[不未无没勿非]",
    "zh_TW": r"[不未無沒勿非]",
}
BUTTONS = {
    "Yes": {"de": "Ja", "fr": "Oui", "ja": "はい", "ru": "Да", "tr": "Evet"},
    "No": {"de": "Nein", "fr": "Non", "ja": "いいえ", "ru": "Нет", "tr": "Hayır"},
    "OK": {"de": "OK", "es": "Aceptar", "zh_CN": "确定", "ko": "확인"},
    "Cancel": {"de": "Abbrechen", "es": "Cancelar", "ja": "キャンセル", "pl": "Anuluj", "zh_CN": "取消"},
    "Save": {"de": "Speichern", "fr": "Enregistrer", "ko": "저장", "sv": "Spara", "zh_TW": "儲存"},
    "Open": {"de": "Öffnen", "it": "Apri", "cs": "Otevřít", "ar": "فتح", "vi": "Mở"},
    "Close": {"de": "Schließen", "nl": "Sluiten", "pt_BR": "Fechar", "ro": "Închide", "id": "Tutup"},
    "Delete": {"de": "Löschen", "fr": "Supprimer", "ru": "Удалить", "uk": "Видалити"},
    "Copy": {"de": "Kopieren", "es": "Copiar", "fr": "Copier"},
    "Paste": {"de": "Einfügen", "es": "Pegar", "fr": "Coller"},
    "Back": {"de": "Zurück", "ru": "Назад", "ja": "戻る"},
    "Help": {"de": "Hilfe", "es": "Ayuda", "fr": "Aide"},
    "Settings": {"de": "Einstellungen", "fr": "Paramètres", "ja": "設定"},
}


@pytest.fixture(scope="module")
def translate():
    return load_pipeline(device="cpu")


def test_no_negation_is_lost(translate):
    sources = Path(__file__).with_name("negations.txt").read_text(encoding="utf-8").splitlines()
    lost = [
        (source, code, text)
        for source, result in zip(sources, translate(sources), strict=True)
        for code, text in result["translation"].items()
        if not re.search(NEGATIONS[code], text, re.IGNORECASE)
    ]
    assert lost == []


def test_the_commonest_buttons_are_right(translate):
    results = dict(zip(BUTTONS, translate(list(BUTTONS)), strict=True))
    assert {
        text: {code: results[text]["translation"][code] for code in BUTTONS[text]} for text in BUTTONS
    } == BUTTONS


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("ru", {1: "файл", 3: "файла", 5: "файлов", 21: "файл"}),
        ("uk", {1: "файл", 3: "файли", 5: "файлів", 21: "файл"}),
        ("pl", {1: "plik", 3: "pliki", 5: "plików", 21: "plików"}),
        ("cs", {1: "soubor", 3: "soubory", 5: "souborů"}),
        ("ro", {1: "fișier", 5: "fișiere", 20: "de fișiere"}),
    ],
)
def test_a_noun_agrees_with_its_number(translate, language, forms):
    results = translate([f"Print {n} file{'s' * (n != 1)}" for n in forms], tgt_lang=language)
    endings = [result["translation_text"].split(maxsplit=1)[1].replace("\xa0", " ") for result in results]
    assert endings == [f"{number} {form}" for number, form in forms.items()]
