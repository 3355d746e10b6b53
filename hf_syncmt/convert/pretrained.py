"""Converts a pretrained model and its tokenizer in memory."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

from hf_syncmt.convert.architecture import FAMILIES, Weights, network_settings, rename_weights, table_settings
from hf_syncmt.convert.tokenizer_spec import read_tokenizer_spec, translation_tasks
from hf_syncmt.convert.trimming import KeptIds, Texts, trim_vocabulary
from hf_syncmt.model.checkpoint import load_whole, read_model_type
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError, first_line
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer

# The base's search settings that carry over. Its `max_length` does not: ours follows each source's length.
SEARCH_SETTINGS = ("num_beams", "no_repeat_ngram_size", "renormalize_logits")
BEAM_SETTINGS = ("length_penalty", "early_stopping")


def convert_pretrained(
    name: str | os.PathLike[str], languages: Sequence[str] | None = None, texts: Texts | None = None
) -> tuple[SyncMTForConditionalGeneration, SyncMTTokenizer]:
    """Convert an M2M100, NLLB, mBART-50, Marian or T5 model.

    Args:
        name: A folder or a Hub id.
        languages: The source and target languages to keep. The vocabulary shrinks to their scripts.
        texts: Sample text for some of `languages`, which shrinks it further, to the pieces in use.

    Returns:
        The model, in fp32 and in evaluation mode, and its tokenizer.
    """
    name = str(name)
    if texts and not languages:
        raise SyncMTError("To trim the vocabulary to sample texts, also name the languages to keep.")
    # Everything is checked before the weights are downloaded.
    base = read_config(name)
    spec = read_tokenizer_spec(name, base, _load_tokenizer(name))
    start = getattr(base, "decoder_start_token_id", None)
    token_ids = {
        "pad_token_id": base.pad_token_id,
        "eos_token_id": base.eos_token_id,
        "decoder_start_token_id": base.pad_token_id if start is None else start,
    }
    kept = None
    if languages:
        spec, kept = trim_vocabulary(spec, languages, texts or {}, list(token_ids.values()))
        token_ids = {role: kept.target.index(index) for role, index in token_ids.items()}

    weights, search = _load_weights(name, base)
    if kept:
        kept.apply(weights)
    config = SyncMTConfig(
        name_or_path=name,
        fusion="none",
        languages=spec.tags,
        tag_position=spec.tag_position,
        directions=spec.directions,
        **token_ids | network_settings(base) | table_settings(weights),
    )
    model = SyncMTForConditionalGeneration.from_weights(config, weights)
    model.generation_config = _generation_config(search, config, kept)
    return model, spec.tokenizer(config)


def read_config(name: str) -> Any:
    """Transformers' config of the model `name`, if it is of a family that can be converted."""
    model_type = read_model_type(name)
    if model_type == SyncMTConfig.model_type:
        raise SyncMTError(f"{name} is already an hf-syncmt model, so it needs no conversion.")
    if model_type not in FAMILIES:
        raise SyncMTError(
            f"{name} is a {model_type} model, which cannot be converted. The supported families are "
            f"{', '.join(FAMILIES.values())}."
        )
    return AutoConfig.from_pretrained(name)


def _load_tokenizer(name: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*sacremoses")  # Marian asks for it, and then never calls it.
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # `tokenizers` raises plain Exceptions.
        raise SyncMTError(f"The tokenizer of {name} is missing or damaged: {first_line(error)}") from error
    # Without its files, Transformers makes up a tokenizer that has only special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise SyncMTError(f"The tokenizer of {name} is missing.")
    return tokenizer


def _load_weights(name: str, base: Any) -> tuple[Weights, dict[str, Any]]:
    """The weights under our names, and the base's search settings."""
    # For a repository that has only pytorch_model.bin, Transformers would start a thread that downloads the
    # weights again as safetensors, and the process could not exit before it ended.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    original, report = load_whole(
        AutoModelForSeq2SeqLM.from_pretrained, name, dtype=torch.float32, output_loading_info=True
    )
    if missing := report["missing_keys"]:
        raise SyncMTError(f"The checkpoint {name} lacks {len(missing)} weights, such as {min(missing)}.")
    search = original.generation_config.to_dict() | next(iter(translation_tasks(base).values()), {})
    weights = original.state_dict()
    original.to("meta")  # From here on, `weights` alone keeps each tensor alive.
    return rename_weights(weights, base.model_type), search


def _generation_config(
    search: dict[str, Any], config: SyncMTConfig, kept: KeptIds | None
) -> GenerationConfig:
    names = SEARCH_SETTINGS + (BEAM_SETTINGS if (search.get("num_beams") or 1) > 1 else ())
    banned = [ids[0] for ids in search.get("bad_words_ids") or [] if len(ids) == 1]
    banned += search.get("suppress_tokens") or []
    if kept:
        banned = [kept.target.index(index) for index in banned if index in kept.target]
    return GenerationConfig(
        **{name: search.get(name) for name in names},
        suppress_tokens=banned or None,
        forced_eos_token_id=None if search.get("forced_eos_token_id") is None else config.eos_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
    )
