import json
import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard, constants, hf_api
from safetensors.torch import load_file

import hf_syncmt
from hf_syncmt.hub.card import write_card
from hf_syncmt.hub.publishing import publish_folder, push_model
from hf_syncmt.hub.record import Origin, RunRecord, ScoreRecord, lineage
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.pipeline import SentencePipeline
from tests.convert.families import t5
from tests.hub.loopback import Handler, Hub, Repository
from tests.model.test_peft import adapted
from tests.tiny import tiny_model, tiny_tokenizer

PRIVATE = [
    "checkpoint-10/model.safetensors",
    "optimizer.pt",
    "optimizer.safetensors",
    "training_args.bin",
    "trainer_state.json",
    "runs/events.out.tfevents.1",
    "train.log",
    "train.parquet",
    "strings.json",
    "my_script.py",
    ".env",
]


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Every Hub call of this process, and of its children, goes to a server of the test's own."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings = {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True, "HF_HUB_DISABLE_TELEMETRY": True}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(int(value)))
            monkeypatch.setattr(constants, name, value)
        for name, value in {
            "HF_ENDPOINT": server.url,
            "HF_TOKEN": "hf_dummy",
            "HF_HOME": tmp_path / "hf",
        }.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        # Both libraries keep a client of their own, which remembers its endpoint.
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    folder, model = tmp_path / "menus", tiny_model()
    model.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    scores = [ScoreRecord("menus", "test", "en", "de", 41.2, 60.0, "bleu", "chrf", 500)]
    data = [Origin("captions", "cc-by-nc-4.0")]
    write_card(folder, RunRecord.for_model(model, "menus", scores=scores, data=data))
    return folder


def card_of(hub, name="kim/menus"):
    return hub.repositories[name].files["README.md"].decode()


