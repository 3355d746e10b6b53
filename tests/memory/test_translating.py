from functools import cache

import pytest
import torch

from hf_syncmt.loading import load_translator
from hf_syncmt.memory import Match, Memory, MemoryEntry
from hf_syncmt.memory.datastore import gathered_products, products_by_copy
from hf_syncmt.text.glossary import Glossary
from hf_syncmt.text.syntax import Syntax
from hf_syncmt.translation.near_matches import NearMatch
from hf_syncmt.translation.request import Request
from hf_syncmt.translation.translator import Translator
from tests.fake_device import DEVICE, FakeDevice
from tests.tiny import ROWS, tiny_model, tiny_tokenizer


@cache
def translator(precision="fp32"):
    """The starter, since the states of a model with random weights all look alike."""
    return load_translator(precision=precision)


def german(text, *entries, **fields):
    memory = Memory([MemoryEntry(source, "de", *rest) for source, *rest in entries])
    return translator().translate([Request(text, "en", ("de",), memory=memory, **fields)])[0]["de"]


def is_exact(result):
    return bool(result.match) and result.match.origin == "exact"


@pytest.mark.parametrize(
    ("source", "translation", "text", "expected"),
    [
        ("Cancel", "Abbrechen", "Cancel", "Abbrechen"),
        ("Cancel", "Abbrechen", " Cancel\n", " Abbrechen\n"),
        ("Cafe\u0301", "Kaffee", "Café", "Kaffee"),
        ("Copy {a} to {b}", "Nach {b} {a} kopieren", "Copy %2 to %1", "Nach %1 %2 kopieren"),
        ("Copy {a} to {b}", "{a} nach {b} kopieren", "Copy %s to %d", "%s nach %d kopieren"),
        ("Copy %s to %d", "Nach %2$d %1$s kopieren", "Copy %s to %d", "Nach %2$d %1$s kopieren"),
        ("Open <b>it</b>", "<b>Es</b> öffnen", "Open <i>it</i>", "<i>Es</i> öffnen"),
    ],
)
def test_an_exact_match_is_reused_with_the_placeholders_of_the_text(source, translation, text, expected):
    result = german(text, (source, translation))
    assert (result.text, result.match) == (expected, Match("exact", source, translation, 1.0, "", False))


@pytest.mark.parametrize(
    ("source", "translation", "text"),
    [
        ("Cancel", "Abbrechen", "Cancel…"),
        ("Wait 5 seconds", "5 Sekunden warten", "Wait 6 seconds"),
        ("Open %s", "Öffnen", "Open %s"),
        ("Copy {a} to {b}", "Nach {b} {a} kopieren", "Copy %s to %d"),
        ("Open {a}it{b}", "{b}Es{a} öffnen", "Open <i>it</i>"),
    ],
)
def test_what_would_be_wrong_or_break_a_program_is_not_reused(source, translation, text):
    assert not is_exact(german(text, (source, translation)))


def test_the_glossary_and_a_given_translation_come_before_the_memory():
    entry = ("Open the file", "Akte öffnen")
    assert "Datei" in german(entry[0], entry, glossary=Glossary({"file": {"de": "Datei"}})).text
    assert "file" in german(entry[0], entry, syntax=Syntax(keep=("file",))).text
    given = german(entry[0], entry, given={"de": "Auf"})
    assert (given.text, given.match) == ("Auf", None)


OPEN = [("Open", "Öffnen", "verb"), ("Open", "Offen", "status"), ("Open", "Auf", "", "door.open")]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"context": "verb"}, "Öffnen"),
        ({"context": "status", "key": "x"}, "Offen"),
        ({"key": "door.open"}, "Auf"),
    ],
)
def test_the_context_decides_between_approved_translations(fields, expected):
    result = german("Open", *OPEN, **fields)
    assert (result.text, result.match.needs_review, result.warnings) == (expected, False, ())


def test_without_a_context_the_model_chooses_and_says_so():
    result = german(
        "Save the file", ("Save the file", "Gurke zwölf", "a"), ("Save the file", "Datei speichern", "b")
    )
    assert (result.text, result.match.context, result.match.needs_review) == ("Datei speichern", "b", True)
    assert list(map(str, result.warnings)) == ["memory conflict: the memory also has 'Gurke zwölf'"]


