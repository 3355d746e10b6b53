import math
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from transformers import set_seed

from hf_syncmt import SyncMTError, SyncMTTrainer, SyncMTTrainingArguments, adapt_model
from hf_syncmt.train.muon import orthogonalise
from tests.tiny import ROWS, tiny_model, tiny_tokenizer
from tests.train.toy import toy_rows, toy_trainer


def test_the_synchronous_weight_is_zero_in_pretraining_and_then_rises_as_in_eq_14(tmp_path):
    trainer = toy_trainer(tmp_path, max_steps=200, pretraining_share=0.5, synchronous_weight="rising")
    objective = trainer.batches.objective
    weights = objective.weights[[0, 99, 100, 110, 199]]
    assert weights == pytest.approx([0, 0, 0.5, 1 / (1 + math.exp(-1)), 1], abs=1e-4)


@pytest.mark.parametrize("weight", [0.3, 0.9])
@pytest.mark.parametrize("missing", [0.0, 0.95])
def test_the_synchronous_task_has_its_weight_however_few_rows_are_multi_way(tmp_path, weight, missing):
    rows = toy_rows(1000, missing=missing)
    batches = toy_trainer(tmp_path, rows, max_steps=100, synchronous_weight=weight).batches
    # An update is a plain mean over its tokens, so this is the task's share of each update's loss.
    tokens = [
        (batch["synchronous"], (batch["labels"] >= 0).sum(dim=(1, 2)))
        for batch in map(batches.__getitem__, range(100))
    ]
    shares = [counts[synchronous].sum() / counts.sum() for synchronous, counts in tokens]
    assert sum(shares) / 100 == pytest.approx(weight, abs=0.01)


def test_an_update_follows_the_mean_over_the_tokens_of_all_its_batches(tmp_path):
    settings = {"optim": "sgd", "learning_rate": 1.0, "warmup_steps": 0, "max_grad_norm": 0, "max_steps": 1}
    trainer = toy_trainer(
        tmp_path,
        toy_rows(missing=0.3),
        {"dropout": 0.0},
        synchronous_weight=0.8,
        gradient_accumulation_steps=3,
        **settings,
    )
    model, losses = trainer.model, []
    for batch in (trainer.batches[n] for n in range(3)):
        logits = model(**batch, output_logits=True).logits
        each = torch.nn.functional.cross_entropy(
            logits.movedim(-1, 1), batch["labels"], reduction="none", label_smoothing=0.1
        )
        losses.append(each[batch["labels"] >= 0])
    gradient = torch.autograd.grad(torch.cat(losses).mean(), model.embedding.weight)[0]
    expected = model.embedding.weight.detach() - gradient
    trainer.train()
    torch.testing.assert_close(model.embedding.weight, expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("muon", [False, True])
def test_the_default_training_has_the_very_base_of_no_fusion_and_then_trains_the_fusion(tmp_path, muon):
    models = {}
    for fusion in ("none", "gated"):
        set_seed(0)
        trainer = toy_trainer(tmp_path, model={"fusion": fusion}, max_steps=20, muon=muon)
        trainer.train()
        models[fusion] = trainer.model
    weights = models["gated"].state_dict()
    assert all(torch.equal(weights[name], weight) for name, weight in models["none"].state_dict().items())
    assert weights["decoder.layers.0.self_attn.partner_out.weight"].any()
    assert all(weight.requires_grad for weight in models["gated"].parameters())
    assert not models["gated"].config.reads_partners


@pytest.mark.parametrize(
    ("gain", "p", "expected"), [(0.5, 0.01, True), (0.5, 0.2, False), (-0.5, 0.01, False)]
)
def test_partners_are_read_only_if_they_gain_significantly(tmp_path, monkeypatch, gain, p, expected):
    change = SimpleNamespace(mean=SimpleNamespace(bleu=gain, bleu_p=p))
    monkeypatch.setattr("hf_syncmt.train.trainer.compare", lambda *_: change)
    trainer = toy_trainer(tmp_path, valid=toy_rows(2), max_steps=1)
    trainer.train()
    assert trainer.model.config.reads_partners is expected


def test_a_frozen_base_trains_on_the_rows_that_have_partners(tmp_path):
    def trainer(rows):
        model, tokenizer = adapt_model(
            tiny_model(fusion="none"),
            tiny_tokenizer(),
            {"en": ["de", "fr"]},
            freeze_base=True,
            fusion="gated",
        )
        settings = {"max_steps": 6, "batch_tokens": 40, "max_sentence_tokens": 60, "save_strategy": "no"}
        args = SyncMTTrainingArguments(str(tmp_path), disable_tqdm=True, **settings)
        return SyncMTTrainer(model, args, processing_class=tokenizer, train_dataset=rows)

    bilingual = [{"en": row["en"], "de": row["de"]} for row in ROWS * 10]
    frozen = trainer([*bilingual, ROWS[1], ROWS[0] | {"fr": "trop long " * 50}])
    frozen.train()
    assert frozen.model.decoder.layers[0].self_attn.partner_out.weight.any()
    with pytest.raises(SyncMTError, match="two or more target"):
        trainer(bilingual)


def test_some_language_is_always_left_to_read_the_given_ones(tmp_path):
    batches = toy_trainer(
        tmp_path, toy_rows(missing=0.3), given_rate=1.0, synchronous_weight=0.7, max_steps=20
    ).batches
    for batch in (batches[n] for n in range(20)):
        present = batch["labels"][..., 0] >= 0
        assert (batch["given"].any(1) == batch["synchronous"]).all()
        assert (present & ~batch["given"]).any(1).all()
        assert not (batch["given"] & ~present).any()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ({}, {}),
        (
            {"fusion": "attention"},
            {"given_rate": 0, "muon": True, "bf16": None, "gradient_checkpointing": True},
        ),
    ],
)
def test_training_learns_to_translate_and_reports_each_language(tmp_path, model, settings):
    set_seed(0)
    rows = toy_rows(640)
    trainer = toy_trainer(
        tmp_path,
        rows[:600],
        {"dropout": 0.0, **model},
        valid=rows[600:],
        max_steps=400,
        batch_tokens=250,
        learning_rate=1e-2,
        **settings,
    )
    trainer.train()
    metrics = trainer.evaluate(num_beams=2)
    assert min(metrics[f"eval_{score}_{code}"] for score in ("bleu", "chrf") for code in ("de", "fr")) > 70
    predictions = trainer.predict([{"en": "two five one"}, {"en": "four three"}]).predictions
    assert [sorted(row) for row in predictions] == [["de", "fr"]] * 2
    assert trainer.model.config.reads_ahead == ("given_rate" not in settings)


