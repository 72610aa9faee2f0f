"""The page of streams: what it holds, and how it behaves in a browser."""

import csv
import json
import math
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.cli import main
from semdb.views import stream, view

expect = pytest.importorskip("playwright.sync_api").expect

OLD_RESULTS = Path(__file__).parents[1] / "streams" / "0.1.0" / "hosts.csv"
RESULTS = "timestamp,value,anomaly_score,alarm,reason,forecast\n"
TODAY = f"{RESULTS[:-1]},incident,expected,expected_low,expected_high\n"


def written(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return str(name)


def results(rows, alarms, missing=(), absent=()):
    """Hourly rows, each with a value of its own. An alarm's incident lasts four hours."""
    lines = []
    for row in (row for row in range(rows) if row not in absent):
        time = datetime(2024, 3, 1) + timedelta(hours=row)
        value = "" if row in missing else 100 + row % 7 + row / 10_000
        said = f"{0.6 + row / rows / 4:.4f},yes,odd {row}" if row in alarms else "0.1,no,"
        incident = next(
            (kind for ago, kind in enumerate(["start", *["ongoing"] * 3, "end"]) if row - ago in alarms), ""
        )
        lines.append(f"{time},{value},{said},104,{incident},103,99,108\n")
    return TODAY + "".join(lines)


def as_saved(drawn):
    """Without what saved results cannot tell."""
    return json.dumps(drawn | {"isSaved": True, "alarms": [alarm | {"end": None} for alarm in drawn["alarms"]]})


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("stream", "time,value\n1,2\n2,3\n3,12 kg\n"),
        ("htm", "time,value\n1,2\n2,3\n3,12 kg\n"),
        ("stream", RESULTS + "1,2,0,no,,1\n2,3,0,no,,1\n3,12 kg,0,no,,1\n4,5,0,no,,1\n"),
    ],
)
def test_a_bad_cell_is_placed(page, text, tmp_path):
    [note] = view(written(tmp_path / "a.csv", text), page=page).notes
    assert "first at a.csv:4: in column 'value'" in note


