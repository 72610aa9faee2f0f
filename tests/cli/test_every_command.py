"""What docs/cli.md says holds for every command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb import SequenceModel
from semdb.cli import main


def semdb(line, given=None):
    return CliRunner().invoke(main, line, input=given, catch_exceptions=False)


def in_shell(line):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run(f"'{sys.executable}' -m semdb {line}", shell=True, env=buffered, capture_output=True)
    return done.returncode, done.stderr.decode()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("food.txt").write_text("boys eat cakes\ngirls eat pies\n")
    semdb("learn food.txt -o model.sw")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["--version", "run -e '|a>'", "score model.sw food.txt", "check food.txt"])
def test_a_full_disk_is_one_line(line):
    assert in_shell(f"{line} >/dev/full") == (1, "cannot write standard output: No space left on device\n")


def test_closed_streams_are_empty():
    assert in_shell("console <&- >&-") == (0, "")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("lern food.txt", 2, "did you mean 'learn'?"),
        ("model.sw", 2, "`semdb console model.sw` opens that file"),
        ("score model.sw model.sw", 1, "model.sw holds rules or a model"),
        ("evaluate model.sw model.sw", 1, "model.sw holds rules or a model"),
        ("convert food.txt food.sw", 1, "food.txt, read as .sw, holds no rules"),
        ("predict model.sw boys -o next.csv", 2, "-o is for the rows that --each, --sample or --format writes"),
        ("score model.sw food.txt -o food.txt", 2, "would overwrite"),
        ("predict model --each food.txt -o model.sw", 2, "would overwrite"),
        ("convert model model.sw", 2, "would overwrite"),
        ("view model -o model.sw", 2, "would overwrite"),
    ],
)
def test_a_slip_is_named_and_changes_no_file(line, status, message):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    result = semdb(line)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.parametrize("line", ["score model.sw food.txt", "predict model.sw --each food.txt"])
def test_csv_goes_where_o_says(line):
    assert semdb(f"{line} -o out.csv").stdout == ""
    assert Path("out.csv").read_text() == semdb(line).stdout == semdb(f"{line} -o -").stdout != ""


def test_into_saves_the_file_that_it_opened():
    semdb("learn - --into model", given="cats eat fish")
    assert not Path("model").exists()
    assert "fish" in SequenceModel.load("model.sw").vocabulary


def test_a_snapshot_goes_through_a_pipe():
    snapshot = semdb("convert family.sw - --to semdb").stdout_bytes
    assert semdb("convert - - --from semdb --to sw", snapshot).stdout == semdb("convert family.sw - --to sw").stdout
    assert semdb("run -", snapshot).stderr.startswith("standard input is not text")


def test_an_example_is_found_by_its_path_in_a_clone():
    assert "0.75 two, 0.25 one" in semdb("learn sw-examples/number-sequences.txt").stdout
