import re
from types import SimpleNamespace

import pytest

from hf_syncmt.cli import options
from hf_syncmt.documents import models, parts, translate_file
from hf_syncmt.text.placeholders import find_placeholders
from hf_syncmt.translation.request import Result

LANGUAGES = ["de", "es", "fr", "ja", "nl", "pt_BR", "ro", "ru", "zh_CN", "be"]


class FakeTranslator:
    """Writes `de:` and the text in capitals, and keeps outer spaces and placeholders as the real one does."""

    def __init__(self):
        directions = {"en": ["de", "ja"], "fr": ["de"]}
        self.config = SimpleNamespace(languages=LANGUAGES, directions=directions, name_or_path="fake")
        self.translator, self.options = self, {}  # It stands in for a pipeline too.
        self.calls, self.replies, self.warnings = [], {}, {}
        self.before_call = lambda: None

    def translate(self, requests, **options):
        self.before_call()
        self.calls.append(
            SimpleNamespace(
                requests=requests,
                texts=[each.text for each in requests],
                source=requests[0].source,
                targets=sorted({code for each in requests for code in each.targets}),
                given=[dict(each.given) for each in requests],
            )
        )
        return [{code: self.result(each.text, code) for code in each.targets} for each in requests]

    def result(self, text, code):
        return Result(self.reply(text, code), (self.warnings[text],) if text in self.warnings else ())

    def reply(self, text, code):
        if text in self.replies:
            return self.replies[text]
        fixed = {at for each in find_placeholders(text) for at in range(each.start, each.end)}
        loud = "".join(letter if at in fixed else letter.upper() for at, letter in enumerate(text))
        return re.sub(r"(?=\S)", f"{code}:", loud, count=1)

    @property
    def texts(self):
        return [text for call in self.calls for text in call.texts]


class Desk:
    """A folder in which a test writes an input, translates it into `out`, and edits the results."""

    def __init__(self, folder, pipeline):
        self.folder, self.out, self.pipeline = folder, folder / "out", pipeline

    def run(self, name, content=None, to="de", **options):
        if content is not None:
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        self.pipeline.calls.clear()
        targets = to and to.split(",")
        return translate_file(
            self.folder / name, self.out, pipeline=self.pipeline, tgt_lang=targets, **options
        )

    def read(self, name):
        return (self.out / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        (self.out / name).write_bytes(self.read(name).replace(old, new, 1).encode())


@pytest.fixture
def fake():
    return FakeTranslator()


@pytest.fixture
def command(syncmt, fake, monkeypatch, tmp_path):
    """Runs `syncmt` in an empty folder, with the fake in place of every model."""
    monkeypatch.setattr(options, "open_translator", lambda *arguments: fake)
    monkeypatch.setattr(models, "STARTER", "fake")
    monkeypatch.chdir(tmp_path)
    return syncmt


@pytest.fixture
def in_parts(monkeypatch):
    """Every text and table counts as large."""
    monkeypatch.setattr(parts, "MAX_WHOLE_LINES", 0)
    monkeypatch.setattr(parts, "PART_SIZE", 2)


@pytest.fixture
def desk(tmp_path, fake):
    return Desk(tmp_path, fake)