@pytest.mark.parametrize("bad", ["2,3,0,no,,1,7,8", "2,3", '2,"3"x,0,no,,1'])
def test_a_ragged_row_of_results_is_placed_and_passed_over(bad):
    page = view(written("a.csv", f"{RESULTS}1,2,0,no,,1\n{bad}\n3,4,0,no,,1\n"))
    assert page.data["streams"][0]["columns"][0]["values"] == [2, 4]
    assert page.notes[0].startswith("Bad rows, passed over: 1, first at a.csv:3: ")


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(-9, 9) | st.none(), st.sampled_from([1] * 9 + [50])), min_size=1, max_size=200))
def test_every_row_is_in_one_point_that_has_its_lowest_and_highest(rows):
    times = np.cumsum([step for _, step in rows]).tolist()
    lines = (f"{time},{'' if value is None else value},0,no,,1\n" for time, (value, _) in zip(times, rows, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "MOST_DRAWN", 300)
        (drawn,) = view(written("a.csv", RESULTS + "0,0,0,no,,1\n" + "".join(lines))).data["streams"]
    (column,), rest = drawn["columns"], [0, *(value for value, _ in rows)]
    for count, *ends in zip(drawn["counts"], column["values"], column["highest"] or column["values"], strict=True):
        own, rest = [value for value in rest[:count] if value is not None], rest[count:]
        assert ends == [min(own, default=None), max(own, default=None)]
    assert rest == []


def test_a_long_stream_keeps_its_gaps_and_the_rows_beside_alarms(monkeypatch):
    monkeypatch.setattr(stream, "MOST_DRAWN", 7000)
    page = view(written("long.csv", results(20_000, {15_005}, missing=range(7003, 7013), absent=range(9001, 9011))))
    (drawn,) = page.data["streams"]
    (column,), counts, hours = drawn["columns"], drawn["counts"], [(x - drawn["x"][0]) / 3600 for x in drawn["x"]]
    assert len(counts) < 1000
    assert page.notes[0].startswith(f"{19_990 - counts.count(1):,} of 19,990 rows are thinned")
    holes = [(hour, count) for hour, count, value in zip(hours, counts, column["values"], strict=True) if value is None]
    assert holes == [(7003, 10), (9011, 0)]
    (alarm,), (incident,) = drawn["alarms"], drawn["incidents"]
    assert [hours[point] for point in (alarm["point"], *incident)] == [15_005, 15_005, 15_009]
    assert counts[alarm["point"] - 50 : alarm["point"] + 51] == [1] * 101
    assert [column[part][alarm["point"]] for part in ("expected", "low", "high")] == [103, 99, 108]


def test_a_thinned_column_of_labels_keeps_the_rare_one(monkeypatch):
    monkeypatch.setattr(stream, "MOST_DRAWN", 2000)
    rows = (f"{row},{'rare' if row == 777 else 'abc'[row % 3]},0,no,,a\n" for row in range(2000))
    (column,) = view(written("a.csv", RESULTS + "".join(rows))).data["streams"][0]["columns"]
    assert [column["labels"][int(label)] for label in column["highest"]].count("rare") == 1


def test_results_of_the_first_release_open():
    streams = view(OLD_RESULTS).data["streams"]
    with OLD_RESULTS.open() as file:
        rows = [row for row in csv.DictReader(file) if row["host"] == streams[0]["name"]]
    (column,) = streams[0]["columns"]
    assert (len(streams), streams[0]["incidents"], column["expected"]) == (2, [], None)
    assert column["values"] == [float(row["value"]) for row in rows]
    # Each forecast is drawn at the row that it is of.
    assert column["forecast"][1:] == pytest.approx([float(row["forecast"]) for row in rows[:-1]], rel=1e-3)


def test_a_folder_is_worst_first_and_names_what_it_passes_over(tmp_path):
    files = {
        "a/calm.csv": RESULTS + "1,3.5,0.25,no,,4\n",
        "b/calm.csv": "Saved by a spreadsheet\n" + RESULTS.upper().replace(",", ";") + "1;3,5;0,35;NO;;4\n",
        "b/worst.csv": results(30, {3, 20}),
        "b/bad.csv": results(30, {3}),
        "b/binary.csv": "a\0b",
        "b/empty.csv": "",
        "b/heading.csv": RESULTS,
        "b/torn.csv": 'time,load\n1,2\n2,3\n3,"4\n',
    }
    for name, text in files.items():
        written(tmp_path / "results" / name, text)
    page = view(tmp_path / "results")
    streams = {drawn["name"]: drawn for drawn in page.data["streams"]}
    assert list(streams) == ["b/worst.csv", "b/bad.csv", "b/calm.csv", "a/calm.csv", "b/torn.csv"]
    assert streams["b/calm.csv"]["columns"][0]["values"] == [3.5]
    starts = [f"Passed over: b/{name}.csv" for name in ("binary", "empty", "heading")]
    starts.append("Drawn only as far as a fault: b/torn.csv:4")
    assert [note[: len(start)] for note, start in zip(page.notes, starts, strict=True)] == starts
    assert tmp_path.name not in page.html
    with pytest.raises(SemdbError, match="has its alarms already"):
        view("results", threshold=0.2)
    with pytest.raises(SemdbError, match="holds binary data"):
        view("results/b/binary.csv", "results/b/empty.csv")


def test_results_may_be_rearranged_and_annotated():
    text = "forecast,alarm,anomaly_score,value,timestamp,host,note\n,,,kg,,,\n4,no,0.1,3,1,a,\n5,yes,0.9,6,2,a,odd\n"
    text += "9,,1,9,Total,,\n"
    (drawn,) = view(written("a.csv", text), page="stream").data["streams"]
    assert (drawn["name"], drawn["x"], [alarm["point"] for alarm in drawn["alarms"]]) == ("a", [1, 2], [1])
    assert (drawn["columns"][0]["values"], drawn["columns"][0]["forecast"]) == ([3, 6], [None, 4])


@pytest.mark.parametrize("names", [("low", "high"), ("incident", "expected"), ("a", "forecast")])
def test_columns_may_have_names_that_watch_uses(names):
    rows = (f"{row},{row % 5},{900 if row == 150 else row % 7}\n" for row in range(200))
    written("a.csv", f"time,{','.join(names)}\n{''.join(rows)}")
    written("out.csv", CliRunner().invoke(main, ["watch", "a.csv"]).stdout)
    raw, again = (view(name).data["streams"][0] for name in ("a.csv", "out.csv"))
    assert raw["alarms"][0]["panels"] == [1]
    assert as_saved(again | {"name": ""}).replace("input_", "") == as_saved(raw | {"name": ""})


def test_an_alarm_is_marked_on_the_columns_that_it_is_about():
    reasons = {"a: odd": [0], "a: b: odd": [1], "a: b and c disagree": [1, 2], "a and c disagree": [0, 2], "silent": []}
    heading = "timestamp,a,a: b,c,anomaly_score,alarm,reason,forecast_a,forecast_a: b,forecast_c\n"
    rows = (f"{row},1,2,3,0.9,yes,{reason},1,2,3\n" for row, reason in enumerate(reasons))
    (drawn,) = view(written("a.csv", heading + "".join(rows))).data["streams"]
    assert {alarm["reason"]: alarm["panels"] for alarm in drawn["alarms"]} == reasons


def test_a_key_that_falls_silent_has_its_alarm():
    rows = (f"{row},{host},{row % 5}\n" for row in range(300) for host in "ab" if host == "a" or row < 200)
    page = view(written("a.csv", "time,host,load\n" + "".join(rows)), key="host")
    worst = page.data["streams"][0]
    assert page.summary == "1 alarm in 500 rows of 2 streams"
    assert (worst["name"], worst["alarms"][0]["reason"], worst["incidents"][0][1]) == ("b", "silent", None)


def test_alarms_alone_are_not_taken_for_a_stream():
    written("a.csv", CliRunner().invoke(main, ["watch", "example-requests.csv", "--alarms"]).stdout)
    with pytest.raises(SemdbError, match="holds alarms alone"):
        view("a.csv")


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
    raw, again = view(*files, key="host", value=["reason", "state"]), view("out.csv")
    assert len(raw.data["streams"]) == 2 * len(files)
    assert raw.data["streams"][0]["alarms"]
    for saved, watched in zip(again.data["streams"], raw.data["streams"], strict=True):
        assert as_saved(saved).replace("input_reason", "reason") == as_saved(watched)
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


def hours_in_sight(tab):
    start, end = map(datetime.fromisoformat, tab.evaluate("plot.layout.xaxis.range"))
    return (end - start) / timedelta(hours=1)


def dots(tab):
    """The middle of each alarm's mark in the first panel."""
    boxes = [dot.bounding_box() for dot in tab.locator(".subplot.xy .point[style*='rgb(214, 58, 74)']").all()]
    return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]


