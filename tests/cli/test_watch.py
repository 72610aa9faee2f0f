import csv
import io
import json
import math
import signal
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb.cli import main
from semdb.streams import watch

HEADER = "timestamp,value\n"
SPIKE = 500


def lines(count=600, phase=0, spelling="%Y-%m-%d %H:%M:%S"):
    times = (datetime(2024, 3, 1) + timedelta(hours=row) for row in range(count))
    values = (10 + math.sin((row + phase) * math.pi / 12) + 5 * (row == SPIKE) for row in range(count))
    return [f"{time:{spelling}},{value:.2f}\n" for time, value in zip(times, values, strict=True)]


LINES = lines()
CLEAN = HEADER + "".join(LINES)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, text=None, status=0, **files):
    for name, content in files.items():
        Path(f"{name}.csv").write_text(content)
    result = CliRunner().invoke(main, ["watch", *arguments], input=text, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def scores(result):
    return [(row["anomaly_score"], row["alarm"], row["forecast"]) for row in rows(result)]


def test_rows_alarm_and_summary():
    result = run("a.csv", a=CLEAN)
    assert result.stdout.startswith(
        "timestamp,value,anomaly_score,alarm,reason,forecast,"
        "incident,expected,expected_low,expected_high,forecast_low,forecast_high\n"
    )
    assert [row["timestamp"] for row in rows(result) if row["alarm"] == "yes"] == ["2024-03-21 20:00:00"]
    assert "a.csv: 1 alarm in 600 rows" in result.stderr
    assert "above its range" in result.stderr
    assert [row.reading.alarm for row in watch("a.csv")].index(True) == SPIKE


@pytest.mark.parametrize("count", [1, 130, SPIKE + 1])
def test_cutting_the_file_short_changes_no_earlier_row(count):
    assert rows(run("a.csv", a=HEADER + "".join(LINES[:count]))) == rows(run("-", text=CLEAN))[:count]


@pytest.mark.parametrize(
    "text",
    [
        "Load report\n\n" + CLEAN.replace(",", ";").replace(".", ","),
        "When,CPU\n" + "".join(lines(spelling="%d/%m/%Y %H:%M")),
        "Date,Time,CPU\n" + "".join(lines(spelling="%d %b %Y,%I:%M %p")),
        HEADER + "".join(lines(spelling="%Y-%m-%dT%H:%M+02:00")),
        "note,value,timestamp\n" + "".join(f"ok,{line[20:-1]},{line[:19]}\n" for line in LINES),
        "cpu\n" + "".join(line[20:] for line in LINES),
        "".join(LINES),
        "".join(f"{1709251200 + 3600 * row},{line[20:]}" for row, line in enumerate(LINES)),
        HEADER + ",-\n" + "".join([*LINES[:50], HEADER, *LINES[50:]]),
    ],
    ids=lambda text: text[:20],
)
def test_files_as_users_save_them(text):
    assert scores(run("a.csv", a=text)) == scores(run("-", text=CLEAN))


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (CLEAN, ["--value", "valeu"], "did you mean 'value'"),
        ("a,b,c,v\n2024-01-01,2024-01-02,2024-01-03,1\n", [], "--time: a, b, c"),
        ("time,a,b\n2024-01-01,x,y\n", [], "--value: a, b"),
        ("time,host,v\n1,a,1\n1,b,2\n2,a,1\n2,b,2\n", [], "--key 'host'"),
        ("time,v\n01/02/2024,1\n", [], "--day-first or --month-first"),
        ("time;v\n1;1.234\n", [], "--decimal point or --decimal comma"),
        ("time,v\nsoon,1\nlater,2\n", [], "a.csv:2: in column 'time', 'soon' is not a date or time"),
        (CLEAN, ["--normal", "2024-03-02", "then"], "--normal: 'then' is not a date"),
        (CLEAN, ["--normal", "2024-03-05", "2024-03-02"], "ends before it begins"),
        ('{"status":"error","errorType":"bad_data","error":"parse error"}', [], "from Prometheus: parse error"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unclear_files_name_the_choices(text, arguments, message):
    assert message in run("a.csv", *arguments, a=text, status=1).stderr


HEADER, *ROWS = CLEAN.splitlines(keepends=True)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "".join(reversed(ROWS)),
        HEADER + "".join(ROWS[400:] + ROWS[200:400] + ROWS[:200]),
        "Details,Values\n" + CLEAN,
        CLEAN + "Made with an app,\nhttps://example.org,\n",
        CLEAN + f"Total,{sum(float(row.split(',')[1]) for row in ROWS)}\n",
        CLEAN + "Grand total,99999\n",
        HEADER + "".join(row.replace("\n", " °C\n") for row in ROWS),
    ],
    ids=["newest first", "shuffled", "two header rows", "footer", "totals", "totals of more rows", "unit"],
)
def test_exports_give_the_same_scores(text):
    assert scores(run("a.csv", a=text)) == scores(run("-", text=CLEAN))


