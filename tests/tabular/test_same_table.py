"""One table gives the same facts and the same model, whatever holds it; and CSV that semdb wrote reads back."""

import csv
import json
from datetime import date, datetime, timedelta

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import Database, SequenceModel
from semdb.sequences.reading import read_sequences

WORDS = st.sampled_from(["red", "a, b", 'say "hi"', "café", "007", "pending", "Re: x", "x|y"])
VALUES = {
    "count": st.integers(-(10**9), 10**9),
    "amount": st.integers(-(10**7), 10**7).map(lambda thousandths: thousandths / 1000),
    "paid": st.booleans(),
    "due": st.dates(date(1950, 1, 1), date(2050, 1, 1)),
    "team": WORDS,
}


@st.composite
def tables(draw):
    """An event log with a key, and with typed columns that may have gaps."""
    others = draw(st.lists(st.sampled_from(list(VALUES)), unique=True, min_size=1))
    return [
        {
            "id": f"e{number}",
            "case": draw(st.integers(1, 3)),
            "activity": draw(WORDS),
            "timestamp": datetime(2024, 1, 1, 13) + timedelta(minutes=draw(st.integers(0, 5000))),
            **{name: draw(VALUES[name] | st.none() if number else VALUES[name]) for name in others},
        }
        for number in range(draw(st.integers(1, 16)))
    ]


def spelled(value):
    """As a program that writes text spells it."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if isinstance(value, date) else value


def every_source(rows, folder):
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
        cells = [[("no", "yes")[x] if isinstance(x, bool) else spelled(x) for x in row.values()] for row in rows]
        csv.writer(file).writerows([rows[0], *cells])
    lines = (json.dumps({name: spelled(value) for name, value in row.items()}) + "\n" for row in rows)
    (folder / "t.jsonl").write_text("".join(lines))
    pq.write_table(arrow := pa.Table.from_pylist(rows), folder / "t.parquet")
    book = openpyxl.Workbook()
    for row in [rows[0].keys(), *(row.values() for row in rows)]:
        book.active.append(list(row))
    book.save(folder / "t.xlsx")
    paths = [folder / f"t.{suffix}" for suffix in ("csv", "jsonl", "parquet", "xlsx")]
    return [*paths, pd.DataFrame(rows).set_index("id"), pl.from_arrow(arrow)]


def facts(source, **options):
    database = Database()
    database.load(source, **options)
    context = database.engine.context
    return {
        (op, label): str(context.get(op, label))
        for label, ops in context.subjects()
        for op in ops
        if op != "import-note"
    }


def model_file(source, folder, attributes):
    model = SequenceModel()
    model.learn_many(read_sequences(source, attribute=attributes), finished=True)
    model.save(folder / "model.sw")
    text = (folder / "model.sw").read_text(encoding="utf-8")
    (folder / "model.sw").unlink()
    return text


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("same")


@settings(max_examples=25)
@given(tables())
def test_every_source_gives_the_same_facts_and_model(folder, rows):
    first, *others = every_source(rows, folder)
    attributes = [name for name in rows[0] if name in VALUES]
    expected = facts(first), model_file(first, folder, attributes)
    assert expected[0]["timestamp", "e0"] == f"|{rows[0]['timestamp']}>"
    for source in others:
        assert facts(source) == expected[0], source
        assert model_file(source, folder, attributes) == expected[1], source


def test_lists_and_structs_give_the_facts_that_json_does(folder):
    rows = [{"name": "Ann", "age": 3, "tags": ["red", "blue"], "home": {"city": "Oslo"}, "pets": [{"kind": "cat"}]}]
    rows[0]["sizes"] = [20.3]
    (folder / "nested.jsonl").write_text(json.dumps(rows[0]))
    arrow = pa.Table.from_pylist(rows).drop_columns("sizes")
    pq.write_table(arrow.append_column("sizes", pa.array([[20.3]], pa.list_(pa.float32()))), folder / "nested.parquet")
    expected = facts(folder / "nested.jsonl")
    assert expected["tags", "Ann"] == "|red> . |blue>"
    assert facts(folder / "nested.parquet") == facts(pd.DataFrame(rows)) == expected


MISLEADING = st.sampled_from(
    ["name", "time", "from", "to", "kWh", "pending", "# x", "7", "1,5", "2024-01-31", "31/01/2024", "a;b", "sep=;", ""]
)


@settings(max_examples=200)
@given(
    st.lists(MISLEADING.filter(bool), min_size=2, max_size=3, unique=True).flatmap(
        lambda names: st.lists(st.fixed_dictionaries(dict.fromkeys(names, MISLEADING)), min_size=1, max_size=6)
    ),
    st.sampled_from(["csv", "tsv"]),
)
def test_csv_that_semdb_wrote_reads_back_the_same(folder, rows, suffix):
    database = Database()
    database.load(pa.Table.from_pylist(rows), shape="table", verbatim=True)
    (path := folder / f"own.{suffix}").unlink(missing_ok=True)
    if any(cell for row in rows for cell in list(row.values())[1:]):
        database.save(path)
        assert facts(path) == facts(pa.Table.from_pylist(rows), shape="table", verbatim=True)
