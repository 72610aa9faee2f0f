"""Time reading and learning an event log, beside pandas only putting it into lists.

python benchmarks/event_logs.py [--rows 1000000]

Times are the best of three, in CPU time, after imports.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from semdb import SequenceModel
from semdb.sequences.reading import read_sequences

SPELLINGS = {"ISO": "%Y-%m-%d %H:%M:%S", "with zones": "%Y-%m-%dT%H:%M:%S.%f+01:00", "day first": "%d/%m/%Y %H:%M:%S"}


def made_log(rows: int) -> pd.DataFrame:
    """Interleaved cases of about ten events, each mostly following from the one before."""
    draw = np.random.default_rng(0)
    cases = np.sort(draw.integers(rows // 10, size=rows))
    seconds = cases * 300 + draw.integers(1, 5000, rows).cumsum() % 50_000
    seconds = seconds[np.lexsort((seconds, cases))]
    steps = draw.choice([1, 2, 5], rows, p=[0.8, 0.15, 0.05]).cumsum() % 30
    log = pd.DataFrame({"case": [f"order {n}" for n in cases], "activity": [f"step {n}" for n in steps]})
    log["timestamp"] = pd.to_datetime(1_700_000_000 + seconds, unit="s")
    return log.sort_values("timestamp", kind="stable")


def by_pandas(path: Path, spelling: str) -> list[list[str]]:
    log = pd.read_csv(path, parse_dates=["timestamp"], dayfirst=spelling.startswith("%d"))
    return log.sort_values("timestamp", kind="stable").groupby("case")["activity"].agg(list).tolist()


def by_semdb(path: Path, spelling: str) -> SequenceModel:
    model = SequenceModel()
    model.learn_many(read_sequences(path).batch)  # as `semdb learn` does
    model.predict(["step 1"])
    return model


def best(job, *arguments) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        job(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    log = made_log(parser.parse_args().rows)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for name, spelling in SPELLINGS.items():
            log.to_csv(path, index=False, date_format=spelling)
            if sorted(read_sequences(path).lines) != sorted(by_pandas(path, spelling)):
                raise SystemExit("semdb and pandas disagree")
            ours, theirs = best(by_semdb, path, spelling), best(by_pandas, path, spelling)
            print(f"{name}: semdb {ours:.2f} s, pandas {theirs:.2f} s; semdb takes {ours / theirs:.2f} times that")


if __name__ == "__main__":
    main()
