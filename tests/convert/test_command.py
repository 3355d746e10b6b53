import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from hf_syncmt import load_model, load_pipeline
from hf_syncmt.hub.publishing import model_files
from hf_syncmt.hub.record import RunRecord
from tests.convert.families import TEXTS


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_writes_a_checkpoint_with_the_bases_licence(syncmt, original, tmp_path):
    outcome = syncmt("convert", original("nllb"), "-o", tmp_path / "model", "--languages", "en,de,pt_BR")
    assert outcome.code == 0
    assert "cc-by-nc-4.0 (non-commercial use only)" in outcome.out
    card = (tmp_path / "model" / "README.md").read_text()
    assert "license: cc-by-nc-4.0" in card
    assert "trimmed" in card
    assert RunRecord.load(tmp_path / "model").targets == ["deu_Latn", "eng_Latn", "por_Latn"]
    translate = load_pipeline(tmp_path / "model")
    (result,) = translate("Open the file.", tgt_lang=["de", "pt_BR"], max_new_tokens=5)
    assert list(result["translation"]) == ["de", "pt_BR"]


def test_data_trims_further_and_names_the_languages(syncmt, original, tmp_path):
    (tmp_path / "rows.tsv").write_text(f"en\tde\n{TEXTS['en'][0]}\t{TEXTS['de'][0]}\n", encoding="utf-8")
    syncmt("convert", original("m2m100"), "-o", tmp_path / "script", "--languages", "en,de")
    syncmt("convert", original("m2m100"), "-o", tmp_path / "data", "--data", tmp_path / "rows.tsv")
    by_script, by_data = (load_model(tmp_path / name)[0].config for name in ("script", "data"))
    assert by_data.codes == ["de", "en"]
    assert by_data.vocab_size < by_script.vocab_size
    arguments = ("--data", tmp_path / "rows.tsv", "--languages", "ru,fr")
    assert "none of these" in syncmt("convert", original("m2m100"), "-o", tmp_path / "no", *arguments).err


def test_replaces_only_a_conversion_and_only_when_asked(syncmt, original, tmp_path, monkeypatch):
    output = tmp_path / "model"
    syncmt("convert", original("marian"), "-o", output)
    before = contents(output)
    assert "--overwrite" in syncmt("convert", original("t5"), "-o", output).err
    with monkeypatch.context() as patch:
        patch.setattr("hf_syncmt.convert.saving.write_card", lambda *_: (tmp_path / "no" / "disk").touch())
        assert syncmt("convert", original("t5"), "-o", output, "--overwrite").code == 1
    assert contents(output) == before

    assert syncmt("convert", original("t5"), "-o", output, "--overwrite").code == 0
    assert load_model(output)[0].config.codes == ["de", "fr"]
    assert list(tmp_path.iterdir()) == [output]

    (output / "notes.txt").write_text("mine")
    assert "notes.txt" in syncmt("convert", original("t5"), "-o", output, "--overwrite").err
    (output / "notes.txt").unlink()
    edit(output / "run_record.json", steps=100)
    for folder in (output, original("t5")):
        assert "no converted model" in syncmt("convert", original("t5"), "-o", folder, "--overwrite").err


def test_replaces_a_conversion_that_has_an_earlier_releases_code(syncmt, original, tmp_path):
    command = ["convert", original("t5"), "-o", tmp_path, "--overwrite"]
    syncmt(*command)
    (tmp_path / "sight.py").touch()
    assert "sight.py" in syncmt(*command).err  # Nothing imports it, so it is the user's.
    with (tmp_path / "modeling.py").open("a") as code:
        code.write("from .sight import Sight\n")
    assert syncmt(*command).code == 0
    assert not (tmp_path / "sight.py").exists()


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.final_layer_norm.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def make_bert(folder):
    (folder / "model.safetensors").unlink()  # The refusal must come before the weights are looked for.
    edit(folder / "config.json", model_type="bert")


def drop_the_tokenizer(folder):
    for name in ("tokenizer.json", "tokenizer_config.json", "spiece.model"):
        (folder / name).unlink()


@pytest.mark.parametrize(
    ("family", "damage", "message"),
    [
        ("t5", make_bert, "is a bert model, which cannot be converted. The supported families are M2M100"),
        ("t5", lambda folder: edit(folder / "config.json", task_specific_params=None), "neither <2xx>"),
        ("t5", lambda folder: (folder / "config.json").write_text("{"), "is damaged"),
        ("t5", drop_a_weight, "lacks 1 weights"),
        ("t5", drop_the_tokenizer, "is missing"),
        ("t5", lambda folder: (folder / "model.safetensors").write_text("cut short"), "are damaged"),
        ("nllb", lambda folder: edit(folder / "tokenizer_config.json", legacy_behaviour=True), "not start"),
        ("marian", lambda folder: edit(folder / "tokenizer_config.json", source_lang=None), "source_lang"),
    ],
)
def test_what_cannot_be_converted_is_refused(family, damage, message, syncmt, original, tmp_path):
    folder = shutil.copytree(original(family), tmp_path / "base")
    damage(folder)
    outcome = syncmt("convert", folder, "-o", tmp_path / "model")
    assert outcome.code == 1
    assert message in outcome.err
    assert list(tmp_path.iterdir()) == [folder]


def test_a_target_vocabulary_is_decoded_and_published(syncmt, original, tmp_path):
    syncmt("convert", original("marian_separate"), "-o", tmp_path / "model")
    assert "target_tokenizer.json" in model_files(tmp_path / "model")
    translate = load_pipeline(tmp_path / "model")
    ids = translate.tokenizer(text_target=TEXTS["de"][0])["input_ids"]
    assert translate.translator.searcher.table.encode_target(TEXTS["de"][0]) == ids[:-1]
    assert translate.translator.searcher.table.decode(ids[:-1], "") == TEXTS["de"][0]
