"""Checking what a caller hands to the pipeline."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from hf_syncmt.formats.glossary import read_glossary
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Glossary

# Of one text. There is no limit on the number of texts.
MAX_CHARACTERS = 1_000_000


def read_texts(inputs: Any) -> list[str]:
    """One text, or any iterable of texts or of a dataset's rows."""
    if isinstance(inputs, str):
        inputs = [inputs]
    # A torch dataset can be iterated over, but has no __iter__.
    if isinstance(inputs, bytes | bytearray | Mapping) or not (
        isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
    ):
        raise SyncMTError(f"expected a text or a list of texts, not {type(inputs).__name__}")
    return [_checked(_cell(item), f"text {number}") for number, item in enumerate(inputs, 1)]


def _cell(row: Any) -> Any:
    if not isinstance(row, Mapping):
        return row
    if len(row) != 1 and "text" not in row:
        raise SyncMTError(f"the rows have the columns {', '.join(map(str, row))}; pass the one to translate")
    return row["text"] if "text" in row else next(iter(row.values()))


def _checked(text: Any, name: str) -> str:
    if not isinstance(text, str):
        raise SyncMTError(f"{name} is {type(text).__name__}, not a string")
    if len(text) > MAX_CHARACTERS:
        raise SyncMTError(
            f"{name} has {len(text):,} characters; split it into texts of at most {MAX_CHARACTERS:,}"
        )
    return text


def read_targets(tgt_lang: Any) -> list[str]:
    targets = (
        list(tgt_lang) if isinstance(tgt_lang, Iterable) and not isinstance(tgt_lang, str) else [tgt_lang]
    )
    if not targets or not all(isinstance(code, str) for code in targets):
        raise SyncMTError(f"tgt_lang must be a language code or a list of them, not {tgt_lang!r}")
    return list(dict.fromkeys(targets))


def read_given(given: Any, count: int) -> list[dict[str, str]]:
    """The given translations of each text, without the empty ones."""
    if given is None or (isinstance(given, Mapping) and not given):
        return [{}] * count
    rows = list(given) if isinstance(given, Iterable) and not isinstance(given, Mapping | str) else [given]
    rows = [{} if row is None else row for row in rows]
    if not all(isinstance(row, Mapping) and all(isinstance(code, str) for code in row) for row in rows):
        raise SyncMTError("given must be {language: text}, or a list with one of those for each text")
    if len(rows) != count:
        raise SyncMTError(f"given needs one {{language: text}} for each text: got {len(rows)} for {count}")
    return [
        {
            code: text
            for code, text in row.items()
            if text is not None and _checked(text, f"the given translation in {code}").strip()
        }
        for row in rows
    ]


def open_glossary(glossary: Any, source: str) -> Glossary | None:
    """What the pipeline's `glossary` argument stands for: entries, or the name of a table."""
    if isinstance(glossary, Glossary | None):
        return glossary
    if isinstance(glossary, str | PathLike):
        glossary = read_glossary(glossary, source)
    return Glossary(glossary)
