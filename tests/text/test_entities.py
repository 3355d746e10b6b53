import pytest

from hf_syncmt.text.reading import Reading


@pytest.mark.parametrize(
    ("text", "read", "kept"),
    [
        ("It&apos;s a caf&eacute;.", "It's a café.", []),
        ("It&#39;s John&#x2019;s, the students&rsquo; too", "It's John’s, the students’ too", []),
        ("Il va &agrave; l&apos;&eacute;cole", "Il va à l'école", []),
        ("&#1044;&#1072;", "Да", []),
        ("Trenn&shy;strich e&#8209;mail", "Trenn\xadstrich e\u2011mail", []),
        ("{name}&apos;s file", "{name}'s file", ["{name}"]),
        ("l&apos;<b>image</b>", "l'<b>image</b>", ["<b>", "</b>"]),
        ("Don&apos;t say &apos;no&apos;", "Don't say &apos;no&apos;", ["&apos;", "&apos;"]),
        ("&lsquo;Open&rsquo; 5&nbsp;km", None, ["&lsquo;", "&rsquo;", "&nbsp;"]),
        ("R&amp;D &lt;b&gt; &quot;x&quot;", None, ["&amp;", "&lt;", "&gt;", "&quot;", "&quot;"]),
        ("&brandName; &notin2; %&#115;", None, ["&brandName;", "&notin2;", "&#115;"]),
        ("Type &eacute; for é", None, ["&eacute;"]),
        ("<a title='it&apos;s'> `caf&eacute;`", None, ["<a title='it&apos;s'>", "`caf&eacute;`"]),
    ],
)
def test_only_the_entities_in_words_are_read_as_text(text, read, kept):
    passage = Reading(text).passage
    assert passage.text == (read or text)
    assert [passage.text[found.start : found.end] for found in passage.placeholders] == kept


def test_a_translation_escapes_what_its_source_does_but_not_in_placeholders():
    reading = Reading("It&#39;s the <a id='x'>caf&eacute;</a>")
    assert (
        reading.write("C'est <a id='x'>l'été</a> à", "fr")
        == "C&#39;est <a id='x'>l&#39;&eacute;t&eacute;</a> à"
    )


def test_a_character_that_the_source_also_writes_plainly_is_not_escaped():
    assert Reading("It's Ann&apos;s").write("C'est", "fr") == "C'est"
