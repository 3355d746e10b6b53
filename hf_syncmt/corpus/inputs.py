"""From what the user typed to a list of things to read: files, folders, archives and Hub datasets."""

import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa

from hf_syncmt.corpus.naming import line_file_language, split_in, split_named
from hf_syncmt.corpus.readers import documents, hub, records, text, trees
from hf_syncmt.corpus.readers.rows import Input, ReadContext
from hf_syncmt.corpus.store import is_prepared, read_manifest, split_files
from hf_syncmt.formats.files import format_of, plain_name
from hf_syncmt.formats.registry import SUFFIXES, begins_as
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record

Reader = Callable[[Path, ReadContext], Iterator[pa.Table]]
LOCALISATION_READERS: dict[str, Reader] = {
    ".tmx": documents.read_tmx,
    **{suffix: documents.read_xliff for suffix, name in SUFFIXES.items() if name == "xliff"},
    **dict.fromkeys([".ts", ".xcstrings"], documents.read_document),
    **dict.fromkeys([".po", ".mo", ".gmo"], documents.read_catalog),
}
READERS: dict[str, Reader] = {
    **dict.fromkeys([".tsv", ".csv"], text.read_table),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], records.read_json_lines),
    ".parquet": records.read_parquet,
    ".arrow": records.read_arrow,
    **LOCALISATION_READERS,
}
TABLES = (".tsv", ".csv", ".jsonl", ".ndjson")
ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)


@dataclass
class Candidate:
    path: Path
    split: str | None  # What the folders around it say.
    asked: bool  # Named by the user, so it is an error if it cannot be read.


@dataclass
class Finder:
    """Sorts files into inputs. Those that hold one language wait until their partners have been seen."""

    columns: Sequence[str]
    scratch: Path
    source: str
    inputs: list[Input] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    line_files: list[Candidate] = field(default_factory=list)
    tree_files: dict[str, dict[str, Candidate]] = field(default_factory=dict)
    seen: set[Path] = field(default_factory=set)

    def add(self, found: Candidate) -> None:
        path = found.path
        if path.absolute() in self.seen:
            return
        self.seen.add(path.absolute())
        if path.is_dir():
            self.add_folder(found)
        elif archive := ARCHIVE.search(path.name):
            if not found.asked and path.with_name(path.name[: archive.start()]).exists():
                self.ignored.append(f"{path.name} (already unpacked)")
            else:
                self.add_folder(Candidate(unpack(path, self.scratch), found.split, found.asked))
        elif is_locale_file(path):
            shared, language = trees.place_in_tree(path)
            self.tree_files.setdefault(shared, {})[language] = found
        elif format_of(path) in READERS and (format_of(path) != ".ts" or begins_as(path) == "ts"):
            self.add_file(found)
        else:
            self.line_files.append(found)

    def add_folder(self, folder: Candidate) -> None:
        if is_prepared(folder.path):
            if not folder.asked:  # Most likely an earlier result of preparing this very folder.
                self.ignored.append(f"{folder.path.name} (a prepared corpus; name it to read it)")
                return
            for split, path in split_files(folder.path, read_manifest(folder.path)).items():
                self.inputs.append(Input(split, partial(records.read_prepared, path), [path], "prepared"))
            return
        for path in sorted(folder.path.iterdir()):
            loops = path.is_symlink() and folder.path.resolve().is_relative_to(path.resolve())
            if not path.name.startswith((".", "__MACOSX", "~$")) and not loops:
                own_split = split_named(path.name) if path.is_dir() else None
                self.add(Candidate(path, own_split or folder.split, asked=False))

    def add_file(self, found: Candidate) -> None:
        path, suffix = found.path, format_of(found.path)
        # `unit-test-runner.po` is named after a program, not a split.
        own_split = split_in(path.name, r"\.") if suffix in LOCALISATION_READERS else split_in(path.name)
        if not found.asked and suffix == ".json" and not own_split:
            self.ignored.append(f"{path.name} (name it to read it as JSON Lines)")
        elif not found.asked and suffix in (".mo", ".gmo") and path.with_suffix(".po").exists():
            self.ignored.append(f"{path.name} (compiled from the PO file beside it)")
        else:
            is_translated = suffix in TABLES and Record.path_for(path).exists()
            reader = documents.read_document if is_translated else READERS[suffix]
            # A catalog can take its language from the folders above it.
            place = path.absolute().parts[-3 if reader is documents.read_catalog else -1 :]
            read = partial(reader, path)
            self.inputs.append(Input(own_split or found.split, read, [path], "/".join(place)))

    def pair_tree_files(self) -> None:
        for group in self.tree_files.values():
            files = {language: found.path for language, found in group.items()}
            first = next(iter(group.values()))
            lacks_source = first.asked and not {"", self.source} & {*files}
            if lacks_source and (path := trees.source_beside(first.path, self.source)):
                files.setdefault(trees.place_in_tree(path)[1], path)
            if len(files) > 1:
                read = partial(trees.read_tree, files)
                self.inputs.append(Input(first.split, read, list(files.values()), " ".join(files)))
            elif format_of(first.path) == ".json":
                self.add_file(first)
            elif first.asked:
                raise SyncMTError(
                    f"{first.path} holds one language. Name the folder that holds the others too."
                )
            else:
                self.ignored.append(f"{first.path.name} (no partner in another language)")

    def pair_line_files(self) -> None:
        groups: dict[Path, list[tuple[str, Candidate]]] = {}
        nameless = []
        for found in self.line_files:
            if named := line_file_language(found.path.absolute()):
                groups.setdefault(named[1], []).append((named[0], found))
            elif found.asked:
                nameless.append(found)
            else:
                self.ignored.append(f"{found.path.name} (not a known format)")
        lone = [group[0] for group in groups.values() if len(group) == 1]
        asked = [(language, found) for language, found in lone if found.asked]
        if len(asked) == len(dict(asked)) == len(self.line_files) > 1:  # `original.en translated.de`
            self.add_line_files(asked)
            return
        for group in groups.values():
            language, found = group[0]
            if len(group) > 1:
                self.add_line_files(group)
            elif found.asked and format_of(found.path) == ".txt" and self.columns:  # Tatoeba's `nld.txt`.
                nameless.append(found)
            elif found.asked or (split_in(found.path.name) and language not in ("sh", "pl", "pt")):
                raise SyncMTError(f"{found.path} has no partner of the same name in another language.")
            else:  # In a folder, a lone `.sh`, `.pl` or `.pt` is a script or weights.
                self.ignored.append(f"{found.path.name} (no partner in another language)")
        self.name_line_files(nameless)

    def name_line_files(self, nameless: list[Candidate]) -> None:
        """Text files whose names give no language are one table, or take theirs from `columns`, in order."""
        width = len(self.columns)
        if len(nameless) == 1 and format_of(path := nameless[0].path) == ".txt":  # A spreadsheet's TSV.
            self.inputs.append(Input(split_in(path.name), partial(text.read_table, path), [path], path.name))
            return
        if nameless and (width < 2 or len(nameless) % width):
            raise SyncMTError(
                f"The format or language of {nameless[0].path} is unknown. Name line-aligned files like "
                f"train.en and train.de, or give --columns en,de. Other formats are {', '.join(READERS)}."
            )
        for start in range(0, len(nameless), max(width, 1)):
            self.add_line_files(list(zip(self.columns, nameless[start : start + width], strict=True)))

    def add_line_files(self, group: list[tuple[str, Candidate]]) -> None:
        files = [(language, found.path) for language, found in group]
        first = group[0][1]
        split = split_in(plain_name(first.path)) or first.split
        read = partial(text.read_aligned_lines, files)
        self.inputs.append(Input(split, read, [path for _, path in files], " ".join(dict(files))))


