"""What a saved model holds beside its weights, and refusing one that is not whole."""

import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from transformers import GenerationConfig, PreTrainedConfig
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from .configuration import SyncMTConfig
from .errors import SyncMTError, first_line

if TYPE_CHECKING:
    # Transformers fetches only the files that are imported, and a model that is saved again needs this one.
    from .pipeline import SentencePipeline  # noqa: F401

MODEL = "modeling.SyncMTForConditionalGeneration"
SCALE = "_scale"  # A matrix that is stored in int8 has its rows' scales under its own name and this.
HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")


def save_code(config: SyncMTConfig, folder: str | os.PathLike[str]) -> None:
    """Copy this package into `folder`, and name its entry points in `config`."""
    config.auto_map = {
        "AutoConfig": "configuration.SyncMTConfig",
        "AutoModel": MODEL,
        "AutoModelForSeq2SeqLM": MODEL,
    }
    # Not "sync-translation": a task listed here needs trust_remote_code even where the package provides it.
    config.custom_pipelines = {"translation": {"impl": "pipeline.SentencePipeline", "pt": ["AutoModel"]}}
    Path(folder).mkdir(parents=True, exist_ok=True)
    for module in Path(__file__).parent.glob("[!_]*.py"):
        shutil.copyfile(module, Path(folder, module.name))


def read_model_type(name: str) -> str:
    """The family of the model in a folder or on the Hub, found without fetching its weights."""
    path = Path(name)
    if path.is_file():
        raise SyncMTError(f"{name} is a file; name the model's folder.")
    if not path.exists() and (path.is_absolute() or name.startswith(".") or len(path.parts) > 2):
        raise SyncMTError(f"The model folder {name} does not exist.")
    try:
        settings, _ = PreTrainedConfig.get_config_dict(name)
    except (OSError, ValueError) as error:
        problem = "is damaged" if path.exists() else "is not a folder, and could not be fetched from the Hub"
        raise SyncMTError(f"The model {name} {problem}: {first_line(error)}") from error
    if "model_type" not in settings:
        raise SyncMTError(f"{name} is not a model: it has no config.json that gives a model_type.")
    return settings["model_type"]


def load_whole(
    load: Callable[..., Any], name: str | os.PathLike[str], *arguments: Any, **options: Any
) -> Any:
    """Transformers fills missing weights at random and carries on, which would translate into nonsense."""
    report_wanted = options.pop("output_loading_info", False)
    _check_search_settings(Path(str(name), options.get("subfolder") or ""))

    def is_news(record: logging.LogRecord) -> bool:
        """The table of weights that Transformers prints would only bury our error."""
        return options.get("ignore_mismatched_sizes") or "LOAD REPORT" not in str(record.msg)

    logger = logging.getLogger("transformers.modeling_utils")
    logger.addFilter(is_news)
    try:
        model, report = load(name, *arguments, output_loading_info=True, **options)
    except SafetensorError as error:
        raise SyncMTError(f"The weights of {name} are damaged: {error}") from error
    except RuntimeError as error:
        if "ignore_mismatched_sizes" not in str(error):
            raise
        raise SyncMTError(f"The weights of {name} do not have the sizes in its config.json.") from error
    finally:
        logger.removeFilter(is_news)
    if scales := {key for key in report["unexpected_keys"] if key.endswith(f".weight{SCALE}")}:
        file = cached_file(
            name, SAFE_WEIGHTS_NAME, **{key: options[key] for key in HUB_OPTIONS if key in options}
        )
        _apply_scales(model, file, scales)
        report["unexpected_keys"] = set(report["unexpected_keys"]) - scales
    if report_wanted:
        return model, report
    for problem, keys in (("lacks", report["missing_keys"]), ("has no use for", report["unexpected_keys"])):
        if keys:
            raise SyncMTError(f"The checkpoint {name} {problem} {len(keys)} weights, such as {min(keys)}.")
    return model


def compact_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights at a quarter of their size: each matrix in int8, with a scale for each row."""
    compact = {}
    for name, weight in weights.items():
        compact[name] = weight = weight.float()
        if weight.dim() == 2:
            scale = compact[name + SCALE] = weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
            compact[name] = (weight / scale).round().to(torch.int8)
    return compact


@torch.no_grad()
def _apply_scales(model: nn.Module, file: str, scales: set[str]) -> None:
    """Transformers has cast the int8 values to floats, and passed over their scales."""
    with safe_open(file, "pt") as stored:
        for key in scales:
            weight = model.get_parameter(key.removesuffix(SCALE))
            weight.mul_(stored.get_tensor(key).to(weight.device))


def _check_search_settings(folder: Path) -> None:
    """Transformers takes a damaged file for a missing one, and would search with other settings."""
    if (folder / "generation_config.json").is_file():
        try:
            GenerationConfig.from_pretrained(folder)
        except (OSError, TypeError) as error:
            raise SyncMTError(f"The generation_config.json of {folder} is damaged.") from error
