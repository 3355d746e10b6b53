"""A model that is loaded only when something needs translating, so that a run with no work is quick."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64

from hf_syncmt.languages import matching_languages, resolve_language, same_language
from hf_syncmt.loading import STARTER

if TYPE_CHECKING:
    from hf_syncmt.translation.translator import Translator

SETTINGS_FILES = ("config.json", "generation_config.json", "tokenizer.json")
WEIGHTS_FILES = ("*.safetensors", "pytorch_model*.bin")


class LazyModel:
    """What can be known of a model without torch, and its `Translator` on demand.

    Args:
        name: A folder or a Hub id. None is the starter.
        load: Makes the translator.
        options: Search options, such as `num_beams`.
    """

    def __init__(
        self, name: str | None, load: Callable[[], "Translator"], options: Mapping[str, Any]
    ) -> None:
        self.name, self.load, self.options = str(STARTER) if name is None else name, load, options

    @classmethod
    def loaded(cls, translator: "Translator", options: Mapping[str, Any]) -> "LazyModel":
        model = cls(translator.config.name_or_path, lambda: translator, translator.options | dict(options))
        model.translator = translator
        return model

    @cached_property
    def translator(self) -> "Translator":
        return self.load()

    @cached_property
    def folder(self) -> Path | None:
        """Where the model's files are, unless it exists only in memory."""
        if not self.name or Path(self.name).is_dir():
            return Path(self.name) if self.name else None
        from huggingface_hub import try_to_load_from_cache

        def downloaded() -> Path | None:
            try:
                config = try_to_load_from_cache(self.name, "config.json")
            except ValueError:  # It is no Hub id.
                return None
            return Path(config).parent if isinstance(config, str) and _weights(Path(config).parent) else None

        if not downloaded():
            _ = self.translator  # Loading it downloads it.
        return downloaded()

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
    def _languages(self) -> tuple[tuple[str, ...], dict[str, list[str]]]:
        """The codes of the languages that the model writes, and the targets of each one that it reads."""
        config = self._config()
        codes = tuple(sorted(config["languages"]))
        return codes, config.get("directions") or {one: [c for c in codes if c != one] for one in codes}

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

    @property
    def default_source(self) -> str:
        """The source with most targets, and English if it ties, as in the model's configuration."""
        directions = self._languages[1]
        return max(sorted(directions), key=lambda code: (len(directions[code]), same_language(code, "en")))

    def source_code(self, language: str) -> str:
        return resolve_language(language, sorted(self._languages[1]))

    def target_code(self, language: str) -> str:
        return resolve_language(language, self._languages[0])

    def writes(self, language: str) -> bool:
        return len(matching_languages(language, self._languages[0])) == 1

    def targets(self, source: str) -> list[str]:
        return self._languages[1][self.source_code(source)]


def _weights(folder: Path) -> list[Path]:
    """The files that Transformers would load."""
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in WEIGHTS_FILES)), [])
