"""The folder `format_1` was written by release 0.1, whose records were SQLite.

Each input was translated with four strings. Then Save and Help were edited by hand, Help was taken out of the
input, the run was repeated, and Quit was edited.
"""

import shutil
from pathlib import Path

import pytest

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import is_sqlite

SUFFIXES = ["txt", "po", "xlf", "json", "srt", "csv"]


@pytest.fixture(autouse=True)
def old_folder(desk):
    shutil.copytree(Path(__file__).with_name("format_1"), desk.folder, dirs_exist_ok=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_old_record_still_tells_machine_translations_from_human_edits(desk, fake, suffix):
    summary = desk.run(f"a.{suffix}", to="de,ja")
    assert (summary.translated, summary.reused, summary.kept, summary.warnings) == (0, 4, 2, [])
    assert not any(map(is_sqlite, desk.out.glob(f".*.{suffix}.syncmt")))

    source = (desk.folder / f"a.{suffix}").read_text()
    fake.replies["Open"] = "Auf"
    desk.run(f"a.{suffix}", source.replace("Quit", "Help"), retranslate=True)
    text = summary.outputs["de"].read_text()
    assert fake.texts == ["Open"]
    assert text.index("Auf") < text.index("Sichern") < text.index("Hilfe")


@pytest.mark.parametrize("suffix", ["txt", "json", "srt"])
def test_a_source_that_changed_before_the_upgrade_is_noticed(desk, fake, suffix):
    source = (desk.folder / f"a.{suffix}").read_text()
    desk.run(f"a.{suffix}", "Erase".join(source.rsplit("Save", 1)))
    assert fake.texts == ["Erase"]
    assert "Sichern" in desk.read(f"a.de.{suffix}.unplaced.jsonl")
    assert is_sqlite(desk.out / f".a.xx.{suffix}.syncmt")  # Japanese still needs it.


def test_a_damaged_old_record_is_refused(desk):
    path = desk.out / ".a.xx.txt.syncmt"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(SyncMTError, match="is damaged"):
        desk.run("a.txt")
