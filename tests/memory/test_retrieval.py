import pytest

from hf_syncmt.memory import Memory, MemoryEntry
from hf_syncmt.memory.retrieval import near_matches, same_words
from hf_syncmt.model.errors import SyncMTError


def sources(memory, text, *targets):
    found = near_matches(memory.indexes("en"), text, targets)
    return [[group[0].source for group in found[target]] for target in targets]


def german(*texts):
    return [{"en": text, "de": text.upper()} for text in texts]


def test_the_matches_cover_different_words_rather_than_repeat_the_closest():
    tracks = [f"Delete the selected track {word}" for word in ("now", "here", "again", "too", "first")]
    (found,) = sources(Memory(german(*tracks, "Playlist", "Quit")), "Delete the selected playlist", "de")
    assert found[:2] == [tracks[0], "Playlist"]
    assert "Quit" not in found


def test_each_language_gets_rows_that_it_has_from_every_part_of_the_memory():
    french = Memory([MemoryEntry("Open a file", "fr-FR", "Ouvrir un fichier")])
    memory = Memory(german("Open the file"), french)
    assert sources(memory, "Open this file", "de", "fr", "ja") == [["Open the file"], ["Open a file"], []]


def test_a_long_row_is_found_among_many_shorter_ones_with_its_words():
    words = ["save", "every", "open", "file", "before", "closing"]
    noise = [f"{word} x{number}" for word in words for number in range(150)]
    assert sources(Memory(german(*noise, " ".join(words))), " ".join(words[:-1]), "de")[0][0] == " ".join(
        words
    )


def test_unspaced_sources_are_found_by_their_characters():
    indexes = Memory([{"zh": "打开文件", "de": "a"}, {"zh": "关闭窗口", "de": "b"}]).indexes("zh")
    assert [group[0].source for group in near_matches(indexes, "打开这个文件", ("de",))["de"]] == ["打开文件"]


def test_one_region_never_serves_another():
    indexes = Memory([{"en": "File", "pt_PT": "Ficheiro"}]).indexes("en")
    assert list(same_words(indexes, "File", ["pt_BR", "pt"])) == ["pt"]


@pytest.mark.parametrize("text", ["", "%s", "???"])
def test_a_text_without_words_has_no_near_match(text):
    assert sources(Memory(german("Open %s", "%d")), text, "de") == [[]]


def test_rows_can_be_left_out():
    memory = Memory(german("Open file", "Open file…"))
    assert sources(memory.without([" Open  file"], "en"), "Open file", "de") == [["Open file…"]]
    assert memory.without(["Open file", "Open file…"], "en").indexes("en") == []


@pytest.mark.parametrize(
    ("source", "message"),
    [(5, "not int"), ({"en": "a"}, "not dict"), ([5], "not 5"), ([{"de": "a", "fr": "b"}], "a text in en")],
)
def test_what_is_no_memory_is_refused(source, message):
    with pytest.raises(SyncMTError, match=message):
        Memory(source).indexes("en")


PO = """msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"

msgctxt "verb"
msgid "Open"
msgstr "Öffnen"

msgctxt "status"
msgid "Open"
msgstr "Offen"

#, fuzzy
msgid "Close"
msgstr "Nah"
"""


def test_files_keep_their_contexts_and_disagreements_but_no_fuzzy_entry(tmp_path):
    (path := tmp_path / "de.po").write_text(PO, encoding="utf-8")
    indexes = Memory(path).indexes("en")
    found = same_words(indexes, "Open", ["de"])["de"]
    assert [(entry.context, entry.translation) for entry in found] == [
        ("verb", "Öffnen"),
        ("status", "Offen"),
    ]
    assert same_words(indexes, "Close", ["de"]) == {}


def test_files_are_indexed_again_only_when_their_contents_change(tmp_path, monkeypatch):
    def translation():
        return same_words(Memory(path).indexes("en"), "File", ["de"])["de"][0].translation

    path = tmp_path / "memory.tsv"
    for text in ("Datei", "Akten"):
        path.write_text(f"en\tde\nFile\t{text}\n")
        assert translation() == text
    monkeypatch.setattr("hf_syncmt.corpus.pairs.reviewed_pairs", None)
    assert translation() == "Akten"


def test_files_without_a_translation_from_the_source_are_refused(tmp_path):
    (path := tmp_path / "memory.tsv").write_text("fr\tde\nFichier\tDatei\n")
    with pytest.raises(SyncMTError, match="has no approved translation from en"):
        Memory(path).indexes("en")


def test_a_file_in_a_legacy_encoding_is_read_once_that_is_named(tmp_path):
    (tmp_path / "old.csv").write_text("en,de\nOpen,Öffnen\n", encoding="cp1252")
    with pytest.raises(SyncMTError, match="--encoding"):
        Memory(tmp_path / "old.csv").indexes("en")
    (index,) = Memory(tmp_path / "old.csv", encoding="cp1252").indexes("en")
    assert [row[:2] for row in index] == [["Open", {"de": "Öffnen"}]]
