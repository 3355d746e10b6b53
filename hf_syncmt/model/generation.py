"""`generate()`: encodes, reads any given translations, and searches each group of languages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig
from transformers.utils import ModelOutput

from .beams import Beams
from .configuration import SyncMTConfig
from .errors import SyncMTError
from .hooks import Hooks
from .network import IGNORED, Sources
from .packing import pad_rows
from .rules import Constraint, Rules
from .search import SynchronousSearch, Task
from .settings import SearchSettings
from .source_encoder import read_sources
from .stages import DecodingStages

# Each sentence's translation into one language as token ids, or None where there is none.
Translations = Sequence[Sequence[int] | Tensor | None] | Tensor
Given = Mapping[str, Translations]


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
        codes = self.config.target_codes(tgt_lang)
        sources = read_sources(self, input_ids, attention_mask, encoder_outputs)
        shape = (len(sources.ids), len(codes))
        if wanted is not None and wanted.shape != shape:
            raise SyncMTError(f"wanted must be [batch, language], {list(shape)}, not {list(wanted.shape)}.")
        wanted = torch.ones(shape, dtype=torch.bool) if wanted is None else wanted.bool().cpu()
        hooks = Hooks(settings, constraint, rules, self.logits, len(sources.ids))
        with torch.inference_mode():
            job = _Job(self, sources, codes, given or {}, settings, hooks)
            searches = settings.num_return_sequences if settings.do_sample else 1
            found = Beams.join([job.search(wanted) for _ in range(searches)], dim=1)

        tokens, paths, scores = (part[:, : settings.num_return_sequences].flatten(0, 1) for part in found)
        lengths = (tokens >= 0).sum(dim=-1)
        sequences = tokens.masked_fill(tokens < 0, settings.pad_token_id)[..., : int(lengths.max())]
        if not settings.return_dict_in_generate:
            return sequences
        written = (lengths - 1).clamp(min=1)
        chosen = (lengths - lengths.new_tensor([len(self.config.prefix(code)) for code in codes])).clamp(
            min=1
        )
        log_probs = scores * written**settings.length_penalty / chosen
        limits = job.max_length.repeat_interleave(settings.num_return_sequences)[:, None]
        searched = (paths >= 0).any(dim=-1)
        return SyncMTGenerateOutput(sequences, scores.clone(), log_probs, searched & (written >= limits))


class _Job:
    """One call of `generate`. What decides the plan of the work is kept on the CPU."""

    def __init__(
        self,
        model: DecodingStages,
        sources: Sources,
        codes: list[str],
        given: Given,
        settings: SearchSettings,
        hooks: Hooks,
    ) -> None:
        self.model = model
        self.sources = sources
        self.codes = codes
        self.settings = settings
        self.hooks = hooks
        self.batch, self.device = len(sources.ids), sources.ids.device
        self.min_length, self.max_length = settings.length_bounds(
            (sources.ids != IGNORED).sum(dim=1), model.config.max_position_embeddings
        )
        self.given = {code: self._labels(code, given[code]) for code in sorted(given)}
        self.encoded: Any = None

    def search(self, wanted: Tensor) -> Beams:
        """The finished hypotheses, with the languages in the order of `codes`."""
        result = self._given_beams()
        unwritten = wanted & result.scores[:, 0].isinf()
        result = Beams(*(part.to(self.device) for part in result))
        needed = set(compress(self.codes, unwritten.any(dim=0).tolist()))
        given = self._read_given() if needed else None
        for group in self._groups(needed):
            columns = [self.codes.index(code) for code in group]
            found = self._search_group(group, columns, unwritten[:, columns].to(self.device), given)
            result = _fill_in(result, found, columns)
        if not result.scores[:, 0].isfinite().cpu()[wanted].all():
            raise SyncMTError(
                "No translation could be finished: the constraints ban every token, or the model gives NaN."
            )
        result.tokens.masked_fill_(result.scores[..., None].isinf(), -1)
        return result

    def _groups(self, needed: set[str]) -> list[list[str]]:
        """The `needed` languages, in the groups that share a search."""
        config = self.model.config
        if config.writes_together:
            # Groups are formed first, or a sentence's partners would depend on the rest of its batch.
            groups = [[code for code in group if code in needed] for group in config.groups(self.codes)]
            return [group for group in groups if group]
        alone = sorted(needed)
        size = self.model.languages_at_once(self.sources.ids.shape[1], self.settings.num_beams)
        return [alone[start : start + size] for start in range(0, len(alone), size)]

    def _encode(self, language_ids: Tensor, wanted: Tensor) -> Any:
        """One encoding serves every language, unless the tag is in the source."""
        if self.model.config.tag_position == "source":
            return self.model.encode(self.sources, language_ids, wanted)
        if self.encoded is None:
            self.encoded = self.model.encode(self.sources, language_ids, wanted)
        return self.encoded

    def _search_group(self, codes: list[str], columns: list[int], wanted: Tensor, given: Any) -> Beams:
        model, settings = self.model, self.settings
        language_ids = model.language_grid(codes, wanted)
        decoder = model.start_decoding(
            self._encode(language_ids, wanted), given, len(codes), settings.num_beams
        )
        tags = pad_rows([model.config.prefix(code) for code in codes], IGNORED).T.to(self.device)
        task = Task(tags, tags.new_tensor(columns), wanted, self.min_length, self.max_length)
        return SynchronousSearch(model, decoder, task, settings, self.hooks).run()

    def _labels(self, code: str, translations: Translations) -> list[list[int]]:
        """One language's given translations, each ending with EOS. A sentence that has none has no ids."""
        config, eos = self.model.config, self.settings.eos_token_id
        config.language_ids([code])
        if len(translations) != self.batch:
            raise SyncMTError(f"{code} has {len(translations)} given translations for {self.batch} sources.")
        padding = {IGNORED, self.settings.pad_token_id, eos}
        listed = [ids.tolist() if isinstance(ids, Tensor) else ids for ids in translations]
        rows = [[] if ids is None else [int(id) for id in ids if id not in padding] for ids in listed]
        if not all(min(row) >= 0 and max(row) < config.target_vocab_size for row in rows if row):
            raise SyncMTError(f"A given translation in {code} has token ids outside the model's vocabulary.")
        return [[*row, eos] if row else [] for row in rows]

    def _read_given(self) -> Any:
        codes = [code for code, rows in self.given.items() if any(rows)]
        if not codes or self.model.config.fusion == "none":
            return None
        rows = [self.given[code][n] for n in range(self.batch) for code in codes]
        labels = pad_rows(rows, IGNORED).unflatten(0, (self.batch, len(codes))).to(self.device)
        language_ids = self.model.language_grid(codes, labels)
        encoded = self._encode(language_ids, labels[..., 0] != IGNORED)
        return self.model.read_given(encoded, self.model.decoder_inputs(labels, language_ids))

    def _given_beams(self) -> Beams:
        """Beams on the CPU that hold the given translations, and are empty elsewhere."""
        rows = [
            self.model.config.prefix(code) + ids
            if code in self.given and (ids := self.given[code][n])
            else []
            for n in range(self.batch)
            for code in self.codes
        ]
        tokens = pad_rows(rows, -1).unflatten(0, (self.batch, 1, len(self.codes)))
        tokens = tokens.repeat(1, self.settings.num_beams, 1, 1)
        scores = torch.full(tokens.shape[:3], -torch.inf)
        scores[:, 0].masked_fill_((tokens[:, 0] >= 0).any(dim=-1), 0.0)
        return Beams(tokens, torch.full_like(tokens, -1), scores)


def _fill_in(result: Beams, found: Beams, columns: list[int]) -> Beams:
    """Put a search's hypotheses into its `columns` of `result`. No place is filled in both."""
    known = Beams(*(part[:, :, columns] for part in result))
    merged = Beams.join([known, found], dim=1).best(result.scores.shape[1])
    result = result.padded(merged.tokens.shape[-1])
    for whole, part in zip(result, merged, strict=True):
        whole[:, :, columns] = part
    return result
