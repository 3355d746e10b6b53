"""Training and scoring a study's systems, each only once."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh32_hexdigest

from hf_syncmt import SyncTranslationPipeline, evaluate_pipeline, load_model
from hf_syncmt.atomic import atomic_path
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.evaluation.results import Evaluation, score_columns
from hf_syncmt.evaluation.rows import Direction, columns_of
from hf_syncmt.hub.record import RunRecord
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.run import run_recipe

RECIPES = Path(__file__).parents[1] / "recipes"

BASELINES = {
    "No fusion, tag in decoder": ["model.fusion=none"],
    "No fusion, tag in source": ["model.fusion=none", "model.tag_position=source"],
}


def papers_method(fusion: str) -> list[str]:
    """As in the wang-*.yaml recipes."""
    return [
        f"model.fusion={fusion}",
        "model.fusion_own_logit=0",
        "training.pretraining_share=0.5",
        "training.synchronous_weight=rising",
        "training.given_rate=0",
    ]


@dataclass
class System:
    """A trained model's scores, and what it cost."""

    name: str
    scores: Evaluation
    parameters: int
    seconds: float


@dataclass
class Lab:
    recipe_name: str
    changes: list[str]  # To the recipe, for every system.
    data: str
    output: Path
    split: str

    def recipe(self, changes: Sequence[str] = ()) -> Recipe:
        recipe = Recipe.load(RECIPES / f"{self.recipe_name}.yaml", [*self.changes, *changes])
        # Spelt out, so that a model that was trained under other defaults is never taken for this one.
        return recipe.completed(recipe.defaults)

    def train(self, changes: Sequence[str]) -> Path:
        recipe = self.recipe(changes)
        folder = self.output / f"{self.recipe_name}-{_digest(asdict(recipe))}"
        run_recipe(recipe, [self.data], folder)
        return folder

    def rows(self, split: str) -> Any:
        return load_test_set(self.data, split).splits[split]

    def system(self, name: str, changes: Sequence[str], split: str | None = None, **options: Any) -> System:
        """`options` go to `evaluate_pipeline`, but `group_size` is set on the trained model."""
        folder, split = self.train(changes), split or self.split
        rows, saved = self.rows(split), folder / f"{split}-{_digest(options)}.json"
        if not saved.exists():
            model, tokenizer = load_model(folder)
            model.config.group_size = options.pop("group_size", model.config.group_size)
            pipeline = SyncTranslationPipeline(model, tokenizer)
            found = evaluate_pipeline(pipeline, rows, **options).translations
            with atomic_path(saved) as draft:
                draft.write_text(json.dumps(list(found.items())))
        translations = {Direction(*pair): texts for pair, texts in json.loads(saved.read_bytes())}
        scores = score_columns(translations, columns_of(rows), tokenize=options.get("tokenize"))
        record = RunRecord.load(folder)
        assert record.parameters and record.seconds
        return System(name, scores, record.parameters, record.seconds)

    def better_baseline(self, changes: Sequence[str] = ()) -> System:
        """Of the two models without fusion, the one with the higher validation BLEU."""

        def valid_bleu(name: str) -> float:
            mean = self.system(name, [*changes, *BASELINES[name]], "valid").scores.mean
            assert mean is not None
            return mean.bleu

        best = max(BASELINES, key=valid_bleu)
        return self.system(best, [*changes, *BASELINES[best]])

    def share_of_batch(self, share: float) -> str:
        """For a model with fewer languages, so that an update holds about as much of each."""
        return f"training.batch_tokens={round(self.recipe().training['batch_tokens'] * share)}"


def _digest(settings: dict[str, Any]) -> str:
    return xxh32_hexdigest(json.dumps(settings, sort_keys=True).encode())
