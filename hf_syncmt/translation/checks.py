"""Judging what the model wrote: the warnings that it earns, and whether to search again."""

from collections.abc import Callable
from typing import NamedTuple

from hf_syncmt.text.glossary import capitalise_term, insert_terms, missed_terms
from hf_syncmt.text.masking import MASK, fill_empty_tags, unmask
from hf_syncmt.text.numbers import changed_numbers
from hf_syncmt.text.pieces import Piece
from hf_syncmt.text.sentences import Passage
from hf_syncmt.translation.constraints import shorten_loops
from hf_syncmt.translation.plan import Sentence
from hf_syncmt.translation.request import Result, TranslationWarning, WarningCode
from hf_syncmt.translation.search import Decoded

# Below this mean log-probability per token, a translation gets a warning.
LOW_CONFIDENCE = -1.0


def restore(piece: Piece, output: Decoded) -> Result:
    """A piece's translation with its placeholders back in place, and its warnings."""
    if not any(map(str.isalnum, output.text)) or len(MASK.findall(output.text)) != len(piece.slots):
        reason = "the model wrote no words, so the source was kept"
        return Result(piece.text, (TranslationWarning(WarningCode.NOT_TRANSLATED, reason),))
    numbers = changed_numbers(piece.source.text, output.text)
    warnings = [TranslationWarning(WarningCode.NUMBER_CHANGED, number) for number in numbers]
    if output.cut_off:
        warnings.append(TranslationWarning(WarningCode.LENGTH_LIMIT, "the translation may be incomplete"))
    if output.log_prob < LOW_CONFIDENCE:
        warnings.append(TranslationWarning(WarningCode.LOW_CONFIDENCE))
    text, empty = fill_empty_tags(shorten_loops(output.text, piece.source.text), piece.slots)
    warnings += [TranslationWarning(WarningCode.TAGS_MISPLACED, tag) for tag in empty]
    return Result(unmask(text, piece.text, piece.slots), tuple(warnings))


class Revision(NamedTuple):
    """A second search of one sentence in one language."""

    passage: Passage  # What is searched.
    settle: Callable[[Result], Result]  # Makes the final result from what that search found.


def revise(sentence: Sentence, target: str, first: Result) -> Revision | None:
    """How to search again, if the first translation falls short.

    A term that the model chooses itself fits its sentence best, so terms are forced only the second time.
    """
    terms = sentence.glossary.find(sentence.passage, target) if sentence.glossary else []
    if not missed_terms(terms, first.text):
        return None

    def settle(second: Result) -> Result:
        missed = (TranslationWarning(WarningCode.MISSED_TERM, t) for t in missed_terms(terms, second.text))
        return Result(capitalise_term(second.text, sentence.passage.text, terms), (*second.warnings, *missed))

    return Revision(insert_terms(sentence.passage, terms), settle)
