import json

import pytest

from hf_syncmt.model.errors import SyncMTError


def translated(desk, text):
    summary = desk.run("en.json", json.dumps({"key": text}))
    return json.loads(desk.read("de.json"))["key"], [notice.message for notice in summary.warnings]


def test_only_strings_change(desk):
    desk.run("en.json", '{\n\t"z": {"a \\"b\\"": "Open", "n": 1.50},\n\t"a": [null, "é: {x}", true, ""]\n}\n')
    expected = '{\n\t"z": {"a \\"b\\"": "de:OPEN", "n": 1.50},\n\t"a": [null, "de:É: {x}", true, ""]\n}\n'
    assert desk.read("de.json") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "Got {n, plural, offset:1 =0 {none} one {# file} other {# of {total}}}.",
            "de:GOT {n, plural, offset:1 =0 {de:NONE} one {de:# FILE} other {de:# OF {total}}}.",
        ),
        (
            "{g, select, a {she {n, plural, other {# x}}} other {# they}}",
            "de:{g, select, a {de:SHE {n, plural, other {de:# X}}} other {de:# THEY}}",
        ),
        ("It''s '{'due'}' {d, date, short}", "de:IT'S '{'DUE'}' {d, date, short}"),
    ],
)
def test_icu_syntax_is_kept(desk, source, expected):
    assert translated(desk, source) == (expected, [])


def test_an_apostrophe_does_not_quote_an_argument(desk, fake):
    fake.replies = {"of {name}": "d'{name}", "of {x0}": "d'{x0}"}
    assert translated(desk, "of {name}")[0] == "d’{name}"
    assert translated(desk, "of {n, number}")[0] == "d’{n, number}"


@pytest.mark.parametrize("source", ["{n, plural, one {a} other {b}", "{n, plural, other {broken}}"])
def test_a_message_that_cannot_be_made_valid_keeps_its_source(desk, fake, source):
    fake.replies["broken"] = "ka}putt"
    text, warnings = translated(desk, source)
    assert text == source
    assert "ICU" in warnings[0]


def test_plural_forms_that_a_person_added_stay(desk):
    desk.run("en.json", '{\n  "n_one": "file",\n  "n_other": "files"\n}', to="ru")
    desk.edit("ru.json", "{", '{"n_few": "файла",')
    for _ in range(2):
        assert not desk.run("en.json", to="ru").warnings
        assert json.loads(desk.read("ru.json")) == {
            "n_one": "ru:FILE",
            "n_other": "ru:FILES",
            "n_few": "файла",
        }


def test_a_translation_made_before_any_run_is_a_persons(desk, fake):
    desk.out.mkdir()
    (desk.out / "de.json").write_text('{"b": "Sichern"}')
    desk.run("en.json", '{"a": "Open", "b": "Save"}', to="de,fr")
    assert json.loads(desk.read("de.json")) == {"a": "de:OPEN", "b": "Sichern"}
    assert fake.calls[0].given == [{}, {"de": "Sichern"}]


@pytest.mark.parametrize(
    ("content", "message"), [('{\n"a": }', "line 2: not JSON"), ('["\\ud83d"]', "surrogate")]
)
def test_bad_json_is_refused(desk, content, message):
    with pytest.raises(SyncMTError, match=message):
        desk.run("en.json", content)
