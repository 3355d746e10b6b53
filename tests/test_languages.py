import pytest

from hf_syncmt.languages import canonical_language, is_unspaced, resolve_language, script_of
from hf_syncmt.model.errors import SyncMTError


@pytest.mark.parametrize(
    ("code", "canonical"),
    [
        ("pt-br", "pt_BR"),
        ("deu_Latn", "de"),
        (" DE-de ", "de_DE"),
        ("de_DE.UTF-8", "de_DE"),
        ("pt-rBR", "pt_BR"),
        ("en_XX", "en"),
        ("ar_AR", "ar"),
        ("es_AR", "es_AR"),
        ("arb_Arab", "ar"),
        ("kor_Hang", "ko"),
        ("zho_Hans", "zh"),
        ("zho_Hant", "zh_Hant"),
        ("zh-Hant-TW", "zh_TW"),
        ("zh-Hans-TW", "zh_Hans_TW"),
        ("sr@latin", "sr_Latn"),
        ("ca@valencia", "ca_valencia"),
        ("iw", "he"),
    ],
)
def test_canonical_spelling(code, canonical):
    assert canonical_language(code) == canonical
    assert canonical_language(canonical) == canonical


@pytest.mark.parametrize("code", ["", "German", "und", "../de", "de/..", "en@quot", "de-"])
def test_what_is_not_a_code_is_refused(code):
    with pytest.raises(SyncMTError, match="not a language code"):
        canonical_language(code)


@pytest.mark.parametrize(
    ("code", "choices", "expected"),
    [
        ("de-DE", "en de", "de"),
        ("de", "de_DE de", "de"),
        ("deu_Latn", "de_DE de", "de"),
        ("pt", "es pt_BR", "pt_BR"),
        ("pt-br", "pt pt_PT pt_BR", "pt_BR"),
        ("pt_BR", "es_XX pt_XX", "pt_XX"),
        ("ar-EG", "ar_AR", "ar_AR"),
        ("ar", "ary_Arab arb_Latn arb_Arab arz_Arab", "arb_Arab"),
        ("fa", "prs_Arab pes_Arab", "pes_Arab"),
        ("ak", "twi_Latn aka_Latn", "aka_Latn"),
        ("zh", "zh_TW zh_CN", "zh_CN"),
        ("zh_CN", "zho_Hant zho_Hans yue_Hant", "zho_Hans"),
        ("zh-HK", "zho_Hant zho_Hans yue_Hant", "zho_Hant"),
        ("zh-Hant", "zh_CN zh_TW", "zh_TW"),
        ("ko-KR", "kor_Hang", "kor_Hang"),
        ("nso", "ns nl", "ns"),
        ("fil", "tl tr", "tl"),
        ("nb_NO", "da no", "no"),
        ("no", "nno_Latn nob_Latn", "nob_Latn"),
        ("Formal", "formal casual", "formal"),
    ],
)
def test_resolution(code, choices, expected):
    assert resolve_language(code, choices.split()) == expected


@pytest.mark.parametrize(
    ("code", "choices"),
    [
        ("zh_TW", "zh zh_CN zho_Hans"),
        ("zh-Hant", "zh zh_CN"),
        ("zh", "zh_TW"),
        ("yue", "zh zh_TW"),
        ("sr@latin", "sr srp_Cyrl hr"),
        ("pt_PT", "pt_BR"),
        ("nn", "nb no da"),
        ("gsw", "de"),
        ("ms", "id"),
        ("Klingon", "de fr"),
    ],
)
def test_no_other_language_is_substituted(code, choices):
    with pytest.raises(SyncMTError, match="choose from " + ", ".join(choices.split())):
        resolve_language(code, choices.split())


def test_an_ambiguous_code_lists_its_meanings():
    with pytest.raises(SyncMTError, match=r"ambiguous; choose from pt_BR, pt_PT\.$"):
        resolve_language("pt", ["de", "pt_BR", "pt_PT"])


def test_scripts():
    assert [script_of(code) for code in ("ru", "zh_TW", "ja_XX", "l1")] == ["Cyrl", "Hant", "Jpan", "Zyyy"]
    assert all(map(is_unspaced, ["zh_CN", "jpn_Jpan", "th-TH", "km", "my_MM", "yue"]))
    assert not any(map(is_unspaced, ["ko", "vi", "zh-Latn", "l1"]))
