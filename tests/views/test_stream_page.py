"""The page of streams: what it holds, and how it behaves in a browser."""

import csv
import itertools
import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.cli import main
from semdb.views import stream, view
from semdb.views.thinning import extremes

expect = pytest.importorskip("playwright.sync_api").expect

RESULTS = "timestamp,value,anomaly_score,alarm,reason,forecast\n"


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize("page", ["stream", "htm"])
def test_a_bad_cell_is_placed(page):
    [note] = view(written("a.csv", "time,value\n1,2\n2,3\n3,12 kg\n"), page=page).notes
    assert "a.csv:4: in column 'value'" in note


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), min_size=1, max_size=300), st.integers(1, 50))
def test_thinning_keeps_the_extremes(numbers, most):
    values = np.array(numbers)
    kept = values[extremes([values], most)]
    assert len(kept) <= most + 4
    assert np.isnan(kept).any() == np.isnan(values).any()
    assert np.isnan(values).all() or (np.nanmin(kept), np.nanmax(kept)) == (np.nanmin(values), np.nanmax(values))


def test_a_long_stream_keeps_spikes_and_alarms(monkeypatch):
    monkeypatch.setattr(stream, "MOST_DRAWN", 4000)
    values = {7777: 500, 12345: -500}
    rows = (f"{i},{values.get(i, i % 7)},{i % 10 / 10},{'yes,odd' if i == 15005 else 'no,'},{i}" for i in range(20000))
    page = view(written("long.csv", RESULTS + "\n".join(rows)))
    (drawn,) = page.data["streams"]
    (column,) = drawn["columns"]
    assert len(drawn["x"]) <= 1010
    assert page.notes[0].startswith(f"Drawn from {len(drawn['x']):,} of 20,000 rows")
    assert values.items() <= dict(zip(drawn["x"], column["values"], strict=True)).items()
    assert [(drawn["x"][place], reason) for place, _, _, reason in drawn["alarms"]] == [(15005, "odd")]
    assert set(range(14980, 15030)) <= set(drawn["x"])
    assert column["forecasts"] == [None, *(x - 1 for x in drawn["x"][1:])]  # each is drawn at the row that it is of


def test_a_folder_of_results_is_one_page():
    Path("results").mkdir()
    written("results/a.csv", RESULTS + "1,3.5,0.25,no,,4\n")
    written("results/b.csv", "Saved by a spreadsheet\n" + RESULTS.upper().replace(",", ";") + "1;3,5;0,25;NO;;4\n")
    page = view("results")
    first, second = page.data["streams"]
    assert (page.title, first["scores"], first["columns"][0]["values"]) == ("results", [0.25], [3.5])
    assert (second["scores"], second["columns"][0]["values"]) == ([0.25], [3.5])
    with pytest.raises(SemdbError, match="has its alarms already"):
        view("results", threshold=0.2)


def test_results_may_be_rearranged_and_annotated():
    text = "forecast,alarm,anomaly_score,value,timestamp,host,note\n,,,kg,,,\n4,no,0.1,3,1,a,\n5,yes,0.9,6,2,a,odd\n"
    (drawn,) = view(written("a.csv", text), page="stream").data["streams"]
    assert (drawn["name"], drawn["x"], drawn["alarms"]) == ("a", [1, 2], [[1, 0, "2", ""]])
    assert (drawn["columns"][0]["values"], drawn["columns"][0]["forecasts"]) == ([3, 6], [None, 4])


def test_many_streams_keep_those_with_alarms(monkeypatch):
    monkeypatch.setattr(stream, "MOST_STREAMS", 2)
    rows = (f"1,h{i},3,0.5,{'yes' if i in (4, 8) else 'no'},,3" for i in range(10))
    page = view(written("a.csv", RESULTS.replace("value", "host,value") + "\n".join(rows)))
    assert [drawn["name"] for drawn in page.data["streams"]] == ["h4", "h8"]
    assert page.notes == ["This page holds the 2 streams with most alarms, of 10."]


