import json
import random

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel
from semdb.cli import main

from .logs import HOUR, at, claims, cut, desk, learned, log

PREFIX = [("open claim", at(0)), ("read", at(1))]


@pytest.fixture(scope="module")
def model():
    """Two thirds are paid."""
    return learned(log(claims([*range(0, 160, 2), *range(1, 80, 2)])))


@pytest.fixture(scope="module")
def with_desks():
    return learned(log(claims(range(160)), desk=desk))


def test_the_rest_the_outcome_and_the_times_are_those_of_past_cases(model):
    outlook = model.outlook(PREFIX, events="refuse", deadline="1 day")
    assert (outlook.rest, outlook.outcome) == (["pay", "close"], "close")
    assert outlook.outcomes == pytest.approx({"close": 2 / 3, "refuse": 1 / 3})
    assert (outlook.chances["refuse"], outlook.late) == pytest.approx((1 / 3, 1 / 3))
    assert (outlook.next_seconds, outlook.remaining_seconds) == (HOUR, 2 * HOUR)
    assert (outlook.remaining_low, outlook.remaining_high) == (2 * HOUR, 49 * HOUR)
    assert outlook.because["rest"] == ("after read", 120, ("158", "156", "154"))


def test_silence_rules_out_the_quick_cases(model):
    outlook = model.outlook(PREFIX, deadline="1 day", now=at(6))
    assert (outlook.outcomes, outlook.late) == ({"refuse": 1}, 1)
    assert (outlook.next_seconds, outlook.remaining_seconds) == (4 * HOUR, 44 * HOUR)
    assert outlook.because["remaining"].rule == "after read, and then silent for 5 hours"


def test_a_case_silent_beyond_all_others_is_said_to_be_and_gets_no_times(model):
    outlook = model.outlook(PREFIX, deadline="10 days", now=at(1000))
    assert (outlook.overdue, outlook.next_seconds, outlook.remaining_seconds, outlook.late) == (True, None, None, 1)
    assert outlook.because["next"].rule.startswith("silent for 42 days, longer than any learned case")
    assert model.outlook(PREFIX, deadline="100 days", now=at(1000)).late is None


def test_overdue_cases_have_the_same_columns_as_others(model):
    rows = model.predict(log(cut(claims([200, 202]), 2)), deadline="1000 days", now=at(168 * 202 + 3))
    assert list(rows["overdue"]) == [True, False]
    assert list(rows["late"].isna()) == list(rows["remaining_seconds"].isna()) == [True, False]


def test_a_silent_case_skips_no_step():
    steps = [("open", 0), ("work", 3), ("resolve", 13), ("close", 700)]
    model = learned(log({n: [(event, 24 * n + hour) for event, hour in steps] for n in range(50)}), finished=True)
    assert model.outlook([("open", at(0)), ("work", at(3))], now=at(240)).rest == ["resolve", "close"]


def test_open_cases_count_towards_waits_as_far_as_they_go():
    """Three in five take 100 hours, though most of those that have ended took 1."""
    cases = {n: [("ask", n), ("answer", n + (100 if n % 5 < 3 else 1))] for n in range(150)}
    export = log(cases)
    outlook = learned(export[export["timestamp"] <= at(150)], ends_with="answer").outlook("ask", deadline="2 days")
    assert outlook.next_seconds == outlook.remaining_seconds == 100 * HOUR
    assert outlook.late == pytest.approx(0.6, abs=0.02)


def test_a_condition_that_no_longer_holds_makes_no_rule():
    def rule(changed_at):
        cases = {
            n: [("ask", 168 * n), ("answer", 168 * n + (9 if n % 2 and n < changed_at else 1))] for n in range(300)
        }
        return learned(log(cases, desk=desk)).outlook("ask", attributes={"desk": "south"}).because["next"].rule

    assert "desk" in rule(changed_at=300)
    assert rule(changed_at=200) == "after ask"


def test_a_rest_begins_with_the_next_event():
    model = SequenceModel()
    model.learn_many(["a b p q r", "a b s t u", "a b v w x"] * 4 + ["a c z"] * 9)
    assert next(iter(model.predict("a"))) == model.outlook("a").rest[0] == "b"


