"""What holds for every format: names, second runs, interruptions and the record."""

import errno
import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from hf_syncmt.atomic import atomic_path
from hf_syncmt.documents import requests, translate_file
from hf_syncmt.formats.registry import open_document
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record, unreviewed_keys


def each(template, head="", tail="", between=""):
    return lambda texts: head + between.join(template.replace("$", text) for text in texts) + tail


CUE = "00:00:01.000 --> 00:00:02.000\n$\n\n"
XLIFF = '<xliff version="1.2"><file source-language="en"><body>', "</body></file></xliff>"
MAKERS = {
    "txt": each("$\n\n"),
    "po": each('msgid "$"\nmsgstr ""\n\n'),
    "xlf": each("<trans-unit><source>$</source></trans-unit>", *XLIFF),
    "json": each('"$"', '{"list": [', "]}", ","),
    "srt": each("1\n" + CUE),
    "vtt": each(CUE, "WEBVTT\n\n"),
    "jsonl": each('{"translation": {"en": "$"}}\n'),
    "tsv": each("$\n", "en\n"),
    "csv": each("$\n", "en\n"),
}


@pytest.mark.parametrize("suffix", MAKERS)
def test_later_runs_translate_only_what_is_new_and_lose_no_ones_work(desk, fake, suffix):
    def run(*texts, **options):
        return desk.run(f"a.{suffix}", MAKERS[suffix](texts), **options)

    name = run("Open", "Save", "Quit").outputs["de"].name
    first = desk.read(name)
    assert run("Open", "Save", "Quit").reused == 3
    assert (fake.texts, desk.read(name)) == ([], first)

    desk.edit(name, "de:SAVE", "Sichern")
    summary = run("New", "Open", "Save", "Exit")
    assert fake.texts == ["New", "Exit"]
    assert (summary.translated, summary.reused, summary.kept, summary.warnings) == (2, 1, 1, [])
    text = desk.read(name)
    assert text.index("de:NEW") < text.index("de:OPEN") < text.index("Sichern") < text.index("de:EXIT")

    run("Open", "Save", retranslate=True)
    assert fake.texts == ["Open"]

    (warning,) = run("Open", "Save all").warnings
    assert f"{name}.unplaced.jsonl" in warning.message
    unplaced = json.loads(desk.read(f"{name}.unplaced.jsonl"))
    assert (unplaced["source"], unplaced["text"]) == ("Save", "Sichern")
    assert "Sichern" not in desk.read(name)
    assert not run("Open", "Save all").warnings

    run("Save")
    assert "Sichern" in desk.read(name)


def test_an_edit_stays_with_its_own_repeat_of_a_line(desk):
    desk.run("a.txt", "Yes\nYes\n")
    desk.edit("a.de.txt", "\nde:YES", "\nDoch")
    desk.run("a.txt", "No\nYes\nYes\n")
    assert desk.read("a.de.txt") == "de:NO\nde:YES\nDoch\n"


def test_a_new_model_or_term_redoes_only_the_machines_work(desk, fake):
    desk.run("a.txt", "Open file\nSave\nQuit\n")
    desk.edit("a.de.txt", "de:QUIT", "Beenden")
    desk.run("a.txt", glossary={"file": {"de": "Datei"}})
    assert fake.texts == ["Open file"]
    fake.config.name_or_path = "better"
    desk.run("a.txt")
    assert fake.texts == ["Open file", "Save"]


def test_warnings_come_back_until_a_person_has_seen_to_them(desk, fake):
    fake.warnings["Save"] = "unsure"
    for _ in range(2):
        (warning,) = desk.run("a.txt", "Open\nSave\n").warnings
        assert str(warning).endswith("a.txt, line 2: de: unsure")
    desk.edit("a.de.txt", "de:SAVE", "Sichern")
    assert not desk.run("a.txt").warnings


