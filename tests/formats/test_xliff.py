import re

import pytest
from lxml import etree

from hf_syncmt.formats.base import Translation
from hf_syncmt.formats.messages import Damaged
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.kinds import Role
from hf_syncmt.text.placeholders import find_placeholders


def version_1(*units, languages='source-language="en"'):
    body = "".join(f'\n<trans-unit id="{number}"{unit}</trans-unit>' for number, unit in enumerate(units))
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="app" {languages}><body>{body}</body></file></xliff>'
    )


def version_2(source, unit=""):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">\n<file id="f">'
        f'<unit id="1"{unit}>\n  <segment>\n    <source>{source}</source>\n  </segment>\n'
        "  <ignorable><source> </source></ignorable>\n</unit></file></xliff>"
    )


def targets(text):
    return re.findall("<target[^>]*>(.*?)</target>", text)


def test_inline_tags_move_with_the_words(folder):
    source = '<g id="1">Hi <x id="2"/></g> <bpt id="3">&lt;b&gt;</bpt>you<ept id="3">&lt;/b&gt;</ept>'
    folder.replies["<x0>Hi {x1}</x0> <x3>you</x3>"] = "<x3>du</x3> <x0>{x1} hallo</x0>"
    text = folder.fill("app.xlf", version_1(f"><source>{source}</source><note>Why</note>"), warnings=["Odd"])
    assert (
        '</source><target state="needs-review-translation" state-qualifier="mt-suggestion">'
        '<bpt id="3">&lt;b&gt;</bpt>du<ept id="3">&lt;/b&gt;</ept> <g id="1"><x id="2"/> hallo</g>'
        "</target><note>Why</note><note>syncmt: Odd</note>"
    ) in text
    assert 'target-language="de"' in text
    assert "Odd" not in folder.write(folder.target.found("de"))


def test_text_that_looks_like_markup_stays_text(folder):
    text = folder.fill(
        "a.xlf", version_1('><source>a &lt; b &amp; &lt;x0/&gt; <![CDATA[<i>]]><x id="1"/></source>')
    )
    assert targets(text) == ['A &lt; B &amp; &lt;x0/&gt; &lt;i&gt;<x id="1"/>']


@pytest.mark.parametrize("reply", ["a", "</x0>a<x0>", "<x0>a</x0></x0>", "<x0>\x00</x0>"])
def test_a_damaged_translation_is_refused(folder, reply):
    folder.replies["<x0>a</x0>"] = reply
    with pytest.raises(Damaged):
        folder.fill("app.xlf", version_1('><source><g id="1">a</g></source>'))


def test_version_2(folder):
    source = version_2('A <pc id="1">big <ph id="2"/></pc>\n        cat')
    expected = source.replace('"en"', '"en" trgLang="pt-BR"').replace(
        "<segment>", '<segment state="translated" subState="syncmt:needs-review">'
    )
    expected = expected.replace(
        "cat</source>", 'cat</source>\n    <target>A <pc id="1">BIG <ph id="2"/></pc> CAT</target>'
    )
    assert folder.fill("app.xlf", source, language="pt_BR") == expected
    assert not folder.target.found("pt_BR")["f 1"].reviewed


@pytest.mark.parametrize(
    ("source", "unit", "asked", "target"),
    [
        (
            'a <sm id="m" translate="no"/>b<em startRef="m"/>',
            "",
            "a <x0>{x1}</x0>",
            'A <sm id="m" translate="no"/>b<em startRef="m"/>',
        ),
        (
            'a <mrk id="m" translate="yes">b</mrk>',
            ' translate="no"',
            "<x0>b</x0>",
            'a <mrk id="m" translate="yes">B</mrk>',
        ),
        ('a <mrk id="m" translate="no">b</mrk>', "", "a {x0}", 'A <mrk id="m" translate="no">b</mrk>'),
    ],
)
def test_markers_say_what_is_translated(folder, source, unit, asked, target):
    assert targets(folder.fill("app.xlf", version_2(source, unit))) == [target]
    assert folder.asked == [asked]


NO, YES, END = '<sm id="m" translate="no"/>', '<sm id="m" translate="yes"/>', '<em startRef="m"/>'
NEXT = "</source></segment><segment><source>"


