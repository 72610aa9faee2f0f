"""Measure the stream detector: on labelled series, on NAB, its forecasts, and its speed.

    python benchmarks/streams.py NAB_FOLDER [--families FOLDER] [--donut FOLDER] [--telemetry FOLDER]
        [--m4 FOLDER] [--ablation]
    python benchmarks/streams.py NAB_FOLDER --speed [--peer-python PYTHON]

NAB_FOLDER holds the category folders and windows.json. The families' folder has index.csv, with family, name and
score_from, and family/name.csv with an optional timestamp, the values and a label. M4's has Hourly-train.csv and
Hourly-test.csv. Donut's is the sample_data of NetManAIOps/donut, and the telemetry's is data/SMAP_MSL of
imperial-qore/TranAD.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nab_score import Floats, alarm_effects, scores_at
from tabulate import tabulate

from semdb.streams import Detector, Reading
from semdb.streams.detector import PARTS
from semdb.tabular.sources import read_sheet
from semdb.tabular.times import TimeReader

TAXI = "realKnownCause/nyc_taxi.csv"


class Series(NamedTuple):
    rows: list[Any]
    times: list[float | None]
    truth: Any  # NAB's windows, or the labels of the rows that are scored

    def readings(self, **options: Any) -> list[Reading]:
        step = Detector(**options).step
        return [step(row, when) for row, when in zip(self.rows, self.times, strict=True)]


def read_series(path: Path) -> tuple[list[Any], list[Any], list[str]]:
    with path.open(encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    stamps, labels = ([record.pop(name, "") for record in records] for name in ("timestamp", "label"))
    rows = [{name: float(cell) if cell else None for name, cell in record.items()} for record in records]
    times = TimeReader(day_first=False)(stamps).tolist() if stamps[0] else [None] * len(rows)
    return [row["value"] for row in rows] if len(rows[0]) == 1 else rows, times, labels


def read_nab(folder: Path) -> dict[str, Series]:
    labels = json.loads((folder / "windows.json").read_text(encoding="utf-8"))
    return {name: Series(*read_series(folder / name)[:2], labels[name]) for name in sorted(labels)}


def read_families(folder: Path) -> dict[str, list[Series]]:
    families = defaultdict(list)
    with (folder / "index.csv").open(encoding="utf-8") as file:
        for entry in csv.DictReader(file):
            rows, times, labels = read_series(folder / entry["family"] / f"{entry['name']}.csv")
            families[entry["family"]].append(Series(rows, times, np.array(labels[int(entry["score_from"]) :], int)))
    return families


def nab_scores(nab: dict[str, Series], **options: Any) -> list[float]:
    """Of the alarms, for each profile."""
    effects = []
    for series in nab.values():
        alarms = np.array([reading.alarm for reading in series.readings(**options)], float)
        effects.append(alarm_effects(np.array(series.times).astype("datetime64[s]"), alarms, series.truth))
    return scores_at(np.concatenate(effects), sum(len(series.truth) for series in nab.values()), 0.5)


def average_precision(labels: Floats, scores: Floats) -> float:
    order = np.argsort(-scores, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)  # tied rows are taken together
    hits = np.cumsum(labels[order])[ends]
    return float(np.diff(hits, prepend=0) @ (hits / (ends + 1)) / hits[-1])


def family_scores(family: list[Series], **options: Any) -> list[float]:
    """Ranking, and F1 of events: labelled rows up to 10 apart, hit by an alarm from 2 rows before to 10 after."""
    rankings, hits, events, false = [], 0, 0, 0
    for series in family:
        scores, alarms = np.array([reading[:2] for reading in series.readings(**options)[-len(series.truth) :]]).T
        labelled, alarms = np.flatnonzero(series.truth), np.flatnonzero(alarms)
        is_justified = np.zeros(len(alarms), bool)
        for event in np.split(labelled, np.flatnonzero(np.diff(labelled) > 11) + 1) if len(labelled) else []:
            is_justified |= (is_near := (alarms >= event[0] - 2) & (alarms <= event[-1] + 10))
            hits, events = hits + is_near.any(), events + 1
        false += np.count_nonzero(~is_justified)
        rankings += [average_precision(series.truth, scores)] if len(labelled) else []
    return [float(np.mean(rankings)), 2 * hits / (hits + false + events)]


def all_scores(nab: dict[str, Series], families: dict[str, list[Series]], **options: Any) -> dict[str, list[float]]:
    return {name: family_scores(each, **options) for name, each in families.items()} | {
        "NAB": [score / 100 for score in nab_scores(nab, **options)]
    }


def print_scores(found: dict[str, dict[str, list[float]]]) -> None:
    rows = []
    for name, scores in found.items():
        means = [np.mean(families, axis=0)] if (families := [x for key, x in scores.items() if key != "NAB"]) else []
        rows.append([name, *(" / ".join(f"{x:.3f}" for x in each) for each in [*scores.values(), *means])])
    print("ranking / F1; for NAB, standard / few false alarms / few misses")
    print(tabulate(rows, ["", *next(iter(found.values())), "mean"]))


def seasonal_series(kind: int, seed: int) -> Series:
    """A trend with one cycle, with three, or with two that also scale the noise. Up to 1% of the rows are spikes."""
    random = np.random.default_rng([kind, seed])
    rows = np.arange([1500, 1700, 4000][kind])
    age, turns = rows / len(rows), 2 * np.pi * rows
    if kind == 0:
        values = random.uniform(1, 6) * np.sin(turns / random.choice([24, 12, 50, 100]) + random.uniform(0, 6))
        values += 10 * age * random.uniform(-1, 1)
        sigma = np.full(len(rows), random.uniform(0.1, 0.8))
    elif kind == 1:
        values = sum(random.uniform(1, 5) * np.sin(turns / period) for period in (12, 24, 168))
        values += 30 * age * random.uniform(-1, 1)
        sigma = np.full(len(rows), random.uniform(0.1, 0.7))
    else:
        values = (10 + age * random.uniform(0, 8)) * (1 + 0.5 * np.sin(turns / 288)) * (1 + 0.1 * np.sin(turns / 2016))
        sigma = random.uniform(0.01, 0.04) * values
    values += sigma * random.normal(size=len(rows))
    spikes = random.choice(rows[20:], int(len(rows) * random.uniform(0.002, 0.01)), replace=False)
    signs = random.choice([-1, 1], len(spikes))
    values[spikes] += sigma[spikes] * signs * random.uniform(6, random.choice([10, 25]), len(spikes))
    times = 1.42e9 + rows * [3600, 3600, 300][kind]
    return Series(values.tolist(), times.tolist(), np.isin(rows, spikes)[100:].astype(int))


def report_repeated_spikes(donut: Path | None) -> None:
    """The seeds are not those with which the detector was tuned."""
    for kind, name in enumerate(["one cycle", "three cycles", "noise that follows the cycle"]):
        _, f1 = family_scores([seasonal_series(kind, seed) for seed in range(100, 120)])
        print(f"repeated spikes, {name}: F1 {f1:.3f}")
    if donut:
        tables = [np.loadtxt(path, delimiter=",", skiprows=1) for path in donut.glob("*.csv") if path.stat().st_size]
        _, f1 = family_scores([Series(each[:, 1].tolist(), each[:, 0].tolist(), each[:, 2]) for each in tables])
        print(f"donut's {len(tables)} service metrics: F1 {f1:.3f}")


def report_telemetry(folder: Path) -> None:
    """NASA's spacecraft telemetry. No setting was chosen with it. A channel's other columns are commands."""
    spans = defaultdict(list)
    with (folder / "labeled_anomalies.csv").open(encoding="utf-8") as file:
        for entry in csv.DictReader(file):
            spans[entry["chan_id"]] += json.loads(entry["anomaly_sequences"])
    channels = []
    for name, own in spans.items():
        values = np.load(folder / "test" / f"{name}.npy")[:, 0]
        labels = np.zeros(len(values), int)
        for first, last in own:
            labels[first : last + 1] = 1
        channels.append(Series(values.tolist(), [None] * len(values), labels[100:]))
    ranking, f1 = family_scores(channels)
    print(f"{len(channels)} channels of telemetry: ranking {ranking:.3f}, F1 {f1:.3f}")


def report_noise() -> None:
    random = np.random.default_rng(100)
    for rows, streams in ((300, 200), (20_000, 3)):
        noises = [Series(random.normal(size=rows).tolist(), [None] * rows, None) for _ in range(streams)]
        alarms = sum(reading.alarm for series in noises for reading in series.readings())
        print(f"noise, streams of {rows:,} rows: {1e4 * alarms / streams / (rows - 100):.1f} alarms in 10,000 scored")


def report_forecasts(nab: dict[str, Series]) -> None:
    errors, covered = {}, []
    for name, series in nab.items():
        if name.startswith("real"):
            readings, values = series.readings()[:-1], np.array(series.rows)
            errors[name] = np.abs([values[1:] - [reading.forecast for reading in readings], np.diff(values)])
            low, high = np.array([reading.forecast_ranges[0] for reading in readings]).T
            covered.append(np.mean((low <= values[1:]) & (values[1:] <= high)))
    ours, repeating = errors[TAXI][:, -5000:].mean(axis=1)
    print(f"nyc_taxi's last 5,000 rows, mean absolute error: {ours:.0f}; repeating the last value: {repeating:.0f}")
    wins = sum(ours.mean() < repeating.mean() for ours, repeating in errors.values())
    print(f"beats repeating on {wins} of {len(errors)} real series")
    print(f"the 80% interval covers {np.mean(covered):.1%}, from {min(covered):.1%} to {max(covered):.1%}")


def report_m4(folder: Path) -> None:
    def read(part: str) -> list[Floats]:
        rows = read_sheet(folder / f"Hourly-{part}.csv")
        return [np.array([float(cell) for cell in row[1:] if cell]) for row in rows]

    found = []
    for past, future in zip(read("train"), read("test"), strict=True):
        last = Series(past.tolist(), [None] * len(past), None).readings(steps=len(future))[-1]
        low, high = np.array(last.forecast_ranges).T
        errors = np.abs([last.forecasts - future, np.resize(past[-24:], len(future)) - future]).mean(axis=1)
        found.append([*errors / np.abs(past[24:] - past[:-24]).mean(), np.mean((low <= future) & (future <= high))])
    print("M4 hourly: MASE {:.3f}, seasonal naive {:.3f}; the 80% interval covers {:.1%}".format(*np.mean(found, 0)))


def orderly_stream(seed: int, rows: int, faults: range) -> Floats:
    """Hop at random along the arrows between 8 noisy levels, and at each fault where no arrow leads."""
    random = np.random.default_rng(seed)
    levels, states = random.permutation(8), [0]
    for row in range(1, rows):
        states.append((states[-1] + random.choice([3, 4, 5, 6] if row in faults else [1, 2])) % 8)
    return levels[states] + random.normal(0, 0.05, rows)


def report_order_faults() -> None:
    """NAB's anomalies are nearly all of size. These are of order alone."""
    rows, faults, seeds = 6000, range(2000, 6000, 1000), range(100, 120)
    for without in ([], ["memory"]):
        caught = false = 0
        for seed in seeds:
            detector = Detector(without=without)
            values = orderly_stream(seed, rows, faults).tolist()
            alarms = {row for row, value in enumerate(values) if detector.step(value).alarm and row > 1000}
            caught, false = caught + len(alarms & set(faults)), false + len(alarms - set(faults))
        name = "without the memory" if without else "with the memory"
        print(f"faults of order, {name}: {caught} of {len(faults) * len(seeds)} caught, {false} false alarms")


