import gzip
import json
import shutil
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hf_syncmt.model.errors import SyncMTError

ROWS = [("None", "NA"), ("007", "1.50"), ('"Stop', 'Halt, "du"'), ("a\rb\u2028c", "d\x85e")]
TSV = "".join(f"{en}\t{de}\n" for en, de in ROWS)
CSV = 'None,NA\n007,1.50\n"""Stop","Halt, ""du"""\na\rb\u2028c,d\x85e\n'
RECORDS = [{"en": en, "de": de} for en, de in ROWS]
NESTED = [{"translation": record} for record in RECORDS]
LISTED = [{"translations": {"language": ["en", "de"], "translation": list(row)}} for row in ROWS]
ENGLISH, GERMAN = ("\n".join(column) for column in zip(*ROWS, strict=True))


def json_lines(records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def parquet(records, schema=None):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records, schema), sink)
    return sink.getvalue().to_pybytes()


def arrow_file(records):
    sink, table = pa.BufferOutputStream(), pa.Table.from_pylist(records)
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table, 3)
    return sink.getvalue().to_pybytes()


SAME_CORPUS = [
    {"a.en": ENGLISH, "a.de.gz": gzip.compress(GERMAN.encode())},
    {"train.de-en.en": ENGLISH, "train.de-en.de": GERMAN, "README.md": "Hello", "clean.sh": "ls"},
    {"train.en.tok": ENGLISH, "train.de.tok": GERMAN, "train.log": "done"},
    {"eng_Latn.train": ENGLISH, "deu_Latn.train": GERMAN},
    {"en.txt": ENGLISH, "de.txt": GERMAN},
    {"news_en.txt": ENGLISH, "news_de.txt": GERMAN},
    {"en/news.txt": ENGLISH, "de/news.txt": GERMAN},
    {"a.tsv": "en\tde\n" + TSV},
    {"a.TSV": f"\ufeffExported today\n\n EN \tdeu_Latn\t\n{TSV}\t\n".replace("\n", "\r\n")},
    {"a.tsv": f"en\tde\n{TSV}en\tde\n{TSV}"},
    {"a.tsv": "id\ten\tde\n" + "".join(f"{n}\t{en}\t{de}\n" for n, (en, de) in enumerate(ROWS))},
    {"a.csv": "en,de\n" + CSV},
    {"a.csv": ("English,German\n" + CSV).encode("utf-16")},
    {"a.tsv": "en\tde\tto\tage\tsum\n" + TSV.replace("\n", "\tBob\t3\t4.5\n")},
    {"a.csv": "sep=;\nen;de\n" + CSV.replace(",", ";").replace("Halt;", "Halt,")},
    {"a.jsonl": json_lines({"id": n, "url": "x", **record} for n, record in enumerate(RECORDS))},
    {"train.json": json_lines(NESTED), "config.json": "{}"},
    {"a.jsonl": json_lines(LISTED)},
    {"a.parquet": parquet([{"id": str(n), **record} for n, record in enumerate(RECORDS)])},
    {"a.parquet.gz": gzip.compress(parquet(NESTED))},
    {"a.parquet": parquet(NESTED, pa.schema({"translation": pa.map_(pa.string(), pa.string())}))},
    {"a.parquet": parquet(LISTED)},
    {"a.parquet": parquet([{**record, "ts": datetime(2024, 1, 2), "ms": 1.5} for record in RECORDS])},
    {"a.tsv": "en\tde\tts\n" + TSV.replace("\n", "\t2024-01-02T03:04:05Z\n")},
    {"a.arrow": arrow_file(RECORDS)},
]


@pytest.mark.parametrize("files", SAME_CORPUS, ids=" ".join)
def test_every_format_gives_the_same_rows(prepare, files):
    corpus = prepare(files)
    assert (corpus.languages, corpus.train) == (["en", "de"], ROWS)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_a_folder(prepare, write, tmp_path, kind):
    folder = write(
        {"Books.de-en.en": ENGLISH, "Books.de-en.de": GERMAN, "Books.de-en.ids": "1", "LICENSE": ""}
    )
    assert prepare(shutil.make_archive(tmp_path / "books", kind, folder)).train == ROWS


