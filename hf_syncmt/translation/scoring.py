"""How likely the model finds translations that exist already."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.network import IGNORED
from hf_syncmt.model.packing import pad_rows
from hf_syncmt.text.pieces import PieceCutter
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.sentences import find_sentences
from hf_syncmt.translation.request import Request

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator

BATCH_TOKENS = 4096


class SentencePair(NamedTuple):
    """Token ids, each side ending with EOS."""

    source: tuple[int, ...]
    target: tuple[int, ...]


def score_translations(translator: "Translator", requests: Iterable[Request]) -> list[dict[str, float]]:
    """For each request, the mean log-probability per token of each of its `given` translations.

    Each language is read alone, sentence by sentence and with its placeholders masked, as in a search.
    """
    rows = [
        {language: _encode(translator, request, language) for language in request.given}
        for request in requests
    ]
    by_code: dict[str, set[SentencePair]] = {}
    for row in rows:
        for language, pairs in row.items():
            by_code.setdefault(translator.target_code(language), set()).update(pairs)
    log_probs = {
        code: token_log_probs(translator.searcher.engine, code, pairs) for code, pairs in by_code.items()
    }

    def mean(language: str, pairs: list[SentencePair]) -> float:
        own = log_probs[translator.target_code(language)]
        return sum(float(own[pair].sum()) for pair in pairs) / sum(len(pair.target) for pair in pairs)

    return [{language: mean(language, pairs) for language, pairs in row.items()} for row in rows]


def _encode(translator: "Translator", request: Request, language: str) -> list[SentencePair]:
    searcher, source = translator.searcher, translator.source_code(request.source)
    aligned = _align(translator.cutter(source), request, source, language)
    sources = searcher.tokenizer([text for text, _ in aligned], src_lang=source, verbose=False)["input_ids"]
    targets = [(*searcher.table.encode_target(text), searcher.table.eos) for _, text in aligned]
    limit = translator.config.max_sentence_tokens
    if max(map(len, [*sources, *targets])) > limit:
        raise SyncMTError(
            f"A text and its translation into {language} do not split into matching sentences, and together "
            f"they cannot be scored: the model takes {limit} tokens. Score shorter parts."
        )
    return [SentencePair(tuple(ids), target) for ids, target in zip(sources, targets, strict=True)]


def _align(cutter: PieceCutter, request: Request, source: str, language: str) -> list[tuple[str, str]]:
    """Masked pairs of sentences; else one masked pair of the whole texts; else the texts as they are."""
    text, translation = request.text, request.given[language]
    first, second = Reading(text, request.syntax).passage, Reading(translation, request.syntax).passage
    sentences = find_sentences(first, source), find_sentences(second, language)
    for spans, counterparts in (sentences, ([(0, len(first.text))], [(0, len(second.text))])):
        pieces = [piece for span in spans for piece in cutter.cut(first.part(*span))]
        if pieces and len(pieces) == len(spans) == len(counterparts):
            masked = [
                cutter.mask_given(second.text[a:b], p) for (a, b), p in zip(counterparts, pieces, strict=True)
            ]
            if None not in masked:
                return [(piece.source.text, each or "") for piece, each in zip(pieces, masked, strict=True)]
    return [(text, translation)]


def token_log_probs(
    engine: Any, code: str, pairs: Iterable[SentencePair]
) -> dict[SentencePair, torch.Tensor]:
    """The log-probability of each token of each pair's target, which is in the language `code`."""
    queue = sorted(set(pairs), key=lambda pair: (-max(map(len, pair)), pair))
    found: dict[SentencePair, torch.Tensor] = {}
    while len(found) < len(queue):
        start = len(found)
        batch = queue[start : start + max(1, BATCH_TOKENS // max(map(len, queue[start])))]
        sources, targets = zip(*batch, strict=True)
        labels = pad_rows(targets, IGNORED).to(engine.device)[:, None]  # [pair, language, time]
        input_ids = pad_rows(sources, engine.config.pad_token_id).to(engine.device)
        forced = engine.force_decode(input_ids, labels=labels, tgt_lang=code)
        log_probs = engine.token_log_probs(forced.states, forced.tokens).cpu().split(list(map(len, targets)))
        found |= dict(zip(batch, log_probs, strict=True))
    return found
