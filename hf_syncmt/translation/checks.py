"""Judging what the model wrote: the warnings that it earns, and whether to search again."""

from collections.abc import Callable
from typing import NamedTuple

from hf_syncmt.languages import base_language
from hf_syncmt.text.capitals import in_capitals, restore_capitals, upper
from hf_syncmt.text.glossary import capitalise_term, insert_terms, missed_terms
from hf_syncmt.text.kinds import Role
from hf_syncmt.text.loops import shorten_loops
from hf_syncmt.text.masking import MASK, MASKS, fill_empty_tags, unmask
from hf_syncmt.text.negation import lacks_negation
from hf_syncmt.text.numbers import changed_numbers, mask_numbers
from hf_syncmt.text.pieces import Piece
from hf_syncmt.text.punctuation import follow_punctuation
from hf_syncmt.text.sentences import Passage, Steering
from hf_syncmt.text.spacing import restore_spaces
from hf_syncmt.translation.plan import Sentence
from hf_syncmt.translation.request import Result, TranslationWarning, WarningCode
from hf_syncmt.translation.search import Decoded


def restore(piece: Piece, output: Decoded, language: str, low_confidence: float) -> Result:
    """A piece's translation into `language`, with all that the model did not see back in place."""
    if not any(map(str.isalnum, output.text)) or len(MASK.findall(output.text)) != len(piece.slots):
        reason = "the model wrote no words, so the source was kept"
        return Result(piece.text, (TranslationWarning(WarningCode.NOT_TRANSLATED, reason),))
    text, empty = fill_empty_tags(shorten_loops(output.text, piece.source.text), piece.slots)
    warnings = [
        TranslationWarning(WarningCode.NUMBER_CHANGED, n) for n in changed_numbers(piece.masked, text)
    ]
    if output.cut_off:
        warnings.append(TranslationWarning(WarningCode.LENGTH_LIMIT, "the translation may be incomplete"))
    if output.log_prob < low_confidence:
        warnings.append(TranslationWarning(WarningCode.LOW_CONFIDENCE))
    warnings += [TranslationWarning(WarningCode.TAGS_MISPLACED, tag) for tag in empty]
    closing = "".join(mask for mask, slot in zip(MASKS, piece.slots, strict=False) if slot.role is Role.CLOSE)
    text = follow_punctuation(text, piece.masked, (piece.language, language), closing)
    if not in_capitals(piece.source.text):  # If it still is, it is an acronym such as OK.
        text = restore_capitals(text, piece.masked, language)
    return Result(unmask(restore_spaces(text, piece.masked), piece.text, piece.slots), tuple(warnings))


class Revision(NamedTuple):
    """A second search of one sentence in one language."""

    passage: Passage  # What is searched.
    settle: Callable[[Result], Result]  # Makes the final result from what that search found.


def revise(sentence: Sentence, target: str, first: Result) -> Revision | None:
    """How to search again, if the first translation lacks a term, a number, a negation or a tag's words.

    What the model chooses itself fits its sentence best, so these are forced only the second time.
    """
    passage, languages = sentence.passage, (sentence.source, target)
    terms = sentence.glossary.find(passage, target) if sentence.glossary else []
    if in_capitals(passage.prose):
        terms = [term._replace(target=upper(term.target, target)) for term in terms]
    lost_terms = missed_terms(terms, first.text)
    lost_numbers = WarningCode.NUMBER_CHANGED in dict(first.warnings)
    lost_negation = lacks_negation(passage.prose, first.text, languages)
    empty_tags = WarningCode.TAGS_MISPLACED in dict(first.warnings)
    if not (lost_terms or lost_numbers or lost_negation or empty_tags):
        return None if terms else _as_heading(passage, target, first)

    def settle(second: Result) -> Result:
        negative = not lacks_negation(passage.prose, second.text, languages)
        text, warnings = second.text, list(second.warnings)
        filled_tags = empty_tags and WarningCode.TAGS_MISPLACED not in dict(second.warnings)
        if not (lost_terms or lost_numbers or (negative and (lost_negation or filled_tags))):
            text, warnings = first.text, list(first.warnings)
        warnings += [TranslationWarning(WarningCode.MISSED_TERM, term) for term in missed_terms(terms, text)]
        if lacks_negation(passage.prose, text, languages):
            warnings.append(TranslationWarning(WarningCode.NEGATION_MISSING, "it may say the opposite"))
        return Result(capitalise_term(text, passage.text, terms), tuple(warnings))

    # There is no third search, so the second keeps all that can be forced.
    forced = mask_numbers(insert_terms(passage, terms), target)
    steering = Steering(target if lost_negation else "", empty_tags)
    return Revision(Passage(forced.text, forced.placeholders, steering), settle)


def _as_heading(passage: Passage, target: str, first: Result) -> Revision | None:
    """A model trained on prose takes a lone "page" for a scrap of a sentence, and makes up the rest."""
    is_word = passage.prose.isalpha() and passage.prose.islower() and len(passage.prose) < 20
    if not is_word or (length := len(first.text.split())) < 3:
        return None

    def settle(second: Result) -> Result:
        if len(second.text.split()) > length - 2:
            return first
        # German nouns keep their capital.
        lower = second.text.istitle() and base_language(target) != "de"
        return Result(second.text.lower() if lower else second.text, second.warnings)

    return Revision(Passage(passage.text.capitalize(), ()), settle)
