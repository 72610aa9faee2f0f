"""A user's own checks as `breaks` clauses, and deadlines that fire when they pass."""

import csv
import io
from random import Random

import pandas as pd
import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import score
from semdb.errors import SemdbError

DAY = 86400
START = pd.Timestamp("2025-01-01")
LATE = """breaks |?c> #=> |shipped late> where
    events |?c> => |?a>, activity |?a> => |approve>, later-event |?a> => |?s>, activity |?s> => |ship>,
    (time |?s> -- time |?a>) > |2 days>"""
PAST_DUE = """breaks |?c> #=> |past due> where
    events |?c> => |?s>, activity |?s> => |ship>, time |?s> > due-date |?s>"""
ONE_PERSON = """breaks |?c> #=> |one person> where
    events |?c> => |?a>, activity |?a> => |approve>, events |?c> => |?s>, activity |?s> => |ship>,
    clerk |?a> => |?who>, clerk |?s> => |?who>"""
LARGE = "breaks |?c> #=> |large> where events |?c> => |?e>, amount |?e> > |750>"
WAITING = """breaks |?c> #=> |not shipped> where
    events |?c> => |?a>, activity |?a> => |approve>, not activity later-event |?a> => |ship>,
    (now |?c> -- time |?a>) > |2 days>"""


def orders(seed, cases=80):
    random, rows = Random(seed), []
    for case in range(cases):
        time = START + pd.Timedelta(hours=random.randrange(2000))
        due, amount = (time + pd.Timedelta(days=4)).strftime("%d.%m.%Y"), random.randrange(1, 1000)
        for activity in ["order", "approve", "pack", "ship"]:
            rows.append((f"c{seed}-{case}", activity, time, random.choice(["Ann", "Bo", "Cy"]), due, amount))
            time += pd.Timedelta(seconds=random.randrange(1, 2 * DAY))
    return pd.DataFrame(rows, columns=["case", "activity", "time", "clerk", "Due date", "amount"])


def model_with(*rules):
    model = semdb.SequenceModel()
    model.learn(orders(0), attribute=["amount"], finished=True)
    for text in rules:
        model.database.run(text, "mine.sw")
    return model


def by_pandas(frame):
    approve, ship = (frame[frame.activity == name].set_index("case") for name in ("approve", "ship"))
    found = {
        "shipped late": ship.time - approve.time > pd.Timedelta(days=2),
        "past due": ship.time > pd.to_datetime(ship["Due date"], dayfirst=True),
        "one person": ship.clerk == approve.clerk,
        "large": ship.amount > 750,
    }
    return {label: set(holds.index[holds]) for label, holds in found.items()}


def by_reason(rows, labels):
    return {label: {row["case"] for row in rows if f"breaks: {label} (your rule)" in row["reason"]} for label in labels}


def events_of(frame):
    rows = frame.sort_values("time").to_dict("records")
    return [(row["case"], (row["activity"], row["time"].timestamp(), {"clerk": row["clerk"]})) for row in rows]


@pytest.mark.parametrize("seed", [1, 2])
def test_clauses_find_the_cases_that_pandas_does_and_change_nothing(seed):
    model, frame = model_with(LATE, PAST_DUE, ONE_PERSON, LARGE), orders(seed)
    before, expected = model.database.dump(), by_pandas(frame)
    assert all(expected.values())
    assert by_reason(model.score(frame).to_dict("records"), expected) == expected
    assert model.database.dump() == before


def test_a_rules_file_with_facts_and_helpers_is_enforced_on_several_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model_with(LATE).save("model.sw")
    frame = orders(1).sort_values("time")
    frame[:150].to_csv("a.csv", index=False)
    frame[150:].to_csv("b.csv", index=False)
    (tmp_path / "mine.sw").write_text(
        "trainee |Bo> => |yes>\nshipper |?c> #=> |?who> where events |?c> => |?e>, activity |?e> => |ship>,\n"
        f"  clerk |?e> => |?who>\nbreaks |?c> #=> |trainee> where trainee shipper |?c> => |yes>\n{PAST_DUE}\n"
    )
    result = CliRunner().invoke(score.command, "model.sw a.csv b.csv --rules mine.sw --jobs 1 -f csv".split())
    expected = {label: by_pandas(orders(1))[label] for label in ("shipped late", "past due")}
    expected["trainee"] = set(frame[(frame.activity == "ship") & (frame.clerk == "Bo")].case)
    assert by_reason(list(csv.DictReader(io.StringIO(result.stdout))), expected) == expected
    assert "plays no part" not in result.stderr


