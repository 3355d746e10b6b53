import pytest
import sacrebleu

from hf_syncmt.evaluation.metrics import default_tokenizer, score
from hf_syncmt.model.errors import SyncMTError

HYPOTHESES = ["Die Datei wurde nicht gespeichert.", "Öffnen Sie das neue Fenster, bitte."]
REFERENCES = ["Die Datei wurde nicht gefunden.", "Öffnen Sie das neue Fenster."]


@pytest.mark.parametrize(
    ("codes", "tokenizer"),
    [
        ("de pt_BR ru ar hi vi", "13a"),
        ("zh zh_CN zh-TW zho_Hant yue", "zh"),
        ("ja jpn_Jpan ko kor_Hang th km my lo bo", "char"),
    ],
)
def test_each_script_has_its_tokenizer(codes, tokenizer):
    assert {default_tokenizer(code) for code in codes.split()} == {tokenizer}


def test_scores_are_sacrebleus():
    scores = score(HYPOTHESES, REFERENCES, "de")
    assert scores.bleu == sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES]).score
    assert scores.chrf == sacrebleu.corpus_chrf(HYPOTHESES, [REFERENCES]).score
    assert "tok:13a" in scores.bleu_signature
    assert "nc:6" in scores.chrf_signature


def test_japanese_gets_credit_for_part_of_a_sentence():
    arguments = (["ファイルを保存しますか"], ["ファイルを保存します"], "ja")
    assert score(*arguments).bleu > 80
    unsplit = score(*arguments, tokenize="none")
    assert unsplit.bleu == 0
    assert "tok:none" in unsplit.bleu_signature


def test_rows_without_a_reference_are_left_out():
    assert score(["x", *HYPOTHESES, "y"], [None, *REFERENCES, " "], "de") == score(
        HYPOTHESES, REFERENCES, "de"
    )


def test_a_missing_translation_costs_as_much_as_an_empty_one():
    assert score([None, HYPOTHESES[1]], REFERENCES, "de") == score(["", HYPOTHESES[1]], REFERENCES, "de")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], ["a", "b"], "de"), "1 translations for 2 references"),
        ((["a"], [None], "de"), "No row has a reference in de"),
        ((["a"], ["a"], "de", "flores200"), "Choose from 13a"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(SyncMTError, match=message):
        score(*arguments)
