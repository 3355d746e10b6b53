import json
from statistics import fmean
from types import SimpleNamespace

import pytest

from hf_syncmt.evaluation.comparison import compare
from hf_syncmt.evaluation.hypotheses import read_hypotheses, save_translations
from hf_syncmt.evaluation.metric_module import SyncMTMetric
from hf_syncmt.evaluation.rows import EvaluationSet, columns_of
from hf_syncmt.evaluation.scoring import evaluate_like, evaluate_pipeline, evaluate_translations
from hf_syncmt.model.errors import SyncMTError

ROWS = [
    {
        "en": "Save the open file now",
        "de": "Die offene Datei jetzt speichern",
        "fr": "Enregistrer le fichier ouvert",
    },
    {"en": "Close all the other windows", "de": "Alle anderen Fenster wieder schließen", "fr": None},
    {
        "en": "Delete the selected rows",
        "de": "Die markierten Zeilen ganz löschen",
        "fr": "Supprimer les lignes choisies",
    },
    {"en": None, "de": "Eine neue Tabelle hier einfügen", "fr": "Insérer un nouveau tableau"},
]
COLUMNS = columns_of(ROWS)


class Lookup:
    """A pipeline that writes the references, but copies the source for the languages in `copies`."""

    def __init__(self, languages=("de", "fr"), copies=()):
        config = SimpleNamespace(
            languages=languages,
            source_languages=["en", "de"],
            default_source="en",
            targets=lambda source: languages,
            is_zero_shot=lambda source, target: source != "en",
        )
        self.model, self.copies, self.calls = SimpleNamespace(config=config), copies, []

    def __call__(self, texts, src_lang, tgt_lang, **options):
        self.calls.append({"tgt_lang": tgt_lang, **options})
        rows = [next(row for row in ROWS if row[src_lang] == text) for text in texts]
        return [
            {"translation": {c: row[src_lang if c in self.copies else c] or "?" for c in tgt_lang}}
            for row in rows
        ]


def test_each_language_is_scored_on_its_own_rows():
    result = evaluate_pipeline(Lookup(copies=["fr"]), ROWS)
    german, french = result["en", "de"], result["en", "fr"]
    assert (german.rows, round(german.bleu), german.wrong_language) == (3, 100, 0)
    assert (french.rows, french.bleu, french.wrong_language) == (2, 0, 100)
    assert json.loads(result.to_json())["mean"]["bleu"] == pytest.approx(50)
    assert str(result).splitlines()[2].split() == ["en", "->", "de", "3", "100.00", "100.00", "0.0%"]
    assert german.bleu_signature in str(result)
    assert [(s.split, s.target, s.rows) for s in result.records("menus", "test")] == [
        ("test", "de", 3),
        ("test", "fr", 2),
    ]


def test_zero_shot_directions_are_marked_and_averaged_apart():
    result = evaluate_pipeline(Lookup(copies=["fr"]), ROWS, src_lang="en,de", tgt_lang="all")
    assert list(result.scores) == [("en", "de"), ("en", "fr"), ("de", "fr")]
    assert result.mean.chrf == fmean([result["en", "de"].chrf, result["en", "fr"].chrf])
    assert result.zero_shot_mean.chrf == result["de", "fr"].chrf
    assert "de -> fr (zero-shot)" in str(result)


def test_a_given_language_is_passed_on_and_not_scored():
    pipeline = Lookup()
    result = evaluate_pipeline(pipeline, ROWS, given="FR", limit=2, num_beams=3)
    assert list(result.scores) == [("en", "de")]
    assert pipeline.calls == [{"tgt_lang": ["de"], "given": [{"fr": ROWS[0]["fr"]}, {}], "num_beams": 3}]


