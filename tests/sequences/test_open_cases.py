"""Cases that an export catches before their end: telling them, saying how cases end, and keeping a period."""

import random
import re
from collections import Counter
from itertools import pairwise

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel
from semdb.cli import main

from .logs import HOUR, at, claims, cut, desk, learned, log

DAY = 24


def tickets(count=600, days=90):
    """An export in which every case ends with close, though often after more time than the export covers."""
    draw, cases = random.Random(1), {}
    for number in range(count):
        opened = draw.uniform(0, days * DAY)
        worked = opened + draw.uniform(0.2, 3)
        steps = ("open", opened), ("work", worked), ("close", worked + DAY * draw.lognormvariate(4, 1.5))
        cases[number] = [(event, round(hour, 2)) for event, hour in steps if hour < days * DAY]
    return cases


def open_names(model):
    cases = model.learned.kept_cases
    return {int(name) for name, is_open in zip(cases.names, cases.is_open, strict=True) if is_open}


def saved(model, path):
    model.save(path)
    return path.read_bytes()


def test_cases_that_were_cut_off_do_not_teach_that_cases_end_early():
    cases = tickets()
    model = learned(log(cases))
    assert open_names(model) == {name for name, steps in cases.items() if len(steps) < 3}
    outlook = model.outlook([("open", at(91 * DAY))])
    assert outlook.outcomes == {"close": 1}
    assert outlook.remaining_seconds > DAY * HOUR


def test_cases_that_have_had_time_to_go_on_have_ended():
    model = learned(log(claims(range(0, 60, 2)) | cut(claims(range(1, 60, 2)), 2) | cut(claims([60]), 1)))
    assert open_names(model) == {60}


def test_where_two_steps_come_in_either_order_a_case_is_open_until_it_has_both():
    ways = ["order", "pay", "ship"], ["order", "ship", "pay"]
    cases = {n: list(zip(ways[n % 2], (n, n + 1, n + 2 + n % 7), strict=True)) for n in range(200)}
    export = {name: [step for step in steps if step[1] < 200] for name, steps in cases.items()}
    assert open_names(learned(log(export))) == {name for name, steps in export.items() if len(steps) < 3}


def test_a_record_silence_does_not_end_a_case_where_no_other_has_ended():
    late = {99: [("open claim", 168 * 58), ("read", 168 * 58 + 37)]}  # silent for 13 hours; others took 9 at most
    assert open_names(learned(log(claims(range(58)) | {58: [("open claim", 168 * 58 + 50)]} | late))) == {58, 99}


def rerouted(count):
    """Claims that have ended, and so many later ones that went to an audit and are still there."""
    steps = ("open claim", 0), ("read", 1), ("audit", 2)
    return claims(range(20)) | {100 + n: [(event, 168 * 20 + n + hour) for event, hour in steps] for n in range(count)}


@pytest.mark.parametrize("count", [5, 60, 600])
@pytest.mark.parametrize("columns", [["case", "activity", "timestamp"], ["case", "activity"]])
def test_open_cases_count_towards_next_events_and_not_towards_ending(count, columns):
    model = learned(log(rerouted(count))[columns], ends_with=["close", "refuse"])
    why = model.explain(["open claim", "read"], top=None)
    [audit] = [guess for guess in why.guesses if guess.token == "audit"]
    assert (audit.followed, audit.context.seen) == (count, 20 + count)
    assert audit.probability == pytest.approx(count / (20 + count), abs=0.03)
    assert model.explain(["open claim", "read", "audit"]).context.tokens == []  # nothing has followed it yet
    assert model.ends(["open claim", "read", "audit"]) < 0.2


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.text("abc", min_size=1, max_size=6), min_size=1, max_size=12), st.sampled_from([1, 300]), st.data())
def test_each_count_behind_a_prediction_is_that_of_the_events_seen(lines, copies, data):
    lines = [line.replace("b", "bz") for line in lines] + ["az"]
    rows = [(f"{n}-{copy}", event) for n, line in enumerate(lines) for copy in range(copies) for event in line]
    model = learned(pd.DataFrame(rows, columns=["case", "activity"]), ends_with="z")
    last = data.draw(st.sampled_from(sorted(set("".join(lines)))))
    followers = Counter(b for line in lines for a, b in pairwise(re.sub("z$", "z.", line)) if a == last)
    total = copies * followers.total()
    for guess in model.explain([last], top=None, start=False).answers:
        if guess.context.tokens:
            assert (guess.followed, guess.context.seen) == (copies * followers.pop(guess.token or "."), total)
    assert not followers


