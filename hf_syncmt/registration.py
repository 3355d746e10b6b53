"""Making the model and the pipeline known to Transformers."""

from typing import Any


def register_model() -> None:
    """Let the Auto classes load our checkpoints, and give the model what it lacks as remote code."""
    from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

    from hf_syncmt.model.configuration import SyncMTConfig
    from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
    from hf_syncmt.model.tokenization import SyncMTTokenizer

    SyncMTForConditionalGeneration.inference_builder = _build_inference_model
    SyncMTForConditionalGeneration.publisher = _push_model
    AutoConfig.register(SyncMTConfig.model_type, SyncMTConfig)
    AutoTokenizer.register(SyncMTConfig, SyncMTTokenizer)
    AutoModel.register(SyncMTConfig, SyncMTForConditionalGeneration)
    AutoModelForSeq2SeqLM.register(SyncMTConfig, SyncMTForConditionalGeneration)


def register_pipeline() -> None:
    """Add the task `sync-translation`, with the starter as its default model."""
    from transformers import AutoModel
    from transformers.pipelines import PIPELINE_REGISTRY

    from hf_syncmt.bundled import STARTER
    from hf_syncmt.translation.pipeline import SyncTranslationPipeline

    default = {"model": (str(STARTER), "main")}
    PIPELINE_REGISTRY.register_pipeline(
        "sync-translation", SyncTranslationPipeline, AutoModel, default, "text"
    )


def _build_inference_model(*arguments: Any, **options: Any) -> Any:
    from hf_syncmt.inference.model import build_inference_model

    return build_inference_model(*arguments, **options)


def _push_model(*arguments: Any, **options: Any) -> Any:
    from hf_syncmt.hub.publishing import push_model

    return push_model(*arguments, **options)
