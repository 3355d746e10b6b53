"""Writing the finished model into a run's folder, without replacing anything of the user's."""

import shutil
from pathlib import Path
from typing import Any

from hf_syncmt.atomic import flush_to_disk
from hf_syncmt.convert.merging import ADAPTED_CONFIG_NAME
from hf_syncmt.hub.card import CARD_NAME, render_card, write_card
from hf_syncmt.hub.record import RECORD_NAME, RunRecord
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.train import checkpoints, lora

SPARE_CARD_NAME = "model_card.md"
ADAPTER_FOLDER = "adapter"


def write_model(
    run: Path,
    model: SyncMTForConditionalGeneration,
    tokenizer: SyncMTTokenizer,
    record: RunRecord,
    adapted: Any = None,
) -> Path:
    """Save the model, its card and the adapter of `adapted`, if any. Return where the card is."""
    staged = run / checkpoints.STAGING
    model.save_pretrained(staged)
    tokenizer.save_pretrained(staged)
    if adapted is not None:
        lora.save_adapter(adapted, tokenizer, staged / ADAPTER_FOLDER)
        record.save(staged / ADAPTER_FOLDER)
    write_card(staged, record)
    card = SPARE_CARD_NAME if _has_own_readme(run) else CARD_NAME
    (staged / CARD_NAME).rename(staged / card)
    flush_to_disk(staged)
    # The folder is a model once it has a config, so that goes first and comes last.
    (run / "config.json").unlink(missing_ok=True)
    if (run / ADAPTER_FOLDER / ADAPTED_CONFIG_NAME).exists():  # That of the run that this one replaces.
        shutil.rmtree(run / ADAPTER_FOLDER)
    for file in sorted(staged.iterdir(), key=lambda file: file.name == "config.json"):
        file.replace(run / file.name)
    checkpoints.clear_staging(run)
    return run / card


def _has_own_readme(run: Path) -> bool:
    """Whether the README is anything but the untouched card of the model that is there."""
    if not (run / CARD_NAME).exists():
        return False
    if not (run / RECORD_NAME).exists():
        return True
    return (run / CARD_NAME).read_text("utf-8", "replace") != str(render_card(RunRecord.load(run)))
