import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.sequences.reading import read_sequences

CASES = {"7": ["log in", "buy", "log out"], "3": ["log in", "café"]}
CLEAN = """\
case,activity,timestamp
7,log in,2024-01-31 09:00
3,café,2024-02-01 10:00
7,log out,2024-02-13 08:00
3,log in,2024-01-31 09:30
7,buy,2024-02-01 11:00
"""
GERMAN = """\
Export vom Montag;;

Case ID;Activity;Wann
3;log in;31.01.2024 09:30
;;
7;log out;13.02.2024 08:00
7; buy ;01.02.2024 11:00
Case ID;Activity;Wann
3;café;01.02.2024 10:00
7;log in;31.01.2024 09:00
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="log.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        found = read_sequences(tmp_path / name, **options)
        return list(zip(found.names, found.lines, strict=True))

    return write_and_read


def test_lines_keep_their_numbers(read):
    assert read("a  b\r\n\r\n c\td\re", "x.txt") == [("1", ["a", "b"]), ("3", ["c", "d"]), ("4", ["e"])]


def test_characters(read):
    assert read("a b\r\nc\n", "x.txt", characters=True) == [("1", ["a", " ", "b"]), ("2", ["c"])]


@pytest.mark.parametrize(
    ("text", "name", "encoding"),
    [
        (CLEAN, "log.csv", "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "LOG.CSV", "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "log.tsv", "utf-16"),
        (CLEAN.replace("7,log in", "7,log\xa0 in"), "log.csv", "utf-8"),
        (GERMAN, "log.csv", "cp1252"),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(read, text, name, encoding):
    assert read(text, name, encoding) == list(CASES.items())


def test_named_columns(read):
    text = "who,n,what\nx,10,c\nx,9,b\ny,11,d\nx,9,a\nx,12,e\n"
    assert read(text, "log.txt", case="Who", event="what", time="n") == [("x", list("bace")), ("y", ["d"])]
    assert read(text, case="who", event="what") == [("x", list("cbae")), ("y", ["d"])]
    assert read(CLEAN, time="")[0] == ("7", ["log in", "log out", "buy"])


def test_dates_in_either_order(read):
    text = "case,event,date\n1,a,01/02/2024\n1,b,02/01/2024\n"
    assert read(text, day_first=True) == [("1", ["b", "a"])]
    assert read(text, day_first=False) == [("1", ["a", "b"])]
    with pytest.raises(SemdbError, match=r"log.csv:2: .*--day-first"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("who,what\n1,a\n", {}, "which column holds the case. Name one of who, what with --case"),
        (CLEAN, {"event": "activty"}, "did you mean 'activity'"),
        (CLEAN, {"event": "case"}, "must be different columns"),
        (CLEAN + "7,,2024-03-01\n", {}, "log.csv:7: this row has no event in column 'activity'"),
        (CLEAN + "7,buy,n/a\n", {}, "log.csv:7: this row has no time"),
        (CLEAN + "7,buy,soon\n", {}, "log.csv:7: in column 'timestamp', 'soon' is not a date"),
        ("case,event\n", {}, "holds no sequences"),
        ("\n \n", {"name": "x.txt"}, "holds no sequences"),
        (CLEAN, {"name": "x.txt"}, "begins like an event log"),
        ("a\0b", {"name": "x.txt"}, "binary data"),
    ],
)
def test_faults_are_named(read, text, options, message):
    with pytest.raises(SemdbError, match=message):
        read(text, **options)


@given(st.text(st.sampled_from("ab\u00e9\x01 \t\n\r\x0c\x1f\u00a0\u2003"), max_size=30))
def test_words_are_split_as_python_splits_them(text):
    text = f"{text} z"
    numbered = {str(n): line.split() for n, line in enumerate(re.split("\r\n?|\n", text), 1) if line.split()}
    found = read_sequences("words.txt", content=text.encode())
    assert dict(zip(found.names, found.lines, strict=True)) == numbered


def test_a_long_file_keeps_its_words_and_line_numbers():
    lines = [[f"w{n % 5000}", f"x{n}"] * (n % 3) for n in range(90_000)]
    found = read_sequences("words.txt", content="\n".join(map(" ".join, lines)).encode())
    assert dict(zip(found.names, found.lines, strict=True)) == {str(n): x for n, x in enumerate(lines, 1) if x}
