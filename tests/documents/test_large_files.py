"""Text and tables that are merged a part at a time."""

import json

import pytest

from hf_syncmt.model.errors import SyncMTError

HEADERS = {"txt": "", "tsv": "en\n", "jsonl": ""}


def content(suffix, texts):
    rows = (json.dumps({"en": text}) if suffix == "jsonl" else text for text in texts)
    return HEADERS[suffix] + "".join(f"{row}\n" for row in rows)


@pytest.mark.parametrize("suffix", HEADERS)
def test_parts_give_the_same_files_and_counts_as_the_whole(desk, fake, request, suffix):
    def story():
        def run(*texts, **options):
            summary = desk.run(f"a.{suffix}", content(suffix, texts), **options)
            files = {path.name: path.read_text() for path in desk.out.glob("a.*")}
            warnings = sorted(notice.message for notice in summary.warnings)
            steps.append((files, fake.texts, summary.translated, summary.reused, summary.kept, warnings))
            return summary

        steps = []
        name = run("Open", "Yes", "Save", "Yes", "Quit").outputs["de"].name
        desk.edit(name, "de:SAVE", "Sichern")
        run("Save", "New", "Also new", "Quit", "Open", "Yes", "Yes", to="de,fr")
        assert {"de": "Sichern"} in fake.calls[0].given
        run("Quit", "Open", "Help")
        assert "Sichern" in desk.read(f"{name}.unplaced.jsonl")
        run("Quit", "Open", "Help", "Save", retranslate=True)
        assert "Sichern" in desk.read(name)
        return steps

    fake.warnings["Quit"] = "unsure"
    whole = story()
    desk.out = desk.folder / "in parts"
    request.getfixturevalue("in_parts")
    assert story() == whole


def test_an_interrupted_run_goes_on_and_an_idle_one_writes_nothing(desk, fake, in_parts):
    def interrupt():
        if len(fake.calls) == 2:
            raise KeyboardInterrupt

    fake.before_call = interrupt
    with pytest.raises(KeyboardInterrupt):
        desk.run("a.tsv", "en\tes\n" + "".join(f"{text}\tx\n" for text in "abcde"))
    desk.run("a.tsv")
    assert fake.texts == ["e"]
    times = {path: path.stat().st_mtime_ns for path in desk.out.iterdir()}
    assert desk.run("a.tsv").reused == 5
    assert {path: path.stat().st_mtime_ns for path in desk.out.iterdir()} == times


def test_lines_that_have_moved_to_another_part_are_not_taken_for_edits(desk, in_parts):
    desk.run("a.txt", "a\nb\nc\nd\ne\n")
    (desk.out / "a.de.txt").write_text("de:E\nde:B\nde:C\nde:D\nde:A\n")
    with pytest.raises(SyncMTError, match="cannot be placed"):
        desk.run("a.txt")
