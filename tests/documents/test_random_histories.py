"""Random runs of edits, source changes, msgmerge, restored copies and kills."""

import csv
import json
import os
import random
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import polib
import pytest

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.record import Record

SOURCES = [f"{verb} {noun}" for verb in ("Show", "Hide", "Copy") for noun in ("all rows", "one row", "it")]
SEEDS, STEPS = int(os.environ.get("SYNCMT_TEST_SEEDS", 4)), 30


class Json:
    source, target = "en.json", "de.json"

    def text(self, strings):
        return json.dumps(strings, indent=1)

    def read(self, path, strings):
        return json.loads(path.read_text())

    def edit(self, path, old, new):
        path.write_text(path.read_text().replace(old, new))


class JsonList(Json):
    def text(self, strings):
        return json.dumps({"steps": list(strings.values())}, indent=1)

    def read(self, path, strings):
        return dict(zip(strings, json.loads(path.read_text())["steps"], strict=True))


class Text(Json):
    source, target = "en.txt", "de.txt"

    def text(self, strings):
        return "".join(f"{text}\n" for text in strings.values())

    def read(self, path, strings):
        return dict(zip(strings, path.read_text().splitlines(), strict=True))


class Table(Json):
    source = target = "ui.csv"

    def text(self, strings):
        return "string_id,en\n" + "".join(f"{key},{text}\n" for key, text in strings.items())

    def read(self, path, strings):
        return {row["string_id"]: row["de"] for row in csv.DictReader(path.read_text().splitlines())}


class LargeText(Text):
    pass


class LargeTable(Table):
    pass


class Gettext:
    source, target = "app.pot", "app.de.po"

    def text(self, strings):
        return "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in strings.values())

    def read(self, path, strings):
        found = {entry.msgid: entry.msgstr for entry in polib.pofile(str(path)) if not entry.obsolete}
        return {key: found[text] for key, text in strings.items()}

    def edit(self, path, old, new):
        catalog = polib.pofile(str(path))
        for entry in catalog:
            if entry.msgstr == old and not entry.obsolete:
                entry.msgstr, entry.flags, entry.previous_msgid = new, [], None
        catalog.save()


class Team:
    """Works on a project at random, and knows what the files must hold after a run."""

    def __init__(self, desk, kind, seed):
        self.desk, self.kind, self.random = desk, kind, random.Random(seed)
        self.path = desk.out / kind.target
        self.strings = dict(zip("abc", self.random.sample(SOURCES, 3), strict=True))
        self.made_for = {}  # The source that each human text was written for.
        self.seen, self.in_place, self.copies, self.log = set(), {}, [], []
        self.run()

    def unused_source(self):
        return self.random.choice([each for each in SOURCES if each not in self.strings.values()])

    def add(self):
        if len(self.strings) < 6:
            items = list(self.strings.items())
            key = next(each for each in "abcdefg" if each not in self.strings)
            items.insert(self.random.randint(0, len(items)), (key, self.unused_source()))
            self.strings = dict(items)

    def change(self):
        key = self.random.choice(list(self.strings))
        self.strings[key] = self.unused_source()
        self.in_place.pop(key, None)

    def remove(self):
        if len(self.strings) > 2:
            key = self.random.choice(list(self.strings))
            del self.strings[key]
            self.in_place.pop(key, None)

    def edit(self):
        self.run()
        key, text = self.random.choice(list(self.strings)), f"Von Hand {len(self.made_for):02}"
        old = self.kind.read(self.path, self.strings)[key]
        if self.path.read_text().count(old) == 1:
            self.kind.edit(self.path, old, text)
            self.made_for[text], self.in_place[key] = self.strings[key], text

    def msgmerge(self):
        if isinstance(self.kind, Gettext) and shutil.which("msgmerge"):
            template = self.desk.folder / self.kind.source
            template.write_text(self.kind.text(self.strings))
            previous = ["--previous"] * self.random.randint(0, 1)
            subprocess.run(["msgmerge", "-qU", "--backup=off", *previous, self.path, template], check=True)

    def restore(self):
        self.run()
        self.path.write_bytes(self.random.choice(self.copies))
        self.in_place.clear()

    def kill(self):
        """End a run just before one of its writes."""
        writes_left = [self.random.randint(0, 4)]

        def mortal(write):
            def wrapper(*arguments):
                writes_left[0] -= 1
                if writes_left[0] < 0:
                    raise KeyboardInterrupt
                return write(*arguments)

            return wrapper

        with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt, SyncMTError):
            patch.setattr(Path, "replace", mortal(Path.replace))
            patch.setattr(Record, "append", mortal(Record.append))
            self.desk.run(self.kind.source, self.kind.text(self.strings))

    def files(self):
        return {path.name: path.read_text() for path in self.desk.out.iterdir()}

    def run(self):
        before = self.files() if self.path.exists() else {}
        in_use = re.sub("#~.*", "", before.get(self.kind.target, ""))
        self.seen |= {text for text in self.made_for if text in in_use}
        try:
            self.desk.run(self.kind.source, self.kind.text(self.strings))
        except SyncMTError:
            # Lines that cannot be paired are refused, and someone goes back to the last good copy.
            assert isinstance(self.kind, Text) and self.files() == before and not self.in_place, self.log
            self.path.write_bytes(self.copies[-1])
            self.desk.run(self.kind.source)
        files, found = self.files(), self.kind.read(self.path, self.strings)
        assert all(any(text in each for each in files.values()) for text in self.seen), self.log
        assert {key: found[key] for key in self.in_place} == self.in_place, self.log
        recorded = {each[1:3]: each for each in Record(self.path).history("de") if each.status == "current"}
        for key, source in self.strings.items():
            if found[key] not in self.made_for:
                assert (found[key], recorded[source, found[key]].author) == (
                    f"de:{source.upper()}",
                    "machine",
                ), self.log
            elif source != self.made_for[found[key]]:
                assert not recorded[source, found[key]].reviewed, self.log
        self.copies.append(self.path.read_bytes())
        self.desk.run(self.kind.source)
        assert (self.files(), self.desk.pipeline.calls) == (files, []), self.log


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", [Json, JsonList, Text, LargeText, Table, LargeTable, Gettext])
def test_no_human_text_is_lost_or_passed_off_as_reviewed(desk, request, kind, seed):
    if kind in (LargeText, LargeTable):
        request.getfixturevalue("in_parts")
    team = Team(desk, kind(), seed)
    steps = ["add", "change", "change", "remove", "edit", "edit", "msgmerge", "restore", "kill", "run"]
    for step in [*team.random.choices(steps, k=STEPS), "run"]:
        team.log.append(step)
        getattr(team, step)()
