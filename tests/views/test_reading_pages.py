"""What a reader of the pages is told, and where: at a tap, under the pointer, after a search, and in the dark."""

import csv
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import semdb
from semdb.views import view

expect = pytest.importorskip("playwright.sync_api").expect

RED_DOTS = ".point[style*='rgb(214, 58, 74)']"
ODD_NAMES = ["pack, wrap", "don't ship", 'say "it\'s" a\\b', "call 👨\u200d👩\u200d👧"]
STEPS = ["order", "150", "reorder 1500", *ODD_NAMES, "ship", "close"]


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def searched(tab, text):
    if tab.input_value("#search") != text:  # typing it again would redraw the page after the wait below is over
        tab.fill("#search", text)
    tab.wait_for_function("text => view.query === text", arg=text)


def brightness(tab, selector, part):
    color = tab.locator(selector).first.evaluate("(one, part) => getComputedStyle(one)[part]", part)
    return sum(map(int, re.findall(r"\d+", color)[:3])) / 3


@pytest.fixture(scope="module")
def columns(opened_to_share, tmp_path_factory):
    """Four columns, with times an hour ahead of UTC. `b` and `d` fail at one row, and `d` for longer and by more."""
    rows = [["time", *"abcd"]]
    for row in range(200):
        values = [row % period for period in (2, 7, 3, 5)]
        values[1] += 40 * (row == 150)
        values[3] += (900 + row % 3 * row) * (150 <= row < 156)
        rows.append([f"{datetime(2024, 1, 1) + timedelta(hours=row):%FT%R}+01:00", *values])
    with (path := tmp_path_factory.mktemp("columns") / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return opened_to_share(view(path), phone=True)


@pytest.fixture(scope="module")
def orders(opened_to_share, tmp_path_factory):
    """A model with odd names. Of the cases scored, one waits too long for `ship`, and one has a new event."""

    def log(name, cases):
        rows = [["case", "activity", "time"]]
        for number, (case, (events, days)) in enumerate(cases.items()):
            time = datetime(2024, 1, 1) + timedelta(days=number)
            for event in events:
                time += timedelta(days=days) if event == "ship" else timedelta(hours=1)
                rows.append([case, event, time])
        with (path := tmp_path_factory.mktemp("orders") / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return path

    learned = {f"c{number}": (STEPS if number % 3 else ["order", "cancel"], 2) for number in range(120)}
    scored = {"slow": (STEPS, 90), "new": ([*STEPS[:2], 'a "new" one\'s', *STEPS[2:]], 2)}
    return opened_to_share(view(log("old.csv", learned), score=log("new.csv", scored)), phone=True)


def test_a_tap_on_a_dot_reads_its_own_alarm(columns):
    tab = columns
    tab.set_viewport_size({"width": 390, "height": 700})
    for pause, axes, reason in ((0, "xy2", "b: "), (500, "xy4", "d: ")):
        tab.evaluate("go({ alarm: null, range: null })")
        dot = tab.locator(f".subplot.{axes} {RED_DOTS}").first
        dot.scroll_into_view_if_needed()
        tab.wait_for_timeout(pause)  # or two taps would be a double click, which shows all
        tab.touchscreen.tap(*middle(dot))
        expect(tab.locator("#alarms [aria-current=true] .alarming")).to_contain_text(reason)
        expect(tab.locator("#tip .alarming")).to_contain_text(reason)
        expect(tab.locator("#tip b").first).to_have_text("2024-01-07 05:00:00 UTC")
        expect(tab.locator("#tip")).to_be_in_viewport(ratio=0.99)


def test_each_column_has_its_own_span_and_an_alarm_one_score_and_zone(columns):
    tab = columns
    tab.set_viewport_size({"width": 1280, "height": 500})
    tab.wait_for_function("() => panelBoxes()[0].width > 600")
    tab.evaluate("go({ alarm: null, range: null }); scrollTo(0, 0)")
    spans = dict(tab.evaluate("plot.layout.shapes.filter(one => one.path).map(one => [one.yref, one.path])"))
    assert list(spans) == ["y2 domain", "y4 domain", "y5 domain"]
    assert spans["y2 domain"] != spans["y4 domain"]

    alarms = tab.evaluate("stream.alarms")
    weak = next(alarm for alarm in alarms if alarm["panels"] == [1])
    assert weak["score"] < max(alarm["score"] for alarm in alarms) - 0.01
    tab.mouse.move(*middle(tab.locator(f".subplot.xy2 {RED_DOTS}")))
    entry = tab.locator("#alarms button", has_text="b: ")
    for told in (entry, tab.locator("#tip")):
        expect(told).to_contain_text("2024-01-07 05:00:00 UTC")
        assert re.findall(r"score ([\d.]{4})", told.inner_text()) == [f"{weak['score']:.2f}"]
    expect(entry).to_contain_text(f"at {datetime(1970, 1, 1) + timedelta(seconds=weak['end'])} UTC")

    tab.locator("#frame").focus()
    tab.evaluate("scrollTo(0, 9999)")
    tab.keyboard.press("ArrowLeft")
    expect(tab.locator("#tip")).to_be_in_viewport(ratio=0.99)
    tab.evaluate("scrollTo(0, 0)")
    tab.mouse.move(400, 495)
    expect(tab.locator("#tip")).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", "3\n1\n4.5\n9\n"), ("a.txt", "wake\nwash\neat\n"), ("a.csv", "time,load\n1,3\n2,1\n3,4\n4,9\n")],
)
def test_one_value_a_line_and_a_short_table_are_played_until_learned(name, text):
    Path(name).write_text(text)
    page = view(name, page="htm")
    assert "until learned" in page.summary
    assert [frame["bursting"] for frame in page.data["frames"][-2:]] == [[], []]


@pytest.mark.parametrize(("lines", "note"), [(["a"], "nothing to learn"), ([list("abc") * 134], "played once")])
def test_an_input_that_is_not_repeated_says_why(lines, note):
    page = view(lines, page="htm")
    assert "learned" not in page.summary
    assert note in page.notes[-1]


def test_the_htm_page_opens_on_its_cells_and_follows_a_dark_theme(opened):
    Path("a.txt").write_text("3\n1\n4.5\n9\n")
    tab = opened(view("a.txt", page="htm"), dark=True)
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.locator("#slider").press("End")
    expect(tab.locator("#story")).to_contain_text("the input is value 9. Every column was predicted.")
    expect(tab.locator("#about")).to_contain_text("Hierarchical temporal memory")
    for part in ("#about", "#cells", "#segment"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=0.99)
    cells = tab.locator("#cells").bounding_box()
    assert tab.locator("#segment").bounding_box()["y"] >= cells["y"] + cells["height"]
    for part in ("body", "section", "#play", "#timeline .main-svg"):
        assert brightness(tab, part, "backgroundColor") < 60
    assert min(brightness(tab, "h2", "color"), brightness(tab, "#timeline .xtick text", "fill")) > 200


def test_a_search_finds_a_tokens_own_rules_and_wait_with_names_as_written(texts, orders):
    tab = orders
    searched(tab, "")
    expect(tab.locator("#rules-note")).to_contain_text("Lesser invariants are left out")
    for typed in (*ODD_NAMES, "don’t ship", "150", "order"):
        searched(tab, typed)
        name = re.escape(typed.replace("’", "'"))
        rules = texts(tab, "#rules-part td:first-child")
        assert rules
        assert all(re.search(f"['\"]{name}['\"]", rule) for rule in rules)
    searched(tab, "ship")
    assert texts(tab, "#branches text") == ["2d", "1h"]
    assert any("'ship'" in rule and "under 3 days" in rule for rule in texts(tab, "#invariant td"))


def test_a_flagged_case_has_its_reason_beside_its_place(orders):
    tab = orders
    searched(tab, "")
    for case, place, word, reason in (
        ("slow", ODD_NAMES[-1], "ship", "took 90 days"),
        ("new", "150", 'a "new" one\'s', "never seen: 'a \"new\" one's'"),
    ):
        tab.locator("#flagged button", has_text=case).tap()
        expect(tab.locator("#branches .lit bdi")).to_have_text(place)
        expect(tab.locator("#reason mark")).to_have_text(word)
        expect(tab.locator("#reason")).to_contain_text(reason)
        for part in ("#reason", "#branches .lit"):
            expect(tab.locator(part)).to_be_in_viewport(ratio=0.99)


def test_a_light_ket_of_a_long_rule_is_found_or_said_to_be_left_out(opened, texts):
    db = semdb.Database()
    db.learn("has", "hub", {f"item number {number}": 1000 - number for number in range(1, 401)})
    tab = opened(view(db, around="item number 300"))
    assert texts(tab, "#graph .lit") == ["item number 300"]
    expect(tab.locator("#rules div")).to_contain_text("has |hub>")
    searched(tab, "item number 301")
    expect(tab.locator("#found")).to_contain_text("Some kets of 1 long rule were left out; --around")


def test_show_more_moves_the_focus_to_what_is_new(opened, texts):
    tab = opened(view([f"go to{number}" for number in range(40)], around="go"))
    for query, part in (("go", "branches"), ("go", "graph"), ("", "steps")):
        searched(tab, query)
        old = texts(tab, f"#{part} > *")
        tab.press(f"#{part}-more button", "Enter")
        focused = tab.locator(f"#{part} > :focus-within")
        expect(focused).to_be_in_viewport()
        assert focused.text_content() not in old