def test_a_match_from_another_context_needs_review():
    assert german("Open", OPEN[0], context="menu").match == Match(
        "exact", "Open", "Öffnen", 1.0, "verb", True
    )
    assert german("Open", OPEN[2], key="window.open").match.needs_review
    assert not german("Open", ("Open", "Auf"), key="window.open").match.needs_review


def test_an_exact_match_in_one_language_is_given_to_the_others():
    text, french = ROWS[0]["en"], {"fr": ROWS[0]["fr"]}
    alone, given, remembered = Translator(tiny_model().for_inference("fp32"), tiny_tokenizer()).translate(
        Request(text, "en", ("de", "ja"), **fields)
        for fields in ({}, {"given": french}, {"memory": Memory([{"en": text, **french}])})
    )
    assert remembered == given != alone


@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_a_changed_text_keeps_the_translation_of_its_unchanged_sentence(precision):
    old = {code: f"{ROWS[0][code]} {ROWS[2][code]}" for code in ("en", "de", "fr")}
    request = Request(f"{ROWS[0]['en']} Print it.", "en", ("fr", "ja", "de"), memory=Memory([old]))
    (results,) = translator(precision).translate([request])
    for code in ("de", "fr"):
        assert results[code].text.startswith(ROWS[0][code])
        assert results[code].match == Match("guided", old["en"], old[code], 0.679, "", True)
    assert results["ja"].match is None


def test_requests_in_one_batch_keep_to_their_own_memories():
    memories = [Memory([{"en": "Open it. Now.", "de": f"{text} Jetzt."}]) for text in ("Datei.", "Fenster.")]
    requests = [Request("Open it.", "en", ("de",), memory=memory) for memory in (*memories, None)]
    together = translator().translate(requests)
    assert [results["de"].text for results in together[:2]] == ["Datei.", "Fenster."]
    assert together == [translator().translate([request])[0] for request in requests]


def test_two_regions_of_one_language_keep_to_their_own_translations():
    memory = Memory([{"en": "Open it. Now.", "de_AT": "Datei. Jetzt.", "de_CH": "Fenster. Jetzt."}])
    (results,) = translator().translate([Request("Open it.", "en", ("de_AT", "de_CH"), memory=memory)])
    assert [result.text for result in results.values()] == ["Datei.", "Fenster."]


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("Disable colour sync", "Farbabgleich einschalten", True),
        ("Disable colour sync", "Farbabgleich", True),
        ("Enable sync", "Farbabgleich einschalten.", True),
        ("Disable colour sync", "Farbabgleich ausschalten", False),
        ("Enable the color sync…", "Farbabgleich einschalten…", False),
        ("Colour sync", "Farbabgleich", False),
    ],
)
def test_a_translation_that_hides_a_change_of_words_was_dragged(text, translation, expected):
    match = NearMatch(None, "Enable colour sync", "Farbabgleich einschalten", None)
    assert match.dragged(text, translation) == expected


def test_a_match_that_dragged_is_set_aside(monkeypatch):
    monkeypatch.setattr("hf_syncmt.memory.datastore.EVEN_COSINE", 0)
    monkeypatch.setattr("hf_syncmt.memory.datastore.CAUTION", 0)
    assert german("Open a file", ("Open the file", "Datei")).text == "Datei"
    assert german("Open the pile", ("Open the file", "Datei")) == german("Open the pile")


def test_another_device_is_guided_as_the_cpu_is(monkeypatch):
    monkeypatch.setattr("hf_syncmt.memory.datastore.EVEN_COSINE", 0)

    def translate(device, memory):
        engine = tiny_model().for_inference("fp32", device=torch.device(device))
        request = Request("Is it open, or in a window?", "en", ("de", "ja"), memory=memory)
        (results,) = Translator(engine, tiny_tokenizer(), num_beams=2, max_new_tokens=8).translate([request])
        return [result.text for result in results.values()]

    expected = translate("cpu", Memory(ROWS))
    with FakeDevice():
        found = translate(DEVICE, Memory(ROWS))
    assert found == expected != translate("cpu", None)


def test_the_products_are_the_same_on_every_device():
    torch.manual_seed(0)
    keys, queries = torch.randint(-127, 128, (9, 40), dtype=torch.int8), torch.randn(3, 40)
    slots = torch.tensor([[8, 0, 3], [2, -1, -1], [-1, -1, -1]])
    torch.testing.assert_close(
        gathered_products(keys, slots, queries), products_by_copy(keys, slots, queries), atol=1e-3, rtol=1e-5
    )
