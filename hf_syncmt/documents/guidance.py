"""A project's reviewed translations, as given translations and as a translation memory."""

from collections.abc import Iterator

from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.outputs import Output
from hf_syncmt.documents.requests import Given, given_pieces
from hf_syncmt.formats.base import FORM_BREAK
from hf_syncmt.languages import spelling_of
from hf_syncmt.memory import MemoryEntry
from hf_syncmt.record import Version


def given_translations(output: Output, key: str, source: str, guides: list[Merge]) -> Given:
    """The reviewed translations of a string: those in the input, and those in all the files of its group."""
    unit = output.source.units.get(key)
    given = given_pieces(output.source.document, unit) if unit and not output.in_place else {}
    for merge in guides:
        version = merge.chosen.get(key)
        if version and version.source == source:
            for piece, text in _guidance(merge, version).items():
                others = given.get(piece, {})
                given[piece] = others | {spelling_of(merge.language, others) or merge.language: text}
    return given


def memory_entries(merge: Merge) -> Iterator[MemoryEntry]:
    """The reviewed translations, and those of earlier sources, which are near matches for new ones."""
    if merge.target.positional:  # A line has no context that would make an equal line mean the same.
        return
    for key, version in merge.chosen.items():
        unit = merge.units[key]
        for piece, text in _guidance(merge, version).items():
            yield MemoryEntry(piece, merge.language, text, unit.context, unit.name)
    for version in merge.unplaced.values():
        if version.reviewed and version not in merge.moved:
            source, text = (each.rpartition(FORM_BREAK)[2] for each in (version.source, version.text))
            yield MemoryEntry(source, merge.language, text, key=version.key)


def _guidance(merge: Merge, version: Version) -> dict[str, str]:
    """A human translation as the translation of each of its unit's pieces, if it can be trusted."""
    unit = merge.units[version.key]
    # A copy of the source is most often a string that no one has translated yet.
    is_trusted = version.reviewed and version.text != unit.source
    if not is_trusted or merge.target.problems(unit, merge.language, version.text):
        return {}
    return merge.target.guidance(unit, merge.language, version.text)
