import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_syncmt.formats.base import Translation
from hf_syncmt.formats.json_tree import parse_json
from hf_syncmt.formats.messages import Damaged
from hf_syncmt.model.errors import SyncMTError


def translated(folder, text, language="de", name="en.json"):
    return json.loads(folder.fill(name, json.dumps({"key": text}), "", language))["key"]


def test_a_new_file_is_laid_out_as_its_source(folder):
    source = '{\n\t// menu\n\t"z": {"a \\"b\\"": "open", "n": 1.50},\n\t"a": [null, "é: {x}", true, ""],\n}\n'
    assert folder.fill("en.json", source) == source.replace("open", "OPEN").replace("é", "É")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_existing_file_keeps_all_that_it_has(folder, newline):
    source = json.dumps(
        {"a": "a", "b": "b", "day": "0", "g": {"x": "x", "y": "y"}, "h": {"z": "z"}}, indent=2
    )
    target = (
        '{\n    "own": 1.10,\n    "b": "Be", // mine\n    "day": 1,\n    "g": {\n        "x": "Ix"\n    }\n}'
    )
    expected = (
        '{\n    "a": "A",\n    "own": 1.10,\n    "b": "Be", // mine\n    "day": 1,\n    "g": {\n'
        '        "x": "Ix",\n'
        '        "y": "Y"\n    },\n    "h": {\n        "z": "Z"\n    }\n}'
    )
    assert folder.fill("en.json", source, target.replace("\n", newline)) == expected.replace("\n", newline)


@pytest.mark.parametrize(
    "target", ["{}", '{"a": null, "g": {}}', '{"a": "", "g": null}', '{"g": {"l": ["X"]}}']
)
def test_what_only_keeps_a_place_is_filled(folder, target):
    filled = folder.fill("en.json", '{"a": "a", "g": {"l": ["x", "y"]}}', target)
    assert json.loads(filled) == {"a": "A", "g": {"l": ["X", "Y"]}}


def test_removing_takes_the_comma_and_the_emptied_group(folder):
    folder.open("en.json", '{"a": "a"}', '{\n "a": "A",\n "g": {"b": "B"},\n "c": "C"\n}')
    assert folder.write({"g.b": None, "c": None}) == '{\n "a": "A"\n}'


def test_a_list_keeps_its_positions(folder):
    folder.open("en.json", '{"l": ["a", "b", "c"]}')
    assert folder.write({"l.1": Translation("B")}) == '{"l": ["a", "B", "c"]}'


def test_a_flat_target_serves_a_nested_source(folder):
    assert json.loads(folder.fill("en.json", '{"g": {"a": "a"}, "b": "b"}', '{"g.a": "Mine"}')) == {
        "g.a": "Mine",
        "b": "B",
    }


def test_of_two_values_with_one_key_the_last_counts(folder):
    assert folder.fill("en.json", '{"a": "old", "a": "new"}') == '{"a": "NEW"}'


def test_a_text_is_not_overwritten_by_a_group(folder):
    with pytest.raises(SyncMTError, match="nested differently"):
        folder.fill("en.json", '{"g": {"a": "a"}}', '{"g": "Mine"}')


