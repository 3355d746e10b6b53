"""Strings modelled on public bug reports against other translators, through real weights."""

import json
import re

import pytest
from transformers import AutoConfig

from hf_syncmt import STARTER, load_pipeline, translate_file

NEGATION = r"\b(nicht|pas)\b"
# What the words must be, where `must_keep` cannot say it. The labels are model-written.
EXPECTED = {
    "The folder isn't empty.": NEGATION,
    "The file hasn't been saved.": NEGATION,
    "The page wasn't printed.": NEGATION,
    "The document isn’t protected.": NEGATION,
    "page | pages": r"(?i)^page \| pages$",
    "file | files": r"(?i)^файл \| файлы$",
    "One comment|Many comments": r"комментари.\|\w+ комментари\w+$",
    "&File": "^&Datei$",
    "Read the `user guide <https://example.org/guide>`_ first.": r" `[\w -]*Benutzer[\w -]* <https",
    "**Warning:** the file will be deleted.": r"^\*\*Warnung:\*\* ",
    "The ~~old~~ new value is used.": " ~~alte~~ neue ",
    "This **cannot** be undone.": r"\*\*[^*]*(не|Не)[^*]*\*\* \w",
    "THE FILE COULD NOT BE SAVED": "^DIE DATEI .* NICHT GESPEICHERT",
    "DELETE ALL ROWS": "^SUPPRIMER TOUTES LES ",
    "SAVE CHANGES": "^СОХРАНИТЬ ИЗМЕНЕНИЯ$",
    "The file was not found": r"\w$",
    "The document has been saved": r"\w$",
    "The price is €20": r"€20$",
}
ACCELERATOR = re.compile(r"[&_](?=\w)")
# For an input, the one that must give the same words.
SAME_WORDS = {
    "Accelerator keys": lambda text: ACCELERATOR.sub("", text),
    "No-break spaces": lambda text: re.sub(r"\s", " ", text),
    "Direction marks": lambda text: re.sub("[\u200e\u200f\u202a-\u202e\u2066-\u2069]", "", text),
}


@pytest.fixture(scope="module", params=[STARTER, "google-t5/t5-small"], ids=["starter", "t5-small"])
def translate(request, shared):
    try:
        AutoConfig.from_pretrained(request.param)
    except OSError:
        pytest.skip(f"needs {request.param}")
    return load_pipeline(request.param, device="cpu")


@pytest.fixture(scope="module")
def cases(shared, translate):
    lines = (shared / "cases/strings.jsonl").read_text(encoding="utf-8").splitlines()
    languages = translate.model.config.languages
    return [case for case in map(json.loads, lines) if case["to"] in languages]


def test_texts(translate, cases):
    for case in (case for case in cases if "text" in case):
        text, translation = case["text"], translate(case["text"], tgt_lang=case["to"])[0]["translation_text"]
        assert [kept for kept in case["must_keep"] if kept not in translation] == [], translation
        assert re.search(EXPECTED.get(text, ""), translation), translation
        assert translation.count("|") == text.count("|")
        if case["kind"] == "Accelerator keys":
            assert len(ACCELERATOR.findall(translation)) == 1
        if plain := SAME_WORDS.get(case["kind"]):
            assert plain(translation) == plain(
                translate(plain(text), tgt_lang=case["to"])[0]["translation_text"]
            )
        if batch := case.get("batch"):
            assert translate(batch, tgt_lang=case["to"])[batch.index(text)]["translation_text"] == translation


def test_files(translate, cases, shared, tmp_path):
    for case in (case for case in cases if "file" in case):
        source = shared / "cases" / case["file"]
        (output,) = translate_file(source, tmp_path, pipeline=translate, tgt_lang=case["to"]).outputs.values()
        written = output.read_text(encoding="utf-8")
        assert written != source.read_text(encoding="utf-8")
        assert [kept for kept in case["must_keep"] if kept not in written] == [], written
        assert not re.search(r"(?<!')'\{\w", written), written
        if case["kind"] == "Plural categories missing":
            assert '_few"' in written
            assert '_many"' in written or case["to"] != "ru"
