"""Each page in a real browser. Loading plotly takes a second, so each test does a good deal with its page."""

import itertools

import pytest

import semdb
from semdb.views import view

expect = pytest.importorskip("playwright.sync_api").expect


def test_rules_are_drawn_searched_and_followed(opened, texts):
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


def test_a_model_shows_its_branches_and_steps(opened, texts, point_at):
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


def test_labels_stay_text_in_rules(opened, texts, point_at, assert_no_markup, markup):
    db = semdb.Database(seed=0)
    db.learn("op", "hub", "spoke")
    for text in markup:
        db.learn("is", semdb.escape(text), "hub")
    tab = opened(view(db, title=markup[1]))
    expect(tab.locator(".annotation-text")).to_have_count(len(markup) + 2)
    assert set(texts(tab, ".annotation-text")) == set(texts(tab, "#labels button")) == {*markup, "hub", "spoke"}
    assert tab.inner_text("h1") == markup[1]
    point_at(tab, tab.locator(".annotation", has_text=markup[0]).locator("rect"))
    expect(tab.locator(".hovertext text")).to_have_text(markup[0])
    assert_no_markup(tab)


def test_labels_stay_text_in_sequences(opened, texts, point_at, assert_no_markup, markup):
    tab = opened(view([markup], around=markup[1]))
    expect(tab.locator("#branches .trace:first-child .textpoint")).to_have_text(markup[1:])
    assert texts(tab, "#branches .trace:last-child .textpoint")[0].strip() == markup[0]
    assert texts(tab, "#steps td")[:2] == [markup[1], f"1.00{markup[2]}"]
    point_at(tab, tab.locator("#branches .point").nth(1))
    expect(tab.locator(".hovertext text")).to_contain_text(markup[2])
    assert_no_markup(tab)
