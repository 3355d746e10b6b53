"""The rows and directions that a recipe takes from a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hf_syncmt.batching.rows import presence
from hf_syncmt.corpus.loading import Corpus, load_corpus
from hf_syncmt.languages import matching_languages, resolve_language
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.train.recipe import Data


@dataclass
class TrainingData:
    corpus: Corpus
    train: Any  # Datasets whose columns have the model's codes.
    valid: Any
    source: str
    directions: dict[str, list[str]]
    rows: dict[str, int]  # Training rows that have each language.


def load_training_data(paths: Sequence[str | Path], wanted: Data, base: SyncMTConfig | None) -> TrainingData:
    corpus = load_corpus(paths, source=wanted.source, columns=wanted.columns, hold_out=wanted.hold_out)
    if not {"train", "valid"} <= corpus.splits.keys():
        raise SyncMTError(
            f"Training needs train and valid rows, but there are only {', '.join(corpus.splits)} rows."
        )
    hub = resolve_language(wanted.source or corpus.source, corpus.languages)
    others = [resolve_language(code, corpus.languages) for code in wanted.targets or corpus.languages]
    columns = list(dict.fromkeys([hub, *others]))
    codes = _model_codes(columns, base)
    train, valid = (
        corpus.splits[split].select_columns(columns).rename_columns(dict(zip(columns, codes, strict=True)))
        for split in ("train", "valid")
    )
    if wanted.complete_rows_only:
        train = train.select(
            np.concatenate([part.all(axis=1) for part in presence(train, codes)]).nonzero()[0]
        )
    counts = sum((part.sum(axis=0) for part in presence(train, codes)), np.zeros(len(codes), dtype=int))
    rows = dict(zip(codes, counts.tolist(), strict=True))
    if empty := [code for code in codes if not rows[code]]:
        raise SyncMTError(
            f"There are no training rows in {', '.join(empty)}; name the languages in data.targets."
        )
    if len(codes) < 2:
        raise SyncMTError(f"There is no language to translate {hub} from or into.")
    return TrainingData(corpus, train, valid, codes[0], _directions(wanted.directions, codes), rows)


def _model_codes(columns: list[str], base: SyncMTConfig | None) -> list[str]:
    """The base's spelling of each column's language, where it has the language."""
    known = () if base is None else tuple(sorted({*base.languages, *base.source_languages}))
    codes = [resolve_language(code, known) if matching_languages(code, known) else code for code in columns]
    for column, code in zip(columns, codes, strict=True):
        if codes.count(code) > 1:
            raise SyncMTError(
                f"{column} and another language are both the base's {code}; keep one in data.targets."
            )
    return codes


def _directions(kind: str, codes: list[str]) -> dict[str, list[str]]:
    hub, *others = codes
    outward, inward = {hub: sorted(others)}, {code: [hub] for code in others}
    if kind == "all-pairs":
        return {source: sorted(set(codes) - {source}) for source in codes}
    return {"one-to-many": outward, "many-to-one": inward, "many-to-many": outward | inward}[kind]
