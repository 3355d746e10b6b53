"""Opening a model by name: the starter, a checkpoint of ours, or a pretrained model of another family."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from hf_syncmt.model.checkpoint import read_model_type
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError, first_line
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer

if TYPE_CHECKING:
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline

STARTER = Path(__file__).with_name("starter")

Name = str | os.PathLike[str] | None


def load_model(name: Name = None) -> tuple[SyncMTForConditionalGeneration, SyncMTTokenizer]:
    """Load a folder or a Hub id in fp32, converting it if it is of another family. None is the starter."""
    name = str(STARTER if name is None else name)
    if read_model_type(name) != SyncMTConfig.model_type:
        from hf_syncmt.convert.pretrained import convert_pretrained

        return convert_pretrained(name)
    model = SyncMTForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
    try:
        tokenizer = SyncMTTokenizer.from_pretrained(name)
    except Exception as error:  # `tokenizers` raises plain Exceptions.
        raise SyncMTError(f"The tokenizer of {name} is missing or damaged: {first_line(error)}") from error
    if len(tokenizer) > model.config.vocab_size:
        raise SyncMTError(f"The tokenizer in {name} has more tokens than its model, so it is another's.")
    return model, tokenizer


def load_pipeline(
    name: Name = None, *, device: str | None = None, precision: str = "auto"
) -> "SyncTranslationPipeline":
    """`pipeline("sync-translation")` for any model that `load_model` opens."""
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline

    if device is not None:
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
            raise SyncMTError(f"The device {device} cannot be used: {first_line(error)}") from error
    model, tokenizer = load_model(name)
    return SyncTranslationPipeline(
        model, tokenizer, precision=precision, device=device, task="sync-translation"
    )
