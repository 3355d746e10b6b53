import io
import json
import sys

import pytest

from hf_syncmt.cli import printing
from hf_syncmt.cli.console import PlainConsole
from hf_syncmt.documents import requests


@pytest.fixture
def translate(command, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return command("translate", *arguments)

    return run


def test_piped_output_is_plain_and_unwrapped(translate):
    long = "[b] word" * 30
    assert translate(long, "", "--to", "de").out == f"de:{long.upper()}\n\n"
    assert translate("a\tb\nc").out == "de\tde:A\\tB\\nC\nja\tja:A\\tB\\nC\n"


def test_a_terminal_gets_a_table(translate, monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(printing, "out", PlainConsole(file=screen, markup=False, width=40))
    monkeypatch.setattr(printing, "is_on_screen", lambda: True)
    translate("[b]Open\x07")
    assert "│ ja │ ja:[B]OPEN\\x07 │" in screen.getvalue()


def test_only_the_starter_comes_with_a_note(translate):
    (note,) = translate("Open").err.splitlines()
    assert "--model facebook/m2m100_418M" in note
    assert translate("Open", "--model", "mine").err == ""


def test_a_given_translation_guides_and_comes_back(translate, fake):
    result = translate("Open", "--to", "fr", "--given", "es=A=b", "--format", "jsonl")
    assert json.loads(result.out) == {
        "translation": {"en": "Open", "es": "A=b", "fr": "fr:OPEN"},
        "warnings": {},
    }
    assert fake.calls[0].given == [{"es": "A=b"}]


def test_warnings_have_a_place_and_strict_makes_them_an_exit_code(translate, fake):
    fake.warnings["Save"] = "unsure"
    arguments = ["--input", "-", "--to", "de", "--format", "jsonl"]
    result = translate(*arguments, stdin=b"Open\nSave\n")
    assert result.code == 0
    assert "warning: stdin, line 2: de: unsure\n" in result.err
    assert [json.loads(line)["warnings"] for line in result.out.splitlines()] == [{}, {"de": ["unsure"]}]
    assert translate(*arguments, "--strict", stdin=b"Save\n").code == 3
    assert translate(*arguments, "--strict", stdin=b"Open\n").code == 0


@pytest.mark.parametrize(
    ("flags", "stdin", "expected"),
    [
        ([], "a\rb\r", "de:A\nde:B\n"),
        ([], "\ufeffa\r\n\n{b} c\u2028d", "de:A\n\nde:{b} C\u2028D\n"),
        (
            [],
            '{"translation": {"en": "a"}}\n',
            '{"translation": {"en": "a", "de": "de:A"}, "warnings": {}}\n',
        ),
        (["--input-format", "csv"], 'en;x\n"a\nb";1\n', 'en;x;de\n"a\nb";1;"de:A\nB"\n'),
    ],
)
def test_standard_input(translate, flags, stdin, expected):
    assert translate("--input", "-", "--to", "de", *flags, stdin=stdin.encode()).out == expected


@pytest.mark.parametrize("kind", ["txt", "tsv"])
def test_standard_input_is_read_a_window_at_a_time(translate, fake, monkeypatch, kind):
    positions = []
    monkeypatch.setattr(requests, "WINDOW_UNITS", 50)
    fake.before_call = lambda: positions.append(sys.stdin.buffer.tell() // 3)
    result = translate("--input", "-", "--input-format", kind, "--to", "de", stdin=b"en\n" * 150)
    assert len(result.out.splitlines()) == 150
    assert [position // 50 for position in positions] == [1, 2, 3]


@pytest.mark.parametrize(("arguments", "name"), [(["Open"], "text"), (["--input", "-"], "stdin")])
def test_output_lists_its_files_and_counts_the_work(translate, tmp_path, arguments, name):
    result = translate(*arguments, "--output", "out", stdin=b"Open\n")
    assert result.out.split() == [f"out/{name}.de.txt", f"out/{name}.ja.txt"]
    assert "2 translated, 0 reused" in result.err
    assert (tmp_path / "out" / f"{name}.ja.txt").read_text() == "ja:OPEN\n"
    assert "0 translated, 2 reused" in translate(*arguments, "--output", "out", stdin=b"Open\n").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either TEXT or --input"),
        ("a --input a.po", "either TEXT or --input"),
        ("--input missing.txt", "does not exist"),
        ("--input a.po", "add --output"),
        ("--input a.po --input-format docx", "no format named 'docx'"),
        ("--input a.po --output out --format jsonl", "keep the input's format"),
        ("--input a.po --output a.po", "must be a folder"),
        ("a b --given es=c", "one TEXT"),
        ("a --given es", "CODE=TEXT"),
        ("a --given ko=b", "'ko' is not available"),
        ("a --to ../de --output out", "is not available"),
        ("a --from fr --to fr", "is the source language"),
    ],
)
def test_bad_arguments_fail_before_any_work(translate, fake, tmp_path, arguments, message):
    (tmp_path / "a.po").write_text('msgid "a"\nmsgstr ""\n')
    result = translate(*arguments.split())
    assert (result.code, result.out, fake.calls) == (1, "", [])
    assert message in result.err
    assert not (tmp_path / "out").exists()
