"""Where commands print. Users' text stays text: neither `[b]` nor an escape code in it has any effect."""

import re
import sys
from typing import Any

from rich.console import Console
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def visible(text: str) -> str:
    """The text with its control characters spelt out, as in `\\x1b`. Tabs and line feeds stay."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def printable(text: str) -> str:
    """What to write to standard output: a terminal gets the `visible` text, and a pipe gets it exactly."""
    return visible(text) if sys.stdout.isatty() else text


class PlainConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        # Every string passes through here, a table's cells and titles too.
        return super().render_str(visible(text), **options)


out = PlainConsole(markup=False, emoji=False, highlight=False)
err = PlainConsole(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
