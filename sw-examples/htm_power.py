"""Forecast hourly power use one and five hours ahead, beside the same hour of last week."""

import argparse
from datetime import datetime, timedelta

import numpy as np
import plotly.graph_objects as go

from semdb import SemdbError
from semdb.htm import DateEncoder, Pipeline, RecordEncoder, ScalarEncoder
from semdb.tabular.numbers import is_number
from semdb.tabular.sources import read_sheet
from semdb.tabular.times import TimeReader

WEEK = 168
STEPS = (1, 5)


def generated(weeks=16):
    """A gym that opens for less of the weekend, and is busier on some days than on others."""
    chance = np.random.default_rng(0)
    times = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(weeks * WEEK)]
    is_open = np.array([9 <= time.hour < 17 if time.weekday() > 4 else 6 <= time.hour < 22 for time in times])
    load = [30 + 15 * (time.hour in (7, 8, 17, 18, 19)) for time in times] * chance.normal(1, 0.15, weeks * 7).repeat(
        24
    )
    return times, 6 + is_open * load + chance.normal(0, 1.5, len(times))


def read(path):
    """Take times and values from the first two columns. Rows with no number, such as further headings, are skipped."""
    sheet = read_sheet(path)
    rows = [row for row in sheet if len(row) > 1 and row[0] and is_number(row[1])]
    if len(rows) < 2 * WEEK:
        raise SemdbError(f"{path} needs two weeks of hourly rows, each a time and a number, but has {len(rows)}")
    cells = [row[0] for row in rows]
    seconds = TimeReader(whole_column=lambda: cells, fix="write the year first")(cells)
    if not (np.diff(seconds) >= 0).all() or np.median(np.diff(seconds)) != 3600:
        raise SemdbError(f"{path} must have a row for each hour, oldest first")
    number = sheet.numbers(1)
    return seconds.astype("datetime64[s]").tolist(), np.array([number(row[1]) for row in rows])


def forecast(times, power):
    """Return, for each way of forecasting, what had been forecast for each hour."""
    low, high = power[:WEEK].min(), power[:WEEK].max()  # later weeks may well go higher
    level = ScalarEncoder(low, high + (high - low or 1), size=100, clip=True)
    clock = DateEncoder(time_of_day=2, season=0, weekend=True)
    pipeline = Pipeline(RecordEncoder({"time": clock, "power": level}), steps=STEPS)
    made = [pipeline.compute({"time": t, "power": p}).predictions for t, p in zip(times, power, strict=True)]
    lines = {f"{steps} h ahead": [None] * steps + [each[steps] for each in made[:-steps]] for steps in STEPS}
    lines["last week's hour"] = [None] * WEEK + [*power[:-WEEK]]
    return {name: np.array(values, float) for name, values in lines.items()}


def errors(lines, power):
    """The root mean squared error of each forecast, after the first week."""
    return {name: np.sqrt(np.mean((values - power)[WEEK:] ** 2)) for name, values in lines.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a table of hourly times and values; by default, they are generated")
    path = parser.parse_args().file
    try:
        times, power = read(path) if path else generated()
    except SemdbError as error:
        raise SystemExit(str(error)) from None
    lines = forecast(times, power)
    for name, error in errors(lines, power).items():
        print(f"{name}: RMSE {error:.2f} after the first week")

    figure = go.Figure(go.Scatter(x=times, y=power, name="measured", line_color="black"))
    for name, values in lines.items():
        figure.add_scatter(x=times, y=values, name=name, line_width=1)
    figure.update_xaxes(range=[times[-WEEK], times[-1]], rangeslider_visible=True)
    figure.update_layout(title="Power use and its forecasts").write_html("power.html")
    print("wrote power.html")


if __name__ == "__main__":
    main()
