import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hf_syncmt.corpus import preparing
from hf_syncmt.corpus.loading import load_corpus, load_test_set
from hf_syncmt.corpus.store import MANIFEST
from hf_syncmt.model.errors import SyncMTError

datasets = pytest.importorskip("datasets")

FILES = {
    "train.tsv": "en\tde\tfr\n" + "".join(f"e{n}\td{n}\t{f'f{n}' * (n % 2)}\n" for n in range(40)),
    "test.tsv": "en\tde\nz\tZ\nz\tZ\n",
}
VERSION_1 = Path(__file__).with_name("format_1")


@pytest.mark.parametrize(
    "options", [{}, {"hold_out": 3}, {"languages": ["fr", "de", "en"], "source": "en-US"}]
)
def test_raw_and_prepared_data_are_one_corpus(prepare, write, options):
    raw, prepared = load_corpus([write(FILES)], **options), load_corpus([prepare(FILES).folder], **options)
    assert (raw.fingerprint, raw.report) == (prepared.fingerprint, prepared.report)
    assert raw.splits["train"][:] == prepared.splits["train"][:]
    assert raw.splits["test"][0] == {"en": "z", "de": "Z", "fr": None}
    assert raw.splits["train"].cache_files  # It is mapped, not loaded.


def test_a_prepared_corpus_can_be_narrowed_and_extended(prepare, write):
    folder = prepare(FILES).folder
    assert load_corpus(folder, languages=["fr", "de"]).splits["train"][0] == {"fr": "f1", "de": "d1"}
    extended = load_corpus([folder, write({"a.tsv": "en\tja\ne0\tj0\n"})])
    assert extended.splits["train"][0] == {"en": "e0", "de": "d0", "fr": None, "ja": "j0"}


def test_the_cache_goes_by_content(write):
    folder = write(FILES)
    first = load_corpus(folder)
    assert load_corpus(write(FILES)).splits["train"].cache_files == first.splits["train"].cache_files
    path = folder / "train.tsv"
    before = path.stat()
    path.write_text(FILES["train.tsv"].replace("d0", "D0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    changed = load_corpus(folder)
    assert changed.splits["train"][0]["de"] == "D0"
    assert changed.fingerprint != first.fingerprint


def test_simultaneous_loads_prepare_once(write, monkeypatch):
    folder, calls, align = write(FILES), [], preparing.align
    monkeypatch.setattr(preparing, "align", lambda *arguments: calls.append(1) or align(*arguments))
    with ThreadPoolExecutor(3) as pool:
        corpora = list(pool.map(load_corpus, [folder] * 3))
    assert [len(corpus.splits["train"]) for corpus in corpora] == [40] * 3
    assert len(calls) == 1


def test_a_file_that_changes_midway_is_not_cached(write, monkeypatch):
    folder, align = write(FILES), preparing.align

    def edit_then_align(*arguments):
        (folder / "test.tsv").write_text("en\tde\nother\trow\n")
        return align(*arguments)

    with monkeypatch.context() as patch, pytest.raises(SyncMTError, match="changed while"):
        patch.setattr(preparing, "align", edit_then_align)
        load_corpus(folder)
    assert load_corpus(write(FILES)).splits["test"]["en"] == ["z", "z"]


def test_the_split_to_score(write, prepare):
    assert list(load_test_set(write(FILES)).splits) == ["test"]
    assert list(load_test_set(prepare(FILES).folder).splits) == ["test"]
    assert list(load_test_set(write(FILES), prefer="valid").splits) == ["test"]
    assert list(load_test_set(write(FILES | {"dev.tsv": "en\tde\nv\tV"}), prefer="valid").splits) == ["valid"]
    assert len(load_test_set(write(FILES), "train").splits["train"]) == 40
    (whole,) = load_test_set(write({"one.tsv": "en\tde\na \tb\na \tb\n"})).splits.values()
    assert whole[:] == {"en": ["a ", "a "], "de": ["b", "b"]}
    with pytest.raises(SyncMTError, match="Choose from train, test"):
        load_test_set(write(FILES), "valid")


def bilingual(language):
    features = datasets.Features({"translation": datasets.Translation(["en", language])})
    texts = {"train": "one", "validation": "two"}
    return datasets.DatasetDict(
        {
            split: datasets.Dataset.from_list(
                [{"translation": {"en": text, language: text.upper()}}], features
            )
            for split, text in texts.items()
        }
    )


def test_hub_datasets(monkeypatch):
    known = {("team/corpus", "de-en"): bilingual("de"), ("team/corpus", "en-fr"): bilingual("fr")}
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: known[name])
    monkeypatch.setattr(datasets, "get_dataset_config_names", lambda _: ["de-en", "en-fr", "de-fr"])
    corpus = load_corpus("team/corpus:*-en,en-*")
    assert corpus.splits["valid"][:] == {"en": ["two"], "de": ["TWO"], "fr": ["TWO"]}
    assert load_corpus("team/corpus:de-en").languages == ["en", "de"]
    with pytest.raises(SyncMTError, match="or a dataset on the Hub"):
        load_corpus("team/other")
    with pytest.raises(SyncMTError, match="does not exist"):
        load_corpus("data/typo.tsv")


def test_a_dataset_saved_to_disk(tmp_path):
    bilingual("de").save_to_disk(tmp_path / "saved")
    assert load_corpus(tmp_path / "saved").splits["valid"][:] == {"en": ["two"], "de": ["TWO"]}


def test_format_1_keeps_opening():
    corpus = load_corpus(VERSION_1)
    assert corpus.splits["train"][:] == {"en": ["Open", "007"], "de": ["Öffnen", "007"], "ja": ["開く", None]}
    assert corpus.splits["valid"][0] == {"en": "Close", "de": "Schließen", "ja": None}
    assert corpus.report.splits["train"].dropped == {"duplicate": 1}
    # Training runs store the fingerprint, and would refuse to resume if it changed.
    assert corpus.fingerprint == json.loads((VERSION_1 / MANIFEST).read_text())["fingerprint"]


@pytest.mark.parametrize(
    ("manifest", "message"), [('{"format_version": 2}', "format version 2.*upgrade"), ("{", "is damaged")]
)
def test_a_manifest_that_cannot_be_read_is_refused(tmp_path, manifest, message):
    folder = shutil.copytree(VERSION_1, tmp_path / "copy")
    (folder / MANIFEST).write_text(manifest)
    with pytest.raises(SyncMTError, match=message):
        load_corpus(folder)


def test_multi30k(shared):
    corpus = load_corpus(shared / "data/multi30k", languages=["en", "de"])
    assert [len(corpus.splits[split]) for split in ("valid", "test")] == [1014, 1000]
    assert corpus.report.splits["train"].read == 29_000
    assert sum("\t" in text for text in corpus.splits["train"][:]["de"]) == 1
