"""A model's languages under LibreTranslate's codes."""

from babel import Locale, UnknownLocaleError

from hf_syncmt.languages import canonical_language, parse, resolve_language
from hf_syncmt.model.directions import ModelLanguages
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.server.schemas import LanguageAnswer

# Where LibreTranslate spells a language otherwise than we do.
SPELLINGS = {"zh": "zh-Hans", "zh_CN": "zh-Hans", "zh_TW": "zh-Hant", "no": "nb", "fil": "tl"}
# The codes of its models, which older clients send.
OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}


class LanguageCodes:
    """Turns a request's language codes into the model's, and back."""

    def __init__(self, config: ModelLanguages) -> None:
        self.config = config
        self.sources, self.targets = tuple(config.source_languages), tuple(config.codes)
        self.public: dict[str, str] = {}  # By the model's code.
        for code in sorted({*self.sources, *self.targets}):
            usual = canonical_language(code) if parse(code) else code
            spelling = SPELLINGS.get(usual, usual.replace("_", "-"))
            self.public[code] = code if spelling in self.public.values() else spelling
        self._own = {spelling: code for code, spelling in self.public.items()}

    def source(self, language: str) -> str:
        """The model's code for a request's source language."""
        if language != "auto":
            return resolve_language(self.spelling(language), self.sources)
        if len(self.sources) > 1:
            raise SyncMTError("This model reads several languages and cannot detect them. Name the source.")
        return self.sources[0]

    def spelling(self, language: str) -> str:
        """A request's language code as the `Translator` understands it."""
        language = OLD_CODES.get(language, language)
        return self._own.get(language, language)

    def listing(self) -> list[LanguageAnswer]:
        """Every language that the model reads or writes, with the targets that it was trained for."""
        return [
            LanguageAnswer(
                code=spelling,
                name=_english_name(spelling),
                targets=[self.public[each] for each in self.config.targets(code) if code in self.sources],
            )
            for code, spelling in self.public.items()
        ]


def _english_name(code: str) -> str:
    try:
        return Locale.parse(code, sep="-").english_name or code
    except (ValueError, UnknownLocaleError):
        return code
