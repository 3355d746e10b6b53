"""The format directives that a program fills in, which a translation must have as its source does."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hf_syncmt.formats.messages import Damaged

# Each pattern matches an escape such as `%%`, or a directive with its argument's name and its type.
PRINTF = (
    r"%%|%(?P<name>\([^()]*\)|\d+(?=\$))?\$?[-+ #0']*\d*(?:\.\d*)?"
    r"(?P<type>[*.\d$]*[hlLqjzt]*(?:[a-zA-Z@]|<\w+>)?)"
)
PYTHON = PRINTF.replace(r"|\d+(?=\$))?\$?", ")?")
BRACES = r"\{\{|\}\}|\{(?P<name>[^{}]*)\}|(?P<type>[{}])"
NUMBERED = r"%L?(?P<name>\d+|n)(?P<type>)"
# Android and Apple have no flags, so `100% sure` must not pass for `% s`.
PLATFORM = r"%[%n]|%(?P<name>\d+(?=\$))?\$?(?:#(?=@\w+@)|[-+#0,(\d.]*)(?P<type>@\w+@|[hlLqzt]*[a-zA-Z@]|)"
# By gettext's format flags. The rest are like printf's.
DIRECTIVES = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "java", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"], NUMBERED),
    **dict.fromkeys(["lisp", "scheme"], r"(?P<name>)(?P<type>~[\d,:@]*.?)"),
    "python": PYTHON,
    "sh": r"\$\{?(?P<name>\w*)\}?(?P<type>)",
}


def check_directives(flags: Iterable[str], source: str, translation: str) -> None:
    """A stray `%` or brace is only text to the pipeline, but crashes the program that formats the message."""
    for flag in flags:
        if flag.endswith("-format") and not flag.startswith("no-"):
            pattern = DIRECTIVES.get(flag.removeprefix("possible-").removesuffix("-format"), PRINTF)
            if arguments(pattern, source) != arguments(pattern, translation):
                raise Damaged(f"its {flag} directives differ from the source's")


def check_printf(source: str, translation: str) -> None:
    """For formats with no flags: a source that has a directive is formatted, and one with none is not."""
    wanted = arguments(PLATFORM, source) if "%" in source else frozenset()
    if any(kind for _, kind in wanted) and wanted != arguments(PLATFORM, translation):
        raise Damaged("its format directives differ from the source's")


@lru_cache(maxsize=64)
def arguments(pattern: str, text: str) -> frozenset[tuple[str, str]]:
    """The name or position of each argument, and its type, so that `%s %d` and `%2$d %1$s` are the same."""
    directives = (each.group("name", "type") for each in re.finditer(pattern, text))
    found = (directive for directive in directives if directive != (None, None))  # Those are escapes.
    return frozenset((name or str(position), kind or "") for position, (name, kind) in enumerate(found, 1))
