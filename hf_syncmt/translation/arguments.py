"""Checking what a caller hands to the pipeline."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import repeat, zip_longest
from os import PathLike
from typing import Any

from hf_syncmt.formats.glossary import read_glossary
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.glossary import Glossary
from hf_syncmt.translation.request import Request

# Of one text. There is no limit on the number of texts.
MAX_CHARACTERS = 1_000_000


def is_stream(inputs: Any) -> bool:
    """Whether `inputs` is a generator or a dataset, which may be too large to hold."""
    return not isinstance(inputs, Collection) or hasattr(inputs, "column_names")


def read_texts(inputs: Any) -> Iterator[str]:
    """One text, or any iterable of texts or of a dataset's rows."""
    if isinstance(inputs, str):
        inputs = [inputs]
    iterable = isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")  # As a torch dataset is.
    if isinstance(inputs, bytes | bytearray | Mapping) or not iterable:
        raise SyncMTError(f"Expected a text or a list of texts, not {type(inputs).__name__}.")
    return (_checked(_cell(item), f"Text {number}") for number, item in enumerate(inputs, 1))


def _cell(row: Any) -> Any:
    if not isinstance(row, Mapping):
        return row
    if len(row) != 1 and "text" not in row:
        raise SyncMTError(f"The rows have the columns {', '.join(map(str, row))}; pass the one to translate.")
    return row["text"] if "text" in row else next(iter(row.values()))


def _checked(text: Any, name: str) -> str:
    if not isinstance(text, str):
        raise SyncMTError(f"{name} is {type(text).__name__}, not a string.")
    if len(text) > MAX_CHARACTERS:
        raise SyncMTError(
            f"{name} has {len(text):,} characters; split it into texts of at most {MAX_CHARACTERS:,}."
        )
    return text


def read_targets(tgt_lang: Any) -> tuple[str, ...]:
    """One language code, or any iterable of them."""
    targets = list(_one_or_many(tgt_lang))
    if not targets or not all(isinstance(code, str) for code in targets):
        raise SyncMTError(f"tgt_lang must be a language code or a list of them, not {tgt_lang!r}.")
    return tuple(dict.fromkeys(targets))


def _one_or_many(value: Any) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, Mapping | str) else [value]


def with_translations(requests: Iterable[Request], rows: Any, name: str) -> Iterator[Request]:
    """Each request with its `{language: text}` of `rows`, the argument called `name`, as `given`."""
    for request, row in _one_each(requests, _one_or_many(rows), name):
        if not isinstance(row, Mapping | None) or not all(isinstance(code, str) for code in row or ()):
            raise SyncMTError(
                f"{name} must be {{language: text}}, or a list with one of those for each text."
            )
        texts = {code: text for code, text in (row or {}).items() if text is not None}
        yield replace(
            request, given={c: _checked(text, f"The translation in {c}") for c, text in texts.items()}
        )


def with_contexts(requests: Iterable[Request], context: Any) -> Iterator[Request]:
    """Each request with its context, from one for all of them or one for each."""
    many = isinstance(context, Iterable) and not isinstance(context, str)
    for request, own in _one_each(requests, context, "context") if many else zip(requests, repeat(context)):
        yield request if own is None else replace(request, context=_checked(own, "A context"))


def _one_each(requests: Iterable[Request], values: Iterable[Any], name: str) -> Iterator[tuple[Request, Any]]:
    end: Any = object()
    for request, value in zip_longest(requests, values, fillvalue=end):
        if request is end or value is end:
            raise SyncMTError(
                f"{name} needs one entry for each text, but has {'fewer' if value is end else 'more'}."
            )
        yield request, value


def open_glossary(glossary: Any, source: str, encoding: str | None = None) -> Glossary | None:
    """What the pipeline's `glossary` argument stands for: entries, or the name of a table."""
    if isinstance(glossary, Glossary | None):
        return glossary
    is_table = isinstance(glossary, str | PathLike)
    return Glossary(read_glossary(glossary, source, encoding) if is_table else glossary)
