"""What docs/architecture.md and docs/api.md say about the package."""

import ast
import re
import sys
from collections import Counter
from importlib import import_module
from itertools import groupby
from pathlib import Path

import hf_syncmt
from hf_syncmt.model.batching import search_in_batches

PACKAGE = Path(hf_syncmt.__file__).parent
REFERENCE = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")


def test_no_class_name_is_used_twice():
    trees = (ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_catalogs_string_goes_straight_to_the_search(syncmt, tmp_path, monkeypatch):
    frames = []

    def spy(*arguments, **options):
        frame = sys._getframe(1)
        while (path := Path(frame.f_code.co_filename)) != PACKAGE / "cli/main.py":
            if path.is_relative_to(PACKAGE):
                frames.append(path.relative_to(PACKAGE).as_posix())
            frame = frame.f_back
        monkeypatch.undo()
        return search_in_batches(*arguments, **options)

    monkeypatch.setattr("hf_syncmt.translation.search.search_in_batches", spy)
    (tmp_path / "a.pot").write_text('msgid "Open"\nmsgstr ""\n')
    assert syncmt("translate", "-i", tmp_path / "a.pot", "--to", "de", "-o", tmp_path / "out").code == 0
    way = [*reversed(frames), "model/batching.py"]
    files = [name for name, _ in groupby(way)]
    assert len(way) <= 8, way
    assert len(files) == len(set(files)), way


def test_the_reference_has_every_public_name_and_its_examples_run():
    for name in hf_syncmt.__all__:
        assert re.search(rf"`{name}\b", REFERENCE) and getattr(hf_syncmt, name), name
    for module, name in re.findall(r"`(?:hf_syncmt\.)?([a-z]+\.[a-z_]+)\.(\w+)[`(]", REFERENCE):
        assert getattr(import_module(f"hf_syncmt.{module}"), name).__doc__, name
    for example in re.findall(r"```python\n(.*?)```", REFERENCE, re.DOTALL):
        exec(example, {})
