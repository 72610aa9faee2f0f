"""A stream's state of 0.2.0 resumes, though its cells are now read in another way."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from semdb.cli import main


def write(name, rows):
    """The states were saved after 10 rows of these."""
    if name == "days.csv":
        pd.DataFrame({"timestamp": [45292 + row / 4 for row in range(rows)], "v": range(rows)}).to_csv(
            name, index=False
        )
    else:
        times = pd.date_range("2024-01-01", periods=rows, freq="h")
        pd.DataFrame({"timestamp": times, "v": range(rows)}).to_parquet(name)


@pytest.mark.parametrize("name", ["days.csv", "times.parquet"])
def test_each_row_is_scored_once(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).with_name("0.2.0") / f"{name}.state", "state")
    for rows, new in ((10, []), (10, []), (12, ["10", "11"]), (12, [])):
        write(name, rows)
        result = CliRunner().invoke(main, ["watch", name, "--state", "state"])
        assert (result.exit_code, [line.split(",")[1] for line in result.stdout.splitlines()[1:]]) == (0, new)
