"""The rule list: what it leaves out, and the queries behind its figures."""

import random

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb.cli import rules
from semdb.errors import SemdbError
from semdb.sequences.interface.rule_list import RuleList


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
    records = listed.queries(all_invariants=True).records()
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


def test_lines_that_are_no_cases_have_no_queries():
    (model := semdb.SequenceModel()).learn_many(["a b"] * 20)
    with pytest.raises(SemdbError, match="no named cases"):
        RuleList(model.database.engine.context).queries()


def test_the_short_list_leaves_out_an_order_and_a_wait_of_events_that_share_one_time():
    model = learned(0, tidy=True)
    model.database.run("breaks |?c> #=> |slow> where duration |?c> > |1 day>")
    short, whole = ([row[1] for row in model.rules(200, all_invariants=each).rows] for each in (False, True))
    assert whole[: len(short)] == short
    waits = "the wait before"
    assert any(text.startswith(waits) and "sort" in text for text in whole)
    assert not any(text.startswith(waits) and "sort" in text for text in short)
    assert any("|slow>" in text for text in short)
