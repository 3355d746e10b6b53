"""A GPU translates as the CPU does."""

import pytest
import torch
from sacrebleu import corpus_chrf

from hf_syncmt import SyncMTCollator, load_model, load_pipeline
from tests.tiny import ROWS, tiny_model, tiny_tokenizer

FUSIONS = ["none", "linear", "nonlinear", "attention", "gated"]
TEXTS = [
    "The file could not be saved.",
    "Delete %s from <b>{folder}</b>?",
    "Select the rows that you want to print, and then choose a printer.",
    "Version 12.4 needs 512 MB of memory.",
    "Cancel",
    "You have no new messages.",
]


def flat(results):
    return [text for result in results for text in result["translation"].values()]


@pytest.mark.parametrize("tag_position", ["decoder", "source"])
@pytest.mark.parametrize("fusion", FUSIONS)
def test_gradients_and_searches_equal_those_of_the_cpu(device, fusion, tag_position):
    found = []
    for place in ("cpu", device):
        model = tiny_model(fusion=fusion, tag_position=tag_position).to(place)
        batch = {
            name: x.to(place) for name, x in SyncMTCollator(tiny_tokenizer(), model.config)(ROWS).items()
        }
        model(**batch).loss.backward()
        given = {"fr": [[300, 301], None, [302], None]}
        written = model.generate(batch["input_ids"], num_beams=3, max_new_tokens=8, given=given)
        found.append([model.embedding.weight.grad.cpu(), written.cpu()])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("precision", ["auto", "fp32", "bf16", "fp16"])
def test_every_precision_translates_like_fp32_on_the_cpu(device, precision):
    options = {
        "tgt_lang": ["de", "fr", "ja", "ru"],
        "given": [{}] * 5 + [{"es": "No tiene mensajes nuevos."}],
    }
    expected = flat(load_pipeline(device="cpu", precision="fp32")(TEXTS, **options))
    found = flat(load_pipeline(device=device, precision=precision)(TEXTS, **options))
    assert corpus_chrf(found, [expected]).score > 90
    assert all("%s" in text and "{folder}" in text for text in found[4:8])


def test_cuda_graphs_change_no_translation(device):
    model, tokenizer = load_model()
    model = model.to(device)
    graphed = model.for_inference("fp32", cuda_graphs=True)
    for texts in (TEXTS[:1], TEXTS[2:], TEXTS[:1]):  # The last replays what the first recorded.
        batch = tokenizer(texts, padding=True, return_tensors="pt").to(device)
        found, expected = (
            tokenizer.decode(each.generate(**batch, tgt_lang=["de", "fr"]), skip_special_tokens=True)
            for each in (graphed, model)
        )
        assert found == expected
