"""The model that a run starts from: a new one, or a base with fusion turned on and languages added."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig

from hf_syncmt.batching.examples import Directions
from hf_syncmt.batching.rows import presence, take
from hf_syncmt.corpus.vocabulary import language_token, train_tokenizer
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer

VOCABULARY_TEXTS = 500_000  # Over all languages. More only slows the learning of merges.
# What may differ from a base without changing the meaning of its weights.
ADJUSTABLE = (
    "fusion",
    "group_size",
    "reads_partners",
    "max_sentence_length",
    "low_confidence",
    "dropout",
    "attention_dropout",
    "activation_dropout",
)

# A new model's settings where they differ from those that `SyncMTConfig` assumes of any checkpoint.
NEW_MODEL = {"tag_position": "source"}

Start = tuple[SyncMTForConditionalGeneration, SyncMTTokenizer]


def target_languages(directions: Directions) -> list[str]:
    return sorted(set().union(*directions.values()))


def is_fusion_weight(name: str) -> bool:
    return ".partner_" in name or ".fusion_" in name


def trainable_names(model: torch.nn.Module) -> set[str]:
    """The names of the weights that learn."""
    return {name for name, weight in model.named_parameters() if weight.requires_grad}


def train_only(model: torch.nn.Module, names: set[str]) -> None:
    """Let the weights `names` learn, and freeze the rest."""
    for name, weight in model.named_parameters():
        weight.requires_grad = name in names


def new_model(
    rows: Any, directions: Directions, tokenizer: SyncMTTokenizer | None = None, **settings: Any
) -> Start:
    """Make a model with random weights.

    Args:
        rows: `{code: text}`, in a `datasets.Dataset` or a list.
        directions: Each source language's targets.
        tokenizer: By default, a vocabulary of `vocab_size` tokens is learnt from `rows`.
        settings: Fields of `SyncMTConfig`.

    Returns:
        The model and its tokenizer.
    """
    targets = target_languages(directions)
    if tokenizer is None:
        texts = _vocabulary_texts(rows, directions)
        tokenizer = train_tokenizer(texts, targets, settings.get("vocab_size", SyncMTConfig.vocab_size))
    tags = {code: tokenizer.convert_tokens_to_ids(language_token(code)) for code in targets}
    settings = NEW_MODEL | settings | {"vocab_size": len(tokenizer), "languages": tags}
    settings["directions"] = {source: list(codes) for source, codes in directions.items()}
    with torch.random.fork_rng(devices=[]):
        model = SyncMTForConditionalGeneration(SyncMTConfig(**settings))
    # A seed gives the same base under every fusion, so that comparing them compares nothing else.
    base = SyncMTForConditionalGeneration(SyncMTConfig(**settings | {"fusion": "none"}))
    model.load_state_dict(base.state_dict(), strict=False)
    model.generation_config = GenerationConfig(
        num_beams=4,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
        suppress_tokens=[tokenizer.pad_token_id, *tags.values()],
    )
    return model, tokenizer


def _vocabulary_texts(rows: Any, directions: Directions) -> Iterator[str]:
    """A language that is in more directions, as a hub is, gets more of the vocabulary."""
    uses = Counter(
        code for source, targets in directions.items() for target in targets for code in (source, target)
    )
    codes = sorted(uses)
    shares = np.sqrt([uses[code] for code in codes])
    totals = sum((part.sum(axis=0) for part in presence(rows, codes)), np.zeros(len(codes)))
    rates = VOCABULARY_TEXTS * shares / shares.sum() / totals.clip(min=1)
    rng, start = np.random.default_rng(0), 0
    for present in presence(rows, codes):
        chosen = present & (rng.random((len(present), 1)) < rates)  # [row, language]
        indices = chosen.any(axis=1).nonzero()[0]
        for texts, wanted in zip(take(rows, (start + indices).tolist()), chosen[indices], strict=True):
            yield from (texts[code] for code, is_wanted in zip(codes, wanted, strict=True) if is_wanted)
        start += len(present)


def usual_source_limit(rows: Any, directions: Directions, tokenizer: SyncMTTokenizer) -> int:
    """The length in tokens past which sources were too rare to be learnt."""
    sample = take(rows, random.Random(0).sample(range(len(rows)), min(len(rows), 4000)))
    texts = [row[source] for row in sample for source in directions if source in row][:20_000]
    lengths = [len(ids) for ids in tokenizer(texts)["input_ids"]]
    return max(32, int(np.percentile(lengths, 99.5)))


def adapt_model(
    base: SyncMTForConditionalGeneration,
    tokenizer: SyncMTTokenizer,
    directions: Directions,
    freeze_base: bool = False,
    **settings: Any,
) -> Start:
    """Make a copy of `base` that is ready to learn `directions`, which has each source language's targets.

    Args:
        tokenizer: The base's. The tag of each new language is added to it.
        freeze_base: Train only a new fusion, and the embeddings if a language is new.
        settings: The fields of `SyncMTConfig` to change, such as `fusion` and `dropout`.

    Returns:
        The copy and the tokenizer.
    """
    for name, value in settings.items():
        if not name.startswith(ADJUSTABLE) and value != (own := getattr(base.config, name)):
            raise SyncMTError(f"model.{name} is {own} in the base, and cannot be changed.")
    fusion = base.config.fusion
    if fusion in ("attention", "gated") and settings.get("fusion", fusion) != fusion:
        raise SyncMTError(f"The base has {fusion} fusion, whose weights another fusion would lose.")
    if unknown := sorted(set(directions) - set(tokenizer.source_tags or directions)):
        raise SyncMTError(f"The base has no tag for {', '.join(unknown)} as a source language.")
    config = SyncMTConfig.from_dict(base.config.to_dict() | settings)
    config.reads_ahead &= fusion != "none"
    added = [code for code in target_languages(directions) if code not in config.languages]
    _add_languages(config, tokenizer, added)
    if config.directions is not None:
        for source, targets in directions.items():
            config.directions[source] = sorted({*config.directions.get(source, ()), *targets})

    model = base.extended(config)
    for name, weight in model.named_parameters():
        is_new = is_fusion_weight(name) and fusion != config.fusion
        weight.requires_grad = not freeze_base or is_new or (bool(added) and "embedding" in name)
    if added and config.tag_position == "decoder":
        tags = [config.tag(code)[-1] for code in added]
        model.generation_config.suppress_tokens = [*(model.generation_config.suppress_tokens or []), *tags]
    if not any(weight.requires_grad for weight in model.parameters()):
        raise SyncMTError(
            "freeze_base leaves nothing to train: choose a fusion with weights, attention or gated."
        )
    return model, tokenizer


def _add_languages(config: SyncMTConfig, tokenizer: SyncMTTokenizer, codes: Sequence[str]) -> None:
    if not codes:
        return
    if config.decoder_vocab_size is not None:
        raise SyncMTError(
            f"{', '.join(codes)} cannot be added to a base whose two sides have separate vocabularies."
        )
    # A tag in the decoder keeps the start that the base's tags share, such as M2M100's `</s>`.
    start = config.tag(config.codes[0])[:-1] if config.tag_position == "decoder" else []
    tokenizer.add_tokens([language_token(code) for code in codes], special_tokens=True)
    for code in codes:
        config.languages[code] = [*start, tokenizer.convert_tokens_to_ids(language_token(code))]
    config.vocab_size = max(config.vocab_size, *(config.tag(code)[-1] + 1 for code in codes))
