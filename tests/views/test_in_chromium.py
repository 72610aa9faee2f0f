"""Each page in a real browser. Loading plotly takes a second, so each test does a good deal with its page."""

import csv
import itertools
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import semdb
from semdb.views import view

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = ["<b>x</b>", "</script><!--", "<a href='x.html'>y</a>", "<img src=x.png>", "&lt;<br>", "%{x} $a$", "__proto__"]


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def point_at(tab, locator, click=False):
    """plotly covers its marks with a layer that takes the mouse, so go by position."""
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tab.mouse.move(x, y)
    expect(tab.locator(".hoverlayer text").first).to_be_attached()
    if click:
        tab.mouse.click(x, y)


def assert_no_markup(tab):
    assert tab.locator("img, .main-svg a, a[href], tbody b, #rules b, tspan[style*='font-weight']").count() == 0


def test_rules_are_drawn_searched_and_followed(opened):
    db = semdb.Database(seed=0)
    db.run("|context> => |context: ring>")
    for number in range(100):
        db.learn("next", f"station number {number}", {f"station number {(number + 1) % 100}": 1, "depot": number % 3})
    db.run("|context> => |context: family>")
    db.load("family.sw")
    db.learn("likes", "Max", {"tea": 4, "milk": 1, "mud": -1})
    tab = opened(view(db))
    nodes = tab.locator("#graph .annotation-text")
    expect(nodes).to_have_count(11)
    assert {"mother", "father", "likes"} <= set(texts(tab, ".legendtext"))
    lines = dict(tab.evaluate("byId('graph').data.map(trace => [trace.hovertext[0], trace.line])"))
    assert lines["likes |Max&gt; =&gt; 4|tea&gt;"]["width"] > 2 * lines["likes |Max&gt; =&gt; |milk&gt;"]["width"]
    assert lines["likes |Max&gt; =&gt; -1|mud&gt;"]["dash"] == "dot"

    tab.fill("#search", "nel")
    expect(tab.locator("#rules div")).to_have_text(["father |Nell> => |Paul>", "inverse-father |Paul> => |Nell>"])
    assert "Ida" not in nodes.all_text_contents()
    tab.locator("#graph .annotation", has_text="Paul").locator("rect").click(force=True)
    expect(tab.locator("#search")).to_have_value("Paul")
    tab.fill("#search", "likes")
    expect(nodes).to_have_count(4)
    tab.fill("#search", "nobody")
    expect(tab.locator("#found")).to_have_text("Nothing on this page matches.")

    tab.fill("#search", "")
    tab.select_option("#context", "ring")
    expect(tab.locator("#caption")).to_contain_text("36 of 101 labels")
    boxes = tab.evaluate("[...document.querySelectorAll('.annotation rect')].map(box => box.getBoundingClientRect())")
    assert len(boxes) == 36
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_a_model_shows_its_branches_and_steps(opened):
    tab = opened(view(["boys eat many cakes", "boys eat many cakes", "boys eat few pies", "girls eat many pies"]))
    branches = tab.locator("#branches .trace:first-child .textpoint")
    expect(branches).to_have_text(
        ["boys ×3", "eat", "many ×2", "cakes", "few ×1", "pies", "girls ×1", "eat", "many", "pies"]
    )
    assert texts(tab, "#steps tr:nth-child(2) td")[:3] == ["eat", "0.75many0.25few", "0.50cakes0.50pies"]

    point_at(tab, tab.locator("#branches .point").nth(4), click=True)
    expect(branches).to_have_text(["few", "pies"])
    tab.fill("#search", "many")
    expect(tab.locator("#found")).to_have_text("1 token in 2 contexts")
    expect(branches).to_have_text(["many ×2", "cakes", "many ×1", "pies"])
    assert texts(tab, "#steps td:first-child") == ["many"]
    assert [text.strip() for text in texts(tab, "#branches .trace:last-child text")] == ["boys eat", "girls eat"]
    assert sorted(texts(tab, "#graph .textpoint text")) == ["0.25", "0.33", "0.67", "0.75"]
    tab.click("#restart")
    expect(branches).to_have_count(10)


def test_a_stream_zooms_by_dragging_and_to_an_alarm(opened):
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