@pytest.mark.parametrize("files", [["a.csv"], ["a.csv", "b.csv"]])
def test_the_results_of_watch_draw_as_their_input_does(files):
    rows = [f"{i // 2},h{i % 2},{900 if i == 500 else i % 10}.5,{'up' if i % 3 else 'down'}" for i in range(600)]
    for name in files:
        written(name, "\n".join(["time,host,reason,state", *rows]))
    options = ["--key", "host", "--value", "reason", "--value", "state", "--steps", "2", "-j", "1"]
    written("out.csv", CliRunner().invoke(main, ["watch", *files, *options]).stdout)
    raw, results = view(*files, key="host", value=["reason", "state"]), view("out.csv")
    assert len(raw.data["streams"]) == 2 * len(files)
    assert raw.data["streams"][0]["alarms"]
    assert json.dumps(results.data["streams"]).replace("input_reason", "reason") == json.dumps(raw.data["streams"])
    assert [column["name"] for column in view("out.csv", value="state").data["streams"][0]["columns"]] == ["state"]


@pytest.mark.parametrize(
    ("times", "axis", "x"),
    [
        (["1970-01-02", "", "1970-01-04"], "date", [86400, 172800, 259200]),
        (["1970-01-01T02:00+01:00", "1970-01-01T03:00+01:00"], "utc", [3600, 7200]),
        (["1700000000000", "1700000001000"], "utc", [1700000000, 1700000001]),
        (["5", "10"], "number", [5, 10]),
        (["23:00", "01:00", "03:00"], "row", [1, 2, 3]),
    ],
)
def test_the_axis_follows_the_times(times, axis, x):
    (drawn,) = view(written("a.csv", RESULTS + "".join(f"{time},1,0,no,,1\n" for time in times))).data["streams"]
    assert (drawn["axis"], drawn["x"]) == (axis, x)


def test_a_stream_zooms_by_dragging_and_to_an_alarm(opened, texts):
    lines = ["time,host,cpu,memory"]
    for row, host in itertools.product(range(600), "ab"):
        cpu = 900 if (row, host) == (400, "a") else 10 + row % 24
        lines.append(f"{datetime(2024, 3, 1) + timedelta(hours=row)},{host},{cpu},{'' if row == 5 else 50}")
    Path("servers.csv").write_text("\n".join(lines))
    tab = opened(view("servers.csv", key="host"))
    assert texts(tab, ".annotation-text") == ["cpu", "memory", "anomaly score"]
    assert tab.evaluate("plot.data[1].x[0]") == "2024-03-01T00:00:00.000"  # whatever the reader's zone

    def hours_in_sight():
        start, end = map(datetime.fromisoformat, tab.evaluate("plot.layout.xaxis.range"))
        return (end - start) / timedelta(hours=1)

    box = tab.locator(".nsewdrag").first.bounding_box()
    tab.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 50)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 50, steps=3)
    tab.mouse.up()
    tab.wait_for_function("() => plot.layout.yaxis.range[1] < 100")  # the spike is out of sight
    assert 100 < hours_in_sight() < 150
    tab.locator("#alarms tr", has_text="2024-03-17 16:00:00").click()
    tab.wait_for_function("() => plot.layout.yaxis.range[1] > 900")
    assert hours_in_sight() == 100
    tab.click("#whole")
    assert hours_in_sight() >= 599
    tab.select_option("#stream", index=1)
    assert max(tab.evaluate("plot.data[1].y")) == 33


def test_labels_stay_text_in_streams(opened, texts, markup):
    with Path("log.csv").open("w", newline="") as file:
        rows = [(row, markup[2], text) for row, text in enumerate([*markup[4:6] * 150, markup[0]])]
        csv.writer(file).writerows([("time", "host", markup[3]), *rows])
    tab = opened(view("log.csv", key="host"))
    assert texts(tab, ".annotation-text")[0] == markup[3]
    assert texts(tab, ".ytick") == [*markup[4:6], markup[0]]
    assert texts(tab, "option")[0].startswith(markup[2])
    tab.evaluate("Plotly.Fx.hover(plot, {xval: 300})")
    expect(tab.locator(".hoverlayer")).to_contain_text(markup[0])
    assert tab.locator("img, .main-svg a, a[href], tbody b").count() == 0