def parting_columns(seed: int) -> list[Any]:
    """Two columns that move together until row 2000, and then each in its own usual way."""
    first, other, noise = np.random.default_rng(seed).normal(size=(3, 2040))
    second = np.r_[first[:2000], other[2000:]] + 0.05 * noise
    return [{"a": a, "b": b} for a, b in zip(first.tolist(), second.tolist(), strict=True)]


def frozen_sensor(seed: int) -> list[Any]:
    """Noise that stays at an ordinary value from row 2000."""
    return [*np.random.default_rng(seed).normal(size=2000).tolist(), *[0.1] * 40]


def report_faults_of_one_part() -> None:
    for part, stream in (("agreement", parting_columns), ("stuck", frozen_sensor)):
        for without in ([], [part]):
            runs = (Series(stream(seed), [None] * 2040, None).readings(without=without) for seed in range(100, 120))
            caught = sum(any(reading.alarm for reading in readings[2000:]) for readings in runs)
            print(
                f"{stream.__name__.replace('_', ' ')}, {'without' if without else 'with'} {part}: {caught} of 20 caught"
            )


def timed(command: list[str]) -> tuple[float, float]:
    """Return the least CPU and wall seconds of three runs of a whole process."""
    runs = []
    for _ in range(3):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append((sum(after[:2]) - sum(before[:2]), time.perf_counter() - start))
    return min(cpu for cpu, _ in runs), min(wall for _, wall in runs)