def test_a_rest_breaks_no_invariant_if_another_will_do():
    model = SequenceModel()
    model.learn_many(["a m n x"] * 9 + ["b m n y"] * 4)
    model.database.run("comes-after |x> => |a>")
    assert (model.outlook("a m").rest, model.outlook("b m").rest) == (["n", "x"], ["n", "y"])


def test_a_deadline_counts_the_time_already_taken(model):
    assert model.outlook([("read", at(30)), ("open claim", at(0))], deadline="1 day").late == 1
    assert model.outlook(["open claim", "read"], deadline="1 day").late == pytest.approx(1 / 3)
    assert model.outlook(["open claim", "read", "check again", "refuse"], deadline="1 day").late == 1


def test_a_case_that_has_ended_has_nothing_to_come(model):
    outlook = model.outlook(["open claim", "read", "pay", "close"])
    assert (outlook.rest, outlook.outcome, outlook.remaining_seconds) == ([], "close", 0)


def test_an_attribute_that_helps_is_in_the_rules_and_decides_the_next_event(with_desks):
    rows = with_desks.predict(log(cut(claims([200, 201]), 2), desk=desk))
    assert list(rows["outcome"]) == ["close", "refuse"]
    assert list(rows["next"]) == ["pay", "check again"]
    assert list(rows["probability"]) == pytest.approx([1, 1], abs=0.01)
    assert list(rows["remaining_seconds"]) == [2 * HOUR, 49 * HOUR]
    assert rows["rest_rule"][0].startswith("after read, desk is north (80 like it")


def test_an_attribute_that_does_not_help_changes_nothing():
    def answers(**attributes):
        return learned(log(claims(range(160)), **attributes)).predict(log(cut(claims([200]), 2), **attributes))

    assert answers(colour=lambda n: random.Random(n).choice(["red", "blue"])).equals(answers())


def test_a_case_without_the_attribute_gets_the_wider_rule(with_desks):
    assert with_desks.outlook(PREFIX).because["rest"][:2] == ("after read", 160)


def test_the_working_week_counts_where_it_helps():
    days = [day for day in range(280) if day % 7 < 5]
    model = learned(log({d: [("ask", 24 * d), ("answer", 24 * (d + (3 if d % 7 == 4 else 1)))] for d in days}))
    assert [model.outlook([("ask", at(24 * day))]).next_seconds / HOUR for day in (1, 4)] == [24, 72]


def test_the_interval_widens_if_the_process_drifts():
    def width(hours):
        cases = {n: [("ask", 168 * n), ("answer", 168 * n + hour)] for n, hour in enumerate(hours)}
        outlook = learned(log(cases), finished=True).outlook("ask")
        return (outlook.remaining_high - outlook.remaining_low) / HOUR

    assert width(random.Random(0).sample(range(1, 301), 300)) == pytest.approx(240, abs=30)
    assert width(range(1, 301)) > 280


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=8), min_size=1, max_size=30), st.data())
def test_a_rest_always_ends_as_a_learned_line_did(lines, data):
    model = SequenceModel()
    model.learn_many(lines)
    outlook = model.outlook(data.draw(st.lists(st.sampled_from("abcz"), min_size=1, max_size=5)))
    assert any("".join(line).endswith("".join(outlook.rest)) for line in lines)
    assert sum(outlook.outcomes.values()) == pytest.approx(1)
    assert outlook.remaining_seconds is None


@pytest.mark.parametrize("suffix", ["sw", "semdb"])
def test_a_saved_model_answers_the_same(tmp_path, suffix):
    model = learned(log(claims(range(80)) | cut(claims([80]), 2), desk=desk))
    model.save(tmp_path / f"m.{suffix}")
    loaded, asked = SequenceModel.load(tmp_path / f"m.{suffix}"), log(cut(claims([90, 91]), 2), desk=desk)
    assert repr(loaded) == repr(model)
    assert loaded.outlook_many(asked) == model.outlook_many(asked)


