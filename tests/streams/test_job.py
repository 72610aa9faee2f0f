import io

import numpy as np
import pytest

from semdb.errors import SemdbError
from semdb.streams import Settings, watch, watch_files
from semdb.streams.output import OneStream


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