def report_speed(folder: Path, peer_python: str | None) -> None:
    def rows_in(*paths: Path) -> int:
        return sum(len(path.read_bytes().splitlines()) - 1 for path in paths)

    watch, taxi = [sys.executable, "-m", "semdb", "watch"], folder / TAXI
    rate = rows_in(taxi) / timed([*watch, str(taxi)])[0]
    print(f"nyc_taxi, whole process, CPU time: {rate:,.0f} rows/s")
    if peer_python:
        peer = [peer_python, "-P", str(Path(__file__).with_name("streams_peer.py")), str(taxi)]
        rates = map(float, subprocess.run(peer, check=True, capture_output=True, text=True).stdout.split())
        for job, peer_rate in zip(["raw anomaly", "likelihood and forecast"], rates, strict=True):
            print(f"htm.core's loop, {job}: {peer_rate:,.0f} rows/s; semdb is {rate / peer_rate:.1f} times that")
    rows = rows_in(*folder.rglob("*.csv"))
    with tempfile.TemporaryDirectory() as results:
        for jobs in ("1", "2"):
            cpu, wall = timed([*watch, str(folder), "-o", results, "--jobs", jobs])
            print(f"all series, --jobs {jobs}: {rows / wall:,.0f} rows/s by the clock, {cpu:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="NAB_FOLDER")
    parser.add_argument("--families", type=Path, metavar="FOLDER")
    parser.add_argument("--donut", type=Path, metavar="FOLDER")
    parser.add_argument("--telemetry", type=Path, metavar="FOLDER")
    parser.add_argument("--m4", type=Path, metavar="FOLDER")
    parser.add_argument("--ablation", action="store_true", help="also score with each part switched off")
    parser.add_argument("--speed", action="store_true", help="measure speed instead")
    parser.add_argument("--peer-python", help="with --speed, a Python that has htm.core")
    args = parser.parse_args()
    if args.speed:
        report_speed(args.folder, args.peer_python)
        return
    nab, families = read_nab(args.folder), read_families(args.families) if args.families else {}
    found = {"defaults": all_scores(nab, families)}
    found |= {f"without {part}": all_scores(nab, families, without=[part]) for part in PARTS if args.ablation}
    print_scores(found)
    report_repeated_spikes(args.donut)
    if args.telemetry:
        report_telemetry(args.telemetry)
    report_noise()
    report_forecasts(nab)
    if args.m4:
        report_m4(args.m4)
    if args.ablation:
        report_order_faults()
        report_faults_of_one_part()


if __name__ == "__main__":
    main()
