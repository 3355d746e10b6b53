import pytest

from hf_syncmt.formats.speech import speeches


@pytest.mark.parametrize(
    ("cue", "texts"),
    [
        ("ANNA: Open the\nfile.\nDR. TOM 2: No.", ["Open the file.", "No."]),
        ("Is it saved?\nNurse: Yes.", ["Is it saved?", "Nurse: Yes."]),
        (">> Save it.\n&gt;&gt; Close it.", ["Save it.", "Close it."]),
        ("♪ Draw a line\n♪ Fill it ♪\nStop.", ["Draw a line", "Fill it", "Stop."]),
        ("<i>♪ Draw a\nlong line ♪</i>", ["Draw a long line"]),
        ("[door closes]\nWho is it?\n(sighs) Me.", ["door closes", "Who is it?", "sighs", "Me."]),
        ("- [laughs] Yes.\n- No.", ["laughs", "Yes.", "No."]),
        ("It could not\\Nbe saved.", ["It could not be saved."]),
        ("- Yes.\\N- No.", ["Yes.", "No."]),
        ("Save\\hthe file.", ["Save\xa0the file."]),
        ("Save it. [laughs]\nThen close it.", ["Save it.", "laughs", "Then close it."]),
        ("Open it. >> Close it.", ["Open it.", "Close it."]),
        ("JOHN:\nOpen it.\nMcCOY: Stop.", ["", "Open it.", "Stop."]),
        ("Open it\\N\\NClose it\\N", ["Open it", "", "Close it", ""]),
        ("Meet me at\n10:30 PM", ["Meet me at 10:30 PM"]),
    ],
)
def test_each_speaker_and_sound_is_translated_alone_and_keeps_its_line(cue, texts):
    found = speeches(cue)
    assert [speech.inline.text for speech in found] == texts
    whole = "".join(each.lead + each.wrap(each.inline.text) + each.tail + each.end for each in found)
    assert whole.replace("\n", " ") == cue.replace("\n", " ")
    assert whole.count("\n") == cue.count("\n")


def test_japanese_without_punctuation_still_breaks():
    [speech] = speeches("It could not\\Nbe saved.")
    assert speech.wrap("文書を保存できません") == "文書を\\N保存できません"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "1\n@\nab\n\n\ufeff1\n@\ncd\n\n\x1a\n"),
        ("a.srt", "1\n\n@\nab\n\n2\n\n@\ncd\n"),
        ("a.srt", "1\n-@\nab\n\n2\n00: 00: 03,000 --> 00: 00: 04,000\ncd\n"),
        ("a.vtt", "WEBVTT\n\n@\n \nab\n\n@\ncd\n \nnext\n@\n"),
        ("a.vtt", "WEBVTT\n\n1\n@\nab\n2\n@\ncd\n"),
    ],
)
def test_only_the_text_of_cues_is_translated(folder, name, content):
    content = content.replace("@", "00:00:01.000 --> 00:00:02.000")
    expected = content.replace(" \nab", "ab").replace("ab", "AB").replace("cd", "CD")
    assert (folder.fill(name, content), folder.asked) == (expected, ["ab", "cd"])
