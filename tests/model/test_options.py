"""What `generate` and the config accept, refuse and return."""

import pytest
import torch
from transformers import GenerationConfig

from hf_syncmt import SyncMTConfig, SyncMTError, SyncMTForConditionalGeneration
from tests.model.cases import CODES, EOS, PAD, SOURCES, assert_close, labelled, padded, small_model
from tests.model.reference import Reference

BATCH = padded(SOURCES)
ENDLESS = {"suppress_tokens": [PAD, EOS]}


def test_arguments_win_over_a_generation_config_and_that_over_the_models():
    model = small_model()
    model.generation_config.update(max_new_tokens=5, **ENDLESS)
    config = GenerationConfig(max_length=4)
    assert model.generate(**BATCH).shape == model.generate(**BATCH, eos_token_id=[EOS]).shape == (3, 3, 6)
    assert model.generate(**BATCH, generation_config=config).shape == (3, 3, 4)
    assert model.generate(**BATCH, generation_config=config, max_new_tokens=2).shape == (3, 3, 3)
    assert model.generate(**BATCH, tgt_lang="fr", num_beams=3, num_return_sequences=2).shape == (6, 1, 6)


def test_the_default_limit_follows_the_source_up_to_the_models_own():
    output = small_model(max_position_embeddings=33).generate(
        **BATCH, **ENDLESS, return_dict_in_generate=True
    )
    assert (output.sequences[:, 0, 1:] != PAD).sum(dim=1).tolist() == [33, 3 * 2 + 16, 3 * 5 + 16]
    assert output.cut_off.all()


def test_log_probs_are_means_over_the_text_and_cut_off_marks_the_limit():
    model = small_model(layout="unequal-tags")
    texts = {"de": [5, 6, EOS], "fr": [7, 8, 9, 10, 11], "ja": [9, EOS]}

    def dictate(hypotheses, log_probs):
        for row, language, text in zip(log_probs, hypotheses.language, hypotheses.tokens, strict=True):
            row[torch.arange(len(row)) != texts[CODES[language]][(text != PAD).sum()]] = -torch.inf

    output = model.generate(
        **padded(SOURCES[:1]),
        constraint=dictate,
        max_new_tokens=6,
        length_penalty=0.6,
        return_dict_in_generate=True,
    )
    means = [
        logits.log_softmax(dim=1)[range(len(logits)), texts[code]].mean()
        for code, logits in Reference(model).score(SOURCES[0], texts).items()
    ]
    assert_close(output.log_probs[0], torch.stack(means))
    assert output.cut_off.tolist() == [[False, True, False]]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_no_ngram_repeats(size):
    def repeats(**options):
        rows = small_model().generate(**BATCH, max_new_tokens=9, **ENDLESS, **options).flatten(0, 1)
        return any(len(ngrams.unique(dim=0)) < len(ngrams) for ngrams in rows[:, 1:].unfold(1, size, 1))

    assert repeats()
    assert not repeats(no_repeat_ngram_size=size)
    assert repeats(no_repeat_ngram_size=size + 1)


@pytest.mark.parametrize("ending", [EOS, [EOS]])
def test_a_forced_ending_and_renormalised_scores(ending):
    output = small_model().generate(
        **BATCH,
        suppress_tokens=[token for token in range(12) if token != 7],
        forced_eos_token_id=ending,
        renormalize_logits=True,
        max_length=4,
        return_dict_in_generate=True,
    )
    assert output.sequences.tolist() == [[[tag, 7, 7, EOS] for tag in (2, 3, 4)]] * 3
    assert not output.sequences_scores.any()


def test_given_translations_may_be_a_padded_tensor_or_lack_their_ending():
    model, rows = small_model(), [[5, 6], None, [7]]
    tensor = torch.tensor([[5, 6, EOS], [PAD, PAD, PAD], [7, EOS, -100]])
    first, second = (model.generate(**BATCH, given={"fr": form}, max_new_tokens=4) for form in (rows, tensor))
    assert torch.equal(first, second)
    assert first[0, 1, :4].tolist() == [3, 5, 6, EOS]


def test_generated_ids_can_be_trained_on():
    model = small_model()
    labels = model.generate(**BATCH, max_new_tokens=3)[..., 1:]
    model(**BATCH, labels=labels).loss.backward()
    assert model.get_input_embeddings().weight.grad.any()


