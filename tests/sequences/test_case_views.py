"""A model's cases and events as kets, and the reports of process.sw beside the same calculations in pandas."""

from random import Random

import pandas as pd
import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import run
from semdb.console.session import Console
from semdb.values.durations import duration_label


def event_log(seed, cases=150):
    random, rows = Random(seed), []
    for case in range(cases):
        time = pd.Timestamp("2025-01-01") + pd.Timedelta(hours=random.randrange(2000))
        region = random.choice(["north", "south"])
        for activity in ["open", *random.choices(["check", "fix: fast", "ask"], k=random.randrange(5)), "close"]:
            rows.append((f"c{case}", activity, time, random.choice(["Ann", "Bo", "Cy"]), region))
            time += pd.Timedelta(seconds=random.randrange(1, 100_000))
    return pd.DataFrame(rows, columns=["case", "activity", "time", "resource", "region"])


def learned(frame):
    model = semdb.SequenceModel()
    model.learn(frame)
    model.database.load("process.sw")
    return model


def reports_in_pandas(frame, resource="resource"):
    """Each report's rows. `frame` has the columns case, activity and time, with each case's events in order."""
    by_case = frame.groupby("case", sort=False)
    steps = frame.assign(
        before=by_case["activity"].shift(),
        giver=by_case[resource].shift(),
        wait=by_case["time"].diff().dt.total_seconds(),
    ).dropna(subset=["before"])
    cases = by_case.agg(variant=("activity", ", ".join), start=("time", "first"), end=("time", "last"))
    cases = cases.assign(took=(cases.end - cases.start).dt.total_seconds(), month=cases.end.dt.strftime("%Y-%m"))
    repeats = frame[frame.duplicated(["case", "activity"])]
    found = {
        "variants": cases.groupby("variant").took.agg(["size", "median"]).reset_index()[["size", "median", "variant"]],
        "bottlenecks": steps.groupby(["before", "activity"]).wait.agg(["size", "median", "sum"]).reset_index(),
        "rework": repeats.groupby("activity").case.agg(["nunique", "size"]).reset_index(),
        "handovers": steps[steps.giver != steps[resource]]
        .groupby(["giver", resource])
        .wait.agg(["size", "median"])
        .reset_index(),
        "throughput": cases.groupby("month").took.agg(["size", "median"]).reset_index(),
    }
    return {name: rounded(table.itertuples(index=False)) for name, table in found.items()}


def rounded(rows):
    return sorted(tuple(x if isinstance(x, str) else round(x, 2) for x in row) for row in rows)


@pytest.mark.parametrize("seed", range(2))
def test_each_report_equals_the_same_calculation_in_pandas(seed):
    frame = event_log(seed)
    db = learned(frame).database
    for name, expected in reports_in_pandas(frame).items():
        assert rounded(row.values() for row in db.table(name).records()) == expected, name


@pytest.fixture
def model():
    rows = [
        ("A", "open", "2025-01-06 09:00", "Ann"),
        ("A", "check", "2025-01-06 10:30", "Bo"),
        ("A", "close", "2025-01-09 10:30", "Ann"),
        ("B", "open", "2025-01-07 09:00", "Bo"),
        ("B", "close", "2025-01-07 09:05", "Bo"),
    ]
    model = semdb.SequenceModel()
    model.learn(
        pd.DataFrame(rows, columns=["case", "activity", "time", "resource"]), attribute=["resource"], finished=True
    )
    return model


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("events |B>", "|event: B/1> + |event: B/2>"),
        ("variant |A> . outcome |A> . is-open |A>", "|open, check, close> . |close> . |no>"),
        ("start-time |A> . end-time |A> . duration |B>", "|2025-01-06 09:00:00> . |2025-01-09 10:30:00> . |5 minutes>"),
        ("wait events |A>", "|1 hour 30 minutes> + |3 days>"),
        ("activity later-event |event: A/1>", "|check> + |close>"),
        ("activity inverse-later-event |event: A/3>", "|open> + |check>"),
        ("next-event (|event: A/3> + |event: B/1>)", "|event: B/2>"),
        ("activity events-so-far |event: A/2> . event-number |event: A/2>", "|open> + |check> . |2>"),
        ("activity inverse-events-so-far |event: A/2>", "|check> + |close>"),
        ("case inverse-activity |check>", "|A>"),
        ("resource |A> . resource |event: A/2>", "|Ann> + |Bo> . |Bo>"),
        ("rel-kets[duration]", "|A> + |B>"),
        ("|?c> where duration |?c> > |1 day>", "|A>"),
        (
            "team |Bo> => |desk>\n|?x> where team |?r> => |desk>, resource |?e> => |?r>, activity |?e> => |?x>",
            "|check> + |close> + |open>",
        ),
        (
            "outcome |A> => |lost>\ntable[?c] where outcome |?c> => |close>\ninverse-outcome |lost> . outcome |B>",
            "|A> . |close>",
        ),
        ("outcome |*> #=> |unknown>\noutcome |A>", "|unknown>"),
        ("breaks |?c> #=> |slow> where events |?c> => |?e>, wait |?e> > |2 days>\ninverse-breaks |slow>", "|A>"),
    ],
)
def test_the_operators_of_cases_and_events(model, text, expected):
    assert str(model.database.run(text)) == expected


