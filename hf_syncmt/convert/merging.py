"""From a PEFT adapter and its base to an ordinary model."""

import warnings
from types import ModuleType

from transformers import GenerationConfig

from hf_syncmt.hub.record import model_file
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError, first_line
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration

# Training may add a fusion or languages to the base. As config.json, this would make Transformers look for
# the base's weights beside it.
ADAPTED_CONFIG_NAME = "adapted_config.json"


def import_peft() -> ModuleType:
    """Return the `peft` module, or say how to install it."""
    try:
        import peft
    except ImportError as error:
        raise SyncMTError("LoRA and other adapters need PEFT: pip install 'hf-syncmt[lora]'") from error
    return peft


def merge_adapter(base: SyncMTForConditionalGeneration, name: str) -> SyncMTForConditionalGeneration:
    """Return `base` with the adapter `name` merged in, and with the settings saved beside the adapter."""
    if path := model_file(name, ADAPTED_CONFIG_NAME):
        base = base.extended(SyncMTConfig.from_pretrained(path, name_or_path=base.name_or_path))
    if model_file(name, "generation_config.json"):
        base.generation_config = GenerationConfig.from_pretrained(name)
    peft = import_peft()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*missing adapter keys")  # PEFT would go on without them.
            model = peft.PeftModel.from_pretrained(base, name, torch_device="cpu").merge_and_unload()
    except Exception as error:  # PEFT, torch and safetensors each raise their own.
        raise SyncMTError(
            f"The adapter {name} is damaged, or was not trained on hf-syncmt's {base.name_or_path}. "
            + first_line(error)[:200]
        ) from error
    model.name_or_path = model.config.name_or_path = name  # An adapter trained on top must name this one.
    return model.eval()
