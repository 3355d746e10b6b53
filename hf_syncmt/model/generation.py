"""`generate()`: encodes, reads any given translations, and searches each group of languages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig
from transformers.utils import ModelOutput

from .beams import Beams
from .configuration import SyncMTConfig
from .errors import SyncMTError
from .hooks import Hooks
from .network import IGNORED
from .rules import Constraint, Rules
from .search import SynchronousSearch, Task
from .settings import SearchSettings
from .source_encoder import source_mask
from .stages import DecodingStages

# For each language, each sentence's translation as token ids, or None where there is none.
Given = Mapping[str, Sequence[Sequence[int] | Tensor | None] | Tensor]


@dataclass
class SyncMTGenerateOutput(ModelOutput):
    """With `num_return_sequences`, a sentence's results follow each other on the batch axis, best first."""

    sequences: Tensor  # [batch, language, time], starting with the decoder's tag.
    sequences_scores: Tensor | None = None  # [batch, language]: what the search ranks by; 0 if given.
    log_probs: Tensor | None = None  # [batch, language]: the mean per token.
    cut_off: Tensor | None = None  # [batch, language]: whether the length limit was reached.


class SynchronousGeneration(DecodingStages):
    def __init__(self, config: SyncMTConfig) -> None:
        super().__init__(config)
        # While this is true, Transformers drops our own fields, such as `partner`, on reload.
        self.generation_config._from_model_config = False

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        *,
        tgt_lang: str | Sequence[str] | None = None,
        wanted: Tensor | None = None,
        given: Given | None = None,
        constraint: Constraint | None = None,
        rules: Rules | Sequence[Rules] = (),
        encoder_outputs: Any = None,
        generation_config: GenerationConfig | None = None,
        **options: Any,
    ) -> Tensor | SyncMTGenerateOutput:
        """Translate sources, [batch, source], into the languages of `tgt_lang`: [batch, language, time].

        Args:
            wanted: [batch, language]: the translations to write; by default, all. The others are padding.
            given: Known translations, which the other languages read and which come back unchanged.
            constraint: Edits the log-probabilities of the whole vocabulary at each step.
            rules: Each in turn rescores a few candidates at each step, which is faster than a constraint.
            encoder_outputs: What `get_encoder()` returned, in place of `input_ids`.
            options: The fields of `SearchSettings`.
        """
        special = {"eos_token_id": self.config.eos_token_id, "pad_token_id": self.config.pad_token_id}
        settings = SearchSettings.gather(special, self.generation_config, generation_config, options)
        codes = self.target_codes(tgt_lang)
        mask = source_mask(self, input_ids, attention_mask, encoder_outputs)
        input_ids = mask.long() if input_ids is None else input_ids
        if input_ids.dim() != 2 or not input_ids.numel():
            raise SyncMTError(f"input_ids must be [batch, source], not {list(input_ids.shape)}.")
        shape = (len(input_ids), len(codes))
        if wanted is not None and wanted.shape != shape:
            raise SyncMTError(f"wanted must be [batch, language], {list(shape)}, not {list(wanted.shape)}.")
        wanted = torch.ones(shape, dtype=torch.bool) if wanted is None else wanted.bool().cpu()
        with torch.inference_mode():
            hooks = Hooks(settings, constraint, rules, self.logits, len(input_ids))
            job = _Job(self, input_ids, mask, encoder_outputs, settings, hooks)
            searches = settings.num_return_sequences if settings.do_sample else 1
            found = Beams.join([job.search(codes, wanted, given or {}) for _ in range(searches)], dim=1)
        tokens, paths, scores = (part[:, : settings.num_return_sequences].flatten(0, 1) for part in found)
        lengths = (tokens >= 0).sum(dim=-1)
        sequences = tokens.masked_fill(tokens < 0, settings.pad_token_id)[..., : int(lengths.max())]
        if not settings.return_dict_in_generate:
            return sequences
        written = (lengths - 1).clamp(min=1)
        limits = job.max_length.repeat_interleave(settings.num_return_sequences)[:, None]
        chosen = (lengths - (job.tags(codes) != IGNORED).sum(dim=0)).clamp(min=1)
        log_probs = scores * written**settings.length_penalty / chosen
        return SyncMTGenerateOutput(
            sequences, scores.clone(), log_probs, (paths[..., 0] >= 0) & (written >= limits)
        )


