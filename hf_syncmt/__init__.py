"""Synchronous multilingual translation. Importing this registers the model and pipeline with Transformers.

The import itself loads neither torch nor Transformers, which take seconds: the registration happens when
Transformers is imported, before or after, and each name below is loaded on first use.
"""

# ruff: noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hf_syncmt.import_hooks import when_imported
from hf_syncmt.registration import register_model, register_pipeline

if TYPE_CHECKING:
    from hf_syncmt.batching.collator import SyncMTCollator
    from hf_syncmt.bundled import STARTER
    from hf_syncmt.corpus.loading import load_corpus
    from hf_syncmt.documents import translate_file
    from hf_syncmt.evaluation.scoring import evaluate_pipeline
    from hf_syncmt.loading import load_model, load_pipeline, load_translator
    from hf_syncmt.memory import Memory, MemoryEntry
    from hf_syncmt.model.configuration import SyncMTConfig
    from hf_syncmt.model.errors import SyncMTError
    from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
    from hf_syncmt.model.tokenization import SyncMTTokenizer
    from hf_syncmt.train.arguments import SyncMTTrainingArguments
    from hf_syncmt.train.start import adapt_model, new_model
    from hf_syncmt.train.trainer import SyncMTTrainer
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline
    from hf_syncmt.translation.request import Request
    from hf_syncmt.translation.translator import Translator

__version__ = "0.2.0"

_MODULES = {
    "Memory": "memory",
    "MemoryEntry": "memory",
    "Request": "translation.request",
    "STARTER": "bundled",
    "SyncMTCollator": "batching.collator",
    "SyncMTConfig": "model.configuration",
    "SyncMTError": "model.errors",
    "SyncMTForConditionalGeneration": "model.modeling",
    "SyncMTTokenizer": "model.tokenization",
    "SyncMTTrainer": "train.trainer",
    "SyncMTTrainingArguments": "train.arguments",
    "SyncTranslationPipeline": "translation.pipeline",
    "Translator": "translation.translator",
    "adapt_model": "train.start",
    "evaluate_pipeline": "evaluation.scoring",
    "load_corpus": "corpus.loading",
    "load_model": "loading",
    "load_pipeline": "loading",
    "load_translator": "loading",
    "new_model": "train.start",
    "translate_file": "documents",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


when_imported("transformers", register_model)
when_imported("transformers.pipelines", register_pipeline)
