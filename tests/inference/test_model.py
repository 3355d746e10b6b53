import pytest
import torch

from hf_syncmt import SyncMTError
from hf_syncmt.inference import graphs, linear
from hf_syncmt.inference import model as inference
from hf_syncmt.inference.hardware import has_fast_bf16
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

needs_onednn = pytest.mark.skipif(not inference.has_onednn(CPU), reason="needs an x86 CPU")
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
    ["bf16", "fp16", pytest.param("mixed", marks=needs_onednn), pytest.param("int8", marks=needs_onednn)],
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


@needs_onednn
@pytest.mark.parametrize(("vnni", "fbgemm"), [(True, False), (False, False), (False, True)])
def test_an_int8_product_is_close_and_does_not_depend_on_the_other_rows(vnni, fbgemm, monkeypatch):
    monkeypatch.setattr(linear, "has_fbgemm", lambda real=linear.has_fbgemm: fbgemm and real())
    monkeypatch.setattr(linear, "has_vnni", lambda real=linear.has_vnni: vnni and real())
    torch.manual_seed(0)
    weight, bias = torch.randn(40, 64), torch.randn(40)
    tokens = torch.randn(4, 64) * torch.tensor([[1.0], [1000.0], [0.0], [0.01]])
    layer = linear.Int8Linear(weight, bias, torch.float32)
    product, exact = layer(tokens), tokens @ weight.T
    assert ((product - bias - exact).norm(dim=1) <= 0.025 * exact.norm(dim=1)).all()
    assert torch.equal(layer(tokens[:1]), product[:1])


@needs_onednn
def test_int8_probabilities_survive_a_huge_feature_that_all_words_share():
    torch.manual_seed(0)
    weight, bias, hidden = torch.randn(300, 64), torch.randn(300), 0.2 * torch.randn(5, 64)
    weight[:, 0], weight[:, 1], hidden[:, 0] = 30 + weight[:, 0] / 200, 0, 40
    exact = (hidden.double() @ weight.double().T + bias).log_softmax(dim=1)
    found = linear.Int8Output(weight, bias)(hidden).log_softmax(dim=1)
    assert (found - exact).abs().mean() < 0.03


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


@needs_onednn
def test_the_default_follows_what_the_processor_may_use(monkeypatch):
    assert inference.choose_precision("auto", CPU) == ("mixed" if has_fast_bf16(CPU) else "int8")
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert inference.choose_precision("auto", CPU) == "int8"


def test_an_unknown_precision_lists_the_choices():
    with pytest.raises(SyncMTError, match=r"'int4'.*bf16"):
        tiny_model().for_inference("int4")