@pytest.mark.parametrize(
    ("source", "unit", "expected"),
    [
        (f"a {NO}b{NEXT}c{NEXT}d{END} e", "", [f"A {NO}b", "c", f"d{END} E"]),
        (f"a {YES}b{NEXT}c{END} d{NEXT}e", ' translate="no"', [f"a {YES}B", f"C{END} d"]),
        (f'<pc id="1">a {NO}b</pc> c{END} d', "", [f'<pc id="1">A {NO}b</pc> c{END} D']),
        (f'a {NO}b <pc id="1">c{END} d</pc> e', "", [f'A {NO}b <pc id="1">c{END} D</pc> E']),
    ],
)
def test_a_marker_applies_up_to_its_end_wherever_that_is(folder, source, unit, expected):
    assert targets(folder.fill("app.xlf", version_2(source, unit))) == expected


def test_protected_text_gains_no_space(folder):
    source = 'a <mrk id="m" translate="no">b-<mrk id="n" translate="yes">c</mrk></mrk>'
    folder.replies["a <x0>{x1}<x2>c</x2></x0>"] = "A <x0>{x1} <x2>c</x2></x0>"
    assert targets(folder.fill("app.xlf", version_2(source))) == ["A" + source[1:]]


def test_codes_that_cannot_be_reordered_keep_their_order(folder):
    first, second = '<pc canReorder="firstNo" id="1">a <ph id="3"/></pc>', '<ph canReorder="no" id="2"/>'
    source = f'{first} {second} <ph id="4"/>'
    assert targets(folder.fill("app.xlf", version_2(source))) == [source.replace(">a", ">A")]
    # The search writes such fields in their order.
    assert folder.asked == ["{:x0}a {x1}{:x2} {:x3} {x4}"]
    assert [each.role for each in find_placeholders("{:x0}")] == [Role.ORDERED]
    for reply in ("{:x3} {:x0}a {x1}{:x2} {x4}", "{:x0}a {x1}{:x2} {x4} {:x3}"):
        with pytest.raises(Damaged, match="canReorder"):
            folder.target.compose(folder.units["f 1"], "de", [reply])


def test_targets_and_approvals_stay_in_the_declared_language(folder):
    content = version_1(
        ' approved="yes"><source>Open</source><target state="final">Abrir</target>'
        "<alt-trans><target>Abre</target></alt-trans>",
        '><source>Save</source><target state="new">Save</target>',
        ' translate="no"><source>Brand</source><target>Marca</target>',
        languages='source-language="en-US" target-language="es"',
    )
    spanish, german = (folder.fill("app.xlf", content, language=code) for code in ("es", "de"))
    assert (targets(spanish), 'approved="yes"' in spanish) == (["Abrir", "Abre", "SAVE", "Marca"], True)
    assert (targets(german), "approved" in german) == (["OPEN", "SAVE"], False)


def test_a_target_follows_its_source_and_keeps_a_reviewers_work(folder):
    target = version_1(
        " approved='yes'><source>Show</source><target>Zeigen</target><note>Mine</note>",
        languages='source-language="en" target-language="de"',
    )
    found = folder.open("a.xlf", version_1("><source>Hide</source>", "><source>New</source>"), target).found(
        "de"
    )
    assert (found["app 0"].source, found["app 0"].reviewed) == ("Show", True)
    assert (
        '<trans-unit id="0"><source>Hide</source><target state="needs-review-translation">Zeigen</target>'
        '<note>Mine</note></trans-unit>\n<trans-unit id="1"><source>New</source></trans-unit>'
    ) in folder.write({"app 0": Translation("Zeigen", source="Show")})


def test_other_xml_is_refused(folder):
    with pytest.raises(SyncMTError, match="its root element is <html>"):
        folder.open("app.xlf", "<html/>")


def test_real_files_keep_their_sources(folder, shared):
    def sources(path):
        return [
            etree.tostring(each, with_tail=False)
            for each in etree.parse(path).iter("{*}source")
            if "alt-trans" not in each.getparent().tag
        ]

    for path in (shared / "samples").glob("*.xlf"):
        assert targets(folder.fill(path))
        assert sources(folder.output) == sources(path)