def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes():
    torch.manual_seed(0)
    matrices = torch.randn(2, 24, 8) * torch.logspace(0, -1.5, 8)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    core = left.mT @ orthogonalise(matrices) @ right.mT
    torch.testing.assert_close(core, torch.eye(8).expand(2, 8, 8), atol=0.35, rtol=0)


@pytest.mark.parametrize(
    ("name", "value"),
    [("pretraining_share", -1), ("batch_tokens", 0), ("synchronous_weight", 0), ("synchronous_weight", "up")],
)
def test_an_argument_out_of_range_is_named(name, value):
    with pytest.raises(SyncMTError, match=name):
        SyncMTTrainingArguments("unused", **{name: value})


def test_turning_gated_fusion_on_changes_no_translation():
    base, tokenizer = tiny_model(fusion="none"), tiny_tokenizer()
    model, _ = adapt_model(base, tokenizer, {"en": ["de", "fr"]}, freeze_base=True, fusion="gated")
    batch = tokenizer([row["en"] for row in ROWS], padding=True, return_tensors="pt")
    search = {"num_beams": 2, "max_new_tokens": 8}
    assert torch.equal(model.eval().generate(**batch, **search), base.generate(**batch, **search))
    assert all(weight.requires_grad == ("partner" in name) for name, weight in model.named_parameters())


@pytest.mark.parametrize(
    ("fusion", "settings", "cause"),
    [("none", {"d_model": 64}, "d_model is 16 in the base"), ("attention", {"fusion": "none"}, "would lose")],
)
def test_a_change_that_would_lose_the_bases_weights_is_refused(fusion, settings, cause):
    with pytest.raises(SyncMTError, match=cause):
        adapt_model(tiny_model(fusion=fusion), tiny_tokenizer(), {"en": ["de"]}, **settings)


def test_the_manuals_python_example_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "{'de': 'Datei öffnen', 'fr': 'Ouvrir le fichier'}" in capsys.readouterr().out
