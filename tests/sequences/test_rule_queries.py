"""The queries behind the figures of the rule list, of predictions and of outlooks; and what the list leaves out."""

import json
import random
import re
from itertools import product
from unittest import mock

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import semdb
from semdb.cli import predict, rules
from semdb.console.session import Console
from semdb.sequences import tuning
from semdb.sequences.interface.query_writing import of_basis
from semdb.sequences.interface.rule_list import RuleList
from semdb.sequences.interface.rule_queries import table_of
from semdb.sequences.outlook.features import Split
from semdb.sequences.stored.derived import past_of


def learned(seed, finished=True, tidy=False):
    draw, rows = random.Random(seed), []
    for case in range(500):
        trace = ["open", "sort: a|b", *["lock", "unlock"] * draw.randrange(4)]
        trace += draw.choice(
            [["approve", *draw.sample(["ship", "pay"], 2)], ["reject"], ["gift", "wrap"][:: case % 2 or -1]]
        )
        trace.insert(draw.randrange(2, len(trace) + 1), "check")
        trace.append("close")
        if not tidy and case % 60 == 0:
            trace = draw.choice([trace[::-1], trace[1:], trace[:-1], trace * 2, trace[::2], [*trace, "reject", "ship"]])
        time = pd.Timestamp("2025-01-01") + pd.Timedelta(hours=case)
        for event in trace:
            wait = draw.randrange(1, 3600) * (100 if draw.random() < 0.001 and not tidy else 1)
            time += pd.Timedelta(seconds=0 if event == "sort: a|b" else wait)
            desk = "Bo" if event == "approve" and draw.random() < 0.995 else draw.choice(["Ann", "Cy", "Di"])
            rows.append((f"c{case}", event, time, desk))
    frame = pd.DataFrame(rows, columns=["case", "activity", "time", "Front desk"])
    model = semdb.SequenceModel()
    model.learn(frame if finished else frame[frame.time < pd.Timestamp("2025-01-20")], finished=finished)
    return model


@settings(max_examples=2)
@given(st.integers(0, 1000), st.booleans())
def test_the_queries_of_a_rule_list_as_many_as_its_figures_say(seed, finished):
    model = learned(seed, finished)
    listed = RuleList(model.database.engine.context, rate=0.2)
    records = table_of(listed.queries(all_invariants=True)).records()
    assert [row["support"] for row in records] == [row.support for row in listed.rows(True) for _ in row.rules]
    assert all(row.rules for row in listed.rows(True))
    assert any(row["exceptions"] for row in records if ":" not in row["rule"])
    for row in records:
        support, exceptions = (model.database.run(row[f"{x}-query"]).flatten() for x in ("support", "exceptions"))
        assert (len(support), len(exceptions)) == (row["support"], row["exceptions"]), row
        assert exceptions.keys() <= support.keys()


def test_the_command_prints_queries_that_run(tmp_path):
    (model := learned(0)).save(path := tmp_path / "model.sw")
    comment, query, *_ = CliRunner().invoke(rules.command, [str(path), "--queries"]).stdout.splitlines()
    assert f"(support {len(model.database.run(query).flatten())}," in comment


def test_the_short_list_leaves_out_an_order_and_a_wait_of_events_that_share_one_time():
    model = learned(0, tidy=True)
    model.database.run("breaks |?c> #=> |slow> where duration |?c> > |1 day>")
    short, whole = ([row[1] for row in model.rules(200, all_invariants=each).rows] for each in (False, True))
    assert whole[: len(short)] == short
    waits = "the wait before"
    assert any(text.startswith(waits) and "sort" in text for text in whole)
    assert not any(text.startswith(waits) and "sort" in text for text in short)
    assert any("|slow>" in text for text in short)


def test_a_search_for_an_event_finds_the_breaks_clauses_that_name_it():
    (model := semdb.SequenceModel()).learn_many(["open pay", "open sort:"])
    model.database.run("breaks |?c> #=> |unpaid> where outcome |?c> => |?x>, not activity events |?c> => |pay>")
    [row] = [row for row in RuleList(model.database.engine.context).rows() if "unpaid" in row.text]
    assert row.events == ["pay"]


def counted(model, row, which):
    return len(model.database.run(row[f"{which}-query"]).flatten())


def check_figures(model, rows):
    """Run each query, and give the rules that had any."""
    with_queries = [row for row in rows if row["support-query"]]
    assert all("earlier in this" in row["rule"] or "like" in row["rule"] for row in rows if row not in with_queries)
    for row in {(row["support-query"], row["exceptions-query"]): row for row in with_queries}.values():
        assert counted(model, row, "support") == row["support"], row
        if not isinstance(row["exceptions"], str):
            assert counted(model, row, "exceptions") == row["exceptions"], row
    return [row["rule"] for row in with_queries]


