"""Reads a pretrained model's vocabularies, languages and language tags from its tokenizer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from huggingface_hub.repocard import metadata_load
from tokenizers import AddedToken
from transformers import M2M100Tokenizer, MarianTokenizer
from transformers.utils import cached_file

from hf_syncmt.convert.vocabulary import Vocabulary
from hf_syncmt.languages import is_language, parse
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.tokenization import SyncMTTokenizer

# A language, script and region. MADLAD has control tokens that look much the same, such as <2en_xx_simple>.
MADLAD_TAG = r"<2([a-z]{2,3}(?:_[A-Z][a-z]{3})?(?:_[A-Z]{2})?)>"


@dataclass
class TokenizerSpec:
    """What a `SyncMTTokenizer` and the language fields of a `SyncMTConfig` are built from."""

    source: Vocabulary
    tags: dict[str, list[int]]  # For each target language.
    tag_position: str
    target: Vocabulary | None = None  # If targets have a vocabulary of their own.
    directions: dict[str, list[str]] | None = None
    source_tags: dict[str, str] = field(default_factory=dict)

    @property
    def sides(self) -> tuple[Vocabulary, Vocabulary]:
        return self.source, self.target or self.source

    def tokenizer(self, config: Any) -> SyncMTTokenizer:
        target, size = self.sides[1], len(self.source.pieces)
        return SyncMTTokenizer(
            tokenizer_object=self.source.backend(),
            target_backend=self.target.backend() if self.target else None,
            source_tags=self.source_tags,
            src_lang=config.default_source if self.source_tags else None,
            pad_token=target.pieces[config.pad_token_id],
            eos_token=target.pieces[config.eos_token_id],
            unk_token=self.source.unknown,
            merge_only=(size, size + len(self.source.merge_only)),
        )


def read_tokenizer_spec(name: str, config: Any, tokenizer: Any) -> TokenizerSpec:
    """Describe the model `name`, given Transformers' own config and tokenizer for it."""
    if isinstance(tokenizer, MarianTokenizer):
        spec = _marian(name, tokenizer)
    elif isinstance(tokenizer, M2M100Tokenizer):
        spec = _m2m100(config, tokenizer)
    elif config.model_type == "t5":
        spec = _t5(name, config, tokenizer)
    else:
        spec = _nllb_or_mbart(name, tokenizer)
    for side in spec.sides:
        side.special |= set(tokenizer.all_special_tokens) & set(side.pieces)
    return spec


def _m2m100(config: Any, tokenizer: Any) -> TokenizerSpec:
    ids = tokenizer.get_vocab() | tokenizer.lang_token_to_id
    vocabulary = _sentencepiece(tokenizer, tokenizer.sp_model, ids, config.vocab_size)
    return _tagged_on_both_sides(vocabulary, tokenizer.lang_code_to_token, tokenizer.eos_token_id)


def _nllb_or_mbart(name: str, tokenizer: Any) -> TokenizerSpec:
    pattern = r"([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})"
    tokens = _language_tokens(pattern, tokenizer.get_vocab())
    if tokenizer.convert_ids_to_tokens(tokenizer("a")["input_ids"][0]) not in tokens:
        raise SyncMTError(
            f"{name} cannot be converted: its tokenizer does not start the source text with a language "
            "tag, as the tokenizers of NLLB and mBART-50 do."
        )
    vocabulary = Vocabulary.from_backend(tokenizer.backend_tokenizer, tokenizer.unk_token)
    spec = _tagged_on_both_sides(vocabulary, tokens, tokenizer.eos_token_id)
    # Nothing but its name tells that an mBART-50 was trained only from or only into English.
    others = sorted(tokens.keys() - {"en_XX"})
    if "mbart-large-50-one-to-many" in name:
        spec.directions = {"en_XX": others}
    elif "mbart-large-50-many-to-one" in name:
        spec.tags, spec.directions = {"en_XX": spec.tags["en_XX"]}, {code: ["en_XX"] for code in others}
    return spec


def _tagged_on_both_sides(vocabulary: Vocabulary, tokens: dict[str, str], eos: int) -> TokenizerSpec:
    vocabulary.special |= set(tokens.values())
    ids = {piece: index for index, piece in enumerate(vocabulary.pieces)}
    tags = {code: [eos, ids[token]] for code, token in tokens.items()}
    return TokenizerSpec(vocabulary, tags, "decoder", source_tags=dict(tokens))


