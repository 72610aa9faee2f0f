"""Measure `semdb watch` on the Numenta Anomaly Benchmark: its scores, its forecasts and its speed.

    python benchmarks/streams.py NAB_FOLDER [--ablation] [--tuning-only] [--speed] [--peer-python PYTHON]

NAB_FOLDER holds the category folders and windows.json. Settings are tuned on the first, third, fifth ...
series only, so use --tuning-only while changing the detector.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from nab_score import PROFILES, Floats, alarm_effects, best_scores, scores_at
from tabulate import tabulate

from semdb.streams.detector import PARTS, Detector
from semdb.streams.settings import DEFAULT_THRESHOLD
from semdb.tabular.sources import open_sheet

TAXI = "realKnownCause/nyc_taxi.csv"


class Run(NamedTuple):
    effects: Floats
    windows: int
    errors: Floats  # of the forecast
    changes: Floats  # the errors of repeating the last value


def run_series(path: Path, windows: list[list[str]], without: list[str]) -> Run:
    with open_sheet(path) as table:
        seconds, number = table.times(0), table.numbers(1)
        times, values = np.array([(seconds(when), number(value)) for when, value in table]).T
    detector = Detector(without=without)
    readings = [detector.step(*row) for row in zip(values.tolist(), times.tolist(), strict=True)]
    scores, forecasts = np.array([(reading.anomaly_score, reading.forecast) for reading in readings]).T
    effects = alarm_effects(times.astype("datetime64[s]"), scores, windows)
    return Run(effects, len(windows), np.abs(forecasts[:-1] - values[1:]), np.abs(np.diff(values)))


def score_cells(runs: list[Run]) -> list[str]:
    effects, windows = np.concatenate([run.effects for run in runs]), sum(run.windows for run in runs)
    pairs = zip(best_scores(effects, windows).values(), scores_at(effects, windows, DEFAULT_THRESHOLD), strict=True)
    return [f"{best:.1f} ({default:.1f})" for (best, _), default in pairs]


def report_quality(folder: Path, ablation: bool, tuning_only: bool) -> None:
    labels = json.loads((folder / "windows.json").read_text(encoding="utf-8"))
    names = sorted(labels)
    groups = {"tuning": names[::2]} | ({} if tuning_only else {"held out": names[1::2], "all": names})
    chosen = groups.get("all", names[::2])
    table = []
    for without in [[], *([part] for part in PARTS if ablation)]:
        runs = {name: run_series(folder / name, labels[name], without) for name in chosen}
        for group, members in groups.items():
            table.append([", ".join(without) or "-", group, *score_cells([runs[name] for name in members])])
        if not without:
            report_forecasts(runs)
    print("NAB scores at the best threshold (and at the default)")
    print(tabulate(table, ["without", "series", *PROFILES]))


def report_forecasts(runs: dict[str, Run]) -> None:
    errors, changes = runs[TAXI].errors[-5000:].mean(), runs[TAXI].changes[-5000:].mean()
    print(f"nyc_taxi's last 5,000 rows, mean absolute error: {errors:.0f}; repeating the last value: {changes:.0f}")
    ratios = [run.errors.mean() / run.changes.mean() for name, run in runs.items() if name.startswith("real")]
    wins = sum(ratio < 1 for ratio in ratios)
    print(f"beats repeating on {wins} of {len(ratios)} real series; median error ratio {np.median(ratios):.2f}")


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
    parser.add_argument("--ablation", action="store_true", help="also score with each part switched off")
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out series unread")
    parser.add_argument("--speed", action="store_true", help="measure speed instead")
    parser.add_argument("--peer-python", help="with --speed, a Python that has htm.core")
    args = parser.parse_args()
    if args.speed:
        report_speed(args.folder, args.peer_python)
    else:
        report_quality(args.folder, args.ablation, args.tuning_only)
        if args.ablation:
            report_order_faults()


if __name__ == "__main__":
    main()
