"""The page of a sequence model, in a real browser."""

import csv
import io
import random
import re
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import main
from semdb.views import sequences, view

expect = pytest.importorskip("playwright.sync_api").expect

TWIGS = "#branches > :not(svg)"
FIRST_STEP = "#steps td:nth-child(2) > *"


def searched(tab, text, status):
    tab.fill("#search", text)
    expect(tab.locator("#found")).to_contain_text(status)


def test_a_model_shows_its_branches_and_steps(opened, texts):
    tab = opened(view(["boys eat many cakes", "boys eat many cakes", "boys eat few", "girls eat many pies"]))
    twigs = tab.locator(TWIGS)
    boys = ["boys 75% ×3", "eat", "many ×2", "cakes", "the end", "few ×1", "the end"]
    expect(twigs).to_have_text(["the start ×4", *boys, "girls 25% ×1", "eat", "many", "pies", "the end"])
    assert texts(tab, "#steps tr:nth-child(2) td")[:3] == ["eat", "75%many25%few", "50%cakes25%pies25%ended"]

    tab.click("#branches button:has-text('few')")
    expect(twigs).to_have_text(["few ×1", "the end"])
    assert texts(tab, "#trail button") == ["the start", "boys", "eat", "few"]
    searched(tab, "many ", "1 token, 3 times in 2 contexts.")
    expect(twigs).to_have_text(["many ×3", "cakes 67% ×2", "the end", "pies 33% ×1", "the end"])
    assert texts(tab, "#contexts button") == ["×2the startboyseatmany", "×1the startgirlseatmany"]
    assert {"33%", "67%", "75%"} <= set(texts(tab, "#graph text"))
    tab.click("#contexts button:has-text('girls')")
    expect(twigs).to_have_text(["many ×1", "pies", "the end"])
    searched(tab, "ie", "1 token")
    searched(tab, "s", "4 tokens")
    tab.click("#branches button:has-text('girls')")
    expect(twigs.first).to_have_text("girls ×1")
    searched(tab, "nobody", "No learned token matches.")
    tab.click("#restart")
    expect(twigs).to_have_count(13)


def test_tree_table_and_graph_agree_with_the_model_and_count_endings(opened, texts):
    chance = random.Random(0)
    lines = [chance.choices("abcdef", [32, 16, 8, 4, 2, 1], k=chance.randint(1, 9)) for _ in range(400)]
    model = semdb.SequenceModel()
    model.learn_many(lines)
    tab = opened(view(model))
    for token in "ad":
        places = [(line, place) for line in lines for place in range(len(line)) if line[place] == token]
        contexts = len({tuple(line[: place + 1]) for line, place in places})
        searched(tab, token, f"1 token, {len(places):,} times in {contexts:,} contexts.")
        for step in (1, 3):
            going = sum(place + step < len(line) for line, place in places) / len(places)
            wanted = {word: going * share for word, share in model.recall([token], step).items()}
            wanted["the end" if step == 1 else "ended"] = 1 - going
            cell = [text.split("%") for text in texts(tab, f"#steps td:nth-child({step + 1}) div")]
            assert len(cell) >= 5
            assert [int(share) for share, _ in cell] == pytest.approx(
                [100 * wanted[word] for _, word in cell], abs=0.51
            )
        followers = Counter([*line, "the end"][place + 1] for line, place in places)
        drawn = [re.fullmatch(r"(.*) (\S+%) ×(\d+)", text) for text in texts(tab, TWIGS) if "%" in text]
        assert {found[1]: int(found[3]) for found in drawn} == followers
        assert set(texts(tab, "#steps td:nth-child(2) div")) <= {found[2] + found[1] for found in drawn}
        tips = {re.sub("[\u2068\u2069]", "", tip) for tip in texts(tab, ".arrow title")}
        assert {f"{token} → {x[1]}: {x[3]} times, {x[2]}" for x in drawn if x[3] != "1"} <= tips
    expect(tab.locator("#contexts-more")).to_contain_text(f"16 of {contexts} contexts")
    while tab.locator("#contexts-more button").count():
        tab.click("#contexts-more button")
    expect(tab.locator("#contexts button")).to_have_count(contexts)


