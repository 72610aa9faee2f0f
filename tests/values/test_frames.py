from datetime import UTC, datetime, timedelta

import narwhals as nw
import pytest

import semdb

FACTS = """
id |a> => |123456789012345678>
count (|a> + |b>) => |number: 2>
size |a> => |1.5>
size |b> => |2>
code |a> => |007>
day |a> => |date: 2024-01-31>
at |a> => |2024-01-31T10:00:00.5+02:00>
at |b> => |2024-01-31 10:00>
took |a> => |90 minutes>
likes |a> => |x> + 0.5|y>
steps |b> => |x> . |y>
"""
TABLE = "table[ket, id, count, size, code, day, at, took, likes, steps, none, coeff] (|a> + 2|b>)"


@pytest.fixture
def db():
    db = semdb.Database()
    db.run(FACTS)
    return db


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_columns_have_their_types(db, library):
    frame = nw.from_native(db.table(TABLE).to_frame(library))
    assert frame.implementation == nw.Implementation.from_backend(library)
    types = {"id": nw.Int64, "count": nw.Int64, "size": nw.Float64, "code": nw.String, "coeff": nw.Float64}
    types |= {"day": nw.Datetime("us"), "at": nw.Datetime("us", "UTC"), "took": nw.Duration("us")}
    assert {name: frame.schema[name] for name in types} == types
    first = {name: frame[name].to_list()[0] for name in frame.columns}
    assert (first["id"], first["code"], first["took"]) == (123456789012345678, "007", timedelta(minutes=90))
    assert (first["day"], first["at"]) == (datetime(2024, 1, 31), datetime(2024, 1, 31, 8, 0, 0, 500_000, UTC))
    listed = [{"label": "x", "coefficient": 1}, {"label": "y", "coefficient": 0.5}]
    assert first["likes"] == ({"x": 1, "y": 0.5} if library == "pandas" else listed)
    assert len(frame["steps"].to_list()[1]) == 2
    for name in ("id", "code", "day", "took", "likes", "none"):
        assert frame[name].is_null().to_list()[1], name


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_table_with_no_rows_keeps_its_columns(db, library):
    frame = nw.from_native(db.table("strict-table[ket, none, none] |a>").to_frame(library))
    assert (frame.columns, len(frame)) == (["ket", "none", "none.1"], 0)


def test_an_unknown_library_is_refused(db):
    with pytest.raises(semdb.SemdbError, match="'pandas', 'polars', 'pyarrow', not by 'excel'"):
        db.table(TABLE).to_frame("excel")
