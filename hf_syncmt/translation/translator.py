"""The one way from requests to the search and back."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from hf_syncmt.languages import resolve_language
from hf_syncmt.text.pieces import Piece, PieceCutter
from hf_syncmt.text.sentences import Passage
from hf_syncmt.translation.checks import restore, revise
from hf_syncmt.translation.plan import Sentence, TextPlan, join_results
from hf_syncmt.translation.request import Request, Result
from hf_syncmt.translation.search import Query, Searcher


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

    def source_code(self, language: str | None) -> str:
        """The model's code for a language that it reads, or its default source. Raises `SyncMTError`."""
        return resolve_language(language, self.config.source_languages) if language else self.default_source

    def target_code(self, language: str) -> str:
        """The model's code for a language that it writes. Raises `SyncMTError`."""
        return resolve_language(language, self.config.codes)

    def translate(self, requests: Iterable[Request], **options: Any) -> list[dict[str, Result]]:
        """Translate requests in shared batches. None of them steers another's translation.

        Args:
            requests: Each has its own languages, given translations and glossary.
            options: Override the defaults for this call.

        Returns:
            For each request, a result for each of its targets, spelt and ordered as they were asked for.
        """
        options = self.options | options
        plans = [TextPlan(request, self.source_code(request.source), self.config) for request in requests]
        sentences = (sentence for plan in plans for sentence in plan.sentences)
        results = self._search({s: dict.fromkeys(s.targets, s.passage) for s in sentences}, options)
        revisions = {
            sentence: {t: revision for t, first in own.items() if (revision := revise(sentence, t, first))}
            for sentence, own in results.items()
        }
        again = {s: {t: each.passage for t, each in own.items()} for s, own in revisions.items() if own}
        for sentence, own in self._search(again, options).items():
            results[sentence] |= {t: revisions[sentence][t].settle(second) for t, second in own.items()}
        return [plan.assemble(results) for plan in plans]

    def _search(
        self, versions: dict[Sentence, dict[str, Passage]], options: dict[str, Any]
    ) -> dict[Sentence, dict[str, Result]]:
        """Translate each target's own version of each sentence."""
        rows = {sentence: self._queries(sentence, own) for sentence, own in versions.items()}
        queries = (query for own in rows.values() for pieces in own.values() for _, query in pieces)
        outputs = self.searcher.search(queries, options)
        results: dict[Sentence, dict[str, Result]] = {sentence: {} for sentence in versions}
        for sentence, own in rows.items():
            for target, pieces in own.items():
                code = self.target_code(target)
                parts = [restore(piece, outputs[query][code]) for piece, query in pieces]
                spans = [piece.span for piece, _ in pieces]
                results[sentence][target] = join_results(
                    versions[sentence][target].text, spans, parts, target
                )
        return results

    def _queries(
        self, sentence: Sentence, versions: dict[str, Passage]
    ) -> dict[str, list[tuple[Piece, Query]]]:
        """Each target's pieces and their queries. Targets that read the same masked text share a search."""
        cutter = self.cutter(sentence.source)
        cuts = {version: cutter.cut(version) for version in set(versions.values())}
        groups: dict[tuple[Any, ...], list[str]] = {}
        for target, version in versions.items():
            groups.setdefault(tuple(piece.source for piece in cuts[version]), []).append(target)
        rows = {}
        for sources, targets in groups.items():
            codes = tuple(dict.fromkeys(map(self.target_code, targets)))
            pieces = cuts[versions[targets[0]]]
            # Nothing says where a given translation would have to be cut.
            given = sentence.guides if len(pieces) == 1 else ()
            masked = ((code, cutter.mask_given(text, pieces[0])) for code, text in given)
            guides = tuple((code, text) for code, text in masked if text)
            queries = [Query(source, sentence.source, codes, guides) for source in sources]
            rows |= {target: list(zip(cuts[versions[target]], queries, strict=True)) for target in targets}
        return rows
