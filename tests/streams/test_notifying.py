"""No alarm is lost: `--notify`, ids, the lock on a state, sources that have all died, and retired keys."""

import json
import re
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb.cli import main

START = 1_700_000_000
HEADER = "timestamp,host,up\n"
OUTAGES = [150, 210, 290, 345, 420]
DELIVER = "test ! -e broken && cat >> got"
SEMDB = [sys.executable, "-m", "semdb"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("semdb.streams.run.job._PATIENCE", 0)


def up(row):
    return int(not any(start <= row < start + 15 for start in OUTAGES))


def table(start, end, hosts="a"):
    return HEADER + "".join(f"{START + 60 * row},{host},{up(row)}\n" for row in range(start, end) for host in hosts)


def watch(text, *options, status=0):
    arguments = ["watch", "-", "--alarms", "-f", "jsonl", "-j", "1", *options]
    arguments += ["--key", "host"] if text.startswith(HEADER) else []
    result = CliRunner().invoke(main, arguments, input=text, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def delivered():
    return lines(Path("got").read_text()) if Path("got").exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_command_gets_each_line_of_alarms_and_its_output_stays_out_of_the_results():
    written = lines(watch(table(0, 500), "--notify", f"{DELIVER}; echo done").stdout)
    assert delivered() == [{"file": "-", **line} for line in written]
    assert [line["incident"] for line in written] == ["start", "end"] * 5


def test_an_incident_has_one_id_however_the_runs_are_cut():
    whole = lines(watch(table(0, 500, "ab")).stdout)
    parts = [line for end in (155, 300, 500) for line in lines(watch(table(0, end, "ab"), "--state", "s").stdout)]
    assert parts == whole
    starts, ends = ([line["id"] for line in whole if line["incident"] == kind] for kind in ("start", "end"))
    assert (len(set(starts)), starts) == (10, ends)


def test_like_incidents_of_two_files_have_two_ids():
    for name in "ab":
        Path(f"{name}.csv").write_text(table(0, 155))
    result = CliRunner().invoke(main, ["watch", "a.csv", "b.csv", "--value", "up", "-j", "1", "--notify", DELIVER])
    assert (result.exit_code, len({line["id"] for line in delivered()})) == (0, 2)


def test_a_failing_command_is_tried_until_it_succeeds():
    watch(table(0, 200), "--notify", "echo >> tries; test $(wc -l < tries) -gt 2 && cat >> got")
    assert [line["incident"] for line in delivered()] == ["start", "end"]


def test_undelivered_alarms_wait_in_the_state_in_order():
    Path("broken").touch()
    assert "2 undelivered alarms" in watch(table(0, 200), "--state", "s", "--notify", DELIVER, status=1).stderr
    assert "2 undelivered alarms" in watch(table(0, 205), "--state", "s").stderr
    Path("broken").unlink()
    for _ in range(2):
        watch(table(0, 500), "--state", "s", "--notify", DELIVER)
    assert [line["id"] for line in delivered()] == [line["id"] for line in lines(watch(table(0, 500)).stdout)]


def test_an_alarm_that_is_refused_holds_up_no_other_incident():
    refuse = f"cat > one; ! grep -q {START + 60 * OUTAGES[0]} one && cat one >> got"
    watch(table(0, 500), "--state", "s", "--notify", refuse, status=1)
    assert [line["incident"] for line in delivered()] == ["start", "end"] * 4


def test_a_command_that_hangs_is_ended_and_tried_again(monkeypatch):
    monkeypatch.setattr("semdb.streams.run.notifier._LONGEST_RUN", 0.5)
    watch(table(0, 155), "--notify", "test -e hung || { touch hung; sleep 60; }; cat >> got")
    assert len(delivered()) == 1


def test_a_state_has_one_run_at_a_time_and_a_crash_loses_no_alarm():
    command = [*SEMDB, "watch", "-", "--key", "host", "--state", "s", "--notify", "touch tried; false"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        process.stdin.write(table(0, 155))
        process.stdin.flush()
        wait_until(Path("tried").exists)
        assert "in use by another run" in watch(table(0, 200), "--state", "s", status=1).stderr
        process.kill()
    watch(HEADER, "--state", "s", "--notify", DELIVER)
    assert [line["incident"] for line in delivered()] == ["start"]


def answer(samples):
    result = [{"metric": {"__name__": "up", "job": "node"}, "values": samples}] if samples else []
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


@pytest.mark.parametrize("later", ["empty answer", "old rows", "nothing", "error page"])
@pytest.mark.parametrize("output", [[], ["-o", "out.jsonl"]], ids=["stdout", "file"])
def test_a_run_with_no_new_row_reports_that_all_have_died(later, output, monkeypatch):
    samples = [[START + 60 * row, "1"] for row in range(300)]
    text = {"empty answer": answer([]), "old rows": answer(samples[100:200]), "nothing": "", "error page": "<html>\n"}

    def run(minute, text, status=0):
        monkeypatch.setattr("semdb.streams.run.silences.wall_time", lambda: START + 60 * minute)
        found = watch(text, "--state", "s", "--notify", DELIVER, *output, status=status).stdout
        return lines(found)

    written = run(200, answer(samples[:200]))
    for minute, wanted in ((205, 0), (230, 1), (240, 1)):
        written += run(minute, text[later], status=later in ("nothing", "error page"))
        assert len(delivered()) == wanted
    written += run(300, answer(samples[:200] + samples[290:]))
    start, end = lines(Path("out.jsonl").read_text()) if output else written
    assert (start["reason"], start["incident"], end["incident"], end["id"]) == ("silent", "start", "end", start["id"])


def test_history_that_is_read_again_is_no_silence(monkeypatch):
    watch(table(0, 140), "--state", "s")
    monkeypatch.setattr("semdb.streams.run.silences.wall_time", lambda: time.time() + 86_400)
    assert watch(table(0, 140), "--state", "s").stdout == ""


@pytest.mark.parametrize("text", ["", "timestamp,v\n"], ids=["nothing", "header"])
def test_a_run_that_resumes_on_a_dead_pipe_raises_an_alarm(text):
    watch("timestamp,v\n" + "".join(f"{START * 1000 + 10 * row},1\n" for row in range(200)), "--state", "s")
    command = [*SEMDB, "watch", "-", "--alarms", "-f", "jsonl", "--state", "s"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(text)
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["reason"] == "silent"
    assert watch("timestamp,v\n", "--state", "s").stdout == ""


def test_retiring_a_silent_key_ends_its_incidents_and_forgets_it():
    def of_b(text, *options):
        found = lines(watch(text, "--state", "s", *options).stdout)
        return [(line["incident"], line["reason"], line["id"]) for line in found if line["host"] == "b"]

    starts = of_b(table(0, 155, "ab")) + of_b(table(155, 200, "a"))
    assert [reason for _, reason, _ in starts] == ["below its range", "silent"]
    assert of_b(table(200, 205, "a"), "--retire", "b") == [("end", "retired", each) for *_, each in starts]
    assert of_b(table(205, 250, "ab")) == []  # it is young again


def test_keys_that_may_go_raise_no_silence_but_are_watched_while_they_last():
    result = watch(table(0, 180, ["a", "pod-1"]) + table(180, 205).removeprefix(HEADER), "--retire", "pod-*")
    assert [line["reason"] for line in lines(result.stdout) if line["host"] == "pod-1"] == ["below its range"] * 2
    assert "retired 1 key: pod-1" in result.stderr


class StandIn(BaseHTTPRequestHandler):
    """Answers a range query as Prometheus does, and takes alerts as Alertmanager does."""

    def do_GET(self):
        self.reply(200, answer([[START + 60 * row, str(up(row))] for row in range(self.server.minutes)]))

    def do_POST(self):
        alerts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_down:
            self.reply(503, "")
        else:
            self.server.alerts += alerts
            self.reply(200, "")

    def reply(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="the recipe needs curl and jq")
def test_by_the_recipe_of_the_docs_five_outages_are_five_alerts_that_are_resolved(monkeypatch):
    docs = (Path(__file__).parents[2] / "docs" / "streams.md").read_text()
    scripts = {name: body for body, name in re.findall(r"```sh\n(#!/bin/sh\n# ([\w.-]+):.*?)```", docs, re.DOTALL)}
    Path("alert.sh").write_text(scripts["alert.sh"])
    query, _, command = scripts["poll.sh"].partition("|\n")
    options = re.findall(r"'[^']*'|\S+", command.replace("--alarms", ""))[3:]

    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.alerts = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in ("PROMETHEUS", "ALERTMANAGER"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for server.minutes in (140, 155, 280, 330, 430, 500):
            server.is_down = server.minutes == 330
            text = subprocess.run(["sh", "-c", query], capture_output=True, text=True, check=True).stdout
            watch(text, *(option.strip("'") for option in options), status=server.is_down)
        server.shutdown()

    starts, ends = server.alerts[::2], server.alerts[1::2]
    assert len({alert["labels"]["id"] for alert in starts}) == 5
    assert [alert["labels"] for alert in starts] == [alert["labels"] for alert in ends]
    assert max(alert["endsAt"] for alert in ends) < min(alert["endsAt"] for alert in starts)
