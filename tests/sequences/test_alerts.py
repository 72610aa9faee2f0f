"""An alert on a raw log has one short reason, the raw line and its place: from the command, in Python and live."""

import csv
import io
import json
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel
from semdb.cli import main
from semdb.sequences.conformance import live
from semdb.sequences.reading import read_sequences

USUAL = ["INFO heartbeat ok", "INFO served request in 5 ms", "WARN slow query took 40 ms"]
ONE_OFFS = ["cache warmed up", "certificate renewed", "config reloaded", "feature flag toggled", "snapshot compacted"]
BY_LEVEL = "breaks |?c> #=> |warning> where events |?c> => |?e>, level |?e> => |WARN>"
BY_PATTERN = r'breaks |?c> #=> |very slow> where events |?c> => |?e>, matches["took \d{4,} ms"] text |?e>'
BY_FIELD = "breaks |?c> #=> |slow request> where events |?c> => |?e>, http-latency-ms |?e> > |500>"


def stamped(messages, first_second=0):
    start = datetime(2025, 3, 3) + timedelta(seconds=first_second)
    return [f"{start + timedelta(seconds=at)} {message}" for at, message in enumerate(messages)]


def usual_lines(size, others=(), choices=USUAL):
    messages = Random(size).choices(choices, k=size)
    for at, message in dict(others).items():
        messages[at] = message
    return stamped(messages)


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def semdb(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def alerts(*arguments):
    return list(csv.DictReader(io.StringIO(semdb("score", *arguments, "--only-unusual").stdout)))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alerts")
    write(folder / "old.log", usual_lines(2000, {55 + 300 * at: f"INFO {text}" for at, text in enumerate(ONE_OFFS)}))
    for name in ("m.semdb", "m.sw"):
        semdb("learn", str(folder / "old.log"), "--window", "10", "-o", str(folder / name))
    return folder / "m.semdb"


@pytest.fixture
def model(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.semdb").write_bytes(saved.read_bytes())
    return SequenceModel.load(saved)


def test_an_alert_names_the_gravest_line_of_its_window(model):
    lines = usual_lines(30, {12: "WARN replica lags behind its primary", 16: "ERROR disk 7 is full"})
    write("new.log", [*lines[:3], "", "    at a frame", *lines[3:]])
    [row] = alerts("m.semdb", "new.log")
    assert (row["reason"], row["source_line"], row["text"]) == (
        "never seen: 'ERROR disk * is full'",
        "new.log:19",
        lines[16],
    )
    as_json = json.loads(semdb("score", "m.semdb", "new.log", "--only-unusual", "-f", "jsonl").stdout)
    assert (as_json["text"], len(as_json["findings"])) == (lines[16], 2)


def test_a_reason_is_short_and_the_line_is_safe_to_show(model):
    words = " ".join(["something went badly astray"] * 12)
    verdict = model.score(usual_lines(10, {4: f"ERROR {words} password=hunter2 \x07 at last"}))
    assert len(verdict.reason) < 100
    assert verdict.source_line == "5"
    assert verdict.text.endswith(f"ERROR {words} password=* \\u{{7}} at last")


def test_a_model_keeps_no_raw_line(model):
    write("more.log", usual_lines(20, {3: "INFO served request in 987654 ms"}))
    semdb("learn", "more.log", "--into", "m.semdb", "-o", "m.sw")
    assert "987654" not in Path("m.sw").read_text()


def test_a_case_that_runs_through_two_files_names_the_right_one(model):
    steps = ["INFO accepted job-{}", "INFO job-{} wrote 5 rows", "INFO closed job-{}"]
    write("old.log", stamped([step.format(job) for job in range(40) for step in steps]))
    semdb("learn", "old.log", "--session", r"job-\d+", "--finished", "-o", "jobs.semdb")
    lines = stamped([step.format(77) for step in (*steps[:2], "ERROR job-{} crashed", steps[2])], 9000)
    write("a.log", lines[:2])
    write("b.log", lines[2:])
    [row] = alerts("jobs.semdb", "a.log", "b.log", "--jobs", "1")
    assert (row["source_line"], row["text"]) == ("b.log:1", lines[2])


def test_a_crowd_of_new_messages_is_told_once_and_hides_no_failure(model):
    names = [
        first + second
        for first in ("ba", "ko", "mi", "ru", "te", "zo")
        for second in ("lan", "pet", "dus", "gor", "vim")
    ]
    boot = {
        10 + at: f"INFO {' '.join(names[(at * turn + turn) % 30] + 'x' * turn for turn in (1, 2, 3))}"
        for at in range(30)
    }
    write("new.log", usual_lines(60, boot | {35: "INFO probe failed"}))
    found = {row["case"]: row["reason"] for row in alerts("m.semdb", "new.log")}
    assert found.keys() == {"lines 11-20", "lines 31-40"}
    assert found["lines 11-20"].endswith("in a crowd of new messages")
    assert found["lines 31-40"] == "never seen: 'INFO probe failed'"


def test_a_wrong_order_is_flagged_where_the_order_is_regular(model):
    cycle = [f"INFO {step}" for step in ("woke up", "read the queue", "wrote the rows", "went to sleep")]
    write("old.log", stamped(cycle * 300))
    semdb("learn", "old.log", "--window", "10", "-o", "cycle.semdb")
    write("new.log", lines := stamped([*cycle * 3, cycle[0], cycle[2], cycle[1], cycle[3], *cycle]))
    [row] = alerts("cycle.semdb", "new.log")
    assert row["case"] == "lines 11-20"
    assert row["text"] in lines[13:16]


@pytest.mark.parametrize(("clause", "reason"), [(BY_LEVEL, "warning"), (BY_PATTERN, "very slow")])
def test_a_clause_flags_by_level_or_pattern_and_names_its_line(model, clause, reason):
    lines = usual_lines(30, {13: "WARN slow query took 9000 ms"}, USUAL[:2])
    write("new.log", lines)
    write("mine.sw", [clause])
    expected = f"breaks: {reason} (your rule)", lines[13]
    rows = [row for row in alerts("m.semdb", "new.log", "--rules", "mine.sw") if "your rule" in row["reason"]]
    assert [(row["reason"], row["text"], row["source_line"]) for row in rows] == [(*expected, "new.log:14")]
    model.database.run(clause)
    verdict = model.score(lines[10:20])
    assert (verdict.reason, verdict.text) == expected
    scorer = model.live_scorer()
    told = [verdict for line in lines for _, verdict in scorer.add_lines(line) if "your rule" in verdict.reason]
    assert [(verdict.reason, verdict.text, verdict.source_line) for verdict in told] == [(*expected, "14")]


def test_a_clause_flags_by_a_field(model):
    def record(at, latency):
        time = f"{datetime(2025, 3, 3) + timedelta(seconds=at):%Y-%m-%dT%H:%M:%SZ}"
        return json.dumps({"ts": time, "level": "info", "msg": "served a request", "http": {"latency_ms": latency}})

    write("old.log", [record(at, at % 90) for at in range(300)])
    semdb("learn", "old.log", "--window", "10", "-o", "json.semdb")
    write("new.log", [record(at, 1200 if at == 24 else 60) for at in range(30)])
    write("mine.sw", [BY_FIELD])
    [row] = alerts("json.semdb", "new.log", "--rules", "mine.sw")
    assert (row["reason"], row["source_line"]) == ("breaks: slow request (your rule)", "new.log:25")
    write("mine.sw", [BY_FIELD.replace("latency", "latncy")])
    assert (
        "'http-latncy-ms', which no line has had"
        in semdb("score", "json.semdb", "new.log", "--rules", "mine.sw").stderr
    )


def test_a_field_that_plain_lines_lack_is_an_error(model):
    model.database.run(BY_FIELD)
    with pytest.raises(SemdbError, match="no rule and no field"):
        model.score(usual_lines(10))


@pytest.mark.parametrize("name", ["m.semdb", "m.sw", None])
def test_the_events_of_a_model_have_levels_and_texts(saved, name):
    model = SequenceModel.load(saved.with_name(name)) if name else SequenceModel()
    if not name:
        model.learn_many(read_sequences(str(saved.with_name("old.log")), window="10"))
    answer = model.database.run("clean |?t> where level |?e> => |WARN>, activity |?e> => |?t>, text |?e> => |?t>")
    assert str(answer) == "|WARN slow query took * ms>"


@pytest.mark.parametrize("at_once", [False, True])
def test_live_one_alert_does_not_hide_the_next_of_its_window(model, at_once):
    lines = usual_lines(20, {2: "ERROR disk is full", 4: "ERROR disk is full", 7: "FATAL giving up"})
    scorer = model.live_scorer()
    told = [row for block in ([lines] if at_once else lines) for row in scorer.add_lines(block)]
    told += scorer.close_all()
    assert [(name, verdict.source_line) for name, verdict in told] == [
        ("lines 1-10", "3"),
        ("lines 1-10", "8"),
        ("lines 11-20", ""),
    ]


def test_live_a_window_that_grows_too_long_is_still_watched(model, monkeypatch):
    monkeypatch.setattr(live, "MOST_IN_A_CASE", 4)
    scorer = model.live_scorer()
    told = [row for line in usual_lines(20, {8: "FATAL giving up"}) for row in scorer.add_lines(line)]
    told += scorer.close_all()
    assert [(verdict.unusual, verdict.source_line) for _, verdict in told] == [(True, "9"), (False, "")]


def test_live_a_window_that_is_over_waits_for_nothing(model):
    write("old.log", usual_lines(6000))
    semdb("learn", "old.log", "--window", "200s", "-o", "timed.semdb")
    timed = SequenceModel.load("timed.semdb")
    timed.database.run("takes-under |*> => |30 seconds>")
    scorer, lines = timed.live_scorer(), usual_lines(1000)
    told = [verdict for start in range(0, 1000, 50) for _, verdict in scorer.add_lines(lines[start : start + 50])]
    assert [verdict.reason for verdict in told] == ["", "", ""]


@pytest.mark.parametrize(("window", "first"), [("100", 0), ("100s", 95)])
def test_a_file_may_begin_and_end_within_a_window(model, window, first):
    write("old.log", usual_lines(6000))
    semdb("learn", "old.log", "--window", window, "-o", "long.semdb")
    write("new.log", lines := usual_lines(305)[first:])
    assert alerts("long.semdb", "new.log") == []
    scorer = SequenceModel.load("long.semdb").live_scorer()
    assert not any(verdict.unusual for _, verdict in [*scorer.add_lines(lines), *scorer.close_all()])
    write("new.log", usual_lines(305, {303: "ERROR disk is full"})[first:])
    assert [row["reason"] for row in alerts("long.semdb", "new.log")] == ["never seen: 'ERROR disk is full'"]


def test_a_log_that_stops_within_a_window_is_flagged_once_that_is_over(model):
    write("old.log", usual_lines(6000))
    semdb("learn", "old.log", "--window", "100s", "-o", "long.semdb")
    write("new.log", usual_lines(205))
    assert [row["case"] for row in alerts("long.semdb", "new.log", "--now", "2025-03-03 00:05")] == [
        "2025-03-03T00:03:20"
    ]


def test_live_lines_must_be_text(model):
    with pytest.raises(SemdbError, match="lines of text"):
        model.live_scorer().add_lines([b"bytes"])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 39), st.integers(1, 25), st.sampled_from(["\n", "\r\n"]))
