"""`generate` against searches that are slow enough to be plainly right."""

from itertools import permutations

import pytest
import torch

from hf_syncmt.model import cache, candidates, stages
from hf_syncmt.model.candidates import top_tokens
from tests.model.cases import (
    CODES,
    EOS,
    PAD,
    ROWS,
    SOURCES,
    assert_close,
    each_fusion,
    each_kind_of_fusion,
    each_layout,
    labelled,
    padded,
    small_model,
)
from tests.model.reference import Reference
from tests.model.reference_search import ReferenceSearch, every_translation

GIVEN = {"fr": [[8, 9, 10, 11, 5, 6, 7, 8, 9, EOS], None, [7, EOS]], "ja": [None, None, [6, 6, 5, EOS]]}


def searching_model(*arguments, **settings):
    """One that ends often enough for languages to finish at different steps, and never writes padding."""
    model = small_model(*arguments, **settings)
    with torch.no_grad():
        model.get_input_embeddings().weight *= 4
        typical = model(**labelled(SOURCES, [{code: [*range(2, 12)] for code in CODES}] * 3)).logits
        model.logits_bias -= typical.mean(dim=(0, 1, 2))
        model.logits_bias[EOS] += 0.6
        model.logits_bias[PAD] = -50
    return model


def n_best(model, sources, codes=CODES, left=False, **options):
    """For each sentence, {code: [(ids, score), ...]}."""
    count = options.get("num_beams", 1)
    output = model.generate(
        **padded(sources, left),
        tgt_lang=codes,
        num_return_sequences=count,
        return_dict_in_generate=True,
        **options,
    )
    results = [{code: [] for code in codes} for _ in sources]
    for n, row in enumerate(zip(output.sequences.tolist(), output.sequences_scores.tolist(), strict=True)):
        for code, ids, score in zip(codes, *row, strict=True):
            if score > -torch.inf:
                results[n // count][code].append(([id for id in ids if id != PAD], score))
    return results


def roughly(result):
    return {
        code: [(ids, pytest.approx(score, abs=1e-4, rel=1e-4)) for ids, score in found]
        for code, found in result.items()
    }


def of_sentence(n, options):
    options = {name: value[n] if isinstance(value, list) else value for name, value in options.items()}
    return options, {code: rows[n] for code, rows in options.pop("given", {}).items() if rows[n]}


def assert_as_reference(model, sources=SOURCES, codes=CODES, constraint=None, allowed=None, **options):
    options = {"num_beams": 3, "max_new_tokens": 7} | options
    results = n_best(model, sources, codes, constraint=constraint, **options)
    for n, source in enumerate(sources):
        settings, given = of_sentence(n, options)
        reference = ReferenceSearch(model, allowed=allowed, **settings)
        expected = {
            code: [(hypothesis.ids, hypothesis.score) for hypothesis in found]
            for code, found in reference.run(source, codes, given).items()
        }
        for code in given.keys() & set(codes):
            expected[code] = [(reference.network.tag(code, "decoder") + given[code], 0)]
        assert results[n] == roughly(expected)
    return results


@each_kind_of_fusion
@each_layout
def test_cached_greedy_search_writes_what_the_uncached_model_ranks_first(fusion, layout):
    model = searching_model(fusion, layout)
    reference = Reference(model)
    for source, found in zip(SOURCES, n_best(model, SOURCES, max_new_tokens=8), strict=True):
        texts = {code: found[code][0][0][len(reference.tag(code, "decoder")) :] for code in CODES}
        for code, logits in reference.score(source, texts).items():
            ((ids, score),) = found[code]
            assert logits.argmax(dim=1).tolist() == texts[code]
            assert ids[-1] == EOS or len(ids) == 9
            total = logits.log_softmax(dim=1).amax(dim=1).sum().item()
            assert score == pytest.approx(total / (len(ids) - 1), abs=1e-4)


@each_fusion
def test_beam_search_is_the_reference_search_under_both_partner_rules(fusion):
    model = searching_model(fusion)
    by_rank, by_best = (assert_as_reference(model, SOURCES[:2], partner=rule) for rule in ("rank", "best"))
    assert (by_rank == by_best) == (fusion == "none")
    assert len({len(ids) for result in by_rank for found in result.values() for ids, _ in found}) > 1


@pytest.mark.parametrize("fusion", ["attention", "gated"])
@pytest.mark.parametrize("layout", ["unequal-tags", "source-tags", "relative"])
def test_beam_search_with_other_tags_and_positions(fusion, layout):
    assert_as_reference(searching_model(fusion, layout), SOURCES[:2])


@pytest.mark.parametrize("length_penalty", [-0.5, 0.0, 0.6, 2.0])
def test_length_penalties_and_ways_to_stop(length_penalty):
    model = searching_model()
    eager, plain, patient = (
        assert_as_reference(
            model, num_beams=2, max_new_tokens=9, length_penalty=length_penalty, early_stopping=stop
        )
        for stop in (True, False, "never")
    )
    if length_penalty == 2:
        assert eager != plain != patient


def test_each_sentence_has_its_own_length_limits():
    fewest, most = [5, 0, 2], [6, 1, 9]
    results = assert_as_reference(searching_model(), min_new_tokens=fewest, max_new_tokens=most)
    for result, low, high in zip(results, fewest, most, strict=True):
        assert all(low < len(ids) - 1 <= high for found in result.values() for ids, _ in found)


def test_a_translation_may_outgrow_the_cache():
    length = cache.GROWTH + 3
    limits = {"min_new_tokens": length, "max_new_tokens": length}
    assert_as_reference(searching_model(decoder_layers=1), SOURCES[:1], ["de", "ja"], num_beams=2, **limits)


@pytest.mark.parametrize("layout", ["plain", "unequal-tags"])
def test_a_constraint_steers_each_hypothesis(layout, monkeypatch):
    monkeypatch.setattr(candidates, "block_rows", lambda *_: 4)
    codes = ["ja", "de", "fr"]

    def allowed(code, text, steps_left, token):
        """German has few choices, so its beam is not full; French must hold a 9; nothing repeats."""
        if code == "de":
            return token == 7 if len(text) < 2 else token in (8, EOS)
        if code == "fr" and 9 not in text:
            return token == 9 if steps_left <= 2 else token != EOS
        return token not in text

    def constraint(hypotheses, log_probs):
        for n, row in enumerate(log_probs):
            text = [token for token in hypotheses.tokens[n].tolist() if token != PAD]
            for token in range(len(row)):
                if not allowed(codes[hypotheses.language[n]], text, hypotheses.steps_left[n], token):
                    row[token] = -torch.inf

    model = searching_model(layout=layout)
    results = assert_as_reference(model, SOURCES, codes, constraint, allowed, max_new_tokens=[5, 8, 6])
    assert all(9 in ids for result in results for ids, _ in result["fr"])


class Spelling:
    """Rules that write 5 and 6 in turn, and then end."""

    def propose(self, hypotheses):
        return torch.tensor([5, -1, 6, 5, EOS]).expand(len(hypotheses.tokens), -1)

    def rescore(self, hypotheses, tokens, log_probs):
        assert all(len(set(row) - {-1}) == len(row) - row.count(-1) for row in tokens.tolist())
        return log_probs.masked_fill(tokens != [5, 6, 5, EOS][hypotheses.tokens.shape[1]], -torch.inf)


def test_rules_get_their_tokens_with_the_models_own_probabilities():
    model = small_model("none", vocab_size=300)
    output = model.generate(**padded(SOURCES), num_beams=2, rules=Spelling(), return_dict_in_generate=True)
    assert output.sequences[..., 1:].tolist() == [[[5, 6, 5, EOS]] * 3] * 3
    forced = model.force_decode(**padded(SOURCES), labels=output.sequences[..., 1:])
    assert_close(output.log_probs, model.token_log_probs(forced.states, forced.tokens).view(3, 3, 4).mean(2))


def test_several_rules_act_in_turn():
    class Favour:
        def propose(self, hypotheses):
            return torch.tensor([250, 6]).expand(len(hypotheses.tokens), -1)

        def rescore(self, hypotheses, tokens, log_probs):
            return log_probs.masked_fill((tokens == 250) & (hypotheses.sentence[:, None] == 1), 0.0)

    model, batch = small_model(vocab_size=300), padded(SOURCES)
    assert model.generate(**batch, rules=[Favour(), Spelling()])[:, 0, 1].tolist() == [5, 5, 5]
    found = model.generate(**batch, rules=[Spelling(), Favour()], max_new_tokens=2)
    assert found[:, 0, 1].tolist() == [5, 250, 5]


@each_layout
def test_forced_decoding_gives_the_states_of_languages_alone(layout):
    model, batch = small_model("gated", layout), labelled(SOURCES, ROWS)
    forced, real = model.force_decode(**batch), batch["labels"] != -100
    assert_close(model.logits(forced.states), model(**batch, synchronous=False).logits[real])
    assert forced.tokens[(forced.sentence == 1) & (forced.language == 2)].tolist() == ROWS[1]["ja"]


@pytest.mark.parametrize("layout", ["plain", "source-tags"])
def test_sentences_that_want_different_languages_share_a_batch(layout):
    model, options = searching_model("gated", layout), {"num_beams": 2, "max_new_tokens": 6}
    wanted = torch.tensor([[code in row for code in CODES] for row in ROWS])
    results = n_best(model, SOURCES, wanted=wanted, **options)
    for source, row, result in zip(SOURCES, ROWS, results, strict=True):
        assert result == {code: [] for code in CODES} | roughly(
            *n_best(model, [source], list(row), **options)
        )


def test_languages_that_do_not_fit_into_memory_are_searched_in_turn(monkeypatch):
    model, options = searching_model("gated", reads_partners=False), {"num_beams": 2, "given": GIVEN}
    expected = n_best(model, SOURCES, **options)
    monkeypatch.setattr(stages, "CPU_CACHE_BYTES", 1)
    assert model.batch_size(7, 3, 2) == model.languages_at_once(7, 2) == 1
    assert n_best(model, SOURCES, **options) == [roughly(result) for result in expected]


def test_a_constraint_knows_its_sentence_after_others_have_left_the_batch():
    def spell_the_index(hypotheses, log_probs):
        log_probs.fill_(-torch.inf).scatter_(1, 5 + hypotheses.sentence[:, None], 0.0)

    results = n_best(searching_model(), SOURCES, ["fr"], constraint=spell_the_index, max_new_tokens=[1, 4, 2])
    assert [result["fr"][0][0] for result in results] == [[3, 5], [3, 6, 6, 6, 6], [3, 7, 7]]


@pytest.mark.parametrize(
    ("fusion", "layout"),
    [("none", "plain"), ("sigmoid", "source-tags"), ("attention", "unequal-tags"), ("gated", "relative")],
)
@pytest.mark.parametrize("reads_ahead", [True, False])
def test_forced_languages_are_read_and_come_back_unchanged(fusion, layout, reads_ahead):
    assert_as_reference(searching_model(fusion, layout, reads_ahead=reads_ahead), given=GIVEN)


@pytest.mark.parametrize("fusion", ["sigmoid", "attention", "gated"])
def test_without_reading_partners_only_given_translations_count(fusion):
    model = searching_model(fusion, reads_partners=False)
    together = assert_as_reference(model, given=GIVEN)
    alone = n_best(model, SOURCES, ["de"], num_beams=3, max_new_tokens=7)
    assert [one["de"] == roughly(other)["de"] for one, other in zip(together, alone, strict=True)] == [
        False,
        True,
        False,
    ]


def test_a_given_language_guides_without_being_asked_for():
    model = searching_model()
    guided = assert_as_reference(model, codes=["de"], given=GIVEN)
    alone = n_best(model, SOURCES, ["de"], num_beams=3, max_new_tokens=7)
    assert [one == roughly(other) for one, other in zip(guided, alone, strict=True)] == [False, True, False]


@pytest.mark.parametrize("length_penalty", [0.0, 1.0])
def test_a_beam_wide_enough_is_exhaustive_search(length_penalty):
    model = small_model("none", vocab_size=5)
    options = {"max_new_tokens": 3, "length_penalty": length_penalty, "early_stopping": "never"}
    output = model.generate(
        torch.tensor([[3, 4, EOS]]),
        num_beams=85,
        num_return_sequences=85,
        return_dict_in_generate=True,
        **options,
    )
    for n, code in enumerate(CODES):
        expected = every_translation(Reference(model), [3, 4, EOS], code, 3, length_penalty)
        assert output.sequences[:, n, 1:].tolist() == [[*ids, PAD, PAD][:3] for _, ids in expected]
        assert_close(output.sequences_scores[:, n], torch.tensor([score for score, _ in expected]))


@each_kind_of_fusion
@pytest.mark.parametrize(("layout", "left"), [("plain", False), ("plain", True), ("source-tags", True)])
def test_a_batch_gives_what_its_sentences_give_alone(fusion, layout, left):
    model, sources = searching_model(fusion, layout), [*SOURCES, [5, 5, EOS], [EOS]]
    results = n_best(model, sources, left=left, num_beams=2, max_new_tokens=8)
    assert results == [roughly(*n_best(model, [ids], num_beams=2, max_new_tokens=8)) for ids in sources]


@pytest.mark.parametrize("group_size", [None, 2])
def test_what_is_given_for_one_sentence_does_not_touch_another(group_size):
    model, options = searching_model(group_size=group_size), {"num_beams": 2, "max_new_tokens": 6}
    for n, result in enumerate(n_best(model, SOURCES, given=GIVEN, **options)):
        given = {code: rows[n : n + 1] for code, rows in GIVEN.items()}
        assert result == roughly(*n_best(model, SOURCES[n : n + 1], given=given, **options))


@pytest.mark.parametrize("group_size", [None, 2])
def test_the_order_of_languages_changes_not_one_bit(group_size):
    model = searching_model(layout="unequal-tags", group_size=group_size)
    first, *others = (
        n_best(model, SOURCES, list(codes), num_beams=2, max_new_tokens=6) for codes in permutations(CODES)
    )
    assert others == [first] * 5


@pytest.mark.parametrize("codes", [["fr"], ["ja", "de"]])
def test_any_subset_of_languages_can_be_asked_for(codes):
    assert_as_reference(searching_model(), SOURCES[:1], codes)


@pytest.mark.parametrize("layout", ["plain", "source-tags"])
def test_groups_are_searched_apart(layout):
    grouped, whole = searching_model(layout=layout, group_size=2), searching_model(layout=layout)
    options = {"num_beams": 2, "max_new_tokens": 6}
    parts = [n_best(whole, SOURCES, codes, **options) for codes in (["de"], ["fr", "ja"])]
    assert n_best(grouped, SOURCES, **options) == [roughly(a | b) for a, b in zip(*parts, strict=True)]


@pytest.mark.parametrize("vocab", [3, 2047, 2176, 5003])
def test_two_stage_top_k_is_top_k(vocab):
    torch.manual_seed(0)
    scores = torch.randn(5, vocab)
    scores[1, :128] += 10  # All the best in one block,
    scores[2, -3:] += 10  # in the remainder,
    scores[3, 2:] = -torch.inf  # and nearly all banned.
    found, tokens = top_tokens(scores, 8)
    assert torch.equal(found, scores.topk(min(8, vocab)).values)
    assert torch.equal(scores.gather(1, tokens), found)
    assert all(len(set(row)) == len(row) for row in tokens.tolist())
