"""The format directives that msgfmt compares between a message and its translation."""

import re

from hf_syncmt.formats.base import Damaged

PRINTF = r"%%|%(?:\([^()]*\)|\d+\$)?[-+ #0']*[\d*]*(?:\.[\d*]*)?[hlLqjzt]*(?:[a-zA-Z@]|<\w+>)?"
BRACES = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
# What starts a directive in each of gettext's format flags. The rest are like printf's.
DIRECTIVES = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "java", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"], r"%L?(?:\d+|n)"),
    **dict.fromkeys(["lisp", "scheme"], r"~[\d,:@]*.?"),
    "sh": r"\$\{?\w*\}?",
}


def check_directives(flags: list[str], source: str, translation: str) -> None:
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
