import bz2
import csv
import gzip
import io
import lzma

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_syncmt.formats.delimited import csv_delimiter, csv_rows
from hf_syncmt.formats.files import read_lines, read_styled, split_lines
from hf_syncmt.formats.json_lines import json_rows
from hf_syncmt.formats.xml import XmlText, stream_elements
from hf_syncmt.model.errors import SyncMTError

COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_only_a_newline_ends_a_line(tmp_path, suffix):
    path = tmp_path / f"a.en{suffix}"
    path.write_bytes(COMPRESSORS[suffix]("\ufeffa\rb\r\n\nc\u2028d\x85e\x0c\nlast".encode()))
    assert list(read_lines(path)) == ["a\rb", "", "c\u2028d\x85e\x0c", "last"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("text", ["é\n", "aé\n"])
def test_other_encodings_are_refused_by_name(tmp_path, encoding, text):
    (tmp_path / "a.fr").write_bytes(text.encode(encoding))
    with pytest.raises(SyncMTError, match=r"a\.fr, line 1: .*not UTF-8.*--encoding"):
        list(read_lines(tmp_path / "a.fr"))
    assert list(read_lines(tmp_path / "a.fr", encoding)) == [text.strip()]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_names_the_encoding(tmp_path, encoding):
    (tmp_path / "a.fr").write_bytes("é\r\n😀".encode(encoding))
    assert list(read_lines(tmp_path / "a.fr", "cp1252")) == ["é", "😀"]


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [
        ("a.csv", 'en,de\n"a\nb",\n', 'en,de\n"a\nb",\nc,C\n'),
        ("a.properties", "a=a\nb=b\n", "# Mine\na=A\n"),
        ("a.pot", 'msgid "a"\nmsgstr ""\n', 'msgid ""\nmsgstr "Language: de\\n"\n'),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\na\nb\n", "WEBVTT\n\n"),
    ],
)
def test_lines_may_end_with_cr_alone(folder, name, source, target):
    expected = folder.fill(name, source, target).replace("\n", "\r")
    assert folder.fill(name, source.replace("\n", "\r"), target.replace("\n", "\r")) == expected


def test_a_compressed_file_cannot_fill_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_syncmt.formats.files.LARGEST_UNPACKED", 1 << 20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * (1 << 20)) * 4000)
    with pytest.raises(SyncMTError, match="a line of more than"):
        list(read_lines(tmp_path / "a.gz"))
    with pytest.raises(SyncMTError, match="unpacks to more than"):
        read_styled(tmp_path / "a.gz")


def test_an_error_deep_in_a_file_gives_its_line(tmp_path):
    (tmp_path / "a.fr").write_bytes(b"0123456789\n" * 200_000 + b"\xe9\n")
    with pytest.raises(SyncMTError, match="line 200001:"):
        list(read_lines(tmp_path / "a.fr"))


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_cut_off_download_is_an_error(tmp_path, suffix):
    path = tmp_path / f"a.en{suffix}"
    path.write_bytes(COMPRESSORS[suffix](str(list(range(999))).encode())[:-20])
    with pytest.raises(SyncMTError, match=f"a.en{suffix} cannot be read"):
        list(read_lines(path))


@given(st.lists(st.lists(st.text('a,"\n\u2028 '), min_size=2, max_size=2)))
def test_csv_cells_survive(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    assert [cells for _, cells in csv_rows(split_lines(text.getvalue()), "t")] == rows


def test_a_lone_carriage_return_stays_in_its_csv_cell():
    assert list(csv_rows(["a\rb,c", '"d', 'e",f', "g,h"], "t")) == [
        (1, ["a\rb", "c"]),
        (2, ["d\ne", "f"]),
        (4, ["g", "h"]),
    ]


def test_an_open_quote_does_not_swallow_the_file():
    with pytest.raises(SyncMTError, match="t, line 2"):
        list(csv_rows(["a,b", '"c,d', "e,f"], "t"))


@pytest.mark.parametrize(
    ("lines", "delimiter"),
    [
        (["en;de", "a, b;c, d", "e, f;g, h"], ";"),
        (["en,de", "a; b,c; d"], ","),
        (['"en";"de"', '"a, b";"c"'], ";"),
        (["sep=|", "en|de"], "|"),
        (["alone"], ","),
    ],
)
def test_csv_delimiter(lines, delimiter):
    assert csv_delimiter(lines) == delimiter


def test_bad_json_gives_its_line():
    with pytest.raises(SyncMTError, match="t, line 3: not JSON"):
        list(json_rows(["{}", "", "{"], "t"))


@pytest.mark.parametrize(
    "doctype", ['<!ENTITY e SYSTEM "{folder}/text">', '<!ENTITY % p SYSTEM "{folder}/dtd">%p;']
)
def test_entities_reach_no_file(tmp_path, doctype):
    (tmp_path / "text").write_text("private")
    (tmp_path / "dtd").write_text('<!ENTITY e "private">')
    path = tmp_path / "a.xml"
    path.write_text(f"<!DOCTYPE a [{doctype.format(folder=tmp_path.as_uri())}]><a><b>&e;</b></a>")
    with pytest.raises(SyncMTError, match=r"a\.xml"):
        XmlText(path.read_text(), path)
    with pytest.raises(SyncMTError, match=r"a\.xml"):
        list(stream_elements(path, "b"))


def test_xml_honours_its_encoding_and_its_own_entities(tmp_path):
    path = tmp_path / "a.xml"
    text = '<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE a [<!ENTITY e "é">]><!--c--><a><b>ü&e;</b></a>'
    path.write_bytes(text.encode("utf-16"))
    assert XmlText(read_styled(path)[0], path).root.findtext("b") == "üé"
    assert [element.text for element in stream_elements(path, "b")] == ["üé"]