def test_the_slider_steps_through_the_tune(opened):
    page = view(page="htm")
    frames = page.data["frames"]
    tab = opened(page)
    story, segment = tab.locator("#story"), tab.locator("#segment")

    def cells():
        return dict(
            tab.evaluate("byId('cells').data.filter(t => t.customdata).map(t => [t.name, t.customdata.length])")
        )

    expect(story).to_contain_text("Step 1: the input is C. A sequence begins")
    assert (cells()["bursting"], cells()["predictive"]) == (160, 0)
    tab.locator("#slider").press("End")
    tab.click("#back")
    expect(story).to_have_text("Step 159: the input is G. Every column was predicted. It expects C next.")
    assert [cells()[state] for state in ("bursting", "predicted rightly", "predictive")] == [0, 20, 20]
    expect(segment).to_contain_text("is predictive: 20 of its segment's 20 synapses")
    assert tab.locator("#cells .shapelayer path").count() == 20
    point_at(tab, tab.locator("#cells .trace").nth(3).locator(".point").first, click=True)
    expect(segment).to_contain_text("was predicted rightly: 20 of")

    wrong = next(f for f in frames if {cell for cell, _ in f["before"]["predictive"]} - set(f["active"]))
    tab.fill("#slider", str(wrong["step"]))
    assert cells()["predicted wrongly"] == 20

    loser = next(column for column in range(1024) if column not in wrong["columns"])
    for column, state in ((wrong["columns"][3], "active"), (loser, "off")):
        tab.fill("#column", str(column))
        tab.press("#column", "Enter")
        expect(tab.locator("#overlap")).to_contain_text(f"is {state}.")
        overlap, needed = map(int, re.findall(r"(?:of|have) (\d+)", tab.inner_text("#overlap")))
        assert overlap >= needed if state == "active" else overlap <= needed
        assert tab.evaluate("byId('input').data[2].x.length") == overlap
    point_at(tab, tab.locator("#pooler .point").first, click=True)
    expect(tab.locator("#column")).to_have_value(str(wrong["columns"][0]))

    tab.click("#play")
    expect(tab.locator("#slider")).not_to_have_value(str(wrong["step"]))


def test_labels_stay_text_in_rules(opened):
    db = semdb.Database(seed=0)
    db.learn("op", "hub", "spoke")
    for text in MARKUP:
        db.learn("is", semdb.escape(text), "hub")
    tab = opened(view(db, title=MARKUP[1]))
    expect(tab.locator(".annotation-text")).to_have_count(len(MARKUP) + 2)
    assert set(texts(tab, ".annotation-text")) == set(texts(tab, "#labels button")) == {*MARKUP, "hub", "spoke"}
    assert tab.inner_text("h1") == MARKUP[1]
    point_at(tab, tab.locator(".annotation", has_text=MARKUP[0]).locator("rect"))
    expect(tab.locator(".hovertext text")).to_have_text(MARKUP[0])
    assert_no_markup(tab)


def test_labels_stay_text_in_sequences_and_htm(opened):
    tab = opened(view([MARKUP], around=MARKUP[1]))
    expect(tab.locator("#branches .trace:first-child .textpoint")).to_have_text(MARKUP[1:])
    assert texts(tab, "#branches .trace:last-child .textpoint")[0].strip() == MARKUP[0]
    assert texts(tab, "#steps td")[:2] == [MARKUP[1], f"1.00{MARKUP[2]}"]
    point_at(tab, tab.locator("#branches .point").nth(1))
    expect(tab.locator(".hovertext text")).to_contain_text(MARKUP[2])
    assert_no_markup(tab)

    tab = opened(view([MARKUP], page="htm", passes=1))
    assert texts(tab, "#input .ytick")[:2] == MARKUP[:2]
    assert MARKUP[0] in tab.inner_text("#story")
    assert_no_markup(tab)


def test_labels_stay_text_in_streams(opened):
    with Path("log.csv").open("w", newline="") as file:
        rows = [(row, MARKUP[2], text) for row, text in enumerate([*MARKUP[4:6] * 150, MARKUP[0]])]
        csv.writer(file).writerows([("time", "host", MARKUP[3]), *rows])
    tab = opened(view("log.csv", key="host"))
    assert texts(tab, ".annotation-text")[0] == MARKUP[3]
    assert texts(tab, ".ytick") == [*MARKUP[4:6], MARKUP[0]]
    assert texts(tab, "option")[0].startswith(MARKUP[2])
    tab.evaluate("Plotly.Fx.hover(plot, {xval: 300})")
    expect(tab.locator(".hoverlayer")).to_contain_text(MARKUP[0])
    assert tab.locator("img, .main-svg a, a[href], tbody b").count() == 0
