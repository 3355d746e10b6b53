"""Saving and loading: with the package, without it, from an old release, and from a damaged folder."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from hf_syncmt import SyncMTConfig, SyncMTError, SyncMTForConditionalGeneration, SyncMTTokenizer, load_model
from hf_syncmt.model.pipeline import SentencePipeline
from tests.model.cases import ROWS, SOURCES, each_kind_of_fusion, each_layout, labelled, small_model
from tests.tiny import tiny_model

HERE = Path(__file__).parent
TEXTS = ["Open the file.", "Print </s> 2 pages"]


def generated(model, tokenizer, texts=TEXTS, **options):
    return model.generate(**tokenizer(texts, padding=True, return_tensors="pt"), **options)


def test_the_auto_classes_need_no_trust(saved):
    assert type(AutoConfig.from_pretrained(saved)) is SyncMTConfig
    assert type(AutoTokenizer.from_pretrained(saved)) is SyncMTTokenizer
    for auto in (AutoModel, AutoModelForSeq2SeqLM):
        assert type(auto.from_pretrained(saved)) is SyncMTForConditionalGeneration
        assert type(auto.from_config(tiny_model().config)) is SyncMTForConditionalGeneration


def test_the_local_model_wins_even_with_trust(saved):
    assert type(AutoModel.from_pretrained(saved, trust_remote_code=True)) is SyncMTForConditionalGeneration


@each_kind_of_fusion
@each_layout
def test_a_reloaded_model_gives_the_same_logits(fusion, layout, tmp_path):
    model = small_model(fusion, layout, tie_word_embeddings=layout != "relative")
    model.save_pretrained(tmp_path)
    batch = labelled(SOURCES, ROWS)
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path)(**batch).logits, model(**batch).logits)


def test_languages_keep_their_ids_though_saving_sorts_them(tmp_path):
    model = small_model(languages={"ja": 4, "de": 2, "fr": 3})
    model.save_pretrained(tmp_path)
    batch = labelled(SOURCES, ROWS) | {"language_ids": torch.arange(3).expand(3, -1)}
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path)(**batch).loss, model(**batch).loss)


def test_search_settings_are_saved_with_our_own_fields(saved):
    settings = AutoModel.from_pretrained(saved).generation_config
    assert (settings.num_beams, settings.length_penalty, settings.partner) == (2, 0.6, "best")


def test_weights_added_on_purpose_start_as_in_a_new_model(tmp_path):
    model, batch = small_model("none"), labelled(SOURCES, ROWS)
    model.save_pretrained(tmp_path)
    for fusion, synchronous in [("gated", True), ("attention", False)]:
        grown, report = AutoModel.from_pretrained(tmp_path, fusion=fusion, output_loading_info=True)
        assert report["missing_keys"]
        torch.testing.assert_close(grown(**batch, synchronous=synchronous).logits, model(**batch).logits)


def test_the_saved_code_is_flat_and_imports_only_what_transformers_can_follow(saved):
    modules = {path.stem for path in saved.glob("*.py")}
    assert {"modeling", "configuration", "tokenization", "pipeline"} <= modules
    for path in saved.glob("*.py"):
        assert set(re.findall(r"^\s*from \.(\S*) import", path.read_text("utf-8"), re.MULTILINE)) <= modules


WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules["hf_syncmt"] = None  # Importing it now fails.
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

folder, copy, *texts = sys.argv[1:]
results = []
for auto, name in [(AutoModel, folder), (AutoModelForSeq2SeqLM, copy)]:
    model = auto.from_pretrained(name, trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
    if name == folder:
        model.save_pretrained(copy)
        tokenizer.save_pretrained(copy)
    translate = pipeline("translation", model=name, trust_remote_code=True, device="cpu")
    ids = model.generate(**tokenizer(texts, padding=True, return_tensors="pt"))
    results.append([ids.tolist(), [row["translation"] for row in translate(texts)], translate([])])
print(json.dumps(results))
"""


