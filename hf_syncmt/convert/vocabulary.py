"""A pretrained vocabulary in a form that can be edited: read from `tokenizers` or from SentencePiece."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec  # type: ignore[attr-defined]
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from hf_syncmt.convert.normalization import sentencepiece_normalizer, unknown_run_normalizer

# The score, per character, of a piece that only the other side's SentencePiece model has. Such a piece must
# decode, but is chosen only for characters that this side cannot spell.
OTHER_SIDE_SCORE = -1e4
LETTER_EDGE = re.compile(r"(?<=[^\W_])(?=[\W_])")


@dataclass
class Vocabulary:
    """The pieces of a subword model, and the rules that cut text into them."""

    pieces: list[str]  # By id.
    unknown: str
    special: set[str]
    text_steps: Tokenizer  # Holds the normaliser, pre-tokenizer and decoder.
    scores: dict[str, float] | None = None  # For a unigram model.
    merges: list[tuple[str, str]] = field(default_factory=list)  # For byte-pair encoding, first to last.
    added: Sequence[AddedToken] = ()  # Words that a fine-tuner added, which are matched before anything else.
    byte_fallback: bool = False
    # Pieces that merges pass through, but that the model has no id for. They are numbered after the others.
    merge_only: list[str] = field(default_factory=list)

    @classmethod
    def from_backend(cls, backend: Tokenizer, unknown: str) -> Self:
        model = json.loads(backend.to_str())["model"]
        added = backend.get_added_tokens_decoder().values()
        pieces, gaps = _by_id(backend.get_vocab())
        text_steps = Tokenizer(models.BPE())
        for stage in ("normalizer", "pre_tokenizer", "decoder"):
            setattr(text_steps, stage, getattr(backend, stage))
        return cls(
            pieces,
            scores=dict(model["vocab"]) if model["type"] == "Unigram" else None,
            merges=[tuple(pair) for pair in model.get("merges", [])],
            unknown=unknown,
            special={unknown, *gaps, *(token.content for token in added if token.special)},
            added=[token for token in added if not token.special],
            text_steps=text_steps,
            byte_fallback=model["byte_fallback"],
        )

    @classmethod
    def from_sentencepiece(
        cls, processor: SentencePieceProcessor, ids: Mapping[str, int], unknown: str, size: int = 0
    ) -> Self:
        """M2M100 and Marian cut text with SentencePiece, but have `ids` of their own, below `size`."""
        proto = ModelProto.FromString(processor.serialized_model_proto())
        pieces, gaps = _by_id(ids, size)
        scores = {piece.piece: piece.score for piece in proto.pieces}
        vocabulary = cls(pieces, unknown, {unknown, *gaps}, _text_steps(proto))
        vocabulary.byte_fallback = proto.trainer_spec.byte_fallback
        if proto.trainer_spec.model_type == TrainerSpec.BPE:
            vocabulary._derive_merges(scores)
        else:
            vocabulary.scores = {piece: OTHER_SIDE_SCORE * len(piece) + 1 for piece in pieces} | scores
        return vocabulary

    def _derive_merges(self, scores: dict[str, float]) -> None:
        """SentencePiece joins the two neighbours that make the best-scored piece, wherever their seam is."""
        alphabet = {piece for piece in scores if len(piece) == 1}
        # The model may have ids for runs of characters that SentencePiece does not know.
        runs = [piece for piece in self.pieces if len(piece) > 1 and alphabet.isdisjoint(piece)]
        runs = [run for run in runs if run not in self.special]
        self.text_steps.normalizer = normalizers.Sequence(
            [self.text_steps.normalizer, unknown_run_normalizer(alphabet, runs)]
        )
        parts = [part for run in runs for end in range(len(run)) for part in (run[end], run[: end + 1])]
        scores = dict.fromkeys(parts, OTHER_SIDE_SCORE) | scores
        known = set(self.pieces)
        self.merge_only = [piece for piece in scores if piece not in known]
        self.merges = [
            (piece[:seam], piece[seam:])
            for piece in sorted(scores, key=lambda piece: -scores[piece])
            for seam in range(1, len(piece))
            if piece[:seam] in scores and piece[seam:] in scores
        ]

    def only(self, ids: Sequence[int]) -> Self:
        """Return a copy with only the pieces `ids`, renumbered in that order."""
        pieces = [self.pieces[index] for index in ids]
        parts = self.with_merge_parts(pieces)
        merge_only = [piece for piece in self.merge_only if piece in parts]
        kept = {*pieces, *merge_only}
        return replace(
            self,
            pieces=pieces,
            merge_only=merge_only,
            merges=[(left, right) for left, right in self.merges if {left, right, left + right} <= kept],
            special=self.special & kept,
            added=[token for token in self.added if token.content in kept],
        )

    def with_merge_parts(self, pieces: Iterable[str]) -> set[str]:
        """Return `pieces` and all that they are merged from, which byte-pair encoding needs to reach them."""
        found = set(pieces)
        for left, right in sorted(self.merges, key=lambda pair: -len(pair[0] + pair[1])):
            if left + right in found:
                found.update((left, right))
        return found

    def backend(self) -> Tokenizer:
        backend = Tokenizer(self._model())
        backend.normalizer, backend.decoder = self.text_steps.normalizer, self.text_steps.decoder
        backend.pre_tokenizer = pre_tokenizers.Sequence(
            [self.text_steps.pre_tokenizer, _special_token_splitter(self.special)]
        )
        backend.add_special_tokens([piece for piece in self.pieces if piece in self.special])
        backend.add_tokens([token for token in self.added if token.content not in self.special])
        backend.encode_special_tokens = True
        return backend

    def _model(self) -> models.Model:
        if self.scores is not None:
            scored = [(piece, self.scores.get(piece, 0.0)) for piece in self.pieces]
            return models.Unigram(scored, self.pieces.index(self.unknown), self.byte_fallback)
        ids = {piece: index for index, piece in enumerate(self.pieces + self.merge_only)}
        return models.BPE(
            ids, self.merges, unk_token=self.unknown, fuse_unk=True, byte_fallback=self.byte_fallback
        )


def _by_id(ids: Mapping[str, int], size: int = 0) -> tuple[list[str], set[str]]:
    """The pieces in order, and the names that were made up for ids that have none."""
    named = {index: piece for piece, index in ids.items()}
    gaps = {index: f"<unused_{index}>" for index in range(max(*named, size)) if index not in named}
    return [piece for _, piece in sorted((named | gaps).items())], set(gaps.values())


def _text_steps(proto: Any) -> Tokenizer:
    rules = proto.normalizer_spec
    scheme = "always" if rules.add_dummy_prefix else "never"
    text_steps = Tokenizer(models.BPE())
    text_steps.normalizer = sentencepiece_normalizer(rules)
    text_steps.pre_tokenizer = pre_tokenizers.Metaspace("▁", scheme, proto.trainer_spec.split_by_whitespace)
    text_steps.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace("▁", scheme)])
    return text_steps


def _special_token_splitter(special: Iterable[str]) -> pre_tokenizers.PreTokenizer:
    """Cuts text that spells a special token in two, or the subword model would find it among its pieces.

    The cut follows the first run of letters, as in `</s|>`, where SentencePiece would cut anyway.
    """
    patterns = []
    for token in sorted(token for token in special if len(token) > 1):
        cut = edge.start() if (edge := LETTER_EDGE.search(token)) else 1
        patterns.append(f"{re.escape(token[:cut])}(?={re.escape(token[cut:])})")
    return pre_tokenizers.Split(Regex("|".join(patterns)), "merged_with_previous")
