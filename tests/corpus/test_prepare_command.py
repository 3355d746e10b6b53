import pyarrow.parquet as pq


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_prepare_writes_parquet_and_reports(syncmt, write, tmp_path):
    folder = write({"a.tsv": "one\teins\none\teins\n", "b.tsv": "en\tfr\tja\none\tun\t一\n"})
    output = tmp_path / "new/corpus"
    outcome = syncmt("prepare", folder, "--output", output, "--columns", "en,de", "--languages", "en,de,fr")
    assert outcome.code == 0
    assert "train: 3 rows read, 1 kept, 1 joined to them, 1 dropped (duplicate)" in outcome.out
    assert pq.read_table(output / "train.parquet").to_pylist() == [{"en": "one", "de": "eins", "fr": "un"}]


def test_only_a_corpus_is_replaced_and_only_when_asked(syncmt, write, tmp_path):
    first, second = write({"a.tsv": "en\tde\na\tb\n"}), write({"test.tsv": "en\tde\nc\td\n"})
    output = first / "prepared"
    assert [syncmt("prepare", first, "-o", output).code for _ in range(2)] == [0, 0]
    before = contents(output)
    assert "--overwrite" in syncmt("prepare", second, "-o", output).err
    assert "line 2" in syncmt("prepare", write({"a.csv": 'en,de\n"a'}), "-o", output, "--overwrite").err
    assert "other files" in syncmt("prepare", first, "-o", second, "--overwrite").err
    assert (contents(output), list(contents(second))) == (before, ["test.tsv"])

    assert syncmt("prepare", second, "-o", output, "--overwrite").code == 0
    assert sorted(contents(output)) == ["syncmt_corpus.json", "test.parquet"]
    assert not list(tmp_path.rglob(".partial-*"))
