"""CPU time and peak memory of a whole process."""

import compileall
import importlib.util
import os
import subprocess
import tempfile
from typing import Any, NamedTuple


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(command: list[str], repeats: int = 1, given: str = "", **options: Any) -> Usage:
    """The quickest of several runs. `given` is its input, and the `options` are those of `Popen`."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as typed:
            typed.write(given)
            typed.seek(0)
            process = subprocess.Popen(command, stdout=output, stdin=typed, **options)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                raise SystemExit(f"{command[:4]} failed with exit status {process.returncode}")
            output.seek(0)
            runs.append(Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read()))
    return min(runs)


def compile_semdb() -> None:
    """Write its bytecode, as pip does when it installs, so that no timed process has to."""
    compileall.compile_dir(importlib.util.find_spec("semdb").submodule_search_locations[0], quiet=1)