def test_rules_on_attributes_count_open_cases_too():
    frame = log(rerouted(40), desk=lambda name: "east" if name >= 100 else desk(name))
    model = learned(frame, ends_with=["close", "refuse"])
    assert model.predict(["open claim", "read"], attributes={"desk": "east"})["audit"] > 0.9
    assert model.ends(["open claim", "read", "audit"], attributes={"desk": "east"}) < 0.2


def test_an_open_case_makes_nothing_normal():
    model = learned(log(rerouted(60)), ends_with=["close", "refuse"])
    assert "never seen: 'audit'" in model.score(["open claim", "read", "audit"], finished=False).reason


ABANDONED = claims(range(20)) | cut(claims([3, 4]), 2)


@pytest.mark.parametrize("columns", [["case", "activity", "timestamp"], ["case", "activity"]])
@pytest.mark.parametrize("name", ["m.sw", "m.semdb"])
def test_named_endings_settle_it_and_are_remembered(tmp_path, columns, name):
    learned(log(ABANDONED)[columns], ends_with=["close", "refuse"]).save(tmp_path / name)
    model = SequenceModel.load(tmp_path / name)
    assert open_names(model) == {3, 4}
    model.learn(log(cut(claims([30]), 3) | claims([31, 90]))[columns])
    assert open_names(model) == {3, 4, 30}
    model.learn(log(claims([92]))[columns], finished=True)
    assert not open_names(model)


def test_a_written_rule_settles_it_at_once():
    model = learned(log(claims(range(0, 40, 2)) | cut(claims([4]), 2)))
    assert not open_names(model)
    model.database.run("comes-last |close> => |yes>")
    assert open_names(model) == {4}
    assert model.recall("read") == {"pay": 1}
    assert model.ends("open claim, read") < 0.02


@pytest.mark.parametrize("policy", [{"ends_with": "close"}, {"keep": "70 days"}])
def test_parts_give_the_model_that_the_whole_does(tmp_path, policy):
    whole = log(ABANDONED)
    is_late = whole["timestamp"] > at(168 * 12 + 1.5)
    model, merged = learned(whole[~is_late], **policy), learned(whole[is_late])
    merged.merge(model)
    model.learn(whole[is_late])
    expected = saved(learned(whole, **policy), tmp_path / "whole.sw")
    assert saved(model, tmp_path / "parts.sw") == saved(merged, tmp_path / "merged.sw") == expected


def test_the_command_keeps_only_the_latest_period(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log(claims(range(20)) | {99: [("mislay", 5)]}).to_csv("old.csv", index=False)
    log(claims(range(20, 25))).to_csv("new.csv", index=False)
    for arguments in ("old.csv -o m.sw --keep 20w --ends-with close --ends-with refuse", "new.csv --into m.sw"):
        result = CliRunner().invoke(main, ["learn", *arguments.split()])
        assert result.exit_code == 0, result.output
    model = SequenceModel.load("m.sw")
    assert model.learned.cases.names == list(map(str, range(4, 25)))
    assert model.learned.corpus.size == 4 * 21
    assert "mislay" not in (tmp_path / "m.sw").read_text()


@pytest.mark.parametrize(
    ("data", "policy", "cause"),
    [
        (log(ABANDONED), {"ends_with": "clos"}, "none has that event; did you mean 'close'"),
        (log(ABANDONED), {"keep": "a while"}, "not a duration"),
        (log(ABANDONED), {"keep": 0}, "longer than 0"),
        ("a b", {"keep": "1 day"}, "needs an event log with times"),
        ("a b", {"ends_with": "b"}, "only the cases of an event log"),
    ],
)
def test_a_faulty_policy_is_refused_and_nothing_is_learned(data, policy, cause):
    model = SequenceModel()
    with pytest.raises(SemdbError, match=cause):
        model.learn(data, **policy)
    assert not model.learned.corpus.size
