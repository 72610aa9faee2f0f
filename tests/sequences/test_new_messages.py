"""In a raw log whose normal period had one-off lines, a new message is weighed by its level and its words."""

import csv
import io
from datetime import datetime, timedelta
from random import Random

import pytest

from semdb.cli import main

ONE_OFFS = ["cache warmed up", "certificate renewed", "config reloaded", "feature flag toggled", "snapshot compacted"]


def log_text(lines, unusual, level="INFO "):
    random, start = Random(lines), datetime(2025, 3, 3)
    usual = ["heartbeat ok", "served request in 5 ms", "flushed 9 rows"]
    return "".join(
        f"{start + timedelta(seconds=at)} {unusual.get(at) or level + random.choice(usual)}\n" for at in range(lines)
    )


@pytest.mark.parametrize(
    ("level", "message", "is_flagged"),
    [
        ("INFO ", "FATAL snapshot renewed", True),
        ("INFO ", "ERROR the queue overflowed", True),
        ("INFO ", "WARN replica lags behind its primary", True),
        ("INFO ", "INFO snapshot cache flag rotated", False),
        ("", "replica lags behind its primary", True),
        ("", "snapshot cache flag rotated", False),
        ("", "snapshot failed", True),
        ("INFO ", "INFO snapshot failed", True),
        ("", "served request with status 503", True),
    ],
)
def test_one_off_lines_hide_no_new_failure(tmp_path, monkeypatch, capsys, level, message, is_flagged):
    monkeypatch.chdir(tmp_path)
    one_offs = {55 + 300 * at: level + text for at, text in enumerate(ONE_OFFS)}
    (tmp_path / "normal.log").write_text(log_text(2000, one_offs, level))
    (tmp_path / "new.log").write_text(log_text(30, {15: message}, level))
    for command in ("learn normal.log --window 10 -o m.semdb", "score m.semdb new.log"):
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["unusual"] == "yes" for row in rows] == [False, is_flagged, False]
    assert (f"never seen: '{message}'" in rows[1]["reason"]) == is_flagged
