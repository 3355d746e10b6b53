"""What Transformers' users expect of `forward`, `generate` and `from_pretrained`."""

import pytest
import torch
from transformers import AutoModel, pipeline
from transformers.modeling_outputs import BaseModelOutput

from hf_syncmt import SyncMTCollator, SyncMTError
from tests.tiny import ROWS, tiny_model, tiny_tokenizer

SEARCH = {"num_beams": 2, "max_new_tokens": 5}


def sources(side="right"):
    return tiny_tokenizer()([row["en"] for row in ROWS], padding=True, padding_side=side, return_tensors="pt")


@pytest.mark.parametrize("tag_position", ["decoder", "source"])
@pytest.mark.parametrize("side", ["right", "left"])
def test_encoder_outputs_stand_in_for_the_sources(tag_position, side):
    model, batch = tiny_model(tag_position=tag_position, group_size=2), sources(side)
    encoded = model.get_encoder()(**batch)
    options = {"tgt_lang": ["ja", "de"], "given": {"fr": [[9, 8], None, None, [7]]}, **SEARCH}
    assert model.generate(encoder_outputs=encoded, **options).equal(model.generate(**batch, **options))
    labels = SyncMTCollator(tiny_tokenizer(), model.config)(ROWS)["labels"]
    expected = model(**batch, labels=labels).logits
    torch.testing.assert_close(model(encoder_outputs=encoded, labels=labels).logits, expected)
    encoded.last_hidden_state = -encoded.last_hidden_state
    assert not model.generate(**batch, encoder_outputs=encoded, **options).equal(
        model.generate(**batch, **options)
    )


def test_encoder_outputs_of_transformers_own_class_and_unfit_ones():
    model, batch = tiny_model(), sources()
    states = BaseModelOutput(model.get_encoder()(**batch, return_dict=False)[0])
    found = model.generate(encoder_outputs=states, attention_mask=batch.attention_mask, **SEARCH)
    assert found.equal(model.generate(**batch, **SEARCH))
    with pytest.raises(SyncMTError, match="does not have the shape"):
        model.generate(batch.input_ids[:2], encoder_outputs=states)
    model = tiny_model(tag_position="source")
    with pytest.raises(SyncMTError, match="lacks a language"):
        model.generate(encoder_outputs=model.get_encoder()(**batch, tgt_lang="de"), tgt_lang="fr")


def test_a_tuned_model_takes_processors_but_not_encoder_outputs():
    model, batch = tiny_model(), sources()
    tuned, options = model.for_inference("fp32"), {"repetition_penalty": 1.5, "max_new_tokens": 5}
    assert tuned.generate(**batch, **options).equal(model.generate(**batch, **options))
    with pytest.raises(SyncMTError, match="use the model that it was made from"):
        tuned.generate(encoder_outputs=model.get_encoder()(**batch))


def test_the_encoder_has_only_the_encoders_weights():
    model = tiny_model()
    model.get_encoder().requires_grad_(False)
    frozen = {name.partition(".")[0] for name, weight in model.named_parameters() if not weight.requires_grad}
    assert frozen == {"embedding", "encoder"}


@pytest.mark.parametrize("fusion", ["attention", "gated"])
def test_asking_for_inner_states_changes_nothing_else(fusion):
    model = tiny_model(fusion=fusion)
    batch = SyncMTCollator(tiny_tokenizer(), model.config)(ROWS)
    loss, logits, states, *_ = model(**batch, output_hidden_states=True, return_dict=False)
    assert (loss.item(), logits.tolist()) == (model(**batch).loss.item(), model(**batch).logits.tolist())
    real = batch["labels"] != -100
    torch.testing.assert_close(model.logits(states[-1][real]), logits[real])
    for weights in model(**batch, output_attentions=True).cross_attentions:
        torch.testing.assert_close(weights.sum(dim=-1).mean(dim=2), real.float())


@pytest.mark.parametrize(
    "options", [{"top_k": 3}, {"top_k": 0, "temperature": 0.2}, {"top_p": 0.5, "temperature": 0.5}]
)
def test_samples_follow_the_warped_distribution(options):
    model, source = tiny_model(fusion="none"), sources().input_ids[:1]
    model.generation_config.num_beams = 4
    logits = model(source, labels=torch.tensor([[[5]]]), tgt_lang="de").logits.flatten()
    probs, tokens = (logits / options.get("temperature", 1)).softmax(dim=0).sort(descending=True)
    probs[options.get("top_k", 50) or len(probs) :] = 0
    probs[(probs.cumsum(dim=0) - probs) / probs.sum() >= options.get("top_p", 2)] = 0
    torch.manual_seed(0)
    drawn = model.generate(
        source.expand(1500, -1), tgt_lang="de", do_sample=True, max_new_tokens=1, **options
    )
    shares = drawn[:, 0, 1].bincount(minlength=len(probs))[tokens] / len(drawn)
    assert not shares[probs == 0].any()
    torch.testing.assert_close(shares, probs / probs.sum(), atol=0.04, rtol=0)


def test_several_samples_follow_each_other_and_are_scored_by_the_model():
    model, batch = tiny_model(), sources()
    options = {"do_sample": True, "max_new_tokens": 5, "num_return_sequences": 3}
    greedy = model.generate(**batch, max_new_tokens=5, return_dict_in_generate=True)
    certain = model.generate(**batch, **options, top_k=1, return_dict_in_generate=True)
    assert certain.sequences.equal(greedy.sequences.repeat_interleave(3, dim=0))
    torch.testing.assert_close(certain.log_probs, greedy.log_probs.repeat_interleave(3, dim=0))
    torch.manual_seed(0)
    assert len(model.generate(**batch, **options)[:3].unique(dim=0)) == 3


def test_the_pipeline_samples_and_keeps_placeholders():
    translate = pipeline("sync-translation", model=tiny_model(), tokenizer=tiny_tokenizer())
    torch.manual_seed(0)
    texts = [translate("Open %s now", do_sample=True, top_k=0)[0]["translation"]["de"] for _ in range(2)]
    assert texts[0] != texts[1]
    assert [text.count("%s") for text in texts] == [1, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"do_sample": True, "num_beams": 2}, "num_beams must be 1"),
        ({"do_sample": True, "temperature": 0}, "temperature"),
        ({"repetition_penalty": -1}, "penalty"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(SyncMTError, match=cause):
        tiny_model().generate(**sources(), **options)


def test_a_device_map_must_keep_the_model_on_one_device(tmp_path):
    tiny_model().save_pretrained(tmp_path / "model")
    for device_map in ("auto", "cpu", {"": "cpu"}):
        model = AutoModel.from_pretrained(tmp_path / "model", device_map=device_map)
        assert model.generate(**sources().to(model.device), **SEARCH).shape[:2] == (4, 3)
    for options in (
        {"device_map": {"embedding": "cpu", "encoder": "cpu", "decoder": "disk"}},
        {"device_map": "auto", "max_memory": {"cpu": "50KB"}},
    ):
        with pytest.raises(SyncMTError, match="must be whole on one device"):
            AutoModel.from_pretrained(tmp_path / "model", offload_folder=tmp_path / "offload", **options)
