"""Workbooks, Parquet and frames keep their types and their structure."""

import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from semdb import SemdbError
from semdb.files import tables_at
from semdb.tabular.options import ReadOptions
from semdb.tabular.roles.time_columns import TimeColumn
from semdb.tabular.sources import read_sheet


@pytest.fixture
def workbook(tmp_path):
    def save(rows, change=lambda book: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def numbers(source, column=1):
    sheet = read_sheet(source)
    number = sheet.numbers(column)
    return [number(row[column]) for row in sheet]


def test_a_typed_number_is_not_read_by_the_marks_of_text(workbook, saved):
    assert numbers(workbook([["id", "kwh"], ["a", "5,5"], ["b", 5.343], ["c", "1.234"]])) == [5.5, 5.343, 1234]
    assert numbers(saved('[{"a": "5,5"}, {"a": 5.343}]', "t.json"), 0) == [5.5, 5.343]
    assert numbers(pd.DataFrame({"a": ["1,5", "2,5"], "b": [5.343, 1.612]})) == [5.343, 1.612]


def test_decimal_commas_tell_how_a_neighbours_points_are_meant(saved):
    assert numbers(saved('day,visits,share\na,900,"55,5%"\nb,1.612,"41,25%"\n')) == [900, 1612]
    assert numbers(saved('day,mean,share\na,1.612,"55,5%"\nb,0.5,"41,25%"\n')) == [1.612, 0.5]
    assert numbers(saved('day,mean,tags\na,1.612,"1,5"\nb,2.125,"2,3,4"\n')) == [1.612, 2.125]


def test_merged_cells_count_for_each_row(workbook, table):
    rows = [["Staff"], ["name", "team", "age"], ["Ann", "red", 1], ["Bo", None, 2], ["Cy", None, 3]]
    path = workbook(rows, lambda book: [book.active.merge_cells(cells) for cells in ("A1:C1", "B3:B4")])
    assert [row[1] for row in table(path)] == ["team", "red", "red", ""]


def ods_cell(text, rows=1, tag="table-cell"):
    span = f'table:number-rows-spanned="{rows}" ' * (rows > 1)
    return f'<table:{tag} {span}office:value-type="string"><text:p>{text}</text:p></table:{tag}>'


@pytest.mark.parametrize(
    ("span", "below"),
    [
        (2, "<table:covered-table-cell/>"),
        (2, ods_cell("hidden", tag="covered-table-cell")),
        (9, "<table:table-cell/>"),  # as pandas writes it
    ],
)
def test_merged_cells_of_ods_count_for_each_row(tmp_path, table, span, below):
    teams = {"name": ods_cell("team"), "Ann": ods_cell("red", span), "Bo": below, "Cy": ods_cell("blue"), "Di": ""}
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>' + "".join(
        f"<table:table-row>{margin}{ods_cell(name)}{team}</table:table-row>" for name, team in teams.items()
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as parts:
        parts.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        parts.writestr("META-INF/manifest.xml", "<manifest/>")
        parts.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Staff">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert [row[1] for row in table(path)] == ["team", "red", "red", "blue", ""]


def test_a_formula_with_no_result_is_named(workbook, table, capsys):
    assert table(workbook([["name", "n", "twice"], ["Ann", 2, "=B2*2"], ["Bo", 3, "=B3*2"]]))[1] == ["Ann", "2", ""]
    assert "2 formulas with no stored result (C2 to C3)" in capsys.readouterr().err


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(workbook, table, capsys, state):
    def hide(book):
        (lists := book.create_sheet("lists", 0)).append(["choice", "code"])
        lists.sheet_state, book.active = state, 1

    path = workbook([["name", "team"], ["Ann", "red"]], hide)
    assert (table(path)[0], table(path, sheet="Lists")[0]) == (["name", "team"], ["choice", "code"])
    assert "1 hidden sheet: lists" in capsys.readouterr().err


def seconds(source, *columns):
    sheet = read_sheet(source)
    clock = TimeColumn(sheet, columns or [0])
    return clock.reader(clock.of_rows(list(sheet))).tolist()


def test_day_numbers_in_a_column_of_times_are_dates(workbook, saved):
    evening = (datetime(2025, 1, 6, 18) - datetime(1970, 1, 1)).total_seconds()
    assert seconds(saved("timestamp;v\n45663,75;1\n45663,76042;2\n")) == [evening, evening + 900]
    assert seconds(saved("date,time,v\n45663,18:00,1\n"), 0, 1) == [evening]
    assert seconds(workbook([["when", "v"], [datetime(2025, 1, 6, 17), 1], [45663.75, 2]])) == [evening - 3600, evening]
    assert seconds(saved("time,v\n45663,1\n45664,2\n")) == [45663, 45664]  # they may be seconds


TYPED = [
    (pa.array([20.3], pa.float32()), "20.3"),
    (pa.array([Decimal(0)], pa.decimal128(38, 18)), "0"),
    (pa.array([Decimal("2.50")]), "2.5"),
    (pa.array([b"pay"]), "pay"),
    (pa.array([2**60 + 1]), str(2**60 + 1)),
    (pa.array(["red"]).dictionary_encode(), "red"),
    (pa.array([date(2024, 1, 31)]), "2024-01-31"),
    (pa.array([datetime(2024, 1, 31)]), "2024-01-31"),
    (pa.array([datetime(1969, 1, 31, 10, 0, 0, 250_000)]), "1969-01-31 10:00:00.250000"),
    (pa.array([1], pa.timestamp("ns")), "1970-01-01 00:00:00.000000001"),
    (pa.array([0], pa.timestamp("ms", "Asia/Kolkata")), "1970-01-01 05:30:00+05:30"),
    (pa.array([1_720_000_000_000], pa.timestamp("ms", "America/New_York")), "2024-07-03 05:46:40-04:00"),
    (pa.array([timedelta(days=1, hours=2)]), "1 day, 2:00:00"),
]


@pytest.mark.parametrize(("array", "cell"), TYPED, ids=[cell for _, cell in TYPED])
def test_a_value_has_one_spelling_in_every_library(tmp_path, table, array, cell):
    arrow = pa.table({"id": ["a", "b"], "x": pa.concat_arrays([array, pa.nulls(1, array.type)])})
    pq.write_table(arrow, tmp_path / "t.parquet")
    pandas = arrow.to_pandas(integer_object_nulls=True)
    for source in (arrow, pandas, pl.from_arrow(arrow), tmp_path / "t.parquet"):
        assert table(source)[1:] == [["a", cell], ["b", ""]], type(source)


def test_zones_need_no_database_in_arrow_or_at_all(table):
    for zone, cell in (("+05:30", "1970-01-01 05:30:00+05:30"), ("Nowhere/Known", "1970-01-01 00:00:00+00:00")):
        assert table(pa.table({"x": pa.array([0], pa.timestamp("s", zone))}))[1] == [cell]


PEOPLE = pd.DataFrame({"name": ["Ann", "Bo"], "year": [2001, 2002], "age": [3, 4]})


@pytest.mark.parametrize(
    ("frame", "header"),
    [
        (PEOPLE.set_index("name"), ["name", "year", "age"]),
        (PEOPLE.set_index(["year", "name"]), ["year", "name", "age"]),
        (PEOPLE[["age"]].set_axis(pd.RangeIndex(2001, 2003, name="year")), ["year", "age"]),
        (PEOPLE[["age"]].set_axis(["Ann", "Bo"]), ["index", "age"]),
        (PEOPLE.set_axis([7, 3]), ["name", "year", "age"]),
        (PEOPLE.groupby("name")[["name", "age"]].apply(lambda rows: rows.head(1)), ["name", "age"]),
    ],
)
def test_an_index_that_says_something_comes_first(tmp_path, table, frame, header):
    frame.to_parquet(tmp_path / "t.parquet")
    assert table(frame) == table(tmp_path / "t.parquet")
    assert table(frame)[0] == header


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-NOV", "M", "W", "W-WED", "W-SAT", "D", "h", "min"])
def test_periods_are_their_times(tmp_path, frequency):
    periods = pd.period_range("2010-02-10 10:30", periods=3, freq=frequency)
    frame = pd.DataFrame({"v": [1, 2, 3]}, index=periods)
    frame.to_parquet(tmp_path / "t.parquet")
    starts = [2010, 2011, 2012] if frequency == "Y" else [period.start_time.timestamp() for period in periods]
    assert seconds(frame) == seconds(tmp_path / "t.parquet") == starts


def test_periods_are_read_without_pandas(tmp_path):
    pd.DataFrame({"month": pd.period_range("2010-01", periods=1, freq="M")}).to_parquet(tmp_path / "t.parquet")
    script = "from semdb.tabular.sources import read_sheet; print(*read_sheet('t.parquet'))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "['2010-01']\n"


def test_a_partitioned_folder_is_one_table(tmp_path, table):
    frame = pd.DataFrame({"v": [1, 2, 3], "month": [10, 2, 2], "host": ["a/b", "007", None]})
    frame.to_parquet(tmp_path / "load", partition_cols=["month", "host"], index=False)
    (tmp_path / "load" / "_SUCCESS").touch()
    (tmp_path / "load" / "month=2" / ".part.crc").touch()
    assert table(tmp_path / "load") == [["v", "month", "host"], ["2", "2", "007"], ["3", "2", ""], ["1", "10", "a/b"]]
    assert tables_at(str(tmp_path)) == [str(tmp_path / "load")]


def test_a_folder_of_separate_files_passes_over_hidden_ones(tmp_path):
    for name in ("a.csv", "b/c.parquet", "b/d.parquet", "._a.csv", "~$e.xlsx", ".ipynb_checkpoints/a.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("PAR1")
    assert tables_at(str(tmp_path)) == [str(tmp_path / name) for name in ("a.csv", "b/c.parquet", "b/d.parquet")]


def test_a_damaged_part_is_named(tmp_path, table):
    (tmp_path / "day=1").mkdir()
    (tmp_path / "day=1" / "x.parquet").write_text("PAR1")
    with pytest.raises(SemdbError, match=r"x\.parquet is not Parquet"):
        table(tmp_path)


def test_a_sheet_of_remarks_is_passed_over(workbook, table, capsys):
    path = workbook([["name", "age"], ["Ann", 3]], lambda book: book.create_sheet("Read me", 0).append(["By Bo"]))
    assert table(path)[1] == ["Ann", "3"]
    assert "passed over Read me" in capsys.readouterr().err


def test_a_time_format_is_for_the_text_among_typed_times(workbook):
    path = workbook([["when", "v"], [datetime(1970, 1, 1, 1), 1], ["day 002 of 1970", 2]])
    sheet = read_sheet(path, ReadOptions(time_format="day %j of %Y"))
    assert TimeColumn(sheet, [0]).reader([row[0] for row in sheet]).tolist() == [3600, 86400]