def test_a_dot_tells_of_its_own_row_and_zooms_to_it(opened):
    alarms = range(1000, 9000, 1111)
    tab = opened(view(written("a.csv", results(10_000, alarms))))
    assert tab.evaluate("plot.data[1].x[0]") == "2024-03-01T00:00:00.000"  # whatever the reader's zone
    for row, (x, y) in zip(alarms, dots(tab), strict=True):
        tab.mouse.move(x + 2, y - 2)
        expect(tab.locator("#tip")).to_contain_text(f"{100 + row % 7 + row / 10_000:.7g}, expected 103 (99 to 108)")
        expect(tab.locator("#tip")).to_contain_text(f"odd {row}")
    tab.mouse.click(x, y)
    expect(tab.locator("#caption")).to_have_text("Alarm 8 of 8")
    assert hours_in_sight(tab) == 100
    tab.click("#previous")
    told = ["odd 7666, over after 4 hours, at 2025-01-14 14:00:00", "101.7666, expected 103 (99 to 108)"]
    assert tab.locator("#alarms [aria-current=true] > span").all_text_contents()[1:] == told
    assert tab.locator("#key li").all_text_contents() == [*("value", "expected", "expected range", "alarm", "incident")]

    box = tab.locator(".nsewdrag").first.bounding_box()
    tab.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 50)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 50, steps=3)
    tab.mouse.up()
    tab.wait_for_function("() => inSight.length < 30")
    assert hours_in_sight(tab) == pytest.approx(20, abs=1)
    tab.go_back()
    tab.wait_for_function("() => inSight.length === 101")
    tab.mouse.dblclick(box["x"] + 0.2 * box["width"], box["y"] + 50)
    tab.wait_for_function("() => inSight.length === 10000")


