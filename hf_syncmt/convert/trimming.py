"""Keeping only some of a model's languages, and the part of its vocabulary that they need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import regex
from langcodes.data_dicts import LIKELY_SUBTAGS

from hf_syncmt.convert.architecture import Weights
from hf_syncmt.convert.tokenizer_spec import TokenizerSpec
from hf_syncmt.convert.vocabulary import Vocabulary
from hf_syncmt.languages import matching_languages, parse, resolve_language, script_of
from hf_syncmt.model.errors import SyncMTError

# Each language's sample text, by any spelling of its code. It may be read twice, once for each side.
Texts = Mapping[str, Iterable[str | None]]

# The writing systems that are not one script of Unicode.
UNICODE_SCRIPTS = {"Jpan": "Hani Hira Kana", "Kore": "Hang Hani", "Hans": "Hani", "Hant": "Hani"}
# Characters stay, so that no text gains an unknown token. So do bytes, and the stand-ins for placeholders.
ALWAYS_KEPT = regex.compile(r".|<0x[0-9A-F]{2}>|▁[A-Z]", regex.DOTALL)
# A corpus misses words, and any language quotes names in Latin letters: this share of such pieces stays.
COMMON_SHARE = 0.1


@dataclass
class KeptIds:
    """The original ids that stay on each side; a piece's new id is its place in the list."""

    source: list[int]
    target: list[int]

    def apply(self, weights: Weights) -> None:
        weights["embedding.weight"] = weights["embedding.weight"][self.source]
        for name in weights.keys() & {"target_embedding.weight", "lm_head.weight", "logits_bias"}:
            weights[name] = weights[name][self.target]


def trim_vocabulary(
    spec: TokenizerSpec, languages: Sequence[str], texts: Texts, reserved: Iterable[int]
) -> tuple[TokenizerSpec, KeptIds]:
    """Return `spec` with only `languages`, and the ids kept. `reserved` target ids, such as EOS, stay."""
    spec = _keep_languages(spec, languages)
    source, target = spec.sides
    source_ids = _needed_ids(source, list(spec.directions or spec.tags), texts)
    source_ids |= {source.pieces.index(token) for token in spec.source_tags.values()}
    special = {target.pieces[index] for index in reserved}
    source_ids |= {index for index, piece in enumerate(source.pieces) if piece in special}
    target_ids = set(reserved)
    if spec.target or spec.directions:
        target_ids |= _needed_ids(target, list(spec.tags), texts)
    tag_ids = {index for tag in spec.tags.values() for index in tag}
    (source_ids if spec.tag_position == "source" else target_ids).update(tag_ids)
    if source.pieces == target.pieces:
        source_ids = target_ids = source_ids | target_ids
    kept = KeptIds(sorted(source_ids), sorted(target_ids))
    order = kept.source if spec.tag_position == "source" else kept.target
    tags = {code: [order.index(index) for index in tag] for code, tag in spec.tags.items()}
    own_target = target.only(kept.target) if spec.target else None
    return replace(spec, source=source.only(kept.source), target=own_target, tags=tags), kept


def _keep_languages(spec: TokenizerSpec, languages: Sequence[str]) -> TokenizerSpec:
    def named(choices: Iterable[str]) -> list[str]:
        codes = tuple(choices)
        found = {resolve_language(code, codes) for code in languages if matching_languages(code, codes)}
        return sorted(found)

    sources = tuple(spec.directions or spec.tags)
    for code in languages:
        if not matching_languages(code, sources):
            resolve_language(code, sorted({*sources, *spec.tags}))  # Its error lists the choices.
    targets = named(spec.tags)
    if not targets or (spec.directions is None and len(targets) < 2):
        raise SyncMTError(
            f"{', '.join(languages)} alone leaves nothing to translate. Name the source and target languages."
        )
    directions = None
    if spec.directions is not None:
        directions = {
            source: [code for code in spec.directions[source] if code in targets]
            for source in named(sources) or sources
        }
    return replace(
        spec,
        tags={code: spec.tags[code] for code in targets},
        directions=directions,
        source_tags={code: tag for code, tag in spec.source_tags.items() if code in (directions or targets)},
    )


def _needed_ids(vocabulary: Vocabulary, languages: list[str], texts: Texts) -> set[int]:
    """What the languages' texts use; for a language without text, everything in its script."""
    pieces = vocabulary.pieces
    needed = {index for index, piece in enumerate(pieces) if ALWAYS_KEPT.fullmatch(piece)}
    needed |= {pieces.index(token) for token in [vocabulary.unknown, *(t.content for t in vocabulary.added)]}
    # SentencePiece numbers its pieces from the commonest to the rarest.
    familiar = _in_scripts(vocabulary, [*languages, "en"])
    needed.update(familiar[: int(len(familiar) * COMMON_SHARE)])
    unseen = set(languages)
    backend = vocabulary.backend() if texts else None
    for code, column in texts.items():
        if backend and (matches := matching_languages(code, tuple(languages))):
            lines = filter(None, column)
            while batch := list(islice(lines, 1000)):
                unseen.difference_update(matches)
                needed.update(*(encoding.ids for encoding in backend.encode_batch_fast(batch)))
    if unseen:
        needed.update(_in_scripts(vocabulary, unseen))
    # A character that has no id of its own can be spelt only by the pieces that it is part of.
    unspelt = {piece for piece in vocabulary.merge_only if len(piece) == 1}
    kept = vocabulary.with_merge_parts(
        piece for index, piece in enumerate(pieces) if index in needed or not unspelt.isdisjoint(piece)
    )
    return {index for index, piece in enumerate(pieces) if piece in kept}


def _in_scripts(vocabulary: Vocabulary, languages: Iterable[str]) -> list[int]:
    """The ordinary pieces that have no letter of any other script."""
    ordinary = [index for index, piece in enumerate(vocabulary.pieces) if piece not in vocabulary.special]
    scripts = {"Zyyy", "Zinh"}  # Common to all, or inherited from the letter before.
    for code in languages:
        language = parse(code)
        if not language or not (language.script or language.language in LIKELY_SUBTAGS):
            return ordinary  # A group of languages, which may be written in anything.
        scripts.update(UNICODE_SCRIPTS.get(script_of(code), script_of(code)).split())
    own = "".join(rf"\p{{Script_Extensions={script}}}" for script in sorted(scripts))
    foreign = regex.compile(rf"(?![{own}])[\p{{L}}\p{{M}}]")
    return [index for index in ordinary if not foreign.search(vocabulary.pieces[index])]
