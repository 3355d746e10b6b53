"""The stages of decoding, which a tuned model replaces one by one, and how much one search may hold."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from .beams import advance
from .cache import CachedDecoder, GivenStates
from .candidates import Edit, Selection, best_tokens
from .decoder import DecoderInputs
from .loss import block_rows
from .network import IGNORED, SyncMTNetwork
from .packing import Packing
from .source_encoder import read_sources

CPU_CACHE_BYTES = 2**29  # The most that a search's keys and values should take.
GPU_CACHE_SHARE = 1 / 8
CPU_HYPOTHESES, GPU_HYPOTHESES = 2**11, 2**13  # Beyond this, a batch gains no speed.


class ForcedTokens(NamedTuple):
    """The tokens of known translations, in the order of `labels[labels != -100]`."""

    states: Tensor  # [token, d_model]: the decoder's output that predicts the token.
    tokens: Tensor  # [token]
    sentence: Tensor  # [token]: an index into the batch.
    language: Tensor  # [token]: an index into `tgt_lang`.


class StepModel(Protocol):
    """The decoder, as the search sees it."""

    # If true, every place of every beam is computed until the whole batch ends, so no shape depends on a
    # tensor's value and no step waits for the device.
    fixed_shape: bool

    def step(self, tokens: Tensor, own: Tensor, partners: Tensor | None, live: Packing) -> Tensor:
        """Feed `tokens`, [batch, beam, language], and return the `live` states, [hypothesis, d_model].

        `own` holds each hypothesis's path, and `partners` the path that the other languages' hypotheses of
        that rank read, if they read any. Both are [batch, beam, language, time].
        """

    def select(self, rows: Tensor) -> None:
        """Keep only these sentences."""

    def all_false(self, flags: Tensor) -> bool:
        """Whether no flag is set. The answer may be for the flags of an earlier call."""


class DecodingStages(SyncMTNetwork):
    """What `encode` and `read_given` return is passed on unread, so a subclass may choose its own types."""

    margin = math.inf  # See `beams.Ranking`.
    advance = staticmethod(advance)

    def start_decoding(self, encoded: Any, given: Any, languages: int, beams: int) -> StepModel:
        return CachedDecoder(self, encoded, given, languages, beams)

    def best_tokens(self, states: Tensor, selection: Selection, edit: Edit | None) -> tuple[Tensor, Tensor]:
        return best_tokens(self.logits, self.config.target_vocab_size, states, selection, edit)

    def read_given(self, encoded: Any, inputs: DecoderInputs) -> Any:
        """The keys and values of given translations."""
        keys: list[Tensor] = []
        values: list[Tensor] = []

        def store(key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
            keys.append(key)
            values.append(value)
            return key, value

        masks = self.decoder.teacher_forced_masks(inputs)
        self.decoder(inputs.embeddings, inputs.times, masks, encoded, [store] * self.config.decoder_layers)
        if self.config.reads_ahead:
            layers: Any = zip(self.decoder.layers, values, strict=True)
            values = [layer.self_attn.as_given(value) for layer, value in layers]
        return GivenStates(keys, values, inputs.packing.real.mT)

    def read_alone(self, encoded: Any, inputs: DecoderInputs) -> Tensor:
        """The decoder's states, [token, d_model], when no language reads another."""
        return self.decoder(
            inputs.embeddings, inputs.times, self.decoder.teacher_forced_masks(inputs), encoded
        )

    @torch.no_grad()
    def force_decode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        *,
        labels: Tensor,
        tgt_lang: str | Sequence[str] | None = None,
    ) -> ForcedTokens:
        """Run the decoder over known translations of `input_ids`, [batch, source], each language alone.

        Args:
            labels: [batch, language, time], without tags, ending with EOS and padded with -100.
            tgt_lang: The languages of the labels.
        """
        language_ids, real = self.language_grid(tgt_lang, labels), labels != IGNORED
        encoded = self.encode(read_sources(self, input_ids, attention_mask), language_ids, real.any(dim=2))
        inputs = self.decoder_inputs(labels, language_ids)
        sentence, language, _ = real.nonzero(as_tuple=True)
        return ForcedTokens(
            self.read_alone(encoded, inputs)[inputs.predictors], labels[real], sentence, language
        )

    @torch.no_grad()
    def token_log_probs(self, states: Tensor, tokens: Tensor) -> Tensor:
        """The log-probability that each of `states`, [token, d_model], gives its one of `tokens`, [token]."""
        size = block_rows(states, self.config.target_vocab_size)
        blocks = zip(states.split(size), tokens[:, None].split(size), strict=True)
        return torch.cat(
            [self.logits(block).float().log_softmax(1).gather(1, ids)[:, 0] for block, ids in blocks]
        )

    def output_rows(self, tokens: Tensor) -> Tensor:
        """The output projection's rows for `tokens`, [..., d_model]."""
        return self.output_weight.detach()[tokens]

    def batch_size(self, source_length: int, languages: int, num_beams: int, given: int = 0) -> int:
        """How many sentences one call of `generate` should take, for speed and in bounded memory.

        Args:
            source_length: The tokens of the longest source.
            languages: How many languages are written for a sentence.
            given: How many translations are given for a sentence.
        """
        if self.config.writes_together:
            languages = min(languages, self.config.group_size or languages)
        hypotheses = CPU_HYPOTHESES if self.device.type == "cpu" else GPU_HYPOTHESES
        fitting = self.languages_at_once(source_length, num_beams) // (languages + given)
        return max(1, min(fitting, hypotheses // (languages * num_beams + given)))

    def languages_at_once(self, source_length: int, num_beams: int) -> int:
        """How many languages of one sentence fit into a search."""
        config, device = self.config, self.device
        budget = CPU_CACHE_BYTES
        if device.type == "cuda":
            budget = int(torch.cuda.get_device_properties(device).total_memory * GPU_CACHE_SHARE)
        width = config.d_kv * config.decoder_attention_heads if config.d_kv else config.d_model
        positions = num_beams * (source_length * 3 // 2 + 8) + source_length  # Of a typical translation.
        return max(1, budget // (positions * config.decoder_layers * 2 * width * self.dtype.itemsize))
