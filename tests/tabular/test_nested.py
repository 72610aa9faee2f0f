"""Nested JSON as rows."""

import json
import os

import pyarrow
import pytest

from semdb import SemdbError
from semdb.sequences.reading import read_sequences
from semdb.tabular.options import ReadOptions
from semdb.tabular.roles.columns import find_values
from semdb.tabular.sources import open_sheet, read_sheet

DAYS = ["2024-01-01", "2024-01-02", "2024-01-03"]
SERIES = [[day, str(value)] for value, day in enumerate(DAYS, 5)]
POINTS = [{"time": day, "load": value} for value, day in enumerate(DAYS, 5)]
ORDERS = [
    {"case": "A", "id": 1, "events": [{"id": 7, "activity": "open"}, {"id": 8, "activity": "pay"}]},
    {"case": "B", "id": 2, "events": [{"id": 9, "activity": "open"}]},
]


@pytest.fixture
def rows(saved, table):
    return lambda data, **options: table(saved(json.dumps(data), "t.json"), **options)


def lines_of(source, **options):
    log = read_sequences(source, **options)
    return dict(zip(log.names, map(list, log.lines), strict=True))


@pytest.mark.parametrize(
    "document",
    [
        {"count": 3, "made": "2025-01-01", "data": POINTS},
        {"results": [{"label": "cpu", "time": DAYS, "load": [5, 6, 7]}]},
        {"height": 38, "hourly": {"time": DAYS, "load": [5, 6, 7]}},
        {"results": [{"series": [{"columns": ["time", "load"], "values": [[d, int(v)] for d, v in SERIES]}]}]},
        {"links": [{"rel": "next"}], "data": POINTS},
        [{"host": "a", "made": "2025-01-01", "cores": 4, "samples": POINTS}],
        [["time", "load"], *SERIES],
        [POINTS[:1], POINTS[1:]],
    ],
)
def test_every_shape_of_a_series_gives_its_rows(saved, document):
    sheet = read_sheet(saved(json.dumps(document), "t.json"))
    assert (sheet.header[:2], [row[:2] for row in sheet]) == (["time", "load"], SERIES)
    assert find_values(sheet, list(range(1, len(sheet.header)))) == [1]


def test_pairs_with_times_and_objects_by_their_keys_are_rows(rows):
    assert rows([{"target": "a", "points": [[5, 1700000000], [6, 1700000060]]}])[2] == ["6", "1700000060", "a"]
    assert rows({"series": {day: {"load": value} for day, value in SERIES}}) == [["key", "load"], *SERIES]
    assert rows({"load": dict(SERIES)}) == [["key", "load"], *SERIES]
    assert len(rows({"series": [{"start": 1700000000, "step": 60, "points": [[1700000000, 5], [1700000060, 6]]}]})) == 3
    assert rows(dict(SERIES)) == [["time", "value"], *SERIES]


def test_rows_carry_their_parents_fields(rows):
    assert rows(ORDERS)[:2] == [["id", "activity", "case", "parent.id"], ["7", "open", "A", "1"]]
    assert rows(ORDERS, sheet=".")[0][:3] == ["case", "id", "events.1.id"]


def test_a_documents_own_fields_are_carried_if_they_are_wanted(rows):
    document = {"host": "a", "made": "2025-01-01", "data": POINTS}
    assert (rows(document)[0], rows(document, expect=["host"])[0]) == (["time", "load"], ["time", "load", "host"])


def test_a_nested_frame_is_read_as_json_is(saved):
    assert lines_of(pyarrow.Table.from_pylist(ORDERS)) == {"A": ["open", "pay"], "B": ["open"]}


def test_a_record_that_is_an_event_or_a_measurement_stays_one_row(rows):
    items = [{"sku": "x", "count": 1}, {"sku": "y", "count": 2}]
    assert len(rows([{"case": 1, "activity": "pay", "items": items}])) == 2
    measured = [{"time": DAYS[0], "cpu": 5, "load": [1, 2], "heat": [3, 4], "items": items}]
    assert rows(measured)[0][:4] == ["time", "cpu", "load.1", "load.2"]
    assert [row[:2] for row in rows(measured, expect=["count"])[1:]] == [["x", "1"], ["y", "2"]]


