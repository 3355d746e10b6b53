"""`forward` against the equations, and what a token may not see."""

from itertools import permutations

import pytest
import torch
from torch.nn import functional

from hf_syncmt import SyncMTConfig, SyncMTError, SyncMTForConditionalGeneration
from tests.model.cases import (
    CODES,
    EOS,
    ROWS,
    SOURCES,
    assert_close,
    each_fusion,
    each_kind_of_fusion,
    each_layout,
    labelled,
    padded,
    small_model,
)
from tests.model.reference import Reference


def flags(given):
    return torch.tensor([[code in codes for code in CODES] for codes in given])


def assert_as_reference(model, synchronous=(True, True, True), given=((), (), ())):
    logits = model(
        **labelled(SOURCES, ROWS), synchronous=torch.tensor(synchronous), given=flags(given)
    ).logits
    for found, *row in zip(logits, SOURCES, ROWS, synchronous, given, strict=True):
        for code, expected in Reference(model).score(*row).items():
            assert_close(found[CODES.index(code), : len(expected)], expected)


@each_fusion
@each_layout
def test_logits_follow_the_equations(fusion, layout):
    assert_as_reference(small_model(fusion, layout))


@each_kind_of_fusion
@pytest.mark.parametrize("synchronous", [(False, True, True), (False, False, False)])
def test_rows_that_are_not_synchronous_are_translated_apart(fusion, synchronous):
    assert_as_reference(small_model(fusion), synchronous)


@each_kind_of_fusion
@pytest.mark.parametrize("layout", ["unequal-tags", "relative"])
@pytest.mark.parametrize("settings", [{}, {"reads_ahead": False}, {"reads_partners": False}], ids=str)
def test_given_translations_are_read_whole_or_by_prefix(fusion, layout, settings):
    assert_as_reference(small_model(fusion, layout, **settings), given=[["fr", "ja"], ["de"], []])


@each_kind_of_fusion
@pytest.mark.parametrize("layout", ["plain", "source-tags", "relative"])
def test_the_loss_and_every_gradient_follow_the_equations(fusion, layout):
    model = small_model(fusion, layout, tie_word_embeddings=layout != "relative").train()
    reference, weights = Reference(model, learning=True), [0.05, 0.2, 0.1]
    loss = model(**labelled(SOURCES, ROWS), row_weights=torch.tensor(weights), label_smoothing=0.1).loss
    expected = sum(
        weight
        * functional.cross_entropy(logits, torch.tensor(row[code]), label_smoothing=0.1, reduction="sum")
        for source, row, weight in zip(SOURCES, ROWS, weights, strict=True)
        for code, logits in reference.score(source, row).items()
    )
    assert_close(loss, expected)
    (loss + expected).backward()
    for name, weight in model.named_parameters():
        # The key's bias in attention fusion shifts all logits alike, so it has no gradient to speak of.
        assert_close(
            torch.zeros_like(weight) if weight.grad is None else weight.grad, reference.weights[name].grad
        )


@each_kind_of_fusion
def test_a_batch_with_more_tokens_than_dimensions_equals_its_rows(fusion):
    model = small_model(fusion)
    logits = model(**labelled(SOURCES * 4, ROWS * 4)).logits
    for n in range(3):
        alone = model(**labelled(SOURCES[n : n + 1], ROWS[n : n + 1])).logits[0]
        assert_close(logits[n, :, : alone.shape[1]], alone)


@each_kind_of_fusion
def test_padding_on_the_left_changes_nothing(fusion):
    model, batch = small_model(fusion, "source-tags"), labelled(SOURCES, ROWS)
    assert_close(model(**batch | padded(SOURCES, left=True)).logits, model(**batch).logits)


def changes(model, code, time, given=()):
    """Which predictions, [language, time], depend on one label."""
    row = {code: [5, 6, 7, 8, 9, EOS] for code in CODES}
    other = row | {code: [11 if n == time else token for n, token in enumerate(row[code])]}
    first, second = (
        model(**labelled(SOURCES[:1], [r]), given=flags([given])).logits[0] for r in (row, other)
    )
    return (first != second).any(dim=-1)


