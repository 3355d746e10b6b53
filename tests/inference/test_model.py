"""The models from `for_inference()` against the plain model."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from hf_syncmt import Request, SyncMTError, Translator, load_model
from hf_syncmt.inference import graphs
from hf_syncmt.inference.cpu import screening
from tests.model.cases import (
    ROWS,
    SOURCES,
    assert_close,
    each_kind_of_fusion,
    each_layout,
    labelled,
    padded,
    small_model,
)
from tests.model.test_search import GIVEN, n_best, roughly, searching_model
from tests.tiny import tiny_model, tiny_tokenizer

SEARCH = {"num_beams": 3, "max_new_tokens": [4, 11, 7], "given": GIVEN}
TEXTS = [
    "Open the file.",
    "The connection to the server was lost while the document was being saved.",
    "Print 2 pages",
]

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def starter():
    model, tokenizer = load_model()
    return model, model.for_inference(), tokenizer(TEXTS, padding=True, return_tensors="pt")


def assert_same_search(tuned, model, sources=SOURCES, **options):
    assert n_best(tuned, sources, **options) == [roughly(row) for row in n_best(model, sources, **options)]


@each_kind_of_fusion
@each_layout
def test_in_fp32_the_kernels_find_what_the_plain_model_does(fusion, layout):
    model = searching_model(fusion, layout)
    tuned, batch = model.for_inference("fp32"), labelled(SOURCES, ROWS)
    assert_same_search(tuned, model, **SEARCH)
    for found, expected in zip(tuned.force_decode(**batch), model.force_decode(**batch), strict=True):
        assert_close(found, expected)


@pytest.mark.parametrize("fusion", ["linear", "attention", "gated"])
@pytest.mark.parametrize("settings", [{"reads_ahead": False}, {"reads_partners": False}], ids=str)
def test_the_kernels_follow_what_a_model_reads(fusion, settings):
    model = searching_model(fusion, "relative", **settings)
    assert_same_search(model.for_inference("fp32"), model, **SEARCH)


def test_a_translation_may_outgrow_the_slots():
    model = searching_model("gated", decoder_layers=1)
    options = {"num_beams": 2, "min_new_tokens": 45, "max_new_tokens": 45, "given": {"fr": [[7, 8]]}}
    assert_same_search(model.for_inference("fp32"), model, SOURCES[1:2], **options)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    ("fusion", "layout"), [("none", "plain"), ("attention", "unequal-tags"), ("gated", "relative")]
)
def test_steps_of_fixed_shape_find_the_same_also_when_their_buffers_grow_and_are_reused(
    fusion, layout, device, monkeypatch
):
    monkeypatch.setattr(graphs, "GRAIN", 8)
    model = searching_model(fusion, layout)
    fixed = model.for_inference("fp32", device=device, cuda_graphs=True)
    for given in (None, GIVEN):
        for sources in (SOURCES, SOURCES[::-1]):
            options = SEARCH | {"given": given, "min_new_tokens": 9, "return_dict_in_generate": True}
            expected = model.generate(padded(sources)["input_ids"], **options)
            found = fixed.generate(padded(sources)["input_ids"].to(device), **options)
            assert found.sequences.tolist() == expected.sequences.tolist()
            assert_close(found.sequences_scores.cpu(), expected.sequences_scores)
    assert sum(kind == "decoder" for kind, *_ in fixed.graphs.kept) <= 4


def test_the_pipelines_rules_ignore_the_empty_places_of_a_fixed_shape():
    requests = [
        Request(text, "en", targets)
        for text, targets in [("Open %s, <b>2</b> files.", ("de",)), ("Save", ("de", "fr"))]
    ]
    fixed, packed = (
        Translator(
            tiny_model().for_inference("fp32", cuda_graphs=flag),
            tiny_tokenizer(),
            num_beams=2,
            max_new_tokens=9,
        )
        for flag in (True, False)
    )
    assert fixed.translate(requests) == packed.translate(requests)


@pytest.mark.parametrize("precision", ["bf16", "fp16", "int8"])
@pytest.mark.parametrize("fusion", ["attention", "gated"])
def test_lower_precisions_give_nearly_the_same_probabilities(fusion, precision):
    def first_steps(model):
        seen = []

        def follow_one_path(hypotheses, log_probs):
            seen.append(log_probs.clone())
            log_probs[:, :300] = log_probs[:, 301:] = -torch.inf

        model.generate(**padded(SOURCES), max_new_tokens=5, constraint=follow_one_path)
        return torch.cat(seen)

    model = tiny_model(fusion=fusion, logits_bias=True)
    expected = first_steps(model)
    assert (first_steps(model.for_inference(precision)) - expected).abs().mean() < 0.03 * expected.std()


def test_the_approximations_keep_the_starters_translations_and_save_work(starter):
    model, tuned, batch = starter
    counts, outputs = [], []
    for each in (model, tuned):
        watcher = screening.Watcher()
        outputs.append(
            each.generate(**batch, tgt_lang=["de", "ja", "ru"], rules=watcher, return_dict_in_generate=True)
        )
        counts.append(sum(len(step.states) for step in watcher.seen))
    assert tuned.output.low_rank is not None
    assert counts[1] < 0.7 * counts[0]
    assert (outputs[1].log_probs - outputs[0].log_probs).abs().median() < 0.02


def test_a_translation_does_not_depend_on_its_batch_by_one_bit(starter):
    _, tuned, batch = starter
    codes, options = tuned.config.codes[:4], {"return_dict_in_generate": True}
    given = {tuned.config.codes[-1]: [None, [900, 901, 902], [903]]}
    together = tuned.generate(**batch, tgt_lang=codes, given=given, **options).sequences_scores
    for n, (ids, mask) in enumerate(zip(batch["input_ids"], batch["attention_mask"], strict=True)):
        own = {code: rows[n : n + 1] for code, rows in given.items()}
        alone = tuned.generate(ids[None, mask.bool()], tgt_lang=codes, given=own, **options)
        assert torch.equal(alone.sequences_scores[0], together[n])


def test_threads_may_share_a_model(starter):
    _, tuned, batch = starter
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: tuned.generate(**batch, tgt_lang="de").tolist(), range(3))
    assert others == [first] * 2


def test_a_screen_that_misses_the_best_tokens_is_not_used(starter, monkeypatch):
    monkeypatch.setattr(screening, "RANK_SHARES", (1 / 64,))
    assert starter[0].for_inference().output.low_rank is None


def test_only_the_best_translation_is_searched_with_a_margin():
    model = searching_model("none")
    tuned = model.for_inference("fp32")
    assert tuned.margin == math.inf
    tuned.margin = 0.0
    assert_same_search(tuned, model, **SEARCH)
    watcher = screening.Watcher()
    tuned.generate(**padded(SOURCES), num_beams=3, max_new_tokens=7, rules=watcher)
    assert max(len(step.states) for step in watcher.seen) == 3 * 3


@pytest.mark.parametrize("precision", ["fp32", "int8", "bf16"])
def test_the_copy_and_the_original_leave_each_other_alone(precision):
    model = small_model(layout="source-tags")
    expected = n_best(model, SOURCES, **SEARCH)
    tuned = model.train().for_inference(precision)
    before = n_best(tuned, SOURCES, **SEARCH)
    assert model.training
    assert n_best(model.eval(), SOURCES, **SEARCH) == expected
    with torch.no_grad():
        for weight in model.parameters():
            weight.zero_()
    assert n_best(tuned, SOURCES, **SEARCH) == before


def test_a_tuned_model_only_generates(tmp_path):
    tuned = small_model().for_inference()
    assert tuned.for_inference() is tuned
    assert not list(tuned.parameters())
    for misuse in (
        lambda: tuned(**padded(SOURCES)),
        lambda: tuned.save_pretrained(tmp_path),
        tuned.get_encoder,
    ):
        with pytest.raises(SyncMTError, match="only generates"):
            misuse()


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_weights_that_are_not_numbers_are_refused(precision):
    model = small_model()
    model.encoder.layers[0].ffn.fc1.weight.data[0, 0] = torch.nan
    with pytest.raises(SyncMTError, match="NaN"):
        model.for_inference(precision).generate(**padded(SOURCES))


def test_an_unknown_precision_lists_the_choices():
    assert small_model().for_inference("mixed").precision == "int8"
    with pytest.raises(SyncMTError, match=r"'int4'.*bf16"):
        small_model().for_inference("int4")
