import json

from hypothesis import given
from hypothesis import strategies as st

from semdb.tabular.sources import read_sheet
from semdb.tabular.writing import CsvFormat, JsonLinesFormat, csv_lines

TEXT = st.text("'\"=+-@ \t\r\n,;|`#a1é") | st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def written(rows):
    return "".join(csv_lines(rows))


def test_formulas_become_text_and_numbers_stay_numbers():
    row = ["=1+1", "@a", "-x", "\t=1", "'tis", "-5", -1.5, None]
    assert written([row]) == "'=1+1,'@a,'-x,'\t=1,'tis,-5,-1.5,\n"


@given(st.lists(st.tuples(TEXT, TEXT).filter(any).map(list), max_size=5))
def test_the_reader_gives_the_text_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written([["=a", "b"], *rows]).encode())
    table = read_sheet(path)
    assert [table.header, *table] == [["=a", "b"], *rows]


ROWS = st.lists(st.tuples(*[TEXT | st.none() | st.booleans() | st.floats(-1e30, 1e30)] * 2), min_size=1, max_size=4)


@given(st.lists(TEXT | st.just("%s"), min_size=2, max_size=2, unique=True), ROWS)
def test_json_lines_give_every_cell_back_to_any_reader_of_lines(headings, rows):
    text = "".join(map(JsonLinesFormat(headings).line, rows))
    assert list(map(json.loads, text.splitlines())) == [dict(zip(headings, row, strict=True)) for row in rows]


@given(st.sampled_from([CsvFormat, JsonLinesFormat]), ROWS)
def test_rows_are_the_same_when_spelled_by_column(kind, rows):
    format = kind(["a", "b"])
    assert format.join(map(format.spell, zip(*rows, strict=True))) == "".join(map(format.line, rows))