def test_only_the_model_is_uploaded_and_privately(hub, folder, syncmt):
    model_files = {path.name for path in folder.iterdir()}
    for name in [*PRIVATE, "LICENSE"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("text")
    outcome = syncmt("publish", folder, "kim/menus")
    assert f"{hub.url}/kim/menus (private)" in outcome.out
    assert hub.repositories["kim/menus"].private
    assert set(hub.repositories["kim/menus"].files) == model_files | {"LICENSE"}


def test_the_card_keeps_its_edits_and_names_the_repository(hub, folder):
    with (folder / "README.md").open("a") as card:
        card.write("Ask Kim first.\n")
    assert not publish_folder(folder, "menus", public=True).private
    assert card_of(hub).endswith("Ask Kim first.\n")
    assert card_of(hub).count('model="kim/menus"') == 2


def test_a_public_repository_is_not_written_to_unasked(hub, folder, syncmt):
    hub.repositories["kim/menus"] = Repository(private=False)
    outcome = syncmt("publish", folder, "kim/menus")
    assert (outcome.code, hub.repositories["kim/menus"].files) == (1, {})
    assert "is public" in outcome.err
    assert syncmt("publish", folder, "kim/menus", "--public").code == 0


def test_shards_replace_an_earlier_single_file(hub, folder, tmp_path):
    publish_folder(folder, "kim/menus")
    tiny_model().save_pretrained(tmp_path / "sharded", max_shard_size="40KB")
    tiny_tokenizer().save_pretrained(tmp_path / "sharded")
    publish_folder(tmp_path / "sharded", "kim/menus")
    shards = {path.name for path in (tmp_path / "sharded").glob("model*.safetensors*")}
    assert len(shards) > 2
    assert {name for name in hub.repositories["kim/menus"].files if "safetensors" in name} == shards
    assert ModelCard(card_of(hub)).data.language == ["en", "de", "fr", "ja"]


@pytest.mark.parametrize(
    "name", ["model.safetensors", "tokenizer.json", "config.json", "modeling.py", "beams.py"]
)
def test_a_broken_folder_is_refused_before_anything_is_created(hub, folder, syncmt, name):
    (folder / name).unlink()
    outcome = syncmt("publish", folder, "kim/menus")
    assert (outcome.code, hub.repositories) == (1, {})
    assert name in outcome.err


def test_a_bad_id_or_no_token_is_explained(folder, monkeypatch):
    with pytest.raises(SyncMTError, match="not a repository id"):
        publish_folder(folder, "kim/my menus")
    monkeypatch.setattr("hf_syncmt.hub.publishing.get_token", lambda: None)
    with pytest.raises(SyncMTError, match="needs a token"):
        publish_folder(folder, "kim/menus")


def test_no_network_is_one_line(folder, syncmt, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # It never listens, so a connection is refused.
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        for offline in (False, True):
            monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
            outcome = syncmt("publish", folder, "kim/menus")
            assert (outcome.code, outcome.err.count("\n")) == (1, 1)
            assert "cannot be reached, so nothing was published" in outcome.err


def test_the_hubs_reason_for_refusing_is_shown(folder, syncmt, monkeypatch):
    monkeypatch.setattr(Handler, "do_POST", lambda self: self.reply({"error": "A read token"}, 403))
    assert (
        "refused the upload to kim/menus (HTTP 403): A read token"
        in syncmt("publish", folder, "kim/menus").err
    )


def test_an_adapter_loads_from_the_hub_and_is_published_merged(hub, folder, syncmt, tmp_path):
    model = adapted(base=hf_syncmt.load_model(folder)[0])
    model.save_pretrained(tmp_path / "adapter")
    files = {path.name: path.read_bytes() for path in (tmp_path / "adapter").iterdir()}
    hub.repositories["kim/adapter"] = Repository(True, files)
    assert syncmt("publish", tmp_path / "adapter", "kim/merged").code == 0
    for name in ("kim/adapter", "kim/merged"):
        torch.testing.assert_close(hf_syncmt.load_model(name)[0].state_dict(), model.clone().state_dict())
    assert "Non-commercial use only" in card_of(hub, "kim/merged")


def test_weights_that_are_not_safetensors_are_downloaded_once(hub, tmp_path, monkeypatch):
    t5(tmp_path)
    torch.save(load_file(tmp_path / "model.safetensors"), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    hub.repositories["acme/base"] = Repository(False, files)
    downloads = []
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr("transformers.modeling_utils.Thread", lambda **job: downloads.append(job))
    assert hf_syncmt.load_model("acme/base")[0].config.codes == ["de", "fr"]
    assert not downloads


def test_a_model_in_memory_keeps_its_scores_only_while_unchanged(hub, folder):
    model, _ = hf_syncmt.load_model(folder)
    assert model.push_to_hub("kim/menus").private
    assert set(hub.repositories["kim/menus"].files) == {path.name for path in folder.iterdir()}
    assert "41.2" in card_of(hub)
    with torch.no_grad():
        model.embedding.weight += 1
    push_model(model, "kim/tuned")
    assert "41.2" not in card_of(hub, "kim/tuned")
    assert "Non-commercial use only" in card_of(hub, "kim/tuned")
    for repository in hub.repositories.values():
        assert not [name for name, content in repository.files.items() if bytes(folder.parent) in content]


def test_a_new_model_needs_its_tokenizer():
    with pytest.raises(SyncMTError, match="pass its tokenizer"):
        push_model(tiny_model(), "kim/menus")
    assert "tokenizer.json" in push_model(tiny_model(), "kim/menus", tokenizer=tiny_tokenizer()).files


def test_a_base_on_the_hub_brings_its_licence(hub):
    hub.repositories["acme/base"] = Repository(False, {"README.md": b"---\nlicense: cc-by-nc-4.0\n---\n"})
    assert lineage("acme/base") == [Origin("acme/base", "cc-by-nc-4.0", on_hub=True)]


@pytest.mark.parametrize("installed", [True, False])
def test_the_cards_examples_translate_from_the_hub(hub, folder, tmp_path, monkeypatch, installed):
    publish_folder(folder, "kim/menus")
    example = re.findall(r"```python\n(.*?)\n```", card_of(hub), re.DOTALL)[0 if installed else 1]
    *setup, call = example.splitlines()
    # None in sys.modules makes the import fail, as if the package were not there.
    hide = [] if installed else ["sys.modules['hf_syncmt'] = None"]
    script = "\n".join(["import json, sys", *hide, *setup, f"print(json.dumps({call}))"])
    environment = {**os.environ, "PYTHONPATH": str(Path(hf_syncmt.__file__).parents[1]) if installed else ""}
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        input="",
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    if installed:
        local = hf_syncmt.load_pipeline(folder)
    else:
        monkeypatch.setattr(hf_syncmt.SyncMTForConditionalGeneration, "inference_builder", None)
        local = SentencePipeline(tiny_model(), tiny_tokenizer())
    assert json.loads(run.stdout) == local("The file could not be saved.")
