"""The bundled model, as a newcomer and a localisation engineer meet it."""

import re
import shlex
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, pipeline

from hf_syncmt import STARTER, load_corpus
from hf_syncmt.hub.card import render_card
from hf_syncmt.hub.record import RunRecord
from hf_syncmt.model.checkpoint import compact_weights
from tests.tiny import tiny_model

ROOT = Path(__file__).parents[2]
LANGUAGES = "ar cs de es fr id it ja ko nl pl pt_BR ro ru sv tr uk vi zh_CN zh_TW"
# Written apart from the package's own pattern, so that a gap in that one shows here.
PLACEHOLDER = re.compile(r"%[A-Z]{2,}[A-Z_]*|%\d|%[sd]\b|\$\(\w+\)|\$\{\w+\}|\{\w+\}|</?[a-z]+>")


@pytest.fixture(scope="module")
def translate():
    return pipeline("sync-translation", precision="fp32", device="cpu")


def test_it_is_the_default_and_writes_twenty_languages(translate):
    (result,) = translate("Save the file?")
    assert list(result["translation"]) == LANGUAGES.split()
    assert "Datei" in result["translation"]["de"]
    assert "ファイル" in result["translation"]["ja"]


def test_it_fits_in_25_megabytes():
    assert sum(file.stat().st_size for file in STARTER.iterdir()) <= 25e6


def test_weights_stored_in_int8_load_as_they_were_and_save_in_full(tmp_path):
    model = tiny_model()
    model.save_pretrained(tmp_path / "small")
    save_file(compact_weights(model.state_dict()), tmp_path / "small/model.safetensors", {"format": "pt"})
    AutoModel.from_pretrained(tmp_path / "small").save_pretrained(tmp_path / "full")
    torch.testing.assert_close(
        load_file(tmp_path / "full/model.safetensors"), model.state_dict(), atol=0.01, rtol=0
    )


def test_its_cards_follow_from_its_record():
    card = str(render_card(RunRecord.load(STARTER)))
    for path in (STARTER / "README.md", ROOT / "model_cards" / "syncmt-starter.md"):
        assert path.read_text(encoding="utf-8") == card


def test_the_readme_shows_its_real_output(syncmt, monkeypatch):
    monkeypatch.setattr("hf_syncmt.cli.printing.is_on_screen", lambda: True)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command, shown = re.search(r"&& syncmt (translate .*?)\n```\n+```text\n(.*?)```", readme, re.S).groups()
    result = syncmt(*shlex.split(command), "--precision", "fp32", "--device", "cpu")
    assert result.out == shown
    assert result.err.count("\n") == 1
    assert "--model facebook/m2m100_418M" in result.err


def test_the_readmes_python_prints_what_it_shows(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)
    exec(code.replace('"sync-translation"', '"sync-translation", precision="fp32", device="cpu"'), {})
    shown = re.findall(r"print\(.*\n((?:# .*\n)+)", code)
    assert capsys.readouterr().out == "".join(shown).replace("# ", "")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<b>{user}</b> moved %(n)d files to %s", ["<b>", "{user}", "</b>", "%(n)d", "%s"]),
        ("Saved 👩🏽‍🔧. Add 5 m².", ["👩🏽‍🔧", "5 m²"]),
        ("See https://example.org/a?b=1 or run `make all`.", ["https://example.org/a?b=1", "`make all`"]),
    ],
)
def test_markup_survives(translate, text, kept):
    for translation in translate(text)[0]["translation"].values():
        assert translation != text
        assert [translation.count(part) for part in kept] == [1] * len(kept)


def test_one_word_gets_a_short_result(translate):
    assert all(0 < len(text) < 30 for text in translate("Archive")[0]["translation"].values())


def test_placeholders_in_real_strings_are_intact(translate, shared):
    sources = load_corpus(shared / "data/libreoffice").splits["test"]["en"]
    sources = [text for text in sources if PLACEHOLDER.search(text) and len(text) < 100]
    assert len(sources) > 20
    for source, result in zip(
        sources, translate(sources, tgt_lang=["ar", "de", "ja", "ru", "tr"]), strict=True
    ):
        for translation in result["translation"].values():
            assert Counter(PLACEHOLDER.findall(translation)) == Counter(PLACEHOLDER.findall(source))


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs msgfmt")
def test_a_real_catalog_compiles(syncmt, shared, tmp_path):
    catalog = shared / "samples/toolkit_af-pootle.po"
    result = syncmt("translate", "-i", catalog, "-o", tmp_path, "--to", "ja,ru", "--beams", 1)
    assert len(result.out.split()) == 2
    for path in result.out.split():
        subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", tmp_path / "out.mo", path], check=True)
