"""`syncmt.toml`: a project's files and settings."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hf_syncmt.model.errors import SyncMTError

CONFIG_NAME = "syncmt.toml"
EXAMPLE_PATTERN = "'locales/{lang}/*.json'"
TEXTS = ("from", "model", "glossary", "encoding")
LISTS = ("files", "to", "memory", "protect", "keep", "ignore")


@dataclass
class ProjectConfig:
    """The settings of `syncmt.toml`, with paths that start from the working folder. See docs/projects.md."""

    files: list[str] = field(default_factory=list)
    source: str | None = None
    to: list[str] = field(default_factory=list)
    model: str | None = None
    glossary: str | None = None
    memory: list[str] | bool | None = None
    """False uses none, not even the project's own translations."""
    protect: list[str] | None = None
    keep: list[str] | None = None
    ignore: list[str] = field(default_factory=list)
    encoding: str | None = None
    beams: int | None = None


def read_config(**overrides: Any) -> ProjectConfig:
    """Read the nearest `syncmt.toml` in or above the working folder, if there is one.

    Args:
        overrides: Settings from the command line. Those that were given replace the file's.

    Raises:
        SyncMTError: The file is wrong, or no files are named.
    """
    candidates = (folder / CONFIG_NAME for folder in [Path.cwd(), *Path.cwd().parents])
    path = next((Path(os.path.relpath(each)) for each in candidates if each.is_file()), None)
    settings = _read_settings(path) if path else {}
    given: dict[str, Any] = {name: value for name, value in overrides.items() if value or value is False}
    config = ProjectConfig(**settings | given)
    if not config.files:
        remedy = f"list them under `files` in {path}" if path else f"run `syncmt init` to write {CONFIG_NAME}"
        raise SyncMTError(f"Name the locale files with a pattern such as {EXAMPLE_PATTERN}, or {remedy}.")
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
    settings = {name: _checked(path, name, value) for name, value in settings.items()}

    def place(name: str) -> str:
        return (path.parent / name).as_posix()

    def local_or_remote(name: str) -> str:  # A model or a memory may be named by its Hub id.
        return place(name) if Path(place(name)).exists() else name

    settings["source"] = settings.pop("from", None)
    settings["files"] = list(map(place, settings.get("files", [])))
    if settings.get("memory"):
        settings["memory"] = list(map(local_or_remote, settings["memory"]))
    if settings.get("model"):
        settings["model"] = local_or_remote(settings["model"])
    if settings.get("glossary"):
        settings["glossary"] = place(settings["glossary"])
    return settings


def _checked(path: Path, name: str, value: Any) -> Any:
    """A setting's value, where one string stands for a list of it."""
    if name in TEXTS:
        is_right, kind = isinstance(value, str), "a string"
    elif name == "beams":
        is_right, kind = type(value) is int and value > 0, "a positive whole number"
    elif name in LISTS:
        value = [value] if isinstance(value, str) else value
        is_right = isinstance(value, list) and all(isinstance(each, str) for each in value)
        kind = "a list of strings"
        if name == "memory":
            is_right, kind = is_right or value is False, f"{kind}, or false"
    else:
        raise SyncMTError(f"{path} has the unknown setting {name!r}. Use {', '.join(LISTS + TEXTS)}, beams.")
    if not is_right:
        raise SyncMTError(f"In {path}, {name} must be {kind}.")
    return value
