"""A converted model is the original."""

import gzip
import shutil
import unicodedata
from functools import cache
from importlib import import_module

import pytest
import torch
import transformers
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from hf_syncmt import SyncMTError, SyncMTTokenizer, load_model, load_pipeline
from hf_syncmt.convert.pretrained import convert_pretrained
from hf_syncmt.convert.tokenizer_spec import read_tokenizer_spec
from hf_syncmt.languages import resolve_language
from tests.convert.families import FAMILIES, TEXTS, marian

pytestmark = pytest.mark.filterwarnings("ignore:.*sacremoses")

SOURCES = [*TEXTS["en"][:2], "Save."]
TARGETS = [*TEXTS["de"][:2], "Datei"]
ODD = ["", "  two   spaces ", "ﬁle №１\tand\u00a0tab", "a ☃ b", unicodedata.normalize("NFD", "fenêtre")]


@cache
def transformers_pair(name):
    model = AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    if model.config.model_type == "t5":  # Transformers 5.17 gives MADLAD's encoder the output table.
        model.encoder.embed_tokens.weight = model.decoder.embed_tokens.weight
    return model, AutoTokenizer.from_pretrained(name)


def their_inputs(name, config, prompt, sources):
    """Transformers' batch for one target, and the tokens that its decoder starts with."""
    model, tokenizer = transformers_pair(name)
    start = [model.config.decoder_start_token_id]
    if config.tag_position == "decoder":
        start.append(tokenizer.convert_tokens_to_ids(prompt))
    else:
        sources = [prompt + source for source in sources]
    return tokenizer(sources, padding=True, return_tensors="pt"), start


def assert_same_output(name, ours, prompts, sources, **search):
    model, tokenizer = ours
    found = model.generate(
        **tokenizer(sources, padding=True, return_tensors="pt"), tgt_lang=[*prompts], **search
    )
    for column, prompt in enumerate(prompts.values()):
        batch, start = their_inputs(name, model.config, prompt, sources)
        forced = {"forced_bos_token_id": start[1]} if start[1:] else {}
        expected = transformers_pair(name)[0].generate(**batch, **forced, **search)
        for row, expected_row in zip(found[:, column].tolist(), expected.tolist(), strict=True):
            assert until_end(row, model.config) == until_end(expected_row, model.config)
    return found


def until_end(ids, config):
    return ids[: ids.index(config.eos_token_id, 1)] if config.eos_token_id in ids[1:] else ids


def test_token_ids(family, original, converted):
    (model, ours), theirs = converted(family), transformers_pair(original(family))[1]
    tagged = model.config.tag_position == "decoder"
    if tagged:
        theirs.tgt_lang = model.config.codes[0]
    # For MADLAD's numbering, Transformers writes EOS in place of an unknown character.
    odd = [text for text in ODD if family != "madlad" or text.isascii()]
    sources, targets = TEXTS["en"] + odd, TEXTS["de"] + TEXTS["ru"] + odd
    assert ours(sources)["input_ids"] == theirs(sources)["input_ids"]
    expected = [ids[tagged:] for ids in theirs(text_target=targets)["input_ids"]]
    assert ours(text_target=targets)["input_ids"] == expected
    assert ours.decode(expected[:5], skip_special_tokens=True) == targets[:5]


def test_m2m100_has_the_same_ids_where_its_two_files_disagree(original, converted):
    texts = [
        "the th thy",
        "fenêtre ê",
        "麒 첸麒 a첸b",
        "忐忑 忐 忐忑첸",
        "e\u0302\u0323 \u1eb9\u0302 ｶﾞ ª\u200c",
    ]
    ours, theirs = converted("m2m100")[1], transformers_pair(original("m2m100"))[1]
    assert ours(texts)["input_ids"] == theirs(texts)["input_ids"]
    assert ours.tokenize("the") == ["▁the"]
    translate = load_pipeline(original("m2m100"))
    assert len(translate(texts, tgt_lang="de", given=[{"fr": "ê th"}] * len(texts), max_new_tokens=3)) == len(
        texts
    )
    # Or the pipeline would leave every word with this letter untranslated.
    assert translate.translator.searcher.table.coverage("ê").name == "KEPT"


