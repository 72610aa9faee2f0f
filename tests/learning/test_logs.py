"""Rules for the cases of an event log."""

import numpy as np
import pandas as pd
import pytest

import semdb

LATE = "is-late |*> #=> duration |_self> > |5 days>"


def orders(seed, has_causes=True):
    """Orders by post mostly wait long for approval, and so do those with rework. From March on, more are audited."""
    random, rows = np.random.default_rng(seed), []
    for case in range(500):
        time = pd.Timestamp("2024-01-01") + pd.Timedelta(hours=6 * case)
        channel, checks = random.choice(["web", "shop", "post"]), random.choice([1, 3], p=[0.8, 0.2])
        is_slow = random.random() < ((0.85 if channel == "post" or checks > 1 else 0.05) if has_causes else 0.3)
        is_audited = random.random() < (0.8 if time.month >= 3 else 0.1)
        for event in ["order", *["check"] * checks, *["audit"] * is_audited, "approve", "ship"]:
            time += pd.Timedelta(minutes=int(random.integers(30, 300)), days=6 * (is_slow and event == "approve"))
            rows.append((f"A{case}", event, time, channel))
    return pd.DataFrame(rows, columns=["case", "event", "time", "channel"])


def database_of(log, definition):
    model = semdb.SequenceModel()
    model.learn_many(log)
    model.database.run(definition)
    return model.database


def test_the_wait_that_makes_cases_late_is_true_in_pandas():
    log = orders(0)
    db = database_of(log, LATE)
    rules = db.learn_rules("is-late")
    assert rules.left_out == {"duration": "is-late is derived from it"}
    (condition,) = rules.clauses[0].conditions
    assert condition.startswith("wait-before-approve |?a> > ")

    waits = log.assign(wait=log.groupby("case").time.diff()).query("event == 'approve'").set_index("case").wait
    finished = list(db.run("rel-kets[duration]").flatten())
    slow = waits[finished] > pd.Timedelta(condition.split("|")[-1].rstrip(">"))
    assert rules.clauses[0].support == slow.sum()
    assert db.run(f"likely-is-late |{slow.idxmax()}>").first()[0] == "yes"
    assert db.learn_rules("is-late").text() == rules.text()


def test_without_the_waits_their_causes_are_found():
    rules = database_of(orders(1), LATE).learn_rules("is-late", without="wait")
    best = ", ".join(condition for clause in rules.clauses[:3] for condition in clause.conditions)
    assert "channel |?a> => |post>" in best
    assert "count-of-check |?a>" in best


def test_delays_with_no_cause_give_no_rules():
    assert not database_of(orders(2, has_causes=False), LATE).learn_rules("is-late", without="wait").clauses


@pytest.mark.parametrize("time", ["start-time", "end-time"])
def test_what_changed_between_two_periods(time):
    rules = database_of(orders(3), f"is-recent |*> #=> {time} |_self> >= |2024-03-01>").learn_rules("is-recent")
    assert "start-time" in rules.left_out
    assert "activity events |?a> => |audit>" in rules.clauses[0].conditions[0]
