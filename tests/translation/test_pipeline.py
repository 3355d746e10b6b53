"""The guarantees hold for any weights, so these tests use random ones."""

import html
import itertools
import re
from collections import Counter
from itertools import product
from unittest.mock import Mock
from xml.etree import ElementTree

import datasets
import pytest
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from hf_syncmt.memory import MemoryEntry
from hf_syncmt.model.batching import search_in_batches
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.model.pipeline import SentencePipeline
from hf_syncmt.model.tokenization import SyncMTTokenizer
from hf_syncmt.text.masking import MASKS
from hf_syncmt.text.placeholders import placeholders_in
from hf_syncmt.translation.arguments import MAX_CHARACTERS
from hf_syncmt.translation.pipeline import SyncTranslationPipeline
from tests.tiny import TARGETS, tiny_model, tiny_tokenizer


def make_pipeline(tokenizer=None, **settings):
    model = tiny_model(**settings)
    return SyncTranslationPipeline(model, tokenizer or tiny_tokenizer(), precision="fp32", device="cpu")


@pytest.fixture(scope="module")
def translate():
    return make_pipeline(max_sentence_length=48)


@pytest.fixture(scope="module")
def converted():
    """Like a pretrained model: no masks, no bytes, an unknown token and NFKC."""
    special = ["<pad>", "</s>", "<2de>", "<2fr>", "<2ja>", "<unk>"]
    letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,!?'%$<>{}"
    pieces = [*special, "▁", *letters, *("▁" + letter for letter in letters), "▁%s", "<b>"]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=5))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    backend.add_special_tokens(special)
    tokenizer = SyncMTTokenizer(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )
    return make_pipeline(tokenizer, vocab_size=len(pieces) + 3, max_sentence_length=48)