@pytest.mark.parametrize("name", ["m2m100", "opus-mt-tc-big-en-pt"])
def test_real_vocabularies(name, shared):
    folder = str(shared / "vocabularies" / name)
    config, theirs = AutoConfig.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    spec = read_tokenizer_spec(folder, config, theirs)
    config.default_source = "en"
    ours = spec.tokenizer(config)
    with gzip.open(shared / "data/massive/valid.tsv.gz", "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines][1::20]
    texts = [text for row in rows for text in row]
    if name == "m2m100":
        assert ours(texts)["input_ids"] == theirs(texts)["input_ids"]
    else:
        english = [row[0] for row in rows]
        assert ours(english)["input_ids"] == theirs(english)["input_ids"]
        assert ours(text_target=texts)["input_ids"] == theirs(text_target=texts)["input_ids"]
        assert [resolve_language(code, spec.tags) for code in ("pt_BR", "pt", "pt_PT")] == [
            "pob",
            "por",
            "por",
        ]


def test_an_unknown_character_is_not_the_end_of_the_source(family, converted):
    tokenizer = converted(family)[1]
    ids = tokenizer("a ☃ b")["input_ids"]
    assert tokenizer.unk_token_id in ids
    assert ids.count(tokenizer.eos_token_id) == 1


def test_logits(family, original, converted):
    (model, tokenizer), prompts = converted(family), FAMILIES[family][1]
    targets = tokenizer(text_target=TARGETS, padding=True, return_tensors="pt")
    real = targets["attention_mask"].bool()
    labels = targets["input_ids"].masked_fill(~real, -100)[:, None].expand(-1, len(prompts), -1)
    batch = tokenizer(SOURCES, padding=True, return_tensors="pt")
    logits = model(**batch, labels=labels, tgt_lang=[*prompts]).logits
    for column, prompt in enumerate(prompts.values()):
        batch, start = their_inputs(original(family), model.config, prompt, SOURCES)
        inputs = torch.cat([torch.tensor([start] * len(SOURCES)), targets["input_ids"][:, :-1]], dim=1)
        expected = transformers_pair(original(family))[0](**batch, decoder_input_ids=inputs).logits
        torch.testing.assert_close(
            logits[:, column][real], expected[:, len(start) - 1 :][real], atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("beams", [1, 3])
def test_search(family, beams, original, converted):
    if (family, beams) == ("marian_separate", 3) and transformers.__version__.startswith("5.17."):
        pytest.skip("its beam search fails on a separate target vocabulary")
    # Random weights may write padding, which a trained model never does and M2M100 gives no position.
    banned = {} if "marian" in family else {"suppress_tokens": [converted(family)[0].config.pad_token_id]}
    prompts = FAMILIES[family][1]
    assert_same_output(
        original(family), converted(family), prompts, SOURCES, num_beams=beams, max_new_tokens=9, **banned
    )


def test_text_is_never_a_special_token(family, converted):
    tokenizer = converted(family)[1]
    for backend, side in [(tokenizer.source_backend, "text"), (tokenizer.target_backend, "text_target")]:
        special = {index: token.content for index, token in backend.get_added_tokens_decoder().items()}
        names = [*special.values(), "__de__", ">>deu<<", "<2de>"]
        texts = [*names, "a " + " ".join(names), "".join(names), "＜/s＞"]
        for ids in tokenizer(**{side: texts}, add_special_tokens=False)["input_ids"]:
            assert set(ids) & set(special) <= {backend.token_to_id("<unk>")}
    assert tokenizer.unk_token_id not in tokenizer("<unk> </s>")["input_ids"]


def test_save_and_reload(family, converted, tmp_path):
    model, tokenizer = converted(family)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded, loaded_tokenizer = load_model(tmp_path)
    texts = {"text": [*SOURCES, "a </s> b"], "text_target": [*TARGETS, "a </s> b"]}
    assert loaded_tokenizer(**texts) == tokenizer(**texts)
    batch, options = tokenizer(SOURCES[0], return_tensors="pt"), {"tgt_lang": [*FAMILIES[family][1]]}
    options["max_new_tokens"] = 5
    assert loaded.generate(**batch, **options).equal(model.generate(**batch, **options))


def test_the_tokenizer_loads_as_remote_code(converted, tmp_path):
    for family in ("m2m100", "marian_separate"):
        tokenizer = converted(family)[1]
        tokenizer.save_pretrained(tmp_path / family)
        with pytest.MonkeyPatch.context() as patch:  # The folder's own files, as a package.
            patch.syspath_prepend(tmp_path)
            carried = import_module(f"{family}.tokenization").SyncMTTokenizer
        loaded = carried.from_pretrained(tmp_path / family, trust_remote_code=True)
        assert not isinstance(loaded, SyncMTTokenizer)
        assert loaded(SOURCES, text_target=TARGETS) == tokenizer(SOURCES, text_target=TARGETS)
        assert loaded.decode(loaded(text_target=TARGETS)["input_ids"], skip_special_tokens=True) == TARGETS


def test_a_lost_target_side_is_refused(converted, tmp_path):
    converted("marian")[1].save_pretrained(tmp_path)
    (tmp_path / "target_tokenizer.json").unlink()
    with pytest.raises(SyncMTError, match=r"lacks its target_tokenizer\.json"):
        SyncMTTokenizer.from_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("family", "codes"),
    [
        ("m2m100", ["de", "pt", "zh"]),
        ("nllb", ["deu_Latn", "por_Latn", "zho_Hans"]),
        ("mbart50", ["de_DE", "pt_XX", "zh_CN"]),
        ("madlad", ["de", "pt", "zh"]),
    ],
)
def test_users_codes_resolve(family, codes, converted):
    config = converted(family)[0].config
    assert [resolve_language(code, config.codes) for code in ("de", "pt_BR", "zh")] == codes
    assert config.default_source == resolve_language("en", config.source_languages)
    assert not {"back_translated", "en_xx_simple"} & set(config.codes)


def test_nllb_serves_a_macrolanguage_with_its_member(converted):
    codes = converted("nllb")[0].config.codes
    assert [resolve_language(code, codes) for code in ("ps", "qu", "ff")] == [
        "pbt_Arab",
        "quy_Latn",
        "fuv_Latn",
    ]


def test_a_marian_reads_chinese_in_both_scripts(tmp_path):
    marian(tmp_path, source_lang="zho", target_lang="eng")
    sources = convert_pretrained(tmp_path)[0].config.source_languages
    assert [resolve_language(code, sources) for code in ("zh_CN", "zh_TW")] == ["zho", "zh_Hant"]


@pytest.mark.parametrize("family", ["m2m100", "nllb", "mbart50"])
def test_the_source_language_is_tagged(family, original, converted):
    (model, ours), theirs = converted(family), AutoTokenizer.from_pretrained(original(family))
    theirs.src_lang = code = resolve_language("ru", model.config.source_languages)
    assert ours(TEXTS["ru"], src_lang=code)["input_ids"] == theirs(TEXTS["ru"])["input_ids"]


def test_directions(converted):
    assert converted("t5")[0].config.directions == {"en": ["de", "fr"]}
    assert converted("marian")[0].config.directions == {"en": ["de"]}
    assert converted("marian_tagged")[0].config.directions == {"en": ["deu", "fra", "rus"]}


def test_an_mbart_that_was_trained_one_way_says_so(original, tmp_path):
    def config(name):
        return convert_pretrained(shutil.copytree(original("mbart50"), tmp_path / name))[0].config

    assert config("mbart-large-50-one-to-many-mmt").source_languages == ["en_XX"]
    assert config("mbart-large-50-many-to-one-mmt").codes == ["en_XX"]


def test_a_marian_group_has_the_sources_that_its_card_lists(tmp_path):
    marian(tmp_path, source_lang="gem", target_lang="deu")
    (tmp_path / "README.md").write_text("---\nlanguage: [en, no, gem, de]\n---\n")
    assert convert_pretrained(tmp_path)[0].config.source_languages == ["en", "gem", "no"]


@pytest.mark.parametrize(("family", "beams"), [("m2m100", 5), ("t5", 4)])
def test_the_bases_beam_carries_over_but_not_its_length_limit(family, beams, converted):
    model, tokenizer = converted(family)
    assert model.generation_config.num_beams == beams
    batch = tokenizer("Save.", return_tensors="pt")
    assert model.generate(**batch, tgt_lang="de", min_new_tokens=8).shape[-1] > 8


def test_tables_are_stored_once(converted):
    def tables(family):
        return converted(family)[0].state_dict().keys() & {"target_embedding.weight", "lm_head.weight"}

    assert tables("m2m100") == tables("t5") == tables("marian") == set()
    assert tables("t5_gated") == tables("madlad") == {"lm_head.weight"}
    assert tables("marian_separate") == {"target_embedding.weight"}


def test_t5_small_on_its_real_weights():
    name = "google-t5/t5-small"
    try:
        transformers_pair(name)
    except OSError:
        pytest.skip(f"needs {name}")
    model, tokenizer = convert_pretrained(name)
    names = {"de": "German", "fr": "French", "ro": "Romanian"}
    prompts = {code: f"translate English to {language}: " for code, language in names.items()}
    sources = ["The house is wonderful.", "Two dogs play in the snow."]
    search = {"num_beams": 4, "early_stopping": True, "max_new_tokens": 20}
    found = assert_same_output(name, (model, tokenizer), prompts, sources, **search)
    assert tokenizer.decode(found[0, 0], skip_special_tokens=True) == "Das Haus ist wunderbar."