def test_rows_may_be_nested_and_carry_other_columns():
    expected = evaluate_pipeline(Lookup(), ROWS).scores
    assert evaluate_pipeline(Lookup(), [{"id": "7", "translation": row} for row in ROWS]).scores == expected
    assert (
        evaluate_pipeline(Lookup(), [{"id": 7, "domain": "menus", **row} for row in ROWS]).scores == expected
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tgt_lang": "sw"}, "The data lacks a language.*sw"),
        ({"src_lang": "fr"}, "'fr' is not available; choose from en, de"),
        ({"given": "en"}, "'en' is not available; choose from de, fr"),
        ({"given": "de,fr"}, "nothing to score"),
        ({"tokenize": "spm"}, "BLEU has no tokeniser"),
    ],
)
def test_bad_requests_fail_before_translating(options, message):
    pipeline = Lookup()
    with pytest.raises(SyncMTError, match=message):
        evaluate_pipeline(pipeline, ROWS, **options)
    assert not pipeline.calls


def test_a_comparison_averages_only_what_both_systems_have():
    after = evaluate_pipeline(Lookup(), ROWS, limit=3)
    before = evaluate_like(Lookup(languages=["de"], copies=["de"]), after)
    comparison = compare(before, after, names=("before", "after"))
    assert list(comparison.differences) == [("en", "de")]
    assert json.loads(comparison.to_json())["comparison"]["mean"]["bleu_gain"] == pytest.approx(100)
    german, french = (" ".join(line.split()) for line in str(comparison).splitlines()[2:4])
    assert german.startswith("en -> de 0.00 -> 100.00 +100.00 0.001*")
    assert french.startswith("en -> fr - -> 100.00 - -")


def test_results_on_different_rows_cannot_be_compared():
    with pytest.raises(SyncMTError, match="same rows"):
        compare(evaluate_pipeline(Lookup(), ROWS, limit=2), evaluate_pipeline(Lookup(), ROWS))


def test_the_metric_matches_however_rows_are_added(tmp_path):
    predictions = [{"de": row["de"], "fr": row["en"]} for row in ROWS]
    metric = SyncMTMetric(cache_dir=str(tmp_path))
    at_once = metric.compute(predictions=predictions, references=ROWS)
    metric.add(prediction=predictions[0], reference=ROWS[0])
    metric.add_batch(predictions=predictions[1:], references=ROWS[1:])
    assert metric.compute() == at_once
    assert at_once["chrf"] == evaluate_translations(predictions, ROWS).mean.chrf
    assert at_once["bleu"] == pytest.approx(50)
    assert at_once["languages"]["fr"]["rows"] == 3


def test_saved_translations_read_back(tmp_path):
    result = evaluate_pipeline(Lookup(copies=["fr"]), ROWS, src_lang=["en", "de"])
    save_translations(result, tmp_path / "out.jsonl")
    assert (
        read_hypotheses([tmp_path / "out.jsonl"], EvaluationSet(COLUMNS), ["en", "de"]) == result.translations
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.de", "a\nb\n\nd\n"),
        ("de.txt", "\ufeffa\r\nb\r\n\r\nd"),
        ("en-de.txt", "a\nb\n"),
        ("de-DE/system.txt", "a\nb\n"),
        ("out.csv", f"en;de\n{ROWS[1]['en']};b\n{ROWS[0]['en']};a\n"),
        ("out.csv", "sep=;\nSystem 2, final\nid;German\n1;a\n2;b\n"),
        ("out.tsv", "deu_Latn\na\nb\n"),
        ("out.jsonl", '{"translation": {"de": "a"}}\n{"translation": {"de": "b"}}\n'),
    ],
)
def test_hypothesis_files_as_systems_write_them(tmp_path, name, content):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content.encode())
    assert read_hypotheses([tmp_path], EvaluationSet(COLUMNS, limit=2), ["en"]) == {("en", "de"): ["a", "b"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("out.de", "a\nb\nc\n", "has 3 translations, but the data has 4 rows"),
        ("system.txt", "a\nb\nc\nd\n", "Name a text file like out.de"),
        ("out.tsv", "en\tde\nSomething else\ta\n", "no translation of 'Save the open file now'"),
        ("out.tsv", "de\tfr\na\tb\tc\n", "line 2: 3 cells in a table of 2 columns"),
        ("out.tsv", "source\toutput\na\tb\n", "give a table language codes as its header"),
        ("out.jsonl", '{"format_version": 2}', "Upgrade hf-syncmt"),
    ],
)
def test_files_that_do_not_fit_the_data_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(SyncMTError, match=message):
        read_hypotheses([tmp_path / name], EvaluationSet(COLUMNS), ["en"])
