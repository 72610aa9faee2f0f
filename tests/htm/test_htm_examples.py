"""The examples run on their generated data, and show what they are there to show."""

import gzip
import re
import runpy
import sys
from datetime import datetime, timedelta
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


def test_missing_hours_do_not_shift_the_forecasts(run, tmp_path):
    times = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(500)]
    rows = [f"{time},{'' if row % 50 == 3 else time.hour}" for row, time in enumerate(times)]
    (tmp_path / "gaps.csv").write_text("\n".join(["time,kw", *rows]))
    one, five, last_week = numbers(r"RMSE (\S+)", run("power", "gaps.csv"))
    assert last_week == 0
    assert max(one, five) < 1.5


def test_the_option_that_an_error_suggests_is_there(run, tmp_path):
    times = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(340)]
    (tmp_path / "odd.csv").write_text("time,kw\n" + "".join(f"{time:%Y d%j h%H},{time.hour}\n" for time in times))
    with pytest.raises(SystemExit, match="--time-format"):
        run("power", "odd.csv")
    assert "last week's hour: RMSE 0.00" in run("power", "odd.csv", "--time-format", "%Y d%j h%H")


def test_a_damaged_file_of_digits_is_named(run, tmp_path):
    (tmp_path / "train-images.gz").write_bytes(gzip.compress(bytes(1000))[:-9])
    with pytest.raises(SystemExit, match="train-images"):
        run("digits", ".")


def test_sequences_are_learned_again_after_each_blow(run):
    assert numbers(r"(\d+)% in the end", run("sequences")) == [100, 100, 100]


def test_training_makes_a_pooler_tolerate_noise(run):
    untrained, _, trained = numbers(r"(\d+)% of columns", run("noise"))
    assert trained > 2 * untrained
