"""`load_model` on a pretrained model, and on an adapter for one."""

import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSeq2SeqLM

from hf_syncmt import SyncMTError, load_model
from hf_syncmt.convert import pretrained
from tests.convert.test_command import edit
from tests.model.test_peft import adapted

pytestmark = pytest.mark.filterwarnings("ignore:.*sacremoses")


def test_a_model_is_converted_again_only_if_it_has_changed(original, converted, tmp_path, monkeypatch):
    folder = shutil.copytree(original("t5"), tmp_path / "base")
    load_model(folder)
    with monkeypatch.context() as patch:
        patch.delattr(pretrained, "convert_pretrained")
        model, _ = load_model(folder)
    torch.testing.assert_close(model.state_dict(), converted("t5")[0].state_dict())
    assert (model.name_or_path, model.generation_config.num_beams) == (str(folder), 4)
    edit(folder / "generation_config.json", no_repeat_ngram_size=3)
    assert load_model(folder)[0].generation_config.no_repeat_ngram_size == 3


def test_a_model_loads_even_if_the_cache_cannot_be_written(original, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SYNCMT_CACHE", str(tmp_path / "file"))
    with pytest.warns(UserWarning, match="could not be cached"):
        assert load_model(original("t5"))[0].config.codes == ["de", "fr"]


@pytest.mark.filterwarnings("error::UserWarning:peft")
def test_an_adapter_for_a_converted_model_is_merged(family, original, tmp_path):
    model = adapted(base=load_model(original(family))[0])
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(load_model(tmp_path)[0].state_dict(), model.clone().state_dict())


def test_an_adapter_for_transformers_own_layers_is_refused(original, tmp_path):
    theirs = AutoModelForSeq2SeqLM.from_pretrained(original("m2m100"))
    get_peft_model(theirs, LoraConfig(target_modules=["q_proj", "v_proj"])).save_pretrained(tmp_path)
    with pytest.raises(SyncMTError, match="was not trained on"):
        load_model(tmp_path)