def test_a_column_that_starts_empty_is_watched():
    rows = "".join(f"{i},{i % 5},{i % 3 if i > 150 else ''}\n" for i in range(200))
    assert "200 rows of cpu, mem" in run("a.csv", a="time,cpu,mem\n" + rows).stderr


def test_irregular_rows_are_scored_and_named():
    odd = [*LINES[:30], LINES[29], *LINES[35:40], LINES[33], LINES[40][:20] + "n/a\n"]
    result = run("-", text=HEADER + "".join(odd))
    assert len(rows(result)) == len(odd)
    for remark in ["repeated timestamps: 1", "gaps in time: 1", "out of order: 1", "missing value: 1"]:
        assert remark in result.stderr


def test_several_values_categories_and_steps():
    text = "time,cpu,state\n" + "".join(f"{row},{row % 2},{['=on', 'off'][row % 2]}\n" for row in range(200))
    last = rows(run("-", "--value", "cpu", "--value", "state", "--steps", "2", text=text))[-1]
    assert [float(last["forecast_cpu"]), float(last["forecast_cpu_2"])] == pytest.approx([0, 1], abs=0.01)
    assert [last["forecast_state"], last["forecast_state_2"]] == ["'=on", "off"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_each_key_is_its_own_stream(jobs):
    other = lines(phase=7)
    text = "host," + HEADER + "".join(f"a,{first}b,{second}" for first, second in zip(LINES, other, strict=True))
    together = scores(run("k.csv", "--key", "host", "-j", jobs, k=text))
    assert together[::2] == scores(run("-", text=CLEAN))
    assert together[1::2] == scores(run("-", text=HEADER + "".join(other)))


def test_a_bad_file_does_not_stop_the_rest():
    files = {"a": HEADER + "".join(lines(5000)), "bad": CLEAN + '2025-01-01,"1\n2025-01-02,1\n', "c": CLEAN}
    names = ["a.csv", "none.csv", "bad.csv", "c.csv"]
    result = run(*names, "-j", "2", status=1, **files)
    assert result.stdout == run(*names, "-j", "1", status=1).stdout
    assert [row["file"] for row in rows(result)] == ["a.csv"] * 5000 + ["bad.csv"] * 600 + ["c.csv"] * 600
    assert "bad.csv:602: a quoted cell does not end" in result.stderr
    assert "2 of 4 files failed: none.csv, bad.csv" in result.stderr


def test_a_folder_of_results_mirrors_the_inputs_and_never_replaces_them():
    Path("in/deep").mkdir(parents=True)
    run("in", "-o", "out", **{"in/a": CLEAN, "in/deep/a": CLEAN})
    assert Path("out/a.csv").read_text() == Path("out/deep/a.csv").read_text() == run("in/a.csv").stdout
    assert "would overwrite" in run("in", "-o", "in", status=2).stderr


@pytest.mark.parametrize(
    "rest",
    [HEADER + "".join(LINES[250:]), CLEAN, "".join(LINES[240:])],
    ids=["new rows", "from the top", "as tail gives it"],
)
def test_a_resumed_run_is_an_unbroken_one(rest):
    run("a.csv", "--state", "s", "-o", "out.csv", a=HEADER + "".join(LINES[:250]))
    run("-", "--state", "s", "-o", "out.csv", text=rest)
    assert Path("out.csv").read_text() == run("-", text=CLEAN).stdout
    assert rows(run("b.csv", "--state", "s", b=CLEAN)) == []


def test_many_files_resume_from_one_state():
    start = HEADER + "".join(LINES[:250])
    run("a.csv", "b.csv", "--state", "s", "-o", "out", a=start, b=start)
    run("b.csv", "a.csv", "--state", "s", "-o", "out", a=CLEAN, b=CLEAN)
    assert Path("out/a.csv").read_text() == Path("out/b.csv").read_text() == run("a.csv").stdout


def test_a_state_that_does_not_fit_is_refused_and_kept():
    run("a.csv", "--state", "s", a=CLEAN)
    saved = Path("s").read_bytes()
    assert "watches the columns" in run("b.csv", "--state", "s", b="time,cpu\n1,2\n", status=1).stderr
    others = HEADER + "".join(lines(300, phase=7))
    assert "none later than those in the saved state" in run("a.csv", "--state", "s", a=others, status=1).stderr
    assert Path("s").read_bytes() == saved
    assert "not a semdb watch state" in run("a.csv", "--state", "b.csv", status=1).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_live_pipe_is_answered_row_by_row_and_saved_on_a_signal(stop):
    command = [sys.executable, "-m", "semdb", "watch", "-", "--state", "s"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(HEADER + LINES[0])
        process.stdin.flush()
        output = process.stdout.readline() + process.stdout.readline()
        for line in LINES[1:200]:
            process.stdin.write(line + "a,ragged,row\n" * (line is LINES[9]))
            process.stdin.flush()
            output += process.stdout.readline()
        process.send_signal(stop)
        assert process.wait(30) == 128 + stop
    output += run("-", "--state", "s", text=CLEAN).stdout.partition("\n")[2]
    assert output == run("-", text=CLEAN).stdout


def test_a_state_file_of_version_1_still_resumes():
    Path("s").write_bytes(Path(__file__).with_name("watch-state-1.npz").read_bytes())
    result = run("-", "--state", "s", text=CLEAN)
    assert len(rows(result)) == 600 - 120
    assert [row["timestamp"] for row in rows(result) if row["alarm"] == "yes"] == ["2024-03-21 20:00:00"]
    assert float(rows(result)[0]["forecast"]) == pytest.approx(10.26, abs=0.05)


@pytest.mark.parametrize("source", ["a.csv", "-"])
@pytest.mark.parametrize("cell", ["+Inf", "oops", "1e200", "3 lb"])
def test_a_bad_cell_is_missing_and_named(cell, source):
    text = HEADER + "".join([*LINES[:200], LINES[200][:20] + "{}\n", *LINES[201:]])
    result = run(source, text=text.format(cell), a=text.format(cell))
    assert result.stdout == run("-", text=text.format("")).stdout
    assert ":202: in column 'value'" in result.stderr.partition("bad cells, taken as missing: 1, first at")[2]


@pytest.mark.parametrize("source", ["a.csv", "-"])
@pytest.mark.parametrize("at", [1, 50, 200, 599])
@pytest.mark.parametrize("bad", ["2024-03-09 08:0,1,2\n", '"2024-03-"2024-03-09",1\n'], ids=["ragged", "quote"])
def test_a_bad_row_is_passed_over_and_named(bad, at, source):
    text = HEADER + "".join([*LINES[:at], bad, *LINES[at:]])
    result = run(source, text=text, a=text)
    assert result.stdout == run("-", text=CLEAN).stdout
    assert f":{at + 2}: " in result.stderr.partition("bad rows, passed over: 1, first at")[2]


@pytest.mark.parametrize("source", ["a.csv", "-"])
@pytest.mark.parametrize("bad", ['{"timestamp": "2024-', "restarting"])
def test_a_bad_line_of_json_is_passed_over_and_named(bad, source):
    records = [json.dumps({"timestamp": line[:19], "value": float(line[20:])}) for line in LINES]
    text = "\n".join([*records[:200], bad, *records[200:], ""])
    result = run(source, text=text, a=text)
    assert result.stdout == run("-", text=CLEAN).stdout
    assert ":201:" in result.stderr.partition("bad rows, passed over: 1, first at")[2]


@pytest.mark.parametrize("source", ["a.csv", "-"])
def test_rows_that_have_all_grown_a_cell_end_the_input(source):
    text = HEADER + "".join(LINES[:200] + [line.replace("\n", ",7\n") for line in LINES[200:]])
    result = run(source, text=text, a=text, status=1)
    assert (len(rows(result)), "this row has 3 cells" in result.stderr) == (200, True)


ANSWER = '{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[1709251200,"1"]]}]}}'


@pytest.mark.parametrize("arguments", [["a.csv"], ["-"], ["-", "--state", "s"]], ids=" ".join)
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{ANSWER}", "among other text"),
        (f"answer: {ANSWER}\n", "among other text"),
        (f"{ANSWER}\n200\n", "among other text"),
        (ANSWER * 2, "other answers"),
        (f"[{ANSWER}]", "among other text"),
        ('{"status":"success","data":{"resultType":"matrix","result":[]}}', "matched nothing"),
        ("404 page not found\n", "has no rows"),
        ("<html>\n<body>502 Bad Gateway</body>\n</html>\n", "is a web page"),
        ("Unauthorized", "has no rows"),
    ],
    ids=lambda text: text[:20],
)
def test_what_holds_no_stream_is_no_success(text, message, arguments):
    assert message in run(*arguments, text=text, a=text, status=1).stderr


