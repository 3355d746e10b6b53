import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hf_syncmt.batching.collator import Encoded, SyncMTCollator
from hf_syncmt.evaluation.forcing import TeacherForcer
from hf_syncmt.evaluation.listening import measure_listening, other_sentences, part_weights
from hf_syncmt.evaluation.omissions import best_deletions, find_omissions
from hf_syncmt.evaluation.scoring import evaluate_translations
from hf_syncmt.model.errors import SyncMTError
from tests.tiny import ROWS, tiny_model, tiny_tokenizer


def listen(rows=ROWS, tgt_lang=None, **settings):
    return measure_listening(tiny_model(**settings), tiny_tokenizer(), rows, tgt_lang=tgt_lang)


def german_loss(model, rows, **options):
    inputs = SyncMTCollator(tiny_tokenizer(), model.config)(rows)
    logits = model(**inputs, **options).logits[:, 0]
    return torch.nn.functional.cross_entropy(logits.mT, inputs["labels"][:, 0]).item()


def test_the_four_losses_are_the_models_own():
    model, (first, second) = tiny_model(), ROWS[:2]
    swapped = [
        {**other, "en": row["en"], "de": row["de"]} for row, other in [(first, second), (second, first)]
    ]
    expected = {
        "partners": german_loss(model, ROWS[:2]),
        "swapped": german_loss(model, swapped),
        "alone": german_loss(model, ROWS[:2], synchronous=False),
        "given": german_loss(model, ROWS[:2], given=torch.tensor([[False, True, True]] * 2)),
    }
    assert vars(listen(ROWS[:2]).losses["de"]) == pytest.approx(expected, abs=1e-5)
    assert len({round(loss, 4) for loss in expected.values()}) == 4


def test_without_fusion_nothing_listens():
    result = listen(fusion="none")
    assert list(vars(result.mean).values()) == pytest.approx([result.mean.partners] * 4)
    np.testing.assert_allclose(result.by_layer, [np.eye(3)] * 2, atol=1e-6)


@pytest.mark.parametrize("fusion", ["linear", "attention", "gated"])
def test_shares_of_complete_rows_add_up(fusion):
    result = listen(ROWS[:2], fusion=fusion)
    assert result.by_position.shape == (3, 2, 3, 3)
    np.testing.assert_allclose(result.by_position.sum(axis=-1), 1, atol=1e-5)
    assert (result.by_layer > 0).all()


def test_a_missing_partner_does_not_look_ignored():
    german_reads_french = np.s_[:, 0, 1]
    every_row, with_french = (listen(rows, "de,fr").by_layer for rows in (ROWS, ROWS[:3]))
    np.testing.assert_allclose(every_row[german_reads_french], with_french[german_reads_french], atol=1e-6)


def test_languages_meet_only_in_their_decoding_groups():
    result = listen(group_size=2)
    assert result.groups == [["de"], ["fr", "ja"]]
    assert result.losses["de"].partners == pytest.approx(result.losses["de"].alone)
    assert vars(result.losses["fr"]) == pytest.approx(vars(listen(tgt_lang="fr,ja").losses["fr"]))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["by_layer"][0][0] == [1, None, None]


def test_batching_changes_nothing_and_training_mode_is_restored(monkeypatch):
    whole, model = listen(), tiny_model().train()
    monkeypatch.setattr("hf_syncmt.evaluation.forcing.TOKENS_PER_BATCH", 1)
    single = measure_listening(model, tiny_tokenizer(), ROWS)
    assert vars(single.mean) == pytest.approx(vars(whole.mean))
    np.testing.assert_allclose(single.by_position, whole.by_position, atol=1e-5)
    assert model.training


def test_rows_too_long_for_the_model_are_left_out():
    assert listen([*ROWS, {"en": "Open " * 99, "de": "Datei"}], max_position_embeddings=64).rows == 4


def test_parts_of_a_sentence():
    weights = part_weights(torch.tensor([True] * 6 + [False]))
    assert weights.tolist() == [
        [1, 1, 1, 1, 1, 1, 0],
        [1, 0.5, 0, 0, 0, 0, 0],
        [0, 0, 0.75, 0.75, 0, 0, 0],
        [0, 0, 0, 0, 0.5, 1, 0],
    ]


def test_a_swapped_partner_is_never_the_same_text():
    texts = [[5, 1], [5, 1], [6, 1], [7, 7, 7, 1], [8, 8, 8, 1]]
    others = other_sentences([Encoded([1], {"de": ids}) for ids in texts], "de")
    assert all(others[row] != ids and others[row] in texts for row, ids in enumerate(texts))


@pytest.mark.parametrize(
    ("language", "source", "translation", "expected"),
    [
        ("en", "Open the red file.", "Open the file.", "red"),
        ("en", "Don't open it", "open it", "Don't"),
        ("en", "Open the file.", "Open the file.", ""),
        ("en", "Open", "", ""),
        ("ja", "開く赤", "開く", "赤"),
    ],
)
def test_the_word_whose_deletion_helps_is_reported(language, source, translation, expected):
    copier = SimpleNamespace(
        source=language,
        tokenizer=tiny_tokenizer(),
        log_probs=lambda sources, texts, _: [-(s != t) for s, t in zip(sources, texts, strict=True)],
    )
    (best,) = best_deletions(copier, "de", [(source, translation)])
    assert (best.word, best.gain) == (expected, bool(expected))


def test_the_scorers_log_probabilities_keep_their_order():
    model = tiny_model()
    found = TeacherForcer(model, tiny_tokenizer(), "en").log_probs(
        [row["en"] for row in ROWS], [row["de"] for row in ROWS], "de"
    )
    lengths = map(len, tiny_tokenizer()(text_target=[row["de"] for row in ROWS])["input_ids"])
    means = [-german_loss(model, [row], synchronous=False) for row in ROWS]
    assert found == pytest.approx(
        [mean * length for mean, length in zip(means, lengths, strict=True)], rel=1e-5
    )


def test_a_row_that_is_too_long_for_the_scorer_is_not_tested_for_omissions():
    rows = [*ROWS, {"en": "Open it", "de": "Datei " * 99}]
    written = [*ROWS, {"de": "Datei"}]
    result = evaluate_translations(written, rows, src_lang="en")
    scorer = tiny_model(max_position_embeddings=64)
    assert find_omissions(scorer, tiny_tokenizer(), result).directions["en", "de"].rows == len(ROWS)


def test_references_are_the_control_for_omissions():
    result = evaluate_translations(ROWS, ROWS, src_lang="en")
    french = find_omissions(tiny_model(), tiny_tokenizer(), result, margin=0).directions["en", "fr"]
    assert french.rows == 3
    assert len(french.found) == french.in_references > 0
    with pytest.raises(SyncMTError, match="The scorer has none of the directions"):
        find_omissions(tiny_model(), tiny_tokenizer(), evaluate_translations(ROWS, ROWS, src_lang="de"))
