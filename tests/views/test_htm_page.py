"""The page of an HTM run: what it holds, and how it behaves in a browser."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest

from semdb.views import htm, view

expect = pytest.importorskip("playwright.sync_api").expect


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def expected(frame):
    return {token for (token,) in frame["expects"]}


def test_a_long_htm_run_keeps_its_surprise_and_true_connections():
    tokens = ["a", "b", "c", "d"] * 500
    tokens[1234] = "odd"
    page = view([tokens], page="htm")
    frames = page.data["frames"]
    assert f"{len(frames)} of 2,000 steps" in page.notes[0]
    assert [frame["anomaly"] for frame in frames if frame["input"] == ("odd",)] == [1]
    wiring = {}
    for frame in frames:
        wiring |= frame["connections"]
        connected = np.array([np.unpackbits(bytearray(base64.b64decode(wiring[column]))) for column in range(1024)])
        overlaps = connected[:, frame["bits"]].sum(axis=1)
        assert overlaps[frame["columns"]].min() >= np.delete(overlaps, frame["columns"]).max()
        for _, segment, _ in frame["predictive"]:
            sources, permanences = np.reshape(page.data["segments"][segment], (-1, 2)).T
            assert np.isin(sources[permanences >= 500], frame["active"]).sum() >= page.data["threshold"]


def test_the_tune_is_ambiguous_and_then_learned():
    frames = view(page="htm").data["frames"]
    assert [expected(frames[step - 1]) for step in (43, 99, 103)] == [{"A", "C"}, {"A"}, {"C"}]


@pytest.mark.parametrize(
    "lines", [["x a b c d e f y", "z a b c d e f w"], ["a b c"] * 4 + ["a b d"], [list("mississippi")]]
)
def test_a_small_input_is_played_until_it_is_learned(lines):
    page, words = view(lines, page="htm"), [line.split() if isinstance(line, str) else line for line in lines]
    right = [
        {other[length] for other in words if other[:length] == line[:length] != other}
        for line in words
        for length in range(1, len(line) + 1)
    ]
    assert "until learned" in page.summary
    assert [expected(frame) for frame in page.data["frames"][-len(right) :]] == right
    assert page.data["timeline"]["mean"][-1] == 0


@pytest.mark.parametrize("lines", [["a a a a b"], ["the cat sat on the mat", "the dog sat on the log"]])
def test_a_first_token_that_comes_again_is_learned_after_a_mark(lines):
    page, words = view(lines, page="htm"), lines[-1].split()
    assert "until learned" in page.summary
    assert "(start) is played before each sequence" in page.notes[0]
    assert [expected(frame) for frame in page.data["frames"][-3:]] == [{words[-2]}, {words[-1]}, set()]


def test_an_input_that_is_not_learned_says_so(monkeypatch):
    monkeypatch.setattr(htm, "_MOST_TRIED", 40)
    page = view(page="htm")
    assert "learned" not in page.summary
    assert "did not learn all of this" in page.notes[0]


def test_htm_takes_numbers_labels_gaps_and_many_tokens():
    rows = (f"2024-01-01 {hour:02}:00,{'' if hour == 3 else hour},{'ab'[hour % 2]}" for hour in range(24))
    data = view(written("a.csv", "\n".join(["time,load,mode", *rows])), page="htm", value=["load", "mode"]).data
    assert [name for _, name in data["bitNames"]] == ["load", "a", "b", "time of day"]
    assert [len(frame["bits"]) for frame in data["frames"][2:4]] == [60, 40]
    assert data["frames"][3].items() >= {"input": ("missing", "b"), "time": "2024-01-01 03:00"}.items()
    assert expected(view([range(30)], page="htm").data["frames"][-2]) == {"29"}


def test_the_slider_steps_through_the_tune(opened, point_at):
    page = view(page="htm")
    frames = page.data["frames"]
    tab = opened(page)
    story, segment = tab.locator("#story"), tab.locator("#segment")

    def cells(*states):
        return [tab.locator(f"#cells .{state}").count() for state in states]

    expect(story).to_contain_text("Step 1: the input is C. A sequence begins")
    assert cells("bursting", "predictive") == [160, 0]
    tab.locator("#cells .bursting").nth(11).click()
    expect(segment).to_contain_text(f"Cell 3 of column {frames[0]['columns'][1]} is bursting: no cell")
    tab.keyboard.press("ArrowRight")
    tab.keyboard.press("ArrowUp")
    expect(segment).to_contain_text(f"Cell 2 of column {frames[0]['columns'][2]} is bursting")

    tab.locator("#slider").press("End")
    tab.click("#back")
    expect(story).to_have_text("Step 103: the input is G. Every column was predicted. It expects C next.")
    assert cells("bursting", "right", "predictive") == [0, 20, 20]
    expect(segment).to_contain_text("is predictive: 20 of its segment's 20 synapses")
    assert tab.locator("#synapses path").count() == 20
    tab.locator("#cells .right").first.click()
    expect(segment).to_contain_text("was predicted rightly: 20 of")
    tab.goto("about:blank")
    tab.go_back()
    expect(story).to_contain_text("Step 103")
    expect(segment).to_contain_text("was predicted rightly")
    expect(tab.locator("#slider")).to_have_value("102")

    tab.fill("#slider", "42")
    assert sorted(tab.locator("h3").all_text_contents()[2:]) == ["expected next: A", "expected next: C"]
    tab.click("#forward")
    expect(tab.locator("h3")).to_have_text(["the step before: G", "this step: A", "did not come: C"])
    assert cells("wrong") == [20]

    wrong = frames[43]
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


def test_a_phone_reaches_steps_and_cells(opened, assert_apart):
    tab = opened(view([["שלום", "x" * 300, "עולם"], ["שלום", "x" * 300, "y"]], page="htm"), phone=True)
    tab.locator("#timeline").tap(position={"x": 280, "y": 100})
    expect(tab.locator("#story")).not_to_contain_text("Step 1:")
    tab.go_back()
    expect(tab.locator("#story")).to_contain_text("Step 1:")
    tab.locator("#slider").press("End")
    tab.tap("#back")
    assert_apart(tab, "h2, h3, .key li, #input .ytick")
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    tab.locator("#cells .before").first.tap()
    expect(tab.locator("#segment")).to_contain_text("was active in the step before")
    expect(tab.locator("#segment")).to_be_in_viewport()


def test_labels_stay_text_and_apart_in_htm(opened, texts, assert_no_markup, assert_apart, markup):
    long = [f"{'a' * 100}{middle}{'z' * 100}" for middle in "123"]
    rows = (f'{row},"{text}",{row % 3},{row % 4}\n' for row, text in enumerate(markup + long))
    path = written("a.csv", f"time,{markup[3]},x,y\n{''.join(rows)}")
    tab = opened(view(path, page="htm", value=[markup[3], "x", "y"]))
    assert len(set(texts(tab, "#input .ytick"))) == 12
    assert_apart(tab, "#input .ytick")
    assert [text.strip("\u2068\u2069") for text in texts(tab, "#input .ytick")[:2]] == markup[:2]
    assert f"{markup[3]} {markup[0]}, x 0, y 0" in tab.inner_text("#story")
    assert_no_markup(tab)


def test_the_rules_in_words_form_as_the_memory_learns(opened):
    page = view(["boys eat many cakes", "girls eat many pies"], page="htm")
    tab = opened(page)
    rules = tab.locator("#words li")
    expect(tab.locator("#wordCount")).to_contain_text("It has no rule yet")
    assert rules.count() == 0

    first = next(place for place, frame in enumerate(page.data["frames"]) if frame["rules"]["shown"])
    tab.fill("#slider", str(first))
    expect(rules).to_have_text(["after eat: many new"])
    tab.locator("#slider").press("End")
    expect(rules).to_have_text(
        [
            "after boys: eat",
            "after boys, eat, many: cakes",
            "after eat: many",
            "after girls: eat",
            "after girls, eat, many: pies",
            "after many: cakes or pies",
        ]
    )
    expect(tab.locator("#wordCount")).to_have_text("It has 6 rules.")


def test_the_rules_of_numbers_have_ranges():
    data = view([[number] for number in [10, 50, 90] * 3], page="htm").data
    rules = [data["rules"][number] for number in data["frames"][-1]["rules"]["shown"]]
    steps = [[[float(end) for end in name.split(" to ")] for name in rule[1::2]] for rule in rules if len(rule) == 5]
    held = [[number for low, high in step for number in (10, 50, 90) if low <= number <= high] for step in steps]
    assert held[:3] == [[10, 50], [50, 90], [90, 10]]


def test_labels_stay_text_in_the_rules(opened, assert_no_markup, markup):
    tab = opened(view([[*markup, "\0"]], page="htm"), phone=True)
    tab.locator("#slider").press("End")
    expect(tab.locator("#words")).to_contain_text(f"after {markup[0]}: {markup[1]}")
    assert tab.locator("#words li").count() == len(markup)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert_no_markup(tab)