def test_a_header_alone_is_a_stream_that_has_not_begun():
    assert "no rows yet" in run("-", "--state", "s", text=HEADER).stderr


def test_a_bad_time_is_missing_and_does_not_keep_a_file_from_being_sorted():
    text = HEADER + "".join(reversed([*LINES[:200], "2024-13-45 00:00:00,10\n", *LINES[201:]]))
    result = run("a.csv", a=text)
    assert [row["timestamp"] for row in rows(result) if row["timestamp"]] == [
        line[:19] for line in LINES[:200] + LINES[201:]
    ]
    assert "'2024-13-45 00:00:00' is not a date" in result.stderr


def test_a_pipe_watches_columns_that_start_empty_or_infinite():
    text = "time,cpu,mem,lag\n" + "".join(
        f"{i},1,{2 if i > 150 else ''},{3 if i > 150 else '+Inf'}\n" for i in range(200)
    )
    assert [rows(run("-", text=text))[-1][name] for name in ("cpu", "mem", "lag")] == ["1", "2", "3"]


def test_json_lines_hold_what_csv_does():
    run("a.csv", "-o", "out.jsonl", a=CLEAN)
    spike, expected = json.loads(Path("out.jsonl").read_text().splitlines()[SPIKE]), rows(run("a.csv"))[SPIKE]
    assert list(spike) == list(expected)
    assert (spike["alarm"], spike["incident"], spike["expected"]) == (True, "start", float(expected["expected"]))
    assert spike["expected_low"] <= spike["expected"] <= spike["expected_high"] < spike["value"]


