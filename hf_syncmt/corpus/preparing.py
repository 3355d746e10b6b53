"""Preparing a corpus: the steps from what the user named to a folder of aligned splits."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa

from hf_syncmt.atomic import replacing_folder
from hf_syncmt.corpus import MAX_LENGTH
from hf_syncmt.corpus.alignment import Options, align
from hf_syncmt.corpus.cleaning import choose_languages
from hf_syncmt.corpus.digests import inputs_digest
from hf_syncmt.corpus.holdout import hold_out
from hf_syncmt.corpus.inputs import find_inputs
from hf_syncmt.corpus.readers.records import parquet_batches
from hf_syncmt.corpus.readers.rows import Input
from hf_syncmt.corpus.report import SPLITS, Report
from hf_syncmt.corpus.store import MANIFEST, CorpusManifest, Draft, is_prepared, read_manifest, write_corpus
from hf_syncmt.model.errors import SyncMTError

Data = Sequence[str | Path] | str | Path


@dataclass
class Plan:
    """What to read for a corpus, and how."""

    inputs: list[Input]
    ignored: list[str]
    options: Options
    prepared: CorpusManifest | None  # If the data is one prepared corpus and nothing else.
    scratch: Path

    def digest(self) -> str:
        # An option that is not set stays out, so that a corpus of an earlier release keeps its digest.
        options = {name: value for name, value in asdict(self.options).items() if value or name != "encoding"}
        return inputs_digest(self.inputs, options)

    def write(self, folder: Path, suffix: str, origin: str) -> CorpusManifest:
        """Write the corpus. `origin` is what `digest` gave before any file was read."""
        report = Report(ignored=self.ignored)
        draft = self.already_aligned() or align(self.inputs, self.options, report, self.scratch)
        manifest = write_corpus(hold_out(draft, self.options.hold_out), folder, suffix, origin)
        if self.digest() != origin:
            raise SyncMTError("The data changed while it was being read. Run the command again.")
        return manifest

    def already_aligned(self) -> Draft | None:
        """The prepared corpus as it is, unless other languages, another source or shorter rows are wanted."""
        prepared, options = self.prepared, self.options
        if prepared is None or options.max_length != prepared.max_length:
            return None
        files = {str(item.split): item.files[0] for item in self.inputs}
        first_batches = (batch for path in files.values() for batch in islice(parquet_batches(path), 1))
        if any(batch.schema.names != prepared.languages for batch in first_batches):
            return None
        languages = choose_languages(prepared.languages, options.source, options.languages)
        if languages[0] != prepared.source or set(languages) != set(prepared.languages):
            return None
        report = Report({split: prepared.report.split(split) for split in files}, prepared.report.ignored)
        splits = {split: partial(parquet_tables, path) for split, path in files.items()}
        return Draft(languages, dict(splits), report, prepared.max_length)


def make_plan(
    data: Data,
    scratch: Path,
    source: str | None,
    languages: Sequence[str] | None,
    columns: Sequence[str] | None,
    max_length: int | None = None,
    hold_out: int = 0,
    encoding: str | None = None,
) -> Plan:
    data = [data] if isinstance(data, str | Path) else data
    columns = [name.strip() for name in columns or []]
    inputs, ignored = find_inputs(data, columns, scratch, source)
    folder = Path(data[0]).expanduser()
    prepared = read_manifest(folder) if len(data) == 1 and is_prepared(folder) else None
    if prepared and not source and prepared.source in choose_languages(prepared.languages, None, languages):
        source = prepared.source
    max_length = max_length or (prepared.max_length if prepared else MAX_LENGTH)
    options = Options(source, list(languages or []), columns, max_length, hold_out, encoding=encoding)
    return Plan(inputs, ignored, options, prepared, scratch)


def prepare_corpus(
    data: Data,
    output: str | Path,
    *,
    source: str | None = None,
    languages: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    max_length: int | None = None,
    hold_out: int = 0,
    encoding: str | None = None,
    overwrite: bool = False,
) -> CorpusManifest:
    """Write `data` to the folder `output` as one aligned corpus.

    Args:
        encoding: For files that are not Unicode and declare nothing.
        overwrite: Whether to replace a different corpus in `output`. The rest are as in `load_corpus`.

    Returns:
        The corpus's languages, its splits and the report of what became of each row.
    """
    output = Path(output).expanduser().resolve()
    earlier = earlier_corpus(output)
    with (
        replacing_folder(output, check=partial(earlier_corpus, output)) as draft,
        # The scratch space lies beside the output, since the system's is often small, or is memory.
        tempfile.TemporaryDirectory(dir=draft.parent) as scratch,
    ):
        plan = make_plan(data, Path(scratch), source, languages, columns, max_length, hold_out, encoding)
        origin = plan.digest()
        if earlier and not overwrite and read_manifest(output).origin != origin:
            raise SyncMTError(f"{output} holds a different corpus. Give --overwrite to replace it.")
        return plan.write(draft, ".parquet", origin)


def earlier_corpus(output: Path) -> bool:
    """Whether `output` holds a prepared corpus. Anything else that it holds is an error."""
    if output.is_file():
        raise SyncMTError(f"{output} is a file, but the output must be a folder.")
    names = {path.name for path in output.iterdir()} if output.exists() else set()
    ours = {MANIFEST, *(f"{split}.parquet" for split in SPLITS)} if MANIFEST in names else set()
    if others := sorted(names - ours):
        raise SyncMTError(f"{output} holds other files, such as {others[0]}. Choose a new or empty folder.")
    return bool(names)


def parquet_tables(path: Path) -> Iterator[pa.Table]:
    for batch in parquet_batches(path):
        yield pa.table([column.cast(pa.string()) for column in batch.columns], names=batch.schema.names)
