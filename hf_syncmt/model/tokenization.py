"""The tokenizer of trained and converted models alike."""

import os
import shutil
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import TokenizersBackend
from transformers.utils import to_py_obj

from .errors import SyncMTError

# Stand-ins for placeholders. Unicode keeps these code points for a program's internal use, and a vocabulary
# that we train has a token for each.
MASKS = tuple(chr(0xFDD0 + n) for n in range(16))
TARGET_FILE = "target_tokenizer.json"


class SyncMTTokenizer(TokenizersBackend):
    """Ends sources and targets with EOS, and never reads a text's own characters as a special token.

    Target tags are the model's business. `source_tags` maps a language to the token that starts its sources,
    for the pretrained families that have one; `src_lang` is the language to assume. Marian cuts its targets
    differently from its sources: `target_backend` does that, and decodes.
    """

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012
    vocab_files_names = TokenizersBackend.vocab_files_names | {"target_file": TARGET_FILE}

    def __init__(
        self,
        *,
        source_tags: dict[str, str] | None = None,
        src_lang: str | None = None,
        target_backend: Tokenizer | None = None,
        target_file: str | None = None,
        **options: Any,
    ) -> None:
        if options.get("two_sided"):
            if target_file is None:
                raise SyncMTError(f"The tokenizer lacks its {TARGET_FILE}.")
            target_backend = Tokenizer.from_file(target_file)
        options["two_sided"] = target_backend is not None
        self.source_tags = source_tags or {}
        self.src_lang = src_lang
        options["split_special_tokens"] = True
        options["auto_map"] = {"AutoTokenizer": [None, "tokenization.SyncMTTokenizer"]}
        super().__init__(source_tags=self.source_tags, src_lang=src_lang, **options)
        self.source_backend = self.backend_tokenizer
        self.target_backend = target_backend or self.source_backend
        self.target_backend.encode_special_tokens = True
        self._switch_to_input_mode()

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **options: Any) -> dict[str, Any]:
        # For a subclass with its own __init__, Transformers would drop the merges and the pre-tokenizer.
        return TokenizersBackend.convert_to_native_format(**options)

    def __call__(self, *texts: Any, src_lang: str | None = None, **options: Any) -> Any:
        default, self.src_lang = self.src_lang, src_lang or self.src_lang
        try:
            return super().__call__(*texts, **options)
        finally:
            self.src_lang = default
            self._switch_to_input_mode()

    def _switch_to_input_mode(self) -> None:
        self._tokenizer = self.source_backend
        if not self.source_tags:
            self._surround([])
        elif self.src_lang in self.source_tags:
            self._surround([self.source_tags[self.src_lang]])
        else:
            known = ", ".join(sorted(self.source_tags))
            raise SyncMTError(f"Unknown source language {self.src_lang!r}; the model has {known}.")

    def _switch_to_target_mode(self) -> None:
        self._tokenizer = self.target_backend
        self._surround([])

    def _surround(self, start: list[str]) -> None:
        special = [(token, self.convert_tokens_to_ids(token)) for token in [*start, self.eos_token]]
        self._tokenizer.post_processor = TemplateProcessing(
            single=[*start, "$A", self.eos_token], special_tokens=special
        )

    def decode(self, token_ids: Any, *arguments: Any, **options: Any) -> Any:
        """Takes ids nested to any depth, such as [batch, language, time], and skips the -100 of labels."""
        ids = to_py_obj(token_ids)
        if isinstance(ids, list) and ids and isinstance(ids[0], list):
            return [self.decode(row, *arguments, **options) for row in ids]
        ids = [token for token in ids if token >= 0] if isinstance(ids, list) else ids
        self._tokenizer = self.target_backend
        try:
            return super().decode(ids, *arguments, **options)
        finally:
            self._tokenizer = self.source_backend

    def save_pretrained(self, save_directory: str | os.PathLike[str], *arguments: Any, **options: Any) -> Any:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        for name in ("tokenization.py", "errors.py"):
            shutil.copyfile(Path(__file__).with_name(name), Path(save_directory, name))
        if self.target_backend is not self.source_backend:
            self.target_backend.save(str(Path(save_directory, TARGET_FILE)))
        return super().save_pretrained(save_directory, *arguments, **options)
