"""Keys that fall silent, and those that only seem to."""

import csv
import io
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb.cli import main

HEADER, START, YEAR = "host,timestamp,v\n", 1_700_000_000, 365 * 1440


def watch(rows, *options):
    text = HEADER + "".join(f"{key},{START + round(60 * minute)},1\n" for key, minute in rows)
    result = CliRunner().invoke(main, ["watch", "-", "--key", "host", "-j", "1", *options], input=text)
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def silences(rows, *options):
    found = watch(rows, "--alarms", *options)
    return [(row["host"], row["incident"]) for row in found if row["reason"] == "silent"]


def turns(start, end, **offsets):
    return [(key, minute + offset) for minute in range(start, end) for key, offset in offsets.items()]


@pytest.mark.parametrize("offset", [0, 0.5, -120, 120, -YEAR, YEAR])
def test_a_key_is_silent_only_when_its_rows_stop_however_far_its_clock_is_off(offset):
    rows = turns(0, 300, a=0, b=offset, c=0)
    assert silences(rows) == []
    assert silences(rows + turns(300, 340, a=0, c=0)) == [("b", "start")]
    assert silences(rows + turns(300, 340, a=0, b=offset)) == [("c", "start")]


@pytest.mark.parametrize("at", [0, 50, 200])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_mistaken_times_neither_silence_other_keys_nor_hide_their_silence(at, count, error):
    rows = turns(0, at, a=0, b=0) + turns(at, at + count, a=error, b=0) + turns(at + count, 400, a=0, b=0)
    assert "b" not in dict(silences(rows))
    assert silences(rows + turns(400, 440, a=0))[-1] == ("b", "start")


def test_a_frequent_key_shows_the_silence_of_a_rare_one_before_the_input_ends():
    rows = sorted(turns(0, 150, rare=0.05) + [("often", tick / 10) for tick in range(2000)], key=lambda row: row[1])
    rows += [("third", 200), ("often", 500)]
    assert silences(rows)[0] == ("rare", "start")


def test_a_backlog_silences_no_other_key():
    rows = turns(0, 200, a=0, b=0) + turns(200, 300, a=0) + turns(200, 300, b=0) + turns(300, 350, a=0, b=0)
    assert silences(rows) == [("b", "start"), ("b", "end")]


def test_of_series_that_stand_one_after_another_the_one_that_ends_early_is_silent():
    assert silences(turns(0, 300, a=0) + turns(0, 200, b=0) + turns(0, 300, c=0)) == [("b", "start")]


def test_maintenance_that_is_marked_later_puts_a_silence_off(tmp_path):
    state, mark = ("--state", str(tmp_path / "s")), ("--maintenance", str(START + 60 * 205), str(START + 60 * 300))
    assert silences(turns(0, 200, a=0, b=0), *state) == []
    assert silences(turns(200, 310, a=0), *state, *mark) == []
    assert silences(turns(310, 340, a=0), *state) == [("b", "start")]


def test_the_row_that_breaks_a_silence_has_its_start_and_the_next_its_end():
    found = watch(turns(0, 200, a=0) + turns(300, 303, a=0))[-4:]
    assert [(row["incident"], row["reason"]) for row in found] == [("", ""), ("start", "silent"), ("end", ""), ("", "")]


@settings(max_examples=20)
@given(st.integers(0, 999), st.lists(st.integers(300, 1000), min_size=1, max_size=4), st.integers(1, 50))
def test_neither_runs_nor_batches_change_the_silences(seed, cuts, batch):
    chance, rows = random.Random(seed), turns(0, 105, a=0, b=-90, c=200)
    for start in range(105, 420, 15):
        offsets = {key: offset for key, offset in rows[:3] if chance.random() < 0.6}
        rows += [(key, at + YEAR * (chance.random() < 0.003)) for key, at in turns(start, start + 15, **offsets)]
    whole, parts = watch(rows, "--alarms"), []
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr("semdb.streams.run.source._MOST_ROWS", batch)
        for end in [*sorted(cuts), len(rows)]:
            parts += watch(rows[:end], "--alarms", "--state", str(Path(folder, "s")))
    assert parts == whole


def test_a_restarted_watch_notices_that_no_new_row_comes_and_says_so_once(tmp_path):
    text = "timestamp,v\n" + "".join(f"{START * 1000 + 10 * row},{row % 2}\n" for row in range(200))
    options = ["watch", "-", "--alarms", "-f", "jsonl", "--state", str(tmp_path / "s")]
    assert CliRunner().invoke(main, options, input=text).stdout == ""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "semdb", *options], **pipes) as process:
        process.stdin.write(text)
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["reason"] == "silent"
        time.sleep(0.5)
        assert process.communicate()[0] == ""
    later = CliRunner().invoke(main, options, input=f"{text}{START * 1000 + 9000},0\n").stdout
    assert [json.loads(line)["incident"] for line in later.splitlines()] == ["end"]
