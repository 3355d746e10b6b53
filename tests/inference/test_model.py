import pytest
import torch

from hf_syncmt import SyncMTError
from hf_syncmt.inference import graphs
from tests.tiny import tiny_model, tiny_tokenizer

CPU = torch.device("cpu")
FUSIONS = ["none", "linear", "nonlinear", "attention", "gated"]
T5_LIKE = {
    "positions": "relative",
    "norm": "rms",
    "bias": False,
    "gated_ffn": True,
    "d_kv": 6,
    "tag_position": "source",
}
MARIAN_LIKE = {"normalize_before": False, "logits_bias": True, "tie_word_embeddings": False}
SEARCH = {
    "num_beams": 3,
    "num_return_sequences": 2,
    "max_new_tokens": [4, 11, 7],
    "return_dict_in_generate": True,
}
GIVEN = {"fr": [None, [300, 301, 302, 303, 304, 305], [310]]}

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def batch(texts=("Open the file.", "Close the window. Print 2 pages", "Save")):
    return tiny_tokenizer()(list(texts), padding=True, return_tensors="pt")


def assert_same(found, expected):
    assert found.sequences.tolist() == expected.sequences.tolist()
    torch.testing.assert_close(found.sequences_scores.cpu(), expected.sequences_scores, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", [{}, T5_LIKE, MARIAN_LIKE], ids=["ours", "t5", "marian"])
@pytest.mark.parametrize("fusion", FUSIONS)
def test_in_fp32_the_tuned_model_finds_what_the_plain_one_does(fusion, family):
    model = tiny_model(fusion=fusion, **family)
    expected = model.generate(**batch(), given=GIVEN, **SEARCH)
    assert_same(model.for_inference("fp32").generate(**batch(), given=GIVEN, **SEARCH), expected)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    "settings", [{"fusion": "none"}, {"fusion": "attention"}, {"fusion": "gated", **T5_LIKE}]
)
def test_the_fixed_shape_step_finds_the_same_also_when_its_buffers_grow_and_are_reused(
    settings, device, monkeypatch
):
    monkeypatch.setattr(graphs, "GRAIN", 8)
    model = tiny_model(**settings)
    fixed = tiny_model(**settings).to(device).for_inference("fp32", cuda_graphs=True)
    reordered = batch(["Save", "Close the window. Print 2 pages", "Open the file."])
    for sources, given in [(batch(), None), (reordered, None), (batch(), GIVEN), (reordered, GIVEN)]:
        expected = model.generate(**sources, given=given, min_new_tokens=9, **SEARCH)
        assert_same(fixed.generate(**sources.to(device), given=given, min_new_tokens=9, **SEARCH), expected)
    assert sum(kind == "decoder" for kind, *_ in fixed.graphs.kept) <= 4


@pytest.mark.parametrize(
    "precision",
    ["bf16", "fp16", "int8"],
)
@pytest.mark.parametrize("fusion", ["attention", "gated"])
def test_lower_precisions_give_nearly_the_same_probabilities(fusion, precision):
    def first_steps(model):
        seen = []

        def follow_one_path(hypotheses, log_probs):
            seen.append(log_probs.clone())
            log_probs[:, :300] = log_probs[:, 301:] = -torch.inf

        model.generate(**batch(), max_new_tokens=5, constraint=follow_one_path)
        return torch.cat(seen)

    model = tiny_model(fusion=fusion, logits_bias=True)
    expected = first_steps(model)
    assert (first_steps(model.for_inference(precision)) - expected).abs().mean() < 0.03 * expected.std()


def test_the_copy_and_the_original_leave_each_other_alone():
    model = tiny_model()
    expected = model.generate(**batch(), **SEARCH)
    tuned = model.train().for_inference("fp32")
    model.for_inference("bf16")
    assert model.training
    assert_same(model.eval().generate(**batch(), **SEARCH), expected)
    with torch.no_grad():
        for weight in model.parameters():
            weight.zero_()
    assert_same(tuned.generate(**batch(), **SEARCH), expected)


def test_a_tuned_model_only_generates(tmp_path):
    tuned = tiny_model().for_inference()
    assert tuned.for_inference() is tuned
    for misuse in (lambda: tuned(**batch()), lambda: tuned.save_pretrained(tmp_path)):
        with pytest.raises(SyncMTError, match="only generates"):
            misuse()


def test_an_unknown_precision_lists_the_choices():
    with pytest.raises(SyncMTError, match=r"'int4'.*bf16"):
        tiny_model().for_inference("int4")
