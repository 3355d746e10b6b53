import random
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt import SyncMTCollator, SyncMTError
from hf_syncmt.batching.examples import Example, ExampleStream, shuffled
from hf_syncmt.batching.noise import SubwordDropout, respell
from hf_syncmt.train.data import load_training_data
from hf_syncmt.train.pools import Pools
from hf_syncmt.train.recipe import Data
from tests.tiny import ROWS, tiny_model, tiny_tokenizer
from tests.train.toy import WORDS, toy_rows, toy_trainer

ONE_TO_MANY = {"en": ["de", "es", "fr"]}


def pairs_in(examples):
    return Counter((e.texts[e.source], e.texts[code]) for e in examples for code in e.targets)


@given(st.integers(1, 3000), st.integers(0, 99))
def test_the_shuffle_is_a_permutation(size, seed):
    assert sorted(shuffled(np.arange(size), size, [seed])) == list(range(size))


@pytest.mark.parametrize("group_size", [None, 1, 2])
@pytest.mark.parametrize("directions", [ONE_TO_MANY, ONE_TO_MANY | {"de": ["en"], "fr": ["en", "es"]}])
def test_each_epoch_has_every_pair_once_in_an_order_of_its_own(directions, group_size):
    rows = toy_rows(60, WORDS, missing=0.4)
    stream = ExampleStream(rows, directions, group_size, 1.0, seed=0)
    expected = Counter(
        (row[s], row[t]) for row in rows for s in directions for t in directions[s] if row[s] and row[t]
    )
    first, second = stream.read(0, len(stream)), stream.read(len(stream), 2 * len(stream))
    assert pairs_in(first) == pairs_in(second) == expected
    assert first != second
    assert max(len(example.targets) for example in first) == (group_size or 3)
    assert stream.read(7, 19) == first[7:19]


def test_groups_are_drawn_afresh():
    stream = ExampleStream(toy_rows(1, WORDS), ONE_TO_MANY, 2, 1.0, seed=0)
    groups = {tuple(example.targets) for example in stream.read(0, 60)}
    assert {("de", "es"), ("de", "fr"), ("es", "fr")} <= groups


@pytest.mark.parametrize("temperature", [1, 2, 5])
def test_temperature_sets_each_directions_share(temperature):
    rows = [row | {"fr": row["fr"] if n < 20 else None} for n, row in enumerate(toy_rows(400))]
    stream = ExampleStream(rows, {"en": ["de", "fr"]}, None, temperature, seed=0)
    seen = Counter(code for example in stream.read(0, 10 * len(stream)) for code in example.targets)
    assert seen["fr"] / seen["de"] == pytest.approx((20 / 400) ** (1 / temperature), rel=0.05)


def test_a_files_weight_sets_how_often_its_rows_are_seen(tmp_path):
    for name, text in {
        "train-a": "Open\tAuf",
        "train-b": "Close\tZu",
        "train-c": "Go\tLos",
        "valid": "No\tNein",
    }.items():
        (tmp_path / f"{name}.tsv").write_text(f"en\tde\n{text}\n")
    rows = load_training_data([tmp_path], Data(weights={"*-a.tsv": 0.25, "*-b.tsv": 3}), None)
    stream = ExampleStream(rows.train, rows.directions, None, 1.0, 0, rows.row_weights)
    seen = Counter(example.texts["en"] for example in stream.read(0, 1000 * len(stream)))
    assert seen == {"Open": pytest.approx(250, rel=0.15), "Close": 3000, "Go": 1000}
    with pytest.raises(SyncMTError, match="matches no file"):
        load_training_data([tmp_path], Data(weights={"*.po": 2}), None)


def test_respelling_varies_the_source_and_keeps_the_translation_true():
    def variants(en, de):
        found = (
            respell(Example("en", {"en": en, "de": de}), random.Random(seed)).texts for seed in range(200)
        )
        return {(texts["en"], texts["de"]) for texts in found}

    assert variants("it can't be", "es geht nicht") == {
        (f"It {form} be", "Es geht nicht") for form in ("cannot", "can't", "can’t", "can not")
    }
    assert variants("Open file.", "Datei öffnen.") == {
        (f"Open {word}{stop}", f"Datei öffnen{stop}") for word in ("file", "File") for stop in (".", "")
    }
    assert variants("psql failed...", "psql scheiterte...") == {("psql failed...", "psql scheiterte...")}


