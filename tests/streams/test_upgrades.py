"""What earlier releases stored goes on. Each release wrote the files in its own folder, from the rows made here."""

import csv
import math
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb import SemdbError
from semdb.cli import main
from semdb.streams import Detector

HERE = Path(__file__).parent
START = 1_700_000_000
HEADER = "timestamp,site,host,cpu,requests,mode\n"
OPTIONS = ["--key", "site", "--key", "host", "--value", "cpu", "--value", "requests", "--category", "mode"]
OPTIONS += ["--maintenance", str(START + 60 * 200), str(START + 60 * 220), "--alarms"]


def noise(row):
    return row * row * 7919 % 101 / 101


def lines(start, end):
    """Two hosts. One falls silent at minute 270, and the other has spikes at minutes 150, 297 and 450."""
    text = ""
    for minute in range(start, end):
        cpu = 50 + 9 * math.sin(minute * math.pi / 12) + noise(minute)
        for host in "a" if 270 <= minute < 330 else "ab":
            spike = {150: 100, 297: 10_000, 450: 1_000_000}.get(minute, 0) if host == "a" else 0
            text += f"{START + 60 * minute},x,{host},{cpu + spike:.2f},{7 * minute},{'pqr'[minute % 3]}\n"
    return text


def observation(row):
    """A column that hops among a few levels, one that is stuck and then spikes, and a label."""
    level = [3, 7, 1, 5, 0, 6, 2, 4][row % 8] + noise(row) / 10
    return {"hops": level, "load": 90 if row == 295 else 20 + noise(min(row, 280)), "mode": "pqr"[row % 3]}


def watch(text, *options):
    result = CliRunner().invoke(main, ["watch", "-", "-j", "1", *options], input=text, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def incidents(text):
    """The lines of `--alarms` as far as their scores, which differ among releases."""
    return [line.split(",")[:4] for line in text.splitlines()]


@pytest.mark.parametrize("start", [0, 290, 300])
def test_a_state_of_0_2_0_reports_what_an_unbroken_run_does(start, tmp_path):
    """It was saved after 300 minutes, in an incident and a silence, with its last line waiting for a line end."""
    state, results = (shutil.copy(HERE / "0.2.0" / name, tmp_path) for name in ("sites.state", "sites.csv"))
    for end in (400, 500):
        watch(HEADER + lines(start, end), *OPTIONS, "--state", state, "-o", results)
    unbroken = watch(HEADER + lines(0, 500), *OPTIONS)
    assert incidents(Path(results).read_text()) == incidents(unbroken)
    assert (unbroken.count(",silent,"), unbroken.count(",start,")) == (2, 4)


def test_a_detector_of_0_2_0_goes_on_as_an_unbroken_one_does():
    saved, unbroken = Detector.load(HERE / "0.2.0" / "three-columns.detector"), Detector(threshold=0.6, steps=2)
    unbroken.mark("normal", 350, 360)
    for row in range(300):
        unbroken.step(observation(row), row)
    for row in range(300, 600):
        found, wanted = (detector.step(observation(row), row) for detector in (saved, unbroken))
        assert (found.incident, found.reason) == (wanted.incident, wanted.reason)
        assert found.anomaly_score == pytest.approx(wanted.anomaly_score, abs=0.1)
        assert found.forecast == pytest.approx(wanted.forecast)


def counts(start, end, hosts="ab"):
    rows = [f"{START + 60 * row},{host},{row % 5},{row % 7}\n" for row in range(start, end) for host in hosts]
    return "timestamp,host,incident,cpu\n" + "".join(rows)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
@pytest.mark.parametrize("start", [0, 18, 20])
def test_a_state_that_began_with_0_1_0_scores_each_row_once(release, start, tmp_path):
    """0.1.0 scored 20 rows of each host. 0.2.0 then scored 2 more of one, and kept the other's detector as it was."""
    state, results = (shutil.copy(HERE / release / name, tmp_path) for name in ("counts.state", "counts.csv"))
    watch(counts(start, 30), "--key", "host", "--state", state, "-o", results)
    with Path(results).open() as file:
        found = sorted((row["timestamp"], row["host"], row["input_incident"]) for row in csv.DictReader(file))
    assert found == [(str(START + 60 * row), host, str(row % 5)) for row in range(30) for host in "ab"]


def test_a_state_of_a_later_release_is_refused():
    with pytest.raises(SemdbError, match="upgrade semdb"):
        Detector.from_state(Detector().to_state() | {"version": 99})


def wave(row):
    return 50 + 20 * math.sin(row * math.pi / 12) + noise(row)


def test_a_detector_of_0_2_0_is_surprised_from_its_first_row():
    """It was saved after 600 rows of the wave."""
    saved = Detector.load(HERE / "0.2.0" / "wave.detector")
    assert saved.step(wave(600) + 2.2).reason == "higher than expected"  # too little for the votes
