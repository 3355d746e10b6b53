"""`generate()`: encodes, reads any given translations, and searches each group of languages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import GenerationConfig
from transformers.utils import ModelOutput

from .beams import Beams
from .cache import CachedDecoder, GivenStates
from .configuration import SyncMTConfig
from .decoder import EncoderStates
from .errors import SyncMTError
from .network import IGNORED, SyncMTNetwork
from .rules import Constraint
from .search import SynchronousSearch, Task
from .settings import SearchSettings

# For each language, each sentence's translation as token ids, or None where there is none.
Given = Mapping[str, Sequence[Sequence[int] | Tensor | None] | Tensor]


@dataclass
class SyncMTGenerateOutput(ModelOutput):
    """With `num_return_sequences`, a sentence's results follow each other on the batch axis, best first."""

    sequences: Tensor  # [batch, language, time], starting with the decoder's tag.
    sequences_scores: Tensor | None = None  # [batch, language]: what the search ranks by; 0 if given.
    log_probs: Tensor | None = None  # [batch, language]: the mean per token.
    cut_off: Tensor | None = None  # [batch, language]: whether the length limit was reached.


class SynchronousGeneration(SyncMTNetwork):
    decoder_class = CachedDecoder

    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__(config)
        # While this is true, Transformers drops our own fields, such as `partner`, on reload.
        self.generation_config._from_model_config = False

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        *,
        tgt_lang: str | Sequence[str] | None = None,
        given: Given | None = None,
        constraint: Constraint | None = None,
        generation_config: GenerationConfig | None = None,
        **options: Any,
    ) -> Tensor | SyncMTGenerateOutput:
        """Translate sources, [batch, source], into every language of `tgt_lang`: [batch, language, time].

        `given` forces languages to known translations, which the others read. `constraint` may edit each
        hypothesis's next-token scores. `options` are the fields of `SearchSettings`.
        """
        special = {"eos_token_id": self.config.eos_token_id, "pad_token_id": self.config.pad_token_id}
        settings = SearchSettings.gather(special, self.generation_config, generation_config, options)
        codes = self.target_codes(tgt_lang)
        if input_ids.dim() != 2 or not input_ids.numel():
            raise SyncMTError(f"input_ids must be [batch, source], not {list(input_ids.shape)}.")
        with torch.inference_mode():
            job = _Job(self, input_ids, attention_mask, settings)
            found, max_length = job.search(codes, given or {}, constraint), job.max_length
        tokens = found.tokens[:, : settings.num_return_sequences].flatten(0, 1)
        lengths = (tokens >= 0).sum(dim=-1)
        sequences = tokens.masked_fill(tokens < 0, settings.pad_token_id)[..., : int(lengths.max())]
        if not settings.return_dict_in_generate:
            return sequences
        scores = found.scores[:, : settings.num_return_sequences].flatten(0, 1).clone()
        written = (lengths - 1).clamp(min=1)
        searched = (found.paths[:, : settings.num_return_sequences, :, 0] >= 0).flatten(0, 1)
        cut_off = searched & (written >= max_length.repeat_interleave(settings.num_return_sequences)[:, None])
        tags = self.tags(input_ids.new_tensor([self.config.language_ids(codes)]), "decoder")
        chosen = (lengths - (tags != IGNORED).sum(dim=1)).clamp(min=1)
        return SyncMTGenerateOutput(
            sequences, scores, scores * written**settings.length_penalty / chosen, cut_off
        )

    def target_codes(self, tgt_lang: str | Sequence[str] | None) -> list[str]:
        if tgt_lang is None:
            config = self.config
            tgt_lang = config.codes if config.directions is None else config.targets(config.default_source)
        codes = [tgt_lang] if isinstance(tgt_lang, str) else list(tgt_lang)
        if not codes:
            raise SyncMTError("There is no target language to translate into.")
        self.config.language_ids(codes)
        return codes