@pytest.mark.parametrize("at_once", [1, 50])
def test_the_live_scorer_flags_the_same_cases(at_once, monkeypatch):
    monkeypatch.setattr("semdb.sequences.stored.breaks._MOST_LABELS", 40)
    frame, model = orders(1, 25), model_with(LATE, ONE_PERSON, "invariants |sequence: model> => |written only>")
    live, stream = model.live_scorer("30 days"), events_of(frame)
    told = [named for at in range(0, len(stream), at_once) for named in live.add(stream[at : at + at_once])]
    expected = by_pandas(frame)
    assert {name for name, verdict in told if verdict.unusual} == expected["shipped late"] | expected["one person"]


def test_a_clause_judges_plain_lines_and_is_told_of_open_ones():
    model = semdb.SequenceModel()
    model.learn_many(["a b", "a c"] * 20)
    model.database.run("breaks |?c> #=> |no b> where is-open |?c> => |no>, not activity events |?c> => |b>")
    assert [verdict.reason for verdict in model.score_many(["a b", "a c"])] == ["", "breaks: no b (your rule)"]
    assert model.score("a c").findings[0].details == {"label": "no b"}
    assert not model.score("a c", finished=False).unusual


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (
            "breaks |?c> #=> |x> where events |?c> => |?e>, activty |?e> => |ship>",
            "mine.sw:1: .*'activty', .*'activity'",
        ),
        ("breaks |?c> #=> |x> where outcome |?c> => |none>, not vip |?c> => |yes>", "'vip', which no rule"),
        ("slow |?c> #=> |yes> where took |?c> > |2>\nbreaks |?c> #=> |x> where slow |?c> => |yes>", "of slow .*'took'"),
        ("slow |*> #=> took |_self>\nbreaks |?c> #=> |x> where outcome |?c> => |ship>, slow |?c> => |yes>", "'took'"),
        ("breaks |?c> #=> |x> where unusual-score |?c> > |1>", "cannot use unusual-score"),
        ("breaks |?e> #=> |x> where activity |?e> => |ship>", "must be a case"),
        ("breaks |?c> #=> |x> where duration |?c> > |2 dys>", "mine.sw:1: .*2 dys"),
        ("breaks |?c> #=> |x> where duration |?c> > |2>", "two times or two durations"),
        ("breaks |*> #=> |x>", "must be a clause"),
        ("breaks |?c> #=> |x> where events |?c> => |?e>, (amount |?e> // |0>) > |1>", "zero"),
    ],
)
def test_a_faulty_clause_is_an_error(rule, cause):
    model = model_with(rule)
    with pytest.raises(SemdbError, match=cause):
        model.score(orders(1, 5))
    assert model.vocabulary == ["order", "approve", "pack", "ship"]


@pytest.mark.parametrize(("rule", "column", "cause"), [(LARGE, "amount", "'amount'"), (LATE, "time", "no times")])
def test_data_that_lacks_what_a_clause_needs_is_an_error(rule, column, cause):
    with pytest.raises(SemdbError, match=cause):
        model_with(rule).score(orders(1, 5).drop(columns=[column, "Due date"]))


DEADLINES = [
    (WAITING, 3, "breaks: not shipped (your rule)"),
    ("takes-under |pack> => |36 hours>", 2, "(still waiting after 2 days; your rule)"),
    ("takes-under |*> => |36 hours>", 2, "(still waiting after 2 days; your rule)"),
    ("", 9, "(still waiting after 9 days; held in 80 of 80)"),
]


