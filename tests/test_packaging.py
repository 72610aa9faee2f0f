import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import semdb
from semdb.packages import OPERATORS

ROOT = Path(__file__).parents[1]


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "semdb").rglob("*.py")}
    assert found <= set(listed)


def test_each_package_s_operators_are_listed_for_loading_at_first_use():
    homes = {builtin.name: builtin.implementation.__module__ for builtin in semdb.Database().engine.builtins}
    assert {name: home for name, home in homes.items() if not home.startswith("semdb.operators.")} == OPERATORS


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import semdb; semdb.SequenceModel().learn('a b')", {"numba", "prompt_toolkit", "rdflib", "dask"}),
        ("from semdb.cli import main; main(['run', '-e', '|a>'], standalone_mode=False)", {"numpy", "tabulate"}),
        ("import semdb; semdb.Database().run('a |b> => |c>')", {"semdb.htm", "semdb.sequences"}),
        ("import semdb; list(semdb.Database().engine.builtins)", {"numba", "numpy"}),
        ("import semdb; m = semdb.SequenceModel(); m.learn('a b'); m.table(); m.explain('a')", {"numba"}),
    ],
)
def test_start_up_imports_only_what_it_needs(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "semdb.database" in loaded
    assert not unwanted.intersection(loaded)


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5 matches `(?:x)++` wrongly, and read `|yes>  -- a` as one label. `(?>(?:x)+)` is safe."""
    root = Path(__file__).parents[1]
    for path in [*(root / "semdb").rglob("*.py"), *(root / "grammar").glob("*.lark")]:
        assert not re.findall(r".*(?<![\\(])\)(?:[*+?]|\{+[\d,]+\}+)\+", path.read_text("utf-8")), path


def test_no_module_uses_the_cached_property_that_locks():
    root = Path(__file__).parents[1] / "semdb"
    locking = re.compile(r"functools(\.| import .*)cached_property")
    assert [path.name for path in root.rglob("*.py") if locking.search(path.read_text("utf-8"))] == ["caching.py"]
