import pytest
import torch

from hf_syncmt import SyncMTError
from hf_syncmt.convert.pretrained import convert_pretrained
from tests.convert.families import FAMILIES, TEXTS


def pieces(tokenizer, texts, side="text"):
    return [encoding.tokens for encoding in tokenizer(**{side: texts}).encodings]


def logits(model, tokenizer, code):
    batch = tokenizer(TEXTS["en"][:1], text_target=TEXTS["de"][:1], return_tensors="pt")
    batch["labels"] = batch["labels"][:, None]
    return model(**batch, tgt_lang=code).logits


@pytest.mark.parametrize("texts", [None, {"eng": TEXTS["en"][:1], "de_DE": [None, *TEXTS["de"][:1]]}])
def test_a_trimmed_model_scores_its_tokens_as_before(family, texts, original, converted):
    whole, whole_tokenizer = converted(family)
    model, tokenizer = convert_pretrained(original(family), ["en", "de"], texts)
    assert model.config.target_vocab_size < whole.config.target_vocab_size
    code = next(iter(FAMILIES[family][1]))
    assert model.config.targets(model.config.default_source) == [code]
    names = map(tokenizer.target_backend.id_to_token, range(model.config.target_vocab_size))
    kept = [whole_tokenizer.target_backend.token_to_id(name) for name in names]
    torch.testing.assert_close(
        logits(model, tokenizer, code), logits(whole, whole_tokenizer, code)[..., kept]
    )
    # A language that was left out is spelt in characters, and loses nothing.
    ids = tokenizer(text_target=TEXTS["ru"])["input_ids"]
    assert tokenizer.decode(ids, skip_special_tokens=True) == TEXTS["ru"]
    assert tokenizer("a </s> b")["input_ids"].count(tokenizer.eos_token_id) == 1


def test_scripts_decide_without_texts_and_texts_trim_further(original, converted):
    whole = converted("m2m100")[1]
    by_script = convert_pretrained(original("m2m100"), ["en", "zh", "de"])[1]
    for code in ("en", "de", "zh"):
        assert pieces(by_script, TEXTS[code]) == pieces(whole, TEXTS[code])
    assert pieces(by_script, TEXTS["ru"]) != pieces(whole, TEXTS["ru"])
    texts = {"en": TEXTS["en"][:1], "de": TEXTS["de"][:1]}
    by_text = convert_pretrained(original("m2m100"), ["en", "zh", "de"], texts)[1]
    assert len(by_text) < len(by_script)
    assert pieces(by_text, TEXTS["zh"]) == pieces(whole, TEXTS["zh"])  # It had no text.


def test_search_settings_follow_the_new_ids(original):
    model, tokenizer = convert_pretrained(original("marian_tagged"), ["fr"])
    assert model.config.directions == {"en": ["fra"]}
    assert tokenizer.convert_ids_to_tokens(model.config.tag("fra")) == [">>fra<<"]
    assert model.generation_config.suppress_tokens == [tokenizer.pad_token_id]
    assert model.generation_config.forced_eos_token_id == tokenizer.eos_token_id


def test_every_script_of_nllb_can_be_kept(original, converted):
    codes = converted("nllb")[0].config.codes
    assert convert_pretrained(original("nllb"), codes)[0].config.codes == codes


@pytest.mark.parametrize(
    ("family", "languages", "message"),
    [
        ("t5", ["en", "ja"], "'ja' is not available; choose from de, en, fr"),
        ("t5", ["en"], "nothing to translate"),
        ("m2m100", ["de"], "nothing to translate"),
    ],
)
def test_bad_languages_are_refused(family, languages, message, original):
    with pytest.raises(SyncMTError, match=message):
        convert_pretrained(original(family), languages)
