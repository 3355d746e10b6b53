import random
from collections import Counter

from hf_syncmt.batching.augmentation import mask_row
from hf_syncmt.text.masking import MASK, MASKS

A, B = MASKS[:2]


def test_a_placeholder_has_one_mask_in_every_language():
    row = {"en": "Move %1 to <b>%2</b>", "ja": "<b>%2</b>に%1を移動"}
    assert mask_row(row, "en", random.Random(0), 0) == {"en": f"Move {A} to {B}", "ja": f"{B}に{A}を移動"}


def test_a_placeholder_that_the_languages_dispute_stays_text():
    row = {"en": "%1 of %2", "de": "%10 von %2", "fr": "%1 sur %2"}
    expected = {"en": f"%1 of {A}", "de": f"%10 von {A}", "fr": f"%1 sur {A}"}
    assert mask_row(row, "en", random.Random(0), 0) == expected


def test_synthetic_masks_agree_and_cover_all_sixteen():
    rows = [
        {"en": 'Export 12 pages of "My notes" as PDF', "de": "12 Seiten von „Notizen“ als PDF exportieren"},
        {"en": "Close %s", "de": "%s schließen", "ja": "%sを閉じる"},
    ]
    rng = random.Random(0)
    seen = Counter()
    for row in rows * 300:
        masked = mask_row(row, "en", rng, 1)
        masks = MASK.findall(masked["en"])
        assert masks
        assert "".join(masks) in MASKS
        assert all(sorted(MASK.findall(text)) == masks for text in masked.values())
        seen.update(masks)
    assert set(seen) == set(MASKS)
    assert seen.most_common(1)[0][0] == A
