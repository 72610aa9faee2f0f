"""Measure alerts on raw logs, with default settings, on a checkout of logpai/loghub.

python benchmarks/log_alerts.py LOGHUB [NAME ...]

The first half of each 2,000-line sample is learned in windows of 10 lines, and the second half is scored:

- as it is, for the share of windows that are flagged. These are real logs, so some of that is deserved.
- with a failure planted in every fifth window: one line keeps its header, and gets a new message and, if it has a
  level, a high one. "Caught" is the share of those windows that are flagged now and were not before.

It is planted a second time with messages that have no word of failure, which gives "caught-plain".

BGL is labelled by its authors. Its windows with an alert are not learned, and the labels are cut from its lines.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

WINDOW = 10
FAILURES = [
    "data directory is corrupt, aborting",
    "cannot allocate memory for the worker pool",
    "certificate has expired, handshake failed",
    "no space left on device while writing the journal",
    "unhandled exception in the scheduler loop",
    "lost quorum, refusing all writes",
]
PLAIN_FAILURES = [
    "replica lags far behind its primary",
    "fan speed dropped to zero in chassis",
    "ledger totals drifted apart overnight",
    "nobody answers on the standby link",
    "queue keeps growing without any consumer",
    "clock jumped backwards by several hours",
]
HIGH = {"INFO": "ERROR", "Info": "Error", "notice": "error", "WARN": "ERROR", **dict.fromkeys("IDVW", "E")}


def windows(items: list) -> list[list]:
    return [items[at : at + WINDOW] for at in range(0, len(items), WINDOW)]


def planted(line: str, fields: dict[str, str], failure: str) -> str:
    message, level = fields["Content"], fields.get("Level", "")
    header = line[: line.rindex(message if message in line else message.split()[0])]
    if level in HIGH:
        old, new = (f" {level} ", f" {HIGH[level]} ") if len(level) == 1 else (level, HIGH[level])
        header = header.replace(old, new, 1)
    return header + failure


def measure(loghub: Path, name: str, seed: int = 0) -> dict[str, float]:
    lines = (loghub / name / f"{name}_2k.log").read_text(encoding="utf-8", errors="replace").splitlines()
    with (loghub / name / f"{name}_2k.log_structured.csv").open(encoding="utf-8") as file:
        fields = list(csv.DictReader(file))
    alerts = [row.get("Label", "-") != "-" for row in fields]
    if "Label" in fields[0]:
        lines = [line.split(" ", 1)[1] for line in lines]
    half, rng = len(lines) // 2, Random(seed)
    faulty = [any(window) for window in windows(alerts)]
    normal = [line for window, bad in zip(windows(lines[:half]), faulty, strict=False) if not bad for line in window]
    chosen = range(2, half // WINDOW, 5)

    def with_failures(failures: list[str]) -> list[str]:
        changed = lines[half:]
        for window in chosen:
            at = window * WINDOW + rng.randrange(WINDOW)
            changed[at] = planted(changed[at], fields[half + at], rng.choice(failures))
        return changed

    with tempfile.TemporaryDirectory() as folder:

        def run(command: str, text: list[str]) -> str:
            Path(folder, "in.log").write_text("\n".join(text) + "\n", encoding="utf-8")
            words = [sys.executable, "-m", "semdb", *command.split()]
            return subprocess.run(words, cwd=folder, text=True, capture_output=True, check=True).stdout

        def flags(text: list[str]) -> list[bool]:
            rows = [json.loads(row) for row in run("score m.semdb in.log --format jsonl", text).splitlines()]
            return [row["unusual"] in (True, "yes") for row in rows]

        run(f"learn in.log --window {WINDOW} -o m.semdb", normal)
        before = flags(lines[half:])
        after = {"caught": flags(with_failures(FAILURES)), "caught-plain": flags(with_failures(PLAIN_FAILURES))}
    calm, truth = [window for window in chosen if not before[window]], faulty[half // WINDOW :]
    figures = {"flagged": sum(before) / len(before)}
    figures |= {key: sum(flagged[window] for window in calm) / max(len(calm), 1) for key, flagged in after.items()}
    if any(truth):
        hits = sum(flag and bad for flag, bad in zip(before, truth, strict=True))
        figures |= {"precision": hits / max(sum(before), 1), "recall": hits / sum(truth)}
    return figures


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for sample in sys.argv[2:] or sorted(path.parent.name for path in folder.glob("*/*_2k.log")):
        print(f"{sample:12}", *(f"{key} {value:.2f} " for key, value in measure(folder, sample).items()), flush=True)
