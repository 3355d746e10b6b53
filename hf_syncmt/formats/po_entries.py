"""The entries of a gettext catalog, each with the text that it was written as."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from hf_syncmt.formats.base import FORM_BREAK, NOTE
from hf_syncmt.model.errors import SyncMTError

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
GAP = r"\s*+(?:#~(?!\|)\s*+)*+"  # An obsolete entry has `#~` before each line.
STRINGS = rf"(?:{GAP}{STRING})++"
ENTRY = re.compile(
    rf"(?P<lead>\s*+)(?P<comments>(?:#(?!~[ \t]*msg).*+\s*+)*+)"
    rf"(?P<head>{GAP}(?:msgctxt(?P<context>{STRINGS}){GAP})?msgid(?P<id>{STRINGS})"
    rf"(?:{GAP}msgid_plural(?P<plural>{STRINGS}))?\s*+)(?P<body>(?:{GAP}msgstr(?:\[\d\d?\])?{STRINGS})++)"
)
FORM = re.compile(rf"msgstr(?:\[\d+\])?({STRINGS})")
QUOTED = re.compile(STRING)
ONLY_COMMENTS = re.compile(r"(?:\s*+#.*+)*+\s*+")
PREVIOUS = re.compile(r"^#~?\|(.*\n)", re.MULTILINE)
ESCAPE = re.compile(r"((?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}))+)|\\(.)")
LETTERS = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))
ESCAPED = {ord(LETTERS.get(letter, letter)): f"\\{letter}" for letter in [*LETTERS, "\\", '"']}
WIDTH = 79


@dataclass(slots=True)
class Entry:
    """`lead`, `comments`, `head` and `body` are its text: blank lines, comments, the source and msgstr."""

    lead: str
    comments: str
    head: str
    body: str
    context: str | None
    sources: list[str]
    forms: list[str]
    line: int = 0

    @property
    def key(self) -> str:
        return self.sources[0] if self.context is None else f"{self.context}\x04{self.sources[0]}"

    @property
    def is_obsolete(self) -> bool:
        return self.head.startswith("#~")

    @property
    def flags(self) -> list[str]:
        lines = re.findall(r"^[ \t]*#,(.*)", self.comments, re.MULTILINE) if "#," in self.comments else ()
        return [flag.strip() for line in lines for flag in line.split(",") if flag.strip()]

    @property
    def previous_source(self) -> str:
        """What msgmerge says that a fuzzy translation was made for, with plural forms joined."""
        if lines := "".join(PREVIOUS.findall(self.comments)):
            with suppress(SyncMTError):  # It is only a comment.
                return FORM_BREAK.join(read_entries(lines + 'msgstr ""', "")[0][0].sources)
        return ""

    def set_forms(self, forms: list[str], wraps: bool) -> None:
        is_plural = len(self.sources) > 1
        if forms != self.forms or ("msgstr[" in self.body) != is_plural:
            names = [f"msgstr[{at}]" for at in range(len(forms))] if is_plural else ["msgstr"]
            fields = (spell_field(name, form, wraps) for name, form in zip(names, forms, strict=False))
            self.forms, self.body = forms, "\n".join(fields)

    def set_flags(self, flags: list[str]) -> None:
        if set(flags) != set(self.flags):
            self.comments = re.sub(r"(?m)^#,.*\n", "", self.comments)
            self.add_comments(r"#~?\|", [f"#, {', '.join(dict.fromkeys(flags))}"] if flags else [])

    def set_previous_source(self, source: str, wraps: bool) -> None:
        if source != self.previous_source:
            named = zip(("msgid", "msgid_plural"), source.split(FORM_BREAK) if source else (), strict=False)
            lines = (line for name, text in named for line in spell_field(name, text, wraps).split("\n"))
            self.comments = PREVIOUS.sub("", self.comments) + "".join(f"#| {line}\n" for line in lines)

    def set_notes(self, notes: list[str]) -> None:
        self.comments = re.sub(rf"(?m)^# {NOTE}.*\n", "", self.comments)
        self.add_comments("#[.:,|]", [f"# {note}" for note in notes])

    def add_comments(self, before: str, lines: list[str]) -> None:
        """gettext keeps the kinds of comment in a fixed order."""
        found = re.search(f"(?m)^{before}", self.comments)
        at = found.start() if found else len(self.comments)
        self.comments = self.comments[:at] + "".join(line + "\n" for line in lines) + self.comments[at:]

    def with_obsolete(self, is_obsolete: bool) -> "Entry":
        mark = "#~ " if is_obsolete else ""
        head, body = (re.sub(r"(?m)^(#~ *)?(?=\S)", mark, text) for text in (self.head, self.body))
        comments = re.sub(r"(?m)^#~?\|", "#~|" if is_obsolete else "#|", self.comments)
        return replace(self, lead="\n\n", comments=comments, head=head, body=body)

    def __str__(self) -> str:
        return self.lead + self.comments + self.head + self.body


def read_entries(text: str, name: object, encoding: str = "utf-8") -> tuple[list[Entry], str]:
    """A catalog's entries, and the text after the last. `encoding` is that of escapes such as `\\303`."""

    def unescape(escape: re.Match[str]) -> str:
        if not escape[1]:
            return LETTERS.get(escape[2], escape[2])
        codes = escape[1].split("\\")[1:]
        numbers = (int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
        try:
            return bytes(numbers).decode(encoding)
        except ValueError as error:
            raise SyncMTError(
                f"{name}, line {line}: the bytes {escape[1]} are not {encoding} text."
            ) from error

    def joined(strings: str) -> str:
        value = "".join([each[1:-1] for each in QUOTED.findall(strings)])
        return ESCAPE.sub(unescape, value) if "\\" in value else value

    entries, position, counted, line = [], 0, 0, 1
    while found := ENTRY.match(text, position):
        lead, comments, head, context, singular, plural, body = found.groups()
        line += text.count("\n", counted, counted := found.start("head"))
        sources = [joined(singular), joined(plural)] if plural else [joined(singular)]
        forms = [joined(strings) for strings in FORM.findall(body)]
        entries.append(Entry(lead, comments, head, body, context and joined(context), sources, forms, line))
        position = found.end()
    if (end := ONLY_COMMENTS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, end)
        raise SyncMTError(
            f"{name}, line {line}: not a valid PO entry. "
            "It needs a msgid and a msgstr, each in quotation marks."
        )
    return entries, text[position:]


def spell_field(keyword: str, text: str, wraps: bool) -> str:
    """A keyword and its string, broken into lines as gettext breaks them."""
    lines = [line.translate(ESCAPED) for line in re.findall(r".*\n|.+", text)] or [""]
    if len(lines) == 1 and not (wraps and len(keyword) + len(lines[0]) + 3 > WIDTH and " " in lines[0]):
        return f'{keyword} "{lines[0]}"'
    if wraps:
        lines = [part for line in lines for part in wrapped(line)]
    return "\n".join([f'{keyword} ""', *(f'"{line}"' for line in lines)])


def wrapped(line: str) -> list[str]:
    parts = [""]
    for word in re.findall(r"[^ ]* *", line):
        if parts[-1] and word and len(parts[-1] + word) > WIDTH - 2:
            parts.append("")
        parts[-1] += word
    return parts
