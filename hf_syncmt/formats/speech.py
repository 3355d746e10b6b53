"""The text of a subtitle: who says what, and where its lines break."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex

from hf_syncmt.formats.inline import Code, Inline

TAG = r"</?[a-zA-Z][^<>]*+>|<\d[\d:.]*+>|\{\\[^{}]*+\}"
NOTE = r"[♩-♬]|\#(?= |$)"
SOUND = r"\[[^\[\]]++\]|\([^()]++\)"
SPEAKER = r"[-–—](?![-\d])|<v[ .][^<>]*+>|(?:>|&gt;){2,}+"
NAME = r"(?:Ma?c)?\p{Lu}[\p{Lu}\d .'’#-]{0,30}+(?:\([^()]{1,30}+\))?:(?!\S*\w)"
# What has to stay at the start of its line, with the tags before it.
LEAD = regex.compile(
    rf"(?:\s|\{{\\[^{{}}]*+\}}|</\w++>|(?:<[a-uw-zA-Z][^<>]*+>)*+(?:{SPEAKER}|{NAME}|{NOTE}))*+"
)
NEW_LINE = regex.compile(
    rf"\s*+(?:(?!<v)(?:{TAG}))*+(?:[-–—]|{SPEAKER}|{NAME}|\p{{Lu}}\p{{Ll}}++: |{NOTE}|{SOUND})"
)
LEADING_SOUND = regex.compile(rf"(?:{TAG})*+(?:{SOUND})(?:</\w++>)*+(?= |$)")
# Where a sound that ends a line, or another speaker, starts inside it.
INNER_START = regex.compile(r"(?<=\S) (?=\[[^\[\]]++\](?:</\w++>)*+\s*+$|(?:>|&gt;){2,}+ )")
WHOLE_SOUND = regex.compile(rf"((?:{TAG})*+[\[(])([^\[\]()]++)([\])](?:</\w++>)*+)")
ENDS_SONG = regex.compile(rf"(?r)(?:{NOTE})(?:</\w+>)*\s*$")
TAIL = regex.compile(rf"(?r)(?:\s|{NOTE}|</\w+>)*$")
# SubStation Alpha's codes, which many SRT files hold: \N breaks a line and \h is a no-break space.
LINE_END = re.compile(r"(\n|\\N)")
# Where a line may break, best first.
BREAKS = [
    regex.compile(r" +|(?<=[、。，！？；])(?=\w)"),
    regex.compile(r"(?<=\p{Hiragana})(?=[\p{Han}\p{Katakana}])"),
    regex.compile(r"(?<=\p{Han})(?=\p{Han})"),
]


class Speech:
    """What one speaker says or sings in a cue, or one sound. It is translated as one text.

    Args:
        parts: Its lines, each followed by what ends it. The last of those leads to the next speech.
    """

    def __init__(self, parts: list[str]) -> None:
        *self.line_ends, self.end = parts[1::2]
        text = " ".join(line.strip() for line in parts[::2])
        self.space = "\\h" if "\\h" in text else "\xa0"
        self.lead = LEAD.match(text)[0]
        text, self.tail = text[len(self.lead) :], ""
        if sound := WHOLE_SOUND.fullmatch(text):
            self.lead, text, self.tail = self.lead + sound[1], sound[2], sound[3]
        elif not re.search(r"<\w", text):  # Any closing tag belongs to one in the lead.
            self.tail = TAIL.search(text)[0]
            text = text.removesuffix(self.tail)
        pieces = re.split(f"({TAG})", text.replace("\\h", "\xa0"))
        self.inline = Inline([tag_code(part) if index % 2 else part for index, part in enumerate(pieces)])

    def wrap(self, translation: str) -> str:
        """A translation of `inline.text`, in as many lines as the source, of about the same length."""
        rest, lines = re.sub(r"[ \t\r\n]+", " ", translation).strip(), ""
        for index, line_end in enumerate(self.line_ends):
            options = ([found.span() for found in pattern.finditer(rest)] for pattern in BREAKS)
            if breaks := next(filter(None, options), None):
                length = len(rest) / (len(self.line_ends) + 1 - index)
                start, end = min((abs(start - length), start, end) for start, end in breaks)[1:]
                lines, rest = lines + rest[:start] + line_end, rest[end:]
        return (lines + rest).replace("\xa0", self.space)


def tag_code(tag: str) -> Code:
    if name := re.match(r"<(/?)([a-zA-Z]+)", tag):
        return Code("close" if name[1] else "open", tag, name[2].lower())
    return Code("alone", tag)


def speeches(text: str) -> list[Speech]:
    """A cue's text, cut wherever a speaker, a line of song or a sound starts or ends."""
    groups: list[list[str]] = []
    is_over = True
    for line, end in _lines(text):
        said = line[LEAD.match(line).end() :]
        if is_over or not said or NEW_LINE.match(line):
            groups.append([])
        groups[-1] += [line, end]
        # A name on a line of its own, or an empty line, is not filled up with the words that follow.
        is_over = not said or bool(LEADING_SOUND.match(said) or ENDS_SONG.search(line))
    return [Speech(parts) for parts in groups]


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line and what ends it. A sound at either end of a line, or a new speaker, counts as one."""
    parts = [*LINE_END.split(text), ""]
    for line, end in zip(parts[::2], parts[1::2], strict=True):
        start = LEAD.match(line).end()
        sound = LEADING_SOUND.match(line, start)
        cuts = {found.start() for found in INNER_START.finditer(line, start + 1)}
        if sound and line[sound.end() :].strip():
            cuts.add(sound.end())
        for first, last in pairwise([-1, *sorted(cuts), len(line)]):
            yield line[first + 1 : last], " " if last in cuts else end
