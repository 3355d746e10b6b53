"""Keeping only some of a model's languages, and the part of its vocabulary that they need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import regex
from langcodes.data_dicts import LIKELY_SUBTAGS

from hf_syncmt.convert.architecture import Weights
from hf_syncmt.convert.lexicon import Lexicon
from hf_syncmt.convert.vocabulary import Vocabulary
from hf_syncmt.languages import matching_languages, parse, resolve_language, script_of
from hf_syncmt.model.errors import SyncMTError

# Each language's sample text, by any spelling of its code. It may be read twice, once for each side.
Texts = Mapping[str, Iterable[str | None]]

# The writing systems that are not one script of Unicode.
UNICODE_SCRIPTS = {"Jpan": "Hani Hira Kana", "Kore": "Hang Hani", "Hans": "Hani", "Hant": "Hani"}
# Characters stay, so that no text gains an unknown token. So do bytes, and the stand-ins for placeholders.
ATOM = regex.compile(r".|<0x[0-9A-F]{2}>|▁[A-Z]", regex.DOTALL)
# A corpus misses words, and any language quotes names in Latin letters: this share of such pieces stays.
COMMONEST = 0.1


@dataclass
class Trim:
    """The original ids that stay on each side; a piece's new id is its place in the list."""

    source: list[int]
    target: list[int]

    def cut(self, weights: Weights) -> None:
        weights["embedding.weight"] = weights["embedding.weight"][self.source]
        for name in weights.keys() & {"target_embedding.weight", "lm_head.weight", "logits_bias"}:
            weights[name] = weights[name][self.target]


def trim_lexicon(
    lexicon: Lexicon, languages: Sequence[str], texts: Texts, reserved: Iterable[int]
) -> tuple[Lexicon, Trim]:
    """`reserved` are the target ids that the search needs, such as EOS."""
    lexicon = _keep_languages(lexicon, languages)
    source, target = lexicon.sides
    source_ids = _needed(source, list(lexicon.directions or lexicon.tags), texts)
    source_ids |= {source.pieces.index(token) for token in lexicon.source_tags.values()}
    special = {target.pieces[index] for index in reserved}
    source_ids |= {index for index, piece in enumerate(source.pieces) if piece in special}
    target_ids = set(reserved)
    if lexicon.target or lexicon.directions:
        target_ids |= _needed(target, list(lexicon.tags), texts)
    tag_ids = {index for tag in lexicon.tags.values() for index in tag}
    (source_ids if lexicon.tag_position == "source" else target_ids).update(tag_ids)
    if source.pieces == target.pieces:
        source_ids = target_ids = source_ids | target_ids
    trim = Trim(sorted(source_ids), sorted(target_ids))
    order = trim.source if lexicon.tag_position == "source" else trim.target
    return replace(
        lexicon,
        source=source.only(trim.source),
        target=lexicon.target and target.only(trim.target),
        tags={code: [order.index(index) for index in tag] for code, tag in lexicon.tags.items()},
    ), trim


def _keep_languages(lexicon: Lexicon, languages: Sequence[str]) -> Lexicon:
    def named(choices: Iterable[str]) -> list[str]:
        codes = tuple(choices)
        return sorted(
            {resolve_language(code, codes) for code in languages if matching_languages(code, codes)}
        )

    sources = tuple(lexicon.directions or lexicon.tags)
    for code in languages:
        if not matching_languages(code, sources):
            resolve_language(code, sorted({*sources, *lexicon.tags}))  # Its error lists the choices.
    targets = named(lexicon.tags)
    if not targets or (lexicon.directions is None and len(targets) < 2):
        raise SyncMTError(
            f"{', '.join(languages)} leaves nothing to translate: name the source and the target languages."
        )
    directions = None
    if lexicon.directions is not None:
        directions = {
            source: [code for code in lexicon.directions[source] if code in targets]
            for source in named(sources) or sources
        }
    return replace(
        lexicon,
        tags={code: lexicon.tags[code] for code in targets},
        directions=directions,
        source_tags={
            code: tag for code, tag in lexicon.source_tags.items() if code in (directions or targets)
        },
    )


def _needed(vocabulary: Vocabulary, languages: list[str], texts: Texts) -> set[int]:
    """What the languages' texts use; for a language without text, everything in its script."""
    pieces = vocabulary.pieces
    needed = {index for index, piece in enumerate(pieces) if ATOM.fullmatch(piece)}
    needed |= {pieces.index(token) for token in [vocabulary.unknown, *(t.content for t in vocabulary.added)]}
    # SentencePiece numbers its pieces from the commonest to the rarest.
    familiar = _in_scripts(vocabulary, [*languages, "en"])
    needed.update(familiar[: int(len(familiar) * COMMONEST)])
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
    return _with_parts(vocabulary, needed)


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


def _with_parts(vocabulary: Vocabulary, needed: set[int]) -> set[int]:
    """Byte-pair encoding reaches a piece only through the pieces that it is merged from."""
    kept = {vocabulary.pieces[index] for index in needed}
    for left, right in sorted(vocabulary.merges, key=lambda pair: -len(pair[0] + pair[1])):
        if left + right in kept:
            kept.update((left, right))
    return {index for index, piece in enumerate(vocabulary.pieces) if piece in kept}