def find_inputs(
    data: Sequence[str | Path], columns: Sequence[str], scratch: Path, source: str | None = None
) -> tuple[list[Input], list[str]]:
    """Everything to read, and what was passed over. Archives are unpacked under `scratch`."""
    finder = Finder(columns, scratch, source or "en")
    paths = [Path(os.path.normpath(Path(name).expanduser())) for name in data]
    folder_splits = [split_named((path if path.is_dir() else path.parent).absolute().name) for path in paths]
    for name, path, split in zip(data, paths, folder_splits, strict=True):
        if path.exists():
            # `train/ dev/` are splits, but `~/dev/` alone is just where someone works.
            finder.add(Candidate(path, split if "train" in folder_splits else None, asked=True))
        elif is_hub_name(str(name)):
            finder.inputs += hub.open_dataset(str(name), finder.ignored)
        else:
            raise SyncMTError(
                f"{name} does not exist. A Hub dataset is written OWNER/NAME or OWNER/NAME:CONFIG."
            )
    finder.pair_tree_files()
    finder.pair_line_files()
    if not finder.inputs:
        passed_over = "".join(f" Ignored: {what}." for what in finder.ignored[:3])
        raise SyncMTError(f"The data holds no parallel text.{passed_over}")
    return finder.inputs, finder.ignored


def is_locale_file(path: Path) -> bool:
    """`.json` may also hold JSON Lines, and `.xml` anything at all."""
    suffix = format_of(path)
    if suffix == ".json":
        return begins_as(path) != "jsonl"
    return suffix in trees.TREE_SUFFIXES and (suffix != ".xml" or begins_as(path) == "android")


def is_hub_name(name: str) -> bool:
    """A mistyped path should not be sent to the Hub."""
    shaped = re.fullmatch(r"(\w[\w.-]*)/[\w.-]+(:.+)?", name)
    return shaped is not None and not Path(shaped[1]).is_dir() and format_of(Path(name)) not in READERS


def unpack(archive: Path, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch), archive.name)
    folder.mkdir()
    try:
        if archive.suffix.lower() == ".zip":
            shutil.unpack_archive(archive, folder, "zip")
        else:
            with tarfile.open(archive) as members:
                members.extractall(folder, filter="data")
    except (EOFError, OSError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise SyncMTError(f"{archive} cannot be unpacked: {error}") from error
    return folder
