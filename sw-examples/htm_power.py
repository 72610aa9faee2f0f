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
HOUR = timedelta(hours=1)


def generated(weeks=16):
    """A gym that opens for less of the weekend, and is busier on some days than on others."""
    chance = np.random.default_rng(0)
    times = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(weeks * WEEK)]
    is_open = np.array([9 <= time.hour < 17 if time.weekday() > 4 else 6 <= time.hour < 22 for time in times])
    crowd = chance.normal(1, 0.15, weeks * 7).repeat(24)
    load = [30 + 15 * (time.hour in (7, 8, 17, 18, 19)) for time in times] * crowd
    return times, 6 + is_open * load + chance.normal(0, 1.5, len(times))


def read(path, time_format=None):
    """Take times and values from the first two columns. Rows with no number, such as headings or gaps, are skipped."""
    sheet = read_sheet(path)
    rows = [row for row in sheet if len(row) > 1 and row[0] and is_number(row[1])]
    if len(rows) < 2 * WEEK:
        raise SemdbError(f"{path} needs two weeks of hourly rows, each a time and a number, but has {len(rows)}")
    cells = [row[0] for row in rows]
    seconds = TimeReader(whole_column=lambda: cells, format=time_format, fix="say which with --time-format")(cells)
    if not (np.diff(seconds) >= 0).all() or np.median(np.diff(seconds)) != 3600:
        raise SemdbError(f"{path} must have a row for each hour, oldest first")
    number = sheet.numbers(1)
    return seconds.astype("datetime64[s]").tolist(), np.array([number(row[1]) for row in rows])


def forecast(times, power):
    """Return, for each way of forecasting, what had been forecast for each hour, or NaN if nothing had."""
    low, high = power[:WEEK].min(), power[:WEEK].max()  # later weeks may well go higher
    level = ScalarEncoder(low, high + (high - low or 1), size=100, clip=True)
    clock = DateEncoder(time_of_day=2, season=0, weekend=True)
    pipeline = Pipeline(RecordEncoder({"time": clock, "power": level}), steps=STEPS)
    made = {}
    for time, value in zip(times, power, strict=True):
        if time - HOUR not in made:  # a gap
            pipeline.reset()
        made[time] = pipeline.compute({"time": time, "power": value}).predictions
    lines = {f"{steps} h ahead": [made.get(time - steps * HOUR, {}).get(steps) for time in times] for steps in STEPS}
    measured = dict(zip(times, power, strict=True))
    lines["last week's hour"] = [measured.get(time - WEEK * HOUR) for time in times]
    return {name: np.array(values, float) for name, values in lines.items()}


def errors(lines, power):
    """The root mean squared error of each forecast, over the hours that have them all."""
    shared = ~np.isnan([*lines.values()]).any(axis=0)
    if not shared.any():
        raise SemdbError("too many hours are missing to compare the forecasts")
    return {name: np.sqrt(np.mean((values - power)[shared] ** 2)) for name, values in lines.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a table of hourly times and values; by default, they are generated")
    parser.add_argument("--time-format", metavar="FORMAT", help="how times are written, such as '%%d.%%m.%%Y %%H.%%M'")
    given = parser.parse_args()
    try:
        times, power = read(given.file, given.time_format) if given.file else generated()
        lines = forecast(times, power)
        scores = errors(lines, power)
    except SemdbError as error:
        raise SystemExit(str(error)) from None
    for name, error in scores.items():
        print(f"{name}: RMSE {error:.2f} after the first week")

    figure = go.Figure(go.Scatter(x=times, y=power, name="measured", line_color="black"))
    for name, values in lines.items():
        figure.add_scatter(x=times, y=values, name=name, line_width=1)
    figure.update_xaxes(range=[times[-WEEK], times[-1]], rangeslider_visible=True)
    figure.update_layout(title="Power use and its forecasts").write_html("power.html")
    print("wrote power.html")


if __name__ == "__main__":
    main()
