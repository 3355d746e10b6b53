"""The pipeline for real text: paragraphs, placeholders, glossaries and given translations."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple

from hf_syncmt.languages import matching_languages, parse, resolve_language, script_of
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.pipeline import SentencePipeline
from hf_syncmt.text.entities import Reading, read_entities
from hf_syncmt.text.masking import Span
from hf_syncmt.text.pieces import PieceCutter
from hf_syncmt.text.sentences import find_sentences, join
from hf_syncmt.text.tokens import TokenTable
from hf_syncmt.translation.arguments import open_glossary, read_given, read_targets, read_texts
from hf_syncmt.translation.constraints import Constraint
from hf_syncmt.translation.translator import Job, Output, Request, Translation, Translator

# Vocabularies serve these scripts well. In others, a sentence can take twice as many tokens.
COMPACT_SCRIPTS = {"Latn", "Cyrl", "Hans", "Hant", "Jpan"}
TOKENS_PER_SOURCE_TOKEN, SPARE_TOKENS = 3, 10


class Plan(NamedTuple):
    """How one text is translated."""

    reading: Reading
    spans: list[Span]
    jobs: list[Job]  # one per span
    ready: dict[str, str]  # the languages that need no search


class SyncTranslationPipeline(SentencePipeline):
    """Translates texts into many languages at once. See docs/translating.md.

    ```python
    translate("Save the file?", src_lang="en", tgt_lang=["de", "ja"], given={"fr": "Enregistrer ?"})
    # [{"translation": {"de": "...", "ja": "..."}, "warnings": {}}]
    ```
    """

    @cached_property
    def table(self) -> TokenTable:
        return TokenTable(self.tokenizer, self.model.config.target_vocab_size)

    def preprocess(self, inputs: Any) -> list[str]:
        return read_texts(inputs)

    def _forward(
        self,
        texts: list[str],
        src_lang: str | None = None,
        tgt_lang: str | Iterable[str] | None = None,
        given: Any = None,
        glossary: Any = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        config = self.model.config
        if not isinstance(src_lang, str | None):
            raise SyncMTError(f"src_lang must be one language code, not {src_lang!r}")
        source = resolve_language(src_lang, config.source_languages) if src_lang else config.default_source
        targets = config.targets(source) if tgt_lang is None else read_targets(tgt_lang)
        rows = read_given(given, len(texts))
        filled = [row for text, row in zip(texts, rows, strict=True) if text.strip()]
        codes = self._resolve(targets, filled or rows or [{}])
        if not src_lang and set(codes.values()) == {source}:
            raise SyncMTError(f"the text is taken to be in {source} already; name its source language")
        plans = [self._plan(text, source, targets, codes, row) for text, row in zip(texts, rows, strict=True)]

        limit = min(config.max_sentence_length, config.max_position_embeddings - self._longest_tag)
        search = partial(self._search_requests, source=source, **options)
        translator = Translator(
            PieceCutter(self.table, source, limit), search, codes, open_glossary(glossary, src_lang or source)
        )
        found = translator.translate(job for plan in plans for job in plan.jobs)

        zero_shot = {target for target, code in codes.items() if config.is_zero_shot(source, code)}
        results = [_assemble(plan, found, targets, zero_shot) for plan in plans]
        if isinstance(tgt_lang, str):
            for result in results:
                result["translation_text"] = result["translation"][tgt_lang]
        return results

    @cached_property
    def _longest_tag(self) -> int:
        return max(len(self.model.config.tag(code)) for code in self.model.config.languages)

    def _resolve(self, targets: list[str], rows: list[dict[str, str]]) -> dict[str, str]:
        """The model's code for each target. It need not know one that every row has given."""
        return {
            target: resolve_language(target, self.model.config.codes)
            for target in targets
            if any(_given_in(target, row) is None for row in rows)
        }

    def _plan(
        self, text: str, source: str, targets: list[str], codes: dict[str, str], given: dict[str, str]
    ) -> Plan:
        ready = {target: text for target in targets if codes.get(target) == source or not text.strip()}
        ready |= {target: known for target in targets if (known := _given_in(target, given)) is not None}
        wanted = tuple(target for target in targets if target not in ready)
        reading = read_entities(text)
        if not wanted:
            return Plan(reading, [], [], ready)
        spans = find_sentences(reading.passage, source)
        guides = self._guides(given, len(spans), {source, *(codes[target] for target in wanted)})
        jobs = [
            Job(reading.passage.part(*span), wanted, tuple((code, parts[index]) for code, parts in guides))
            for index, span in enumerate(spans)
        ]
        return Plan(reading, spans, jobs, ready)

    def _guides(self, given: dict[str, str], count: int, taken: set[str]) -> list[tuple[str, list[str]]]:
        """The sentences of each given translation that the model can read beside those of the source."""
        guides: dict[str, list[str]] = {}
        if self.model.config.fusion != "none":
            for language, text in given.items():
                matches = matching_languages(language, tuple(self.model.config.languages))
                if len(matches) == 1 and matches[0] not in taken:
                    passage = read_entities(text).passage
                    spans = find_sentences(passage, language)
                    if len(spans) == count:
                        guides.setdefault(matches[0], [passage.text[start:end] for start, end in spans])
        return sorted(guides.items())

    def _search_requests(
        self, requests: list[Request], source: str, **options: Any
    ) -> list[dict[str, Output]]:
        # A language that some rows write and others are given stays in the search, so they share batches.
        # Not so if languages are written in groups: a row's groups would then depend on its batch.
        written = (
            set() if self.model.config.group_size else {code for row in requests for code in row.targets}
        )
        groups: dict[frozenset[str], list[Request]] = {}
        for request in requests:
            languages = frozenset([*request.targets, *(code for code, _ in request.given if code in written)])
            groups.setdefault(languages, []).append(request)
        outputs: dict[Request, dict[str, Output]] = {}
        for languages, group in groups.items():
            outputs.update(
                zip(group, self._search_group(group, source, sorted(languages), **options), strict=True)
            )
        return [outputs[request] for request in requests]

    def _search_group(
        self, requests: list[Request], source: str, languages: list[str], **options: Any
    ) -> list[dict[str, Output]]:
        sources = self.tokenizer([request.source.text for request in requests], src_lang=source)["input_ids"]
        limits = [
            self._limit(request, len(ids), options) for request, ids in zip(requests, sources, strict=True)
        ]
        found = self.search(
            sources,
            languages,
            given_ids=[
                {code: self.table.encode_target(text) for code, text in request.given} for request in requests
            ],
            limits=limits,
            constrain=lambda rows: Constraint(
                self.table, [requests[row].source for row in rows], self.device
            ),
            **{
                name: value for name, value in options.items() if name not in ("max_new_tokens", "max_length")
            },
        )
        return [
            {
                code: Output(
                    self.table.decode(row[code].ids, request.source.masks),
                    row[code].log_prob,
                    row[code].cut_off,
                )
                for code in request.targets
            }
            for request, row in zip(requests, found, strict=True)
        ]

    def _limit(self, request: Request, source_length: int, options: dict[str, Any]) -> int:
        """The most new tokens for a sentence. Whatever the caller sets, there is room for its masks."""
        limit = options.get("max_new_tokens")
        if limit is None and options.get("max_length") is not None:
            limit = options["max_length"] - 1
        if limit is None:
            compact = all(script_of(code) in COMPACT_SCRIPTS for code in request.targets)
            limit = TOKENS_PER_SOURCE_TOKEN * source_length * (1 if compact else 2) + SPARE_TOKENS
            limit = max(limit, (options.get("min_new_tokens") or 0) + 1)
        elif not isinstance(limit, int) or limit < 1:
            raise SyncMTError(f"max_new_tokens must be a positive whole number, not {limit!r}")
        masks = len(request.source.masks)
        return max(limit, masks + self._longest_tag + 2) if masks else limit


def _given_in(target: str, given: dict[str, str]) -> str | None:
    """The given translation in this very language, however it is spelt. pt_PT does not do for pt_BR."""
    if target in given or not given or not (tag := parse(target)):
        return given.get(target)
    return next((text for code, text in given.items() if parse(code) == tag), None)


def _assemble(
    plan: Plan, found: dict[Job, dict[str, Translation]], targets: list[str], zero_shot: set[str]
) -> dict[str, Any]:
    translations, warnings = {}, {}
    sentences = [found[job] for job in plan.jobs]
    for target in targets:
        if target in plan.ready:
            translations[target] = plan.ready[target]
            continue
        text = join(plan.reading.passage.text, plan.spans, [row[target].text for row in sentences], target)
        translations[target] = plan.reading.spell(text)
        notes = [warning for row in sentences for warning in row[target].warnings]
        if sentences and target in zero_shot:
            notes.append("zero-shot: the model was not trained on this direction")
        if notes:
            warnings[target] = list(dict.fromkeys(notes))
    return {"translation": translations, "warnings": warnings}
