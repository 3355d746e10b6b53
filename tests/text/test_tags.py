"""Which tags can be hidden from a model, and where they go in its translation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt.text.masking import MASKS, find_slots, put_masks
from hf_syncmt.text.placeholders import find_placeholders
from hf_syncmt.text.tags import pairs_round_words, put_pair

SHOWN = str.maketrans("⟦⟧ⒸⒹ", MASKS[:4])


def pairs_of(text):
    slots = find_slots(text, find_placeholders(text))
    return list(pairs_round_words(put_masks(text, [slot[:2] for slot in slots]), slots)), slots


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The ~~old~~ new value", [("old", "The new value")]),
        ("See `the guide <a.html>`_.", [("the guide", "See .")]),
        ("**Note:** it is late", []),
        ("Open <b>%d files</b> now", []),
        ("Open <b>the <i>old</i> file</b> now", []),
    ],
)
def test_only_outermost_pairs_round_plain_words_can_be_hidden(text, found):
    assert [(pair.inside, pair.outside) for pair in pairs_of(text)[0]] == found


@pytest.mark.parametrize(
    ("translation", "likely", "expected"),
    [
        ("Der alte Wert.", "alte", "Der ⟦alte⟧ Wert."),
        ("Der alte Wert.", "t.", "Der alte ⟦Wert⟧."),
        ("les notes d'installation ici", "notes d'inst", "les ⟦notes d'installation⟧ ici"),
        ("Voir l'ancien", "anc", "Voir l'⟦ancien⟧"),
        ("Цей об’єкт", "єкт", "Цей ⟦об’єкт⟧"),
        ("Die E-Mail ist da", "Mail", "Die ⟦E-Mail⟧ ist da"),
        ("これは危険です", "危", "これは⟦危険⟧です"),
        ("这个新文件", "新", "这个⟦新⟧文件"),
        ("Der Ⓒalte WertⒹ", "alte", "⟦Der⟧ Ⓒalte WertⒹ"),
        ("ⒸAltⒹ", "Alt", "ⒸAltⒹ⟦⟧"),
    ],
)
def test_a_pair_goes_round_whole_words_outside_other_tags(translation, likely, expected):
    (pair, _), slots = pairs_of("The <i>old</i> <b>value</b>")
    start = translation.index(likely)
    evidence = [3.0 * (start <= place < start + len(likely)) for place in range(len(translation))]
    assert put_pair(translation.translate(SHOWN), pair, slots, evidence) == expected.translate(SHOWN)


@given(st.lists(st.sampled_from(["alt ", "Wert", ", ", "新", "ⒸneuⒹ"]), max_size=8), st.randoms())
def test_any_evidence_leaves_the_words_and_the_nesting(parts, random):
    (pair, _), slots = pairs_of("The <i>old</i> <b>value</b>")
    translation = "".join(parts).translate(SHOWN)
    tagged = put_pair(translation, pair, slots, [random.uniform(-9, 9) for _ in translation])
    before, rest = tagged.split(pair.opening)
    inside, after = rest.split(pair.closing)
    assert before + inside + after == translation
    assert before.count(MASKS[2]) == before.count(MASKS[3])
    assert set(inside).isdisjoint(MASKS)
