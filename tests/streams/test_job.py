import io
import ntpath
import subprocess
import sys

import numpy as np
import pytest

from semdb.errors import SemdbError
from semdb.streams import Settings, watch, watch_files
from semdb.streams.run.sinks import OneStream, targets_in


def written(path, rows):
    np.savetxt(path, np.random.default_rng(rows).gamma(2, 2, rows), header="value", comments="")
    return path


def test_a_file_of_several_batches_keeps_its_place_and_results_among_workers(tmp_path):
    paths = [written(tmp_path / f"{rows}.csv", rows) for rows in (17_000, 300, 200)]
    outputs = {jobs: io.StringIO() for jobs in (1, 2)}
    for jobs, output in outputs.items():
        watch_files(paths, OneStream(output, True, lambda source: None), Settings(), jobs=jobs)
    assert outputs[2].getvalue().splitlines() == outputs[1].getvalue().splitlines()


def test_bad_steps_are_refused(tmp_path):
    with pytest.raises(SemdbError, match="steps"):
        next(watch(written(tmp_path / "a.csv", 5), steps=0))


@pytest.mark.parametrize("platform", [sys.platform, "darwin"], ids=["here", "where workers are spawned"])
def test_workers_do_not_run_an_unguarded_script_again(tmp_path, platform):
    (script := tmp_path / "script.py").write_text(
        "import sys, concurrent.futures.process\nfrom semdb.workers import workers\n"
        f"print('run', flush=True)\nsys.platform = {platform!r}\n"
        "with workers(2, None) as executor:\n    print(executor.submit(pow, 2, 3)())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "run\n8\n", done.stderr


def test_inputs_on_several_drives_are_refused_clearly(monkeypatch, tmp_path):
    monkeypatch.setattr("os.path.commonpath", lambda folders: ntpath.commonpath(["C:\\logs", "D:\\logs"]))
    with pytest.raises(SemdbError, match="several drives"):
        targets_in(tmp_path, ["a.csv", "b.csv"], ["a.csv", "b.csv"])