def test_they_follow_learning_and_undo_and_are_not_saved(model, tmp_path):
    db = model.database
    db.run("slow |?c> #=> |yes> where duration |?c> > |1 day>")
    assert str(db.run("rel-kets[slow]")) == "|A>"
    more = pd.DataFrame({"case": "C", "activity": ["open", "close"], "time": ["2025-02-01", "2025-02-05"]})
    model.learn(more, finished=True)
    assert (
        str(db.run("rel-kets[slow] . inverse-activity |close>"))
        == "|A> + |C> . |event: A/3> + |event: B/2> + |event: C/2>"
    )
    db.undo()
    assert str(db.run("rel-kets[slow]")) == "|A>"
    model.save(path := tmp_path / "model.sw")
    assert "event: " not in path.read_text("utf-8")
    (opened := semdb.Database()).load(path)
    assert str(opened.run("rel-kets[slow] . activity |event: A/2>")) == "|A> . |check>"


def test_outlooks_and_verdicts_are_the_model_s_own():
    frame = event_log(0)
    last = frame.time.max()
    odd = pd.DataFrame(
        {"case": "odd", "activity": ["close", "open", "close"], "time": pd.date_range("2025-01-05", periods=3)}
    )
    model = learned(pd.concat([frame, odd, pd.DataFrame({"case": ["new"], "activity": "open", "time": last})]))
    db, outlook = model.database, model.outlook([("open", last)])
    assert str(db.run("inverse-is-open |yes>")) == "|new>"
    assert not db.run("duration |new> + outcome |new> + end-time |new>")
    assert dict(db.run("likely-outcome |new>").flatten()) == pytest.approx(outlook.outcomes)
    assert db.table("table[c, time-remaining] |new>").records()[0]["time-remaining"] == round(outlook.remaining_seconds)
    assert "odd" in db.run("|?c> where unusual-score |?c> > |1>").flatten()
    assert "open" in db.run("breaks |odd>").first()[0]


def test_the_console_lists_them_first_and_the_codes_last(model):
    listed = [
        line.split()[1] for line in Console(model.database).respond("operators").splitlines()[3:-1] if "|" in line
    ]
    assert listed[0] == "events" and listed.index("resource") < listed.index("line") < listed.index("encode")


def test_later_event_is_checked_rightly_in_long_cases():
    times = pd.date_range("2025-01-01", periods=60, freq="h")
    model = semdb.SequenceModel()
    model.learn(pd.DataFrame({"case": "A", "activity": ["a", "b", "c"] * 20, "time": times}), finished=True)
    for link in ("later-event |?e> => |?f>", "inverse-later-event |?f> => |?e>"):
        for first, count in (("next-event |?e> => |?f>", "59"), ("next-event |?f> => |?e>", "0")):
            assert model.database.table(f"table[how-many |?e>] where {first}, {link}").rows == [[count]]


def test_times_and_waits_are_spelled_so_that_they_read_back():
    seconds = [0, 0.25, 3600.25, 7200.250001, 7200.250001, 90_000, 86_400 * 400 + 60]
    times = pd.Timestamp("1969-12-31 23:00") + pd.to_timedelta([round(x * 1e6) for x in seconds], unit="us")
    model = semdb.SequenceModel()
    model.learn(pd.DataFrame({"case": "A", "activity": list("abcdefg"), "time": times}), finished=True)
    spelled = [[model.database.run(f"{op} |event: A/{n}>").first()[0] for n in range(2, 8)] for op in ("time", "wait")]
    assert spelled[0][:2] == ["1969-12-31 23:00:00.25", "1970-01-01 00:00:00.25"]
    assert list(map(pd.Timestamp, spelled[0])) == list(times[1:])
    assert spelled[1] == [duration_label(wait.to_pytimedelta()) for wait in times[1:] - times[:-1]]


