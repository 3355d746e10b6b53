"""A converted model has the inner states of the original, and follows its options for generation."""

import pytest
import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    ForcedBOSTokenLogitsProcessor,
    PrefixConstrainedLogitsProcessor,
    StoppingCriteria,
)

from hf_syncmt.convert.pretrained import convert_pretrained
from tests.convert.families import FAMILIES
from tests.convert.test_families import SOURCES, TARGETS, their_inputs, transformers_pair

pytestmark = pytest.mark.filterwarnings("ignore:.*sacremoses")
EVERYTHING = {"output_attentions": True, "output_hidden_states": True}


@pytest.mark.parametrize("family", ["m2m100", "marian_tagged", "t5"])
@pytest.mark.parametrize("side", ["right", "left"])
def test_hidden_states_and_attentions(family, side, original, converted):
    (model, tokenizer), prompts = converted(family), FAMILIES[family][1]
    theirs = AutoModelForSeq2SeqLM.from_pretrained(original(family), attn_implementation="eager")
    targets = tokenizer(text_target=TARGETS, padding=True, return_tensors="pt")
    labels = targets["input_ids"].masked_fill(targets["attention_mask"] == 0, -100)
    batch = tokenizer(SOURCES, padding=True, padding_side=side, return_tensors="pt")
    found = model(**batch, labels=labels[:, None].expand(-1, 2, -1), tgt_lang=[*prompts], **EVERYTHING)
    masks = model.get_encoder()(**batch, tgt_lang=[*prompts]).attention_mask.bool()
    row, column = 2, 1  # The shortest sentence has the most padding.
    alone, start = their_inputs(original(family), model.config, [*prompts.values()][column], SOURCES[row:])
    inputs = torch.tensor([start + tokenizer(text_target=TARGETS[row])["input_ids"][:-1]])
    expected = theirs(**alone, decoder_input_ids=inputs, **EVERYTHING)
    at = (row, column) if model.config.tag_position == "source" else (row,)
    source, target = masks[at], slice(inputs.shape[1])
    views = {
        "encoder_hidden_states": lambda states: states[at][source],
        "encoder_attentions": lambda weights: weights[at][:, source][:, :, source],
        "decoder_hidden_states": lambda states: states[row, column, target],
        "decoder_attentions": lambda weights: weights[row, column, :, target, target],
        "cross_attentions": lambda weights: weights[row, column, :, target][:, :, source],
    }
    for name, view in views.items():
        torch.testing.assert_close(
            [*map(view, found[name])], [layer[0] for layer in expected[name]], atol=1e-4, rtol=1e-4, msg=name
        )
    assert found.encoder_last_hidden_state.equal(found.encoder_hidden_states[-1])


@pytest.mark.parametrize("autocast", [False, True])
def test_t5_survives_fp16(autocast, original):
    model, tokenizer = convert_pretrained(original("t5_gated"))
    with torch.no_grad():
        for stack in (model.encoder, model.decoder):
            stack.layers[0].ffn.fc2.weight *= 4e4  # As in flan-t5 and MADLAD, its output is out of range.
    batch = tokenizer(SOURCES[0], text_target=TARGETS[0], return_tensors="pt")
    batch["labels"], batch["tgt_lang"] = batch["labels"][None], "de"
    exact = model(**batch, output_hidden_states=True)
    assert exact.encoder_hidden_states[1].abs().max() > torch.finfo(torch.float16).max
    with torch.autocast("cpu", torch.float16, enabled=autocast):
        logits = (model if autocast else model.half())(**batch).logits
    torch.testing.assert_close(logits.float(), exact.logits, atol=0.1, rtol=0)


class EndsOnAMultipleOfFive(StoppingCriteria):
    def __call__(self, input_ids, scores, **_):
        return (input_ids[:, -1] % 5 == 0) & (input_ids.shape[1] > 2)


def each_sentence_has_its_own_tokens(beams):
    return [PrefixConstrainedLogitsProcessor(lambda sentence, _: [*range(4 + sentence, 90, 3)], beams)]


@pytest.mark.parametrize("family", ["m2m100", "t5"])
@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize(
    "option",
    [
        lambda beams: {"repetition_penalty": 1.6},
        lambda beams: {"logits_processor": each_sentence_has_its_own_tokens(beams)},
        lambda beams: {"stopping_criteria": [EndsOnAMultipleOfFive()]},
    ],
    ids=["repetition_penalty", "logits_processor", "stopping_criteria"],
)
def test_processors_and_criteria(family, beams, option, original, converted):
    (model, tokenizer), prompts = converted(family), FAMILIES[family][1]
    search = {"num_beams": beams, "max_new_tokens": 8, "suppress_tokens": [model.config.pad_token_id]}
    search |= option(beams)
    found = model.generate(
        **tokenizer(SOURCES, padding=True, return_tensors="pt"), tgt_lang=[*prompts], **search
    )
    ends = (model.config.pad_token_id, model.config.eos_token_id)
    for column, prompt in enumerate(prompts.values()):
        batch, start = their_inputs(original(family), model.config, prompt, SOURCES)
        forced = [ForcedBOSTokenLogitsProcessor(token) for token in start[1:]]  # The tag comes before all.
        processors = {"logits_processor": search.get("logits_processor", []) + forced}
        expected = transformers_pair(original(family))[0].generate(**batch, **search | processors)
        assert [[token for token in row if token not in ends] for row in found[:, column].tolist()] == [
            [token for token in row if token not in ends] for row in expected.tolist()
        ]
