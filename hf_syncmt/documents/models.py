"""A model that is loaded only when something needs translating, so that a run with no work is quick."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64

from hf_syncmt.bundled import STARTER
from hf_syncmt.languages import matching_languages, resolve_language
from hf_syncmt.model.directions import ModelLanguages

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator

SETTINGS_FILES = ("config.json", "generation_config.json", "tokenizer.json")
WEIGHTS_FILES = ("*.safetensors", "pytorch_model*.bin")


class LazyModel:
    """What can be known of a model without torch, and its `Translator` on demand.

    Args:
        name: A folder or a Hub id. None is the starter.
        options: Search options, such as `num_beams`.
        load: Makes the translator, if `load_translator` is not to.
    """

    def __init__(
        self, name: str | None, options: Mapping[str, Any], load: Callable[[], "Translator"] | None = None
    ) -> None:
        self.name, self.options, self.load = str(STARTER) if name is None else name, options, load

    @classmethod
    def loaded(cls, translator: "Translator", options: Mapping[str, Any]) -> "LazyModel":
        model = cls(translator.config.name_or_path, translator.options | dict(options))
        model.translator = translator
        return model

    @cached_property
    def translator(self) -> "Translator":
        if self.load:
            return self.load()
        from hf_syncmt.loading import load_translator

        return load_translator(self.name)

    @cached_property
    def folder(self) -> Path | None:
        """Where the model's files are, unless it exists only in memory."""
        if not self.name:
            return None
        if Path(self.name).is_dir():
            return Path(self.name)
        if not _downloaded(self.name):
            _ = self.translator  # Loading it downloads it.
        return _downloaded(self.name)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the model's files. It is the same wherever they are, and on every machine."""
        if not self.folder:
            return xxh3_64(self.name.encode()).hexdigest()
        digest, settings = xxh3_64(), (self.folder / name for name in SETTINGS_FILES)
        for path in [*filter(Path.is_file, settings), *_weights(self.folder)]:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()

    @cached_property
    def languages(self) -> ModelLanguages:
        config, languages = self._config(), ModelLanguages()
        languages.languages, languages.directions = config["languages"], config.get("directions")
        return languages

    def _config(self) -> Mapping[str, Any]:
        if "translator" in vars(self) or not self.folder:
            return vars(self.translator.config)
        with suppress(OSError, ValueError, AttributeError):  # Loading the model will say what is wrong.
            config = json.loads((self.folder / "config.json").read_bytes())
            if config.get("model_type") == "syncmt" and "languages" in config:
                return config
        from hf_syncmt.cache import cached_folder

        def describe(folder: Path) -> None:  # Only converting a model of another family tells its languages.
            own = {name: getattr(self.translator.config, name) for name in ("languages", "directions")}
            (folder / "languages.json").write_text(json.dumps(own))

        folder = cached_folder("weights", f"languages {self.fingerprint}", describe)
        return json.loads((folder / "languages.json").read_text())

    def source_code(self, language: str) -> str:
        return resolve_language(language, self.languages.source_languages)

    def target_code(self, language: str) -> str:
        return resolve_language(language, self.languages.codes)

    def writes(self, language: str) -> bool:
        return len(matching_languages(language, tuple(self.languages.codes))) == 1


def _downloaded(name: str) -> Path | None:
    """The folder of a Hub model in the Hub's cache, if its weights are there."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:  # It is no Hub id.
        return None
    return Path(config).parent if isinstance(config, str) and _weights(Path(config).parent) else None


def _weights(folder: Path) -> list[Path]:
    """The files that Transformers would load."""
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in WEIGHTS_FILES)), [])
