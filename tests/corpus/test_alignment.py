import random

import pytest

from hf_syncmt.corpus import spill
from hf_syncmt.corpus.readers import rows as reader_rows
from hf_syncmt.model.errors import SyncMTError


def tsv(*lines):
    return "".join(line.replace("|", "\t") + "\n" for line in lines)


def test_bilingual_files_are_joined_and_partial_rows_kept(prepare):
    corpus = prepare(
        {
            "a.tsv": tsv("de|en", "eins|one", "Café|café"),
            "b.tsv": tsv("en|fr", "cafe\u0301 |bar", "three|trois"),
        }
    )
    assert corpus.train == [("one", "eins", None), ("café", "Café", "bar"), ("three", None, "trois")]
    report = corpus.report.splits["train"]
    assert (report.read, report.kept, report.joined) == (4, 3, 1)
    assert report.languages == {"en": 3, "de": 2, "fr": 2}


@pytest.mark.parametrize(
    ("german", "french", "expected"),
    [
        ("Öffnen,Offen", "Ouvrir,Ouvert", [("Öffnen", "Ouvrir"), ("Offen", "Ouvert")]),
        (",Offen", "Ouvrir,Ouvert", [(None, "Ouvrir"), ("Offen", "Ouvert")]),
        (
            "Auf,Auf,Offen",
            "Ouvrir,Ouvrez,Ouvert",
            [("Auf", "Ouvrir"), ("Auf", "Ouvrez"), ("Offen", "Ouvert")],
        ),
        ("Öffnen,Öffnen", "Ouvrir", [("Öffnen", "Ouvrir")]),
        ("Öffnen,Offen", "Ouvert", [("Öffnen", None), ("Offen", None), (None, "Ouvert")]),
    ],
)
def test_a_repeated_source_is_paired_only_where_the_files_say_how(prepare, german, french, expected):
    files = {
        f"{language}.tsv": tsv(f"en|{language}", *(f"Open|{text}" for text in texts.split(",")))
        for language, texts in (("de", german), ("fr", french))
    }
    assert [row[1:] for row in prepare(files).train] == expected


def test_every_dropped_row_is_counted(prepare):
    train = ["a|b|c", "a|b|c", "a|b|", "blank| |", "||", "longer|x|y", "k|longer|", "m|longer|n", " seen|x|y"]
    corpus = prepare({"train.tsv": tsv("en|de|fr", *train), "test.tsv": tsv("en|de", "seen|z")}, max_length=5)
    assert corpus.train == [("a", "b", "c"), ("m", None, "n")]
    assert corpus.dropped == {"duplicate": 2, "empty": 2, "too long": 2, "source in valid or test": 1}
    assert (corpus.report.splits["train"].read, corpus.report.splits["train"].long_cells) == (9, 1)


def test_scored_splits_stay_as_they_are(prepare):
    files = {"test.en": " z \nsame\nsame\nunscored\nvery long\n", "test.de": "Z \nS\nS\n\nlang\n"}
    corpus = prepare(files | {"valid.tsv": tsv("en|de", "same|S")}, max_length=3)
    assert corpus.test == [(" z ", "Z "), ("same", "S"), ("same", "S"), ("very long", "lang")]
    assert corpus.valid == [("same", "S")]


def test_rows_without_the_source_are_joined_on_their_first_language(prepare):
    corpus = prepare(
        {
            "a.tsv": tsv("en|de", "Gift|Geschenk"),
            "b.tsv": tsv("de|fr", "Gift|poison", "Hund|chien"),
            "c.tsv": tsv("de|es", "Gift|veneno"),
            "test.tsv": tsv("en|de", "dog|Hund"),
        }
    )
    assert corpus.train == [("Gift", "Geschenk", None, None), (None, "Gift", "poison", "veneno")]


def test_spellings_of_one_language_share_a_column(prepare):
    files = {
        "a.tsv": tsv("en-US|de-DE|pt-br|zh-TW", "a|b|c|d"),
        "b.tsv": tsv("eng_Latn|deu_Latn|pt|zho_Hans", "e|f|g|h"),
    }
    assert prepare(files).languages == ["en", "de", "pt_BR", "zh_TW", "pt", "zh"]


def test_choosing_languages_and_the_source(prepare):
    files = {"a.tsv": tsv("en|de|pt_BR", "a|b|c", "d|e|"), "b.tsv": tsv("ja|ko", "f|g")}
    corpus = prepare(files, languages=["pt"], source="de-DE")
    assert (corpus.languages, corpus.train) == (["de", "pt_BR"], [("b", "c")])
    assert corpus.dropped == {"empty": 1, "fewer than two of the languages": 1}
    with pytest.raises(SyncMTError, match="choose from en, de, pt_BR, ja, ko"):
        prepare(files, languages=["en", "fr"])


def random_files(seed):
    rng = random.Random(seed)

    def row(languages):
        return "|".join(
            [f"s{rng.randrange(150)}", *(rng.choice(["", "x", "y", "z", "z"]) for _ in languages[1:])]
        )

    tables = {"a": "en|de", "b": "en|fr", "c": "en|de|es", "test": "en|de"}
    return {
        f"{name}.tsv": tsv(header, *(row(header.split("|")) for _ in range(20 if name == "test" else 200)))
        for name, header in tables.items()
    }


def pairs(languages, rows):
    return {(row[0], *cell) for row in rows for cell in zip(languages[1:], row[1:], strict=True) if cell[1]}


@pytest.mark.parametrize("seed", range(3))
def test_no_translation_is_lost_or_invented_however_the_work_is_partitioned(prepare, monkeypatch, seed):
    files = random_files(seed)
    corpus = prepare(files)
    expected = set()
    for name in ("a.tsv", "b.tsv", "c.tsv"):
        header, *rows = (line.split("\t") for line in files[name].splitlines())
        expected |= {pair for pair in pairs(header, rows) if pair[0] not in {row[0] for row in corpus.test}}
    assert pairs(corpus.languages, corpus.train) == expected
    assert len(set(corpus.train)) == len(corpus.train)

    monkeypatch.setattr(spill, "BLOCK_BYTES", 500)
    monkeypatch.setattr(reader_rows, "BATCH_ROWS", 64)
    in_pieces = prepare(files)
    assert (in_pieces.train, in_pieces.test) == (corpus.train, corpus.test)
    assert (in_pieces.fingerprint, in_pieces.report) == (corpus.fingerprint, corpus.report)


@pytest.mark.parametrize(("sources", "asked", "held"), [(500, 20, 20), (50, 1000, 10), (3, 1000, 2)])
def test_holding_out(prepare, sources, asked, held):
    lines = [f"s{number}|{text}" for text in "xy" for number in range(sources)]
    corpus = prepare({"a.tsv": tsv("en|de", *lines)}, hold_out=asked)
    assert (len(corpus.valid), len(corpus.train)) == (held, len(lines) - held)
    assert not {row[0] for row in corpus.valid} & {row[0] for row in corpus.train}
    assert corpus.dropped == {"held out for validation": held}
    assert set(prepare({"b.tsv": tsv("en|de", *lines[::-1])}, hold_out=asked).valid) == set(corpus.valid)


def test_nothing_is_held_out_beside_a_validation_split(prepare):
    corpus = prepare({"a.tsv": tsv("en|de", "a|b", "c|d"), "dev.tsv": tsv("en|de", "e|f")}, hold_out=5)
    assert (len(corpus.train), corpus.valid) == (2, [("e", "f")])
