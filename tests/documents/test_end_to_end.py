"""The real command and pipeline, with a model whose random weights write nonsense around the markup."""

import json
import re
import shutil
import subprocess

import polib
import pytest
from lxml import etree

from tests.tiny import tiny_model, tiny_tokenizer


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tiny_model().save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def translate(syncmt, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = syncmt("translate", *arguments, "--model", model, "--beams", 2, "--device", "cpu")
        assert result.code == 0, result.err
        return result

    return run


def test_text_with_a_given_translation_and_a_glossary(translate, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tde\nfile\tAkte\n")
    result = translate(
        "Open the file {name}", "--given", "fr=Ouvrir {name}", "--glossary", "terms.tsv", "--format=jsonl"
    )
    row = json.loads(result.out)["translation"]
    assert list(row) == ["en", "de", "fr", "ja"]
    assert row["fr"] == "Ouvrir {name}"
    assert "Akte" in row["de"]
    assert all(text.count("{name}") == 1 for text in row.values())


def test_inline_tags_come_through(translate, tmp_path):
    source = '<g id="1">Open <x id="2"/></g> the <bpt id="3">[</bpt>file<ept id="3">]</ept>'
    (tmp_path / "en.xlf").write_text(
        f'<xliff version="1.2"><file><trans-unit id="1"><source>{source}</source></trans-unit></file></xliff>'
    )
    translate("--input", "en.xlf", "--output", "out")
    target = etree.parse(tmp_path / "out/ja.xlf").find(".//target")
    assert sorted(each.tag for each in target.iterdescendants()) == ["bpt", "ept", "g", "x"]
    assert "0 translated, 3 reused" in translate("--input", "en.xlf", "--output", "out").err


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs msgfmt")
def test_a_catalog_compiles(translate, tmp_path):
    (tmp_path / "app.pot").write_text(
        '#, c-format\nmsgid "Open %s: %d page\\n"\nmsgid_plural "Open %s: %d pages\\n"\n'
        'msgstr[0] ""\nmsgstr[1] ""\n'
    )
    for path in translate("--input", "app.pot", "--output", "out").out.split():
        subprocess.run(["msgfmt", "--check", "--use-fuzzy", path], check=True)
        assert re.search(r'msgstr\[0\] ".*%s.*%d.*\\n"', (tmp_path / path).read_text(encoding="utf-8"))


def test_a_project_reuses_its_approved_translations(syncmt, model, tmp_path):
    entries = 'msgctxt "menu"\nmsgid "Open"\nmsgstr "{}"\n\nmsgctxt "state"\nmsgid "Open"\nmsgstr ""\n'
    for name, text in [("app", "Aufmachen"), ("help", "")]:
        (tmp_path / f"{name}.de.po").write_text(entries.format(text))
    result = syncmt("update", tmp_path / "*.{lang}.po", "--model", model, "--device", "cpu")
    assert "3 translated (3 from the memory)" in result.err
    same, other = polib.pofile(tmp_path / "help.de.po")
    assert (same.msgstr, same.fuzzy, other.msgstr, other.fuzzy) == ("Aufmachen", False, "Aufmachen", True)