def test_a_checkpoint_and_its_copy_translate_alike_without_the_package(saved, tmp_path):
    process = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_PACKAGE, saved, tmp_path / "copy", *TEXTS],
        cwd=tmp_path,
        env=os.environ | {"HF_MODULES_CACHE": str(tmp_path / "modules"), "HF_HUB_OFFLINE": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    model, tokenizer = load_model(saved)
    ids = generated(model, tokenizer)
    rows = tokenizer.batch_decode(ids, skip_special_tokens=True)
    translations = [dict(zip(["de", "fr", "ja"], row, strict=True)) for row in rows]
    assert json.loads(process.stdout) == [[ids.tolist(), translations, []]] * 2


def test_the_checkpoints_pipeline_keeps_order_and_refuses_what_it_cannot_translate(saved):
    translate = SentencePipeline(*load_model(saved), device="cpu", precision="auto")
    results = translate(["Open", " ", "Close the window."], tgt_lang="ja")
    assert [list(result["translation"]) for result in results] == [["ja"]] * 3
    assert results[1]["translation_text"] == " "
    assert results[:1] == translate("Open", tgt_lang="ja")
    assert results[0]["warnings"] == {"ja": ["The length limit was reached."]}
    for text, options, message in [
        ("1" * 2000, {}, "the model takes 1024"),
        ("Open", {"src_lang": "xx"}, "Unknown source language 'xx'"),
        ([None], {}, "must be text"),
    ]:
        with pytest.raises(SyncMTError, match=message):
            translate(text, **options)


def test_a_checkpoint_of_format_1_still_translates_as_it_did():
    expected = json.loads((HERE / "format_1.json").read_text("utf-8"))
    model, tokenizer = load_model(HERE / "format_1")
    output = generated(model, tokenizer, expected["sources"], return_dict_in_generate=True)
    assert model.config.format_version == 1
    assert tokenizer.batch_decode(output.sequences, skip_special_tokens=True) == expected["translations"]
    torch.testing.assert_close(output.sequences_scores, torch.tensor(expected["scores"]), atol=1e-4, rtol=0)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def setting(**changes):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("config.json", Path.unlink, "no config.json"),
        ("config.json", halve, "config.json' is not a valid JSON"),
        ("config.json", setting(d_model="16"), "d_model is '16'"),
        ("config.json", setting(d_model=32), "do not have the sizes"),
        ("config.json", setting(decoder_layers=3), r"lacks \d+ weights"),
        ("config.json", setting(fusion="none"), r"has no use for \d+ weights"),
        ("config.json", setting(format_version=2, fusion={"new": 1}), "format version 2.*upgrade hf-syncmt"),
        ("model.safetensors", Path.unlink, "no file named model.safetensors"),
        ("model.safetensors", halve, "weights of .* are damaged"),
        ("generation_config.json", halve, "generation_config.json of .* is damaged"),
        ("tokenizer.json", Path.unlink, "tokenizer of .* is missing or damaged"),
        ("tokenizer.json", halve, "tokenizer of .* is missing or damaged"),
        ("tokenizer_config.json", Path.unlink, "tokenizer of .* is missing or damaged"),
        ("tokenizer_config.json", halve, "tokenizer of .* is missing or damaged"),
        ("", shutil.rmtree, "does not exist"),
    ],
)
def test_a_damaged_checkpoint_gives_one_line(saved, tmp_path, caplog, monkeypatch, name, damage, message):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    folder = shutil.copytree(saved, tmp_path / "model")
    damage(folder / name)
    with pytest.raises((SyncMTError, OSError), match=message) as error:
        load_model(folder)
    assert "\n" not in str(error.value)
    assert not caplog.records


def test_a_file_is_not_taken_for_a_model(saved):
    with pytest.raises(SyncMTError, match="is a file; name the model's folder"):
        load_model(saved / "model.safetensors")


def test_the_auto_classes_refuse_a_newer_format_too(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "model")
    setting(format_version=2)(folder / "config.json")
    with pytest.raises(SyncMTError, match="format version 2"):
        AutoModel.from_pretrained(folder)
