"""With --state, every row is scored exactly once."""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb.cli import main

HEADER = "timestamp,v\n"
START = 1_700_000_000


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watch(text, *options, name="in.csv", status=0):
    if name != "-":
        Path(name).write_bytes(text.encode())
    result = CliRunner().invoke(main, ["watch", name, "-j", "1", *options], input=text, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def resume(text, *options, **how):
    return watch(text, "--state", "s", "-o", "out.csv", *options, **how)


def column(name):
    with Path("out.csv").open() as file:
        return [row[name] for row in csv.DictReader(file)]


def minutes(start, end, shift=0):
    return "".join(f"{START + 60 * row + shift},{500 + row * 7919 % 13}\n" for row in range(start, end))


def stream(seed, clock, keys):
    """Rows with spikes, bad rows, bad and missing cells, repeated and late times, and a key that falls silent."""
    chance, lines, step = random.Random(seed), [], 0
    for row in range(900):
        key = keys[row % len(keys)] if keys else None
        step += row % max(len(keys), 1) == 0 and chance.random() > 0.05
        minute = step - (chance.randint(1, 9) if row > 20 and row % 50 == 0 else 0)
        moment = datetime(2024, 3, 1, 23) + timedelta(minutes=minute)
        stamp = {"unix": START + 60 * minute, "date": moment, "clock": f"{moment:%H:%M:%S}", None: None}[clock]
        value = chance.choices([f"{100 + row / 1000:.3f}", f"{900 + row}", "+Inf", "n/a", "1,2"], [200, 1, 1, 1, 1])[0]
        value = value if row > 20 else f"{100 + row / 1000:.3f}"
        if key != "é" or not 500 < row < 700:
            lines.append(",".join(str(cell) for cell in (stamp, key, value) if cell is not None) + "\n")
    return ",".join(["timestamp"] * bool(clock) + ["host"] * bool(keys) + ["v"]) + "\n", lines


CUT = st.tuples(st.integers(1, 830), st.sampled_from([0, 0, 1, 2, 10, 300, 900]), st.integers(0, 40), st.booleans())


@settings(max_examples=40)
@given(
    seed=st.integers(0, 99),
    clock=st.sampled_from(["unix", "date", "clock", None]),
    keys=st.sampled_from([(), ("a", "b", "é")]),
    cuts=st.lists(CUT, min_size=1, max_size=5),
    options=st.sampled_from([(), ("--alarms",), ("-f", "jsonl")]),
    crash=st.none() | st.floats(0, 1),
)
def test_however_a_stream_is_cut_the_output_is_that_of_one_run(seed, clock, keys, cuts, options, crash):
    header, lines = stream(seed, clock, keys)
    options += ("--key", "host") * bool(keys)
    with tempfile.TemporaryDirectory() as folder:
        state, output, file = (Path(folder, name) for name in ("s", "out", "in.csv"))
        saving, done = (*options, "--state", str(state), "-o", str(output)), 0
        for end, overlap, torn, is_piped in [*sorted(cuts), (len(lines), cuts[0][1], 0, False)]:
            start = max(done - overlap, 0) if clock else 0  # without times, only the same file can repeat rows
            text = header + "".join(lines[start:end]) + "".join(lines[end : end + 1])[:-1][:torn]
            name = "-" if is_piped and clock else str(file)
            if crash is not None and done and state.exists():  # the run was killed while writing, and saved nothing
                saved, size = state.read_bytes(), output.stat().st_size
                watch(text, *saving, name=name)
                state.write_bytes(saved)
                written = output.read_bytes()
                output.write_bytes(written[: size + int(crash * (len(written) - size))])
            watch(text, *saving, name=name)
            done = end
        assert output.read_text().splitlines() == watch(header + "".join(lines), *options).stdout.splitlines()


@pytest.mark.parametrize("name", ["in.csv", "-"])
@pytest.mark.parametrize("size", [1, 3])
def test_files_with_no_final_line_end_lose_no_row(name, size):
    for start in range(0, 12, size):
        assert "waits" in resume(HEADER + minutes(start, start + size)[:-1], name=name).stderr
    resume(HEADER + minutes(12, 13), name=name)
    assert Path("out.csv").read_text() == watch(HEADER + minutes(0, 13)).stdout


def test_without_times_a_waiting_row_is_kept_though_the_next_file_begins_alike():
    resume("v\n1\n0", name="monday.csv")
    resume("v\n0\n2\n", name="tuesday.csv")
    assert column("value") == ["1", "0", "0", "2"]


def test_without_times_a_shorter_file_is_not_taken_for_a_repeat():
    resume("v\n0\n1\n2\n3\n")
    assert "shorter or differs" in resume("v\n0\n8\n", status=1).stderr
    resume("v\n7\n8\n")
    assert column("value") == list("012378")


@pytest.mark.parametrize("name", ["in.csv", "-"])
def test_torn_json_lines_wait(name):
    text = "".join(f'{{"timestamp": {START + row}, "value": {row}}}\n' for row in range(9))
    resume(text[:-9], name=name)
    resume(text[:-1], name=name)
    assert column("value") == list("012345678")


def test_an_export_with_a_revised_last_row_or_a_shifted_grid_is_matched_by_time():
    resume(HEADER + minutes(0, 1499) + f"{START + 60 * 1499},7\n")
    assert "1 of them by time alone" in resume(HEADER + minutes(60, 1560)).stderr
    resume(HEADER + minutes(120, 1620, shift=17))
    assert len(column("value")) == 1621


def test_a_row_that_reaches_an_export_late_is_scored():
    resume(HEADER + minutes(0, 90) + minutes(91, 100))
    resume(HEADER + minutes(50, 110))
    resume(HEADER + minutes(60, 120))
    assert sorted(map(int, column("timestamp"))) == [START + 60 * row for row in range(120)]


def test_exports_of_one_series_after_another_raise_no_silence():
    def export(start, end):
        return "host," + HEADER + "".join(f"{key},{line}\n" for key in "abc" for line in minutes(start, end).split())

    for start in (0, 100, 200):
        assert "silent" not in resume(export(start, start + 400), "--key", "host").stderr
    assert len(column("value")) == 3 * 600


def test_a_few_forgotten_rows_of_one_key_are_passed_over_if_another_key_shows_an_overlap():
    def rows(key, start, end):
        return "".join(f"{key},{line}\n" for line in minutes(start, end).split())

    resume("host," + HEADER + rows("a", 0, 300) + rows("b", 0, 300), "--key", "host")
    resume("host," + HEADER + rows("a", 5, 7) + rows("a", 300, 310) + rows("b", 5, 310), "--key", "host")
    assert len(column("value")) == 2 * 310


def test_equal_rows_of_one_day_are_told_apart_by_their_order():
    chance = random.Random(0)
    lines = [f"2024-03-01,{chance.randint(0, 3)}\n" for _ in range(900)]
    resume(HEADER + "".join(lines[:600]))
    resume(HEADER + "".join(lines[590:]), name="-")
    assert column("value") == [line[11] for line in lines]


@pytest.mark.parametrize(
    "stamps",
    [list(range(30)), [f"2024-10-27 02:{minute:02}" for minute in range(0, 60, 2)]],
    ids=["a counter", "the end of summer time"],
)
def test_a_clock_that_starts_again_brings_new_rows(stamps):
    for day in (100, 200):
        resume(HEADER + "".join(f"{stamp},{day + row}\n" for row, stamp in enumerate(stamps)))
    assert len(column("value")) == 60


def test_what_earlier_rows_settled_stays_settled():
    resume("date;v\n31/01/2024;1,5\n")
    resume("date;v\n01/02/2024;1.234\n")
    assert column("value") == ["1.5", "1234"]


@pytest.mark.parametrize("before", ["timestamp,cpu\n1,5\n2,6\n", "timestamp,mem,cpu\n1,,5\n2,,6\n"])
def test_columns_may_come_and_go(before):
    resume(before)
    resume("timestamp,mem,cpu\n3,70,7\n")
    resume("timestamp,mem\n4,80\n")
    assert (column("cpu"), column("mem")) == (["5", "6", "7", ""], ["", "", "70", "80"])
    assert all(column("forecast_cpu"))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_state_that_is_cut_short_is_refused_and_nothing_changes(share):
    resume(HEADER + minutes(0, 200))
    saved, results = Path("s").read_bytes(), Path("out.csv").read_bytes()
    Path("s").write_bytes(cut := saved[: int(share * len(saved))])
    assert "s is cut short" in resume(HEADER + minutes(0, 300), status=1).stderr
    assert (Path("s").read_bytes(), Path("out.csv").read_bytes()) == (cut, results)


def test_other_results_are_not_added_to():
    resume(HEADER + minutes(0, 9))
    kept = Path("out.csv").read_text()
    for options in (["--alarms"], ["-f", "jsonl"]):
        assert "other columns" in resume(HEADER + minutes(0, 19), *options, status=1).stderr
    assert Path("out.csv").read_text() == kept


def test_a_run_after_a_full_disk_mends_the_output():
    resource = pytest.importorskip("resource")
    resume(HEADER + minutes(0, 200))
    Path("in.csv").write_text(HEADER + minutes(0, 900))
    limit = Path("out.csv").stat().st_size + 5000
    full = subprocess.run(
        [sys.executable, "-m", "semdb", "watch", "in.csv", "--state", "s", "-o", "out.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, full.stderr) == (1, "cannot write out.csv: File too large\n")
    resume(HEADER + minutes(0, 900))
    assert Path("out.csv").read_text() == watch(HEADER + minutes(0, 900)).stdout


@pytest.mark.parametrize("start", [0, 140, 150])
def test_the_state_and_results_of_0_1_0_go_on(start):
    """They were made from the first 150 minutes of two hosts."""
    old = Path(__file__).with_name("0.1.0") / "hosts.csv"
    shutil.copy(old, "out.csv")
    shutil.copy(old.with_suffix(".state"), "s")
    for end in (200, 250):
        resume("host," + HEADER + "".join(f"{key},{line}\n" for line in minutes(start, end).split() for key in "ab"))
    assert column("timestamp") == [str(START + 60 * row) for row in range(250) for _ in "ab"]
    for before, now in zip(old.read_text().splitlines(), Path("out.csv").read_text().splitlines(), strict=False):
        assert now.startswith(before + ",")
