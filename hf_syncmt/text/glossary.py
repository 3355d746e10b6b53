"""Glossaries: the term that each language must use for a source term."""

from collections.abc import Mapping
from typing import NamedTuple

import regex

from hf_syncmt.languages import matching_languages
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.kinds import WORD_CHARACTER, Role
from hf_syncmt.text.placeholders import Placeholder
from hf_syncmt.text.sentences import Passage

Entries = Mapping[str, Mapping[str, str]]

# A word, or one character of anything else, so that scripts without spaces match at any character.
_UNIT = regex.compile(rf"{WORD_CHARACTER}++|\S")


class Term(NamedTuple):
    """A source term where it stands in a sentence, and one language's term for it."""

    start: int
    end: int
    source: str
    target: str


class Glossary:
    """Terms match whole words. One in lower case matches any case; one with capitals needs them."""

    def __init__(self, entries: Entries) -> None:
        shape = "a glossary maps each source term to {language: term}"
        if not isinstance(entries, Mapping):
            raise SyncMTError(f"{shape}, or names a table file; got {type(entries).__name__}")
        self._by_first_unit: dict[str, list[tuple[list[str], str, dict[str, str]]]] = {}
        for source, targets in entries.items():
            if not (isinstance(source, str) and source.strip() and isinstance(targets, Mapping)):
                raise SyncMTError(f"{shape}; the entry for {source!r} does not")
            if not all(
                isinstance(code, str) and isinstance(term, str | None) for code, term in targets.items()
            ):
                raise SyncMTError(f"{shape}; the entry for {source!r} holds something other than text")
            terms = {code: " ".join(term.split()) for code, term in targets.items() if term and term.strip()}
            units = _units(source)
            self._by_first_unit.setdefault(units[0].casefold(), []).append((units, source, terms))

    def find(self, sentence: Passage, language: str) -> list[Term]:
        """The terms of `language` in a sentence, in order. Where two overlap, the longer wins."""
        if not self._by_first_unit:
            return []
        # A term may be the whole of a name that would else be kept, such as AutoCorrect.
        fixed = (found for found in sentence.placeholders if not sentence.text[found.start].isalnum())
        words = list(_UNIT.finditer(Passage(sentence.text, fixed).prose.replace("’", "'")))
        candidates = []
        for index, word in enumerate(words):
            for units, source, terms in self._by_first_unit.get(word[0].casefold(), ()):
                run = words[index : index + len(units)]
                splits = any(map(sentence.splits_placeholder, (word.start(), run[-1].end())))
                if not splits and _same_words(units, [found[0] for found in run]):
                    for code in matching_languages(language, tuple(terms))[:1]:
                        candidates.append(Term(word.start(), run[-1].end(), source, terms[code]))
        chosen = []
        taken = bytearray(len(sentence.text))
        for term in sorted(candidates, key=lambda term: (term.start - term.end, term.source.islower())):
            if not any(taken[term.start : term.end]):
                taken[term.start : term.end] = b"\1" * (term.end - term.start)
                chosen.append(term)
        return sorted(chosen)


def _units(text: str) -> list[str]:
    return _UNIT.findall(text.replace("’", "'"))


def _same_words(term: list[str], words: list[str]) -> bool:
    return len(term) == len(words) and all(
        word in (unit, unit.upper()) or (unit.islower() and unit.casefold() == word.casefold())
        for unit, word in zip(term, words, strict=True)
    )


def missed_terms(terms: list[Term], translation: str) -> list[str]:
    """The target terms that the translation uses less often than the source calls for."""
    words = _units(translation) if terms else []
    wanted = [term.target for term in terms]
    missed = []
    for target in dict.fromkeys(wanted):
        units = _units(target)
        uses = sum(_same_words(units, words[index : index + len(units)]) for index in range(len(words)))
        if uses < wanted.count(target):
            missed.append(target)
    return missed


def insert_terms(sentence: Passage, terms: list[Term]) -> Passage:
    """The sentence with the target terms already in it, as placeholders that the search must copy."""
    text = ""
    placeholders = []
    position = 0
    edits = [(term.start, term.end, Role.FREE, "", term.target) for term in terms]
    edits += [(*found, sentence.text[found.start : found.end]) for found in sentence.placeholders]
    for start, end, role, name, written in sorted(edits, key=lambda edit: edit[0]):
        if start < position:  # A name that a term replaces.
            continue
        text += sentence.text[position:start]
        placeholders.append(Placeholder(len(text), len(text) + len(written), role, name))
        text += written
        position = end
    return Passage(text + sentence.text[position:], placeholders)


def capitalise_term(translation: str, source: str, terms: list[Term]) -> str:
    """Start with a capital if the source does and a lower-case term came first. Names such as npm stay."""
    common = tuple(term.target for term in terms if term.target.islower() and term.target != term.source)
    if source[0].isupper() and translation.startswith(common):
        return translation[0].title() + translation[1:]
    return translation
