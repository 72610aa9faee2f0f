"""Runs the guide's commands on its real log, which is not in the repository. SEMDB_HELPDESK names a copy of it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[2] / "docs" / "event-logs.md"
BLOCK = re.compile(r"(?ms)^```shell-session\n(.*?)^```")
TURN = re.compile(r"(.*<<'END'\n(?s:.*?)\nEND|.*)\n((?s:.*))")
DECIMAL = re.compile(r"\d+\.\d+")


@pytest.mark.skipif("SEMDB_HELPDESK" not in os.environ, reason="needs helpdesk.xes.gz")
def test_the_commands_print_what_the_guide_shows(tmp_path, monkeypatch):
    shutil.copy(os.environ["SEMDB_HELPDESK"], tmp_path / "helpdesk.xes.gz")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for turn in re.split(r"(?m)^\$ ", "".join(BLOCK.findall(GUIDE.read_text("utf-8"))))[1:]:
        command, shown = TURN.match(turn).groups()
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True)
        printed = DECIMAL.sub("", done.stdout + done.stderr).splitlines()  # a fit's digits depend on the processor
        assert [line for line in DECIMAL.sub("", shown).splitlines() if line not in printed] == []
