"""Telling a model's loop from the repetition that a source asks for."""

import re

_REPEATED = re.compile(r"(.{1,60}?)\1{2,}")


def allowed_repeats(text: str) -> int:
    """How often a translation may repeat itself in a row: twice, or as often as its source does."""
    text = text.casefold()
    runs = _REPEATED.finditer(text + "\n" + re.sub(r"\W+", "", text))
    return max((len(run[0]) // len(run[1]) for run in runs), default=2)


def shorten_loops(translation: str, source: str) -> str:
    """Cut back a loop that escaped the search's rules because its copies were spelt with different tokens."""

    def shorten(run: re.Match[str]) -> str:
        copies = allowed_repeats(source)
        is_loop = (
            len(run[1]) > 1 and len(run[0]) > len(run[1]) * (copies + 1) and any(map(str.isalpha, run[1]))
        )
        return run[1] * copies if is_loop else run[0]

    return _REPEATED.sub(shorten, translation)
