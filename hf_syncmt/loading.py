"""Opening a model by name: the starter, a checkpoint of ours, or a pretrained model of another family."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from transformers import PreTrainedConfig

from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer

if TYPE_CHECKING:
    from hf_syncmt.text.pipeline import SyncTranslationPipeline

STARTER = Path(__file__).with_name("starter")

Name = str | os.PathLike[str] | None


def load_model(name: Name = None) -> tuple[SyncMTForConditionalGeneration, SyncMTTokenizer]:
    """Load a folder or a Hub id in fp32, converting it if it is of another family. None is the starter."""
    name = str(STARTER if name is None else name)
    if _model_type(name) != SyncMTConfig.model_type:
        from hf_syncmt.convert.pretrained import convert_pretrained

        return convert_pretrained(name)
    model = SyncMTForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
    try:
        return model, SyncMTTokenizer.from_pretrained(name)
    except Exception as error:  # `tokenizers` raises plain Exceptions.
        raise SyncMTError(f"The tokenizer of {name} is missing or damaged: {_first_line(error)}") from error


def load_pipeline(
    name: Name = None, *, device: str | None = None, precision: str = "auto"
) -> "SyncTranslationPipeline":
    """`pipeline("sync-translation")` for any model that `load_model` opens."""
    from hf_syncmt.text.pipeline import SyncTranslationPipeline

    if device is not None:
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
            raise SyncMTError(f"The device {device} cannot be used: {_first_line(error)}") from error
    model, tokenizer = load_model(name)
    return SyncTranslationPipeline(
        model, tokenizer, precision=precision, device=device, task="sync-translation"
    )


def _model_type(name: str) -> str:
    path = Path(name)
    if path.is_file():
        raise SyncMTError(f"{name} is a file; name the model's folder.")
    if not path.exists() and (path.is_absolute() or name.startswith(".") or len(path.parts) > 2):
        raise SyncMTError(f"The model folder {name} does not exist.")
    try:
        settings, _ = PreTrainedConfig.get_config_dict(name)
    except OSError as error:
        problem = "is damaged" if path.exists() else "is not a folder, and could not be had from the Hub"
        raise SyncMTError(f"The model {name} {problem}: {_first_line(error)}") from error
    if "model_type" not in settings:
        raise SyncMTError(f"{name} is not a model: it has no config.json that gives a model_type.")
    return settings["model_type"]


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
