"""The page of an HTM run: what it holds, and how it behaves in a browser."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest

from semdb.views import view

expect = pytest.importorskip("playwright.sync_api").expect


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_a_long_htm_run_keeps_its_surprise_and_true_connections():
    tokens = ["a", "b", "c", "d"] * 500
    tokens[1234] = "odd"
    page = view([tokens], page="htm")
    frames = page.data["frames"]
    assert f"{len(frames)} of 2,000 steps" in page.notes[0]
    assert [frame["anomaly"] for frame in frames if frame["input"] == "odd"] == [1]
    wiring = {}
    for frame in frames:
        wiring |= frame["connections"]
        connected = np.array([np.unpackbits(bytearray(base64.b64decode(wiring[column]))) for column in range(1024)])
        overlaps = connected[:, frame["bits"]].sum(axis=1)
        assert overlaps[frame["columns"]].min() >= np.delete(overlaps, frame["columns"]).max()
        for _, segment in frame["predictive"]:
            sources, permanences = np.reshape(page.data["segments"][segment], (-1, 2)).T
            assert np.isin(sources[permanences >= 500], frame["active"]).sum() >= page.data["threshold"]


def test_the_tune_is_ambiguous_and_then_learned():
    frames = view(page="htm").data["frames"]
    assert [sorted(frames[step - 1]["expects"]) for step in (43, 155, 159)] == [["A", "C"], ["A"], ["C"]]


def test_htm_takes_numbers_labels_gaps_and_many_tokens():
    rows = (f"2024-01-01 {hour:02}:00,{'' if hour == 3 else hour},{'ab'[hour % 2]}" for hour in range(24))
    data = view(written("a.csv", "\n".join(["time,load,mode", *rows])), page="htm", value=["load", "mode"]).data
    assert [name for _, name in data["bitNames"]] == ["load", "a", "b", "time of day"]
    assert [len(frame["bits"]) for frame in data["frames"][2:4]] == [60, 40]
    assert data["frames"][3]["input"] == "load missing, mode b at 2024-01-01 03:00"
    assert view([range(30)], page="htm").data["frames"][-2]["expects"] == ["29"]


def test_the_slider_steps_through_the_tune(opened, point_at):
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


def test_labels_stay_text_in_htm(opened, texts, assert_no_markup, markup):
    tab = opened(view([markup], page="htm", passes=1))
    assert texts(tab, "#input .ytick")[:2] == markup[:2]
    assert markup[0] in tab.inner_text("#story")
    assert_no_markup(tab)
