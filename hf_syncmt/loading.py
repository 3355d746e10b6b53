"""Opening a model by name: the starter, a checkpoint of ours, or a pretrained model of another family.

The functions import torch and Transformers themselves, so that only a command that needs a model waits.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_syncmt.model.errors import SyncMTError, first_line

if TYPE_CHECKING:
    import torch

    from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
    from hf_syncmt.model.tokenization import SyncMTTokenizer
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline
    from hf_syncmt.translation.translator import Translator

STARTER = Path(__file__).with_name("starter")

Name = str | os.PathLike[str] | None


def load_model(name: Name = None) -> "tuple[SyncMTForConditionalGeneration, SyncMTTokenizer]":
    """Load a model in fp32, converting it if it is of another family.

    Args:
        name: A folder or a Hub id. None is the starter.

    Returns:
        The model and its tokenizer.
    """
    from hf_syncmt.model.checkpoint import read_model_type
    from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
    from hf_syncmt.model.tokenization import SyncMTTokenizer

    name = str(STARTER if name is None else name)
    if read_model_type(name) != SyncMTForConditionalGeneration.config_class.model_type:
        from hf_syncmt.convert.pretrained import convert_pretrained

        return convert_pretrained(name)
    model = SyncMTForConditionalGeneration.from_pretrained(name, dtype="float32")
    try:
        tokenizer = SyncMTTokenizer.from_pretrained(name)
    except Exception as error:  # `tokenizers` raises plain Exceptions.
        raise SyncMTError(f"The tokenizer of {name} is missing or damaged: {first_line(error)}") from error
    if max(tokenizer.model_ids([len(tokenizer) - 1])) >= model.config.vocab_size:
        raise SyncMTError(
            f"The tokenizer in {name} has more tokens than the model, so it belongs to another."
        )
    return model, tokenizer


def load_translator(
    name: Name = None, *, device: str | None = None, precision: str = "auto", **options: Any
) -> "Translator":
    """A `Translator` for any model that `load_model` opens.

    Args:
        name: A folder or a Hub id. None is the starter.
        device: Such as `cpu` or `cuda:1`. The default is a GPU if there is one.
        precision: As for `model.for_inference()`.
        options: The translator's default search options, such as `num_beams`.
    """
    from hf_syncmt.translation.translator import Translator

    place = _usable_device(device)
    model, tokenizer = load_model(name)
    return Translator(model.to(place).for_inference(precision), tokenizer, **options)


def load_pipeline(
    name: Name = None, *, device: str | None = None, precision: str = "auto"
) -> "SyncTranslationPipeline":
    """`pipeline("sync-translation")` for any model that `load_model` opens. See `load_translator`."""
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline

    place = _usable_device(device)
    return SyncTranslationPipeline(
        *load_model(name), precision=precision, device=place, task="sync-translation"
    )


def _usable_device(name: str | None) -> "torch.device":
    import torch

    try:
        device = name or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        raise SyncMTError(f"The device {name} cannot be used: {first_line(error)}") from error