TREES = st.recursive(
    st.text('ab"\\\né', min_size=1).map("x{}".format) | st.integers(),
    lambda inner: (
        st.dictionaries(st.sampled_from("abc"), inner, min_size=1) | st.lists(inner, min_size=1, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.sampled_from("abcd"), TREES, min_size=1),
    st.sets(st.sampled_from("abcd")),
    st.sampled_from([None, 2]),
)
def test_any_tree_is_completed(tmp_path_factory, folder_class, tree, kept, indent):
    def loud(node):
        if isinstance(node, dict):
            return {name: loud(each) for name, each in node.items()}
        return (
            [loud(each) for each in node]
            if isinstance(node, list)
            else node.upper()
            if isinstance(node, str)
            else node
        )

    target = {name: each for name, each in tree.items() if name in kept}
    folder = folder_class(tmp_path_factory.mktemp("tree"))
    filled = folder.fill("en.json", json.dumps(tree, indent=1), json.dumps(target, indent=indent))
    assert list(json.loads(filled).items()) == list((loud(tree) | target).items())


@pytest.mark.parametrize(
    ("language", "asked"),
    [
        ("ja", {"zero": "No files", "other": "5 files"}),
        ("ro", {"zero": "No files", "one": "1 file", "few": "5 files", "other": "21 files"}),
        (
            "ru",
            {"zero": "No files", "one": "1 file", "few": "3 files", "many": "5 files", "other": "3 files"},
        ),
    ],
)
def test_i18next_gets_every_category_that_the_language_has(folder, language, asked):
    source = {"n_zero": "No files", "n_one": "{{count}} file", "n_other": "{{count}} files"}
    filled = json.loads(folder.fill("en.json", json.dumps(source, indent=2), language=language))
    assert dict(zip((key[2:] for key in filled), folder.asked, strict=True)) == asked
    assert filled["n_other"] == "{{count}} FILES"


def test_a_persons_forms_stay_and_the_rest_join_them(folder):
    source = '{"n_one": "{{count}} row", "n_other": "{{count}} rows", "sex_other": "other"}'
    folder.replies = {"3 rows": "строки: 3", "5 rows": "5 строк"}
    assert json.loads(folder.fill("en.json", source, '{"n_one": "Моя", "n_other": "Мои"}', "ru")) == {
        "n_one": "Моя",
        "n_few": "строки: {{count}}",
        "n_many": "{{count}} строк",
        "n_other": "Мои",
        "sex_other": "OTHER",
    }


def test_only_a_form_for_one_number_may_leave_the_count_out(folder):
    folder.open("en.json", '{"n_one": "{{count}} file", "n_other": "{{count}} files", "hi": "Hi {{name}}"}')
    assert not folder.problems("n_one", "Eine Datei")
    assert folder.problems("n_other", "Dateien") == ["The translation lacks {{count}}."]
    assert "{{nom}}" in folder.problems("hi", "Salut {{nom}}")[1]


def test_a_sample_differs_from_the_texts_own_numbers(folder):
    folder.fill("en.json", '{"n_one": "{{count}} of 5", "n_other": "{{count}} of 5"}', language="ja")
    assert folder.asked == ["1 of 5"]


@pytest.mark.parametrize(
    ("source", "language", "expected"),
    [
        (
            "Got {n, plural, offset:1 =0 {none} one {# file} other {# of {total}}}.",
            "de",
            "GOT {n, plural, offset:1 =0 {NONE} one {# FILE} other {# OF {total}}}.",
        ),
        (
            "{n, plural, =1 {a file} other {# files}}",
            "ru",
            "{n, plural, =1 {A FILE} one {# FILES} few {# FILES} many {# FILES} other {# FILES}}",
        ),
        ("{n, plural, =1 {a file} other {# files}}", "de", "{n, plural, =1 {A FILE} other {# FILES}}"),
        ("{n,plural,one{{n} x}other{{n} xs}}", "ja", "{n,plural,other{{n} XS}}"),
        ("{n, selectordinal, one {#st} other {#th}}", "de", "{n, selectordinal, other {#TH}}"),
        ("{g, select, a {she} other {# they}}", "de", "{g, select, a {SHE} other {# THEY}}"),
        ("It''s '{'due'}' {d, date, short}", "de", "IT''S '{'DUE'}' {d, date, short}"),
        ("No file ''{0}''.", "de", "NO FILE ''{0}''."),
    ],
)
def test_icu_syntax_is_kept(folder, source, language, expected):
    assert translated(folder, source, language) == expected


def test_an_apostrophe_does_not_quote_an_argument(folder):
    folder.replies = {"of {name}": "d'{name}", "of {x0}": "d'{x0}", "“{a}”": "'{a}'"}
    assert translated(folder, "of {name}") == "d’{name}"
    assert translated(folder, "of {n, number}") == "d’{n, number}"
    assert translated(folder, "“{a}”") == "‘{a}’"


@pytest.mark.parametrize("source", ["{n, plural, one {a} other {b}", "{n, plural, other {broken}}"])
def test_a_message_that_cannot_be_made_valid_is_refused(folder, source):
    folder.replies["broken"] = "ka}putt"
    with pytest.raises(Damaged, match="ICU"):
        translated(folder, source)


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("{n, plural, one {{a}} few {{a}} many {{a}} other {{a}}}", ""),
        ("{n, plural, one {{a}} few {{a}} other {{a}}}", ""),
        ("{n, plural, one {{a}} other {{a}}}", "no branch for few, many"),
        ("{n} {b}", "{a} is missing. The argument {b} is not"),
        ("{n, plural, one {{a}}", "braces do not match"),
    ],
)
def test_problems_in_a_persons_message(folder, value, problem):
    folder.open("en.json", '{"key": "{n, plural, one {# {a}} other {# {a}s}}"}', language="ru")
    found = " ".join(folder.problems("key", value))
    assert problem in found if problem else not found


@pytest.mark.parametrize("name", ["app_en.arb", "app_en.json"])
def test_arb_copies_its_metadata_and_names_its_locale(folder, name):
    metadata = {"description": "Sum line", "placeholders": {"n": {"type": "int", "format": "compact"}}}
    source = {"@@locale": "en", "n": "{n, plural, =0{none} =1{a page} other{{n} pages}}", "@n": metadata}
    folder.open(name, json.dumps(source), language="pl")
    folder.target = folder.source.open_target(folder.path / "app_pl.arb")
    assert json.loads(folder.write({"n": Translation(folder.compose("n"))})) == {
        "@@locale": "pl",
        "n": "{n, plural, =0{NONE} =1{A PAGE} few{{n} PAGES} many{{n} PAGES} other{{n} PAGES}}",
        "@n": metadata,
    }


def test_a_webextension_changes_only_its_messages(folder):
    entry = {
        "message": "Read $link$ for $$5",
        "description": "Help",
        "placeholders": {"link": {"content": "a.html"}},
    }
    filled = folder.fill("strings.json", json.dumps({"help": entry}), '{"own": {"message": "Mine"}}')
    assert json.loads(filled) == {
        "help": entry | {"message": "READ $link$ FOR $$5"},
        "own": {"message": "Mine"},
    }
    assert folder.problems("help.message", "$LINK$") == []
    assert "$link$" in folder.problems("help.message", "Lies")[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"a": }', "line 2: not JSON"),
        ('{"a": "b" "c": "d"}', "a comma"),
        ('["\\ud83d"]', "surrogate"),
        ("[" * 2000 + "]" * 2000, "nested more than"),
        ("{} {}", "more after"),
    ],
)
def test_bad_json_is_refused(content, message):
    with pytest.raises(SyncMTError, match=message):
        parse_json(content, "t")


@pytest.mark.parametrize("argument", ["{user.name}", "{ name }", "{0, spellout}"])
def test_doubled_apostrophes_stay_doubled_round_any_argument(folder, argument):
    folder.replies = {"Open '{x0}'": "L'objet '{x0}'"}
    assert translated(folder, f"Open ''{argument}''") == f"L''objet ''{argument}''"
