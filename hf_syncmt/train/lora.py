"""Fine-tuning with LoRA, and what the trainer does differently for any model with a PEFT adapter."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hf_syncmt.convert.merging import ADAPTED_CONFIG_NAME, import_peft
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.modeling import SyncMTForConditionalGeneration
from hf_syncmt.train.start import is_fusion_weight

# Every projection of the attention and feed-forward layers.
PROJECTIONS = r".*\.(qkv_proj|q_proj|out_proj|fc1|fc2|source_kv_projs\.\d+)"


@dataclass
class Lora:
    """The `lora` section of a recipe. The names are those of PEFT's `LoraConfig`."""

    r: int = 16
    lora_alpha: float | None = None  # By default, twice the rank.
    lora_dropout: float = 0.05
    target_modules: str | list[str] = PROJECTIONS
    use_dora: bool = False
    use_rslora: bool = False


def with_lora(model: SyncMTForConditionalGeneration, settings: Lora, new_languages: list[str]) -> Any:
    """Return a `PeftModel` in which only LoRA, the fusion and the tags of `new_languages` learn."""
    peft = import_peft()
    if Path(model.name_or_path).is_dir():  # The adapter must find its base from any folder.
        model.name_or_path = str(Path(model.name_or_path).resolve())
    new_tokens = [model.config.tag(code)[-1] for code in new_languages]
    fusion = {name.split(".")[-2] for name, _ in model.named_parameters() if is_fusion_weight(name)}
    reads_tags = model.target_embedding if model.config.tag_position == "decoder" else None
    table = "embedding" if reads_tags is None else "target_embedding"
    try:
        config = peft.LoraConfig(
            task_type="SEQ_2_SEQ_LM",
            modules_to_save=sorted(fusion) or None,
            trainable_token_indices={table: new_tokens} if new_tokens else None,
            **asdict(settings) | {"lora_alpha": settings.lora_alpha or 2 * settings.r},
        )
        return peft.get_peft_model(model, config)
    except ValueError as error:
        raise SyncMTError(
            f"PEFT refuses the recipe's lora section, with target_modules {settings.target_modules}: {error}"
        ) from error


def has_adapter(model: Any) -> bool:
    """Whether `model` is a `PeftModel`."""
    return hasattr(model, "get_base_model")


def save_adapter(model: Any, tokenizer: Any, folder: str | Path) -> None:
    """Save the adapter with all that `load_model` needs in order to make the same model of its base."""
    # PEFT would add a whole embedding table that has grown, though its new rows are in the adapter.
    model.save_pretrained(folder, save_embedding_layers=False)
    tokenizer.save_pretrained(folder)
    model.config.to_json_file(Path(folder, ADAPTED_CONFIG_NAME))
    model.generation_config.save_pretrained(folder)
