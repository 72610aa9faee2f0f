import csv
import io
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb import SequenceModel
from semdb.cli import main
from semdb.sequences.conformance import live

GOOD = ["accepted {} from 10.0.0.1", "{} locked table 3", "{} wrote 12 rows", "{} released its lock"]
UNLOCKED = [GOOD[0], *GOOD[2:]]


def semdb(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def flagged(*arguments):
    return {
        row["case"]: row["reason"]
        for row in csv.DictReader(io.StringIO(semdb("score", *arguments, "--only-unusual").stdout))
    }


def job(number, messages):
    return "".join(f"Mar  4 10:00:0{at} INFO {text.format(f'job-{number}')}\n" for at, text in enumerate(messages))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semdb("learn", "example-jobs.log", "--session", r"job-\d+", "--finished", "-o", "jobs.sw")
    Path("new.log").write_text(job(1, GOOD) + job(2, UNLOCKED) + job(3, GOOD[:2]))


@pytest.mark.parametrize("name", ["jobs.sw", "jobs.semdb"])
def test_a_model_keeps_its_templates_and_settings(name):
    SequenceModel.load("jobs.sw").save(name)
    reasons = flagged(name, "new.log")
    assert reasons.keys() == {"job-2", "job-3"}
    assert "'INFO wrote * rows' always comes after 'INFO locked table *'" in reasons["job-2"]
    assert flagged(name, "new.log", "--open").keys() == {"job-2"}


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\xa0")])
def test_other_line_ends_and_spaces_change_nothing(old, new):
    Path("other.log").write_bytes(Path("new.log").read_text().replace(old, new).encode())
    assert flagged("jobs.sw", "other.log") == flagged("jobs.sw", "new.log")


@pytest.mark.parametrize(("window", "case"), [("1m", "2025-03-04T10:00:00"), ("20", "lines 1-20")])
def test_windows(window, case):
    semdb("learn", "example-jobs.log", "--window", window, "-o", "windows.sw")
    Path("new.log").write_text(
        "".join(f"2025-03-04 10:00:00 ERROR {text}\n" for text in ("disk full", "giving up", "bye"))
    )
    assert "never seen: 'ERROR disk full'" in flagged("windows.sw", "new.log")[case]


def test_many_files_give_what_each_does():
    Path("more.log").write_text(job(4, UNLOCKED))
    both = flagged("jobs.sw", "new.log", "more.log", "--jobs", "2")
    assert both == flagged("jobs.sw", "new.log") | flagged("jobs.sw", "more.log")


def test_an_edited_rule_file_is_enforced():
    semdb("rules", "jobs.sw", "-o", "rules.sw")
    assert flagged("jobs.sw", "new.log", "--rules", "rules.sw") == flagged("jobs.sw", "new.log")
    with Path("rules.sw").open("a") as file:
        file.write("at-most |INFO wrote * rows> => |0>\nat-most |INFO rolled back> => |0>\n")
    assert "never occurs (has 1; your rule)" in flagged("jobs.sw", "new.log", "--rules", "rules.sw")["job-1"]
    hint = "never saw 'INFO rolled back'; did you mean 'WARN rolled back'"
    assert hint in semdb("score", "jobs.sw", "new.log", "--rules", "rules.sw").stderr


@contextmanager
def piped(*arguments):
    """Gives a function that writes to the command, and waits for one row."""
    command = [sys.executable, "-m", "semdb", *arguments, "-f", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def answer(data):
            process.stdin.write(data)
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield answer
        process.communicate()
    assert process.returncode == 0


def test_a_pipe_is_answered_while_it_is_open_and_stray_bytes_do_not_stop_it():
    with piped("score", "jobs.sw", "-", "--timeout", "2s") as answer:
        assert answer((job(1, UNLOCKED[:2]) + job(2, GOOD[:2])).encode())["case"] == "job-1"
        silent = answer(b"\0\0\xff\n")
        assert silent["case"] == "job-2"
        assert "always comes last" in silent["reason"]
        assert "locked table" in silent["text"]


def test_a_window_of_lines_ends_when_the_next_begins():
    semdb("learn", "example-jobs.log", "--window", "20", "-o", "windows.sw")
    lines = (Path(__file__).parents[2] / "sw-examples" / "example-jobs.log").read_bytes().splitlines(keepends=True)
    with piped("score", "windows.sw", "-") as answer:
        row = answer(b"".join(lines[:21]))
        assert (row["case"], row["reason"] or None) == ("lines 1-20", None)


def test_predictions_come_as_events_do():
    with piped("predict", "jobs.sw", "--each", "-") as answer:
        assert answer(job(1, GOOD[:1]).encode())["next"] == "INFO locked table *"
        assert answer(job(2, GOOD[:3]).encode())["next"] == "INFO released its lock"


def test_each_case_gets_one_verdict_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(live, "MOST_CASES", 5)
    scorer, names = SequenceModel.load("jobs.sw").live_scorer(timeout=1e9), []
    for number in range(30):
        names += [name for name, _ in scorer.add([(str(number), ("INFO accepted * from *", number, {}))])]
        assert len(scorer.followed.cases) <= 5
    names += [name for name, _ in scorer.close_all(finished=False)]
    assert names == list(map(str, range(30)))
    assert "25 cases could not be followed" in next(scorer.followed.notes())


def refused(*arguments, **options):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
    assert result.exit_code
    return result.stderr


def test_a_model_takes_no_lines_that_are_grouped_otherwise():
    saved = Path("jobs.sw").read_text()
    semdb("learn", "new.log", "--window", "3", "-o", "windows.sw")
    for arguments in (["new.log", "--window", "3"], ["windows.sw"]):
        assert r"were read with --session 'job-\d+'" in refused("learn", *arguments, "--into", "jobs.sw")
    assert Path("jobs.sw").read_text() == saved


@pytest.mark.parametrize("command", [["score", "jobs.sw", "new.log"], ["rules", "jobs.sw"]])
def test_the_output_never_replaces_the_rules(command):
    Path("mine.sw").write_text(rule := "at-most |*> => |9>\n")
    assert "would overwrite" in refused(*command, "--rules", "mine.sw", "-o", "mine.sw")
    assert Path("mine.sw").read_text() == rule


def test_a_log_that_was_learned_before_is_only_read():
    assert "Read 120 sequences" in semdb("learn", "example-jobs.log", "--into", "jobs.sw", "--finished").stderr


def test_the_piped_console_names_the_place_of_a_faulty_invariant_once():
    assert refused(input="load jobs.sw\nat-most |x> => |lots>\nrules\n").count("<stdin>") == 1


def test_a_live_scorer_takes_a_duration():
    assert SequenceModel.load("jobs.sw").live_scorer("5m").followed.timeout == 300


def test_what_was_learned_is_judged_whole_even_from_a_slow_pipe():
    command = [sys.executable, "-m", "semdb", "score", "jobs.sw", "-", "--learned"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        filler = "Mar  4 10:00:09 INFO " + "idle " * 200 + "\n"  # so much that the pipe would be followed live
        assert "has not learned" in process.communicate(job(2, UNLOCKED) + filler * 34_000)[1]


@pytest.mark.parametrize(
    ("parts", "windows"), [(([0, 2], [1, 3]), 2), (([0, 1], [2, 3]), 1), (([0, 1, 2], [1, 2, 3]), 1)]
)
def test_a_window_goes_on_in_the_next_file_but_not_in_another_machines(parts, windows):
    lines = job(1, GOOD).splitlines(keepends=True)
    for name, rows in zip("ab", parts, strict=True):
        Path(f"{name}.log").write_text("".join(lines[row] for row in rows))
    semdb("learn", "a.log", "b.log", "--window", "5m", "-o", "windows.sw")
    cases = SequenceModel.load("windows.sw").learned.cases
    assert (len(cases.names), cases.lengths.sum()) == (windows, 4)
