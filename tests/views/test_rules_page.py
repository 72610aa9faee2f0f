"""The page of a database, in a real browser."""

import itertools

import pytest

import semdb
from semdb.views import rules, view

expect = pytest.importorskip("playwright.sync_api").expect

NODES = "#graph button"
ARROWS = """Object.fromEntries([...document.querySelectorAll('.arrow')].map(arrow => [
    arrow.textContent.replace(/[\\u2068\\u2069]/g, ''),
    ['stroke', 'stroke-width', 'stroke-dasharray'].map(name => arrow.querySelector('path').getAttribute(name))]))"""


def grid(size):
    db, moves = semdb.Database(), {"NE": (-1, 1), "E": (0, 1), "SE": (1, 1)}
    moves |= {f"jump-{n}": (n, 0) for n in range(-4, 5) if n}
    for row, column, (op, (down, right)) in itertools.product(range(size), range(size), moves.items()):
        if 0 <= row + down < size and column + right < size:
            db.learn(op, f"cell {row} {column}", f"cell {row + down} {column + right}")
    return db


def test_rules_are_drawn_searched_and_followed(opened, texts):
    db = semdb.Database()
    db.load("family.sw")
    db.learn("likes", "Max", {"tea": 4, "milk": 1, "mud": -1})
    tab = opened(view(db))
    expect(tab.locator(NODES)).to_have_count(11)
    assert {"mother", "father", "likes"} <= set(texts(tab, "#operators button"))
    arrows = tab.evaluate(ARROWS)
    assert float(arrows["likes |Max> => 4|tea>"][1]) > 2 * float(arrows["likes |Max> => |milk>"][1])
    assert [arrows[f"likes |Max> => {ket}"][2] == "none" for ket in ("|milk>", "-1|mud>")] == [True, False]

    for typed in ("nel", "Nell ", " NELL", "|Nell>"):
        tab.fill("#search", "nobody")
        expect(tab.locator("#found")).to_have_text("Nothing matches.")
        tab.fill("#search", typed)
        expect(tab.locator("#rules div")).to_have_text(["father |Nell> => |Paul>", "inverse-father |Paul> => |Nell>"])
    assert "Ida" not in texts(tab, NODES)
    tab.click(f"{NODES}:has-text('Paul')")
    expect(tab.locator("#search")).to_have_value("Paul")
    tab.fill("#search", "transitive")
    expect(tab.locator("#rules div")).to_have_text(["ancestor |*> #=> transitive[parent] |_self>"])


@pytest.mark.parametrize("facts", ["", "needs |app> => |web>"])
def test_clauses_are_listed_and_found(opened, facts):
    clauses = ["up |?a> #=> |?b> where needs |?a> => |?b>", "first |?a> #=> |yes> where up |app> => |?a>"]
    db = semdb.Database()
    db.run("\n".join([facts, *clauses]))
    tab = opened(view(db))
    expect(tab.locator("#rules div")).to_have_text([*clauses, *filter(None, [facts])])
    tab.fill("#search", "first")
    expect(tab.locator("#rules div")).to_have_text(clauses[1:])
    tab.fill("#search", "app")
    expect(tab.locator("#rules div")).to_have_text([*filter(None, [facts]), clauses[1]])


def test_an_operator_shows_only_its_arrows_in_a_steady_colour(opened, texts):
    tab = opened(view(grid(5)))
    colors = set()

    def operators_drawn():
        drawn = {(tip.split()[0], line[0]) for tip, line in tab.evaluate(ARROWS).items()}
        colors.update(drawn)
        return {op for op, _ in drawn}

    assert len(operators_drawn()) > 3
    tab.fill("#search", "E")
    expect(tab.locator("#found")).to_have_text("25 labels, 20 rules of E.")
    assert operators_drawn() == {"E"}
    tab.click(f"{NODES}:has-text('cell 0 2')")
    assert (operators_drawn(), texts(tab, "#graph .lit")) == ({"E"}, ["cell 0 2"])
    tab.click("#operators button")
    assert {"E", "SE", "jump-4"} <= operators_drawn()
    tab.click(f"{NODES}:has-text('cell 4 2')")
    assert "jump--4" in operators_drawn()
    assert len(colors) == len(dict(colors)) == len({color for _, color in colors}) == 11


@pytest.mark.parametrize("phone", [False, True])
def test_more_labels_are_drawn_on_request_and_none_overlap(opened, assert_apart, phone):
    db = semdb.Database()
    for number in range(100):
        db.learn("next", f"station number {number}", {f"station number {(number + 1) % 100}": 1, "depot": number % 3})
    tab = opened(view(db), phone)
    for count in [18] * phone + [36, 72]:
        expect(tab.locator("#graph-more")).to_contain_text(f"{count} of 101 labels")
        tab.click("#graph-more button")
    expect(tab.locator(NODES)).to_have_count(101)
    assert_apart(tab, f"{NODES}, #graph text")
    tab.click("#rules-more button")
    expect(tab.locator("#rules div")).to_have_count(100)


def test_long_labels_stay_distinct_and_on_the_page(opened, texts):
    iris = [f"http://example.org/{site}/people/{n}/profile/public/details" for site in "ab" for n in (7, 70, 71)]
    labels = [*iris, *("x" * 150 + letter + "y" * 150 for letter in "AB")]
    db = semdb.Database()
    db.learn("has", "hub", dict.fromkeys(labels, 1.0))
    tab = opened(view(db), phone=True)
    assert len(set(texts(tab, NODES))) == len(set(texts(tab, "#labels button"))) == 9
    assert max(map(len, texts(tab, NODES))) <= 30
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    tab.tap(f"{NODES}:has([title='{labels[-1]}'])")
    expect(tab.locator("#search")).to_have_value(labels[-1])
    expect(tab.locator("#found")).to_have_text("1 label, 1 rule.")


def test_right_to_left_labels_keep_a_rule_in_order(opened, lefts):
    db = semdb.Database()
    db.learn("friend", "שרה כהן", {"دود": 2, "רחל 7": 3})
    tab = opened(view(db))
    places = lefts(tab, "#rules div", ["friend", "|", "שרה כהן", "=>", "2", "دود", "+", "3", "רחל"])
    assert places == sorted(places)


def test_a_search_says_that_the_page_holds_only_a_part(opened, monkeypatch):
    monkeypatch.setattr(rules, "MOST_ITEMS", 20)
    tab = opened(view(grid(5)))
    tab.fill("#search", "cell 4 4")
    expect(tab.locator("#found")).to_contain_text("Nothing matches. This page holds 10 of 152 rules; --around")


def test_labels_stay_text(opened, texts, assert_no_markup, markup):
    db = semdb.Database()
    for text in markup:
        db.learn("is", semdb.escape(text), "hub")
    tab = opened(view(db, title=markup[1]))
    assert set(texts(tab, NODES)) == set(texts(tab, "#labels button")) == {*markup, "hub"}
    assert tab.inner_text("h1") == markup[1]
    assert_no_markup(tab)
