"""ICU and Java messages: `{n, plural, one {# file} other {# files}}`. Only their words change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hf_syncmt.formats.inline import Code, Inline
from hf_syncmt.formats.messages import Damaged, Form, Rewrite
from hf_syncmt.formats.plurals import CATEGORIES, categories_of, numbers_of, plural_form

TYPED_ARGUMENT = re.compile(
    r"(?<!\{)\{\s*[\w.]+\s*,\s*(plural|select(ordinal)?|choice|number|date|time)\s*[,}]"
)
SIMPLE_ARGUMENT = re.compile(r"(?<![{%$])\{\s*+[\w.-]++\s*+(?:,[^{}]*+)?\}")
CHOICE = re.compile(r"\{\s*([\w.]+)\s*,\s*(plural|selectordinal|select|choice)\s*,(\s*offset:\s*\d+)?")
BRANCH = re.compile(r"(\s*)([^\s{}]+)(\s*)\{")
LIMIT = re.compile(r"()(\|?\s*-?[\d.∞]+\s*[#<≤])()")  # Java's `0#none|1#one|1<many`.
CHOICE_END = re.compile(r"\s*\}")
ARGUMENT = r"\{[^{}]*\}|'[{}](?:[^']|'')*'?"  # Or quoted syntax, which is copied in the same way.
FIXED = {False: re.compile(ARGUMENT), True: re.compile(rf"{ARGUMENT}|#|'#(?:[^']|'')*'?")}
PLURALS = ("plural", "selectordinal")
DEEPEST = 5  # Each level multiplies the branches by the language's categories.
UNMATCHED = "its ICU braces do not match"
# Flutter reads `=1` as another spelling of `one`, and refuses a message that has both.
FLUTTER_CATEGORIES = {"=0": "zero", "=1": "one", "=2": "two"}


@dataclass
class Choice:
    """An argument that picks one of several messages."""

    head: str
    name: str
    kind: str
    branches: dict[str, str]
    spaces: list[str]
    """Before the first selector, before the others, and after each."""
    tail: str


def is_message(text: str) -> bool:
    """Whether `text` uses syntax that only ICU and Java's MessageFormat have."""
    if "{" not in text:
        return False
    return bool(TYPED_ARGUMENT.search(text) or ("''" in text and SIMPLE_ARGUMENT.search(text)))


def read_parts(
    text: str, position: int = 0, in_plural: bool = False, depth: int = 0, stops: str = "}"
) -> tuple[list[str | Code], int]:
    """Read up to the character that ends the message. A code holds a `Choice` or syntax to copy."""
    parts: list[str | Code] = []
    while position < len(text) and text[position] not in stops:
        if start := CHOICE.match(text, position):
            choice, position = read_choice(text, start, in_plural, depth)
            parts.append(Code("value", choice))
        elif fixed := FIXED[in_plural].match(text, position):
            parts.append(Code("value", fixed[0]))
            position = fixed.end()
        elif text[position] == "{":
            raise Damaged(UNMATCHED)
        else:
            parts.append(text[position])
            position += 2 if text.startswith("''", position) else 1
    if not depth and position < len(text):
        raise Damaged(UNMATCHED)
    return parts, position


def read_choice(text: str, head: re.Match[str], in_plural: bool, depth: int) -> tuple[Choice, int]:
    if depth >= DEEPEST:
        raise Damaged(f"its ICU choices are nested more than {DEEPEST} deep")
    is_java, position, branches = head[2] == "choice", head.end(), {}
    spaces: list[str] = []
    in_plural = in_plural or head[2] in PLURALS
    while start := (LIMIT if is_java else BRANCH).match(text, position):
        _, position = read_parts(text, start.end(), in_plural, depth + 1, "|}" if is_java else "}")
        branches[start[2]] = text[start.end() : position]
        spaces = [spaces[0] if spaces else start[1], start[1] if spaces else start[1] or " ", start[3]]
        position += not is_java
    if not (end := CHOICE_END.match(text, position)) or not branches:
        raise Damaged(UNMATCHED)
    if not is_java and "other" not in branches:
        raise Damaged(f"its ICU choice {head[1]!r} has no branch named other")
    return Choice(head[0], head[1], head[2], branches, spaces, end[0]), end.end()


