"""Who listens to whom (Wang et al. 2022, section VI-E), and whether the listening is of any use."""

import random
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hf_syncmt.batching.collator import Encoded
from hf_syncmt.evaluation.forcing import TeacherForcer
from hf_syncmt.evaluation.rows import Codes, EvaluationSet, Rows, columns_of
from hf_syncmt.evaluation.tables import format_table
from hf_syncmt.languages import resolve_language
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.network import IGNORED

# The parts of a sentence in Fig. 8, as fractions of its length.
POSITIONS = {"beginning": (0.0, 0.25), "middle": (0.375, 0.625), "end": (0.75, 1.0)}


@dataclass(frozen=True)
class ListeningLosses:
    """A language's cross-entropy, in nats per token, according to what it can read."""

    partners: float  # The other languages' references, up to the same position.
    swapped: float  # The same, but of other sentences.
    alone: float
    given: float  # The other languages' references, whole.


@dataclass(frozen=True)
class Listening:
    """Prints as the table of the listening test. A share is NaN for two languages that never met."""

    source: str
    languages: list[str]
    groups: list[list[str]]
    rows: int
    by_layer: np.ndarray  # [layer, reader, read]
    by_position: np.ndarray  # [position, layer, reader, read]
    losses: dict[str, ListeningLosses]

    @property
    def mean(self) -> ListeningLosses:
        return ListeningLosses(*map(fmean, zip(*map(astuple, self.losses.values()), strict=True)))

    def to_dict(self) -> dict[str, Any]:
        def listed(shares: np.ndarray) -> list:
            return np.where(np.isnan(shares), np.array(None), shares.round(6)).tolist()  # JSON has no NaN.

        return {
            **{name: getattr(self, name) for name in ("source", "languages", "groups", "rows")},
            "by_layer": listed(self.by_layer),
            "by_position": dict(zip(POSITIONS, listed(self.by_position), strict=True)),
            "losses": {code: asdict(losses) for code, losses in self.losses.items()},
            "mean_losses": asdict(self.mean),
        }

    def __str__(self) -> str:
        def cells(label: str, losses: ListeningLosses) -> list[str]:
            loss, *others = astuple(losses)
            return [label, f"{loss:.4f}", *(f"{round(other - loss, 4) + 0:+.4f}" for other in others)]

        table = format_table(
            ["Language", "Loss", "Swapped", "Alone", "Given whole"],
            [cells(code, losses) for code, losses in self.losses.items()],
            [cells("mean", self.mean)],
        )
        return (
            f"{table}\n\nLoss is in nats per token, over {self.rows} rows, while each language reads the "
            "others' references so far.\nThe other columns show how it changes when they read other "
            "sentences, nothing, or the whole references."
        )


def measure_listening(
    model: Any,
    tokenizer: Any,
    rows: Rows,
    *,
    src_lang: str | None = None,
    tgt_lang: Codes = None,
    limit: int | None = None,
) -> Listening:
    """Feed `model` the references of `rows`, with the languages in the groups that decoding would use.

    `rows`, the languages and `limit` are as in `evaluate_pipeline`, but there is only one source.

    Returns:
        How much each language reads each other one, and its loss with and without them.
    """
    config, columns = model.config, columns_of(islice(rows, limit))
    directions = EvaluationSet(columns).directions(config, src_lang, tgt_lang)
    if len({direction.source for direction in directions}) > 1:
        raise SyncMTError("The analysis takes one source language at a time.")
    source = resolve_language(directions[0].source, config.source_languages)
    # The model's code for each language, and the data's.
    names = {resolve_language(target, config.languages): target for _, target in directions}
    names[source] = directions[0].source
    texts = zip(*(columns[name] for name in names.values()), strict=True)
    cells = [{code: text for code, text in zip(names, row, strict=True) if text} for row in texts]
    forcer = TeacherForcer(model, tokenizer, source)
    encoded = [row for row in forcer.encode([row for row in cells if source in row]) if row.targets]
    if not encoded:
        raise SyncMTError(
            f"No row has a source and a translation of at most {config.max_sentence_tokens} tokens."
        )

    groups = config.groups(list({code for row in encoded for code in row.targets}))
    codes = [code for group in groups for code in group]
    shares = np.full((1 + len(POSITIONS), config.decoder_layers, len(codes), len(codes)), np.nan)
    losses: dict[str, ListeningLosses] = {}
    for group in groups:
        members = [Encoded(r.source, {c: r.targets[c] for c in group if c in r.targets}) for r in encoded]
        members = [row for row in members if row.targets]
        span = slice(len(losses), len(losses) + len(group))
        shares[..., span, span] = _shares(forcer, members, group)
        losses |= {names[code]: found for code, found in _losses(forcer, members, group).items()}
    named_groups = [[names[code] for code in group] for group in groups]
    return Listening(names[source], list(losses), named_groups, len(encoded), shares[0], shares[1:], losses)


