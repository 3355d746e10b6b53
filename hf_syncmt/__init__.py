"""Synchronous multilingual translation. Importing this registers the model and pipeline with Transformers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from hf_syncmt.hub.publishing import push_model
from hf_syncmt.inference.model import build_inference_model
from hf_syncmt.loading import STARTER, load_model, load_pipeline
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.translation.pipeline import SyncTranslationPipeline

if TYPE_CHECKING:
    from hf_syncmt.batching.collator import SyncMTCollator
    from hf_syncmt.corpus.loading import load_corpus
    from hf_syncmt.documents import translate_file
    from hf_syncmt.evaluation.scoring import evaluate_pipeline
    from hf_syncmt.train.arguments import SyncMTTrainingArguments
    from hf_syncmt.train.start import adapt_model, new_model
    from hf_syncmt.train.trainer import SyncMTTrainer

__all__ = [
    "STARTER",
    "SyncMTCollator",
    "SyncMTConfig",
    "SyncMTError",
    "SyncMTForConditionalGeneration",
    "SyncMTTokenizer",
    "SyncMTTrainer",
    "SyncMTTrainingArguments",
    "SyncTranslationPipeline",
    "adapt_model",
    "evaluate_pipeline",
    "load_corpus",
    "load_model",
    "load_pipeline",
    "new_model",
    "translate_file",
]

# Loaded on first use, so that translating a sentence does not wait for their libraries.
_LAZY = {
    "SyncMTCollator": "batching.collator",
    "SyncMTTrainer": "train.trainer",
    "SyncMTTrainingArguments": "train.arguments",
    "adapt_model": "train.start",
    "evaluate_pipeline": "evaluation.scoring",
    "load_corpus": "corpus.loading",
    "new_model": "train.start",
    "translate_file": "documents",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


SyncMTForConditionalGeneration.inference_builder = build_inference_model
SyncMTForConditionalGeneration.publisher = push_model
AutoConfig.register(SyncMTConfig.model_type, SyncMTConfig)
AutoTokenizer.register(SyncMTConfig, SyncMTTokenizer)
AutoModel.register(SyncMTConfig, SyncMTForConditionalGeneration)
AutoModelForSeq2SeqLM.register(SyncMTConfig, SyncMTForConditionalGeneration)
PIPELINE_REGISTRY.register_pipeline(
    "sync-translation",
    SyncTranslationPipeline,
    AutoModel,
    default={"model": (str(STARTER), "main")},
    type="text",
)
