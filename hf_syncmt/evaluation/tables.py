"""Plain-text tables, which read the same on a terminal, in a log and in a notebook."""

from collections.abc import Sequence


def format_table(header: Sequence[str], *groups: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left and the others right. A rule precedes each group of rows."""
    rows = [header, *(row for group in groups for row in group)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        return "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()

    lines = [line(header)]
    for group in filter(None, groups):
        lines += [line(["-" * width for width in widths]), *map(line, group)]
    return "\n".join(lines)
