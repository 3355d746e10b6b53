"""Finding the translations that are missing, stale or broken, without a model."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.outputs import Output
from hf_syncmt.documents.projects import is_named
from hf_syncmt.documents.requests import UNTRANSLATED, is_variety
from hf_syncmt.formats.base import Unit

Kind = Literal["missing", "stale", "broken", "unreviewed"]


class Problem(NamedTuple):
    """Something wrong with one translation. `line` is in `file`, and None if the file lacks the string."""

    kind: Kind
    file: str
    line: int | None
    language: str
    key: str
    message: str


def find_problems(
    output: Output, merge: Merge, reviewed: bool = False, ignore: Sequence[str] = ()
) -> Iterator[Problem]:
    """The problems of one language of an output, at most one for each string.

    Args:
        reviewed: Whether an unreviewed translation is a problem.
        ignore: Wildcard patterns of the keys or sources to leave out.
    """
    for key, unit in merge.units.items():
        if (fault := _fault(merge, key, unit, reviewed)) and not is_named(unit, ignore):
            line = merge.found[key].line or None if key in merge.found else None
            name = unit.source if merge.target.positional else key
            yield Problem(fault[0], output.path.as_posix(), line, merge.language, name, fault[1])


def _fault(merge: Merge, key: str, unit: Unit, reviewed: bool) -> tuple[Kind, str] | None:
    target, language, held = merge.target, merge.language, merge.held.get(key)
    if not target.needs(unit, language):
        return None
    if held is None:
        # A file for `en-GB` lists only the strings that differ from `en`.
        return None if is_variety(language, target.source_language) else ("missing", "It has no translation.")
    if held.source != unit.source:
        return "stale", "It was translated from another source."
    if held.stale and held.author == "machine":
        return "stale", "Its source has changed since a person translated it. Review the new translation."
    if held.stale:
        return "stale", "It may translate an earlier source. Review it."
    if held.author == "machine":  # Its placeholders were checked when it was made.
        if failure := next((each for each in held.warnings if each.startswith(UNTRANSLATED)), None):
            return "missing", f"It was {failure}."
        warnings = f" ({'; '.join(held.warnings)})" if held.warnings else ""
        return ("unreviewed", f"It is a machine translation{warnings}.") if reviewed else None
    if problems := target.problems(unit, language, held.text):
        return "broken", " ".join(problems)
    if reviewed and held.draft:
        return "unreviewed", "It is marked as needing review."
    if reviewed and held.text == unit.source and len(unit.source.split()) > 2:
        return "unreviewed", "It is a copy of the source."
    return None
