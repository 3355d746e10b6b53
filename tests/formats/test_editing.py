"""Whatever the format, edits set what they name and leave the rest."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_syncmt.formats.base import Translation

NAMES = "abcd"
LAYOUTS = {
    "a.json": ("{{{}\n}}", '\n  "{0}": "{0} x"', ","),
    "a.yml": ("en:\n  group:{}\n", "\n    # On {0}\n    {0}: {0} x", ""),
    "b.yml": ("en:\n  list:{}\n", "\n  - name: {0} x\n    size: 1", ""),
    "a.properties": ("{}", "# On {0}\n{0} = {0} x\n", ""),
    "a.strings": ("{}", '/* On {0} */\n"{0}" = "{0} x";\n', "\n"),
    "a.xml": ("<resources>{}\n</resources>", '\n  <string name="{0}">{0} x</string>', ""),
    "a.pot": ("{}", 'msgid "{0} x"\nmsgstr ""\n', "\n"),
    "a.ts": ("<TS><context>{}</context></TS>", "\n<message><source>{0} x</source></message>", ""),
    "a.xlf": ("<xliff><file>{}</file></xliff>", '\n<trans-unit id="{0}"><source>x</source></trans-unit>', ""),
    "a.xcstrings": ('{{"sourceLanguage": "en", "strings": {{{}}}}}', '"{0} x": {{}}', ","),
    "a.csv": ("key,en\n{}", "{0},x\n", ""),
    "a.jsonl": ("{}", '{{"id": "{0}", "en": "x"}}\n', ""),
}
TEXTS = st.lists(st.sampled_from([*"\"'\\\n\t #:=,&<>@-*é😀\u2028", "*/", "no", "]]>"]), max_size=4).map(
    lambda parts: "".join(parts[:2]) + "x" + "".join(parts[2:])
)
RUNS = st.tuples(
    st.sets(st.sampled_from(NAMES), min_size=1), st.lists(st.none() | TEXTS, max_size=4), st.booleans()
)


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=15, derandomize=True, deadline=None)
@given(runs=st.lists(RUNS, min_size=2, max_size=3))
def test_edits_set_what_they_name_and_leave_the_rest(tmp_path_factory, folder_class, name, runs):
    folder, (whole, entry, separator) = folder_class(tmp_path_factory.mktemp("edits")), LAYOUTS[name]
    for names, replies, uses_crlf in runs:
        target = folder.open(name, whole.format(separator.join(map(entry.format, sorted(names)))))
        expected, edits = {key: each.value for key, each in target.found("de").items()}, {}
        for (key, unit), reply in zip(folder.units.items(), replies, strict=False):
            if reply is None and name != "b.yml":  # A list's item would get the source's text.
                edits[key] = None
                expected.pop(key, None)
            elif reply:
                expected[key] = target.compose(unit, "de", [reply])
                edits[key] = Translation(expected[key], by_machine=True, warnings=[json.dumps(reply)])
        text = folder.write(edits)
        found = {key: each.value for key, each in folder.target.found("de").items()}
        assert found.items() >= expected.items() if name == "b.yml" else found == expected
        assert folder.write({}) == text
        if uses_crlf:
            folder.put(folder.output, text.replace("\r\n", "\n").replace("\n", "\r\n"))


@pytest.mark.parametrize(
    ("name", "source", "target", "expected"),
    [
        ("a.properties", "b=b", "# Menus\na=A\nb=B\n", "# Menus\nb=B\n"),
        ("a.json", '{"b": "b"}', '{\n "b": "B",\n // Ask Jo\n "a": "A"\n}', '{\n "b": "B"\n // Ask Jo\n}'),
        ("a.strings", '"b" = "b";', '"b" = "B";\n\n/* On a */\n"a" = "A";\n', '"b" = "B";\n'),
    ],
)
def test_comments_outlast_a_removed_entry_unless_they_are_part_of_it(folder, name, source, target, expected):
    folder.open(name, source, target)
    assert folder.write({"a": None}) == expected


def test_a_target_may_vary_what_the_source_does_not(folder):
    target = "ru:\n  a:\n    one: x\n    other: y\n  b: z\n"
    assert folder.fill("en.yml", "en:\n  a: a\n  b: {one: b, other: c}\n", target, "ru") == target


def test_a_removed_text_makes_room_for_a_group(folder):
    folder.open("en.json", '{"a": {"b": "b"}}', '{"a": "A"}')
    assert folder.write({"a": None, "a.b": Translation("B")}) == '{"a": {"b": "B"}}'


def test_a_source_on_one_line_adds_whole_lines(folder):
    assert (
        folder.fill("en.yml", "en:\n  g: {a: a, b: b}\n", "de:\n  g:\n    a: A\n")
        == "de:\n  g:\n    a: A\n    b: B\n"
    )
