import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from semdb import Database, Sequence, SequenceModel, Table, escape, ket
from semdb.display.markdown import markdown
from semdb.values.excerpts import cut_value


@pytest.fixture
def db():
    db = Database()
    db.run("""
        age |Ann> => |age: 36>
        age |Bo> => |7.5>
        zip |Ann> => |02134>
        zip |Bo> => |10001>
        likes |Ann> => 1/3|tea> + |jam>
        likes |Bo> => |tea>
        route |Ann> => |a> . 2|b>
    """)
    return db


def test_records_hold_numbers_text_and_unrounded_weights(db, capsys):
    records = db.table("rank-table[who,age,zip,likes,route,coeff] (1/7|Ann> + |Bo> + |Cy>)").records()
    assert {name: [record[name] for record in records] for name in records[0]} == {
        "rank": [1, 2, 3],
        "who": ["Ann", "Bo", "Cy"],
        "age": [36, 7.5, None],
        "zip": ["02134", "10001", None],
        "likes": [{"tea": 1 / 3, "jam": 1.0}, {"tea": 1.0}, None],
        "route": [[{"a": 1.0}, {"b": 2.0}], None, None],
        "coeff": [1 / 7, 1.0, 1.0],
    }
    assert capsys.readouterr().out == ""


def test_hidden_rows_are_left_out_and_repeated_headings_kept(db):
    table = db.table("strict-table[age,age] (|Cy> + |Ann>)")
    assert table.records() == [{"age": "Ann", "age.1": 36}]
    assert table.rows == [["Ann", "36"]]
    assert db.table("table[who,age] |>").records() == []


@pytest.mark.parametrize("labels", [["1.1", "1.10"], ["12e3"], ["+44"], ["1", "one"], ["1e+999"], ["9" * 30]])
def test_codes_stay_text(labels):
    assert [record["x"] for record in Table(["x"], [[label] for label in labels]).records()] == labels


def test_a_value_is_a_table_of_its_kets(db):
    assert db.table("likes |Ann>").records() == [
        {"label": "tea", "coefficient": 1 / 3},
        {"label": "jam", "coefficient": 1.0},
    ]


def test_the_step_table_as_data():
    model = SequenceModel()
    model.learn_many(["a <b>", "a <b>", "a c"])
    assert model.table(steps=1).records()[0] == {"ket": "a", "step-1": pytest.approx({"<b>": 2 / 3, "c": 1 / 3})}


CELLS = st.text("ab語, ", max_size=60)


@given(st.integers(1, 7).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), min_size=1, max_size=4)),
       st.integers(20, 120))  # fmt: skip
def test_a_fitted_table_fits_and_loses_nothing(cells, width):
    table = Table(["k", *cells[0]], [[str(n), *row] for n, row in enumerate(cells[1:])])
    fitted = table.fitted(width)
    assert max(map(wcswidth, fitted.splitlines())) <= width
    assert [fitted.count(letter) for letter in "ab語,"] == [repr(table).count(letter) for letter in "ab語,"]
    if max(map(wcswidth, repr(table).splitlines())) <= width:
        assert fitted == repr(table)


def test_a_cut_cell_says_so():
    text, is_cut = Table(["a", "b"], [["x", ", ".join(map(str, range(1000)))]]).within(30, cell_lines=3)
    assert is_cut
    assert text.splitlines()[-2].split() == ["|", "|", "...", "|"]


@given(st.lists(st.dictionaries(st.text("ab", min_size=1), st.integers(-3, 3)), max_size=4), st.integers(80, 200))
def test_a_cut_value_begins_as_the_whole_does(elements, characters):
    value = Sequence(elements)
    text, shown, total = cut_value(value.elements, characters)
    assert str(value).startswith(text.removesuffix("...").rstrip())
    assert shown == total or text.endswith("...")


@pytest.mark.parametrize("text", ["<script>alert(1)</script>", "a & b", "$5 and $6", '"><img src=x>'])
def test_text_stays_text_in_a_notebook(text):
    value = ket(escape(text)) + ket("other")
    for shown in [Table([text], [[text]]), value, Sequence([value, value])]:
        page = shown._repr_html_()
        assert set(re.findall(r"<(\w+)", page)) == {"div", "table", "thead", "tbody", "tr", "th", "td"}
        assert text in html.unescape(page)
        assert "tex2jax_ignore" in page


def test_a_notebook_shows_the_start_of_a_huge_value(db):
    for shown in [db.run("range(|1>, |5000>)"), db.table("table[n] range(|1>, |5000>)")]:
        assert "The first 60 of 5,000 rows." in shown._repr_html_()


def test_text_stays_text_in_markdown():
    row = markdown([["x"], ["a|b <i> [c](d) *e* _f_ g_h `i` \\"]]).splitlines()[-1]
    assert row == r"| a\|b \<i\> \[c\](d) \*e\* \_f\_ g_h \`i\` \\ |"


def test_text_stays_text_in_a_terminal():
    rows = [["007", "1e3"], ["1,000.50", "True"], [" 語 ", "\x1b[31m"], ["\x01", "a\nb"], ["", ""]]
    assert repr(Table(["1.0", ""], rows)).split("\n") == [
        "+----------+------------+",
        "| 1.0      |            |",
        "+----------+------------+",
        "| 007      | 1e3        |",
        "| 1,000.50 | True       |",
        r"|  語      | \u{1b}[31m |",
        r"| \u{1}    | a\u{a}b    |",
        "|          |            |",
        "+----------+------------+",
    ]


def test_a_blank_row_stays_among_wrapped_ones():
    lines = Table(["a", "b"], [["x", "one, two, three, four, five"], ["", ""], ["y", "z"]]).fitted(25).split("\n")
    assert [line.split("|")[1].strip() for line in lines[3:-1]] == ["x", "", "", "y"]
