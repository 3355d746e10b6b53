"""What every format has in common: units of text come out of a source, and translations go into a target."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import IO, Any, ClassVar, Self, TextIO

from hf_syncmt.formats.files import Style, read_lines, read_styled, style_of
from hf_syncmt.formats.messages import Damaged, Form, Rewrite
from hf_syncmt.formats.scratch import DiskDict, DiskList, Scratch
from hf_syncmt.languages import spelling_of
from hf_syncmt.text.checks import broken_placeholders
from hf_syncmt.text.syntax import Syntax

FORM_BREAK = "\0"  # Between plural forms, as in a compiled catalog.
# Whatever could be, or be a part of, a field or a tag.
SIGNS = re.compile(r"\{[^{}]*\}|<[^<>]*>|\[[^\[\]]*\]|[%$@:#~^][!-~]*(?<![.,;!?])|[{}<>\[\]|]")
NOTE = "syncmt: "  # Starts each comment that we write, so that we can take it out again.


@dataclass(slots=True)
class Translation:
    """One unit in one language.

    Attributes:
        value: In the format's own notation, exactly as it is read back from the file.
        reviewed: False if the file marks it, or is to mark it, as needing review.
        source: The source that the file says it was made for, if the file says so.
        marks: The format's own review attributes, as a person left them.
        warnings: They are written as comments, where the format has comments.
    """

    value: str
    by_machine: bool = False
    reviewed: bool = False
    source: str | None = None
    line: int = 0
    marks: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Unit:
    """A line, a row, a message, a plural form that is stored by itself, or a cue.

    Attributes:
        key: Unique in the file, and the same in a source and its targets.
        source: In the format's own notation. Plural forms are joined by `FORM_BREAK`.
        name: The id that the file gives it, without list positions. It may be empty or shared.
        context: What tells this meaning of the source from its others.
        syntax: The format's name and the unit's flags, such as `c-format` or `accelerator:&`.
        translations: Those that the file holds, by its own spelling of their language ("" if it has none).
        translatable: False if the file says that it is not to be translated.
        data: The format's own structure for the unit.
    """

    key: str
    source: str
    line: int = 0
    name: str = ""
    context: str = ""
    syntax: frozenset[str] = frozenset()
    translations: dict[str, Translation] = field(default_factory=dict)
    translatable: bool = True
    data: Any = None

    @property
    def place(self) -> str:
        return f"line {self.line}"

    def translation(self, language: str) -> Translation | None:
        spelling = spelling_of(language, self.translations)
        return self.translations[spelling] if spelling else None


Translate = Callable[[Iterable[Unit]], Iterator[dict[str, Translation]]]
"""Gives each unit's translations by language, in order. It may read ahead."""
Edits = Mapping[str, Translation | None]
"""The translation to set for each key, or None to remove it."""
Changes = Mapping[str, Edits]
"""The edits for each language."""