def test_live_a_failure_is_named_however_the_lines_arrive(saved, at, size, end):
    lines = usual_lines(40, {at: "ERROR disk is full"})
    scorer = SequenceModel.load(saved).live_scorer()
    blocks = ("".join(line + end for line in lines[start : start + size]) for start in range(0, 40, size))
    told = [verdict for block in blocks for _, verdict in scorer.add_lines(block) if verdict.unusual]
    assert [(verdict.source_line, verdict.text) for verdict in told] == [(str(at + 1), lines[at])]


@pytest.mark.parametrize("is_paid", [True, False])
def test_two_lines_that_a_windows_edge_parts_raise_no_alert(tmp_path, is_paid):
    order, beat = ["INFO took an order", "INFO was paid"], ["INFO heartbeat ok"]
    rng = Random(0)
    windows = [rng.sample([order] * (orders := at % 3) + [beat] * (10 - 2 * orders), 10 - orders) for at in range(300)]
    write(tmp_path / "old.log", stamped([line for window in windows for part in window for line in part]))
    model = SequenceModel()
    model.learn_many(model.read(tmp_path / "old.log", window="10"))
    lines = stamped([*order, *beat * 7, order[0], *(order[1:] if is_paid else beat), *beat * 7, *order], 9000)
    write(tmp_path / "new.log", lines)
    verdicts = model.score_many(model.read(tmp_path / "new.log"))
    live = model.live_scorer()
    told = [verdict for line in lines for _, verdict in live.add_lines(line)] + [x for _, x in live.close_all()]
    assert verdicts[0].unusual == told[0].unusual == (not is_paid)
    assert not is_paid or not any(verdict.unusual for verdict in verdicts + told)


