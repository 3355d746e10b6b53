"""What a saved model holds beside its weights, and refusing one that is not whole."""

import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError
from transformers import GenerationConfig, PreTrainedConfig

from .configuration import SyncMTConfig
from .errors import SyncMTError, first_line

if TYPE_CHECKING:
    # Transformers fetches only the files that are imported, and a model that is saved again needs this one.
    from .pipeline import SentencePipeline  # noqa: F401

MODEL = "modeling.SyncMTForConditionalGeneration"


def add_code_entries(config: SyncMTConfig) -> None:
    config.auto_map = {
        "AutoConfig": "configuration.SyncMTConfig",
        "AutoModel": MODEL,
        "AutoModelForSeq2SeqLM": MODEL,
    }
    # Not "sync-translation": a task listed here needs trust_remote_code even where the package provides it.
    config.custom_pipelines = {"translation": {"impl": "pipeline.SentencePipeline", "pt": ["AutoModel"]}}


def save_code(folder: str | os.PathLike[str]) -> None:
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
        problem = "is damaged" if path.exists() else "is not a folder, and could not be had from the Hub"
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
        raise SyncMTError(
            f"The weights of {name} do not have the sizes that its config.json gives."
        ) from error
    finally:
        logger.removeFilter(is_news)
    if report_wanted:
        return model, report
    for problem, keys in (("lacks", report["missing_keys"]), ("has no use for", report["unexpected_keys"])):
        if keys:
            raise SyncMTError(f"The checkpoint {name} {problem} {len(keys)} weights, such as {min(keys)}.")
    return model


def _check_search_settings(folder: Path) -> None:
    """Transformers takes a damaged file for a missing one, and would search with other settings."""
    if (folder / "generation_config.json").is_file():
        try:
            GenerationConfig.from_pretrained(folder)
        except (OSError, TypeError) as error:
            raise SyncMTError(f"The generation_config.json of {folder} is damaged.") from error