@pytest.mark.parametrize(("rule", "days", "reason"), DEADLINES)
def test_a_deadline_fires_in_a_file_when_it_passes(rule, days, reason):
    model, later = model_with(rule), START + pd.Timedelta(days=days)
    frame = pd.DataFrame({"case": "A", "activity": ["order", "approve"], "time": START})
    assert not model.score(frame, finished=False, now=START + pd.Timedelta(days=1)).unusual.any()
    assert reason in model.score(frame, finished=False, now=later).reason[0]
    both = pd.concat([frame, pd.DataFrame({"case": ["B"], "activity": "order", "time": later})])
    assert list(model.score(both, finished=False).unusual) == [True, False]


def test_a_case_that_has_come_to_its_usual_end_is_not_overdue():
    model = model_with("takes-under |*> => |3 days>")
    assert not model.score(orders(1), finished=False, now="2026-01-01").unusual.any()


@pytest.mark.parametrize(("rule", "days", "reason"), DEADLINES)
@pytest.mark.parametrize("by_other_events", [True, False])
def test_a_deadline_fires_live_when_it_passes(rule, days, reason, by_other_events, monkeypatch):
    real_time = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: real_time[0])
    live = model_with(rule).live_scorer("100 days")
    assert not list(live.add([("A", ("order", 0, {})), ("A", ("approve", 0, {}))]))
    if by_other_events:
        told = list(live.add([("B", ("order", days * DAY, {})), ("C", ("order", days * DAY + 1, {}))]))
    else:
        real_time[0] += days * DAY
        told = list(live.close_idle())
    [(name, verdict)] = told
    assert (name, reason in verdict.reason) == ("A", True)
    assert "A" not in dict(live.close_all(finished=True))


def test_output_that_is_held_back_or_comes_late_passes_no_deadline(monkeypatch):
    real_time = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: real_time[0])
    live = model_with("takes-under |approve> => |5 seconds>").live_scorer("100 days")
    assert not list(live.add([("A", ("order", DAY, {})), ("B", ("order", DAY + 1, {})), ("late", ("order", 0, {}))]))
    real_time[0] += 30
    assert not list(live.close_idle())
    real_time[0] += 60
    assert [name for name, _ in live.close_idle()] == ["A", "B", "late"]


def test_a_misspelt_event_is_told_of(capsys):
    model_with("breaks |?c> #=> |x> where activity events |?c> => |shipp>").score(orders(1, 5))
    assert "names 'shipp', which the model never saw; did you mean 'ship'?" in capsys.readouterr().err


@pytest.mark.parametrize(("timeout", "is_unusual"), [("5 days", True), ("1 day", False)])
def test_a_deadline_counts_if_it_passed_before_the_case_timed_out(timeout, is_unusual):
    model = model_with("breaks |?c> #=> |x> where is-open |?c> => |yes>, (now |?c> -- start-time |?c>) > |2 days>")
    live = model.live_scorer(timeout)
    assert not list(live.add([("A", (event, 0, {})) for event in model.vocabulary] + [("B", ("order", 1, {}))]))
    told = dict(live.add([("B", ("approve", 9 * DAY, {})), ("C", ("order", 9 * DAY + 1, {}))]))
    assert told["A"].unusual == is_unusual


@pytest.mark.parametrize(
    ("clause", "said"),
    [
        (LARGE, "'amount', which the model keeps only as bands"),
        (ONE_PERSON, "'clerk', which the model does not keep"),
        ("breaks |?c> #=> |nobody> where events |?c> => |?e>, not clerk |?e> => |Ann>", "'clerk'"),
        ("who |?e> #=> |?x> where clerk |?e> => |?x>\nbreaks |?c> #=> |Bo> where who events |?c> => |Bo>", "'clerk'"),
    ],
)
@pytest.mark.parametrize("others", [[], [LATE]])
def test_unusual_score_passes_over_a_clause_that_needs_more_than_the_model_keeps(clause, said, others, capsys):
    query = "clean |?c> where unusual-score |?c> => |?s>, |?s> > |1>"
    expected = str(model_with(*others).database.run(query))
    assert str(model_with(clause, *others).database.run(query)) == expected
    assert said in capsys.readouterr().err
