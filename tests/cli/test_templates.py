import csv
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import semdb
from semdb import SemdbError, SequenceModel
from semdb.cli import main
from semdb.console.session import Console

STEPS = ["job-{} began for tenant {} with password=opensesame", "job-{} ended with errno=5"]
MASK = r"tenant (\w+)|<never>"
TEMPLATES = ["INFO began for tenant * with password=*", "INFO ended with errno=5"]
JOBS = ("--session", r"job-\d+", "--finished")


def lines(jobs, start=datetime(2025, 3, 3), spelling="%F %T"):
    return [
        f"{start + timedelta(seconds=60 * job + 40 * at):{spelling}} INFO {step.format(job, ['ann', 'bo'][job % 2])}"
        for job in jobs
        for at, step in enumerate(STEPS)
    ]


def write(name, text):
    Path(name).write_text("".join(line + "\n" for line in text))


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output if fails else result.stdout


def listed(*arguments):
    return list(csv.reader(run("templates", *arguments, "--format", "csv").splitlines()))


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("app.log", lines(range(30)))


def test_a_log_is_listed_with_counts_and_examples_that_hold_no_secret():
    assert listed("app.log")[:3] == [
        ["count", "template", "example", "source_line"],
        ["30", "INFO ended with errno=*", "2025-03-03 00:00:40 INFO job-0 ended with errno=5", "app.log:2"],
        ["15", "INFO began for tenant ann with password=*", lines([0])[0].replace("opensesame", "*"), "app.log:1"],
    ]
    shown = run("templates", "app.log", "--mask", MASK)
    assert "sesame" not in shown
    assert "ann" not in shown


@pytest.mark.parametrize("model", ["m.sw", "m.semdb"])
def test_a_model_remembers_its_masks_and_kept_fields(model):
    run("learn", "app.log", "--session", r"job-\d+", "--mask", MASK, "--keep-field", "errno", "-o", model)
    assert listed(model) == [["learned", "template"], *(["30", template] for template in TEMPLATES)]
    write("new.log", [line.replace("ann", "cy").replace("=5", "=28") for line in lines([40])])
    assert [row[:3] for row in listed(model, "new.log", "new.log")[1:]] == [
        ["2", "30", TEMPLATES[0]],
        ["2", "0", "INFO ended with errno=28"],
        ["0", "30", TEMPLATES[1]],
    ]
    assert "cy" not in run("score", model, "new.log")
    run("learn", "new.log", "--into", model, "--mask", MASK)
    assert "--mask does not apply" in run("learn", "new.log", "--into", model, "--mask", "x", fails=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["app.log", "--mask", "("], "the mask '(' is not a regex"),
        (["app.log", "--mask", "a*"], "matches an empty text"),
        (["app.log", "--words"], "only a raw log has templates"),
        (["words.sw"], "has learned no raw log"),
    ],
)
def test_a_slip_is_named(arguments, cause):
    run("learn", "app.log", "--words", "-o", "words.sw")
    assert cause in run("templates", *arguments, fails=True)


def test_python_and_the_console_list_and_mask_as_the_command_does(capsys):
    model = SequenceModel()
    options = {"mask": MASK, "keep_field": "errno"}
    assert [row[1] for row in model.templates("app.log", **options).rows] == TEMPLATES
    model.learn_many(model.read("app.log", session=r"job-\d+", **options))
    console = Console(semdb.Database())
    console.respond(rf"learn app.log --session job-\d+ --mask '{MASK}' --keep-field=errno")
    assert SequenceModel.of(console.database).templates("app.log").rows == model.templates("app.log").rows
    assert all(template in console.respond("templates") for template in TEMPLATES)
    assert "app.log:2" in Console(semdb.Database()).respond("templates app.log --mask ann")
    assert "did you mean '--window'" in console.respond("templates app.log --mask ann --windw 5")
    with pytest.raises(SemdbError, match="did you mean 'mask'"):
        model.read("app.log", masks="x")


