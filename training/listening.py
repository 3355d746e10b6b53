"""Do the languages help each other? Train each system alike, and compare it with the better baseline.

    python training/listening.py --data LIBREOFFICE_FOLDER --output runs/listening

All systems see the same batches for the same number of updates. The baseline is chosen on the validation
split, and the table gives test BLEU. Finished runs are kept, and a stopped one resumes.
"""

import argparse
from pathlib import Path
from statistics import fmean

from hf_syncmt import evaluate_pipeline, load_corpus, load_pipeline
from hf_syncmt.evaluation.comparison import compare
from hf_syncmt.hub.record import RunRecord
from hf_syncmt.train.recipe import Recipe
from hf_syncmt.train.run import run_recipe

RECIPE = Path(__file__).parent / "recipes" / "listening.yaml"
BASELINES = {
    "none, tag in decoder": ["model.fusion=none"],
    "none, tag in source": ["model.fusion=none", "model.tag_position=source"],
}
SYSTEMS = BASELINES | {"attention": ["model.fusion=attention"], "gated": ["model.fusion=gated"]}
GIVEN = "es"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=42)
    parser.add_argument("--set", action="append", default=[], help="change the recipe for every system")
    options = parser.parse_args()
    splits = load_corpus(options.data).splits

    folders = {
        name: options.output / f"{name.replace(',', '').replace(' ', '-')}-{options.seed}" for name in SYSTEMS
    }
    for name, changes in SYSTEMS.items():
        recipe = Recipe.load(RECIPE, [*options.set, *changes, f"training.seed={options.seed}"])
        run_recipe(recipe, [options.data], folders[name])
    pipelines = {name: load_pipeline(folder) for name, folder in folders.items()}
    on_valid = {
        name: evaluate_pipeline(pipelines[name], splits["valid"]).scores.values() for name in BASELINES
    }
    best = max(BASELINES, key=lambda name: fmean(scores.bleu for scores in on_valid[name]))
    baseline = evaluate_pipeline(pipelines[best], splits["test"])

    for name, pipeline in pipelines.items():
        seconds = RunRecord.load(folders[name]).seconds
        print(f"\n## {name}: {pipeline.model.num_parameters():,} parameters, trained in {seconds:.0f} s")
        if name == best:
            print(baseline)
            continue
        for given in (None,) if name in BASELINES else (None, GIVEN):
            scores = evaluate_pipeline(pipeline, splits["test"], given=given)
            print(compare(baseline, scores, names=(best, name)), flush=True)


if __name__ == "__main__":
    main()
