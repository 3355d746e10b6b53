import re

import pytest
from lxml import etree

from hf_syncmt.model.errors import SyncMTError


def version_1(*units, languages='source-language="en"'):
    body = "".join(f'\n<trans-unit id="{number}"{unit}</trans-unit>' for number, unit in enumerate(units))
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="app" {languages}><body>{body}</body></file></xliff>'
    )


VERSION_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="fr">
<file id="f"><unit id="1">
  <segment>
    <source>Un <pc id="1">gros <ph id="2"/></pc>
        chat</source>
  </segment>
  <ignorable><source> </source></ignorable>
</unit><group id="g" translate="no"><unit id="2"><segment><source>Marque</source></segment></unit></group>
</file></xliff>"""


def targets(desk, name):
    return re.findall("<target[^>]*>(.*?)</target>", desk.read(name))


def test_inline_tags_move_with_the_words(desk, fake):
    source = '<g id="1">Hi <x id="2"/></g> <bpt id="3">&lt;b&gt;</bpt>you<ept id="3">&lt;/b&gt;</ept>'
    fake.replies["<x0>Hi {x1}</x0> <x3>you</x3>"] = "<x3>du</x3> <x0>{x1} hallo</x0>"
    desk.run("app.xlf", version_1(f"><source>{source}</source><note>Why</note>"))
    assert (
        '</source><target state="needs-review-translation" state-qualifier="mt-suggestion">'
        '<bpt id="3">&lt;b&gt;</bpt>du<ept id="3">&lt;/b&gt;</ept> <g id="1"><x id="2"/> hallo</g>'
        "</target><note>Why</note>"
    ) in desk.read("app.de.xlf")
    assert 'target-language="de"' in desk.read("app.de.xlf")


def test_text_that_looks_like_markup_stays_text(desk):
    desk.run("app.xlf", version_1('><source>a &lt; b &amp; &lt;x0/&gt; <![CDATA[<i>]]><x id="1"/></source>'))
    assert targets(desk, "app.de.xlf") == ['de:A &lt; B &amp; &lt;x0/&gt; &lt;i&gt;<x id="1"/>']


@pytest.mark.parametrize("reply", ["a", "</x0>a<x0>", "<x0>a</x0></x0>", "<x0>\x00</x0>"])
def test_a_damaged_translation_is_left_out(desk, fake, reply):
    fake.replies["<x0>a</x0>"] = reply
    summary = desk.run("app.xlf", version_1('><source><g id="1">a</g></source>'))
    assert targets(desk, "app.de.xlf") == []
    assert "left untranslated" in summary.warnings[0].message


def test_version_2(desk, fake):
    desk.run("app.xlf", VERSION_2, to="pt_BR")
    assert fake.calls[0].source == "fr"
    assert targets(desk, "app.pt_BR.xlf") == ['pt_BR:UN <pc id="1">GROS <ph id="2"/></pc> CHAT']
    assert 'trgLang="pt-BR"' in desk.read("app.pt_BR.xlf")
    desk.edit("app.pt_BR.xlf", 'state="translated" subState="syncmt:needs-review"', 'state="final"')
    desk.edit("app.pt_BR.xlf", '<unit id="1">', '<unit id="1"><notes><note>Good</note></notes>')
    assert desk.run("app.xlf", to="pt_BR", retranslate=True).kept == 1
    assert '<segment state="final">' in desk.read("app.pt_BR.xlf")
    assert "<notes><note>Good</note></notes>" in desk.read("app.pt_BR.xlf")


def test_targets_and_approvals_stay_in_the_declared_language(desk, fake):
    content = version_1(
        ' approved="yes"><source>Open</source><target state="final">Abrir</target>'
        "<alt-trans><target>Abre</target></alt-trans>",
        '><source>Save</source><target state="new">Save</target>',
        ' translate="no"><source>Brand</source><target>Marca</target>',
        languages='source-language="en-US" target-language="es"',
    )
    desk.run("app.xlf", content, to="de,es")
    assert targets(desk, "app.es.xlf") == ["Abrir", "Abre", "es:SAVE", "Marca"]
    assert 'approved="yes"' in desk.read("app.es.xlf")
    assert targets(desk, "app.de.xlf") == ["de:OPEN", "de:SAVE"]
    assert "approved" not in desk.read("app.de.xlf")
    assert fake.calls[0].given == [{"es": "Abrir"}, {}]


def test_other_xml_is_refused(desk):
    with pytest.raises(SyncMTError, match="its root element is <html>"):
        desk.run("app.xlf", "<html/>")


def test_real_files_keep_their_sources_and_settle_after_one_run(desk, fake, shared):
    def sources(path):
        return [etree.tostring(each, with_tail=False) for each in etree.parse(path).iter("{*}source")]

    for path in (shared / "samples").glob("*.xlf"):
        summary = desk.run(path, to="de,be")
        assert summary.translated
        assert sources(summary.outputs["de"]) == sources(path)
        first = [output.read_bytes() for output in summary.outputs.values()]
        assert desk.run(path, to="de,be").reused == summary.translated
        assert [output.read_bytes() for output in summary.outputs.values()] == first
