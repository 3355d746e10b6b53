import random

import pytest

from hf_syncmt.evaluation.significance import PairedTranslations, mean_bleu_p_value, p_values

WORDS = [f"w{number}" for number in range(50)]
REFERENCES = [" ".join(random.Random(row).choices(WORDS, k=10)) for row in range(60)]


def system(error_rate, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < error_rate else w for w in text.split()) for text in REFERENCES]


def test_a_real_gain_is_significant_and_noise_is_not():
    assert max(p_values(PairedTranslations(system(0.4, 1), system(0.1, 2), REFERENCES, "de"))) < 0.01
    assert min(p_values(PairedTranslations(system(0.2, 1), system(0.2, 2), REFERENCES, "de"))) > 0.05


def test_a_system_does_not_differ_from_itself():
    pairing = PairedTranslations(system(0.2, 1), system(0.2, 1), REFERENCES, "de")
    assert (*p_values(pairing), mean_bleu_p_value([pairing])) == (1, 1, 1)


@pytest.mark.parametrize("seed", [2, 3])
def test_the_mean_of_one_language_has_sacrebleus_p_value(seed):
    pairing = PairedTranslations(system(0.22, 1), system(0.2, seed), REFERENCES, "de")
    assert 0.002 < mean_bleu_p_value([pairing]) == p_values(pairing)[0]


def test_copies_of_a_language_add_no_evidence():
    pairing = PairedTranslations(system(0.22, 1), system(0.2, 2), REFERENCES, "de")
    assert mean_bleu_p_value([pairing] * 4) == mean_bleu_p_value([pairing])


def test_rows_without_a_reference_do_not_count():
    references = [None] * 30 + REFERENCES[30:]
    pairing = PairedTranslations(system(0.9, 1)[:30] + REFERENCES[30:], REFERENCES, references, "de")
    assert (*p_values(pairing), mean_bleu_p_value([pairing])) == (1, 1, 1)
