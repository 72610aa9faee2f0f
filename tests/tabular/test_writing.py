import io

from hypothesis import given
from hypothesis import strategies as st

from semdb.tabular.csv_writer import CsvWriter
from semdb.tabular.sources import read_sheet

TEXT = st.text("'\"=+-@ \t\r\n,;|`#a1é") | st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def written(rows):
    file = io.StringIO(newline="")
    CsvWriter(file).write_all(rows)
    return file.getvalue()


def test_formulas_become_text_and_numbers_stay_numbers():
    row = ["=1+1", "@a", "-x", "\t=1", "'tis", "-5", -1.5, None]
    assert written([row]) == "'=1+1,'@a,'-x,'\t=1,'tis,-5,-1.5,\n"


@given(st.lists(st.tuples(TEXT, TEXT).filter(any).map(list), max_size=5))
def test_the_reader_gives_the_text_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written([["=a", "b"], *rows]).encode())
    table = read_sheet(path)
    assert [table.header, *table] == [["=a", "b"], *rows]