def test_every_method_takes_raw_lines():
    run("learn", "app.log", *JOBS, "--mask", MASK, "--keep-field", "errno", "-o", "m.sw")
    model, case = SequenceModel.load("m.sw"), lines([77])
    assert list(model.predict(case[:1], top=1)) == list(model.recall(case[0])) == TEMPLATES[1:]
    assert model.generate(case[:1], seed=0) == TEMPLATES
    assert model.ends(case) > 0.9
    assert model.explain(case[:1]).unknown == model.explain(TEMPLATES[:1]).unknown
    assert model.forecast_table([case[:1]]).rows == model.forecast_table([TEMPLATES[:1]]).rows
    expected = model.outlook([(TEMPLATES[0], case[0][:19])])
    assert model.outlook(case[:1]) == model.outlook([(case[0], case[0][:19])]) == expected
    assert model.outlook_many([case[:1]]) == [expected]
    assert model.evaluate([case]).model.top_1 == 1
    late = [case[0], case[1].replace("03-03", "03-05")]
    assert [verdict.unusual for verdict in model.score_many([case, late])] == [False, True]
    model.learn(case)
    assert model.templates().rows[0][0] == "31"
    model.forget(case)
    assert model.templates().rows[0][0] == "30"


def test_models_whose_lines_were_worded_in_two_ways_are_not_merged():
    shutil.copy(Path(__file__).with_name("raw-log-0.2.0.sw"), "old.sw")
    run("learn", "app.log", *JOBS, "-o", "new.sw")
    run("learn", "app.log", *JOBS, "--mask", "ann", "-o", "masked.sw")
    for files in (["old.sw", "new.sw"], ["new.sw", "old.sw"], ["old.sw", "app.log", *JOBS]):
        assert "0.2.0 worded templates otherwise" in run("learn", *files, "-o", "both.sw", fails=True)
    assert "another --mask" in run("learn", "new.sw", "masked.sw", "-o", "both.sw", fails=True)
    run("learn", "old.sw", "old.sw", "-o", "both.sw")
    assert SequenceModel.load("both.sw").known.is_first_edition


def test_a_model_of_the_last_release_keeps_its_templates_and_gains_no_secret():
    shutil.copy(Path(__file__).with_name("raw-log-0.2.0.sw"), "old.sw")
    write("new.log", ['2025-03-03 09:00:00 job-1 "GET /a HTTP/1.1" 200 5', "2025-03-03 09:00:01 job-1 token=sesame"])
    assert [row[:3] for row in listed("old.sw", "new.log")[1:3]] == [
        ["1", "2", '"GET /a HTTP/*" *'],
        ["1", "0", "token=*"],
    ]


@pytest.mark.parametrize("year", [2024, 2025])
@pytest.mark.parametrize("cases", [JOBS, ("--window", "8m")])
def test_files_without_years_are_one_log_across_february(year, cases):
    starts = [datetime(year, 2, 27, 23, 50, 30) + timedelta(days=day) for day in range(3)]
    nights = [
        lines(range(20 * n, 20 * n + 20), at - timedelta(minutes=20 * n), "%b %d %T") for n, at in enumerate(starts)
    ]
    whole, names = [line for night in nights for line in night], ["a.log", "b.log", "c.log", "d.log"]
    for name, day in zip(names, sorted({line[:6] for line in whole}), strict=True):  # rotated at midnight, within a job
        write(name, [line for line in whole if line.startswith(day)])
    write("whole.log", whole)
    run("learn", "whole.log", *cases, "-o", "whole.sw")
    run("learn", *names[::-1], *cases, "-o", "together.sw")
    for model in ("in-turn.sw", "then-all.sw"):
        run("learn", names[0], *cases, "-o", model)
    shutil.copy("in-turn.sw", "first.sw")
    run("learn", *names[1:], "--into", "then-all.sw", *cases)
    for name in names[1:]:
        run("learn", name, "--into", "in-turn.sw", *cases)
    expected = SequenceModel.load("whole.sw").learned.kept_cases
    assert SequenceModel.load("whole.sw").longest_wait() == 40
    for model in ("together.sw", "in-turn.sw", "then-all.sw"):
        found = SequenceModel.load(model).learned.kept_cases
        assert np.array_equal(found.timestamps, expected.timestamps, equal_nan=True)
        assert found.names == expected.names
    if cases == JOBS:
        assert ",yes," not in run("score", "first.sw", *names[1:3], names[0], names[3])
    run("learn", *names[:2], "--into", "in-turn.sw", "--forget")
    assert SequenceModel.load("in-turn.sw").learned.kept_cases.lengths.sum() == len(whole) // 2 + 1