def _shares(forcer: TeacherForcer, rows: Sequence[Encoded], codes: list[str]) -> np.ndarray:
    """[whole sentence + position, layer, reader, read], each pair averaged over the rows that have both."""
    totals, counts = torch.zeros(()), torch.zeros(())
    for _, inputs in forcer.batches(rows, codes):
        _, listening = forcer.run(inputs, output_listening=True)
        assert listening is not None
        real = (inputs["labels"] != IGNORED).cpu()
        weights = part_weights(real)
        totals = totals + torch.einsum("pbit,lbitj->plij", weights, listening.float().cpu())
        counts = counts + torch.einsum("pbit,bj->pij", weights, real.any(dim=-1).float())
    return (totals / counts[:, None]).numpy()


def part_weights(real: Tensor) -> Tensor:
    """How much of each token, [batch, language, time], lies in the whole sentence and in each of `POSITIONS`.

    The first quarter of six tokens is all of the first and half of the second, so short sentences count too.
    """
    times, lengths = torch.arange(real.shape[-1]), real.sum(dim=-1, keepdim=True)
    return torch.stack(
        [
            (torch.minimum(times + 1, end * lengths) - torch.maximum(times, start * lengths)).clamp(min=0)
            for start, end in [(0.0, 1.0), *POSITIONS.values()]
        ]
    )


def _losses(forcer: TeacherForcer, rows: Sequence[Encoded], codes: list[str]) -> dict[str, ListeningLosses]:
    def total(rows: Sequence[Encoded], given: Sequence[str] = (), synchronous: bool = True) -> Tensor:
        """The summed loss of each language."""
        flags = torch.tensor([code in given for code in codes], device=forcer.model.device)
        sums = torch.zeros(len(codes), dtype=torch.float64)
        for indices, inputs in forcer.batches(rows, codes):
            losses, _ = forcer.run(inputs, synchronous=synchronous, given=flags.expand(len(indices), -1))
            sums += losses.double().sum(dim=0)
        return sums

    def with_other_partners(number: int, code: str) -> Encoded:
        partners = {other: unrelated[other][number] for other in rows[number].targets}
        return Encoded(rows[number].source, partners | {code: rows[number].targets[code]})

    together, alone = total(rows), total(rows, synchronous=False)
    reads_partners = forcer.model.config.fusion != "none" and len(codes) > 1
    unrelated = {code: other_sentences(rows, code) for code in codes}
    losses = {}
    for index, code in enumerate(codes):
        own = {number: row for number, row in enumerate(rows) if code in row.targets}
        swapped = given = together
        if reads_partners:
            swapped = total([with_other_partners(number, code) for number in own])
            given = total(list(own.values()), [other for other in codes if other != code])
        tokens = sum(len(row.targets[code]) for row in own.values())
        means = torch.stack([together, swapped, alone, given])[:, index] / tokens
        losses[code] = ListeningLosses(*means.tolist())
    return losses


def other_sentences(rows: Sequence[Encoded], code: str) -> dict[int, list[int]]:
    """For each row that has the language, a different row's text of about the same length.

    A partner's length alone tells a language when to stop, which should not pass for reading its words.
    """
    texts = list(dict.fromkeys(tuple(row.targets[code]) for row in rows if code in row.targets))
    random.Random(0).shuffle(texts)  # Neighbouring rows are often variants of one sentence.
    texts.sort(key=len)
    neighbour = dict(zip(texts, [*texts[1:], texts[max(len(texts) - 2, 0)]], strict=True))
    return {n: list(neighbour[tuple(row.targets[code])]) for n, row in enumerate(rows) if code in row.targets}
