"""Whether a translation, by a person or a machine, still works in the program that shows it."""

import re
from collections import Counter

from hf_syncmt.text.kinds import PRINTF_FORMATS, Role
from hf_syncmt.text.masking import pair_tags
from hf_syncmt.text.placeholders import Placeholder, find_placeholders
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.syntax import NO_SYNTAX, Syntax

_UNNUMBERED = re.compile(r"%[-+#'\d.*]*+[hlqjzt]{0,2}[a-zA-Z@]")
# Translators rightly change addresses, code samples, entities, line breaks and the keys of references.
_FREE_TO_CHANGE = re.compile(r"[A-Za-z\\&`]|\$t\(|<(?:br|code|kbd|samp|tt)\b|[\w.+-]+@")
# A pair of these may be added or dropped.
_TYPOGRAPHY = {"b", "i", "u", "em", "strong", "q", "sub", "sup", "small", "abbr", "bdi"}


def broken_placeholders(source: str, translation: str, syntax: Syntax = NO_SYNTAX) -> list[str]:
    """Compare the format fields and tags of a translation with its source's.

    A field may be repeated, and unnumbered printf fields may be given numbers so as to reorder them.

    Returns:
        A sentence for each fault, or nothing.
    """
    (wanted, wanted_pairs), (written, written_pairs) = _fields(source, syntax), _fields(translation, syntax)
    faults = [f"The translation lacks {field}." for field in wanted if field not in written]
    faults += [f"The source has no {field}." for field in written if field not in wanted]
    if faults and _arguments(wanted) == _arguments(written):
        return []
    if not faults and _unnumbered(wanted) != _unnumbered(written):
        faults.append(f"The fields must come as in the source: {', '.join(_unnumbered(wanted))}.")
    if not faults and wanted_pairs - written_pairs and Counter(wanted) == Counter(written):
        faults.append("The tags do not nest as in the source.")
    return list(dict.fromkeys(faults))


def _fields(text: str, syntax: Syntax) -> tuple[list[str], Counter[str]]:
    """The fields and tags of a text, and how many pairs each tag name makes."""
    text = Reading(text, syntax).passage.text
    found = find_placeholders(text, syntax._replace(keep=()), literals=False)
    closed = {each.name for each in found if each.role is Role.CLOSE}
    pairs = pair_tags(found)
    typography = {n for pair in pairs.items() for n in pair if found[n].name in _TYPOGRAPHY}
    # Where a hint says that the fields are printf's, :name and $name are text.
    others = tuple(":$@~^") if syntax.hints & {*PRINTF_FORMATS, "qt-format"} else ()

    def name(each: Placeholder) -> str:
        written = text[each.start : each.end]
        if written[0] == "<" and each.role is Role.OPEN:  # Its attributes may hold words.
            return f"<{each.name}>" if each.name in closed | _TYPOGRAPHY else ""
        if each.role is Role.BREAK or (each.role in (Role.OPEN, Role.CLOSE) and not each.name):
            return ""
        return "" if _FREE_TO_CHANGE.match(written) or written.startswith(("%%", *others)) else written

    names = (name(each) for index, each in enumerate(found) if index not in typography)
    return list(filter(None, names)), Counter(found[index].name for index in pairs.keys() - typography)


def _unnumbered(fields: list[str]) -> list[str]:
    return [field for field in fields if _UNNUMBERED.fullmatch(field)]


def _arguments(fields: list[str]) -> set[str]:
    """The fields, with each unnumbered one under its number."""
    unnumbered = _unnumbered(fields)
    return {*fields} - {*unnumbered} | {f"%{n}${field[1:]}" for n, field in enumerate(unnumbered, 1)}