def test_each_column_has_the_alarms_that_watch_gives_it(opened):
    rows = (f"{i},{900 if i == 300 else i % 5},{50 + i % 3 if 300 <= i < 306 else i % 7}\n" for i in range(400))
    written("a.csv", "time,a,b\n" + "".join(rows))
    told = list(csv.DictReader(CliRunner().invoke(main, ["watch", "a.csv", "--alarms"]).stdout.splitlines()))
    ends = {row["column"]: int(row["timestamp"]) for row in told if row["incident"] == "end"}
    assert [row["timestamp"] for row in told if row["incident"] == "start"] == ["300", "300"]
    assert ends["a"] != ends["b"]
    tab = opened(view("a.csv"))
    for entry, row in zip(tab.locator("#alarms button").all(), told, strict=False):
        expect(entry).to_contain_text(f"score {float(row['anomaly_score']):.2f}")
        expect(entry).to_contain_text(f"{row['column']}: {row['reason']}, over after {ends[row['column']] - 300} time")
    assert tab.locator(".layer-above .shapelayer path").count() == 1  # the threshold, over the grid
    box = tab.locator(".subplot.xy2 .point[style*='rgb(214, 58, 74)']").bounding_box()
    tab.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(tab.locator("#caption")).to_have_text("Alarm 2 of 2")


def test_gaps_are_not_bridged_and_thinned_rows_are_a_band(opened, monkeypatch):
    monkeypatch.setattr(stream, "MOST_DRAWN", 7000)
    short = results(900, {50, 600}, missing={*range(200, 300)} - {250}, absent=range(500, 600))
    written("short.csv", short.replace("odd 600", "silent"))
    tab = opened(view("short.csv", written("long.csv", results(5000, {4000}))))
    lines = tab.locator(".subplot.xy .js-line[style*='rgb(47, 102, 208)']")
    assert sum(line.bounding_box()["width"] > 20 for line in lines.all()) == 3
    assert tab.locator(".subplot.xy .point[style*='rgb(47, 102, 208)']").count() == 1  # the lone value
    expect(tab.locator("#thinned")).to_be_empty()
    expect(tab.locator("#alarms")).to_contain_text("silent for 4.2 days")

    tab.click("#streams button:has-text('long.csv')")
    for _ in range(4):
        tab.click("#closer")
    expect(tab.locator("#thinned")).to_contain_text("each stretch of up to 25 rows")
    assert tab.evaluate("plot.data.flatMap(trace => trace.name ?? [])") == ["thinned", "thinned"]
    tab.locator("#frame").press("ArrowRight")
    expect(tab.locator("#tip")).to_contain_text("25 rows, thinned")


