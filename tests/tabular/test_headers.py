"""Where a table begins and ends."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.tabular.options import ReadOptions
from semdb.tabular.sources import open_sheet

DATED = "".join(f"P{day},done,2024-01-0{day}\n" for day in range(1, 9))
MEASURED = "".join(f"2024-01-0{day},{day}.5,{day}\n" for day in range(1, 9))
PEOPLE = "name,age\nAnn,36\nBo,41\nCy,7\n"


@pytest.mark.parametrize(
    "top",
    [
        "name,status,shipped\nAnnabel,waiting,pending\nBo,open,pending\n",
        "name,status,shipped\nAnnabel,waiting,pending\n",
        "name,status,shipped\nAnnabel,waiting,no date\nBo,open,next month\n",
        "name,status,shipped\nAnn,7,pending\nBartholomew,open,tbd\n",
        "name,2023,shipped\nAnn,open,pending\n",
        "name,status,status\nAnn,open,pending\n",
        "name,status,shipped\nAnn,waiting,pending\n\nBo,open,pending\n",
    ],
)
def test_words_among_dates_are_data(saved, table, top):
    header, *rows = table(saved(top + DATED))
    assert header[0] == "name"
    assert rows == [line.split(",") for line in (top + DATED).split("\n")[1:] if line]


@given(st.lists(st.tuples(*[st.sampled_from(["pending", "tbd", "soon", "", "3"])] * 2), max_size=4))
def test_named_rows_are_never_taken_for_headings(tmp_path_factory, early):
    lines = ["name,count,shipped", *(f"N{at},{a},{b}" for at, (a, b) in enumerate(early))]
    lines += [f"P{day},{day},2024-01-0{day}" for day in range(1, 9)]
    (path := tmp_path_factory.getbasetemp() / "early.csv").write_text("\n".join(lines))
    with open_sheet(path, ReadOptions(), ()) as sheet:
        assert [sheet.header, *sheet] == [line.split(",") for line in lines]


@pytest.mark.parametrize(
    "top",
    [
        "date,heat,power\nyyyy-mm-dd,kJ,kW\n",
        "date,heat,power\n,kilojoules,kilowatts\n",
        "date,heat,power\n,,$\n",
        "Name,John,Smith\nAddress,1 Long Street,Ely\ndate,heat,power\n",
        "Owner,John,Smith\n\ndate,heat,power\n",
        "#group,false,true\n#datatype,double,long\n#default,,\ndate,heat,power\n",
    ],
)
def test_rows_that_prove_to_be_preambles_or_units_are_passed_over(saved, table, top):
    header, *rows = table(saved(top + MEASURED))
    assert (header, len(rows)) == (["date", "heat", "power"], 8)


@pytest.mark.parametrize(
    "below",
    [
        "\ncity,people\nOslo,700\nEly,20\n",
        "\n\nCities\ncity,people\nOslo,700\n",
        ",\ncity,people\nOslo,700\n",
        "# Second table\nname,height\nAnn,170\n",
        "name,height\nAnn,170\nBo,180\n",
        "\ncity,land,people\nOslo,Norway,700\n",
        "\nname,team\nAnn,red\n",
        "\nname,2024\nAnn,5\n",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_second_table_is_never_joined(saved, table, capsys, below, end):
    path = saved((PEOPLE + below).replace("\n", end))
    with pytest.raises(SemdbError, match="a second table begins here; read the first with --header-row 1") as error:
        table(path)
    assert table(path, header_row=1) == [line.split(",") for line in PEOPLE.split()]
    assert "left out the table that begins at line" in capsys.readouterr().err
    second = table(path, header_row=int(str(error.value).split()[-1]))
    assert second[-1] == below.split()[-1].split(",")


@pytest.mark.parametrize(
    "below",
    [
        "\nDi,9\n",
        "\nname,age\nDi,9\n",
        "NAME,AGE\nDi,9\n",
        "Ed,unknown\nDi,9\n",
        "\nEd,n/a\nDi,9\n",
        '"E\n\na,b\nc,1",2\nDi,9\n',
    ],
)
def test_a_table_goes_on_past_empty_rows_and_its_own_header(saved, table, below):
    assert table(saved(PEOPLE + below))[-1] == ["Di", "9"]


def test_a_second_table_far_down_or_on_a_pipe_is_noticed(saved, table, monkeypatch):
    with pytest.raises(SemdbError, match=r"t\.csv:60003: a second"):
        table(saved("day,users\n" + "17,500\n" * 60_000 + "\nday,sales\n1,80\n"))
    out, into = os.pipe()
    os.write(into, (PEOPLE + "\ncity,people\nOslo,700\n").encode())
    with os.fdopen(out) as pipe, os.fdopen(into):
        monkeypatch.setattr("sys.stdin", pipe)
        with open_sheet("-", ReadOptions(), ()) as sheet, pytest.raises(SemdbError, match=":6: a second"):
            list(sheet)


def test_a_short_footer_below_a_stream_is_named_and_left_out(saved, table, capsys):
    path = saved("day,users\n" + "17,500\n" * 30 + "\nMade by,John\nPage,1\n")
    assert table(path, is_stream=True)[1:] == [["17", "500"]] * 30
    assert "left out the table that begins at line 33" in capsys.readouterr().err


def test_a_backslash_escapes_quotes_only_where_nothing_else_reads(saved, table):
    assert table(saved('id,note\n1,"said \\"hi\\", in C:\\\\x"\n2,a\\b\n'))[1:] == [
        ["1", 'said "hi", in C:\\x'],
        ["2", "a\\b"],
    ]
    assert table(saved('id,folder\n1,"C:\\temp\\"\n'))[1] == ["1", "C:\\temp\\"]
