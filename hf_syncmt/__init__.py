"""Synchronous multilingual translation. Importing this registers the model with Transformers."""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from hf_syncmt.loading import load_model, load_pipeline
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.model.tokenization import SyncMTTokenizer

AutoConfig.register(SyncMTConfig.model_type, SyncMTConfig)
AutoTokenizer.register(SyncMTConfig, SyncMTTokenizer)
AutoModel.register(SyncMTConfig, SyncMTForConditionalGeneration)
AutoModelForSeq2SeqLM.register(SyncMTConfig, SyncMTForConditionalGeneration)
