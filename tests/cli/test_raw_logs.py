import csv
import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb import SequenceModel
from semdb.cli import main
from semdb.sequences.interface.silences import Silences

STEPS = ["accepted job-{}", "job-{} locked table 3", "job-{} wrote 12 rows", "job-{} released its lock"]
JOBS = ("--session", r"job-\d+", "--finished")


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def semdb(*arguments, fails=False):
    result = CliRunner().invoke(main, arguments)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def scores(*arguments):
    semdb("score", *arguments, "-o", "out.csv")
    return {row["case"]: row["unusual"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())}


def write(name, lines):
    Path(name).write_text("".join(line + "\n" for line in lines))


def jobs(count, start=datetime(2024, 5, 1, 9)):
    return [
        (start + timedelta(seconds=30 * job + 2 * place), step.format(job))
        for job in range(count)
        for place, step in enumerate(STEPS)
    ]


@pytest.mark.parametrize("model", ["m.sw", "m.semdb"])
def test_a_model_remembers_its_fields(model):
    write("old.log", [json.dumps({"a": str(time), "b": text, "zone": "east"}) for time, text in jobs(30)])
    semdb("learn", "old.log", *JOBS, "--keep-field", "zone", "-o", model)
    assert "accepted * zone=east" in SequenceModel.load(model).vocabulary
    assert set(scores(model, "old.log").values()) == {"no"}
    assert "--message-field does not apply" in semdb("score", model, "old.log", "--message-field", "zone", fails=True)


def test_a_model_without_an_edition_reads_lines_as_its_release_did():
    write("app.log", [f'1.2.3.4 - - [{time:%d/%b/%Y:%T}] "GET /a HTTP/1.1" 200 5' for time, _ in jobs(30)])
    semdb("learn", "app.log", "--window", "4", "-o", "m.sw")
    text = Path("m.sw").read_text().replace('" 200', '" *')
    write("m.sw", [line for line in text.splitlines() if "log-edition" not in line])
    semdb("learn", "app.log", "--into", "m.sw")
    assert SequenceModel.load("m.sw").vocabulary == ['"GET /a HTTP/*" *']


def test_a_log_that_was_rotated_within_a_second_keeps_every_line():
    write("a.log", [f"2025-03-03 04:15:{second} INFO served {at}" for at, second in enumerate([42, 43, 43])])
    write("b.log", [f"2025-03-03 04:15:{second} INFO served {at}" for at, second in enumerate([43, 43, 44], 3)])
    semdb("learn", "a.log", "b.log", "--window", "1h", "-o", "m.sw")
    for name, options, events in [("b.log", [], 6), ("a.log", ["--forget"], 3), ("b.log", ["--forget"], 0)]:
        semdb("learn", name, "--into", "m.sw", *options)
        assert SequenceModel.load("m.sw").learned.kept_cases.lengths.sum() == events


@pytest.mark.parametrize("names", [("a.log", "b.log"), ("b.log", "a.log")])
def test_a_log_without_years_that_was_rotated_after_new_year_is_one_log(names):
    lines = [f"{time:%b %d %T} web app[8]: {text}" for time, text in jobs(30, datetime(2024, 12, 31, 23, 55))]
    write("a.log", lines[:62])
    write("b.log", lines[62:])
    semdb("learn", *names, *JOBS, "-o", "m.sw")
    assert SequenceModel.load("m.sw").longest_wait() == 2
    assert list(scores("m.sw", *names).values()) == ["no"] * 30
    semdb("learn", "b.log", "--into", "m.sw", "--forget")
    assert SequenceModel.load("m.sw").learned.kept_cases.lengths.sum() == 62


def test_in_python_a_model_of_a_raw_log_takes_raw_lines():
    write("app.log", lines := [f"{time} INFO {text}" for time, text in jobs(60)])
    semdb("learn", "app.log", *JOBS, "-o", "m.sw")
    model = SequenceModel.load("m.sw")
    assert [verdict.unusual for verdict in model.score_many([lines[:4], "\n".join(lines[:4]), lines[1:4]])] == [0, 0, 1]
    assert "ERROR disk * is full" in model.score([*lines[:4], "2024-05-01 09:00:09 ERROR disk 3 is full"]).reason
    assert not model.score("\n".join(lines[:4])).unusual
    assert list(model.predict(lines[:2], top=1)) == ["INFO wrote * rows"]
    assert not model.score(model.vocabulary).unusual


def beats(minutes, start=datetime(2025, 3, 3), spelling="%F %T"):
    return [f"{start + timedelta(minutes=minute):{spelling}} INFO heartbeat ok" for minute in minutes]


def test_an_unusual_silence_has_a_row_for_each_window_and_a_usual_one_has_none():
    write("old.log", beats(range(0, 200, 2)))
    write("new.log", beats([300, 302, 306]))
    semdb("learn", "old.log", "--window", "1m", "-o", "m.sw")
    found = [(name[11:16], unusual) for name, unusual in scores("m.sw", "new.log").items()]
    silent = [(f"05:0{minute}", "yes") for minute in (3, 4, 5)]
    assert found == [("05:00", "no"), ("05:02", "no"), *silent, ("05:06", "no")]


def test_the_end_of_february_is_no_silence_in_a_log_without_years():
    write("old.log", beats(range(100), datetime(2025, 2, 20), "%b %d %T"))
    write("new.log", beats(range(4), datetime(2025, 2, 28, 23, 58), "%b %d %T"))
    semdb("learn", "old.log", "--window", "1m", "-o", "m.sw")
    assert list(scores("m.sw", "new.log").values()) == ["no"] * 4


def test_a_silence_on_29_february_is_flagged_in_a_log_without_years():
    write("old.log", beats(range(100), datetime(2024, 2, 20), "%b %d %T"))
    write("new.log", beats([0, 3], datetime(2024, 2, 29, 9), "%b %d %T"))
    semdb("learn", "old.log", "--window", "1m", "-o", "m.sw")
    assert list(scores("m.sw", "new.log").values()) == ["no", "yes", "yes", "no"]


def test_on_a_pipe_a_silence_is_flagged_by_the_clock():
    write("old.log", beats(range(100)))
    semdb("learn", "old.log", "--window", "1m", "-o", "m.sw")
    clock = iter([0, 100, 130, 140, 190]).__next__
    silences = Silences(SequenceModel.load("m.sw").learned.kept_cases, 60, clock)
    silences.hear("2025-03-04T00:00:00")
    assert [[name[11:16] for name, _ in silences.so_far()] for _ in range(4)] == [[], ["00:01"], [], ["00:02"]]
