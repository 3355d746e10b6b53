"""Uploads what a model needs in order to load, and nothing else from its folder."""

import filecmp
import json
import re
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, HTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import validate_repo_id
from transformers.dynamic_module_utils import get_relative_import_files

from hf_syncmt.hub.card import CARD_NAME, MODEL_PLACEHOLDER, render_card, write_card
from hf_syncmt.hub.record import RECORD_NAME, RunRecord, adapter_base, model_file
from hf_syncmt.model.configuration import SyncMTConfig
from hf_syncmt.model.errors import SyncMTError, first_line
from hf_syncmt.model.tokenization import SyncMTTokenizer

MESSAGE = "Upload the model"
WEIGHTS = "model.safetensors"
WEIGHTS_INDEX = "model.safetensors.index.json"
WEIGHT_FILES = re.compile(r"model[^/]*\.safetensors(\.index\.json)?")
# A training folder also holds optimiser state, logs and often the user's own text, so files are chosen by
# name: a list of what to leave out would one day miss something.
REQUIRED = ("config.json", "tokenizer.json", "tokenizer_config.json")
OPTIONAL = ("generation_config.json", "target_tokenizer.json", RECORD_NAME)
TERMS = [name + suffix for name in ("LICENSE", "LICENCE", "NOTICE") for suffix in ("", ".md", ".txt")]


@dataclass(frozen=True)
class PublishResult:
    url: str
    private: bool
    files: list[str]


def publish_folder(
    folder: str | Path,
    repo_id: str,
    *,
    public: bool = False,
    token: str | None = None,
    message: str = MESSAGE,
) -> PublishResult:
    """Upload a saved model in one commit, as `syncmt publish` does.

    Args:
        folder: A model saved by hf-syncmt. Only the files that load it, its card and its licence are sent.
        repo_id: The repository, such as `your-name/your-model`. It is created if it does not exist.
        public: Make a new repository public, or allow writing to one that is.
        token: A Hub token; by default, the one from `hf auth login` or `HF_TOKEN`.
        message: The commit message.

    Returns:
        The repository's URL and visibility, and the names of the files sent.
    """
    folder = Path(folder)
    names, card = model_files(folder), _card(folder)
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise SyncMTError(f"{repo_id!r} is not a repository id such as your-name/your-model.") from error
    if not (token or get_token()):
        raise SyncMTError("Publishing needs a token. Run `hf auth login`, or set HF_TOKEN.")

    api = HfApi(token=token)
    try:
        url = api.create_repo(repo_id, private=not public, exist_ok=True)
        existing = api.model_info(url.repo_id)
        if not (existing.private or public):
            raise SyncMTError(f"{url.repo_id} is public. To upload to it, pass --public or private=False.")
        # Transformers prefers a single file to shards, so an earlier upload's weights could be loaded.
        stale = {file.rfilename for file in existing.siblings or []}.difference(names)
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationDelete(name) for name in sorted(stale) if WEIGHT_FILES.fullmatch(name)),
            *(CommitOperationAdd(name, folder / name) for name in names),
            CommitOperationAdd(CARD_NAME, card.replace(MODEL_PLACEHOLDER.encode(), url.repo_id.encode())),
        ]
        api.create_commit(url.repo_id, operations, commit_message=message)
    except HfHubHTTPError as error:
        reason = error.server_message or error.response.reason_phrase
        raise SyncMTError(
            f"The Hub refused the upload to {repo_id} (HTTP {error.response.status_code}): {reason}"
        ) from error
    except (HTTPError, OfflineModeIsEnabled) as error:
        raise SyncMTError(
            f"The Hub at {api.endpoint} cannot be reached, so nothing was published: {first_line(error)}"
        ) from error
    return PublishResult(str(url), bool(existing.private), [*names, CARD_NAME])


