"""`run_record.json`: the facts about a trained or converted model that its card is made from."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePath
from typing import Any, Self

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from huggingface_hub.repocard import metadata_load
from yaml import YAMLError

from hf_syncmt.formats.versioned import open_versioned, save_versioned
from hf_syncmt.model.errors import SyncMTError

RECORD_NAME = "run_record.json"
FORMAT_VERSION = 2  # Format 1 lacks reads_partners.

# The folders of an absolute path that starts a word. A URL's slashes never start one.
FOLDERS = re.compile(r"""(?<![^\s"'`(\[=,;])(?:file://|~|[A-Za-z]:|\\)?[\\/](?:[^\s\\/]+[\\/])+""")


@dataclass
class Origin:
    """A corpus or a model that this model was made from."""

    name: str
    license: str | None = None  # A Hub identifier such as "cc-by-4.0", or the terms in words.
    credit: str | None = None
    on_hub: bool = False  # Whether `name` is a Hub id.
    rows: dict[str, int] = field(default_factory=dict)  # Training rows per language, for a corpus.


@dataclass
class ScoreRecord:
    """The scores of one direction on one split."""

    data: str
    split: str
    source: str
    target: str
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    rows: int
    zero_shot: bool = False


@dataclass
class RunRecord:
    """Everything that the model card says. What is not known stays empty, and the card leaves it out."""

    name: str
    sources: list[str]
    targets: list[str]
    directions: dict[str, list[str]] | None = None  # None: every source into every target.
    fusion: str = "none"
    parameters: int | None = None
    max_sentence_length: int | None = None
    license: str | None = None  # Only what the model's maker chose.
    data: list[Origin] = field(default_factory=list)
    base: Origin | None = None
    inherited: list[Origin] = field(default_factory=list)  # What the base was itself made from.
    recipe: dict[str, Any] = field(default_factory=dict)
    steps: int | None = None
    seconds: float | None = None
    hardware: str | None = None
    scores: list[ScoreRecord] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reads_partners: bool = True  # If false, the fusion reads only given translations.

    @classmethod
    def for_model(cls, model: Any, name: str, **fields: Any) -> Self:
        """Return the record of `model`, called `name` on its card. `fields` are as for `for_config`."""
        return cls.for_config(model.config, name, **{"parameters": model.num_parameters(), **fields})

    @classmethod
    def for_config(cls, config: Any, name: str, *, base: str | Path | None = None, **fields: Any) -> Self:
        """What `config` can tell, plus `fields`. `base` is the folder or Hub id that the model came from."""
        known = {
            "sources": list(config.source_languages),
            "targets": list(config.languages),
            "directions": config.directions,
            "fusion": config.fusion,
            "reads_partners": config.reads_partners,
            "max_sentence_length": config.max_sentence_length,
        }
        if base is not None:
            known["base"], *known["inherited"] = lineage(base)
        return cls(name=name, **known | fields)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read the record in a model's `folder`."""
        with open_versioned(Path(folder, RECORD_NAME), FORMAT_VERSION) as (_, fields):
            for name, kind in (("data", Origin), ("inherited", Origin), ("scores", ScoreRecord)):
                fields[name] = [kind(**each) for each in fields.get(name, [])]
            fields["base"] = Origin(**fields["base"]) if fields.get("base") else None
            return cls(**fields)

    def save(self, folder: str | Path) -> None:
        """Write the record into `folder`, with absolute paths cut to their last part."""
        save_versioned(Path(folder, RECORD_NAME), FORMAT_VERSION, without_paths(asdict(self)))

    def origins(self) -> list[Origin]:
        """Return every corpus and base model whose licence applies to this model."""
        return [*self.data, *([self.base] if self.base else []), *self.inherited]


def lineage(model: str | Path) -> list[Origin]:
    """The model in a folder or on the Hub, then all that it was made from, so that no licence is lost."""
    on_hub = not Path(model).is_dir()
    origin = Origin(str(model) if on_hub else Path(model).resolve().name, on_hub=on_hub)
    if card := model_file(model, "README.md"):
        origin.license = _card_license(card)
    if path := model_file(model, RECORD_NAME):
        record = RunRecord.load(path.parent)
        origin.license = origin.license or record.license
        return [origin, *record.origins()]
    inherited = lineage(base) if (base := adapter_base(model)) else []
    origin.license = origin.license or (inherited[0].license if inherited else None)
    return [origin, *inherited]


def adapter_base(name: str | Path) -> str | None:
    """Return the base of the adapter `name`, a folder or a Hub id, or None if it is not an adapter."""
    if not (path := model_file(name, "adapter_config.json")):
        return None
    try:
        base = json.loads(path.read_bytes())["base_model_name_or_path"]
    except (ValueError, KeyError, TypeError) as error:
        raise SyncMTError(f"{path} is damaged: {error}") from error
    if not base or Path(base).resolve() == Path(name).resolve():
        raise SyncMTError(f"{path} does not name the adapter's base. Set base_model_name_or_path there.")
    return base


def without_paths(value: Any) -> Any:
    """A JSON-ready copy in which each absolute path, which would show a user's folders, is its last part."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item) for item in value]
    if not isinstance(value, str | PurePath):
        return value
    text = str(value)
    if Path(text).is_absolute() and not isinstance(value, str):
        return Path(text).name
    if FOLDERS.match(text) and "://" not in text:  # All of it is a path, whose folders may have spaces.
        return re.split(r"[\\/]", text.rstrip("\\/"))[-1]
    return FOLDERS.sub("", text)


def model_file(model: str | Path, name: str) -> Path | None:
    """A file of a model that is in a folder or on the Hub, or None if it is not available."""
    if Path(model).is_dir():
        return path if (path := Path(model, name)).is_file() else None
    try:
        return Path(hf_hub_download(str(model), name))
    except (EntryNotFoundError, OSError):  # The card then says that the licence is not known.
        return None


def _card_license(card: Path) -> str | None:
    try:
        metadata = metadata_load(card) or {}
    except (YAMLError, ValueError) as error:
        raise SyncMTError(f"The licence in {card} cannot be read: {error}") from error
    terms = metadata.get("license_name") or metadata.get("license")
    return ", ".join(terms) if isinstance(terms, list) else terms