@pytest.mark.parametrize("cases", [1500, 1501])
def test_the_median_of_a_large_group_is_exact(cases):
    frame = event_log(1, cases)
    waits = frame.assign(wait=frame.groupby("case").time.diff().dt.total_seconds()).groupby("activity").wait.median()
    table = learned(frame).database.table("table[?x, median-of[wait] |?e>] where activity |?e> => |?x>")
    assert {x: wait for x, wait in map(dict.values, table.records()) if wait} == waits.dropna().to_dict()


def test_the_score_of_a_case_follows_the_clauses_and_the_facts_that_they_rest_on():
    frame = event_log(0)
    db = (model := learned(frame)).database

    def flagged():
        scores = model.score(frame, learned=True).set_index("case").score
        asked = {
            row["?c"]: row["unusual-score"]
            for row in db.table("table[?c, unusual-score] where events |?c> => |?e>").records()
        }
        assert asked == pytest.approx(scores.to_dict(), abs=0.001)
        assert set(db.run("|?c> where unusual-score |?c> > |1>").flatten()) == set(scores.index[scores > 1])
        return (scores > 1).sum()

    counts = [flagged()]
    db.run("limit |south> => |3 days>")
    db.run("breaks |?c> #=> |slow> where events |?c> => |?e>, latest-region |?e> => |?r>, duration |?c> > limit |?r>")
    counts.append(flagged())
    db.run("limit |north> => |3 days>")
    counts.append(flagged())
    assert counts == sorted(set(counts))


def test_an_attribute_s_latest_value_holds_until_the_case_gives_another():
    frame = pd.DataFrame({"case": list("AAAAB"), "activity": list("abcda"), "tier": [None, "x", None, "y", None]})
    model = semdb.SequenceModel()
    model.learn(frame, attribute=["tier"], ends_with="d")
    table = model.database.table("table[event, latest-tier, next-activity] events (|A> + |B>)")
    assert [row[1:] for row in table.rows] == [["", "b"], ["x", "c"], ["x", "d"], ["y", "end"], ["", ""]]


def test_each_learning_of_a_plain_line_is_a_case():
    db = (model := semdb.SequenceModel()).database
    assert not db.run("|?x> where events-so-far |?e> => |?f>, activity |?f> => |?x>, event-number |?e> => |?n>")
    model.learn_many(["a b", "c", "a b"])
    assert str(db.run("|?c> where outcome |?c> => |b>")) == "|line 1> + |line 1 (2)>"
    db.run("count |1> => |1000000000>")
    with pytest.raises(semdb.SemdbError, match="too many to be cases"):
        db.run("events |line 1>")


def test_the_console_shows_what_a_case_came_to_first_and_a_model_s_codes_last(model):
    console = Console(model.database)
    shown = [line.partition(":")[0].strip() for line in console.respond("display |A>").splitlines()]
    assert shown[:2] == ["A", "variant"] and shown[-2:] == ["resource", "case-events"]
    assert "wait: 1 hour 30 minutes" in console.respond("display |event: A/2>")
    dump = console.respond("dump exact")
    assert dump.startswith("-- This model has learned 2 sequences")
    assert dump.index("line |1>") < dump.index("case-events |A>") < dump.index("encode |open>")
    (other := semdb.Database()).run(dump)
    assert str(other.run("duration |B>")) == "|5 minutes>"


def said_at_the_console(model, question, tmp_path):
    model.save(tmp_path / "model.semdb")
    return CliRunner().invoke(run.command, [str(tmp_path / "model.semdb"), "-e", question]).stderr


@pytest.mark.parametrize(("op", "typed", "meant"), [("activity", "Check", "check"), ("region", "nroth", "north")])
def test_a_misspelt_activity_or_value_gets_a_hint(op, typed, meant, tmp_path):
    model = learned(event_log(0))
    assert f"did you mean |{meant}>" in said_at_the_console(model, f"|?e> where {op} |?e> => |{typed}>", tmp_path)
    assert not said_at_the_console(model, f"|?e> where {op} |?e> => |{meant}>", tmp_path)


def test_looking_for_a_misspelling_scores_no_case(tmp_path, monkeypatch):
    monkeypatch.setattr("semdb.sequences.stored.views.verdicts", lambda *_, **__: pytest.fail("cases were scored"))
    assert not said_at_the_console(learned(event_log(0)), "duration |no such case>", tmp_path)


def test_a_column_that_is_stored_but_not_used_is_said_to_be_so(tmp_path):
    model = learned(event_log(0).assign(country="Peru"))
    assert "--attribute" in said_at_the_console(model, "country |c1>", tmp_path)
