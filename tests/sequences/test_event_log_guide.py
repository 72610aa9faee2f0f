"""Runs the guide's commands. Its real log is not in the repository, and SEMDB_HELPDESK names a copy of it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?ms)^```shell-session\n(.*?)^```")
TURN = re.compile(r"(.*<<'END'\n(?s:.*?)\nEND|.*)\n((?s:.*))")
DECIMAL = re.compile(r"\d+\.\d+")
AS_TICKETS = {
    "place order": "Assign seriousness",
    "check credit": "Take in charge ticket",
    "change order": "Wait",
    "send reminder": "Resolve ticket",
    "close": "Closed",
}


def run_guide(folder, log):
    """Each command, with what the guide shows and what it printed."""
    text = "".join(BLOCK.findall((ROOT / "docs" / "event-logs.md").read_text("utf-8")))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for turn in re.split(r"(?m)^\$ ", text.replace("helpdesk.xes.gz", log))[1:]:
        command, shown = TURN.match(turn).groups()
        done = subprocess.run(
            command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        yield command, shown, done.stdout + done.stderr


@pytest.mark.skipif("SEMDB_HELPDESK" not in os.environ, reason="needs helpdesk.xes.gz")
def test_the_commands_print_what_the_guide_shows(tmp_path):
    shutil.copy(os.environ["SEMDB_HELPDESK"], tmp_path / "helpdesk.xes.gz")
    for command, shown, printed in run_guide(tmp_path, "helpdesk.xes.gz"):
        lines = DECIMAL.sub("", printed).splitlines()  # a fit's digits depend on the processor
        assert [line for line in DECIMAL.sub("", shown).splitlines() if line not in lines] == [], command


def test_the_commands_give_the_same_tables_on_the_bundled_log_under_the_help_desk_s_names(tmp_path):
    log = pd.read_csv(ROOT / "sw-examples" / "example-orders.csv").replace(AS_TICKETS)
    numbers = log.case.str[1:].astype(int) + 620
    values = "Value " + (numbers % 2 + 1).astype(str)
    attributes = dict.fromkeys(["org:resource", "product", "seriousness_2"], values)
    log.assign(case="Case " + numbers.astype(str), **attributes).to_csv(tmp_path / "tickets.csv", index=False)

    def headings(text):
        return [row.replace(" ", "") for row in re.findall(r"(?m)(?:\A|^[^|].*\n)\+-.*\n(\|.*)", text)]

    for command, shown, printed in run_guide(tmp_path, "tickets.csv"):
        assert headings(printed) == headings(shown), command
        assert not re.search(r"(?i)error|hint", printed), f"{command}\n{printed}"
