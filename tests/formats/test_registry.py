import pytest

from hf_syncmt.formats.registry import open_document
from hf_syncmt.model.errors import SyncMTError

QT = '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1"/>'


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("app.ts", QT, "ts"),
        ("app.xml", '<!-- a --><xliff version="1.2"/>', "xliff"),
        ("test.en", "Yes\tJa\n<b>Hi</b>", "txt"),
        ("notes.txt", "No\tJa\n", "txt"),
        ("README", "[1] Prose.\n{name} too.", "txt"),
        ("sheet.txt", "English\tGerman\nOpen\t", "csv"),
        ("messages", '# Note\nmsgid "a"\nmsgstr ""', "po"),
        ("film.txt", "1\n00:00:01,000 --> 00:00:02,000\nHi", "srt"),
        ("en.txt", '{\n  "a": "b"\n}', "json"),
        ("en.json", '{"error": {"message": "a", "description": "b"}}', "json"),
        ("messages.json", '{"error": {"message": "a", "description": "b"}}', "webextension"),
    ],
)
def test_the_name_and_the_beginning_give_the_format(folder, name, content, kind):
    assert open_document(folder.put(name, content)).name == kind


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app.ts", "export default {}"),
        ("a.cs", "using System;"),
        ("a.md", "# A"),
        ("a.xml", "<a/>"),
        ("a.txt", "<?xml ?><a/>"),
    ],
)
def test_other_structured_files_are_refused_without_harmful_advice(folder, name, content):
    with pytest.raises(SyncMTError, match="not in a format") as refusal:
        open_document(folder.put(name, content))
    assert "--input-format" not in str(refusal.value)


def test_a_suffix_that_is_the_source_language_is_prose(folder):
    assert open_document(folder.put("test.cs", "Ahoj"), source_language="cs").name == "txt"


def test_an_endless_cue_is_refused(folder):
    with pytest.raises(SyncMTError, match="more than 100 lines"):
        open_document(folder.put("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n" + "a\n" * 1500))
