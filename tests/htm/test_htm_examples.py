"""The examples run on their generated data, and show what they are there to show."""

import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "sw-examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / f"htm_{name}.py"), run_name="__main__")
        assert (tmp_path / f"{name}.html").stat().st_size
        return capsys.readouterr().out

    return run


def numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


def test_training_helps_to_read_digits(run):
    untrained, trained = numbers(r"([\d.]+)%", run("digits"))
    assert trained > max(untrained, 90)


def test_power_is_forecast_better_than_by_last_week(run):
    one, five, last_week = numbers(r"RMSE (\S+)", run("power"))
    assert one < five < last_week


def test_a_file_that_is_too_short_is_refused(run, tmp_path):
    (tmp_path / "short.csv").write_text("time,kw\n2024-01-01 00:00,3\n")
    with pytest.raises(SystemExit, match="two weeks"):
        run("power", "short.csv")


def test_sequences_are_learned_again_after_each_blow(run):
    assert numbers(r"(\d+)% in the end", run("sequences")) == [100, 100, 100]


def test_training_makes_a_pooler_tolerate_noise(run):
    untrained, _, trained = numbers(r"(\d+)% of columns", run("noise"))
    assert trained > 2 * untrained
