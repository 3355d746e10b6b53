"""Opening any data as memory-mapped datasets, through a cache that is keyed by content."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hf_syncmt.cache import cached_folder, scratch_folder
from hf_syncmt.corpus.digests import code_digest
from hf_syncmt.corpus.naming import split_named
from hf_syncmt.corpus.preparing import Data, Plan, make_plan
from hf_syncmt.corpus.report import SPLITS, Report
from hf_syncmt.corpus.store import read_manifest
from hf_syncmt.model.errors import SyncMTError

if TYPE_CHECKING:
    from datasets import Dataset


@dataclass
class Corpus:
    splits: dict[str, "Dataset"]  # Those of train, valid and test that have rows. Null is a missing text.
    languages: list[str]  # The columns, with the source first.
    source: str
    fingerprint: str  # Of the rows: the same for raw files as for the corpus prepared from them.
    report: Report


def load_corpus(
    data: Data,
    *,
    source: str | None = None,
    languages: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    max_length: int | None = None,
    hold_out: int = 0,
) -> Corpus:
    """Open files, folders, archives, prepared corpora and Hub datasets as one aligned corpus.

    Args:
        source: The language on which rows are joined. By default English, or else the first language.
        languages: The languages to keep, in any spelling. By default, all.
        columns: The languages of tables and catalogs that do not name theirs: `["en", "de"]`.
        max_length: The longest training text, in characters.
        hold_out: How many training rows to validate on, if the data has no validation split.

    Returns:
        The corpus, whose splits are memory-mapped from the cache.
    """
    with scratch_folder("corpora") as scratch:
        return open_cached(make_plan(data, scratch, source, languages, columns, max_length, hold_out))


def load_test_set(
    data: Data,
    split: str | None = None,
    *,
    source: str | None = None,
    languages: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    prefer: str = "test",
) -> Corpus:
    """A corpus of the one split to score, with its rows, order and text as they are. No other is read.

    Args:
        split: By default `prefer`, or else `test`, or else `valid`, or else all of the data.
        prefer: A split that the data need not have. The rest are as in `load_corpus`.
    """
    with scratch_folder("corpora") as scratch:
        plan = make_plan(data, scratch, source, languages, columns)
        found = [name for name in SPLITS if any((item.split or "train") == name for item in plan.inputs)]
        default = prefer if prefer in found else found[-1]
        chosen = split_named(split) if split else default
        if chosen not in found:
            raise SyncMTError(f"The data has no split {split!r}. Choose from {', '.join(found)}.")
        inputs = [item for item in plan.inputs if (item.split or "train") == chosen]
        return open_cached(replace(plan, inputs=inputs, options=replace(plan.options, verbatim=True)))


def open_cached(plan: Plan) -> Corpus:
    from datasets import Dataset

    origin = plan.digest()
    key = f"{origin} {code_digest()}"
    folder = cached_folder("corpora", key, lambda draft: plan.write(draft, ".arrow", origin))
    manifest = read_manifest(folder)
    splits = {split: Dataset.from_file(str(folder / f"{split}.arrow")) for split in manifest.splits}
    return Corpus(splits, manifest.languages, manifest.source, manifest.fingerprint, manifest.report)