def test_subword_dropout_spells_the_same_text_in_more_tokens():
    tokenizer = tiny_tokenizer()
    ids = tokenizer(ROWS[0]["en"])["input_ids"]
    split = SubwordDropout(tokenizer.backend_tokenizer, 0.9)(ids, random.Random(0))
    assert len(split) > len(ids)
    assert tokenizer.decode(split) == tokenizer.decode(ids)


def test_workers_read_the_same_batches(tmp_path):
    alone, helped = (toy_trainer(tmp_path, max_steps=60, synchronous_weight=0.5).batches for _ in range(2))
    with helped.reading_ahead(2):
        assert all(torch.equal(alone[n]["labels"], helped[n]["labels"]) for n in range(60))


@pytest.mark.parametrize("lanes", [1, 2])
def test_no_pool_is_tokenised_twice_while_the_tasks_take_turns(tmp_path, monkeypatch, lanes):
    settings = {"max_steps": 120, "synchronous_weight": 0.7, "gradient_accumulation_steps": lanes}
    batches, reads, read = toy_trainer(tmp_path, **settings).batches, Counter(), Pools.read

    def counted(pools, number):
        reads[pools, number] += 1
        return read(pools, number)

    monkeypatch.setattr(Pools, "read", counted)
    for index in range(len(batches)):
        batches[index]
    assert len(reads) > 2 * lanes
    assert set(reads.values()) == {1}


@pytest.mark.parametrize("nested", [False, True])
def test_a_dataset_gives_what_a_list_gives(nested):
    datasets = pytest.importorskip("datasets")
    rows = [*toy_rows(30, WORDS, missing=0.4), {"en": "one", "de": "", "fr": None, "es": "uno"}]
    dataset = datasets.Dataset.from_list([{"translation": row, "id": 7} if nested else row for row in rows])
    from_list, from_dataset = (
        ExampleStream(each, ONE_TO_MANY, 2, 2.0, 0).read(0, 90) for each in (rows, dataset)
    )
    assert from_list == from_dataset


def test_rows_without_the_languages_are_refused():
    with pytest.raises(SyncMTError, match="No training row"):
        ExampleStream(toy_rows(5), {"ja": ["de"]}, None, 1.0, 0)


def test_the_collator_gives_a_column_to_each_language_asked_for():
    model, tokenizer = tiny_model(), tiny_tokenizer()
    batch = SyncMTCollator(tokenizer, model.config, tgt_lang=["ja", "de"])(ROWS)
    assert tokenizer.decode(batch["labels"], skip_special_tokens=True) == [
        [r["ja"] or "", r["de"]] for r in ROWS
    ]
    assert tokenizer.decode(batch["input_ids"], skip_special_tokens=True) == [row["en"] for row in ROWS]
    by_name = model(batch["input_ids"], batch["attention_mask"], batch["labels"], tgt_lang=["ja", "de"])
    assert model(**batch).loss == by_name.loss


def test_batches_hold_about_the_tokens_asked_for_and_can_be_read_in_any_order(tmp_path):
    def batches():
        return toy_trainer(
            tmp_path, toy_rows(600, missing=0.3), max_steps=80, batch_tokens=200, given_rate=0.5
        ).batches

    forwards, backwards = batches(), batches()
    read = [forwards[n] for n in range(80)]
    assert all(170 <= (batch["labels"] >= 0).sum() <= 230 for batch in read)
    for n in (79, 40, 3):
        assert all(torch.equal(tensor, read[n][name]) for name, tensor in backwards[n].items())


def test_a_long_translation_is_left_out_and_its_row_is_kept(tmp_path):
    rows = [row | {"fr": "un " * 30} for row in toy_rows(50)]
    batches = toy_trainer(tmp_path, rows, max_sentence_tokens=20, placeholder_rate=0).batches
    assert batches.share_too_long == 0.5
    assert batches[0]["language_ids"].unique().tolist() == [0]
