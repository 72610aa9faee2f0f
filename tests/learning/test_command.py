"""`semdb rules --about`, and `learn-rules` at the console."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import main
from semdb.console.session import Console

LOANS = str(Path(__file__).parents[2] / "sw-examples" / "example-loans.csv")
STAFF = LOANS.replace("loans.csv", "staff.sw")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_the_file_answers_and_passes_the_checker(run):
    shown = run("rules", STAFF, "--about", "lives-in", "--about", "inverse-lives-in", "-o", "rules.sw").stdout
    assert "clauses for lives-in" in shown
    assert "clauses for inverse-lives-in" in shown
    assert run("check", STAFF, "rules.sw").exit_code == 0
    assert "|Jarrow>" in run("run", STAFF, "rules.sw", "-e", "select[1,1] likely-lives-in |Ada Ames>").stdout


def test_clauses_come_as_data(run):
    first = json.loads(run("rules", LOANS, "--about", "late", "-f", "jsonl").stdout.splitlines()[0])
    assert (first["about"], first["gives"], first["support"]) == ("late", "|yes>", 93)


def test_a_target_is_defined_on_the_command_line(run):
    done = run("rules", LOANS, "-e", "is-new |*> #=> years-in-job |_self> < |2>", "--about", "is-new")
    assert "left out years-in-job, since is-new is derived from it" in done.stderr
    assert "late |?a> => |yes>" in done.stdout


@pytest.mark.parametrize("order", [slice(1, None), slice(None, 0, -1)], ids=["a measurement", "the target"])
def test_rows_are_numbered_if_the_first_column_is_no_key(run, order):
    rows = [",".join(line.split(",")[order]) for line in Path(LOANS).read_text().splitlines()]
    Path("keyless.csv").write_text("\n".join(rows))
    done = run("rules", "keyless.csv", "--about", "Late")
    assert "numbered the rows" in done.stderr
    assert "from 594 facts" in done.stdout
    assert "income |?a> <= |40000>" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LOANS, "--about", "lait"], "did you mean 'late'"),
        ([LOANS, "--without", "age"], "--about OP"),
        ([LOANS, "--about", "late", "--rate", "0.1"], "not for --about"),
        ([STAFF, "--about", "lives-in", "-o", STAFF], "example-staff.sw"),
        ([STAFF, "--about", "lives-in", "--separator", ";"], "separator"),
    ],
)
def test_a_mistake_is_named(run, arguments, message):
    done = run("rules", *arguments)
    assert done.exit_code
    assert message in done.stderr


def test_an_interrupt_changes_nothing(monkeypatch):
    def interrupted(items, *words):
        raise KeyboardInterrupt

    db = semdb.Database()
    db.load(LOANS)
    db.learn_rules("late")
    before = db.dump()
    monkeypatch.setattr("semdb.learning.rows.boosting.progress", interrupted)
    with pytest.raises(KeyboardInterrupt):
        db.learn_rules("late", top=1)
    assert db.dump() == before


def test_the_console_learns_explains_and_undoes():
    console = Console(semdb.Database())
    console.respond(f"load {LOANS}")
    assert console.respond("learn-rules late top 1 without home").startswith("1 clause for late")
    assert "home" not in console.respond("clauses evidence-late")
    assert "usage: learn-rules" in console.respond("learn-rules late top many")
    console.respond("undo")
    assert console.respond("likely-late |L1>") == "|>"
