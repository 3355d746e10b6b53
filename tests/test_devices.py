"""Nothing mixes the model's device with the CPU, and the results are those of the CPU."""

import pytest
import torch
from transformers import MaxLengthCriteria, MinLengthLogitsProcessor

from hf_syncmt import SyncMTCollator, SyncTranslationPipeline
from hf_syncmt.train.muon import MuonAdamW
from tests.fake_device import DEVICE, FakeDevice
from tests.model.test_peft import adapted
from tests.tiny import ROWS, tiny_model, tiny_tokenizer

MODELS = {
    "gated": lambda: tiny_model(fusion="gated", dropout=0.1),
    "linear": lambda: tiny_model(fusion="linear", positions="learned", logits_bias=True),
    "like t5": lambda: tiny_model(fusion="none", tag_position="source", positions="relative", norm="rms"),
    "attention with lora": adapted,
}


def assert_same_on_the_device(work, build):
    expected, model = work(build(), "cpu"), build()
    with FakeDevice():
        found = work(model.to(DEVICE), DEVICE)
    assert found == expected


def test_the_fake_device_refuses_a_mix():
    with FakeDevice():
        away = torch.ones(2, device=DEVICE)
        assert ((away * 2)[torch.tensor([0])].device, away.cpu().device.type) == (DEVICE, "cpu")
        for mix in (lambda: away + torch.ones(2), lambda: torch.ones(2)[away.long()]):
            with pytest.raises(RuntimeError, match="on the device and on the CPU"):
                mix()


@pytest.mark.parametrize("name", MODELS)
def test_an_update(name):
    def update(model, device):
        batch = SyncMTCollator(tiny_tokenizer(), model.config)(ROWS)
        batch["given"] = torch.eye(4, 3, dtype=torch.bool)
        batch = {key: tensor.to(device) for key, tensor in batch.items()}
        outputs = dict.fromkeys(["output_listening", "output_attentions", "output_hidden_states"], True)
        before = model(**batch, **outputs).loss
        model.train()(**batch).loss.backward()
        matrices = [weight for weight in model.parameters() if weight.dim() == 2]
        MuonAdamW([{"params": matrices, "muon": True}], lr=0.01).step()
        assert model.eval()(**batch).loss < before
        return pytest.approx(before.item(), rel=1e-4) if device == "cpu" else before.item()

    assert_same_on_the_device(update, MODELS[name])


@pytest.mark.parametrize("name", MODELS)
def test_generate(name):
    def generate(model, device):
        batch = tiny_tokenizer()([row["en"] for row in ROWS[:2]], padding=True, return_tensors="pt")
        batch = {key: tensor.to(device) for key, tensor in batch.items()}
        options = {
            "given": {"fr": [[9, 8], None]},
            "encoder_outputs": model.get_encoder()(**batch),
            "max_new_tokens": [3, 4],
            "no_repeat_ngram_size": 2,
            "repetition_penalty": 1.2,
            "logits_processor": [MinLengthLogitsProcessor(2, model.config.eos_token_id, device=device)],
            "stopping_criteria": [MaxLengthCriteria(4)],
        }
        searches = [{"num_beams": 2}, {"do_sample": True, "top_k": 1}]
        return [model.generate(**batch, **options, **search).tolist() for search in searches]

    assert_same_on_the_device(generate, MODELS[name])


@pytest.mark.parametrize(("name", "stays_on_the_cpu"), [("gated", False), ("attention with lora", True)])
def test_the_pipeline(name, stays_on_the_cpu):
    def translate(model, device):
        model = model.cpu() if stays_on_the_cpu else model
        pipeline = SyncTranslationPipeline(
            model, tiny_tokenizer(), device=torch.device(device), precision="fp32"
        )
        texts, given = ["Open %s, <b>2</b> files.", "Save"], [{}, {"fr": "Enregistrer"}]
        return [row["translation"] for row in pipeline(texts, given=given, num_beams=2, max_new_tokens=12)]

    assert_same_on_the_device(translate, MODELS[name])