def test_alarms_are_only_starts_and_ends():
    start, end = map(json.loads, run("a.csv", "--alarms", "-f", "jsonl", a=CLEAN).stdout.splitlines())
    assert (start["timestamp"], start["column"], start["incident"]) == (LINES[SPIKE][:19], "value", "start")
    assert (end["incident"], end["reason"]) == ("end", start["reason"])


@pytest.mark.parametrize("option", ["--normal", "--maintenance"])
def test_a_marked_day_raises_no_alarm_even_if_marked_in_an_earlier_run(option):
    unix = HEADER + "".join(f"{1709251200_000 + 3600_000 * row},{line[20:]}" for row, line in enumerate(LINES))
    for state, text in (("s", CLEAN), ("t", unix)):
        start = "".join(text.splitlines(keepends=True)[:300])
        run("-", "--state", state, option, "2024-03-21", "2024-03-21", text=start)
        assert rows(run("-", "--state", state, text=text))[SPIKE - 299]["alarm"] == "no"


@pytest.mark.parametrize(("source", "indent"), [("a.csv", None), ("-", None), ("-", 2)])
def test_a_prometheus_answer_is_a_stream_for_each_series(source, indent):
    values = [[1709251200 + 3600 * row, line[20:-1]] for row, line in enumerate(LINES)]
    result = [
        {"metric": {"__name__": "up", "job": job}, "values": values[:end]} for job, end in (("a", 600), ("b", 300))
    ]
    text = json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}}, indent=indent)
    found = rows(run(source, "--alarms", text=text, a=text))
    assert [(row["series"], row["incident"], row["reason"] == "silent") for row in found] == [
        ('up{job="b"}', "start", True),
        ('up{job="a"}', "start", False),
        ('up{job="a"}', "end", False),
    ]


