import operator
import sys

import pytest

from semdb import workers as module
from semdb.workers import workers


@pytest.mark.parametrize(
    ("platform", "jobs", "count"), [("win32", None, 61), ("win32", 62, 61), ("win32", 8, 8), ("linux", None, 128)]
)
def test_a_pool_is_no_larger_than_the_system_allows(monkeypatch, platform, jobs, count):
    monkeypatch.setattr(module, "core_count", lambda: 128)
    monkeypatch.setattr(sys, "platform", platform)
    with workers(jobs, None) as executor:
        assert executor.count == count


def test_python_takes_the_largest_pool_of_windows(monkeypatch):
    """ProcessPoolExecutor checks the size against `sys.platform`, and starts a spawned worker only for a task."""
    with workers(2, None) as executor:  # so that what a pool needs is imported for the true platform
        assert executor.submit(operator.add, 1, 1)() == 2
    pool = sys.modules["concurrent.futures.process"]
    windows = type("sys", (), vars(sys) | {"platform": "win32"})
    monkeypatch.setattr(pool, "sys", windows)
    monkeypatch.setattr(module, "sys", windows)
    with workers(200, None) as executor:
        assert executor.submit(operator.add, 2, 3)() == 5
