import io
import os
import signal
import time

import numpy as np
import pytest
from click.testing import CliRunner

from semdb.cli import main
from semdb.errors import SemdbError
from semdb.streams import Settings, watch_files
from semdb.streams.run.sinks import OneStream
from semdb.workers import workers

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_same_rows_even_if_a_worker_is_killed(tmp_path):
    paths = [tmp_path / f"{number}.csv" for number in range(5)]
    for seed, path in enumerate(paths):
        rows = 2000 if seed else 17_000  # the first takes two batches
        np.savetxt(path, np.random.default_rng(seed).gamma(2, 2, rows), header="value", comments="")

    def run(sink_type=OneStream, **where):
        output = io.StringIO()
        sources = watch_files(paths, sink_type(output, True, lambda source: None), Settings(), **where)
        assert [source.error for source in sources] == [None] * 5
        return output.getvalue()

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(**options, scheduler_kwargs=http) as cluster,
        distributed.Client(cluster) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]

        class KillsAWorker(OneStream):
            def write(self, source, rows):
                if victims:
                    os.kill(victims.pop(), signal.SIGKILL)
                super().write(source, rows)

        assert run(KillsAWorker, scheduler=cluster.scheduler_address) == run(jobs=1)
        assert not victims

        models = [tmp_path / "here.sw", tmp_path / "there.sw"]
        texts = [str(path.rename(path.with_suffix(".txt"))) for path in paths[1:]]
        for model, where in zip(models, (["--jobs", "1"], ["--scheduler", cluster.scheduler_address]), strict=True):
            assert CliRunner().invoke(main, ["learn", *texts, "-o", str(model), *where]).exit_code == 0
        assert models[0].read_text() == models[1].read_text()


def test_another_version_and_the_loss_of_every_worker_are_reported(monkeypatch):
    monkeypatch.setattr("semdb.workers._SECONDS_WITHOUT_WORKERS", 1)
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options, scheduler_kwargs=http) as cluster:
        with monkeypatch.context() as patch:
            patch.setattr("importlib.metadata.version", lambda name: "9.9")
            with pytest.raises(SemdbError, match=r"install semdb 9\.9 there"):
                workers(None, cluster.scheduler_address)
        with workers(None, cluster.scheduler_address) as executor:
            wait = executor.submit(time.sleep, 3)
            cluster.scale(0)
            with pytest.raises(SemdbError, match="has had no workers"):
                wait()
