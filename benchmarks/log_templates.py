"""Measure the templates of raw log lines on loghub's 16 samples: grouping accuracy and speed.

    python benchmarks/log_templates.py LOGHUB_FOLDER [--tuning-only] [--peer-python PYTHON]

LOGHUB_FOLDER is a checkout of logpai/loghub, and PYTHON has drain3. Settings are tuned on the first, third, fifth ...
sets only, so use --tuning-only while changing the reader. A line is right if its template has exactly the lines that
its true template has. Times are CPU times, the best of three. A second table has the speed on 100,000 generated lines
in each of several formats.
"""

import argparse
import csv
import json
import subprocess
import time
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import numpy as np
from tabulate import tabulate

from semdb.tabular.logs.lines import LogReader, LogSettings

PEER = r"""
import json, sys, time
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

MASKS = [r"\d{1,3}(\.\d{1,3}){3}", r"0x[0-9a-fA-F]+|[0-9a-fA-F]{8,}", r"[-+]?\d+"]
lines, masked = json.load(sys.stdin)
runs = []
for _ in range(3):
    config = TemplateMinerConfig()
    config.masking_instructions = [
        MaskingInstruction(f"(?<![A-Za-z0-9])(?:{mask})(?![A-Za-z0-9])", name)
        for mask, name in zip(MASKS, ["IP", "HEX", "NUM"]) if masked
    ]
    miner, start = TemplateMiner(config=config), time.process_time()
    groups = [miner.add_log_message(line)["cluster_id"] for line in lines]
    runs.append(time.process_time() - start)
print(json.dumps([groups, min(runs)]))
"""


def accuracy(found: list, truth: list[str]) -> float:
    ours, theirs, both = Counter(found), Counter(truth), Counter(zip(found, truth, strict=True))
    return sum(size for (one, other), size in both.items() if size == ours[one] == theirs[other]) / len(truth)


def run_semdb(lines: list[str]) -> tuple[list, float]:
    text, runs = "\n".join(lines), []
    for _ in range(3):
        start = time.process_time()
        events = LogReader(LogSettings(window="100")).read(text, "log")
        runs.append(time.process_time() - start)
    assert LogReader(LogSettings(window="100"), set(events.templates)).read(text, "log").templates == events.templates
    found = dict(zip(events.line_numbers, events.templates, strict=True))
    return [found.get(number, number) for number in range(1, len(lines) + 1)], min(runs)


def run_peer(python: str, lines: list[str], masked: bool) -> tuple[list, float]:
    done = subprocess.run(
        [python, "-c", PEER], input=json.dumps([lines, masked]), capture_output=True, text=True, check=True
    )
    return tuple(json.loads(done.stdout))


def compare(paths: list[Path], python: str | None) -> None:
    scores, seconds = [], []
    for path in paths:
        lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        with path.with_name(path.name + "_structured.csv").open(encoding="utf-8", newline="") as file:
            contents, truth = zip(*((row["Content"], row["EventId"]) for row in csv.DictReader(file)), strict=True)
        inputs = [(lines, False), (lines, True), (contents, True)] if python else []
        runs = [run_semdb(lines), *(run_peer(python, *each) for each in inputs)]
        scores.append([accuracy(groups, truth) for groups, _ in runs])
        seconds.append([taken for _, taken in runs])
    rows = [[path.parent.name, *row] for path, row in zip(paths, scores, strict=True)]
    parts = {"all": scores} | ({"tuning": scores[::2], "held out": scores[1::2]} if len(paths) == 16 else {})
    for name, part in parts.items():
        rows += [[f"{name}: mean", *np.mean(part, 0)], [f"{name}: worst", *np.min(part, 0)]]
    rows.append(["thousand lines a second", *(2 * len(paths) / np.sum(seconds, 0))])
    print(tabulate(rows, ["set", "semdb", "drain3, raw", "raw, masks", "Content, masks"], floatfmt=".3f"))


def generated(size: int) -> dict[str, list[str]]:
    """The lines of one service, in each format."""
    random, moment, formats = Random(0), datetime(2025, 3, 3), defaultdict(list)
    messages = ["accepted job-{} from 10.0.3.7", "job-{} locked table 7", "job-{} wrote 120 rows", "job-{} ended"]
    for row in range(size):
        moment += timedelta(milliseconds=random.randrange(100))
        stamp, message = moment.isoformat(timespec="milliseconds") + "Z", random.choice(messages).format(row // 4)
        level, status = random.choices([("info", 200), ("warn", 404), ("error", 500)], [18, 1, 1])[0]
        fields = {"time": stamp, "level": level, "msg": message}
        more = {
            "user": random.choice("ann bob cy dee eve fay gus hal ivy joe".split()),
            "http": {"status": status, "ms": random.random()},
            "trace": random.randbytes(16).hex(),
        }
        request = f'[{moment:%d/%b/%Y:%T} +0000] "GET /orders/{row} HTTP/1.1" {status} {row % 999}'
        formats["plain"].append(f"{stamp} {level.upper()} {message}")
        formats["JSON, 3 fields"].append(json.dumps(fields))
        formats["JSON, 7 fields"].append(json.dumps(fields | more))
        formats["key=value"].append(f'time={stamp} level={level} msg="{message}"')
        formats["container"].append(
            json.dumps({"log": f"{level.upper()} {message}\n", "stream": "stdout", "time": stamp})
        )
        formats["web access"].append(f'10.0.0.{row % 250} - - {request} "-" "curl/8.1"')
    return formats


def compare_formats() -> None:
    rows = [[name, len(lines) / run_semdb(lines)[1] / 1000] for name, lines in generated(100_000).items()]
    print(tabulate(rows, ["format", "thousand lines a second"], floatfmt=".0f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true")
    parser.add_argument("--peer-python")
    args = parser.parse_args()
    if not (paths := sorted(args.folder.glob("*/*_2k.log"))):
        parser.error(f"{args.folder} holds no */*_2k.log")
    compare(paths[:: 1 + args.tuning_only], args.peer_python)
    compare_formats()


if __name__ == "__main__":
    main()