def busy_log(seed, cases=300):
    """A log whose next events and waits depend on all that a rule can ask. Only some events give the tier."""
    draw, rows = random.Random(seed), []
    for case in range(cases):
        time = pd.Timestamp("2025-01-01") + pd.Timedelta(days=case // 7, hours=draw.choice([8, 8, 15]))
        tier, event, checks = draw.choice(["gold", "a|b", None]), "open", 0
        while True:
            rows.append((f"c{case}", event, time, tier if event == "open" else None, draw.choice(["Ann", "Bo"])))
            if event == "close":
                break
            checks += event == "check"
            hours = draw.uniform(1, 3) * (1 + 3 * (time.hour > 12) + 5 * (time.weekday() > 4) + 8 * (checks > 1))
            time += pd.Timedelta(seconds=round(3600 * hours * (1 if tier == "gold" else 2)))
            event = draw.choices(["check", "fix: now", "close"], [3, 6 if tier == "gold" else 1, 1 + checks])[0]
    frame = pd.DataFrame(rows, columns=["case", "activity", "time", "tier", "Front desk"])
    return frame[frame.time < frame.time.quantile(0.95)]


def some_cases(frame, draw, count):
    """Cases cut short, each as its events with their times, and its tier."""
    for name in draw.sample(sorted(set(frame.case)), count):
        events = frame[frame.case == name]
        events = events[: draw.randint(1, max(len(events) - 1, 1))]
        tier = events.tier.iloc[0]
        yield list(zip(events.activity, events.time, strict=True)), {"tier": tier} if isinstance(tier, str) else {}


@settings(max_examples=2, phases=[Phase.generate])
@given(st.integers(0, 1000), st.sampled_from([1500, 300_000]))
def test_the_queries_of_each_part_and_basis_list_as_many_as_its_figures_say(seed, history):
    frame, draw, model, told = busy_log(seed), random.Random(seed), semdb.SequenceModel(), []
    with mock.patch.object(tuning, "PAST_EVENTS", history):
        model.learn(frame, attribute=["tier", "Front desk"], ends_with="close")
        assert model.learned.cases.is_open.any()
        told += check_figures(model, model.queries(model.explain([])).records())
        for events, tier in some_cases(frame, draw, 3):
            why = model.explain([event for event, _ in events], 2, start=draw.random() < 0.8, attributes=tier)
            told += check_figures(model, model.queries(why).records())
        for events, tier in some_cases(frame, draw, 12):
            now = events[-1][1] + pd.Timedelta(hours=draw.choice([0, 0, 2.5]))
            told += check_figures(model, model.queries(model.outlook(events, now=now, attributes=tier)).records())
    for wording in (
        "after anything",
        "(start)",
        "any order",
        " _",
        "tier is",
        "rest: ",
        "next: ",
        "remaining: ",
        "silent for",
    ):
        assert any(wording in rule for rule in told), wording


def test_each_test_of_an_outlook_s_tree_picks_the_same_events_as_a_query():
    (model := semdb.SequenceModel()).learn(busy_log(0, 100), attribute=["tier", "Front desk"], finished=True)
    past = past_of(model.database.engine.context).precedents
    features, operators = past.features, {"tier": "tier", "Front desk": "Front-desk"}
    for column, values in enumerate(past.situations.T):
        for cut, holds in product(features.cuts(column, values).tolist(), [True, False]):
            query = of_basis(features.conditions([Split(column, cut, holds)]), [], "", [], operators).support
            expected = (features.meets(column, values, cut) == holds) & (values == values)
            assert len(model.database.run(query).flatten()) == expected.sum(), query


def test_the_exceptions_of_an_outlook_are_the_cases_that_went_otherwise():
    (model := semdb.SequenceModel()).learn(busy_log(0), finished=True)
    outlook = model.outlook([("open", "2025-03-03 08:00")])
    rows = {row["rule"].partition(":")[0]: row for row in model.queries(outlook).records()}
    shares = {answer: counted(model, row, "exceptions") / row["support"] for answer, row in rows.items()}
    assert shares == pytest.approx({"rest": 1 - outlook.outcomes["close"], "next": 0.5, "remaining": 0.2}, abs=0.1)


@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=7), min_size=2, max_size=8), st.booleans())
def test_plain_lines_are_cases_too(lines, start):
    (model := semdb.SequenceModel()).learn_many(lines + lines[:2])
    for answer in (None, model.explain(lines[0][:-1], start=start), model.outlook(lines[0][:1])):
        check_figures(model, model.queries(answer).records())


def test_a_prefix_longer_than_a_query_s_limit_has_its_queries():
    line = random.Random(0).choices("abcdefgh", k=140)
    (model := semdb.SequenceModel()).learn_many([line, line, ["z", *line], line[:135]])
    told = check_figures(model, model.queries(model.explain(line[:133], 1)).records())
    assert any("(start)" in rule for rule in told) and any("the last 128" in rule for rule in told)


def test_a_rule_that_counts_no_learned_cases_says_so():
    (model := semdb.SequenceModel()).learn_many(["a b a b"] * 3)
    console = Console(model.database)
    console.respond("pattern |mine> => |b>\nthen |mine> => |c>")
    assert "No query: you stated it" in console.respond("behind a b")
    console.respond("count |1> => |2.5>")
    assert "not whole" in console.respond("behind a")
    (model := semdb.SequenceModel(encoder="number 5")).learn_many(["1 2 3"] * 3)
    assert "No query: with an encoder" in Console(model.database).respond("behind 1 2")


def test_the_command_and_the_console_give_queries_for_the_rules_that_predict_prints(tmp_path):
    (model := semdb.SequenceModel()).learn(busy_log(0), attribute=["tier"], finished=True)
    model.save(path := tmp_path / "model.sw")
    arguments = [str(path), "open", "check", "--given", "tier=gold"]
    table, text, rows = (
        CliRunner().invoke(predict.command, arguments + more).stdout
        for more in ([], ["--queries"], ["--queries", "--format", "jsonl"])
    )
    rows = list(map(json.loads, rows.splitlines()))
    assert any(rule.startswith("remaining: ") for rule in check_figures(model, rows))
    supports = [int(x.replace(",", "")) for x in re.findall(r"\d of ([\d,]+)", table)]
    assert [row["support"] for row in rows[: len(supports)]] == supports
    assert all(row["support-query"] in text for row in rows)
    assert Console(model.database).respond("behind open check tier=gold") == text.strip()
