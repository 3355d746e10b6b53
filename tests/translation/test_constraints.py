import itertools
import re

import pytest
import torch

from hf_syncmt.model.rules import Hypotheses
from hf_syncmt.text.kinds import Role
from hf_syncmt.text.masking import MASKS
from hf_syncmt.text.pieces import Source
from hf_syncmt.text.tokens import TokenTable
from hf_syncmt.translation import constraints
from hf_syncmt.translation.constraints import SearchRules, mask_rules
from tests.tiny import tiny_tokenizer

ROLES = {"(": Role.OPEN, ")": Role.CLOSE, "s": Role.ORDERED, "n": Role.FREE}


@pytest.fixture(scope="module")
def table():
    return TokenTable(tiny_tokenizer(), len(tiny_tokenizer()))


def next_scores(table, source, written, roles="", steps_left=50, log_prob=0.0, **fields):
    """The rules' verdict on a model that finds every token equally likely."""
    source = Source(source, MASKS[: len(roles)], tuple(map(ROLES.get, roles)))._replace(**fields)
    zero = torch.zeros(1, dtype=torch.long)
    hypotheses = Hypotheses(zero, zero, torch.tensor([written], dtype=torch.long), zero + steps_left, zero)
    tokens = torch.arange(len(table.is_word))[None]
    rules = SearchRules(table, [source], torch.device("cpu"))
    return rules.rescore(hypotheses, tokens, torch.full(tokens.shape, log_prob))[0]


def can_write(table, source, text):
    ids = [*table.encode(text), table.eos]
    return all(next_scores(table, source, ids[:time])[token].isfinite() for time, token in enumerate(ids))


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("Archive", "Datei Datei", True),
        ("Archive", "Datei Datei Datei", False),
        ("Archive", "Sie die Datei Sie die Datei Sie die Datei", False),
        ("No, no, no!", "nein, nein, nein!", True),
        ("No, no, no!", "nein, nein, nein, nein, nein!", False),
        ("one million", "1000000", True),
        ("Open", "", False),
        ("Open", ".", False),
        ("Open", "a\nb", False),
        ("five percent", "5 %", False),
        ("5% off", "5 %", True),
        ("Open", f"a {MASKS[0]}", False),
    ],
)
def test_what_may_be_written(table, source, text, expected):
    assert can_write(table, source, text) is expected


def test_a_mask_cannot_be_spelt_in_bytes(table):
    first, second, _ = tiny_tokenizer().convert_tokens_to_ids(
        [f"<0x{byte:02X}>" for byte in MASKS[0].encode()]
    )
    assert next_scores(table, "Open", [first])[second].isinf()


def test_at_the_limit_only_the_missing_masks_are_left(table):
    masks = [table.mask_ids[mask][0] for mask in MASKS[:3]]
    scores = next_scores(table, "a", [*table.encode("a"), masks[0]], "nns", steps_left=3)
    assert scores.isfinite().nonzero().flatten().tolist() == masks[1:]


def test_a_digit_that_stands_for_a_count_is_the_only_one_and_comes_once(table):
    def digits_after(text):
        scores = next_scores(table, "7 a", table.encode(text), "n", masks="7", bans_digits=True)
        return {digit for digit in "0123456789" if scores[table.mask_ids[digit][1]].isfinite()}

    assert (digits_after("a"), digits_after("7 a")) == ({"7"}, set())


def test_a_negation_is_favoured_until_one_is_written(table, monkeypatch):
    monkeypatch.setattr(constraints, "negation_words", lambda language: re.compile(" Datei"))
    [word] = table.encode("Datei")
    scores = [next_scores(table, "a", written, log_prob=-9.0, negate="de") for written in ([], [word])]
    assert scores[0].argmax() == word
    assert scores[1].max() == -9


def orders(roles):
    """Every order that the rules permit; none may run into a dead end."""
    rules = mask_rules([ROLES[role] for role in roles])

    def extend(order):
        done, opened = sum(rules[n].bit for n in order), sum(rules[n].opens for n in order)
        ready = [
            n
            for n, rule in enumerate(rules)
            if n not in order and not rule.needs & ~done and rule.inside == opened
        ]
        assert ready or len(order) == len(rules)
        return [whole for n in ready for whole in extend([*order, n])] or ["".join(map(str, order))]

    return extend([])


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ("nn", "01 10"),
        ("sns", "012 021 102"),
        ("()()", "0123 2301"),
        ("(s)(s)", "012345"),
        ("(n)n", "0123 3012"),
    ],
)
def test_masks_move_only_as_they_may(roles, expected):
    assert orders(roles) == expected.split()


def test_no_nesting_has_a_dead_end():
    for roles in itertools.product("()s", repeat=8):
        depths = list(itertools.accumulate({"(": 1, ")": -1, "s": 0}[role] for role in roles))
        if min(depths) >= 0 and depths[-1] == 0:
            assert "01234567" in orders(roles)