def test_the_keyboard_reaches_every_alarm_and_back_keeps_the_view(opened):
    written("a.csv", results(3000, range(10, 3000, 10)))
    tab = opened(view("a.csv", written("b.csv", results(3000, range(10, 2500, 10)))))

    def tab_to(selector):
        for _ in range(20):
            tab.keyboard.press("Tab")
            if tab.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#streams button")
    for key in ("ArrowRight", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#name")).to_have_text("b.csv")
    tab_to("#previous")
    tab.keyboard.press("Enter")
    expect(tab.locator("#caption")).to_have_text("Alarm 249 of 249")
    tab_to("#alarms button")
    for key in ("ArrowUp", "ArrowUp", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#alarms :focus")).to_contain_text("odd 2470")
    expect(tab.locator("#alarms :focus")).to_be_in_viewport()

    tab.goto("about:blank")
    tab.go_back()
    expect(tab.locator("#caption")).to_have_text("Alarm 247 of 249")
    expect(tab.locator("#streams [aria-current=true]")).to_contain_text("b.csv")
    assert (tab.inner_text("#name"), hours_in_sight(tab)) == ("b.csv", 100)
    tab.go_back()
    expect(tab.locator("#caption")).to_have_text("Alarm 249 of 249")


def test_on_a_phone_the_page_scrolls_and_the_list_stays_in_view(opened, assert_apart):
    names = [f"https://example.org/metrics/{middle}/{'x' * 300}" for middle in ("disk", "net", "cpu", "זיכרון", "fan")]
    rows = (
        [row, *(900 if (row, at) == (150, 4) else round(math.sin(row * at + at), 2) for at in range(5))]
        for row in range(200)
    )
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["time", *names], *rows])
    tab = opened(view("a.csv"), phone=True)
    assert len(set(tab.locator(".annotation-text").all_text_contents())) == 6
    assert_apart(tab, ".annotation-text, h2, #key li, .buttons > *")
    assert tab.evaluate("document.documentElement.scrollWidth") == 390

    expect(tab.locator("#list")).not_to_be_in_viewport()  # it covers no plot until an alarm is chosen
    tab.locator("#alarms button").last.tap()
    expect(tab.locator("#caption")).to_contain_text("Alarm")
    expect(tab.locator("#next")).to_be_in_viewport()
    panel = tab.locator(".nsewdrag").nth(4).bounding_box()
    assert 0 < panel["y"] < tab.locator("#list").bounding_box()["y"] - panel["height"] + 1
    tab.touchscreen.tap(panel["x"] + 20, panel["y"] + 60)
    expect(tab.locator("#tip")).to_contain_text("expected")

    # Last, since a tap that follows a swipe may only stop its glide.
    tab.evaluate("scrollTo(0, 0)")
    touch = tab.context.new_cdp_session(tab)
    for kind, y in (("Start", 380), ("Move", 350), ("Move", 320), ("End", None)):
        points = [{"x": 200, "y": y}] * bool(y)
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    tab.wait_for_function("() => scrollY > 0")


def test_labels_stay_text_in_streams(opened, markup, lefts):
    with Path("log.csv").open("w", newline="", encoding="utf-8") as file:
        cells = [*markup[4:6] * 150, markup[0]]
        rows = [(row, key, text) for row, text in enumerate(cells) for key in (markup[2], "שרת")]
        csv.writer(file).writerows([("time", "host", markup[3]), *rows])
    tab = opened(view("log.csv", written("יומן", f"time,host,{markup[3]}\n1,שרת,up\n"), key="host", page="stream"))
    drawn = [text.strip("\u2068\u2069") for text in tab.locator(".ytick, .annotation-text").all_text_contents()]
    assert drawn == [*markup[4:6], markup[0], markup[3], "anomaly score"]
    assert tab.inner_text("#name") == f"log.csv · {markup[2]}"
    file, key = lefts(tab, "#streams button:last-child", ["יומן", "שרת"])
    assert file < key
    tab.locator("#frame").press("ArrowLeft")
    expect(tab.locator("#tip")).to_contain_text(f"{markup[0]}, expected {markup[4]}")
    assert tab.locator("img, a, b b").count() == 0


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_incident_that_gets_worse_is_marked_again(opened, is_saved):
    values = [5000 if row == 305 else 50 + row % 5 + 40 * (300 <= row < 310) for row in range(400)]
    written("a.csv", "time,a,b\n" + "".join(f"{row},{value},{row % 7}\n" for row, value in enumerate(values)))
    if is_saved:
        written("a.csv", CliRunner().invoke(main, ["watch", "a.csv"]).stdout)
    page = view("a.csv", page="stream")
    start, worse = page.data["streams"][0]["alarms"]
    assert [(each["point"], each["isWorse"]) for each in (start, worse)] == [(300, False), (305, True)]
    assert start["end"] == worse["end"]
    tab = opened(page)
    expect(tab.locator("#alarms button").last).to_contain_text("worse · a: above its range")
    assert tab.evaluate("spansOf(0).length") == 1


@pytest.mark.parametrize("option", [["--direction", "up"], ["--min-change", "1e6"]])
def test_options_for_alarms_are_used_on_a_stream_and_refused_for_its_results(option):
    run = CliRunner().invoke
    assert "2 alarms" not in run(main, ["view", "example-requests.csv", *option]).stderr
    assert "2 alarms" in run(main, ["view", "example-requests.csv"]).stderr
    written("a.csv", run(main, ["watch", "example-requests.csv"]).stdout)
    assert f"give {option[0]} to `semdb watch`" in run(main, ["view", "a.csv", *option]).stderr
