"""Which languages a model reads and writes. This needs neither torch nor Transformers."""

from collections.abc import Sequence
from typing import Any

from .errors import SyncMTError


class ModelLanguages:
    """What follows from these two fields of a `SyncMTConfig`."""

    languages: dict[str, Any]
    directions: dict[str, list[str]] | None

    @property
    def codes(self) -> list[str]:
        """The target languages in the order that language ids count: sorted, as saving sorts them."""
        return sorted(self.languages)

    @property
    def source_languages(self) -> list[str]:
        return self.codes if self.directions is None else sorted(self.directions)

    @property
    def default_source(self) -> str:
        """The source that was trained with most targets; English, if it ties."""
        return max(
            self.source_languages or ["en"],
            key=lambda code: (len(self.targets(code)), code.split("_")[0] in ("en", "eng")),
        )

    def targets(self, source: str) -> list[str]:
        """The languages that the model was trained to translate `source` into."""
        if self.directions is not None and source in self.directions:
            return list(self.directions[source])
        return [code for code in self.codes if code != source]

    def is_zero_shot(self, source: str, target: str) -> bool:
        return self.directions is not None and target not in self.directions.get(source, ())

    def language_ids(self, codes: Sequence[str]) -> list[int]:
        known = self.codes
        for code in codes:
            if code not in self.languages:
                raise SyncMTError(f"Unknown target language {code!r}; the model has {', '.join(known)}.")
            if codes.count(code) > 1:
                raise SyncMTError(f"The language {code} is named twice.")
        return [known.index(code) for code in codes]

    def target_codes(self, tgt_lang: str | Sequence[str] | None) -> list[str]:
        """The languages that a caller's `tgt_lang` names, checked."""
        if tgt_lang is None:
            tgt_lang = self.codes if self.directions is None else self.targets(self.default_source)
        codes = [tgt_lang] if isinstance(tgt_lang, str) else list(tgt_lang)
        if not codes:
            raise SyncMTError("There is no target language to translate into.")
        self.language_ids(codes)
        return codes