@each_fusion
@pytest.mark.parametrize("layout", ["plain", "relative"])
def test_a_token_sees_every_past_and_no_future(fusion, layout):
    model = small_model(fusion, layout)
    for n, code in enumerate(CODES):
        expected = torch.zeros(3, 6, dtype=torch.bool)
        expected[n if fusion == "none" else slice(None), n + 2 :] = True
        assert torch.equal(changes(model, code, n + 1), expected)


@pytest.mark.parametrize("fusion", ["linear", "attention", "gated"])
@pytest.mark.parametrize("reads_ahead", [True, False])
def test_a_given_translation_does_not_pass_the_future_on(fusion, reads_ahead):
    model = small_model(fusion, reads_ahead=reads_ahead, decoder_layers=3)
    by_written = changes(model, "de", 2, given=["fr"])
    assert not by_written[:, :3].any()
    assert not by_written[1].any()
    by_given = changes(model, "fr", 2, given=["fr"])
    assert by_given[[0, 2], :3].tolist() == [[reads_ahead] * 3] * 2
    assert by_given[1].tolist() == [False] * 3 + [True] * 3


@each_kind_of_fusion
@pytest.mark.parametrize("layout", ["unequal-tags", "source-tags"])
def test_the_order_of_languages_does_not_matter(fusion, layout):
    model = small_model(fusion, layout)
    expected = model(**labelled(SOURCES, ROWS)).logits
    for order in permutations(range(3)):
        logits = model(**labelled(SOURCES, ROWS, [CODES[n] for n in order])).logits
        assert_close(logits, expected[:, list(order)])


@each_kind_of_fusion
def test_each_row_may_have_languages_of_its_own(fusion):
    model = small_model(fusion, "unequal-tags")
    batch = labelled(SOURCES, ROWS)
    chosen, rows = torch.tensor([[2, 0], [1, 2]]), torch.tensor([[1], [2]])
    logits = model(**padded(SOURCES[1:]), labels=batch["labels"][rows, chosen], language_ids=chosen).logits
    assert_close(logits, model(**batch).logits[rows, chosen])


def test_listening_is_the_weights_of_attention_fusion():
    model = small_model("attention", "unequal-tags")
    listening = model(**labelled(SOURCES, ROWS), output_listening=True).listening
    for n, (source, row) in enumerate(zip(SOURCES, ROWS, strict=True)):
        for code, tokens in Reference(model).decode(source, row).items():
            for time, token in enumerate(tokens[-len(row[code]) :]):
                expected = [[shares.get(other, 0) for other in CODES] for shares in token.shares]
                assert_close(listening[:, n, CODES.index(code), time], torch.tensor(expected))


@each_fusion
def test_listening_is_shared_among_the_languages_that_are_there(fusion):
    batch = labelled(SOURCES, ROWS)
    listening = small_model(fusion)(**batch, output_listening=True).listening
    assert_close(listening.sum(dim=-1), (batch["labels"] != -100).expand(2, -1, -1, -1))
    assert not listening[:, 1, :, :, 1].any()
    assert listening[:, 0, 0, :, 1].any() == (fusion != "none")


@pytest.mark.parametrize(("fusion", "millions"), [("none", 47.9), ("linear", 47.9), ("attention", 52.7)])
def test_the_iwslt_size_has_the_parameters_of_table_vi(fusion, millions):
    with torch.device("meta"):
        model = SyncMTForConditionalGeneration(SyncMTConfig(fusion=fusion))
    assert round(sum(weight.numel() for weight in model.parameters()) / 1e6, 1) == millions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": None}, "needs labels as"),
        ({"labels": torch.ones(3, 4, dtype=torch.long)}, "needs labels as"),
        ({"labels": torch.full((3, 3, 2), -100)}, "nothing but padding"),
        ({"labels": torch.ones(3, 3, 17, dtype=torch.long)}, "17 tokens; the model takes 16"),
        ({"tgt_lang": ["de", "fr"]}, "2 target languages"),
        ({"tgt_lang": ["de", "fr", "xx"]}, "Unknown target language 'xx'; the model has de, fr, ja"),
        ({"attention_mask": torch.zeros(3, 7)}, "A source has no tokens"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(SyncMTError, match=message):
        small_model(max_position_embeddings=16)(**labelled(SOURCES, ROWS) | change)
