"""A memory guides the search on a GPU."""

import pytest

from hf_syncmt.loading import load_translator
from hf_syncmt.memory import Memory
from hf_syncmt.translation.request import Request

ROW = {"en": "Open the file. Wait.", "de": "Akte aufmachen. Warten.", "fr": "Ouvre le dossier. Attends."}


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_an_approved_sentence_is_written_again(device, precision):
    memory = Memory([ROW])
    requests = [
        Request(text, "en", ("de", "fr", "ja"), memory=memory) for text in ("Open the file.", "Print %s")
    ]
    guided, plain = load_translator(device=device, precision=precision).translate(requests)
    assert (guided["de"].text, guided["fr"].text) == ("Akte aufmachen.", "Ouvre le dossier.")
    assert plain["de"].match is None