class _Job:
    """One call of `generate`."""

    def __init__(
        self, model: SynchronousGeneration, input_ids: Tensor, mask: Tensor | None, settings: SearchSettings
    ) -> None:
        self.model = model
        self.settings = settings
        self.input_ids = input_ids
        self.mask = input_ids != model.config.pad_token_id if mask is None else mask
        self.min_length, self.max_length = settings.length_bounds(
            self.mask.long().sum(dim=1), model.config.max_position_embeddings
        )
        self.shared_source: EncoderStates | None = None

    def search(self, codes: list[str], given: Given, constraint: Constraint | None) -> Beams:
        """The finished hypotheses, with the languages in the order of `codes`."""
        forced = {code: self._labels(code, given[code]) for code in sorted(given)}
        states = self._read_given(forced)
        wanted = {code: self.mask.new_ones(len(self.mask), dtype=torch.bool) for code in codes}
        wanted |= {code: forced[code][:, 0] == IGNORED for code in codes if code in forced}
        found: dict[str, Beams] = {}
        # Groups are formed first, or a sentence's partners would depend on what its batch is given.
        groups = [[code for code in group if wanted[code].any()] for group in self.model.config.groups(codes)]
        for group in filter(None, groups):
            indices = self.input_ids.new_tensor([codes.index(code) for code in group])
            beams = self._search_group(
                group, indices, torch.stack([wanted[c] for c in group], 1), states, constraint
            )
            for n, code in enumerate(group):
                found[code] = Beams(
                    *(part[:, :, n : n + 1] for part in (beams.tokens, beams.paths, beams.scores))
                )
        for code in forced.keys() & set(codes):
            # Each sentence has hypotheses on one side only: found by the search, or given.
            both = [self._as_beams(code, forced[code]), *([found[code]] if code in found else [])]
            found[code] = Beams.join(both, dim=1).best(self.settings.num_beams)
        result = Beams.join([found[code] for code in codes], dim=2)
        if not result.scores[:, 0].isfinite().all():
            raise SyncMTError(
                "No translation could be finished: the constraints ban every token, or the model gives NaN."
            )
        result.tokens[result.scores.isinf()] = -1
        return result

    def _language_ids(self, codes: Sequence[str]) -> Tensor:
        return self.input_ids.new_tensor(self.model.config.language_ids(codes)).expand(
            len(self.input_ids), -1
        )

    def _encode(self, codes: Sequence[str], wanted: Tensor) -> EncoderStates:
        if self.shared_source:
            return self.shared_source
        encoded = self.model.encode(self.input_ids, self.mask, self._language_ids(codes), wanted)
        if self.model.config.tag_position == "decoder":
            self.shared_source = encoded
        return encoded

    def _search_group(
        self,
        codes: list[str],
        indices: Tensor,
        wanted: Tensor,
        given: GivenStates | None,
        constraint: Constraint | None,
    ) -> Beams:
        model, settings = self.model, self.settings
        decoder = model.decoder_class(
            model, self._encode(codes, wanted), given, len(codes), settings.num_beams
        )
        task = Task(
            model.tags(self._language_ids(codes), "decoder")[0],
            indices,
            wanted,
            self.min_length,
            self.max_length,
        )
        return SynchronousSearch(decoder, task, settings, constraint, model.config.target_vocab_size).run()

    def _labels(self, code: str, translations: Sequence[Sequence[int] | Tensor | None] | Tensor) -> Tensor:
        """One language's given translations as [batch, time], each ending with EOS."""
        self.model.config.language_ids([code])
        if len(translations) != len(self.input_ids):
            raise SyncMTError(
                f"{code} has {len(translations)} given translations for {len(self.input_ids)} sources."
            )
        padding, eos = (
            (IGNORED, self.settings.pad_token_id, self.settings.eos_token_id),
            self.settings.eos_token_id,
        )
        rows = [
            [int(token) for token in ([] if ids is None else ids) if token not in padding]
            for ids in translations
        ]
        if not all(0 <= token < self.model.config.target_vocab_size for row in rows for token in row):
            raise SyncMTError(f"A given translation in {code} has token ids outside the model's vocabulary.")
        rows = [[*row, eos] if row else [] for row in rows]
        width = max(1, *map(len, rows))
        return self.input_ids.new_tensor([row + [IGNORED] * (width - len(row)) for row in rows])

    def _read_given(self, forced: dict[str, Tensor]) -> GivenStates | None:
        forced = {code: labels for code, labels in forced.items() if (labels != IGNORED).any()}
        if not forced or self.model.config.fusion == "none":
            return None
        width = max(labels.shape[1] for labels in forced.values())
        labels = torch.stack(
            [functional.pad(x, (0, width - x.shape[1]), value=IGNORED) for x in forced.values()], 1
        )
        present, codes = labels[..., 0] != IGNORED, list(forced)
        keys: list[Tensor] = []
        values: list[Tensor] = []

        def store(key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
            keys.append(key)
            values.append(value)
            return key, value

        *_, masks = self.model.teacher_force(
            self._encode(codes, present),
            labels,
            self._language_ids(codes),
            synchronous=torch.zeros_like(present[:, 0]),
            given=present,
            stores=[store] * self.model.config.decoder_layers,
        )
        if self.model.config.reads_ahead:
            layers: Any = zip(self.model.decoder.layers, values, strict=True)
            values = [layer.self_attn.as_given(value) for layer, value in layers]
        return GivenStates(keys, values, masks.packing.real)

    def _as_beams(self, code: str, labels: Tensor) -> Beams:
        tag = self.model.tags(self._language_ids([code]), "decoder")[..., 0]
        tokens = torch.cat([tag[:, tag[0] != IGNORED], labels], dim=1).clamp(min=-1)
        tokens = tokens[:, None, None].expand(-1, self.settings.num_beams, -1, -1)
        scores = torch.full(tokens.shape[:3], -torch.inf, device=tokens.device)
        scores[labels[:, 0] != IGNORED, 0] = 0.0
        return Beams(tokens, torch.full_like(tokens, -1), scores)
