"""PEFT's adapters on the model."""

import pytest
import torch
from peft import IA3Config, LoraConfig, PeftModel, PromptTuningConfig, get_peft_model
from transformers import AutoModel, pipeline

from hf_syncmt import SyncMTCollator, SyncMTError, load_model
from tests.tiny import ROWS, tiny_model, tiny_tokenizer

SEARCH = {"num_beams": 2, "max_new_tokens": 6}
TASK = {"task_type": "SEQ_2_SEQ_LM"}
ADAPTERS = {
    "lora": lambda: LoraConfig(**TASK, target_modules="all-linear", lora_dropout=0.1),
    "dora": lambda: LoraConfig(**TASK, target_modules=["out_proj", "fusion_v"], use_dora=True),
    "tied table": lambda: LoraConfig(**TASK, target_modules=["embedding"]),
    "whole layers": lambda: LoraConfig(**TASK, target_modules=["fc1"], modules_to_save=["fusion_q"]),
    "some tokens": lambda: LoraConfig(**TASK, target_modules=["fc1"], trainable_token_indices=[3, 4]),
    "ia3": lambda: IA3Config(**TASK, target_modules=["out_proj", "fc2"], feedforward_modules=["fc2"]),
}


def adapted(kind="lora", base=None):
    model = get_peft_model(base or tiny_model(), ADAPTERS[kind]())
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.2 * torch.randn_like(weight) * weight.requires_grad
    return model.eval()


@pytest.fixture(scope="module")
def batch():
    return SyncMTCollator(tiny_tokenizer(), tiny_model().config)(ROWS)


@pytest.mark.parametrize("kind", ADAPTERS)
def test_an_adapted_model_is_its_merged_self_and_every_adapter_learns(kind, batch):
    model, sources = adapted(kind), {name: batch[name] for name in ("input_ids", "attention_mask")}
    output, written = model(**batch), model.generate(**sources, **SEARCH)
    output.loss.backward()
    assert all(weight.grad is not None for weight in model.parameters() if weight.requires_grad)
    assert not torch.allclose(output.logits, tiny_model()(**batch).logits, atol=1e-2)
    assert model.for_inference("fp32").generate(**sources, **SEARCH).equal(written)
    torch.testing.assert_close(model.clone()(**batch).logits, output.logits, atol=1e-3, rtol=0)
    assert model(**batch).logits.equal(output.logits)  # Neither changed it.
    torch.testing.assert_close(model.merge_and_unload()(**batch).logits, output.logits, atol=1e-3, rtol=0)


def test_a_copy_follows_whether_adapters_are_merged_or_disabled(batch):
    model = adapted()
    expected = model(**batch).loss
    model.merge_adapter()
    torch.testing.assert_close(model.clone()(**batch).loss, expected, atol=1e-4, rtol=0)
    with model.disable_adapter():
        torch.testing.assert_close(model.clone()(**batch).loss, tiny_model()(**batch).loss, atol=1e-4, rtol=0)


def test_an_adapter_is_saved_and_loaded(batch, tmp_path):
    tiny_model().save_pretrained(tmp_path / "base")
    model = adapted(base=AutoModel.from_pretrained(tmp_path / "base"))
    model.save_pretrained(tmp_path / "adapter")
    by_peft = PeftModel.from_pretrained(tiny_model(), tmp_path / "adapter")
    for loaded in (by_peft, AutoModel.from_pretrained(tmp_path / "adapter")):
        torch.testing.assert_close(loaded(**batch).logits, model(**batch).logits)


@pytest.mark.filterwarnings("ignore:Could not find a config file")
def test_an_adapter_on_top_of_another_keeps_both(tmp_path):
    for part in (tiny_model(), tiny_tokenizer()):
        part.save_pretrained(tmp_path / "base")
    for base, name in [("base", "first"), ("first", "second")]:
        model = adapted(base=load_model(tmp_path / base)[0])
        model.save_pretrained(tmp_path / name)
    torch.testing.assert_close(load_model(tmp_path / "second")[0].state_dict(), model.clone().state_dict())


def test_the_pipeline_uses_the_adapter():
    def translation(model):
        translate = pipeline("sync-translation", model=model, tokenizer=tiny_tokenizer(), precision="fp32")
        return translate("Open the file.", **SEARCH)[0]["translation"]

    assert translation(adapted()) == translation(adapted().merge_and_unload()) != translation(tiny_model())


def test_prompt_tuning_is_refused(batch):
    model = get_peft_model(tiny_model(), PromptTuningConfig(**TASK, num_virtual_tokens=2))
    with pytest.raises(SyncMTError, match="does not support inputs_embeds"):
        model(input_ids=batch["input_ids"], labels=batch["labels"][:, 0])