def test_an_interrupted_job_keeps_its_finished_windows(desk, fake, monkeypatch):
    def interrupt():
        if len(fake.calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(requests, "WINDOW_UNITS", 2)
    fake.before_call = interrupt
    with pytest.raises(KeyboardInterrupt):
        desk.run("a.txt", "a\nb\nc\nd\ne\n", to="de,ja")
    assert [call.targets for call in fake.calls] == [["de", "ja"]] * 2
    assert not list(desk.out.glob("a.*"))
    desk.run("a.txt", to="de,ja")
    assert fake.texts == ["e"]
    assert desk.read("a.ja.txt") == "ja:A\nja:B\nja:C\nja:D\nja:E\n"


@pytest.mark.parametrize("replaced", [False, True])
def test_a_crash_on_either_side_of_the_rename_confuses_nothing(desk, fake, monkeypatch, replaced):
    def crash(self, *arguments):
        raise KeyboardInterrupt

    desk.run("a.txt", "Open\nSave\n")
    desk.edit("a.de.txt", "de:SAVE", "Sichern")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*((Record, "save") if replaced else (Path, "replace")), crash)
        desk.run("a.txt", "Save\nNew\n")
    summary = desk.run("a.txt")
    assert desk.read("a.de.txt") == "Sichern\nde:NEW\n"
    assert (summary.translated, summary.reused, summary.kept) == (0, 1, 1)


def test_an_edit_made_during_a_run_is_not_overwritten(desk, fake):
    desk.run("a.txt", "Open\n")
    fake.before_call = lambda: desk.edit("a.de.txt", "de:OPEN", "Öffnen")
    with pytest.raises(SyncMTError, match="edited during the run"):
        desk.run("a.txt", "Open\nSave\n")
    desk.run("a.txt")
    assert desk.read("a.de.txt") == "Öffnen\nde:SAVE\n"


@pytest.mark.parametrize("edited", ["Auf\n", "Auf\nund\nzu\n"])
def test_an_output_whose_lines_no_longer_match_is_left_alone(desk, edited):
    desk.run("a.txt", "Open\nSave\n")
    (desk.out / "a.de.txt").write_text(edited)
    with pytest.raises(SyncMTError, match="cannot be placed"):
        desk.run("a.txt")
    assert desk.read("a.de.txt") == edited


