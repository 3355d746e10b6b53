"""The format directives that msgfmt compares between a message and its translation."""

import re
from collections.abc import Iterable

from hf_syncmt.formats.messages import Damaged

PRINTF = r"%%|%(?:\([^()]*\)|\d+\$)?[-+ #0']*[\d*]*(?:\.[\d*]*)?[hlLqjzt]*(?:[a-zA-Z@]|<\w+>)?"
BRACES = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
ARGUMENT = re.compile(r"%(?:(\d{1,3})\$)?(#@\w+@|%|(?:[-+#0,(\d.]*[hlLqzt]*[a-zA-Z@])?)")
# What starts a directive in each of gettext's format flags. The rest are like printf's.
DIRECTIVES = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "java", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"], r"%L?(?:\d+|n)"),
    **dict.fromkeys(["lisp", "scheme"], r"~[\d,:@]*.?"),
    "sh": r"\$\{?\w*\}?",
}


def check_directives(flags: Iterable[str], source: str, translation: str) -> None:
    """A stray `%` or brace is only text to the pipeline, but crashes the program that formats the message."""
    for flag in flags:
        if kind := re.fullmatch(r"(?!no-)(?:possible-)?(.+)-format", flag):
            pattern = DIRECTIVES.get(kind[1], PRINTF)
            if directives(pattern, source) != directives(pattern, translation):
                raise Damaged(f"its {flag} directives differ from the source's")


def directives(pattern: str, text: str) -> list[str]:
    """Those that take their arguments in turn, in order; then the named and numbered ones, sorted."""
    found = [each for each in re.findall(pattern, text) if each not in ("%%", "{{", "}}")]
    return sorted(found, key=lambda each: each if re.match(r"%\(|%\d+(\$|$)|\{\w|\$", each) else "")


def check_printf(source: str, translation: str) -> None:
    """For formats with no flags: a source that has a directive is formatted, and one with none is not."""
    wanted = arguments(source) if "%" in source else set()
    if any(kind[-1:].isalpha() or "@" in kind for _, kind in wanted) and wanted != arguments(translation):
        raise Damaged("its format directives differ from the source's")


def arguments(text: str) -> set[tuple[int, str]]:
    """The position and type of each argument, so that `%s %d` and `%2$d %1$s` are the same."""
    found = [each for each in ARGUMENT.finditer(text) if each[2] not in ("%", "n")]
    return {
        (int(each[1] or position) if each[2] else 0, each[2].lstrip("-+#,(.0123456789"))
        for position, each in enumerate(found, 1)
    }
