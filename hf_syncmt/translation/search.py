"""Masked sentences to tokens, through the constrained search, and back."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from hf_syncmt.languages import script_of
from hf_syncmt.memory.datastore import Datastore, MemoryExample
from hf_syncmt.model.batching import SourceRow, search_in_batches
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.pieces import Source
from hf_syncmt.text.tokens import TokenTable
from hf_syncmt.translation.constraints import SearchRules
from hf_syncmt.translation.plan import Guides

# Vocabularies serve these scripts well. In others, a sentence can take twice as many tokens.
COMPACT_SCRIPTS = {"Latn", "Cyrl", "Hans", "Hant", "Jpan"}
TOKENS_PER_SOURCE_TOKEN, SPARE_TOKENS = 3, 10


class Query(NamedTuple):
    """One row of a search, in the model's language codes. "Open %1" and "Open %2" make equal ones."""

    source: Source
    language: str
    targets: tuple[str, ...]
    guides: Guides
    examples: tuple[MemoryExample, ...] = ()  # The memory's near matches, in any of the targets.


class Decoded(NamedTuple):
    """One language's answer to a query."""

    text: str  # With masks.
    log_prob: float
    cut_off: bool


class Searcher:
    """Runs queries on `engine`, a model from `for_inference()`."""

    def __init__(self, engine: Any, tokenizer: Any) -> None:
        self.engine, self.tokenizer = engine, tokenizer
        config = engine.config
        self.table = TokenTable(tokenizer, config.target_vocab_size)
        self.datastore = Datastore(engine)
        self.longest_tag = max(len(config.tag(code)) for code in config.languages)
        self.max_length = min(config.max_sentence_length, config.max_sentence_tokens)

    def search(self, queries: Iterable[Query], options: dict[str, Any]) -> dict[Query, dict[str, Decoded]]:
        """Each query's translation into each of its targets. Equal queries are searched once."""
        settings = {name: options[name] for name in options.keys() - {"max_new_tokens", "max_length"}}
        distinct = list(dict.fromkeys(queries))
        rows = [
            SourceRow(
                ids,
                query.targets,
                {code: self.table.encode_target(text) for code, text in query.guides},
                self._limit(query, len(ids), options),
            )
            for query, ids in zip(distinct, self.encode(distinct), strict=True)
        ]
        found = search_in_batches(
            self.engine,
            rows,
            lambda batch, codes: self._hooks([distinct[n] for n in batch], codes),
            **settings,
        )
        return {
            query: {
                code: Decoded(self.table.decode(one.ids, query.source.masks), one.log_prob, one.cut_off)
                for code, one in row.items()
            }
            for query, row in zip(distinct, found, strict=True)
        }

    def encode(self, queries: list[Query]) -> list[list[int]]:
        """The token ids of each query's source."""
        ids: dict[Query, list[int]] = {}
        for language in {query.language for query in queries}:
            own = [query for query in queries if query.language == language]
            encoded = self.tokenizer([query.source.text for query in own], src_lang=language)
            ids.update(zip(own, encoded["input_ids"], strict=True))
        return [ids[query] for query in queries]

    def _hooks(self, batch: list[Query], codes: list[str]) -> dict[str, Any]:
        """The arguments of `generate` that steer one batch, whose `tgt_lang` is `codes`."""
        memory = self.datastore.rules([query.examples for query in batch], codes)
        rules = SearchRules(self.table, [query.source for query in batch], self.engine.device)
        return {"rules": [memory, rules] if memory else rules}

    def _limit(self, query: Query, source_length: int, options: dict[str, Any]) -> int:
        """The most new tokens for a sentence. Whatever the caller sets, there is room for its masks."""
        limit = options.get("max_new_tokens")
        if limit is None and options.get("max_length") is not None:
            limit = options["max_length"] - 1
        if limit is None:
            compact = all(script_of(code) in COMPACT_SCRIPTS for code in query.targets)
            limit = TOKENS_PER_SOURCE_TOKEN * source_length * (1 if compact else 2) + SPARE_TOKENS
            limit = max(limit, (options.get("min_new_tokens") or 0) + 1)
        elif not isinstance(limit, int) or limit < 1:
            raise SyncMTError(f"max_new_tokens must be a positive whole number, not {limit!r}.")
        masks = len(query.source.masks)
        return max(limit, masks + self.longest_tag + 2) if masks else limit
