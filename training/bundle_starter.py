"""Put a finished run of recipes/starter.yaml into the package, and its card into model_cards/.

The weights are stored in fp16, which halves their size, and load in fp32. The card's scores are taken on
the test split with the weights as stored. The package has the model's code, so the run's copy is left out.
"""

import argparse
import json
import shutil
from pathlib import Path

from safetensors.torch import load_file, save_file

from hf_syncmt import STARTER, evaluate_pipeline, load_pipeline
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.hub.card import CARD_NAME, write_card
from hf_syncmt.hub.record import RunRecord

CARD = Path(__file__).parents[1] / "model_cards" / "syncmt-starter.md"
SETTINGS = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data", required=True)
    options = parser.parse_args()

    STARTER.mkdir(exist_ok=True)
    for name in SETTINGS:
        settings = json.loads((options.run / name).read_bytes())
        for code_entry in ("auto_map", "custom_pipelines"):
            settings.pop(code_entry, None)
        (STARTER / name).write_text(json.dumps(settings, ensure_ascii=False) + "\n", encoding="utf-8")
    weights = {name: weight.half() for name, weight in load_file(options.run / "model.safetensors").items()}
    save_file(weights, STARTER / "model.safetensors", {"format": "pt"})

    scores = evaluate_pipeline(load_pipeline(), load_test_set(options.data).splits["test"])
    print(scores)
    record = RunRecord.load(options.run)
    record.scores = scores.records(record.data[0].name, "test")
    write_card(STARTER, record)
    shutil.copyfile(STARTER / CARD_NAME, CARD)


if __name__ == "__main__":
    main()
