"""Put a finished run of the recipe `starter` into the package, and its card into model_cards/.

The matrices are stored in int8, which quarters their size, and load in fp32. The card's scores are taken on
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
from hf_syncmt.hub.record import Origin, RunRecord
from hf_syncmt.model.checkpoint import compact_weights

CARD = Path(__file__).parents[1] / "model_cards" / "syncmt-starter.md"
SETTINGS = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")
EMBEDDING = "embedding.weight"
TEST_SET = "APT, Mastodon for Android and Nautilus, which it was not trained on"
SOURCES = [
    (
        "LibreOffice 7.4, interface and help",
        "mpl-2.0",
        "The Document Foundation, and LibreOffice's contributors and translators",
    ),
    ("Firefox and Thunderbird", "mpl-2.0", "Mozilla, Thunderbird and their localisers"),
    ("Mozilla's website (mozilla-l10n/www-l10n)", "mpl-2.0", "Mozilla and its localisers"),
    ("Chromium", "bsd-3-clause", "The Chromium Authors"),
    ("Android's framework and four of its apps", "apache-2.0", "The Android Open Source Project"),
    ("Home Assistant's frontend", "apache-2.0", "The Home Assistant Authors and translators"),
    ("Godot's editor", "mit", "Godot Engine contributors; Juan Linietsky and Ariel Manzur"),
    (
        "PostgreSQL 15",
        "postgresql",
        "PostgreSQL Global Development Group; the Regents of the University of California",
    ),
    ("MSBuild and Windows Forms", "mit", ".NET Foundation and contributors"),
    ("JupyterLab's language packs", "bsd-3-clause", "Project Jupyter Contributors"),
    ("Mattermost Mobile", "apache-2.0", "Mattermost, Inc. and translators"),
    ("Zulip Mobile", "apache-2.0", "Zulip contributors and translators"),
    ("CLDR's units and relative times", "Unicode License v3", "Unicode, Inc."),
]
LIMITS = [
    "This is a small model for software text, and knows little else. For general text, use "
    "--model facebook/m2m100_418M.",
    "Romanian and Arabic have about a third as many words of training text as German.",
    "Its sources address the user in different ways, so it mixes forms such as German's Sie and du.",
    "It learnt the forms of a noun after a number from sentences that were built from model-written tables.",
    "No source marks machine translations, so some of its training text may be machine output.",
]


def store(run: Path, continued: Path | None) -> None:
    for name in SETTINGS:
        settings = json.loads((run / name).read_bytes())
        for code_entry in ("auto_map", "custom_pipelines"):
            settings.pop(code_entry, None)
        text = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
        (STARTER / name).write_text(text + "\n", encoding="utf-8")
    weights = load_file(run / "model.safetensors")
    if continued:
        # A short run in small batches harms the embeddings, and what it has to learn is in the layers.
        weights = load_file(continued / "model.safetensors") | {EMBEDDING: weights[EMBEDDING]}
    save_file(compact_weights(weights), STARTER / "model.safetensors", {"format": "pt"})


def describe(record: RunRecord) -> None:
    corpus = Origin("The joined corpus", "mpl-2.0", "The projects below", rows=record.data[0].rows)
    record.data, record.limits = [corpus, *(Origin(*source) for source in SOURCES)], LIMITS
    write_card(STARTER, record)
    shutil.copyfile(STARTER / CARD_NAME, CARD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--data", required=True)
    parser.add_argument("--continued", type=Path, help="A later run, whose layers replace this one's.")
    parser.add_argument("--note", action="append", default=[], help="What the card should say of that run.")
    options = parser.parse_args()
    store(options.run, options.continued)
    scores = evaluate_pipeline(load_pipeline(), load_test_set(options.data).splits["test"])
    print(scores)
    record = RunRecord.load(options.run)
    record.scores = scores.records(TEST_SET, "test")
    record.notes += options.note
    describe(record)


if __name__ == "__main__":
    main()
