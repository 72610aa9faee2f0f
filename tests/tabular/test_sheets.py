import io
import os
import sys

import pytest

from semdb.errors import SemdbError
from semdb.tabular.options import ReadOptions
from semdb.tabular.roles.time_columns import TimeColumn
from semdb.tabular.sources import open_sheet, read_sheet

CLEAN = "name,café,size\nAnn,crème,1.5\nBo,thé,2\n"
TABLE = [["name", "café", "size"], ["Ann", "crème", "1.5"], ["Bo", "thé", "2"]]


def read(path, expect=(), header_optional=False, **options):
    table = read_sheet(path, ReadOptions(**options), expect, is_stream=header_optional)
    return [table.header, *table]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in [",", ";", "\t", "|", " , "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", ",\n", "\n\n", "\n,,\n", "\n  \n"]),
        *(CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "cp1252"]),
        *(title + CLEAN for title in ["Report\n\n", "Report,,\n,,\n", "# a, b, c\n# d\n", "By,me\n"]),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "Sales, June\n" + CLEAN.replace(",", ";"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.rstrip(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    assert read(saved(content)) == TABLE


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("value\n1,5\n2,5\n3\n", [["value"], ["1,5"], ["2,5"], ["3"]]),
        ("word\na\nb;c\nd\n", [["word"], ["a"], ["b;c"], ["d"]]),
        ("a;b\n1,5;2,5\n", [["a", "b"], ["1,5", "2,5"]]),
        (",value\n0,7\n", [["column 1", "value"], ["0", "7"]]),
        ("a,b,c\nx\ny\nz,1\n", [["a", "b", "c"], ["x", "", ""], ["y", "", ""], ["z", "1", ""]]),
        ('a,b\n"x\ny","say ""hi"""\n', [["a", "b"], ["x\ny", 'say "hi"']]),
        ("land,2019,2020\nUK,1,2\n", [["land", "2019", "2020"], ["UK", "1", "2"]]),
        ("a,b\n|x>,|y>\n|z>,|w>\n", [["a", "b"], ["|x>", "|y>"], ["|z>", "|w>"]]),
        ("a,b\n", [["a", "b"]]),
    ],
)
def test_awkward_tables(saved, content, rows):
    assert read(saved(content)) == rows


def test_expected_names_mark_the_header(saved):
    assert read(saved("Who,What,How big\n" + CLEAN), expect=["NAME"]) == TABLE


def test_a_first_row_of_data_is_kept_when_the_header_is_optional(saved):
    assert read(saved("a,1\nb,2\n"), header_optional=True) == [
        ["column 1", "column 2"],
        ["a", "1"],
        ["b", "2"],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_long_file_whose_accents_come_late(saved, encoding):
    rows = read(saved(("a,b\r\n" + "x,1\r\n" * 120_000 + "crème,2\r\n").encode(encoding)))
    assert (len(rows), rows[-1]) == (120_002, ["crème", "2"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ("Title\n\na,b\n1,2\n3,4\n5,6,7\n", "t.csv:6: this row has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "t.csv:2: this row has 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', "t.csv:3: a quoted cell"),
        (b"PK\x03\x04abc", "workbook"),
        (b"a,b\n\0\0\0\n", "binary"),
        ("a,b\n".encode("utf-16")[:-1], "binary"),
    ],
)
def test_bad_files_are_refused_with_the_place(saved, content, message):
    with pytest.raises(SemdbError, match=message):
        read(saved(content))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('a,b\n1,"x;y;z\nx;y;z\nx;y;z\nx;y;z"\n', [["a", "b"], ["1", "x;y;z\nx;y;z\nx;y;z\nx;y;z"]]),
        ("meter,7\nsite,north\n\ntime,a,b\n1,2,3\n4,5,6\n", [["time", "a", "b"], ["1", "2", "3"], ["4", "5", "6"]]),
        ("time,heat,power\ns,kJ,kJ\n1,2,3\n4,5,6\n", [["time", "heat", "power"], ["1", "2", "3"], ["4", "5", "6"]]),
        ("a,b,c\nx,,y\nz,2024-01-01,w\n", [["a", "b", "c"], ["x", "", "y"], ["z", "2024-01-01", "w"]]),
        ("code,town\nN1,a\n10,b\n20,c\n", [["code", "town"], ["N1", "a"], ["10", "b"], ["20", "c"]]),
        ('"a","b"\n"r1",1,2\n"r2",3,4\n', [["column 1", "a", "b"], ["r1", "1", "2"], ["r2", "3", "4"]]),
    ],
)
def test_layouts(saved, content, rows):
    assert read(saved(content)) == rows


def test_each_guess_has_an_option(saved):
    content = "a:b\nx:y\nimię:wiek\nŁucja:7\n".encode("cp1250")
    assert read(saved(content), separator=":", encoding="cp1250", header_row=3) == [["imię", "wiek"], ["Łucja", "7"]]


def test_a_file_that_is_not_utf8_is_announced(saved, capsys):
    read(saved(CLEAN.encode("cp1252")))
    assert "t.csv is not UTF-8" in capsys.readouterr().err


def test_columns_are_found_in_any_case_or_suggested(saved):
    table = read_sheet(saved("Case ID,Event,x,x\n1,a,2,3\n"))
    assert (table.column("case_id"), table.find("activity", "EVENT"), table.find("time")) == (0, 1, None)
    assert len(set(table.header)) == 4
    with pytest.raises(SemdbError, match="did you mean 'event'"):
        table.column("evnt")


def test_a_later_row_settles_an_ambiguous_cell(saved):
    table = read_sheet(saved("t;v\n" + "02/01/1970;1.234\n" * 200 + "13/01/1970;0,5\n"))
    time, number = TimeColumn(table, [0], ReadOptions()), table.numbers(1)
    rows = [(time.reader([t])[0], number(v)) for t, v in table]
    assert rows == [(86400, 1234)] * 200 + [(12 * 86400, 0.5)]


def test_a_bad_cell_is_named_with_its_line_and_column(saved):
    table = read_sheet(saved("t;v\n1;2\n\n2;1.234\n"))
    number = table.numbers(1)
    with pytest.raises(SemdbError, match=r"t.csv:4: in column 'v', '1.234' could be 1.234 or 1234"):
        [number(v) for _, v in table]


def test_a_live_pipe_gives_each_row_as_it_arrives(monkeypatch):
    out, into = os.pipe()
    with os.fdopen(out, "rb") as source, os.fdopen(into, "wb", buffering=0) as sink:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
        sink.write(b"t,v\n1,2\n,\n3,")
        with open_sheet("-", ReadOptions(), ()) as table:
            rows = iter(table)
            assert next(rows) == ["1", "2"]
            assert table.caught_up()
            sink.write(b"4\n")
            assert next(rows) == ["3", "4"]