def push_model(
    model: Any,
    repo_id: str,
    *,
    tokenizer: Any = None,
    private: bool | None = True,
    token: str | None = None,
    commit_message: str = MESSAGE,
) -> PublishResult:
    """`publish_folder` for a model in memory. The default tokenizer is that of the model's checkpoint."""
    origin = model.name_or_path
    if tokenizer is None:
        if not origin or SyncMTConfig.get_config_dict(origin)[0].get("model_type") != SyncMTConfig.model_type:
            raise SyncMTError("This model was not loaded from an hf-syncmt folder, so pass its tokenizer.")
        tokenizer = SyncMTTokenizer.from_pretrained(origin)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        # The checkpoint's card and scores hold only while the weights are the checkpoint's.
        unchanged = origin and _same_file(model_file(origin, WEIGHTS), folder / WEIGHTS)
        if origin:
            _copy_files(origin, [*TERMS, CARD_NAME, RECORD_NAME] if unchanged else TERMS, folder)
        if not (folder / CARD_NAME).exists() and not (folder / RECORD_NAME).exists():
            base = origin if origin and not unchanged else None
            write_card(folder, RunRecord.for_model(model, repo_id.rpartition("/")[2], base=base))
        return publish_folder(folder, repo_id, public=private is False, token=token, message=commit_message)


def _same_file(first: Path | None, second: Path) -> bool:
    return first is not None and second.is_file() and filecmp.cmp(first, second, shallow=False)


def _copy_files(model: str, names: Iterable[str], folder: Path) -> None:
    """Copy those of `names` that `model` has, or that its base has if it is an adapter."""
    base = adapter_base(model)
    for name in names:
        if path := model_file(model, name) or (base and model_file(base, name)):
            shutil.copyfile(path, folder / name)


def model_files(folder: Path) -> list[str]:
    """The names of the weights, settings, tokenizer and code in `folder`."""
    _require(folder, REQUIRED)
    config = _read_json(folder / "config.json")
    if config.get("model_type") != SyncMTConfig.model_type or "auto_map" not in config:
        raise SyncMTError(f"{folder} is not an hf-syncmt model. Convert it with `syncmt convert` first.")
    weights = [WEIGHTS]
    if not (folder / WEIGHTS).is_file() and (folder / WEIGHTS_INDEX).is_file():
        shards = _read_json(folder / WEIGHTS_INDEX)["weight_map"].values()
        weights = [WEIGHTS_INDEX, *filter(WEIGHT_FILES.fullmatch, shards)]
    _require(folder, weights)
    optional = [name for name in (*OPTIONAL, *TERMS) if (folder / name).is_file()]
    return sorted({*REQUIRED, *weights, *optional, *code_files(folder)})


def code_files(folder: Path) -> set[str]:
    """The modules that the settings name and all that those import, but no script that lies beside them."""
    config = _read_json(folder / "config.json")
    classes = [
        *config["auto_map"].values(),
        *(entry["impl"] for entry in config.get("custom_pipelines", {}).values()),
        *_read_json(folder / "tokenizer_config.json").get("auto_map", {}).get("AutoTokenizer", []),
    ]
    modules = {name.partition(".")[0] + ".py" for name in classes if isinstance(name, str)}
    _require(folder, modules)
    imported = [path for name in modules for path in get_relative_import_files(folder / name)]
    return modules | {Path(path).name for path in imported}


def _card(folder: Path) -> bytes:
    """The folder's own card, with any edits that its owner made; otherwise a new one."""
    if (folder / CARD_NAME).is_file():
        return (folder / CARD_NAME).read_bytes()
    if (folder / RECORD_NAME).is_file():
        record = RunRecord.load(folder)
    else:
        record = RunRecord.for_config(SyncMTConfig.from_pretrained(folder), folder.resolve().name)
    return str(render_card(record)).encode()


def _require(folder: Path, names: Iterable[str]) -> None:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise SyncMTError(f"{folder} is not a complete model: it lacks {', '.join(missing)}.")


def _read_json(path: Path) -> dict:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise SyncMTError(f"{path} is not valid JSON: {error}") from error
