"""SRT and WebVTT. Only the text of cues is parsed; every other line is copied as it is."""

import re
from collections.abc import Iterator
from itertools import chain

from hf_syncmt.formats.base import Changes, Document, Unit
from hf_syncmt.formats.files import split_lines
from hf_syncmt.formats.inline import Code
from hf_syncmt.formats.messages import Damaged, Rewrite
from hf_syncmt.formats.speech import speeches
from hf_syncmt.model.errors import SyncMTError

MOST_LINES = 100
TIMING = re.compile(r"\s*-?\d+: ?\d[\d:., ]*+\s*-->")
# Files that were joined have byte order marks inside, and old ones end with Ctrl-Z.
UNSEEN = "\ufeff\x1a"


class SubRip(Document):
    name = "srt"
    positional = True

    def parse(self) -> None:
        """A cue is two units, so that a timing that a person has adjusted outlives the next run too."""
        self.cues: list[tuple[Unit, Unit]] = []
        # The lines since the last cue's text: blank lines, the header, notes, styles and the next cue's id.
        self.rest: list[str] = []
        lines = split_lines(self.text)
        for number, line in enumerate(lines, 1):
            if TIMING.match(line):
                index = 2 * len(self.cues)
                timing = Unit(str(index), line, number, name="timing", translatable=False, data=self.rest)
                self.cues.append((timing, Unit(str(index + 1), "", number + 1, syntax=self.syntax)))
                self.rest = []
            elif self.cues and line.strip(UNSEEN).strip() and self.is_text(line, lines[number : number + 3]):
                text = self.cues[-1][1]
                text.source += f"\n{line}" if text.source else line
                if text.source.count("\n") == MOST_LINES:
                    raise SyncMTError(f"{self.path}, line {number}: a cue has more than {MOST_LINES} lines.")
                self.rest = []
            else:
                self.rest.append(line)
        if not self.cues and "".join(lines).strip() and not lines[0].startswith("WEBVTT"):
            raise SyncMTError(f"{self.path} has no timing line such as 00:00:01,000 --> 00:00:02,000.")

    def is_text(self, line: str, following: list[str]) -> bool:
        """Players show all that comes before the next cue's number, even after a blank line."""
        if re.match(r"\s*\d+:\d+:\d+[,.]\d+\s*-", line):
            raise SyncMTError(f"{self.path}: the timing line {line!r} needs '-->' between its times.")
        return not (line.strip(UNSEEN).strip().isdigit() and TIMING.match("\n".join(following)))

    def units(self) -> Iterator[Unit]:
        return chain.from_iterable(() if self.is_new else self.cues)

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        cue = ""
        for speech in speeches(text):
            parts = speech.inline.restore(speech.wrap(translate(speech.inline.text)))
            said = "".join(part.content if isinstance(part, Code) else self.escape(part) for part in parts)
            cue += speech.lead + said + speech.tail + speech.end
        lines = cue.split("\n")
        if not all(line.strip() for line in lines) or any(map(TIMING.match, lines)):
            raise Damaged("it would end the cue")
        return cue

    def escape(self, text: str) -> str:
        return text

    def edited(self, changes: Changes) -> Iterator[str]:
        (edits,) = changes.values()
        source, lines = self.template, []
        for unit in source.units():
            translation = edits.get(unit.key)
            lines += [*(unit.data or ()), *filter(None, [translation.value if translation else unit.source])]
        yield self.style.ends("".join(line + "\n" for line in [*lines, *source.rest]))


class WebVTT(SubRip):
    name = "vtt"

    def is_text(self, line: str, following: list[str]) -> bool:
        """Only an empty line ends the text: YouTube starts it with a line that holds a space."""
        is_id = (self.rest or line.isdigit()) and any(map(TIMING.match, following[:1]))
        return "" not in self.rest and not is_id and not (self.rest and line.startswith("NOTE"))

    def escape(self, text: str) -> str:
        return re.sub(r"&(?!#?\w+;)", "&amp;", text).replace("<", "&lt;").replace("-->", "--&gt;")
