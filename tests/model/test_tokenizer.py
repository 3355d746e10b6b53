"""The vocabulary that we train, before and after it is saved."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from hf_syncmt import SyncMTError, SyncMTTokenizer
from hf_syncmt.corpus.vocabulary import train_tokenizer
from hf_syncmt.text.masking import MASKS
from tests.tiny import tiny_tokenizer

LOOKALIKES = ["</s>", "<pad>", "<2de>", "<unk>", "<0x41>", "▁", " ", "  ", "\n", "\r\n", "\0", " .", " n't"]
texts = st.lists(st.text() | st.sampled_from([*LOOKALIKES, *MASKS[:2], "Datei"]), max_size=6).map("".join)


@pytest.fixture(scope="module", params=["trained", "reloaded", "pickled", "trained-on-lookalikes"])
def tokenizer(request, saved):
    return {
        "trained": tiny_tokenizer,
        "reloaded": lambda: AutoTokenizer.from_pretrained(saved),
        "pickled": lambda: pickle.loads(pickle.dumps(tiny_tokenizer())),
        "trained-on-lookalikes": lambda: train_tokenizer([*LOOKALIKES, "".join(LOOKALIKES)] * 9, ["de"], 400),
    }[request.param]()


@given(text=texts)
@example(text="")
@example(text=" leading and trailing ")
@example(text="".join(LOOKALIKES))
@example(text="\ufeffe\u0301 é ﬁ Ａ\u00a0\u200d👩‍👩‍👧 \ufffd")
def test_any_text_comes_back_and_none_of_it_is_a_special_token(tokenizer, text):
    *ids, last = tokenizer(text)["input_ids"]
    assert last == tokenizer.eos_token_id
    assert not set(ids) & set(tokenizer.added_tokens_decoder)
    assert tokenizer.decode([*ids, last], skip_special_tokens=True) == text
    assert tokenizer(text_target=text)["input_ids"] == [*ids, last]


def test_there_is_no_unknown_token(tokenizer):
    assert tokenizer.unk_token is None
    assert tokenizer.tokenize("ᚠ")[-3:] == ["<0xE1>", "<0x9A>", "<0xA0>"]


def test_each_mask_is_one_token(tokenizer):
    assert tokenizer.tokenize("".join(MASKS))[1:] == list(MASKS)


def test_merges_and_the_pre_tokenizer_survive_saving_twice(saved, tmp_path):
    AutoTokenizer.from_pretrained(saved).save_pretrained(tmp_path)
    reloaded = SyncMTTokenizer.from_pretrained(tmp_path)
    assert reloaded.tokenize("Datei fichier") == [" Datei", " fichier"]
    assert reloaded.backend_tokenizer.to_str() == tiny_tokenizer().backend_tokenizer.to_str()


@pytest.mark.parametrize("form", [torch.Tensor.clone, torch.Tensor.numpy, torch.Tensor.tolist, list])
def test_ids_of_three_axes_decode_with_tags_and_label_padding(form):
    tokenizer, rows = tiny_tokenizer(), [["Datei", "le fichier"], ["", "保存"]]
    ids = torch.full((2, 2, 12), -100)
    for n, row in enumerate(rows):
        for language, tokens in enumerate(tokenizer(text_target=row)["input_ids"]):
            ids[n, language, : len(tokens) + 2] = torch.tensor(
                [2 + language, *tokens, tokenizer.pad_token_id]
            )
    assert tokenizer.batch_decode(form(ids), skip_special_tokens=True) == rows
    assert tokenizer.decode(form(ids[0]), skip_special_tokens=True) == rows[0]


def test_a_source_tag_starts_sources_only_and_is_saved(tmp_path):
    tags = {"de": "<2de>", "fr": "<2fr>"}
    tiny_tokenizer().save_pretrained(tmp_path)
    SyncMTTokenizer.from_pretrained(tmp_path, source_tags=tags, src_lang="de").save_pretrained(tmp_path)
    tokenizer, plain = SyncMTTokenizer.from_pretrained(tmp_path), tiny_tokenizer()("Datei")["input_ids"]
    both = tokenizer("Datei", text_target="Datei", src_lang="fr")
    assert (both["input_ids"], both["labels"]) == ([3, *plain], plain)
    with pytest.raises(SyncMTError, match="Unknown source language 'xx'; the model has de, fr"):
        tokenizer("Datei", src_lang="xx")
    assert tokenizer("Datei")["input_ids"] == [2, *plain]

    def ids(code):
        return tokenizer(["Datei"] * 50, text_target=["Datei"] * 50, src_lang=code).data

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(ids, ["de", "fr"] * 20)) == [ids("de"), ids("fr")] * 20


def test_a_vocabulary_too_small_for_the_bytes_is_refused():
    with pytest.raises(SyncMTError, match="vocab_size is 200"):
        train_tokenizer(["text"], ["de"], 200)