class Document(ABC):
    """A user's file: a source, or a target that `open_target` has opened for one.

    A format implements `units`, `edited` and, if it is read whole, `parse`. `forms` and `rewrite` say how
    its values are taken apart into plain texts, and the other methods follow from those.
    """

    name: ClassVar[str]
    """What `--input-format` calls the format."""
    hints: ClassVar[tuple[str, ...]] = ()
    """The syntax of all its strings, as `Unit.syntax` names it."""
    bilingual: ClassVar[bool] = False
    """Whether a target holds the sources too."""
    multilingual: ClassVar[bool] = False
    """Whether all languages share one file."""
    positional: ClassVar[bool] = False
    """Whether only their order links a target's units to the source's."""
    marks_review: ClassVar[bool] = False
    """Whether the format can say that a translation needs review."""
    streams: ClassVar[bool] = False
    """Whether it is read a line at a time, and so can be of any size or come from a pipe."""

    source_language = ""
    language = ""
    """The language that the file declares its translations to be in."""
    obsolete = 0
    """How many entries the file keeps only for reference."""
    scratch: Scratch | None = None
    """Set on a source that is too large for memory. Its targets share it."""

    def __init__(
        self,
        path: Path,
        lines: Iterator[str] | None = None,
        encoding: str | None = None,
        *,
        template: Self | None = None,
        text: str | None = None,
    ) -> None:
        """Open a file.

        Args:
            path: The file, which is also named in errors.
            lines: Read once in place of the file, by a format that streams.
            encoding: For a file that is not Unicode and declares nothing.
            template: The source, if this is a target. The file may then be missing.
            text: Parsed in place of the file, by a format that is read whole.
        """
        self.path, self.stream, self.encoding, self.template = path, lines, encoding, template or self
        self.is_new = template is not None and text is None and not (path.exists() and path.stat().st_size)
        self.text, self.style = text or "", Style()
        # Keeping a table's keys unique takes memory for each row, which a table that is printed can save.
        self.keys_by_line = lines is not None
        if lines is None and text is None and not self.is_new:
            if self.streams:
                self.style = style_of(path, encoding)
            else:
                self.text, self.style = read_styled(path, encoding, self.declared_encoding)
                self.is_new = template is not None and not self.text.strip()
        if not self.is_new:
            self.parse()
        if template:
            self.source_language, self.scratch = template.source_language, template.scratch

    def new_dict(self, items: Iterable[tuple[str, Any]] = ()) -> MutableMapping[str, Any]:
        """A dict that may get an item for each unit. It is on disk if the file is too large for memory."""
        return DiskDict(self.scratch, items) if self.scratch else dict(items)

    def new_list(self) -> Any:
        """Likewise, a list."""
        return DiskList(self.scratch) if self.scratch else []

    def open_target(self, path: Path) -> Self:
        """The file that holds this source's translations. It may be missing, or be the source itself."""
        return type(self)(path, None, self.encoding, template=self)

    def reparsed(self, text: str) -> Self:
        """This target as it would be read if it held `text`."""
        target = type(self)(self.path, None, self.encoding, template=self.template, text=text)
        target.style = self.style
        return target

    def declared_encoding(self, data: bytes) -> str | None:
        """The encoding that the file's own content names."""
        return None

    def parse(self) -> None:  # noqa: B027
        """Read the structure of `text`."""

    def lines(self, peek: bool = False) -> Iterator[str]:
        """The lines of a format that streams. A pipe gives them only once, unless `peek` is set."""
        if self.stream is None:
            return iter(()) if self.is_new else read_lines(self.path, self.style.encoding)
        if peek:
            self.stream, copy = tee(self.stream)
            return copy
        stream, self.stream = self.stream, iter(())
        return stream

    @cached_property
    def syntax(self) -> frozenset[str]:
        return frozenset({self.name, *self.hints})

    @abstractmethod
    def units(self) -> Iterator[Unit]:
        """The file's units, in order."""

    def languages(self) -> list[str]:
        """The languages, beside the source, that the file has translations or columns for."""
        return [self.language] if self.language and self.bilingual else []

    def languages_of(self, unit: Unit) -> tuple[str, str]:
        """The source and target languages that the file declares for a unit. Either may be empty."""
        return self.source_language, self.language

    def found(self, language: str) -> Mapping[str, Translation]:
        """The translations that this target holds, by key, including those whose source has gone."""
        found = self.new_dict()
        for unit in () if self.is_new else self.units():
            if not self.bilingual and unit.source.strip():
                found[unit.key] = Translation(unit.source, reviewed=True, line=unit.line)
            elif self.bilingual and (each := unit.translation(language) or unit.translations.get("")):
                found[unit.key] = each
        return found

    def forms(self, unit: Unit, language: str) -> Sequence[Form]:
        """What each form of the unit's value is translated from. Empty if the language needs no value."""
        return [Form(unit.source)] if unit.translatable and unit.source.strip() else []

    def rewrite(self, unit: Unit, text: str, language: str, translate: Rewrite) -> str:
        """One form in the format's notation, with each of its plain texts replaced. May raise `Damaged`."""
        return translate(text)

    def validate(self, unit: Unit, source: str, translation: str) -> None:  # noqa: B027
        """Raise `Damaged` if a form would break the program that reads it."""

    def grammar(self, language: str) -> str:
        """Anything beside the source that `compose` depends on."""
        return ""

    def needs(self, unit: Unit, language: str) -> bool:
        """Whether the language needs a translation of the unit. It is cheaper than `pieces`."""
        return bool(self.forms(unit, language))

    def pieces(self, unit: Unit, language: str) -> list[str]:
        """The plain texts to translate. There are none if the language needs no value for the unit."""
        attempts = (attempt for form in self.forms(unit, language) for attempt in form.attempts)
        return [text for attempt in attempts for text in self.texts(unit, attempt.text, language)]

    def texts(self, unit: Unit, text: str, language: str) -> list[str]:
        """The plain texts in one form."""
        found: list[str] = []

        def note(piece: str) -> str:
            found.append(piece)
            return piece

        try:
            self.rewrite(unit, text, language, note)
        except Damaged:
            return found or [text]  # `compose` meets the same fault, and it becomes a warning.
        return found

    def compose(self, unit: Unit, language: str, translated: Sequence[str]) -> str:
        """The value that the translations of `pieces` make. Raises `Damaged` if it would break the file."""
        remaining, values = iter(translated), []
        for form in self.forms(unit, language):
            sources = (attempt.text for attempt in form.attempts)
            texts = [self.rewrite(unit, source, language, lambda _: next(remaining)) for source in sources]
            values.append(form.restore(*texts))
            self.validate(unit, form.source, values[-1])
        return FORM_BREAK.join(values)

    def guidance(self, unit: Unit, language: str, value: str) -> dict[str, str]:
        """A person's value as the translation of each of `pieces`, as far as they line up."""
        forms, values = self.forms(unit, language), value.split(FORM_BREAK)
        guides: dict[str, str] = {}
        paired = zip(forms, values, strict=True) if len(forms) == len(values) else ()
        for form, text in ((attempt, text) for each, text in paired for attempt in each.attempts):
            if form.placeholder in text:
                pieces, texts = (self.texts(unit, each, language) for each in (form.text, form.sampled(text)))
                # A cue's speakers keep their order. The branches of an ICU message need not.
                if len(pieces) == len(texts) and (len(texts) == 1 or self.positional):
                    guides |= {piece: each for piece, each in zip(pieces, texts, strict=True) if each.strip()}
        return guides

    def problems(self, unit: Unit, language: str, value: str) -> list[str]:
        """Why a value would not work in the program that reads it, in a sentence each."""
        forms = self.forms(unit, language)
        values = value.split(FORM_BREAK) if FORM_BREAK in unit.source else [value]
        if forms and (filled := sum(map(bool, values))) != len(forms):
            return [f"It has {filled} plural form{'s' * (filled != 1)}, but the language has {len(forms)}."]
        problems: list[str] = []
        for form, text in zip(forms, values, strict=False):
            faults = self.faults(unit, language, form.source, text)
            if faults and all(self.faults(unit, language, source, text) for source in form.alternatives):
                problems += faults
        return list(dict.fromkeys(problems))

    def faults(self, unit: Unit, language: str, source: str, translation: str) -> list[str]:
        """The `problems` of one form, as a translation of `source`."""
        try:
            self.validate(unit, source, translation)
        except Damaged as reason:
            return [f"{str(reason)[0].upper()}{str(reason)[1:]}."]
        texts = [self.plain(source), self.plain(translation)]
        if any(hint.endswith("-format") for hint in unit.syntax):  # `validate` knows what `%` means there.
            texts = [re.sub(r"%(\d+\$)?", "", text) for text in texts]
        if SIGNS.findall(texts[0]) == SIGNS.findall(texts[1]):  # The full check costs fifty times as much.
            return []
        return broken_placeholders(texts[0], texts[1], Syntax(unit.syntax))

    def plain(self, value: str) -> str:
        """A value without the format's own escapes and tags."""
        return value

    def pairs(self, unit: Unit, language: str, value: str) -> list[tuple[str, str]]:
        """A unit and its value as aligned texts for a corpus, or none if it is not for translation."""
        return [(unit.source, value)] if unit.translatable else []

    @abstractmethod
    def edited(self, changes: Changes) -> Iterable[str]:
        """The target's text after `changes`, in as many parts as is convenient."""

    def write(self, file: IO[bytes], changes: Changes) -> None:
        """Write the whole target with `changes` made. All else in it keeps its bytes.

        Args:
            file: Gets the new content. The target's own file is not touched.
            changes: For each language, the translation to set under each key, or None to remove it.
                Only a multilingual format takes more than one language.
        """
        file.writelines(self.saved_style().encode(self.edited(changes)))

    def saved_style(self) -> Style:
        """A file is saved as it was found, and a new one as UTF-8 with LF."""
        return self.style

    def fill(self, file: TextIO, languages: Sequence[str], translate: Translate) -> None:
        """Print a format that streams, with its translations, as they are made."""
        raise NotImplementedError


class Keys:
    """Makes keys unique, by numbering the repeats."""

    def __init__(self, seen: MutableMapping[str, int] | None = None) -> None:
        self.seen = {} if seen is None else seen

    def unique(self, key: str) -> str:
        count = self.seen[key] = self.seen.get(key, 0) + 1
        return key if count == 1 else self.unique(f"{key} ({count})")


def notes_of(translation: Translation | None) -> list[str]:
    """The comments that carry a translation's warnings, each safe on one line of any format."""
    warnings = translation.warnings if translation else []
    lines = ("".join(each if each.isprintable() else " " for each in warning) for warning in warnings)
    return [NOTE + line.replace("--", "––").replace("*/", "* /") for line in lines]
