"""What every translation keeps, for any weights and for trained and converted vocabularies alike."""
# ruff: noqa: F811

import re
from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hf_syncmt.text.checks import broken_placeholders
from hf_syncmt.text.kinds import LITERALS, SYNTAX, Role
from hf_syncmt.text.sentences import Passage
from hf_syncmt.translation.checks import revise
from hf_syncmt.translation.plan import Sentence
from hf_syncmt.translation.request import Result
from tests.translation.test_pipeline import converted, either, translate  # noqa: F401

KEPT = [
    example
    for kind in SYNTAX + LITERALS
    for example in kind.examples
    if kind.role in (Role.FREE, Role.ORDERED) and kind.name != "stray brace" and "⟦" not in example
] + ["Łódź", "Документы", "4711", "21", "10px"]
PAIRS = [("**", "**"), ("~~", "~~"), ("[b]", "[/b]"), ("<color=red>", "</color>"), ("\u2068", "\u2069")]
OPTIONS = {"tgt_lang": ["de", "ja"], "num_beams": 2, "max_new_tokens": 10}
few = settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])


@few
@given(st.lists(st.lists(st.sampled_from(KEPT), min_size=1, max_size=3), min_size=8, max_size=8))
def test_every_kind_survives(either, rows):
    texts = [f"open {' and '.join(kept)} now" for kept in rows]
    for text, kept, result in zip(texts, rows, either(texts, **OPTIONS), strict=True):
        assert "number changed" not in str(result["warnings"])
        for translation in result["translation"].values():
            assert all(translation.count(each) >= count for each, count in Counter(kept).items())
            assert broken_placeholders(text, translation) == []


@few
@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=3))
def test_whole_numbers_stand_digit_for_digit(either, numbers):
    [result] = either(" and ".join(f"{number} files" for number in numbers), **OPTIONS)
    for translation in result["translation"].values():
        written = Counter(re.findall(r"\d+", translation))
        assert all(written[str(number)] == count for number, count in Counter(numbers).items())


def test_pairs_stay_paired(either):
    results = either([f"Open {opening}the file{closing} now" for opening, closing in PAIRS], **OPTIONS)
    for (opening, closing), result in zip(PAIRS, results, strict=True):
        for translation in result["translation"].values():
            assert re.fullmatch(f"[^*~]*{re.escape(opening)}[^*~]*{re.escape(closing)}[^*~]*", translation)


def test_emphasis_changes_no_word(either):
    texts = ["Open the old file", "Open the <i>old</i> file", "Open <b>the</b> old <i>file</i>"]
    plain, *tagged = (row["translation"]["de"] for row in either(texts, **OPTIONS))
    assert [re.sub("</?[bi]>", "", text) for text in tagged] == [plain, plain]
    assert re.search(r"<i>\w[^<]*</i>", tagged[0])


def test_a_label_is_translated_as_it_is_without_its_marks(either):
    texts = ["Open the file", "&Open the file", "\u200fOpen the\xa0file", "Close", "Open the file | Close"]
    plain, marked, spaced, other, forms = (row["translation"]["de"] for row in either(texts, **OPTIONS))
    assert marked.count("&") == 1
    assert marked.replace("&", "") == plain
    assert spaced.replace("\xa0", " ") == "\u200f" + plain
    assert forms == f"{plain} | {other}"


def test_protect_and_keep(either):
    [result] = either("^rOpen Blue Sky now", protect=r"\^[a-z]", keep=["Blue Sky"], **OPTIONS)
    assert all(text.startswith("^r") and "Blue Sky" in text for text in result["translation"].values())


def test_a_negation_that_stays_lost_gets_a_warning(translate):
    [result] = translate("It isn't open", tgt_lang="ja", max_new_tokens=4)
    assert "negation missing: it may say the opposite" in result["warnings"]["ja"]


def test_a_lone_word_that_grew_into_a_phrase_is_searched_again_as_a_heading():
    sentence = Sentence(Passage("page"), "en", ("fr",), (), None, None)
    revision = revise(sentence, "fr", Result("Voir l’annexe I"))
    assert revision.passage.text == "Page"
    assert revision.settle(Result("Page")).text == "page"
    assert revision.settle(Result("Voir la page")).text == "Voir l’annexe I"


def test_an_address_just_before_a_code_span_is_no_link_target():
    assert broken_placeholders("Run `git pull` as <me@a.org>", "Als <me@a.org>`git pull` starten") == []