@pytest.fixture(params=["translate", "converted"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def searches(translate, monkeypatch):
    """The sources and given translations that reach the search."""
    seen = []

    def spy(engine, rows, *arguments, **options):
        for row in rows:
            guides = {code: translate.tokenizer.decode(ids) for code, ids in row.given.items()}
            seen.append((translate.tokenizer.decode(row.ids, skip_special_tokens=True), guides))
        return search_in_batches(engine, rows, *arguments, **options)

    monkeypatch.setattr("hf_syncmt.translation.search.search_in_batches", spy)
    return seen


SHORT = {"max_new_tokens": 6}
MARKED = [
    "<b>{user}</b> moved %(n)d files to %s",
    "Use %1, %1$s, %PRODUCTNAME, $(ARG1), ${x} or {{ x }} at https://a.org/b?c=1 or me@a.org with `ls -l`.",
    "Copy %s to %d of <i>my %f</i> and <b>your <u>own %x</u> {} one</b> now",
    "<b>Stop here. Now %s go</b> on. And <i>so. On</i> it goes.",
    "Saved 👩🏽‍🔧. Add 5 m².",
    " and ".join(f"{{a{n}}}" for n in range(20)),
    f"Keep {MASKS[1]} and {MASKS[0]} by %s",
    "50% of a < b & $5 for %d",
]


@pytest.mark.parametrize("options", [{"num_beams": 3}, {"max_new_tokens": 1}, {"forced_eos_token_id": 1}])
def test_placeholders_survive(either, options):
    for text, result in zip(MARKED, either(MARKED, **options), strict=True):
        for translation in result["translation"].values():
            assert translation != text or "max_new_tokens" in options
            fields = [Counter(placeholders_in(each, literals=False)) for each in (text, translation)]
            assert fields[0] == fields[1]
            assert all(
                translation.count(found) == 1 for found in placeholders_in(text) if not found.isascii()
            )
            unnumbered = re.compile(r"%[sdfx]\b|\{\}")
            assert unnumbered.findall(translation) == unnumbered.findall(text)
            if "</" in text:
                assert ElementTree.fromstring(f"<r>{translation}</r>").find("b") is not None


def test_nothing_is_invented_and_nothing_loops(either):
    for result in either(["Archive", "Open the file.", "Close"], num_beams=2):
        for translation in result["translation"].values():
            assert any(map(str.isalnum, translation))
            assert not re.search(rf"[%$<>{{}}&\\\n\r\ufffd{MASKS}]|(\D{{2,}}?)\1{{3}}", translation)


def test_what_the_vocabulary_would_lose_survives(converted):
    for translation in converted("Zoë paid € in 東 for №7")[0]["translation"].values():
        assert all(translation.count(word) == 1 for word in ("Zoë", "€", "東", "№"))


def test_layout_is_kept_and_equal_sentences_are_searched_once(translate, searches):
    texts = ["  Open %1.\r\n\r\n- Close. Open %2.\t", "Open %1.", "Close.", "Open %2."]
    whole, first, second, third = (
        row["translation_text"] for row in translate(texts, tgt_lang="de", **SHORT)
    )
    assert whole == f"  {first}\r\n\r\n- {second} {third}\t"
    assert sorted(source for source, _ in searches) == ["Close.", f"Open {MASKS[0]}."]


def test_text_without_words_comes_back_as_it_came(translate):
    texts = ["", "  ", "\n", "---", "https://a.org/x", "%s", "42"]
    assert translate(texts) == [
        {"translation": dict.fromkeys(TARGETS, text), "warnings": {}} for text in texts
    ]
    assert translate([]) == []


@pytest.mark.parametrize(
    "parts",
    [[f"w{n} " for n in range(1500)], ["".join(three) for three in product("abcdef", repeat=3)]],
)
def test_a_long_sentence_reaches_the_model_whole(translate, searches, parts):
    translate("".join(parts), tgt_lang="de", max_new_tokens=2)
    sources = [source for source, _ in searches]
    assert "".join(sources).replace(" ", "") == "".join(parts).replace(" ", "")
    assert max(map(len, translate.tokenizer(sources)["input_ids"])) <= 48


def test_batch_mates_change_nothing(translate):
    texts = ["Open", "Save 50% of <b>the</b> file to %s?", "Close the window.", "Print"]
    given = [{}, {"fr": "Garder <b>le</b> %s"}, {"de": "Zu."}, {"de": "Druck", "ja": "印刷"}]
    options = {"tgt_lang": ["de", "fr"], "num_beams": 2}
    alone = [translate(text, given=row, **options)[0] for text, row in zip(texts, given, strict=True)]
    assert translate(texts, given=given, **options) == alone


def test_a_given_translation_is_split_and_masked_like_its_source(translate, searches):
    given = {"fr": "Vers %2 de %1. Fermez.", "ja": "一文だけ。", "fi": "Yksi. Kaksi."}
    [result] = translate("From %1 to %2. Close.", tgt_lang=["de", "FR", "fi"], given=given, **SHORT)
    assert [result["translation"][code] for code in ("FR", "fi")] == [given["fr"], given["fi"]]
    assert [guides for _, guides in searches] == [
        {"fr": f"Vers {MASKS[1]} de {MASKS[0]}."},
        {"fr": "Fermez."},
    ]


def test_a_language_that_the_model_lacks_passes_through_if_it_is_given(translate):
    results = translate(["Open", ""], tgt_lang="fi", given=[{"fi": "Avaa"}, {}])
    assert [result["translation_text"] for result in results] == ["Avaa", ""]


def test_another_regions_given_translation_is_not_passed_off(translate):
    [result] = translate("Open", tgt_lang="fr_CA", given={"fr_FR": "Ouvrir"}, **SHORT)
    assert result["translation_text"] != "Ouvrir"


def test_glossary_terms_are_used_and_other_languages_are_left_alone(either):
    glossary = {"file": {"de": "Akte", "ja": "書類"}, "file name": {"de": "Aktenname"}}
    text = "Give %s file a file name"
    [result] = either(text, glossary=glossary)
    assert [
        len(re.findall(rf"\b{term}\b", result["translation"]["de"])) for term in ("Akte", "Aktenname")
    ] == [1, 1]
    assert result["translation"]["ja"].count("書類") == 2
    assert result["translation"]["fr"] == either(text)[0]["translation"]["fr"]
    assert "missed term" not in str(result["warnings"])


def test_a_glossary_file(translate, tmp_path):
    (tmp_path / "terms.csv").write_text("en,fr\nfile,dossier\n")
    assert (
        translate("File", tgt_lang="fr", glossary=tmp_path / "terms.csv")[0]["translation_text"] == "Dossier"
    )


def test_warnings():
    translate = make_pipeline(directions={"en": ["de"]})
    [result] = translate("Print 31415 pages", tgt_lang=["de", "fr"], min_new_tokens=4, max_new_tokens=4)
    kinds = {code: [note.partition(":")[0] for note in notes] for code, notes in result["warnings"].items()}
    assert kinds["de"] == ["length limit", "low confidence"]
    assert kinds["fr"] == [*kinds["de"], "zero-shot"]


def test_generators_and_datasets_are_translated_as_they_are_read(translate):
    texts, given = ["Open", "Close"], [{"fr": "Ouvrir"}, None]
    expected = translate(texts, given=given, **SHORT)
    dataset = datasets.Dataset.from_dict({"text": texts, "id": [1, 2]})
    assert translate(dataset["text"], given=given, **SHORT) == expected
    for stream in (iter(texts), dataset, dataset.to_iterable_dataset(), KeyDataset(dataset, "text")):
        results = translate(stream, given=iter(given), **SHORT)
        assert [next(results), *results] == expected
    endless = (f"Open {n}" for n in itertools.count())
    assert next(translate(endless, **SHORT)) == translate("Open 0", **SHORT)[0]
    assert next(endless) == "Open 8"
    with pytest.raises(SyncMTError, match="choose from de, fr, ja"):
        translate(endless, tgt_lang="ko")


def test_a_memory_can_be_a_default_and_each_text_has_its_context(translate):
    entries = (
        MemoryEntry("Open", "de", text, context) for text, context in [("Öffnen", "menu"), ("Offen", "state")]
    )
    own = SyncTranslationPipeline(
        translate.model, translate.tokenizer, "fp32", memory=entries, tgt_lang="de", **SHORT
    )
    results = own(["Open", "Open", "Print"], context=["state", "menu", None])
    assert [result["translation_text"] for result in results[:2]] == ["Offen", "Öffnen"]
    assert [result["memory"]["de"]["origin"] for result in results] == ["exact", "exact", "plain"]
    assert own("Open", context="menu")[0] == results[1]
    assert own("Open", memory=None) == translate("Open", tgt_lang="de", **SHORT)


def test_patterns_and_names_can_be_protected(translate):
    [result] = translate("§aOpen Acme Cloud now", tgt_lang="de", protect="§.", keep=["Acme Cloud"], **SHORT)
    assert [result["translation_text"].count(kept) for kept in ("§a", "Acme Cloud")] == [1, 1]


def test_a_score_is_the_mean_log_probability_of_the_masked_sentences(translate):
    def summed(source, target, code):
        batch = translate.tokenizer([source], text_target=[target], return_tensors="pt")
        labels = batch.pop("labels")[:, None]
        logits = translate.model(**batch, labels=labels, tgt_lang=[code]).logits
        return logits.log_softmax(-1).gather(-1, labels[..., None]).sum().item(), labels.numel()

    def mean(code, *pairs):
        totals, lengths = zip(*(summed(*pair, code) for pair in pairs), strict=True)
        return pytest.approx(sum(totals) / sum(lengths), abs=1e-4)

    first, second = MASKS[:2]
    scores = translate.score(
        ["Open", "From %1 to %2. Close.", "42", "Print"],
        [
            {"de": "Öffnen", "FR": ""},
            {"fr": "Vers %2 de %1. Fermez.", "de": "%1 und %2 zu."},
            {"ja": "42"},
            {},
        ],
    )
    assert scores == [
        {"de": mean("de", ("Open", "Öffnen")), "FR": mean("fr", ("Open", ""))},
        {
            "fr": mean(
                "fr", (f"From {first} to {second}.", f"Vers {second} de {first}."), ("Close.", "Fermez.")
            ),
            "de": mean("de", (f"From {first} to {second}. Close.", f"{first} und {second} zu.")),
        },
        {"ja": mean("ja", ("42", "42"))},
        {},
    ]
    for translations, message in [
        ({"ko": "a"}, "choose from"),
        ([], "has fewer"),
        ({"de": "1" * 2000}, "shorter"),
    ]:
        with pytest.raises(SyncMTError, match=message):
            translate.score("Open", translations)


def test_a_saved_models_own_pipeline_is_the_full_one(translate, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    translate.model.save_pretrained(tmp_path)
    translate.tokenizer.save_pretrained(tmp_path)
    remote = pipeline("translation", str(tmp_path), trust_remote_code=True, device="cpu", precision="fp32")
    assert remote(MARKED[0], **SHORT) == translate(MARKED[0], **SHORT)
    assert remote.model.name_or_path == str(tmp_path)


def test_the_bare_pipeline_warns_of_a_changed_placeholder(translate, monkeypatch):
    bare = SentencePipeline(translate.model, translate.tokenizer, precision="fp32", device="cpu")
    for source, translation, intact in [
        ("Open %s", "% öffnen", False),
        ("%s of %d", "%d von %s", False),
        ("<b>{name}</b>", "<b>{Name}</b>", False),
        ("Open", "%s öffnen", False),
        ("%1$s to %(n)d, 5% of <i>it</i>", "%(n)d an %1$s, <i>5 %</i>", True),
    ]:
        monkeypatch.setattr(
            bare, "tokenizer", Mock(wraps=translate.tokenizer, decode=Mock(return_value=translation))
        )
        assert (
            "placeholder changed" not in str(bare(source, tgt_lang="de", **SHORT)[0]["warnings"])
        ) is intact


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (None, {}, "not NoneType"),
        (b"Open", {}, "not bytes"),
        (["Open", 3], {}, "Text 2 is int"),
        ([{"en": "a", "de": "b"}], {}, "columns en, de"),
        pytest.param("a" * (MAX_CHARACTERS + 1), {}, "1,000,001 characters", id="too long"),
        ("Open", {"tgt_lang": "ko"}, "choose from de, fr, ja"),
        ("Open", {"tgt_lang": []}, "tgt_lang must be"),
        ("Open", {"src_lang": "de"}, "choose from en"),
        (["a", "b"], {"given": {"de": "x"}}, "has fewer"),
        ("Open", {"given": {"de": 1}}, "in de is int"),
        ("Open", {"glossary": "absent.csv"}, "absent.csv does not exist"),
        ("Open", {"max_new_tokens": 0}, "positive"),
        ("Open", {"beams": 2}, "option beams"),
    ],
)
def test_bad_input_is_refused(translate, inputs, options, message):
    with pytest.raises(SyncMTError, match=message):
        translate(inputs, **options)


def test_a_word_with_entities_is_translated_as_if_written_out(translate, searches):
    plain = translate("It's a café.", tgt_lang="de", given={"fr": "C'est un café."}, **SHORT)
    escaped = translate(
        "It&apos;s a caf&eacute;.", tgt_lang="de", given={"fr": "C&#39;est un café."}, **SHORT
    )
    assert searches[0] == searches[1]
    assert html.unescape(escaped[0]["translation_text"]) == plain[0]["translation_text"]
