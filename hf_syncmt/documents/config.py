"""`syncmt.toml`: a project's files and settings."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hf_syncmt.model.errors import SyncMTError

CONFIG_NAME = "syncmt.toml"
TEXT, TEXTS = "a string", "a list of strings"
SETTINGS = {
    "files": TEXTS,
    "from": TEXT,
    "to": TEXTS,
    "model": TEXT,
    "glossary": TEXT,
    "memory": f"{TEXTS}, or false",
    "protect": TEXTS,
    "keep": TEXTS,
    "ignore": TEXTS,
    "encoding": TEXT,
    "beams": "a positive whole number",
}


@dataclass
class ProjectConfig:
    """The settings of `syncmt.toml`, with paths that start from the working folder. See docs/projects.md."""

    files: list[str] = field(default_factory=list)
    source: str | None = None
    to: list[str] = field(default_factory=list)
    model: str | None = None
    glossary: str | None = None
    memory: list[str] = field(default_factory=list)
    no_memory: bool = False
    protect: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    encoding: str | None = None
    beams: int | None = None


def read_config(**overrides: Any) -> ProjectConfig:
    """Read the nearest `syncmt.toml` in or above the working folder, if there is one.

    Args:
        overrides: Settings from the command line. Those that are not empty replace the file's.

    Raises:
        SyncMTError: The file is wrong, or no files are named.
    """
    candidates = (folder / CONFIG_NAME for folder in [Path.cwd(), *Path.cwd().parents])
    path = next((Path(os.path.relpath(each)) for each in candidates if each.is_file()), None)
    settings = _read_settings(path) if path else {}
    if overrides.get("memory"):
        settings.pop("no_memory", None)
    config = ProjectConfig(**settings | {name: value for name, value in overrides.items() if value})
    if not config.files:
        raise SyncMTError(
            "Name the locale files with a pattern such as 'locales/{lang}/*.json', "
            + (
                f"or list them under `files` in {path}."
                if path
                else f"or run `syncmt init` to write {CONFIG_NAME}."
            )
        )
    return config


def parse_languages(lists: list[str] | None) -> list[str] | None:
    """The codes that the `--to` options name."""
    codes = [code for each in lists or [] for code in each.replace(",", " ").split()]
    if lists and not codes:
        raise SyncMTError("--to names no language.")
    return codes or None


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise SyncMTError(f"{path} is not TOML: {error}.") from error
    if settings.get("memory") is False:
        del settings["memory"]
        no_memory = {"no_memory": True}
    else:
        no_memory = {}
    for name, value in settings.items():
        if name not in SETTINGS:
            raise SyncMTError(f"{path} has the unknown setting {name!r}. Use {', '.join(SETTINGS)}.")
        if SETTINGS[name].startswith(TEXTS):
            settings[name] = value = [value] if isinstance(value, str) else value
            is_right = isinstance(value, list) and all(isinstance(each, str) for each in value)
        else:
            is_right = isinstance(value, str) if SETTINGS[name] == TEXT else type(value) is int and value > 0
        if not is_right:
            raise SyncMTError(f"In {path}, {name} must be {SETTINGS[name]}.")

    def place(name: str) -> str:
        return (path.parent / name).as_posix()

    def local_or_remote(name: str) -> str:  # A model or a memory may be named by its Hub id.
        return place(name) if Path(place(name)).exists() else name

    source = settings.pop("from", None)
    return (
        settings
        | no_memory
        | {
            "source": source,
            "files": [*map(place, settings.get("files", []))],
            "memory": [*map(local_or_remote, settings.get("memory", []))],
            "model": settings.get("model") and local_or_remote(settings["model"]),
            "glossary": settings.get("glossary") and place(settings["glossary"]),
        }
    )
