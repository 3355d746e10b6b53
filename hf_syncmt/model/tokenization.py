"""The tokenizer of trained and converted models alike."""

import copy
import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import TokenizersBackend
from transformers.utils import to_py_obj

from .errors import SyncMTError

TARGET_FILE = "target_tokenizer.json"


class SyncMTTokenizer(TokenizersBackend):
    """Ends sources and targets with EOS, and never reads a text's own characters as a special token.

    Target tags are the model's business. `source_tags` maps a language to the token that starts its sources,
    for the pretrained families that have one; `src_lang` is the language to assume. Marian cuts its targets
    differently from its sources: `target_backend` does that, and decodes. `merge_only` is the range of ids
    of the pieces that M2M100's merges pass through, but its model lacks.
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
        merge_only: Sequence[int] = (0, 0),
        **options: Any,
    ) -> None:
        if options.get("two_sided"):
            if target_file is None:
                raise SyncMTError(f"The tokenizer lacks its {TARGET_FILE}.")
            target_backend = Tokenizer.from_file(target_file)
        options["two_sided"] = target_backend is not None
        self.source_tags = source_tags or {}
        self.src_lang = src_lang
        self._merge_only = range(*merge_only)
        options["split_special_tokens"] = True
        options["auto_map"] = {"AutoTokenizer": [None, "tokenization.SyncMTTokenizer"]}
        super().__init__(
            source_tags=self.source_tags, src_lang=src_lang, merge_only=list(merge_only), **options
        )
        self.source_backend = self.backend_tokenizer
        self.target_backend = self._surround(target_backend) if target_backend else self.source_backend
        # The backend starts every source with this tag, which `_convert_encoding` swaps for the right one.
        self._first_tag = self._source_tag()
        self._surround(self.source_backend, self._first_tag)

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **options: Any) -> dict[str, Any]:
        # For a subclass with its own __init__, Transformers would drop the merges and the pre-tokenizer.
        return TokenizersBackend.convert_to_native_format(**options)

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        *arguments: Any,
        src_lang: str | None = None,
        **options: Any,
    ) -> Any:
        # Transformers switches a tokenizer between its sides in place, so it gets a shallow copy to switch.
        view = copy.copy(self)
        view.src_lang = src_lang or self.src_lang
        if text_target is not None and self.source_tags:
            view.target_backend = self._untagged_backend
        return TokenizersBackend.__call__(view, text, text_pair, text_target, *arguments, **options)

    def _switch_to_target_mode(self) -> None:
        self._tokenizer = self.target_backend

    def _source_tag(self) -> str | None:
        if self.source_tags and self.src_lang not in self.source_tags:
            known = ", ".join(sorted(self.source_tags))
            raise SyncMTError(f"Unknown source language {self.src_lang!r}; the model has {known}.")
        return self.source_tags.get(self.src_lang or "")

    @cached_property
    def _untagged_backend(self) -> Tokenizer:
        return self._surround(copy.deepcopy(self.target_backend))

    def _add_tokens(self, *arguments: Any, **options: Any) -> int:
        self.__dict__.pop("_untagged_backend", None)
        return super()._add_tokens(*arguments, **options)

    def _surround(self, backend: Tokenizer, tag: str | None = None) -> Tokenizer:
        start = [tag] if tag else []
        special = [(token, backend.token_to_id(token)) for token in [*start, self.eos_token]]
        backend.post_processor = TemplateProcessing(
            single=[*start, "$A", self.eos_token], special_tokens=special
        )
        backend.encode_special_tokens = True
        return backend

    def model_ids(self, ids: list[int]) -> list[int]:
        """A backend's `ids` as the model takes them: a piece that serves only in merges becomes unknown."""
        return [self.unk_token_id if index in self._merge_only else index for index in ids]

    def _convert_encoding(self, *arguments: Any, **options: Any) -> Any:
        fields, encodings = super()._convert_encoding(*arguments, **options)
        if self.source_tags:
            first, own = map(self.source_backend.token_to_id, (self._first_tag, self._source_tag()))
            fields["input_ids"] = [[own if n == first else n for n in ids] for ids in fields["input_ids"]]
        if self._merge_only:
            fields["input_ids"] = list(map(self.model_ids, fields["input_ids"]))
        return fields, encodings

    def decode(self, token_ids: Any, *arguments: Any, **options: Any) -> Any:
        """Takes ids nested to any depth, such as [batch, language, time], and skips the -100 of labels."""
        ids = to_py_obj(token_ids)
        if isinstance(ids, list) and ids and isinstance(ids[0], list):
            return [self.decode(row, *arguments, **options) for row in ids]
        ids = [token for token in ids if token >= 0] if isinstance(ids, list) else ids
        view = copy.copy(self)
        view._switch_to_target_mode()
        return TokenizersBackend.decode(view, ids, *arguments, **options)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *arguments: Any, **options: Any) -> Any:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        for name in ("tokenization.py", "errors.py"):
            shutil.copyfile(Path(__file__).with_name(name), Path(save_directory, name))
        if self.target_backend is not self.source_backend:
            self.target_backend.save(str(Path(save_directory, TARGET_FILE)))
        return super().save_pretrained(save_directory, *arguments, **options)
