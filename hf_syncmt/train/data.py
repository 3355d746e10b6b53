"""The rows and directions that a recipe takes from a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_syncmt.batching.rows import presence
from hf_syncmt.corpus.loading import Corpus, load_corpus
from hf_syncmt.languages import matching_languages, resolve_language
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.train.recipe import Data


@dataclass
class TrainingData:
    name: str
    corpus: Corpus
    train: Any  # Datasets whose columns have the model's codes.
    valid: Any
    directions: dict[str, list[str]]
    rows: dict[str, int]  # Training rows that have each language.
    row_weights: NDArray[np.float64] | None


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
        raise SyncMTError(f"Training needs a second language, but {hub} is the only one.")
    name = wanted.name or ", ".join(Path(path).name for path in paths)
    weights = _row_weights(train[codes[0]], paths, wanted, hub) if wanted.weights else None
    return TrainingData(name, corpus, train, valid, _directions(wanted.directions, codes), rows, weights)


def _row_weights(sources: Any, paths: Sequence[str | Path], wanted: Data, hub: str) -> NDArray[np.float64]:
    """Files are joined into one corpus, so a row is known as a file's by its source text."""
    files = [file for path in map(Path, paths) for file in (path, *path.rglob("*")) if file.is_file()]
    weights = np.ones(len(sources))
    for pattern, weight in (wanted.weights or {}).items():
        if weight <= 0:
            raise SyncMTError(f"In data.weights, {pattern} has the weight {weight}; it must be above 0.")
        if not (matching := [file for file in files if file.match(pattern)]):
            raise SyncMTError(f"In data.weights, {pattern} matches no file of the data.")
        part = load_corpus(matching, source=hub, columns=wanted.columns)
        texts = {text for split in part.splits.values() for text in split[part.source][:]}
        weights[[text in texts for text in sources[:]]] = weight
    return weights


def _model_codes(columns: list[str], base: SyncMTConfig | None) -> list[str]:
    """The base's spelling of each column's language, where it has the language."""
    known = () if base is None else tuple(sorted({*base.languages, *base.source_languages}))
    codes = [resolve_language(code, known) if matching_languages(code, known) else code for code in columns]
    for column, code in zip(columns, codes, strict=True):
        if codes.count(code) > 1:
            raise SyncMTError(
                f"The base has only {code} for both {column} and another language. Keep one in data.targets."
            )
    return codes


def _directions(kind: str, codes: list[str]) -> dict[str, list[str]]:
    hub, *others = codes
    outward, inward = {hub: sorted(others)}, {code: [hub] for code in others}
    if kind == "all-pairs":
        return {source: sorted(set(codes) - {source}) for source in codes}
    return {"one-to-many": outward, "many-to-one": inward, "many-to-many": outward | inward}[kind]