def _t5(name: str, config: Any, tokenizer: Any) -> TokenizerSpec:
    vocabulary = Vocabulary.from_backend(tokenizer.backend_tokenizer, tokenizer.unk_token)
    vocabulary.special |= {piece for piece in vocabulary.pieces if re.fullmatch(r"<2[\w-]+>", piece)}
    prefixes = _language_tokens(MADLAD_TAG, vocabulary.pieces)
    directions = None
    if not prefixes:
        tasks = translation_tasks(config)
        if len({source for source, _ in tasks}) != 1:
            raise SyncMTError(
                f"{name} cannot be converted: it has neither <2xx> language tags nor translation prefixes "
                "for a single source language in the task_specific_params of its config.json."
            )
        prefixes = {target: task["prefix"] for (_, target), task in tasks.items()}
        directions = {source: sorted(prefixes) for source, _ in tasks}
    tags = {code: tokenizer.encode(text.strip(), add_special_tokens=False) for code, text in prefixes.items()}
    return TokenizerSpec(vocabulary, tags, "source", directions=directions)


def translation_tasks(config: Any) -> dict[tuple[str, str], dict[str, Any]]:
    """T5's prefix and search settings for each pair of languages."""
    return {
        (pair[1], pair[2]): task
        for name, task in (getattr(config, "task_specific_params", None) or {}).items()
        if (pair := re.fullmatch(r"translation_(\w+?)_to_(\w+)", name)) and "prefix" in task
    }


def _marian(name: str, tokenizer: Any) -> TokenizerSpec:
    ids = tokenizer.get_vocab()
    source = _sentencepiece(tokenizer, tokenizer.spm_source, ids)
    target_ids = tokenizer.target_encoder if tokenizer.separate_vocabs else ids
    target = _sentencepiece(tokenizer, tokenizer.spm_target, target_ids)
    tokens = _language_tokens(r">>(.+)<<", ids)
    source.special |= set(tokens.values())
    target.special |= set(tokens.values()) & set(target.pieces)
    if not tokenizer.source_lang or not (tokens or tokenizer.target_lang):
        raise SyncMTError(
            f"{name} does not name its languages. Set source_lang and target_lang in tokenizer_config.json."
        )
    tags = {code: [ids[token]] for code, token in tokens.items()} or {tokenizer.target_lang: []}
    sources = tokenizer.source_lang.split("+")
    if not all((language := parse(code)) and len(str(language.language)) == 2 for code in sources):
        # It may be a group such as "mul" or "ROMANCE", whose members only the card lists.
        only_target = None if tokens else parse(tokenizer.target_lang)
        known = [only_target, *map(parse, sources)]
        sources += [code for code in _card_languages(name) if parse(code) not in known]
    if parse("zh") in (languages := [*map(parse, sources)]) and parse("zh_Hant") not in languages:
        sources.append("zh_Hant")  # OPUS-MT reads Chinese in both scripts.
    return TokenizerSpec(source, tags, "source", target, {code: sorted(tags) for code in sources})


def _card_languages(name: str) -> list[str]:
    card = cached_file(name, "README.md", _raise_exceptions_for_missing_entries=False)
    codes = ((card and metadata_load(card)) or {}).get("language") or []
    # YAML reads Norwegian's bare `no` as false.
    codes = ["no" if code is False else code for code in (codes if isinstance(codes, list) else [codes])]
    return [code for code in codes if is_language(code)]


def _sentencepiece(tokenizer: Any, processor: Any, ids: Mapping[str, int], size: int = 0) -> Vocabulary:
    vocabulary = Vocabulary.from_sentencepiece(processor, ids, tokenizer.unk_token, size)
    added = [token for token in tokenizer.added_tokens_decoder.values() if not token.special]
    vocabulary.added = [
        AddedToken(token.content, normalized=False) for token in added if token.content in ids
    ]
    return vocabulary


def _language_tokens(pattern: str, pieces: Iterable[str]) -> dict[str, str]:
    """The pieces that match, by the code in the pattern's group."""
    return {found[1]: found[0] for found in map(re.compile(pattern).fullmatch, sorted(pieces)) if found}
