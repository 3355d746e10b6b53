import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from hf_syncmt.hub.card import render_card, write_card
from hf_syncmt.hub.record import RECORD_NAME, Origin, RunRecord, ScoreRecord, lineage, without_paths
from hf_syncmt.model.errors import SyncMTError
from tests.tiny import tiny_model

BARE = RunRecord("menus", ["en"], ["de", "pt_BR", "zh_Hant", "no"])
FULL = replace(
    BARE,
    directions={"en": BARE.targets},
    fusion="attention",
    parameters=6_000_000,
    license="MPL 2.0",
    data=[Origin("acme/menus", "mpl-2.0", "Acme's translators", on_hub=True, rows={"de": 1200})],
    base=Origin("acme/base", "mit", on_hub=True),
    recipe={"learning_rate": 0.002},
    steps=4000,
    seconds=5400,
    hardware="2 CPU cores",
    scores=[ScoreRecord("acme/menus", "test", "en", "de", 41.234, 60.0, "tok:13a|v:2", "nc:6|v:2", 500)],
)


def test_a_record_comes_back_as_saved(tmp_path):
    FULL.save(tmp_path)
    assert RunRecord.load(tmp_path) == FULL


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format_version": 3, "new": 1}', "upgrade hf-syncmt"),
        ('{"format_version": 1}', "is damaged"),
        ("[", "is damaged"),
    ],
)
def test_a_newer_or_broken_record_is_refused(tmp_path, content, message):
    (tmp_path / RECORD_NAME).write_text(content)
    with pytest.raises(SyncMTError, match=message):
        RunRecord.load(tmp_path)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("/home/kim/my data/train.tsv", "train.tsv"),
        ("/home/kim/corpus/", "corpus"),
        (Path("/data"), "data"),
        (r"C:\Users\kim\train.tsv", "train.tsv"),
        ("read from '/home/kim/a.po' and ~/work/b.po", "read from 'a.po' and b.po"),
        ("https://example.org/a/b/c, and/or de / fr", "https://example.org/a/b/c, and/or de / fr"),
        ("acme/menus", "acme/menus"),
    ],
)
def test_paths_lose_their_folders(value, expected):
    assert without_paths({"data": [value]}) == {"data": [expected]}


def test_neither_file_shows_the_users_folders(tmp_path):
    data = [Origin(str(tmp_path / "menus.tsv"), rows={"de": 3})]
    write_card(tmp_path, replace(FULL, data=data, recipe={"output": tmp_path / "run"}))
    for name in (RECORD_NAME, "README.md"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "menus.tsv" in text
        assert str(tmp_path) not in text
    assert json.loads((tmp_path / RECORD_NAME).read_bytes())["format_version"] == 2


def test_metadata_is_in_the_hubs_forms(tmp_path):
    write_card(tmp_path, FULL)
    data = ModelCard.load(tmp_path / "README.md").data
    assert data.language == ["en", "de", "pt", "zh", "no"]
    assert data.language_bcp47 == ["pt-BR", "zh-Hant"]
    assert (data.license, data.base_model, data.datasets) == ("mpl-2.0", "acme/base", ["acme/menus"])
    bleu = data.eval_results[0]
    assert (bleu.metric_value, bleu.dataset_config, bleu.dataset_split) == (41.23, "en-de", "test")
    assert bleu.metric_args == {"signature": "tok:13a|v:2"}


@pytest.mark.parametrize(
    ("fields", "declared", "restricted"),
    [
        ({}, None, False),
        ({"base": Origin("base", "apache-2.0")}, "apache-2.0", False),
        ({"base": Origin("base", "apache-2.0"), "data": [Origin("ours")]}, None, False),
        ({"base": Origin("base", "cc-by-nc-4.0"), "data": [Origin("ours")]}, "cc-by-nc-4.0", True),
        ({"data": [Origin("captions", "For non-commercial research")]}, None, True),
        ({"license": "Acme Inc. internal use"}, "other", False),
    ],
)
def test_a_licence_is_never_invented_or_hidden(fields, declared, restricted):
    card = render_card(replace(BARE, **fields))
    assert card.data.license == declared
    assert ("Non-commercial use only" in card.text) == restricted
    assert ("No licence has been stated" in card.text) == (declared is None)


def test_terms_pass_down_through_every_generation(tmp_path):
    write_card(tmp_path / "converted", replace(BARE, base=Origin("acme/base", "cc-by-nc-4.0", on_hub=True)))
    base, *inherited = lineage(tmp_path / "converted")
    assert base == Origin("converted", "cc-by-nc-4.0")
    card = render_card(replace(BARE, base=base, inherited=inherited, steps=10))
    assert card.data.base_model is None
    assert "acme/base (cc-by-nc-4.0)" in card.text


@pytest.mark.parametrize(
    "text",
    ["<b>a</b> *b* _c_ [d](e) `f` a|b &amp; ~~g~~ {{ h }} \\", "# one\n---\n## two", "- x", "1. y", "> z"],
)
def test_users_text_stays_text(text):
    record = replace(BARE, name=text, notes=[text], data=[Origin(text, text, text)], recipe={"a": "```\n# b"})
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render_card(record).text)
    plain = [token.children[0].content for token in tokens if len(token.children or []) == 1]
    assert plain.count(" ".join(text.split())) == 5
    assert [token.info for token in tokens if token.type == "fence"] == ["python", "python", "yaml"]


def test_usage_names_the_models_own_languages():
    examples = re.findall(r"translate\(.*", render_card(FULL).text)
    assert len(examples) == 2
    assert all('src_lang="en", tgt_lang=["de", "pt_BR", "zh_Hant"]' in example for example in examples)


def test_the_summary_says_what_the_fusion_reads(tmp_path):
    record = RunRecord.for_model(tiny_model(reads_partners=False), "menus")
    assert "can read translations that you give" in str(render_card(record))
    (tmp_path / RECORD_NAME).write_text(
        '{"format_version": 1, "name": "menus", "sources": ["en"], "targets": ["de"], "fusion": "gated"}'
    )
    assert "read each other as they are written" in str(render_card(RunRecord.load(tmp_path)))