def test_options_that_change_nothing_are_accepted():
    model = small_model()
    expected = model.generate(**BATCH, max_new_tokens=3)
    neutral = {"do_sample": False, "temperature": 1.0, "synced_gpus": False, "output_scores": True}
    assert torch.equal(model.generate(BATCH["input_ids"], max_new_tokens=3, **neutral), expected)
    # Trainer leaves use_cache=False in a config.
    rebuilt = SyncMTForConditionalGeneration(small_model(use_cache=False).config).eval()
    rebuilt.load_state_dict(model.state_dict())
    assert torch.equal(rebuilt.generate(**BATCH, max_new_tokens=3), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"typical_p": 0.5}, "does not support the option typical_p"),
        ({"num_beam": 4}, "does not support the option num_beam"),
        ({"bad_words_ids": [[5]]}, "does not support the option bad_words_ids"),
        ({"generation_config": GenerationConfig(num_beam_groups=2)}, "option num_beam_groups"),
        ({"num_beams": 0}, "at least 1"),
        ({"num_beams": 2, "num_return_sequences": 3}, "must be at least num_return_sequences"),
        ({"partner": "worst"}, "choose from rank, best"),
        ({"early_stopping": "soon"}, "early_stopping is 'soon'"),
        ({"eos_token_id": [1, 2]}, "one eos_token_id"),
        ({"forced_eos_token_id": [1, 2]}, "one forced_eos_token_id"),
        ({"max_new_tokens": 0}, "no room"),
        ({"max_new_tokens": [3, 4]}, "2 length limits for 3 sentences"),
        ({"tgt_lang": "xx"}, "Unknown target language 'xx'; the model has de, fr, ja"),
        ({"tgt_lang": ["de", "de"]}, "named twice"),
        ({"tgt_lang": []}, "no target language"),
        ({"given": {"xx": [[5]] * 3}}, "Unknown target language 'xx'"),
        ({"given": {"fr": [[5]]}}, "1 given translations for 3 sources"),
        ({"given": {"fr": [[12]] * 3}}, "outside the model's vocabulary"),
        ({"input_ids": torch.tensor([5, EOS])}, r"must be \[batch, source\]"),
        ({"attention_mask": torch.ones(1, 7)}, r"attention_mask is \[1, 7\], but input_ids is \[3, 7\]"),
        (padded([[12, EOS]]), "A source has token ids outside"),
        (padded([[-1, EOS]]), "A source has token ids outside"),
        (padded([[5] * 1025]), "1025 tokens; the model takes 1024"),
        ({"constraint": lambda _, log_probs: log_probs.fill_(-torch.inf)}, "ban every token"),
        ({"suppress_tokens": list(range(12)), "renormalize_logits": True}, "ban every token"),
    ],
)
def test_what_generate_cannot_do_is_refused_in_one_line(options, message):
    with pytest.raises(SyncMTError, match=message) as error:
        small_model().generate(**BATCH | options)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("num_beams", [1, 3])
def test_a_model_that_gives_nan_is_refused(num_beams):
    model = small_model()
    model.logits_bias.data[5] = torch.nan
    with pytest.raises(SyncMTError, match="NaN"):
        model.generate(**BATCH, num_beams=num_beams)


def test_the_default_targets_are_those_trained_from_the_default_source():
    model = small_model(directions={"de": ["fr"], "en": ["ja", "de"]})
    assert model.generate(**BATCH, max_new_tokens=1)[0, :, 0].tolist() == [4, 2]
    batch = labelled(SOURCES[:1], [{"ja": [5, EOS], "de": [6, EOS]}], ["ja", "de"])
    assert model(**batch | {"tgt_lang": None}).loss == model(**batch).loss
    assert model.config.is_zero_shot("en", "fr")
    assert not model.config.is_zero_shot("de", "fr")


@pytest.mark.parametrize(
    ("size", "groups"),
    [(None, ["abcdefg"]), (7, ["abcdefg"]), (6, ["abc", "defg"]), (3, ["ab", "cd", "efg"])],
)
def test_groups_are_even_and_alphabetical(size, groups):
    assert SyncMTConfig(group_size=size).groups(list("gcadfbe")) == [list(group) for group in groups]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fusion": "mean"}, "choose from none, linear"),
        ({"activation_function": "rleu"}, "activation_function is 'rleu'"),
        ({"layer_norm_eps": "1e-5"}, "layer_norm_eps is '1e-5'"),
        ({"languages": ["de"]}, "languages is"),
        ({"languages": {"de": 32000}}, "tag of de"),
        ({"languages": {"de": []}}, "tag of de"),
        ({"d_model": 30}, "does not divide into 4"),
        ({"dropout": 1}, "below 1"),
        ({"group_size": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(SyncMTError, match=message):
        SyncMTConfig(**settings)


def test_whole_numbers_serve_as_fractions():
    assert SyncMTConfig(dropout=0, fusion_weight=1).fusion_weight == 1


@pytest.mark.parametrize("tied", [True, False])
def test_a_grown_vocabulary_keeps_the_old_tokens_logits_and_reloads(tied, tmp_path):
    model = small_model(tie_word_embeddings=tied, share_encoder_decoder_embeddings=False, logits_bias=True)
    size, labels = model.config.vocab_size, torch.tensor([7, 8, EOS]).expand(3, 3, -1)
    before = model(**BATCH, labels=labels).logits
    model.resize_token_embeddings(size + 3, mean_resizing=False)
    model.save_pretrained(tmp_path)
    after = SyncMTForConditionalGeneration.from_pretrained(tmp_path)(**BATCH, labels=labels).logits
    assert after.shape[-1] == size + 3
    assert_close(after[..., :size], before)
