"""A recipe: the YAML file that says what to train and how. Unknown keys and wrong types are errors."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_type_hints

import yaml
from huggingface_hub.dataclasses import type_validator
from transformers import PreTrainedConfig

from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.settings import SearchSettings
from hf_syncmt.recipes import find_recipe
from hf_syncmt.train.arguments import SyncMTTrainingArguments
from hf_syncmt.train.lora import Lora
from hf_syncmt.train.start import NEW_MODEL

DIRECTIONS = ("one-to-many", "many-to-one", "many-to-many", "all-pairs")
# These follow from the corpus, the vocabulary or the command line.
DERIVED = {"languages", "directions", "format_version", "reads_ahead", "output_dir", "resume_from_checkpoint"}
ONLY_IN_PYTHON = {"logits_processor", "stopping_criteria"}
# The arguments that define what a run learns. A run stores their defaults, and keeps them to its end.
STORED_DEFAULTS = ("fusion_stage", "pretraining_share", "synchronous_weight", "given_rate")
EXPONENT = re.compile(r"\d+\.?\d*[eE][-+]?\d+")

Settings = dict[str, Any]  # A recipe under keys such as `base` and `training.max_steps`.


@dataclass
class Data:
    name: str | None = None  # The name, licence and credit go on the model card.
    license: str | None = None
    credit: str | None = None
    source: str | None = None  # The hub language: English by default, if the corpus has it.
    targets: list[str] | None = None  # The other languages: by default, all in the corpus.
    directions: str = "one-to-many"
    complete_rows_only: bool = False
    columns: list[str] | None = None
    hold_out: int = 1000
    weights: dict[str, float | int] | None = None  # A pattern of file names to how often their rows are seen.


@dataclass
class Recipe:
    name: str | None = None
    license: str | None = None
    limits: list[str] = field(default_factory=list)
    base: str | None = None  # A model to start from, ours or a pretrained one.
    freeze_base: bool = False
    lora: dict[str, Any] = field(default_factory=dict)  # The fields of `Lora`. If it has none, LoRA is off.
    data: Data = field(default_factory=Data)
    model: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    generation: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: str | Path, overrides: Sequence[str] = ()) -> "Recipe":
        """Read a file or an installed recipe. `overrides` are such as `training.max_steps=100`."""
        values = _parse(find_recipe(path).read_bytes(), str(path))
        if not isinstance(values, dict):
            raise SyncMTError(f"{path} is not a recipe: it must hold keys such as model and training.")
        return cls.from_settings(_flattened(values, str(path)), overrides, str(path))

    @classmethod
    def from_settings(cls, settings: Settings, overrides: Sequence[str], path: str) -> "Recipe":
        """The recipe that has `settings`, and then `overrides`. `path` names it in errors."""
        for override in overrides:
            key, equals, value = override.partition("=")
            if not equals:
                raise SyncMTError(f"{override!r} is not like training.max_steps=100.")
            # A whole section replaces all that it held.
            settings = {old: each for old, each in settings.items() if not old.startswith(f"{key}.")}
            settings |= _flattened({key: _parse(value, override)}, path)
        values: dict[str, Any] = {section: {} for section in SECTIONS}
        for key, value in settings.items():
            section, _, name = key.partition(".")
            if section in SECTIONS:
                values[section][name] = value
            else:
                values[key] = value
        for section, kind in SECTIONS.items():
            _check(values[section], kind, f"{path}: {section}.")
        values["data"] = Data(**values["data"])
        _check(values, cls, f"{path}: ")
        recipe = cls(**values)
        if recipe.data.directions not in DIRECTIONS:
            raise SyncMTError(f"{path}: data.directions must be one of {', '.join(DIRECTIONS)}.")
        for key in ("freeze_base", "lora"):
            if getattr(recipe, key) and not recipe.base:
                raise SyncMTError(f"{path}: {key} needs a model to start from, in base or --model.")
        if recipe.freeze_base and recipe.lora:
            raise SyncMTError(f"{path}: freeze_base trains only the fusion, so it cannot go with lora.")
        return recipe

    @property
    def settings(self) -> Settings:
        """All that differs from a blank recipe."""
        blank = _flattened(asdict(Recipe())).items()
        return {key: value for key, value in _flattened(asdict(self)).items() if (key, value) not in blank}

    @property
    def defaults(self) -> Settings:
        """What a run gets where the recipe is silent, as the classes in Python define it."""
        model = {} if self.base else {f"model.{name}": value for name, value in NEW_MODEL.items()}
        return model | {
            f"training.{name}": getattr(SyncMTTrainingArguments, name) for name in STORED_DEFAULTS
        }

    def completed(self, defaults: Settings) -> "Recipe":
        """A copy that has `defaults` wherever this one is silent."""
        missing = {key: value for key, value in defaults.items() if key not in self.settings}
        return Recipe.from_settings(self.settings | missing, (), "the run's defaults")


SECTIONS = {
    "data": Data,
    "lora": Lora,
    "model": SyncMTConfig,
    "training": SyncMTTrainingArguments,
    "generation": SearchSettings,
}


def _flattened(values: dict[Any, Any], path: str = "the recipe") -> Settings:
    settings = {}
    for key, value in values.items():
        if key not in SECTIONS:
            settings[str(key)] = value
        elif key == "lora" and value is True:
            settings["lora.r"] = Lora.r
        elif isinstance(value, dict):
            settings |= {f"{key}.{name}": each for name, each in value.items()}
        elif value:
            raise SyncMTError(f"In {path}, {key} must hold keys and values.")
    return settings


def _check(values: dict[str, Any], kind: type, place: str) -> None:
    types = {
        each.name: each.type
        for each in fields(kind)
        if kind is Data or each.name not in DERIVED | ONLY_IN_PYTHON
    }
    if kind is SyncMTConfig:
        for inherited in fields(PreTrainedConfig):
            types.pop(inherited.name, None)
    else:  # HfArgumentParser rewrites the types of the fields that it reads.
        types = {name: hint for name, hint in get_type_hints(kind).items() if name in types}
    for name, value in values.items():
        if name not in types:
            advice = "".join(f" Did you mean {near}?" for near in get_close_matches(name, types, n=1))
            raise SyncMTError(f"{place}{name} is not a known key.{advice}")
        if not _is_a(value, types[name]):
            wanted = getattr(types[name], "__name__", types[name])
            raise SyncMTError(f"{place}{name} is {value!r}, but must be {wanted}.")


def _is_a(value: Any, kind: Any) -> bool:
    for candidate in (value, float(value)) if type(value) is int else (value,):
        try:
            type_validator("value", candidate, kind)
        except TypeError:
            continue
        return True
    return False


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars, where `no` is Norwegian and `2e-3` is a number, and no key may appear twice."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        if tag.endswith((":bool", ":timestamp")) and value.lower() not in ("true", "false"):
            return self.DEFAULT_SCALAR_TAG
        is_unquoted = kind is yaml.ScalarNode and implicit[0]
        return "tag:yaml.org,2002:float" if is_unquoted and EXPONENT.fullmatch(value) else tag

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise yaml.YAMLError(f"the key {key} appears twice")
        return super().construct_mapping(node, deep)


def _parse(text: str | bytes, name: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise SyncMTError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from error