def test_the_table_rounds_a_half_as_the_rules_do(opened, texts):
    tab = opened(view(["a b"] * 5 + ["a c"] * 3, around="a"))
    assert texts(tab, FIRST_STEP) == ["62%b", "38%c"]
    assert "after a: 62% b, 38% c" in texts(tab, "#if-then td")


def test_followers_that_are_not_drawn_are_counted_and_can_be_reached(opened, texts):
    tab = opened(view([f"go to{number}" for number in range(40)], around="go"))
    assert texts(tab, TWIGS)[-1] == "24 others 60% ×24"
    assert texts(tab, FIRST_STEP)[-1] == "90% in 36 others"
    for count in (16, 32):
        expect(tab.locator("#branches-more")).to_contain_text(f"{count} of 40 ways")
        tab.click("#branches-more button")
    expect(tab.locator("#branches button")).to_have_count(40)


@pytest.mark.parametrize("limits", [("MOST_NODES", "MOST_LINKS"), ("MOST_TOKENS",)])
def test_a_large_model_says_what_it_left_out_and_keeps_what_is_around_a_token(opened, texts, monkeypatch, limits):
    for limit in (*limits, "MOST_ROWS"):
        monkeypatch.setattr(sequences, limit, 20)
    lines = [f"a{i} b{i} c{i}" for i in range(50)] + ["the usual line"] * 9 + ["a49 usual"]
    tab = opened(page := view(lines))
    assert "20 commonest of 154 contexts" in page.notes[0]
    for part, told in {"branches": "of 154 contexts", "steps": "of 153 tokens", "graph": "of 155 pairs"}.items():
        expect(tab.locator(f"#{part}-part > p")).to_contain_text(told)
    searched(tab, "b40", "No token on this page matches. --around")
    searched(tab, "usu", "no token of just that name, and shows those like it: 1 token")
    searched(tab, "usual", "1 token, 10 times in 2 contexts. The branches hold 1 of those")
    assert texts(tab, FIRST_STEP) == ["90%line", "10%the end"]
    tab = opened(view(lines, around="b40"))
    assert texts(tab, TWIGS) == ["b40 ×1", "c40", "the end"]
    assert (texts(tab, FIRST_STEP), texts(tab, "#contexts bdi")) == (["100%c40"], ["a40", "b40"])


def test_every_token_of_the_branches_has_its_row(opened, texts, monkeypatch):
    monkeypatch.setattr(sequences, "MOST_ROWS", 2)
    tab = opened(view(["a b"] * 9 + [f"rare {follower}" for follower in "vwxyz"]))
    searched(tab, "rare", "5 times")
    assert texts(tab, FIRST_STEP) == [f"20%{follower}" for follower in "vwxyz"]


def test_a_search_finds_the_rules_with_a_token_and_not_those_with_its_word(opened, texts):
    tab = opened(view(["go after the start"] * 40 + ["stop always", "stop here", "stop here"] * 20))
    for token, others in {"the": "at the start", "after": "after stop", "always": "go always"}.items():
        searched(tab, token, "1 token")
        expect(tab.locator("#steps button")).to_have_text(token)
        rules = texts(tab, "#rules-part td:first-child")
        assert rules
        assert not any(rule.startswith(others) and f"% {token}" not in rule for rule in rules)


@pytest.mark.parametrize("most_waits", [1000, 6])
def test_a_branch_has_the_median_of_its_waits(opened, texts, monkeypatch, most_waits):
    monkeypatch.setattr(sequences, "MOST_WAITS", most_waits)
    rows = ["case,activity,time"]
    for case, (first, hours) in enumerate([("call", 1), ("call", 2), ("call", 90), *[("mail", 5)] * 6]):
        times = [datetime(2024, 1, 1) + timedelta(hours=hours) * step for step in (0, 1)]
        rows += [f"c{case},{first},{times[0]}", f"c{case},close,{times[1]}"]
    Path("log.csv").write_text("\n".join(rows))
    CliRunner().invoke(main, ["learn", "log.csv", "--finished", "-o", "model.sw"])
    tab = opened(page := view("model.sw"))
    assert texts(tab, "#branches text") == ["5h", "2h"]
    assert any("medians of one in 2" in note for note in page.notes) == (most_waits == 6)
    searched(tab, "call", "3 times")
    assert texts(tab, "#branches text") == ["2h"]


