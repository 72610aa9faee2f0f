"""One mistyped time in a learned log harms no other case."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from semdb.sequences.reading import read_sequences

from .logs import HOUR, at, claims, cut, learned, log

CASES = claims(range(30)) | cut(claims([30]), 2)


def mistyped(years, row=41):
    frame = log(CASES)
    frame.loc[row, "timestamp"] += pd.DateOffset(years=years)
    return frame


@pytest.mark.parametrize("years", [-20, -1, 1, 180])
@pytest.mark.parametrize("row", [40, 41, 43])
def test_a_wrong_year_is_not_the_longest_wait(years, row):
    model = learned(mistyped(years, row))
    assert model.longest_wait() == 40 * HOUR
    for event in ("open claim", "read", "pay"):
        assert model.outlook([(event, at(9000))], now=at(9100)).overdue


@pytest.mark.parametrize("years", [1, 180])
def test_a_time_in_the_future_neither_ends_nor_expires_the_other_cases(years):
    kept = learned(mistyped(years), keep="10 weeks").learned.kept_cases
    assert set(kept.names) == {"10", *map(str, range(20, 31))}
    assert kept.is_open[kept.names.index("30")]


def test_a_log_that_thins_out_ends_with_its_last_event():
    kept = learned(log(claims([*range(30), 35])), keep="10 weeks").learned.kept_cases
    assert kept.names == ["25", "26", "27", "28", "29", "35"]


def test_long_waits_that_recur_are_kept():
    slow = {n: [("open claim", 168 * n), ("appeal", 168 * n + 9000)] for n in (40, 41, 42)}
    assert learned(log(CASES | slow)).longest_wait() == 9000 * HOUR


def hours_of_lines(path, **options):
    times = read_sequences(path, **options).timestamps
    return sorted(times[~np.isnan(times)] / HOUR)


@pytest.mark.parametrize(("start", "wrong"), [("11-10", "Jan  3"), ("01-10", "Dec  5"), ("12-31", "May  5")])
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_wrong_date_in_a_log_without_years_moves_no_other_line(tmp_path, start, wrong, repeats):
    first = datetime.fromisoformat(f"2025-{start}")
    stamps = [f"{first + timedelta(hours=hour):%b %d %H:%M:%S}" for hour in range(48)]
    stamps[10:10] = [f"{wrong} 00:30:00"] * repeats
    (raw := tmp_path / "a.log").write_text("".join(f"{stamp} host cron: job-1 ran\n" for stamp in stamps))
    (table := tmp_path / "a.csv").write_text("case,activity,timestamp\n" + "".join(f"A,ran,{x}\n" for x in stamps))
    for hours in (hours_of_lines(raw, session=r"job-\d+"), hours_of_lines(table)):
        right = [hour for hour in hours if hour % 1 == 0]
        assert [hour - right[0] for hour in right] == list(range(48))
