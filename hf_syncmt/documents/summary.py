"""What a run reports: counts of its translations, and warnings with their places."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hf_syncmt.documents.merging import Merge
from hf_syncmt.documents.outputs import Output
from hf_syncmt.formats.base import FORM_BREAK

LONGEST_QUOTE = 100
DOUBT_WARNING = "source changed: this human translation may be of the earlier source, so it needs review"


class Notice(NamedTuple):
    """A warning, with where it applies. The language is empty if it applies to all."""

    place: str
    language: str
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))


@dataclass
class Summary:
    """What a run did. The counts are of translations: one for each string in each language.

    Attributes:
        outputs: The file of each language that `translate_file` was asked for.
        translated: New translations.
        from_memory: How many of those are exact matches from the translation memory.
        reused: Machine translations from an earlier run.
        kept: Human translations.
        changed: The files that were written, each with its number of new translations.
        skipped: The languages that lack translations, but that the model does not write.
        is_project: Whether only new warnings are collected, under their keys. A project may have thousands.
    """

    outputs: dict[str, Path] = field(default_factory=dict)
    translated: int = 0
    from_memory: int = 0
    reused: int = 0
    kept: int = 0
    warnings: list[Notice] = field(default_factory=list)
    changed: dict[Path, int] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    is_project: bool = False

    def add(self, output: Output) -> None:
        """Count what an output keeps, and collect its warnings."""
        kept_in = (output.unplaced_path or output.record.path).name
        for merge in output.filled:
            if merge.wanted is not None:
                self._add_chosen(output, merge, set(merge.wanted))
            for version in merge.removed():
                fate = "has been replaced" if merge.fits(version) else "no longer fits the source"
                message = f"The human translation {quoted(version.text)} {fate}. It is kept in {kept_in}."
                self.warnings.append(Notice(str(output.path), merge.language, message))

    def _add_chosen(self, output: Output, merge: Merge, made: set[str]) -> None:
        for key, version in merge.chosen.items():
            unit = merge.units[key]
            if key not in made and (not merge.target.positional or merge.target.needs(unit, merge.language)):
                self.reused += version.author == "machine"
                self.kept += version.author != "machine"
            is_new = version.status == "pending"
            messages = list(version.warnings) if is_new or not self.is_project else []
            # The file shows a draft itself, and a replaced human translation has a warning of its own.
            if is_new and version.stale and version.author == "human" and not version.draft:
                messages.append(DOUBT_WARNING)
            for message in messages:
                place = f"{output.source.path}, {unit.place}"
                if self.is_project:
                    place = f"{output.path}, {quoted(key)}"
                self.warnings.append(Notice(place, merge.language, message))


def quoted(text: str) -> str:
    """A key or a source as a message shows it: on one line, and without its plural."""
    text = text.partition(FORM_BREAK)[0].replace("\x04", "|")
    return json.dumps(text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…", ensure_ascii=False)
