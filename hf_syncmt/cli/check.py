"""`syncmt check`: report a project's missing, stale and broken translations."""

import json
import sys
from collections import Counter
from enum import StrEnum
from typing import Annotated

import typer

from hf_syncmt.cli import options
from hf_syncmt.cli.console import err, printable
from hf_syncmt.cli.printing import PROBLEMS_EXIT_CODE, counted
from hf_syncmt.cli.update import Patterns, Source, Targets
from hf_syncmt.documents.checking import Problem, find_problems
from hf_syncmt.documents.config import parse_languages, read_config
from hf_syncmt.documents.projects import Project
from hf_syncmt.documents.summary import quoted


class ProblemFormat(StrEnum):
    text = "text"
    json = "json"


def check(
    patterns: Patterns = None,
    source: Source = None,
    to: Targets = None,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Report machine translations and drafts too.")
    ] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Do not report this key. * matches any text.")
    ] = None,
    format_: Annotated[ProblemFormat, typer.Option("--format", help="What is printed.")] = ProblemFormat.text,
    encoding: options.Encoding = None,
) -> None:
    """Report missing, stale and broken translations, and exit with 3 if there are any. Writes nothing."""
    config = read_config(
        files=patterns, source=source, to=parse_languages(to), ignore=ignore, encoding=encoding
    )
    problems: list[Problem] = []
    files = 0
    for group in Project(config).groups():
        for _, output, merges in group.open_targets():
            files += 1
            for merge in merges:
                problems += find_problems(output, merge, reviewed, config.ignore)
    counts = Counter(problem.kind for problem in problems)
    if format_ is ProblemFormat.json:
        print(json.dumps({"problems": [problem._asdict() for problem in problems], "counts": counts}))
    else:
        for kind, file, line, language, key, message in problems:
            place = f"{file}:{line}" if line else file
            print(printable(f"{place}: {kind}: {quoted(key)} ({language}): {message}"))
    found = ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "No problems"
    sys.stdout.flush()
    err.print(f"{found} in {counted(files, 'translated file')}.")
    if problems:
        raise typer.Exit(PROBLEMS_EXIT_CODE)
