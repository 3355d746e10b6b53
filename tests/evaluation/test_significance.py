import random

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from hf_syncmt.evaluation.metrics import RowCounts
from hf_syncmt.evaluation.significance import p_values

WORDS = [f"w{number}" for number in range(50)]
REFERENCES = [" ".join(random.Random(row).choices(WORDS, k=10)) for row in range(60)]


def system(error_rate, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < error_rate else w for w in text.split()) for text in REFERENCES]


def bootstrap(baseline, other, references=REFERENCES, copies=1):
    """The p-values for BLEU and for chrF."""
    return p_values([(RowCounts(baseline, references, "de"), RowCounts(other, references, "de"))] * copies)


def test_a_real_gain_is_significant_and_noise_is_not():
    assert max(bootstrap(system(0.4, 1), system(0.1, 2))) < 0.01
    assert min(bootstrap(system(0.2, 1), system(0.2, 2))) > 0.05


def test_a_system_does_not_differ_from_itself():
    assert bootstrap(system(0.2, 1), system(0.2, 1)) == [1, 1]


@pytest.mark.parametrize(("seed", "missing"), [(2, 0), (3, 10)])
def test_one_language_has_sacrebleus_p_values_over_the_rows_with_a_reference(seed, missing):
    both = system(0.22, 1), system(0.2, seed)
    named = [(str(number), texts[missing:]) for number, texts in enumerate(both)]
    _, results = PairedTest(named, {"b": BLEU(), "c": CHRF()}, [REFERENCES[missing:]], "bs", 1000)()
    found = bootstrap(*both, [None] * missing + REFERENCES[missing:])
    assert found == [results[name][1].p_value for name in ("BLEU", "chrF2")]
    assert min(found) > 0.002


def test_copies_of_a_language_add_no_evidence():
    both = system(0.22, 1), system(0.2, 2)
    assert bootstrap(*both, copies=4) == bootstrap(*both)