def test_a_silent_pipe_raises_an_alarm_by_the_wall_clock():
    command = [sys.executable, "-m", "semdb", "watch", "-", "--alarms", "-f", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(HEADER + "".join(f"{1709251200_000 + 10 * row},{row % 2}\n" for row in range(200)))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["reason"] == "silent"


def piped(first, rest):
    """Send the rest once the first row has been answered, and leave the pipe open."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-m", "semdb", "watch", "-"], bufsize=0, **pipes)
    process.stdin.write(first)
    assert process.stdout.readline() and process.stdout.readline()
    process.stdin.write(rest)
    return process


def test_stray_bytes_do_not_end_a_live_pipe():
    with piped(b"time,v\n1,5\n", b"2,\xe9\n\0\0\0003,7\n") as process:
        output, notes = process.communicate()
    assert [line.split(b",")[:2] for line in output.splitlines()] == [[b"2", b""], [b"3", b"7"]]
    assert (process.returncode, b"not UTF-8" in notes) == (0, True)


def test_a_quote_that_never_ends_does_not_swallow_a_live_pipe():
    with piped(b"time,v\n1,5\n", b'2,"6\n' + b"3,7\n" * 200) as process:
        assert process.wait(30) == 1
        assert b":3: a quote has not ended" in process.stderr.read()


def test_too_many_keys_are_refused_before_any_row():
    result = run("a.csv", "--key", "k", a="k,value\n" + "".join(f"k{key},1\n" for key in range(10_001)), status=1)
    assert (result.stdout, "over 10,000 keys" in result.stderr) == ("", True)


@pytest.mark.parametrize("state", [[], ["--state", "s"]])
def test_an_input_that_fails_at_once_leaves_earlier_results_alone(state):
    Path("out.csv").write_text("earlier\n")
    run("a.csv", "-o", "out.csv", *state, a="time,v\n01/02/2024,1\n", status=1)
    assert Path("out.csv").read_text() == "earlier\n"


@pytest.mark.parametrize("end", ["", "9000,1"])
def test_a_large_file_is_read_in_blocks_to_the_same_rows(end, monkeypatch):
    Path("a.csv").write_bytes(("\ufefftime,v\r\n" + "".join(f"{i},{i % 7}\r\n" for i in range(300)) + end).encode())
    expected = run("a.csv").stdout, run("a.csv", "--state", "s").stdout
    monkeypatch.setattr("semdb.tabular.readers.large.LARGE", 100)
    monkeypatch.setattr("semdb.tabular.readers.large.BLOCK", 64)
    assert (run("a.csv").stdout, run("a.csv", "--state", "t").stdout) == expected
