import io
import re
import shutil
import subprocess

import pytest

from hf_syncmt.formats.base import Translation
from hf_syncmt.formats.registry import open_document

SYNTAX = re.compile(r"(</?\w[^<>]*>|\{\{?[^{}]*\}\}?|%(?:\(\w+\)|\d\$|#@\w+)?[-\d.,*]*[hl]*[a-zA-Z@])")


def shout(text):
    """A stand-in for a translation: capitals, but for tags and placeholders."""
    return "".join(part if at % 2 else part.upper() for at, part in enumerate(SYNTAX.split(text)))


class Folder:
    """Writes a source and a target, fills the target's gaps, and reads the result."""

    def __init__(self, path):
        self.path, self.replies, self.asked = path, {}, []

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.path / name

    def open(self, name, source=None, target=None, language="de", **options):
        path = self.path / name if source is None else self.put(name, source)
        self.source = open_document(path, **options)
        self.source.source_language = self.source.source_language or "en"
        self.output = self.path / language / path.name
        if target is not None:
            self.put(self.output, target)
        self.target, self.language = self.source.open_target(self.output), language
        self.units = {unit.key: unit for unit in self.source.units()}
        return self.target

    def write(self, edits):
        file = io.BytesIO()
        self.target.write(file, {self.language: edits})
        self.put(self.output, file.getvalue())
        self.target = self.source.open_target(self.output)
        return file.getvalue().decode(self.target.style.encoding)

    def compose(self, key):
        pieces = self.target.pieces(self.units[key], self.language)
        self.asked += pieces
        replies = [self.replies[piece] if piece in self.replies else shout(piece) for piece in pieces]
        return self.target.compose(self.units[key], self.language, replies)

    def fill(self, *arguments, warnings=(), **options):
        """Also checks that values come back as written, and that a rerun changes nothing."""
        found = self.open(*arguments, **options).found(self.language)
        edits = {
            key: unit.translation(self.language)
            or Translation(self.compose(key), by_machine=True, warnings=list(warnings))
            for key, unit in self.units.items()
            if key not in found and self.target.needs(unit, self.language)
        }
        text = self.write(edits)
        after = {key: each.value for key, each in self.target.found(self.language).items()}
        assert after.items() >= {key: each.value for key, each in (found | edits).items()}.items()
        assert self.write(self.target.found(self.language) if self.source.positional else {}) == text
        return text

    def problems(self, key, value):
        return self.target.problems(self.units[key], self.language, value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def run():
    """Run a format's real consumer, where it is installed."""

    def run_program(program, *arguments):
        found = shutil.which(program) or shutil.which(program, path="/usr/lib/qt6/bin")
        if not found:
            pytest.skip(f"needs {program}")
        result = subprocess.run([found, *arguments], capture_output=True, check=False)
        assert result.returncode == 0, result.stderr.decode()
        return (result.stdout + result.stderr).decode(errors="replace")

    return run_program


@pytest.fixture(scope="session")
def folder_class():
    """For property tests, each of whose examples needs a folder of its own."""
    return Folder