@pytest.mark.parametrize(
    ("files", "columns"),
    [
        ({"a.tsv": TSV}, "en,de"),
        ({"a.txt": TSV}, "en,de"),
        ({"deu.txt": TSV}, "en,de"),
        ({"a.csv": CSV}, "en,de"),
        ({"a.tsv": "".join(f"key\t{en}\t{de}\tcredit\n" for en, de in ROWS)}, "-,en,de"),
        ({"a.tsv": "source\ttarget\n" + TSV}, "en,de"),
        ({"a.tsv": "en\tde\n" + TSV}, "de,en"),
        ({"a.tsv": "English\tGerman\n" + TSV}, "German=de,English=en"),
        ({"a.jsonl": json_lines({"src": en, "tgt": de} for en, de in ROWS)}, "src=en,tgt=de"),
        ({"a.src": ENGLISH, "a.tgt": GERMAN}, "en,de"),
    ],
)
def test_columns_name_what_does_not_name_itself(prepare, write, files, columns):
    folder = write(files)
    corpus = prepare([folder / name for name in files], columns=columns.split(","))
    assert (corpus.languages, corpus.train) == (["en", "de"], ROWS)


@pytest.mark.parametrize("first", [("Yes", "Ja"), ("Hi", "Hoi"), ("no", "nee"), ("it", "het")])
def test_words_that_are_language_codes_are_not_a_header(prepare, first):
    assert prepare({"a.tsv": "\t".join(first)}, columns=["en", "nl"]).train == [first]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.en": "1\n2\n3\n", "a.de": "1\n2\n"}, r"a\.de has 2 lines, .*a\.en has 3 lines"),
        ({"a.en": "x\n" * 10_001, "a.de": "y\n" * 10_000}, "10000 lines, .* 10001 lines"),
        ({"train.en": "a", "train.de": "b", "test.en": "c"}, r"test\.en has no partner"),
        ({"a.tsv": "Yes\tJa\nNo\tNein\n"}, "--columns en,de"),
        ({"a.tsv": "en\tde\na\tb\tc\n"}, "line 2: 3 cells in a table of 2"),
        ({"a.tsv": "en\tde\tdeu\na\tb\tc\n"}, "has de twice"),
        ({"a.tsv": '"en","de"\n"a","b"\n'}, "header of a CSV"),
        ({"a.tsv": 'en\tde\tfr\na\t"b\nc"\td\n'}, "line 2: a quoted cell runs on"),
        ({"a.tsv": "en\tde\n"}, "no usable rows"),
        ({"a.tsv": "en\tde\na\t\n"}, r"no usable rows.*1 dropped \(empty\)"),
        ({"a.csv": "en,de\né,e\n".encode("cp1252")}, r"a\.csv, line 2: not UTF-8.*--encoding"),
        ({"a.jsonl": '{"text": "a"}'}, r"no 'translation' field.*it has text"),
        ({"a.jsonl": '{"en": "a", "de": ["b"]}'}, "row 1: a translation must be text"),
        ({"a.jsonl": r'{"en": "a", "de": "\ud83d"}'}, "surrogate"),
        ({"a.jsonl": '{"translation": {"en": "a", "Note": "b"}}'}, "'Note' is not a language code"),
        ({"a.parquet": "en,de"}, "not a valid Parquet file"),
        ({"a.zip": "en,de"}, "cannot be unpacked"),
        ({"notes.docx": ""}, "no parallel text"),
    ],
)
def test_bad_input_is_named(prepare, files, message):
    with pytest.raises(SyncMTError, match=message):
        prepare(files)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("opus.de-en-dev.tsv", "valid"),
        ("validation-00000-of-00001.tsv", "valid"),
        ("newstest2014.tsv", "test"),
        ("tst2010.tsv", "test"),
        ("test/a.tsv", "test"),
        ("latest.tsv", "train"),
        ("devices.tsv", "train"),
    ],
)
def test_names_give_splits(prepare, name, split):
    assert prepare({name: "en\tde\na\tb\n"}).splits == [split]


def test_a_working_folder_called_dev_is_not_a_split(prepare, write):
    folder = write({"dev/a.tsv": "en\tde\na\tb\n", "train/a.tsv": "en\tde\nc\td\n"})
    assert prepare(folder / "dev/a.tsv").splits == ["train"]
    assert prepare([folder / "train", folder / "dev"]).valid == [("a", "b")]


def test_a_legacy_encoding_may_stand_beside_unicode(prepare):
    files = {"a.csv": "en,fr\na,é".encode("cp1252"), "b.csv": "en,fr\nb,è"}
    assert prepare(files, encoding="cp1252").train == [("a", "é"), ("b", "è")]


def test_a_column_that_pandas_left_empty_holds_no_text(prepare):
    records = [{"en": "a", "de": "b", "fr": float("nan")}]
    assert prepare({"a.parquet": parquet(records)}).train == [("a", "b", None)]


def test_what_is_passed_over_is_reported(prepare):
    corpus = prepare({"a.tsv": "en\tde\tnote\na\tb\tc\n", "b.xlsx": ""})
    assert corpus.report.ignored == ["b.xlsx (not a known format)", "column 'note' of a.tsv (not a language)"]
