"""Translating sentences: from pieces to searches and back, with a second search for missed glossary terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from hf_syncmt.text.glossary import Glossary, capitalise_term, insert_terms, missed_terms
from hf_syncmt.text.masking import MASK, fill_empty_tags, unmask
from hf_syncmt.text.numbers import changed_numbers
from hf_syncmt.text.pieces import Piece, PieceCutter
from hf_syncmt.text.sentences import Passage, join
from hf_syncmt.translation.constraints import Source, shorten_loops

# Below this mean log-probability per token, a translation gets a warning.
LOW_CONFIDENCE = -1.0

Given = tuple[tuple[str, str], ...]  # (the model's language code, text)


class Job(NamedTuple):
    """One sentence to translate. Equal jobs are done once."""

    sentence: Passage
    targets: tuple[str, ...]  # as the caller spelt them
    given: Given


class Request(NamedTuple):
    """One row of a search. Equal requests, such as "Open %1" and "Open %2", are searched once."""

    source: Source
    targets: tuple[str, ...]  # the model's codes
    given: Given


class Output(NamedTuple):
    """One language's answer to a request."""

    text: str  # with masks
    log_prob: float
    cut_off: bool


class Translation(NamedTuple):
    text: str
    warnings: list[str]


Search = Callable[[list[Request]], list[dict[str, Output]]]


class Translator:
    """The work of one call of the pipeline. `codes` maps the caller's language codes to the model's."""

    def __init__(
        self, cutter: PieceCutter, search: Search, codes: Mapping[str, str], glossary: Glossary
    ) -> None:
        self.cutter = cutter
        self.search = search
        self.codes = codes
        self.glossary = glossary

    def translate(self, jobs: Iterable[Job]) -> dict[Job, dict[str, Translation]]:
        # A term that the model chooses itself fits its sentence best, so it gets that chance first.
        results = self._translate({job: dict.fromkeys(job.targets, job.sentence) for job in jobs})
        unmet = {
            (job, target): terms
            for job, translations in results.items()
            for target, translation in translations.items()
            if missed_terms(terms := self.glossary.find(job.sentence, target), translation.text)
        }
        retries: dict[Job, dict[str, Passage]] = {}
        for (job, target), terms in unmet.items():
            retries.setdefault(job, {})[target] = insert_terms(job.sentence, terms)
        for job, translations in self._translate(retries).items():
            for target, (text, warnings) in translations.items():
                terms = unmet[job, target]
                warnings += [f"missed term: {term}" for term in missed_terms(terms, text)]
                results[job][target] = Translation(capitalise_term(text, job.sentence.text, terms), warnings)
        return results

    def _translate(self, jobs: dict[Job, dict[str, Passage]]) -> dict[Job, dict[str, Translation]]:
        """Translate each language's own version of each job's sentence."""
        cut = cache(self.cutter.cut)
        plans = {
            job: self._requests({target: cut(version) for target, version in versions.items()}, job.given)
            for job, versions in jobs.items()
        }
        requests = list(
            dict.fromkeys(row for plan in plans.values() for rows in plan.values() for row in rows)
        )
        outputs = dict(zip(requests, self.search(requests), strict=True))
        results: dict[Job, dict[str, Translation]] = {job: {} for job in jobs}
        for job, plan in plans.items():
            for target, rows in plan.items():
                version = jobs[job][target]
                pieces = cut(version)
                done = [
                    _restore(piece, outputs[row][self.codes[target]])
                    for piece, row in zip(pieces, rows, strict=True)
                ]
                text = join(
                    version.text, [piece.span for piece in pieces], [part.text for part in done], target
                )
                results[job][target] = Translation(
                    text, [warning for part in done for warning in part.warnings]
                )
        return results

    def _requests(self, pieces: dict[str, list[Piece]], given: Given) -> dict[str, list[Request]]:
        """Each language's requests. The languages that read the same masked sentence share a search."""
        groups: dict[tuple[Source, ...], list[str]] = {}
        for target, own in pieces.items():
            groups.setdefault(tuple(piece.source for piece in own), []).append(target)
        requests = {}
        for sources, targets in groups.items():
            codes = tuple(dict.fromkeys(self.codes[target] for target in targets))
            guides = self._guides(pieces[targets[0]], given)
            rows = [Request(source, codes, guides) for source in sources]
            requests.update(dict.fromkeys(targets, rows))
        return requests

    def _guides(self, pieces: Sequence[Piece], given: Given) -> Given:
        if len(pieces) != 1:  # Nothing says where a given translation would have to be cut.
            return ()
        return tuple(
            (code, masked) for code, text in given if (masked := self.cutter.mask_given(text, pieces[0]))
        )


def _restore(piece: Piece, output: Output) -> Translation:
    prose = MASK.sub(" ", output.text)
    if not any(map(str.isalnum, prose)) or len(MASK.findall(output.text)) != len(piece.slots):
        return Translation(piece.text, ["not translated: the model wrote no words, so the source was kept"])
    warnings = [f"number changed: {number}" for number in changed_numbers(piece.source.text, output.text)]
    if output.cut_off:
        warnings.append("length limit: the translation may be incomplete")
    if output.log_prob < LOW_CONFIDENCE:
        warnings.append("low confidence")
    text, empty = fill_empty_tags(shorten_loops(output.text, piece.source.text), piece.slots)
    warnings += [f"tags misplaced: {tag}" for tag in empty]
    return Translation(unmask(text, piece.text, piece.slots), warnings)
