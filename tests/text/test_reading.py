import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt.text.checks import broken_placeholders
from hf_syncmt.text.reading import Reading
from hf_syncmt.text.syntax import read_syntax


@pytest.mark.parametrize(
    ("text", "hints", "read"),
    [
        ("&File", "", "File"),
        ("Save &As...", "", "Save As..."),
        ("E&xit %s", "", "Exit %s"),
        ("&amp;File", "", "File"),
        ("Pre_ferences", "", "Preferences"),
        ("Show _hidden files", "", "Show hidden files"),
        ("Select a_ll", "", "Select all"),
        ("_OK", "", "OK"),
        ("~Save", "", "Save"),
        ("ファイル(&F)...", "", "ファイル..."),
        ("&Find && Replace", "", "Find & Replace"),
        ("Show pre_view", "accelerator:_", "Show preview"),
        ("O&K", "accelerator:&", "OK"),
        ("Drag && Drop", "accelerator:&", "Drag & Drop"),
        ("_Open max_file_size", "accelerator:_", "Open max_file_size"),
        ("_File", "accelerator:&", None),
        ("&File", "android", None),
        ("Our R&D and Q&A", "accelerator:&", None),
        ("The user_name is wrong.", "accelerator:_", None),
        *(
            (text, "", None)
            for text in [
                "R&D", "Date&Time", "Drag & Drop", "a && b", "Use a=1&b=2", "Enter user_name",
                "The _id field is required.", "A _very big_ file", "About ~5 files", "~~old~~ new",
                "Open ~/docs", "Tom &amp; Jerry", "%(a_b)s", "MAX_SIZE", "Set pos_x",
                "Invalid user_id", "&cYou lost",
            ]
        ),
    ],
)  # fmt: skip
def test_an_accelerator_is_told_from_prose_and_identifiers(text, hints, read):
    assert Reading(text, read_syntax(hints=hints.split())).passage.text == (read or text)


@pytest.mark.parametrize(
    ("source", "translation", "language", "expected"),
    [
        ("Save &As", "Salva file Altrove", "it", "Salva file &Altrove"),
        ("Pre_ferences", "Préférences", "fr", "Pré_férences"),
        ("&Open %s", "%s öffnen", "de", "%s ö&ffnen"),
        ("&Copy", "Копировать", "ru", "&Копировать"),
        ("Save &as...", "名前を付けて保存...", "ja", "名前を付けて保存(&A)..."),
        ("_Name:", "名称：", "zh_CN", "名称(_N)："),
        ("&Open\tCtrl+O", "열기\tCtrl+O", "ko", "열기(&O)\tCtrl+O"),
        ("&Find && Replace", "Suchen & Ersetzen", "de", "&Suchen && Ersetzen"),
        ("No file ''{0}''.", "Pas d'objet '{0}'.", "fr", "Pas d''objet ''{0}''."),
        ("No file ''{a.b}''.", "Pas d'objet '{a.b}'.", "fr", "Pas d''objet ''{a.b}''."),
        ("Type '{' in ''{0}''", "Tapez '{' dans l'{0}", "fr", "Tapez '{' dans l''{0}"),
        ("Open {0} in {1}", "Ouvrir l'{0} dans '{1}'", "fr", "Ouvrir l’{0} dans ‘{1}’"),
        ("Open '{0}'", "Ouvrir '{0}'", "fr", "Ouvrir '{0}'"),
    ],
)
def test_a_translation_gets_its_sources_marks(source, translation, language, expected):
    assert Reading(source).write(translation, language) == expected


@given(
    st.sampled_from("&_~"),
    st.lists(st.sampled_from(["Öl", " ", "%s", "<b>", "да", "字", "..."]), min_size=1).map("".join),
    st.sampled_from(["de", "ru", "ja"]),
)
def test_a_label_has_one_mark_and_it_is_on_a_letter(mark, translation, language):
    before, after = Reading(f"{mark}Save").write(translation, language).split(mark)
    assert after[0].isalpha()
    assert not before.endswith(("%", "<"))


@pytest.mark.parametrize(
    ("source", "translation", "faults"),
    [
        ("Open %s in settings.json", "%s in Einstellungen öffnen", []),
        ("%s of %d", "%2$d: %1$s", []),
        ('<a title="Go">{n}</a> at www.a.org', '<a title="Los">{n}</a> {n}, www.a.de', []),
        ("<None>", "<Keine>", []),
        ("Hello {name}", "Hallo {Name}", ["The translation lacks {name}.", "The source has no {Name}."]),
        ("%s of %d", "%d von %s", ["The fields must come as in the source: %s, %d."]),
        ("%s and %s", "%s", ["The fields must come as in the source: %s, %s."]),
        ("<i>1st</i> HH[:ss]", "1<sup>er</sup> HH[:mm]", []),
        ("<b>a</b>", "<b>a", ["The source has no <b>."]),
        ("<a>a</a> <x>b</x>", "<a>a<x></a>b</x>", ["The tags do not nest as in the source."]),
    ],
)
def test_broken_placeholders(source, translation, faults):
    assert broken_placeholders(source, translation) == faults
