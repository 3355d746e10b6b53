"""Opening a model by name: the starter, a checkpoint of ours, or a pretrained model of another family."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from hf_syncmt.bundled import STARTER
from hf_syncmt.convert.cached import converted_folder
from hf_syncmt.convert.merging import merge_adapter
from hf_syncmt.hub.record import adapter_base, model_file
from hf_syncmt.model.checkpoint import read_model_type
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.devices import usable_device
from hf_syncmt.model.errors import SyncMTError, first_line
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.translation.translator import Translator

if TYPE_CHECKING:
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline

Loaded = tuple[SyncMTForConditionalGeneration, SyncMTTokenizer]
Name = str | os.PathLike[str] | None


def load_model(name: Name = None) -> Loaded:
    """Load a model in fp32. One of another family is converted, and a PEFT adapter is merged into its base.

    Args:
        name: A folder or a Hub id. None is the starter.

    Returns:
        The model and its tokenizer.
    """
    name = str(STARTER if name is None else name)
    if Path(name).is_dir() and (base := adapter_base(name)):
        return _load_adapter(name, base)
    try:
        is_ours = read_model_type(name) == SyncMTConfig.model_type
    except SyncMTError as error:
        # An adapter on the Hub has no config.json. Looking for one first would slow down every other model.
        if error.__cause__ or len(Path(name).parts) != 2 or not (base := adapter_base(name)):
            raise
        return _load_adapter(name, base)
    return _load_checkpoint(name) if is_ours else _load_conversion(name)


def _load_checkpoint(name: str) -> Loaded:
    model = SyncMTForConditionalGeneration.from_pretrained(name, dtype="float32")
    return model, _load_tokenizer(name, model.config.vocab_size)


def _load_conversion(name: str) -> Loaded:
    try:
        model, tokenizer = _load_checkpoint(str(converted_folder(name)))
    except (OSError, SafetensorError, SyncMTError) as error:
        from hf_syncmt.convert.pretrained import convert_pretrained

        # If the fault lies with the model, and not with a full or read-only disk, this raises it again.
        model, tokenizer = convert_pretrained(name)
        warnings.warn(f"The conversion of {name} could not be cached. {error}", stacklevel=3)
    model.name_or_path = model.config.name_or_path = tokenizer.name_or_path = name
    return model, tokenizer


def _load_adapter(name: str, base: str) -> Loaded:
    model, tokenizer = load_model(base)
    model = merge_adapter(model, name)
    if model_file(name, "tokenizer.json"):
        tokenizer = _load_tokenizer(name, model.config.vocab_size)
    return model, tokenizer


def _load_tokenizer(name: str, vocab_size: int) -> SyncMTTokenizer:
    try:
        tokenizer = SyncMTTokenizer.from_pretrained(name)
    except Exception as error:  # `tokenizers` raises plain Exceptions.
        raise SyncMTError(f"The tokenizer of {name} is missing or damaged: {first_line(error)}") from error
    if max(tokenizer.model_ids([len(tokenizer) - 1])) >= vocab_size:
        raise SyncMTError(f"The tokenizer in {name} is another model's: it has more tokens than this one.")
    return tokenizer


def load_translator(
    name: Name = None, *, device: str | None = None, precision: str = "auto", **options: Any
) -> Translator:
    """A `Translator` for any model that `load_model` opens.

    Args:
        name: A folder or a Hub id. None is the starter.
        device: Such as `cpu` or `cuda:1`. The default is a GPU if there is one.
        precision: As for `model.for_inference()`.
        options: The translator's default search options, such as `num_beams`.
    """
    place = usable_device(device)
    model, tokenizer = load_model(name)
    return Translator(model.for_inference(precision, device=place), tokenizer, **options)


def load_pipeline(
    name: Name = None, *, device: str | None = None, precision: str = "auto"
) -> "SyncTranslationPipeline":
    """`pipeline("sync-translation")` for any model that `load_model` opens. See `load_translator`."""
    # Transformers' pipelines are slow to import, and only this function needs them.
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline

    return SyncTranslationPipeline(
        *load_model(name), precision=precision, device=device, task="sync-translation"
    )