def test_the_points_of_a_shape_are_no_rows(rows):
    line = {"type": "Feature", "properties": {"name": "a"}, "geometry": {"coordinates": [[1, 2], [3, 4]]}}
    assert len(rows({"type": "FeatureCollection", "features": [line]})) == 2


def test_lists_of_keys_and_values_are_columns(rows):
    tags = [{"key": "host", "value": {"stringValue": "a"}}, {"key": "zone", "value": "b"}]
    assert rows([{"id": 1, "tags": tags}]) == [["id", "tags.host", "tags.zone"], ["1", "a", "b"]]


def test_an_answer_with_no_rows_is_not_one_row(rows):
    for document in ({"data": [], "count": 0}, {"results": [{"id": "a", "times": [], "values": []}]}):
        with pytest.raises(SemdbError, match="holds no rows"):
            rows(document)


def test_two_tables_need_a_word(rows):
    with pytest.raises(SemdbError, match="Name one of a, b with --sheet"):
        rows({"a": POINTS, "b": POINTS[:1]})
    assert len(rows({"a": POINTS, "b": POINTS[:1]}, sheet="b")) == 2
    with pytest.raises(SemdbError, match="has no array 'c'"):
        rows({"a": POINTS}, sheet="c")


@pytest.mark.parametrize(
    ("document", "told"),
    [
        ({"data": POINTS, "warnings": ["one shard is down"]}, "one shard is down"),
        ({"data": POINTS, "Messages": [{"Code": "TooMany"}]}, "TooMany"),
        ({"data": POINTS, "links": [{"rel": "next"}]}, "left out links"),
        ([*ORDERS, {"case": "C", "events": []}], "left out 1 record with nothing under 'events'"),
        ({"resultType": "scalar", "result": [1700000000, "4"], "infos": ["not a counter"]}, "not a counter"),
    ],
)
def test_warnings_and_what_is_left_out_reach_the_user(rows, capsys, document, told):
    assert len(rows(document)) > 1
    assert told in capsys.readouterr().err


def test_histograms_from_prometheus_are_named(rows, capsys):
    plain = {"metric": {"__name__": "load"}, "values": [[1700000000, "1"]]}
    other = {"metric": {"__name__": "latency"}, "histograms": [[1700000000, {"count": "3"}]]}
    assert len(rows({"resultType": "matrix", "result": [plain, other]})) == 2
    assert "latency" in capsys.readouterr().err
    with pytest.raises(SemdbError, match="latency"):
        rows({"resultType": "matrix", "result": [other]})


@pytest.mark.parametrize("both", ["['a', 'b']", '["a","b"]', "['a' 'b']", ["a", "b"]])
def test_an_event_belongs_to_each_case_that_it_lists(saved, capsys, both):
    events = [("open", ["a"]), ("open", ["b"]), ("audit", []), ("pay", both)]
    text = "".join(json.dumps({"activity": name, "orders": cases}) + "\n" for name, cases in events)
    assert lines_of(saved(text, "t.jsonl"), case="orders") == {"a": ["open", "pay"], "b": ["open", "pay"]}
    assert "left out 1 event with no case" in capsys.readouterr().err


def test_nested_lines_arrive_as_rows_and_a_late_field_is_named(monkeypatch, capsys):
    out, into = os.pipe()
    with os.fdopen(out) as pipe, os.fdopen(into, "w", buffering=1) as sink:
        monkeypatch.setattr("sys.stdin", pipe)
        print(json.dumps({"host": "a", "samples": POINTS[:2]}), file=sink)
        with open_sheet("-", ReadOptions(), ()) as sheet:
            arriving = iter(sheet)
            assert [next(arriving), next(arriving), sheet.caught_up()] == [[*SERIES[0], "a"], [*SERIES[1], "a"], True]
            print(json.dumps({"host": "b", "zone": "z", "samples": POINTS[2:]}), file=sink)
            assert next(arriving) == [*SERIES[2], "b"]
    assert "left out 'zone'" in capsys.readouterr().err


def test_words_in_brackets_are_a_list_only_if_some_cell_has_several(saved):
    assert lines_of(saved('case,activity\n"[a, b]",open\n[a],pay\n')) == {"a": ["open", "pay"], "b": ["open"]}
    assert lines_of(saved("case,activity\n[main],open\n")) == {"[main]": ["open"]}
