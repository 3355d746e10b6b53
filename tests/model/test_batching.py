"""Rows with languages of their own, searched together."""

import pytest
import torch

from hf_syncmt.model.batching import SourceRow, search_in_batches
from hf_syncmt.model.errors import SyncMTError
from tests.tiny import tiny_model

ROWS = [
    SourceRow([30, 31, 32, 1], ["de"], limit=4),
    SourceRow([33, 1], ["fr", "ja"], {"de": [40, 41]}, 5),
    SourceRow([34, 35, 1], ["de", "fr", "ja"], limit=3),
    SourceRow([36, 1], ["ja"], limit=4),
]


def tokens(results):
    return [{code: found.ids for code, found in row.items()} for row in results]


def record_batches(model, monkeypatch, room=100):
    sizes, generate = [], model.generate

    def limited(input_ids, **options):
        sizes.append(len(input_ids))
        if len(input_ids) > room:
            raise torch.OutOfMemoryError
        return generate(input_ids, **options)

    monkeypatch.setattr(model, "generate", limited)
    return sizes


@pytest.mark.parametrize(("settings", "batches"), [({}, [4]), ({"group_size": 2}, [1, 1, 1, 1])])
def test_rows_with_other_languages_share_a_batch_and_change_nothing(settings, batches, monkeypatch):
    model = tiny_model(**settings)
    alone = [search_in_batches(model, [row], num_beams=2)[0] for row in ROWS]
    sizes = record_batches(model, monkeypatch)
    assert tokens(search_in_batches(model, ROWS, num_beams=2)) == tokens(alone)
    assert [list(row) for row in alone] == [row.targets for row in ROWS]
    assert sizes == batches


def test_a_batch_that_does_not_fit_is_halved(monkeypatch):
    model = tiny_model()
    expected = tokens(search_in_batches(model, ROWS))
    sizes = record_batches(model, monkeypatch, room=2)
    assert tokens(search_in_batches(model, ROWS)) == expected
    assert sizes == [4, 2, 2]
    record_batches(model, monkeypatch, room=0)
    with pytest.raises(SyncMTError, match="One sentence does not fit"):
        search_in_batches(model, ROWS)