def test_two_runs_cannot_share_outputs_but_may_share_a_folder(desk, fake):
    def other_runs():
        fake.before_call = lambda: None
        with pytest.raises(SyncMTError, match="Another run is writing"):
            desk.run("a.txt")
        desk.run("b.txt", "Save\n")

    fake.before_call = other_runs
    desk.run("a.txt", "Open\n")
    assert (desk.read("a.de.txt"), desk.read("b.de.txt")) == ("de:OPEN\n", "de:SAVE\n")
    assert not list(desk.out.glob("*.lock"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"syncmt_record": 2', '"syncmt_record": 3'), "newer release"),
        (lambda text: "", "is damaged"),
        (lambda text: text[:-30], "is damaged"),
        (lambda text: text.replace('"Open"', "5"), "damaged: line 3"),
        (lambda text: text.replace('"machine"', '"robot"'), "damaged: line 3"),
        (lambda text: "[" * 5000 + "\n" + text, "damaged: line 1"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused(desk, damage, message):
    desk.run("a.txt", "Open\n")
    record = desk.out / ".a.de.txt.syncmt"
    record.write_text(damage(record.read_text()))
    with pytest.raises(SyncMTError, match=message):
        desk.run("a.txt", "Save\n")
    assert desk.read("a.de.txt") == "de:OPEN\n"


def test_a_record_survives_other_line_ends_and_half_an_appended_line(desk):
    desk.run("a.txt", "Open\n")
    record = desk.out / ".a.de.txt.syncmt"
    record.write_bytes(record.read_bytes().replace(b"\n", b"\r\n") + b'{"language": "de", "ke')
    assert desk.run("a.txt", "Open\nSave\n").reused == 1


def test_without_a_record_lines_are_paired_only_where_timings_confirm_it(desk):
    for suffix in ("txt", "srt"):
        desk.run(f"a.{suffix}", MAKERS[suffix](["Open", "Save"]))
        (desk.out / f".a.de.{suffix}.syncmt").unlink()
    assert desk.run("a.srt").kept == 2
    with pytest.raises(SyncMTError, match="no record says"):
        desk.run("a.txt", MAKERS["txt"](["Save", "Quit"]))


@pytest.mark.parametrize("suffix", ["txt", "json", "srt", "csv", "po", "xlf"])
def test_an_older_copy_of_an_output_is_still_the_machines(desk, suffix):
    path = desk.run(f"a.{suffix}", MAKERS[suffix](["Show", "Save"])).outputs["de"]
    older = path.read_bytes()
    desk.run(f"a.{suffix}", MAKERS[suffix](["Hide", "Save"]))
    path.write_bytes(older)
    assert desk.run(f"a.{suffix}").kept == 0
    assert "de:HIDE" in path.read_text()
    assert "de:SHOW" not in path.read_text()


@pytest.mark.parametrize("suffix", ["txt", "json", "srt", "csv"])
def test_an_edit_made_together_with_its_source_stays(desk, fake, suffix):
    name = desk.run(f"a.{suffix}", MAKERS[suffix](["Open", "Save it"])).outputs["de"].name
    desk.edit(name, "de:SAVE IT", "Alles sichern")
    (warning,) = desk.run(f"a.{suffix}", MAKERS[suffix](["Open", "Save it all"])).warnings
    assert (desk.read(name).count("Alles sichern"), fake.texts) == (1, [])
    assert "source changed" in warning.message
    assert not desk.run(f"a.{suffix}").warnings


def test_another_inputs_output_is_not_overwritten(desk):
    for name in ("admin", "shop"):
        (desk.folder / name).mkdir()
    desk.run("admin/en.json", '{"t": "Delete"}')
    with pytest.raises(SyncMTError, match=r"is the translation of .*admin"):
        desk.run("shop/en.json", '{"t": "Open"}')
    shutil.move(desk.folder / "admin", desk.folder / "renamed")
    assert desk.run("renamed/en.json").reused == 1


@pytest.mark.parametrize(
    ("name", "source", "other"),
    [
        ("a.de.txt", "Open\n", "My notes\n"),
        ("a.de.json", '{"a": "b"}', '{"name": "x"}'),
        ("a.csv", "en\na\n", "x,y\n1,2\n"),
    ],
)
def test_an_unrelated_file_is_not_overwritten(desk, name, source, other):
    desk.out.mkdir()
    (desk.out / name).write_text(other)
    with pytest.raises(SyncMTError, match=name):
        desk.run(name.replace(".de", ""), source)
    assert [(path.name, path.read_text()) for path in desk.out.iterdir()] == [(name, other)]


def test_nothing_written_is_more_readable_than_its_input(desk):
    desk.run("a.txt", "Open\n")
    desk.edit("a.de.txt", "de:OPEN", "Auf")
    desk.run("a.txt")
    (desk.folder / "a.txt").chmod(0o600)
    desk.run("a.txt", "Quit\n", to="de,fr")
    shared = [path.name for path in desk.out.iterdir() if path.stat().st_mode & 0o077]
    assert shared == ["a.de.txt"]  # It was there before, and its mode is the user's to choose.


def test_a_full_disk_is_named_and_changes_no_output(desk, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    desk.run("a.txt", "Open\n")
    with monkeypatch.context() as patch, pytest.raises(SyncMTError, match="no room on the disk"):
        patch.setattr(os, "fsync", fail)
        desk.run("a.txt", "Open\nSave\n")
    assert desk.read("a.de.txt") == "de:OPEN\n"
    assert desk.run("a.txt").kept == 0


def test_drafts_of_killed_runs_are_removed_but_not_those_of_live_ones(desk):
    desk.run("a.txt", "Open\n")
    with atomic_path(desk.out / "other.txt") as draft:
        draft.write_text("Live")
        (desk.out / ".partial-dead").mkdir()
        desk.run("a.txt")
    desk.run("a.txt")
    assert (desk.read("other.txt"), list(desk.out.glob(".partial-*"))) == ("Live", [])


def test_a_model_is_known_by_its_files_and_not_by_their_path(desk, fake):
    model = fake.config.name_or_path = str(desk.folder / "model")
    Path(model).mkdir()
    Path(model, "model.safetensors").write_bytes(b"old")
    desk.run("a.txt", "Open\n")
    model = fake.config.name_or_path = shutil.move(model, f"{model}-moved")
    assert desk.run("a.txt").translated == 0
    Path(model, "model.safetensors").write_bytes(b"new")
    assert desk.run("a.txt").translated == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("notes.txt", "notes.de.txt"),
        ("en.txt", "de.txt"),
        ("app_en-US.txt", "app_de.txt"),
        ("open.txt", "open.de.txt"),
        ("test.en", "test.de"),
        ("notes.txt.gz", "notes.de.txt"),
    ],
)
def test_output_names(desk, name, expected):
    desk.run(name, gzip.compress(b"Open\n") if name.endswith(".gz") else "Open\n")
    assert desk.read(expected) == "de:OPEN\n"


def test_a_regional_variety_of_the_source_is_written_if_it_is_asked_for(desk):
    desk.run("a.txt", "Ouvrir\n", src_lang="fr", to="fr-CA")
    assert desk.read("a.fr-CA.txt") == "fr-CA:OUVRIR\n"


def test_a_segment_of_codes_alone_is_no_human_translation(desk):
    desk.run("a.xlf", MAKERS["xlf"](['<x id="1"/>']))
    assert desk.run("a.xlf").kept == 0


def test_the_input_is_never_overwritten(tmp_path, fake):
    (tmp_path / "a.tsv").write_text("en\nOpen\n")
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(SyncMTError, match="would overwrite the input"):
        translate_file(tmp_path / "a.tsv", tmp_path / "link", pipeline=fake)


def test_a_language_code_is_never_a_path(desk, fake):
    fake.config.languages = ["../de"]
    with pytest.raises(SyncMTError, match="cannot be part of a file name"):
        desk.run("en.txt", "Open\n", to="../de")


def test_the_newer_of_two_peoples_translations_wins(desk):
    desk.run("ui.tsv", "en\tes\nOpen\tA\n")
    assert not desk.run("ui.tsv", "en\tes\nOpen\tB\n").warnings
    desk.edit("ui.tsv", "\tB", "\tC")
    desk.run("ui.tsv")
    assert "\tC\t" in desk.read("ui.tsv")
    desk.run("ui.tsv", "en\tes\nOpen\tD\n")
    assert "\tD\t" in desk.read("ui.tsv")
    assert json.loads(desk.read("ui.tsv.unplaced.jsonl"))["text"] == "C"


def test_a_table_keeps_earlier_languages_and_a_reviewers_rows_and_columns(desk, fake):
    desk.run("ui.csv", "string_id,en\nverb,Open\nstate,Open\n")
    reviewed = "string_id,en,de,note\nverb,Open,Öffnen,ok\nstate,Open,de:OPEN,\nmine,Extra,Mehr,x\n"
    (desk.out / "ui.csv").write_text(reviewed)
    desk.run("ui.csv", "string_id,en\nstate,Open\nverb,Open\n", to="fr")
    assert fake.calls[0].given == [{}, {"de": "Öffnen"}]
    assert [line.rpartition(",")[0] for line in desk.read("ui.csv").splitlines()] == reviewed.splitlines()


def test_a_catalogs_translations_stay_in_their_own_language_and_guide_the_rest(desk, fake):
    entries = 'msgid "Open"\nmsgstr "Öffnen"\n\n#, fuzzy\nmsgid "Close"\nmsgstr "Zu"\n'
    desk.run("de_DE.po", f'msgid ""\nmsgstr "Language: de_DE\\n"\n\n{entries}', to="de,fr")
    assert entries in desk.read("de.po")
    assert "Öffnen" not in desk.read("fr.po")
    assert fake.calls[0].given == [{"de_DE": "Öffnen"}, {}]
    (warning,) = desk.run("app.po", entries).warnings
    assert "does not declare their language" in warning.message


def test_approving_an_entry_makes_it_a_human_translation_and_a_guide(desk, fake):
    desk.run("a.po", MAKERS["po"](["Open", "Save"]))
    desk.edit("a.de.po", "#, fuzzy\n", "")
    desk.run("a.po", to="fr")
    assert fake.calls[0].given == [{"de": "de:OPEN"}, {}]
    desk.run("a.po", retranslate=True)
    assert fake.texts == ["Save"]


@pytest.mark.parametrize("suffix", ["txt", "srt", "json"])
def test_the_record_tells_a_corpus_reader_which_translations_are_unreviewed(desk, suffix):
    path = desk.run(f"a.{suffix}", MAKERS[suffix](["Open", "Save"])).outputs["de"]
    desk.edit(path.name, "de:SAVE", "Sichern")
    texts = {unit.key: unit.source for unit in open_document(path).units()}
    doubted = {texts[key] for key in unreviewed_keys(path, "de", texts)}
    assert doubted & {"de:OPEN", "Sichern"} == {"de:OPEN"}
