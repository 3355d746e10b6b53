import pytest

from hf_syncmt.model.errors import SyncMTError

SRT = """7
00:00:01,000 --> 00:00:02,500 X1:1 X2:2
{\\an8}<i>One long sentence
on two lines</i>

8
00:00:03,000 --> 00:00:04,000
- Yes?
- 42

9
00:00:05,000 --> 00:00:06,000

"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE left
alone

intro
00:01.000 --> 00:02.000 line:0 align:start
<v Ann>Tom &amp; Jerry

NOTE last
"""


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_srt(desk, fake, save):
    desk.run("film.en.srt", save(SRT))
    assert fake.texts == ["<x0>One long sentence on two lines</x0>", "Yes?", "42"]
    expected = SRT.replace("<i>One long sentence\non two lines", "de:<i>ONE LONG SENTENCE\nON TWO LINES")
    assert desk.read("film.de.srt") == expected.replace("Yes", "de:YES").replace("42", "de:42")


def test_vtt_changes_only_the_cue_text_and_keeps_it_text(desk, fake):
    fake.replies["Tom &amp; Jerry"] = "Tom &amp; <Jerry & Co\n\n--> x"
    desk.run("film.vtt", VTT)
    assert desk.read("film.de.vtt") == VTT.replace("Jerry", "&lt;Jerry &amp; Co --&gt; x")


def test_text_without_spaces_breaks_at_punctuation(desk, fake):
    fake.replies["a b"] = "はい、そうです。"
    desk.run("film.srt", "1\n00:00:01,000 --> 00:00:02,000\na\nb\n", to="ja")
    assert desk.read("film.ja.srt").endswith("\nはい、\nそうです。\n")


def test_edits_outlive_new_timings_and_a_persons_timing_outlives_a_run(desk, fake):
    desk.run("film.srt", SRT)
    desk.edit("film.de.srt", "de:YES", "Ja")
    desk.edit("film.de.srt", "02,500", "02,900")
    summary = desk.run("film.srt", SRT.replace("03,000", "03,200"))
    assert "02,900" in desk.read("film.de.srt")
    assert "00:00:03,200 --> 00:00:04,000\n- Ja?" in desk.read("film.de.srt")
    assert not fake.calls
    assert not summary.warnings


@pytest.mark.parametrize("content", ["Just text\n", SRT.replace("03,000 -->", "03,000 ->")])
def test_missing_timings_are_refused(desk, content):
    with pytest.raises(SyncMTError, match="timing line"):
        desk.run("film.srt", content)