def test_rules_and_flagged_cases_are_those_of_the_commands(opened, texts):
    def run(*arguments):
        return list(csv.DictReader(io.StringIO(CliRunner().invoke(main, arguments).stdout)))

    run("learn", "example-orders.csv", "-o", "model.sw")
    unusual = run("score", "model.sw", "example-orders-new.csv", "--only-unusual")
    tab = opened(view("example-orders.csv", score="example-orders-new.csv"))
    assert texts(tab, "#flagged button") == [f"case {row['case']}{float(row['score']):.2f}" for row in unusual]
    assert texts(tab, "#flagged p") == [row["reason"] for row in unusual]
    expect(tab.locator("#timed")).to_be_visible()
    while tab.locator("#rules-part button").count():
        tab.locator("#rules-part button").first.click()
    listed = [cell for row in semdb.SequenceModel.load("model.sw").rules().rows for cell in row[1:]]
    assert texts(tab, "#rules-part td") == listed

    tab.click("#flagged button:has-text('A326')")
    expect(tab.locator("#reason")).to_contain_text("Here case A326 goes on to override limit.")
    assert texts(tab, "#trail button") == ["the start", "place order", "check credit"]
    searched(tab, "override limit", "No learned token")
    assert texts(tab, "#flagged mark") == ["override limit"]
    searched(tab, "refund", "1 token")
    assert all("refund" in text for text in texts(tab, "#rules-part td:first-child"))
    assert tab.locator("#if-then tr").count() == 2


def test_long_and_right_to_left_tokens_keep_their_places(opened, texts, lefts, assert_apart):
    long = "z" * 300
    lines = [["שלב ראשון", "דוד", "רחל כהן"]] * 30 + [["שלב ראשון", long, "end"]] * 20
    tab = opened(view(lines, score=[[long, long]]))
    assert texts(tab, "#flagged .tokens bdi") == [f"{'z' * 12}…{'z' * 13}"] * 2
    places = lefts(tab, "#if-then tr:has-text('60%')", ["after", "שלב ראשון", ":", "60%", "דוד", "40%"])
    assert places == sorted(places)
    assert f"{'z' * 12}…{'z' * 13} ×20" in texts(tab, TWIGS)
    assert tab.locator("#steps-part .scroll").evaluate("part => part.scrollWidth == part.clientWidth")
    searched(tab, long, "1 token, 20 times")
    tab.set_viewport_size({"width": 390, "height": 700})
    tab.wait_for_function("() => document.documentElement.scrollWidth == 390")
    assert_apart(tab, TWIGS)


def test_tokens_stay_text(opened, texts, assert_no_markup, markup):
    tab = opened(view([markup] * 20, around=markup[1], score=[markup[::-1]]))
    assert texts(tab, "#branches bdi") == markup[1:]
    assert texts(tab, "#contexts bdi") == markup[:2]
    assert texts(tab, "#flagged .tokens bdi") == markup[::-1]
    assert texts(tab, "#steps td")[:2] == [markup[1], f"100%{markup[2]}"]
    assert_no_markup(tab)


def test_a_search_finds_a_breaks_clause_that_names_the_token(opened):
    (model := semdb.SequenceModel()).learn_many(["open pay"] * 20 + ["open drop"])
    model.database.run("breaks |?c> #=> |unpaid> where outcome |?c> => |?x>, not activity events |?c> => |pay>")
    tab = opened(view(model))
    searched(tab, "pay", "1 token")
    expect(tab.locator("#invariant-part")).to_contain_text("unpaid")
    searched(tab, "drop", "1 token, 1 time")
    expect(tab.locator("#invariant-part")).not_to_contain_text("unpaid")
