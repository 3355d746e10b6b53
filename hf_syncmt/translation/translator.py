"""The one way from requests to the search and back."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from hf_syncmt.languages import resolve_language
from hf_syncmt.memory.index import MemoryIndex
from hf_syncmt.text.pieces import Piece, PieceCutter
from hf_syncmt.text.sentences import Passage
from hf_syncmt.translation.checks import restore, revise
from hf_syncmt.translation.exact_matches import exact_matches
from hf_syncmt.translation.near_matches import NearMatches, NearMatchFinder, closest_match
from hf_syncmt.translation.plan import Sentence, TextPlan, join_results
from hf_syncmt.translation.request import Request, Result
from hf_syncmt.translation.search import Decoded, Query, Searcher
from hf_syncmt.translation.tag_projection import project_tags

Versions = dict[Sentence, dict[str, Passage]]  # What is searched, for each sentence and target.
Results = dict[Sentence, dict[str, Result]]


class Translator:
    """Translates requests with one model. The pipeline, the file commands and the server are its clients.

    Args:
        engine: A model from `for_inference()`.
        tokenizer: Its tokenizer.
        options: Defaults for every call: `batch_size`, and the settings of `generate`, such as `num_beams`.
    """

    def __init__(self, engine: Any, tokenizer: Any, **options: Any) -> None:
        self.config, self.options = engine.config, options
        self.searcher = searcher = Searcher(engine, tokenizer)
        self.default_source = self.config.default_source
        self.cutter = cache(lambda source: PieceCutter(searcher.table, source, searcher.max_length))
        self.finder = cache(lambda source: NearMatchFinder(tokenizer, self.cutter(source), self.target_code))

    def source_code(self, language: str | None) -> str:
        """The model's code for a language that it reads, or its default source. Raises `SyncMTError`."""
        return resolve_language(language, self.config.source_languages) if language else self.default_source

    def target_code(self, language: str) -> str:
        """The model's code for a language that it writes. Raises `SyncMTError`."""
        return resolve_language(language, self.config.codes)

    def indexes(self, request: Request) -> list[MemoryIndex]:
        """The request's memory, indexed for its source language."""
        return request.memory.indexes(request.source or self.default_source) if request.memory else []

    def translate(self, requests: Iterable[Request], **options: Any) -> list[dict[str, Result]]:
        """Translate requests in shared batches. None of them steers another's translation.

        Args:
            requests: Each has its own languages, given translations, glossary and memory.
            options: Override the defaults for this call.

        Returns:
            For each request, a result for each of its targets, spelt and ordered as they were asked for.
        """
        options = self.options | options
        requests = list(requests)
        plans = [
            TextPlan(request, self.source_code(request.source), self.config, reused)
            for request, reused in zip(requests, exact_matches(self, requests), strict=True)
        ]
        sentences = {sentence: plan.request for plan in plans for sentence in plan.sentences}
        near = {s: self.finder(s.source).find(s, self.indexes(request)) for s, request in sentences.items()}
        results = self._search({s: dict.fromkeys(s.targets, s.passage) for s in sentences}, near, options)
        self._revise(results, near, options)
        return [_with_closest_matches(plan.assemble(results), plan, near) for plan in plans]

    def _revise(self, results: Results, near: dict[Sentence, NearMatches], options: dict[str, Any]) -> None:
        """Search again for each of `results` that falls short, and put the outcome in its place."""
        revisions = {
            sentence: {t: revision for t, first in own.items() if (revision := revise(sentence, t, first))}
            for sentence, own in results.items()
        }
        again = {s: {t: each.passage for t, each in own.items()} for s, own in revisions.items() if own}
        for sentence, own in self._search(again, near, options).items():
            results[sentence] |= {t: revisions[sentence][t].settle(second) for t, second in own.items()}

    def _search(
        self, versions: Versions, near: dict[Sentence, NearMatches], options: dict[str, Any]
    ) -> Results:
        """Translate each target's own version of each sentence.

        A near match that dragged a translation into its own is removed from `near`, and the search repeated.
        """
        rows = {sentence: self._queries(sentence, own, near[sentence]) for sentence, own in versions.items()}
        queries = (query for own in rows.values() for pieces in own.values() for _, query in pieces)
        outputs = self.searcher.search(queries, options)
        results: Results = {sentence: {} for sentence in versions}
        again: Versions = {}
        for sentence, own in rows.items():
            for target, pieces in own.items():
                code = self.target_code(target)
                parts = [self._restore(piece, outputs[query][code], code) for piece, query in pieces]
                spans = [piece.span for piece, _ in pieces]
                version, matches = versions[sentence][target], near[sentence].get(target, [])
                results[sentence][target] = result = join_results(version.text, spans, parts, target)
                kept = [match for match in matches if not match.dragged(sentence.passage.text, result.text)]
                if len(kept) < len(matches):
                    near[sentence][target] = kept
                    again.setdefault(sentence, {})[target] = version
        for sentence, second in self._search(again, near, options).items() if again else ():
            results[sentence] |= second
        return results

    def _restore(self, piece: Piece, output: Decoded, code: str) -> Result:
        tagged = project_tags(self.searcher, piece, output, code)
        return restore(piece, tagged, code, self.config.low_confidence)

    def _queries(
        self, sentence: Sentence, versions: dict[str, Passage], near: NearMatches
    ) -> dict[str, list[tuple[Piece, Query]]]:
        """Each target's pieces and their queries. Targets that read the same masked text share a search."""
        cutter = self.cutter(sentence.source)
        cuts = {version: cutter.cut(version) for version in set(versions.values())}
        groups: dict[tuple[Any, ...], list[str]] = {}
        # pt_BR and pt_PT may be one language to the model, and yet have their own near matches.
        variants: dict[str, dict[tuple[Any, ...], int]] = {}
        for target, version in versions.items():
            seen = variants.setdefault(self.target_code(target), {})
            variant = seen.setdefault(tuple(match.example for match in near.get(target, ())), len(seen))
            groups.setdefault((variant, *(piece.source for piece in cuts[version])), []).append(target)
        rows: dict[str, list[tuple[Piece, Query]]] = {}
        for (_, *sources), targets in groups.items():
            codes = tuple(dict.fromkeys(map(self.target_code, targets)))
            pieces = cuts[versions[targets[0]]]
            # Nothing says where a given translation would have to be cut.
            given = sentence.guides if len(pieces) == 1 else ()
            masked = ((code, cutter.mask_given(text, pieces[0])) for code, text in given)
            guides = tuple((code, text) for code, text in masked if text)
            examples = tuple(
                dict.fromkeys(match.example for target in targets for match in near.get(target, ()))
            )
            queries = [Query(source, sentence.source, codes, guides, examples) for source in sources]
            rows |= {target: list(zip(cuts[versions[target]], queries, strict=True)) for target in targets}
        return rows


def _with_closest_matches(
    results: dict[str, Result], plan: TextPlan, near: dict[Sentence, NearMatches]
) -> dict[str, Result]:
    """Name the entry of the memory that guided each translation."""
    for target in plan.codes if plan.request.memory else ():
        matches = (match for sentence in plan.sentences for match in near[sentence].get(target, ()))
        results[target] = replace(results[target], match=closest_match(plan.request.text, matches))
    return results
