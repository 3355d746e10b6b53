"""Training and scoring a study's systems, each only once."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from filelock import FileLock
from xxhash import xxh32_hexdigest

from hf_syncmt import SyncTranslationPipeline, evaluate_pipeline, load_model
from hf_syncmt.atomic import atomic_path
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.evaluation.results import Evaluation, score_columns
from hf_syncmt.evaluation.rows import Direction, EvaluationSet, columns_of
from hf_syncmt.hub.record import RunRecord
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.run import run_recipe

BASELINES = {
    "No fusion, tag in decoder": ["model.fusion=none", "model.tag_position=decoder"],
    "No fusion, tag in source": ["model.fusion=none", "model.tag_position=source"],
}
TOGETHER, ALONE = {"reads_partners": True}, {"reads_partners": False}


def papers_method(fusion: str) -> list[str]:
    """As in the wang-*.yaml recipes."""
    return [
        f"model.fusion={fusion}",
        "model.tag_position=decoder",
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

    @property
    def bleu(self) -> float:
        assert self.scores.mean is not None
        return self.scores.mean.bleu


@dataclass
class Study:
    recipe_name: str
    changes: list[str]  # To the recipe, for every system.
    data: str
    output: Path
    split: str
    jobs: int = 1

    def recipe(self, changes: Sequence[str] = ()) -> Recipe:
        recipe = Recipe.load(self.recipe_name, [*self.changes, *changes])
        # Spelt out, so that a model that was trained under other defaults is never taken for this one.
        return recipe.completed(recipe.defaults)

    def last_recipe(self, stages: Sequence[Sequence[str]]) -> Recipe:
        """Each stage holds changes to the recipe, and starts from the model of the stage before it."""
        base = [f"base={json.dumps(str(self.folder(*stages[:-1])))}"] if stages[:-1] else []
        return self.recipe([*stages[-1], *base])

    def folder(self, *stages: Sequence[str]) -> Path:
        return self.output / f"{self.recipe_name}-{_digest(asdict(self.last_recipe(stages)))}"

    def train(self, *stages: Sequence[str]) -> Path:
        recipe, folder = self.last_recipe(stages), self.folder(*stages)
        if stages[:-1]:
            self.train(*stages[:-1])
        with FileLock(f"{folder}.lock"):  # Several systems may be waiting for one base.
            if not (folder / "config.json").exists():
                run_recipe(recipe, [self.data], folder)
        return folder

    def rows(self, split: str) -> Any:
        return load_test_set(self.data, split).splits[split]

    def system(
        self, name: str, *stages: Sequence[str], split: str | None = None, config: Any = (), **options: Any
    ) -> System:
        """`options` go to `evaluate_pipeline`, and the fields in `config` are set on the trained model."""
        split = split or self.split
        rows, saved = (
            self.rows(split),
            Path(f"{self.folder(*stages)}-{split}-{_digest([config, options])}.json"),
        )
        if not saved.exists():
            folder = self.train(*stages)
            model, tokenizer = load_model(folder)
            model.config.update(dict(config))
            found = evaluate_pipeline(SyncTranslationPipeline(model, tokenizer), rows, **options).translations
            records = [RunRecord.load(self.folder(*stages[: n + 1])) for n in range(len(stages))]
            seconds = sum(record.seconds or 0 for record in records)
            with atomic_path(saved) as draft:
                draft.write_text(json.dumps([list(found.items()), records[-1].parameters, seconds]))
        columns, parameters, seconds = json.loads(saved.read_bytes())
        translations = {Direction(*pair): texts for pair, texts in columns}
        scores = score_columns(
            translations, EvaluationSet(columns_of(rows), tokenize=options.get("tokenize"))
        )
        return System(name, scores, parameters, seconds)

    def systems(self, wanted: Sequence[Callable[[], System]]) -> list[System]:
        """Make the systems, `jobs` at a time. One small model leaves most of a GPU idle."""
        if self.jobs == 1:
            return [make() for make in wanted]
        with ProcessPoolExecutor(self.jobs, get_context("spawn")) as pool:
            return [future.result() for future in [pool.submit(make) for make in wanted]]

    def better_baseline(self, changes: Sequence[str] = ()) -> System:
        """Of the two models without fusion, the one with the higher validation BLEU."""
        best = max(
            BASELINES, key=lambda name: self.system(name, [*changes, *BASELINES[name]], split="valid").bleu
        )
        return self.system(best, [*changes, *BASELINES[best]])

    def share_of_batch(self, share: float) -> str:
        """For a model with fewer languages, so that an update holds about as much of each."""
        return f"training.batch_tokens={round(self.recipe().training['batch_tokens'] * share)}"


def _digest(settings: Any) -> str:
    return xxh32_hexdigest(json.dumps(settings, sort_keys=True).encode())
