"""A verdict's findings as data, and kinds of evidence and of invariant that are added as one class."""

import json
import random

import numpy as np
import pytest
from click.testing import CliRunner

from semdb import SequenceModel
from semdb.cli import main
from semdb.sequences.conformance import scorer
from semdb.sequences.conformance.evidence import EVIDENCE, Evidence
from semdb.sequences.conformance.invariants import KINDS, mining, operands
from semdb.sequences.conformance.invariants.constraints import TraceKind
from semdb.sequences.conformance.verdicts import Finding
from semdb.sequences.data.log import Log
from semdb.sequences.tuning import Allowance


def learned(lines):
    model = SequenceModel()
    model.learn_many(lines, finished=True)
    return model


def orders():
    return learned(["order approve ship pay"] * 60 + ["order approve pay ship"] * 30 + ["order reject"] * 20)


def tickets(*waits):
    cases = [[("open", 0, {}), ("fix", wait, {}), ("close", 2 * wait, {})] for wait in waits]
    return Log.of_events([f"ticket {number}" for number in range(len(cases))], cases)


def test_findings_say_as_data_what_the_reason_says():
    verdict = orders().score("order ship pay")
    step, breach, *_ = verdict.findings
    assert verdict.reason == "; ".join(finding.text for finding in verdict.findings)
    assert (step.kind, step.place) == ("step", 2)
    assert (step.details["expected"], step.details["skipped"]) == ("approve", ["approve"])
    assert (breach.kind, breach.tokens) == ("invariant", ("ship", "approve"))
    assert breach.details == {"rule": "comes-after |ship> => |approve>", "support": 90, "exceptions": 0}
    assert verdict in {orders().score("order ship pay")}


def test_a_new_event_and_a_slow_one_have_their_places():
    novelty = orders().score("order approve w x y z ship pay").findings[0]
    assert (novelty.kind, novelty.place, novelty.details) == ("novelty", 3, {"new": ["w", "x", "y", "z"]})
    [slow] = learned(tickets(*range(100, 200))).score_many(tickets(5000))
    assert [(finding.place, finding.details["found"]) for finding in slow.findings] == [(3, 5000), (2, 5000)]


def test_json_lines_have_the_findings_and_csv_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders().save("orders.sw")
    (tmp_path / "new.txt").write_text("order reject\norder ship pay\n")
    written = CliRunner().invoke(main, ["score", "orders.sw", "new.txt", "-f", "jsonl"]).stdout
    usual, odd = map(json.loads, written.splitlines())
    assert usual["findings"] == []
    assert odd["findings"] == [finding.as_json() for finding in orders().score("order ship pay").findings]
    assert CliRunner().invoke(main, ["score", "orders.sw", "new.txt"]).stdout.startswith("line,score,unusual,reason\n")


class Length(Evidence):
    name = "length"
    allowance = Allowance(share=0.1)

    def measure(self, traces):
        return traces.log.lengths

    def findings(self, flagged):
        yield Finding(self.name, flagged.score, f"has {len(flagged.traces.words(flagged.row))} events")


class Duration(Evidence):
    name = "duration"
    allowance = Allowance(share=0.1)
    needs_details = True

    def measure(self, traces):
        return traces.sums(np.nan_to_num(traces.events.waits[1:]))

    def findings(self, flagged):
        yield Finding(self.name, flagged.score, "is slow")


def test_a_kind_of_evidence_is_one_class(monkeypatch):
    monkeypatch.setattr(scorer, "EVIDENCE", [*EVIDENCE, Length, Duration])
    draw = random.Random(0)
    model = learned([draw.choices("ab", k=draw.randint(1, 9)) for _ in range(300)])
    assert not model.score("a b " * 4).unusual
    assert "has 12 events" in model.score("a b " * 6).reason
    verdicts = learned(tickets(*range(100, 200))).score_many(tickets(150, 210))
    assert [verdict.reason for verdict in verdicts] == ["", "is slow"]


class Stutter(Evidence):
    name = "stutter"
    allowance = Allowance(share=0.1)

    def measure(self, traces):
        return traces.sums(np.diff(traces.log.tokens) == 0)

    def findings(self, flagged):
        yield Finding(self.name, flagged.score, "stutters")


def test_evidence_that_no_learned_trace_had_needs_no_floor(monkeypatch):
    monkeypatch.setattr(scorer, "EVIDENCE", [Stutter])
    model = learned([["a", "b"]] * 30)
    assert [verdict.score for verdict in model.score_many(["a b", "a a b", "a a b b"])] == [0, 2, 3]


def test_a_reason_quotes_an_event_as_it_is_written():
    verdict = learned([["a", "b"]] * 30).score(["a", "C:\\temp", "it's", "\x1b[2J"])
    assert verdict.reason.startswith("never seen: 'C:\\temp', \"it's\", '\\u{1b}[2J'")


class Outnumbers(TraceKind):
    op = "more-often-than"
    wording = "{} comes more often than {}"
    operand = operands.EVENT
    needs_end = True

    def is_broken(self, event, other):
        return event.occurs & (event.count <= other.count)

    def candidates(self, learned):
        support = learned.with_event[:, None]
        return mining.promising_pairs(self, learned, support, learned.sum_by_pair(self.is_broken), support / 2)


@pytest.mark.parametrize("written", ["", "more-often-than |b> => |a>"])
def test_a_kind_of_invariant_is_one_class(monkeypatch, written):
    monkeypatch.setitem(KINDS, Outnumbers.op, Outnumbers())
    draw = random.Random(0)
    lines = [["a"] * (count + draw.randint(1, 3)) + ["b"] * count for count in draw.choices([1, 2, 3], k=200)]
    model = learned([draw.sample(line, len(line)) for line in lines])
    model.database.run(written)
    assert ["invariant", "a comes more often than b", "200", "100%"] in model.rules().rows
    assert "'a' comes more often than 'b' (held in 200 of 200)" in model.score("a b a b").reason
    assert ("'b' comes more often than 'a' (your rule)" in model.score("a b a").reason) == bool(written)