@pytest.mark.parametrize("error", ["FATAL the pool has gone", "kernel: Out of memory"])
def test_an_error_that_names_no_session_is_a_case_of_its_own(model, error):
    steps = ["INFO accepted job-{}", "INFO pool is idle", "INFO closed job-{}", "ERROR no mail was sent"]
    write("old.log", stamped([step.format(job) for job in range(90) for step in steps[: 3 + (job % 3 == 0)]]))
    semdb("learn", "old.log", "--session", r"job-\d+", "--finished", "-o", "jobs.semdb")
    lines = stamped([step.format(777) for step in (steps[0], error, "WARN pool is slow", *steps[1:])], 9000)
    write("new.log", lines)
    [row] = alerts("jobs.semdb", "new.log")
    assert (row["case"], row["source_line"], row["text"]) == ("no session, 2025-03-03T02:30:01", "new.log:2", lines[1])
    live = SequenceModel.load("jobs.semdb").live_scorer()
    assert [case for line in lines for case, verdict in live.add_lines(line) if verdict.unusual] == [row["case"]]
    with pytest.raises(SemdbError, match="no line matches the session"):
        SequenceModel().read("new.log", session="task-.")


def test_a_raw_log_is_not_learned_as_text_by_a_slip(model):
    write("a.log", usual_lines(20, {3: "INFO password=opensesame"}))
    with pytest.raises(SemdbError, match=r"begins like a raw log.*--window"):
        SequenceModel().read("a.log")
    assert len(SequenceModel().read("a.log", words=True)) == 20


def test_an_alert_on_a_count_shows_the_odd_line_and_not_the_first_of_its_kind(model):
    order, beat, rng = ["INFO took an order", "INFO was paid"], ["INFO heartbeat ok"], Random(0)
    parts = [rng.sample([order] * (2 + at % 3) + [beat] * (6 - at % 3 * 2), 8 - at % 3) for at in range(300)]
    write("old.log", stamped([line for window in parts for part in window for line in part]))
    semdb("learn", "old.log", "--window", "10", "-o", "orders.semdb")
    write("new.log", stamped([*order * 2, *beat, order[0], *order, *beat * 2], 9000))
    [row] = alerts("orders.semdb", "new.log")
    assert ("as often as" in row["reason"], row["source_line"]) == (True, "new.log:7")