class _Job:
    """One call of `generate`. What decides the plan of the work is kept on the CPU."""

    def __init__(
        self,
        model: SynchronousGeneration,
        input_ids: Tensor,
        mask: Tensor,
        encoder_outputs: Any,
        settings: SearchSettings,
        hooks: Hooks,
    ) -> None:
        self.model = model
        self.settings = settings
        self.hooks = hooks
        self.input_ids = input_ids
        self.mask = mask
        self.encoder_outputs = encoder_outputs
        self.min_length, self.max_length = settings.length_bounds(
            self.mask.long().sum(dim=1), model.config.max_position_embeddings
        )
        self.shared_source: Any = None

    def search(self, codes: list[str], wanted: Tensor, given: Given) -> Beams:
        """The finished hypotheses, with the languages in the order of `codes`."""
        labels = self._labels(given)
        result = self._as_beams(codes, labels)
        unwritten = wanted & result.scores[:, 0].isinf()
        result = Beams(*(part.to(self.input_ids.device) for part in result))
        needed = {code for code, some in zip(codes, unwritten.any(dim=0).tolist(), strict=True) if some}
        states = self._read_given(labels) if needed else None
        for group in self._groups(codes, needed):
            columns = [codes.index(code) for code in group]
            found = self._search_group(group, columns, unwritten[:, columns], states)
            result = _fill_in(result, found, columns)
        if not result.scores[:, 0].isfinite().cpu()[wanted].all():
            raise SyncMTError(
                "No translation could be finished: the constraints ban every token, or the model gives NaN."
            )
        result.tokens.masked_fill_(result.scores[..., None].isinf(), -1)
        return result

    def tags(self, codes: Sequence[str]) -> Tensor:
        """How the decoder starts each language: [time, language], padded with IGNORED."""
        return self.model.tags(self._language_ids(codes)[:1], "decoder")[0]

    def _language_ids(self, codes: Sequence[str]) -> Tensor:
        ids = self.input_ids.new_tensor(self.model.config.language_ids(codes))
        return ids.expand(len(self.input_ids), -1)

    def _groups(self, codes: list[str], needed: set[str]) -> list[list[str]]:
        """The `needed` languages, in the groups that share a search."""
        if self.model.config.writes_together:
            # Groups are formed first, or a sentence's partners would depend on the rest of its batch.
            groups = [[code for code in group if code in needed] for group in self.model.config.groups(codes)]
            return [group for group in groups if group]
        alone = sorted(needed)
        size = self.model.languages_at_once(self.input_ids.shape[1], self.settings.num_beams)
        return [alone[start : start + size] for start in range(0, len(alone), size)]

    def _encode(self, codes: Sequence[str], wanted: Tensor) -> Any:
        if self.shared_source is not None:
            return self.shared_source
        if self.encoder_outputs is None:
            encoded = self.model.encode(self.input_ids, self.mask, self._language_ids(codes), wanted)
        else:
            encoded = self.model.encode_from(
                self.encoder_outputs, self.mask, self._language_ids(codes), wanted
            )
        if self.model.config.tag_position == "decoder":
            self.shared_source = encoded
        return encoded

    def _search_group(self, codes: list[str], columns: list[int], wanted: Tensor, given: Any) -> Beams:
        model, settings, wanted = self.model, self.settings, wanted.to(self.input_ids.device)
        decoder = model.start_decoding(self._encode(codes, wanted), given, len(codes), settings.num_beams)
        languages = self.input_ids.new_tensor(columns)
        task = Task(self.tags(codes), languages, wanted, self.min_length, self.max_length)
        return SynchronousSearch(model, decoder, task, settings, self.hooks).run()

    def _labels(self, given: Given) -> dict[str, list[list[int]]]:
        """Each language's given translations, ending with EOS. A sentence that has none has no ids."""
        self.model.config.language_ids(list(given))
        eos, vocab_size = self.settings.eos_token_id, self.model.config.target_vocab_size
        padding = {IGNORED, self.settings.pad_token_id, eos}
        labels = {}
        for code, translations in sorted(given.items()):
            if len(translations) != len(self.input_ids):
                raise SyncMTError(
                    f"{code} has {len(translations)} given translations for {len(self.input_ids)} sources."
                )
            listed = [ids.tolist() if isinstance(ids, Tensor) else ids for ids in translations]
            rows = [[] if ids is None else [int(id) for id in ids if id not in padding] for ids in listed]
            if not all(min(row) >= 0 and max(row) < vocab_size for row in rows if row):
                raise SyncMTError(
                    f"A given translation in {code} has token ids outside the model's vocabulary."
                )
            if any(rows):
                labels[code] = [[*row, eos] if row else [] for row in rows]
        return labels

    def _read_given(self, labels: dict[str, list[list[int]]]) -> Any:
        if not labels or self.model.config.fusion == "none":
            return None
        codes, grid = list(labels), _grid(list(labels.values()), IGNORED).to(self.input_ids.device)
        encoded = self._encode(codes, grid[..., 0] != IGNORED)
        return self.model.read_given(encoded, grid, self._language_ids(codes))

    def _as_beams(self, codes: list[str], labels: dict[str, list[list[int]]]) -> Beams:
        """Beams on the CPU that hold the given translations, and are empty elsewhere."""
        shape = (len(self.input_ids), self.settings.num_beams, len(codes))
        tokens, scores = torch.full((shape[0], shape[2], 1), -1), torch.full(shape, -torch.inf)
        if not labels.keys().isdisjoint(codes):
            tags = [[token for token in tag if token != IGNORED] for tag in self.tags(codes).T.tolist()]
            rows = [labels.get(code, [[]] * shape[0]) for code in codes]
            tokens = _grid(
                [[ids and tag + ids for ids in row] for tag, row in zip(tags, rows, strict=True)], -1
            )
            scores[:, 0].masked_fill_(tokens[..., 0] >= 0, 0.0)
        tokens = tokens[:, None].repeat(1, shape[1], 1, 1)
        return Beams(tokens, torch.full_like(tokens, -1), scores)


def _grid(languages: list[list[list[int]]], padding: int) -> Tensor:
    """Each language's ids for each sentence, as [batch, language, time]."""
    width = max(len(ids) for rows in languages for ids in rows)
    padded = [[ids + [padding] * (width - len(ids)) for ids in rows] for rows in languages]
    return torch.tensor(padded).transpose(0, 1)


def _fill_in(result: Beams, found: Beams, columns: list[int]) -> Beams:
    """Put a search's hypotheses into its `columns` of `result`. No place is filled in both."""
    known = Beams(*(part[:, :, columns] for part in result))
    merged = Beams.join([known, found], dim=1).best(result.scores.shape[1])
    result = result.padded(merged.tokens.shape[-1])
    for whole, part in zip(result, merged, strict=True):
        whole[:, :, columns] = part
    return result
