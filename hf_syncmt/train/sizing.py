"""The recipe for a run that names none: its own if it resumes, or one sized to the corpus or the base."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hf_syncmt.batching.rows import take
from hf_syncmt.loading import load_model
from hf_syncmt.train.data import load_training_data
from hf_syncmt.train.manifest import Manifest
from hf_syncmt.train.recipe import Recipe, Settings

BYTES_PER_TOKEN = 4  # About right for most scripts, and the vocabulary does not exist yet.
SAMPLE_ROWS = 1000
FINE_TUNING_EPOCHS, FINE_TUNING_STEPS = 5, (100, 20_000)


class Size(NamedTuple):
    tokens: float  # It serves corpora of up to this many target tokens.
    vocab_size: int
    d_model: int
    layers: int
    dropout: float
    batch_tokens: int
    epochs: int


SIZES = (
    Size(3e5, 2000, 128, 2, 0.2, 1500, 30),
    Size(5e6, 6000, 256, 3, 0.15, 4000, 12),
    Size(1e8, 24_000, 384, 4, 0.1, 16_000, 10),
    Size(float("inf"), 32_000, 512, 6, 0.1, 24_000, 3),
)


def default_recipe(
    data: Sequence[str | Path], output: Path, overrides: Sequence[str], overwrite: bool
) -> Recipe:
    """`overrides` are the command line's changes, which say among other things whether there is a base."""
    if not overwrite and (manifest := Manifest.load(output)):
        return Recipe.from_settings(manifest.recipe, overrides, f"the recipe of {output}")
    given = Recipe.from_settings({}, overrides, "the command line")
    tokens = _target_tokens(data, given)
    if not given.base:
        return Recipe.from_settings(_new_model(tokens), overrides, "the default recipe")
    steps = round(FINE_TUNING_EPOCHS * tokens / Recipe.load("fine-tune", overrides).training["batch_tokens"])
    sized = [f"training.max_steps={min(max(steps, FINE_TUNING_STEPS[0]), FINE_TUNING_STEPS[1])}"]
    if load_model(given.base)[0].config.positions == "relative":  # T5's weights are far larger than others'.
        sized.append("training.learning_rate=1e-3")
    return Recipe.load("fine-tune", [*sized, *overrides])


def _target_tokens(data: Sequence[str | Path], recipe: Recipe) -> float:
    rows = load_training_data(data, recipe.data, None)
    sample = take(rows.train, range(0, len(rows.train), max(1, len(rows.train) // SAMPLE_ROWS)))
    size = sum(
        len(row[target].encode())
        for row in sample
        for source, targets in rows.directions.items()
        for target in targets
        if source in row and target in row
    )
    return size / BYTES_PER_TOKEN * len(rows.train) / len(sample)


def _new_model(tokens: float) -> Settings:
    size = next(size for size in SIZES if tokens <= size.tokens)
    return {
        "model.vocab_size": size.vocab_size,
        "model.d_model": size.d_model,
        "model.dropout": size.dropout,
        "model.encoder_layers": size.layers,
        "model.encoder_ffn_dim": 3 * size.d_model,
        "model.decoder_layers": size.layers,
        "model.decoder_ffn_dim": 3 * size.d_model,
        "training.max_steps": max(200, round(size.epochs * tokens / size.batch_tokens)),
        "training.batch_tokens": size.batch_tokens,
        "training.muon": True,
        "training.learning_rate": 3e-3,
        "training.weight_decay": 0.1,
        "training.eval_sentences": 300,
    }
