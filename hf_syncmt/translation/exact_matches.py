"""Finding the approved translations that can be reused for a request as they are."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from hf_syncmt.languages import same_language, spelling_of
from hf_syncmt.memory import Match, MemoryEntry
from hf_syncmt.memory.index import MemoryIndex
from hf_syncmt.memory.retrieval import same_words
from hf_syncmt.text.checks import broken_placeholders
from hf_syncmt.text.glossary import missed_terms
from hf_syncmt.text.kinds import Role
from hf_syncmt.text.masking import find_slots, locate_slots, put_masks
from hf_syncmt.text.placeholders import find_placeholders
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.syntax import Syntax, name_spans, protected_spans
from hf_syncmt.translation.request import Request, Result, TranslationWarning, WarningCode
from hf_syncmt.translation.scoring import score_translations

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator


def exact_matches(translator: "Translator", requests: Sequence[Request]) -> list[dict[str, Result]]:
    """What each request can reuse: in its targets, and in other languages that the model can read."""
    config = translator.config
    readable = list(config.languages) if config.fusion != "none" else []
    found = [_candidates(request, translator.indexes(request), readable) for request in requests]
    chosen = [{language: own[0] for language, own in row.items() if len(own) == 1} for row in found]
    disputed = [
        (number, target, row[target])
        for number, (request, row) in enumerate(zip(requests, found, strict=True))
        for target in request.targets
        if len(row.get(target, ())) > 1
    ]
    trials = (replace(requests[n], given={target: each.text}) for n, target, own in disputed for each in own)
    scores = iter(score_translations(translator, trials))
    for number, target, own in disputed:
        likelihoods = [next(scores)[target] for _ in own]
        best = own.pop(likelihoods.index(max(likelihoods)))
        others = ", ".join(repr(each.text) for each in own)
        warning = TranslationWarning(WarningCode.MEMORY_CONFLICT, f"the memory also has {others}")
        chosen[number][target] = replace(best, warnings=(warning,))
    return chosen


def _candidates(
    request: Request, indexes: Sequence[MemoryIndex], readable: list[str]
) -> dict[str, list[Result]]:
    """For each language that has any, the different translations from the closest context."""
    if not (indexes and request.text.strip()):
        return {}
    if not (found := same_words(indexes, request.text, {*request.targets, *readable})):
        return {}
    given = [language for language, text in request.given.items() if text.strip()]
    candidates = {t: _usable(request, t, found.pop(t, [])) for t in request.targets}
    if not all(own or spelling_of(target, given) for target, own in candidates.items()):
        candidates |= {code: _usable(request, code, found[code]) for code in sorted(found)}
    return {language: own for language, own in candidates.items() if not spelling_of(language, given)}


def _usable(request: Request, language: str, entries: list[MemoryEntry]) -> list[Result]:
    """Of the entries that keep all that a translation must, those from the closest context."""

    def closeness(entry: MemoryEntry) -> tuple[bool, ...]:
        same_key = bool(request.key) and request.key == entry.key
        return same_language(language, entry.language), _same_context(request, entry), same_key

    def is_sound(translation: str) -> bool:
        terms = request.glossary.find(Reading(source, syntax).passage, language) if request.glossary else []
        lacks_term = terms and missed_terms(terms, Reading(translation, syntax).passage.text)
        kept = [*protected_spans(source, syntax), *name_spans(source, syntax)]
        changes_protected = any(source[start:end] not in translation for start, end in kept)
        return not (lacks_term or changes_protected or broken_placeholders(source, translation, syntax))

    syntax, (before, source, after) = request.syntax, request.text.partition(request.text.strip())
    for (own_language, own_context, _), tied in groupby(
        sorted(entries, key=closeness, reverse=True), closeness
    ):
        texts: dict[str, MemoryEntry] = {}
        for entry in dict.fromkeys(tied):
            if (text := _with_placeholders_of(source, entry, syntax)) and is_sound(text):
                texts.setdefault(before + text + after, entry)
        if texts:
            review = len(texts) > 1 or not (own_language and own_context)
            return [
                Result(
                    text, match=Match("exact", entry.source, entry.translation, 1.0, entry.context, review)
                )
                for text, entry in texts.items()
            ]
    return []


def _same_context(request: Request, entry: MemoryEntry) -> bool:
    """A key stands in for a missing context, but not against an entry that has neither."""
    return (entry.context or entry.key) in (request.context, request.context or request.key)


def _with_placeholders_of(text: str, entry: MemoryEntry, syntax: Syntax) -> str | None:
    """The entry's translation with the placeholders of `text`; None if its source differs in more."""
    source, translation = entry.source.strip(), entry.translation.strip()
    if source == text:
        return translation
    old, new = (find_slots(each, find_placeholders(each, syntax, literals=False)) for each in (source, text))
    skeletons = {
        unicodedata.normalize("NFC", put_masks(each, [(slot.start, slot.end) for slot in slots]))
        for each, slots in ((source, old), (text, new))
    }
    if len(skeletons) > 1 or len(old) != len(new) or None in (spans := locate_slots(translation, old)):
        return None
    places = sorted((span, slot) for slot, span in enumerate(spans) if span)
    in_order = [slot for _, slot in places if new[slot].role is Role.ORDERED]
    if in_order != sorted(in_order):
        return None
    for (start, end), slot in reversed(places):
        translation = translation[:start] + new[slot].text + translation[end:]
    return translation