@pytest.mark.parametrize(
    ("case", "options", "cause"),
    [
        ([], {}, "needs the case's first event"),
        (7, {}, "a sequence is a list of tokens"),
        (PREFIX, {"events": ["refus"]}, "no learned case has the event 'refus'.*refuse"),
        (PREFIX, {"deadline": "soon"}, "not a duration"),
        (PREFIX, {"deadline": -1}, "how long a case may take"),
        (PREFIX, {"now": "noonish"}, "noonish"),
        (["read"], {"now": at(3)}, "need their times"),
    ],
)
def test_bad_questions(model, case, options, cause):
    with pytest.raises(SemdbError, match=cause):
        model.outlook(case, **options)


def test_a_rule_for_the_middle_of_a_case_asks_only_its_last_event():
    model = SequenceModel()
    model.learn_many(["b c"] * 30 + ["a b d"] * 60)
    assert (model.outlook("b").outcome, model.outlook("b", start=False).outcome) == ("c", "d")


def test_an_event_that_only_open_cases_have_is_no_end():
    model = learned(log(claims(range(30)) | {30: [("open claim", 5040), ("mislay", 5041), ("read", 5042)]}))
    assert model.outlook(["open claim", "mislay"]).rest


def test_a_token_with_spaces_is_that_token(model):
    assert model.predict("open claim") == model.predict(["open claim"])
    assert model.predict("open claim, read") == model.predict(["open claim", "read"])


def test_drawn_sequences_are_whole_repeatable_and_as_common_as_learned(model):
    drawn = [model.generate("open claim", seed) for seed in range(150)]
    assert drawn[5] == model.generate("open claim", 5)
    assert drawn.count(["open claim", "read", "pay", "close"]) == pytest.approx(100, abs=15)
    assert drawn.count(["open claim", "read", "check again", "refuse"]) == pytest.approx(50, abs=15)
    assert model.generate(seed=0, longest=2) == ["open claim", "read"]


def test_a_log_without_times_gets_an_outlook_when_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learned(log(claims(range(30))).drop(columns="timestamp")).save("m.semdb")
    log(cut(claims([40]), 3)).drop(columns="timestamp").to_csv("open.csv", index=False)
    command = ["predict", "m.semdb", "--each", "open.csv", "-f", "jsonl"]
    plain, asked = (json.loads(CliRunner().invoke(main, command + more).stdout) for more in ([], ["--rest"]))
    assert asked.keys() - plain.keys() == {"rest", "outcome", "outcomes", "rest_rule"}
    assert asked["rest"] == ["close"]


def test_the_command(model, tmp_path, monkeypatch):
    def predict(*arguments):
        result = CliRunner().invoke(main, ["predict", "m.semdb", *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    monkeypatch.chdir(tmp_path)
    model.save("m.semdb")
    log(cut(claims([200]), 2)).to_csv("open.csv", index=False)
    row = json.loads(
        predict("--each", "open.csv", "--steps", "2", "--chance", "pay", "--deadline", "1d", "-f", "jsonl")
    )
    assert (row["case"], row["rest"], row["remaining_seconds"]) == ("200", ["pay", "close"], 2 * HOUR)
    assert (row["chance of pay"], row["late"], next(iter(row["step-2"]))) == (0.6667, 0.3333, "close")
    said = predict("open claim, read", "--deadline", "1d")
    assert "Typical rest: pay, close\n" in said
    assert "Chance of missing the deadline: 33%\n" in said
    assert predict("open", "claim", "--sample", "3", "--seed", "1").count("open claim, read, ") == 3


def test_where_most_cases_are_open_the_quick_ones_do_not_decide():
    quick = {n: [("call", n / 10), ("answer", n / 10 + 0.1)] for n in range(60)}
    slow = {100 + n: [("call", -200 + n), ("fix", -199 + n), ("close", -100 + n)] for n in range(3)}
    waiting = {200 + n: [("call", -150 + n / 10), ("fix", -149 + n / 10)] for n in range(400)}
    outlook = learned(log(quick | slow | waiting), ends_with=["answer", "close"]).outlook(["call"])
    assert outlook.outcomes["close"] == pytest.approx(403 / 463)
    assert outlook.remaining_seconds > 100 * HOUR
