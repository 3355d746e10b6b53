"""Putting the tags that the model did not see into its translation.

The model reads its own translation twice more: once with only the tagged words as the source, and once with
the source that lacks them. The tokens that the first makes likelier than the second render those words.
"""

from collections.abc import Iterator

from hf_syncmt.text.pieces import Piece
from hf_syncmt.text.tags import TagPair, put_pair
from hf_syncmt.translation.scoring import SentencePair, token_log_probs
from hf_syncmt.translation.search import Decoded, Searcher


def project_tags(searcher: Searcher, piece: Piece, output: Decoded, code: str) -> Decoded:
    """The piece's translation into the language `code`, with its hidden tags."""
    if not piece.hidden:
        return output
    text, read = output.text, searcher.table.readable(output.text, piece.source.masks)
    # What the model reads differs from the text only in its spaces, and in the tags that were put in.
    unread = {" ", *(mask for pair in piece.hidden for mask in (pair.opening, pair.closing))}
    for pair in piece.hidden:
        gains = _gains(searcher, piece, pair, read, code)
        evidence = [0.0 if character in unread else next(gains, 0.0) for character in text]
        text = put_pair(text, pair, piece.slots, evidence)
    return output._replace(text=text)


def _gains(searcher: Searcher, piece: Piece, pair: TagPair, translation: str, code: str) -> Iterator[float]:
    """For each character but the spaces, its share of what the pair's words add to its token's score."""
    table = searcher.table
    ids, spans = table.target_tokens(translation)
    target = (*ids[: searcher.engine.config.max_sentence_tokens - 1], table.eos)
    texts = [table.readable(text, piece.source.masks) for text in (pair.inside, pair.outside)]
    sources = searcher.tokenizer(texts, src_lang=piece.language)["input_ids"]
    inside, outside = (SentencePair(tuple(source), target) for source in sources)
    log_probs = token_log_probs(searcher.engine, code, [inside, outside])
    gains = [0.0] * len(translation)
    for (start, end), gain in zip(spans, (log_probs[inside] - log_probs[outside]).tolist(), strict=False):
        # A space that is a token by itself counts for the character after it.
        places = [place for place in range(start, end) if translation[place] != " "] or [end]
        for place in places:
            gains[min(place, len(gains) - 1)] += gain / len(places)
    return (gain for gain, character in zip(gains, translation, strict=True) if character != " ")