@dataclass
class MessageWriter:
    """Rewrites a message for one language, with the plural branches that the language needs."""

    source_language: str
    language: str
    translate: Rewrite
    doubles_apostrophes: bool
    flutter: bool = False

    def rewrite(self, text: str, in_plural: bool = False) -> str:
        message = ""
        for part in Inline(read_parts(text, in_plural=in_plural)[0]).rewrite(self.translate):
            if isinstance(part, str):
                message += self.escape(part, in_plural)
            elif isinstance(part.content, Choice):
                message += self.choice(part.content, in_plural)
            else:
                message += part.content
        return message

    def escape(self, text: str, in_plural: bool) -> str:
        if re.search("[{}#]" if in_plural else "[{}]", text):
            raise Damaged("it holds a character that is ICU syntax")
        # Java drops a lone apostrophe, and ICU reads one beside a brace as the start of literal text.
        return re.sub("''?", "''" if self.doubles_apostrophes else "’", text)

    def choice(self, choice: Choice, in_plural: bool) -> str:
        in_plural = not self.flutter and (in_plural or choice.kind in PLURALS)
        text = choice.head
        for index, (selector, form) in enumerate(self.forms(choice)):
            branch = form.restore(self.rewrite(form.text, in_plural))
            if choice.kind == "choice":
                text += selector + branch
            else:
                text += f"{choice.spaces[bool(index)]}{selector}{choice.spaces[2]}{{{branch}}}"
        return text + choice.tail

    def forms(self, choice: Choice) -> Iterator[tuple[str, Form]]:
        if choice.kind not in PLURALS:
            yield from ((selector, Form(text)) for selector, text in choice.branches.items())
            return
        aliases = FLUTTER_CATEGORIES if self.flutter else {}
        sources = {aliases.get(selector, selector): text for selector, text in choice.branches.items()}
        spellings = {aliases.get(selector, selector): selector for selector in choice.branches}
        needed = needed_branches(choice, self.language, self.flutter)
        yield from ((name, Form(text)) for name, text in sources.items() if name not in CATEGORIES)
        count = "#" if "#" in sources["other"] and not self.flutter else f"{{{choice.name}}}"
        for category in CATEGORIES:
            if category in needed and choice.kind == "plural":
                form = plural_form(sources, self.source_language, needed[category], count)
            elif category in needed:
                form = Form(sources["other"])
            elif self.flutter and category in sources:  # It picks zero, one and two by the number alone.
                form = Form(sources[category])
            else:
                continue
            yield spellings.get(category, category), form


def needed_branches(choice: Choice, language: str, flutter: bool) -> dict[str, tuple[int, ...]]:
    """The categories that the exact branches, such as `=1`, leave, with the numbers that are left to each."""
    categories = categories_of(language, choice.kind == "selectordinal")
    exact = () if flutter or "offset" in choice.head else choice.branches
    needed = {}
    for name in categories:
        numbers = tuple(number for number in numbers_of(categories, name) if f"={number}" not in exact)
        if numbers or name == "other":
            needed[name] = numbers
    return needed


def rewrite_message(
    text: str, source_language: str, language: str, translate: Rewrite, flutter: bool = False
) -> str:
    """Translate a string that may be an ICU or Java message, and keep it a valid one."""
    if is_message(text):
        return MessageWriter(source_language, language, translate, "''" in text, flutter).rewrite(text)
    translation = translate(text)
    # To an ICU reader, the apostrophe in "d'{name}" would turn the argument into literal text.
    return translation if "'{" in text else re.sub(r"'(\{\w*\})'", r"‘\1’", translation).replace("'{", "’{")


def syntax_in(text: str, in_plural: bool = False) -> Iterator[Choice | str]:
    """Every choice of a message, and the name of every argument."""
    for part in read_parts(text, in_plural=in_plural)[0]:
        if isinstance(part, Code) and isinstance(choice := part.content, Choice):
            yield choice
            for branch in choice.branches.values():
                yield from syntax_in(branch, in_plural or choice.kind in PLURALS)
        elif isinstance(part, Code) and (name := re.match(r"\{\s*([\w.]+)", part.content)):
            yield name[1]


def message_faults(source: str, translation: str, language: str, flutter: bool = False) -> list[str]:
    """What is wrong with a person's translation of a message."""
    try:
        wanted = list(syntax_in(source))
    except Damaged:
        return []  # The fault is the source's.
    try:
        found = list(syntax_in(translation))
    except Damaged as reason:
        return [f"I{str(reason)[1:]}."]
    known, used = (
        {each if isinstance(each, str) else each.name for each in side} for side in (wanted, found)
    )
    # A language with no grammatical gender or number may leave a choice out.
    optional = {each.name for each in wanted if isinstance(each, Choice)}
    faults = [f"The argument {{{name}}} is missing." for name in sorted(known - used - optional)]
    faults += [f"The argument {{{name}}} is not in the source." for name in sorted(used - known)]
    varied = {each.name for each in wanted if isinstance(each, Choice) and "one" in each.branches}
    for choice in found:
        if isinstance(choice, Choice) and choice.kind == "plural" and choice.name in varied:
            present = {FLUTTER_CATEGORIES.get(name, name) if flutter else name for name in choice.branches}
            left = [
                name
                for name in needed_branches(choice, language, flutter)
                if (name == "other" or name not in present) and categories_of(language)[name]
            ]
            if len(left) > 1:  # `other` can stand in for one category, and no more.
                missing = ", ".join(name for name in left if name != "other")
                faults.append(f"The plural of {{{choice.name}}} has no branch for {missing}.")
    return faults
