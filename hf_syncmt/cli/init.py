"""`syncmt init`: find a project's locale files, and write `syncmt.toml`."""

import json
from functools import partial
from pathlib import Path

from hf_syncmt.atomic import atomic_path
from hf_syncmt.cli import options
from hf_syncmt.cli.console import err, out
from hf_syncmt.cli.update import Patterns, Source, Targets
from hf_syncmt.documents.config import CONFIG_NAME, EXAMPLE_PATTERN, parse_languages
from hf_syncmt.documents.discovery import find_patterns
from hf_syncmt.documents.patterns import find_sets
from hf_syncmt.documents.projects import DEFAULT_SOURCE
from hf_syncmt.languages import canonical_language, same_language
from hf_syncmt.model.errors import SyncMTError

OPTIONAL_SETTINGS = {
    "to": '["de", "fr", "pt-BR"]  # By default, the languages that exist.',
    "model": '"facebook/m2m100_418M"  # By default, the bundled starter.',
    "glossary": '"glossary.csv"',
    "memory": '["approved.tmx"]  # Besides the reviewed strings of the project itself.',
    "keep": '["Acme"]  # Names that are never translated.',
}


def init(
    patterns: Patterns = None, source: Source = None, to: Targets = None, model: options.Model = None
) -> None:
    """Find the locale files under this folder, and write syncmt.toml for `update` and `check`."""
    path, source, targets = Path(CONFIG_NAME), source or DEFAULT_SOURCE, parse_languages(to)
    if path.exists():
        raise SyncMTError(f"{path} exists already. Edit it, or delete it to start again.")
    for language in [source, *(targets or [])]:
        canonical_language(language)
    if not (patterns := patterns or find_patterns(source)):
        raise SyncMTError(
            f"No locale files in {source} were found under this folder. Name their language with --from, "
            f"or name the files with a pattern such as {EXAMPLE_PATTERN}."
        )
    quoted = partial(json.dumps, ensure_ascii=False)
    lines = [f"from = {quoted(source)}", "files = [", *(f"  {quoted(each)}," for each in patterns), "]", ""]
    chosen = {"to": targets, "model": model}
    for name, example in OPTIONAL_SETTINGS.items():
        lines.append(f"{name} = {quoted(chosen[name])}" if chosen.get(name) else f"# {name} = {example}")
    with atomic_path(path) as draft:
        draft.write_text("\n".join([*lines, ""]), encoding="utf-8")
    has_targets = bool(targets)
    for pattern in patterns:
        found = {code for files in find_sets(pattern) for code in files.spellings}
        codes = sorted(code for code in found if not same_language(code, source))
        has_targets |= bool(codes) or "{lang}" not in pattern
        out.print(f"{pattern}: {', '.join(codes)}" if codes else pattern, soft_wrap=True)
    command = "syncmt update" if has_targets else "syncmt update --to de,fr"
    err.print(f"Wrote {path}. Run `{command}` to translate what is missing.")
