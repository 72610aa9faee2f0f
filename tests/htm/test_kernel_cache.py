"""A small project of kernels, run in new processes while its files and its cache are changed."""

import os
import subprocess
import sys

import pytest

from semdb.htm import SDR

FILES = {
    "__init__.py": "",
    "sizes.py": "SIZE = 3\n",
    "helpers.py": "from semdb.jit import inlined\nfrom . import sizes\n@inlined\ndef size(): return sizes.SIZE\n",
    "deep/__init__.py": "",
    "deep/loops.py": "from semdb.jit import kernel\nfrom project.helpers import (\n    size,\n)\n"
    "@kernel\ndef scaled(n): return n * size()\n",
}
USE = "from project.deep.loops import scaled; print(scaled(2), 'loaded' if scaled.stats.cache_hits else 'compiled')"


@pytest.fixture
def run(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "project" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "project" / name).write_text(text)

    def run(code=USE, **settings):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | settings
        command = [sys.executable, "-B", "-c", f"import sys; sys.path.append({str(tmp_path)!r}); {code}"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return (done.stderr + done.stdout).strip()

    return run


def test_a_change_to_any_source_compiles_again_and_clears_out_the_old_code(run, tmp_path):
    assert [run(), run()] == ["6 compiled", "6 loaded"]
    (tmp_path / "project" / "sizes.py").write_text("SIZE = 4\n")
    assert run() == "8 compiled"
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_a_damaged_or_unwritable_file_only_costs_a_compile(run, tmp_path):
    run()
    (file,) = tmp_path.rglob("*.nbc")
    content = bytearray(file.read_bytes())
    content[len(content) // 4] ^= 1
    file.write_bytes(content)
    assert [run(), run()] == ["6 compiled", "6 loaded"]
    file.unlink()
    file.mkdir()
    assert run() == "6 compiled"


def test_it_works_where_no_folder_can_be_written(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run(NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == "6 compiled"


def test_only_the_first_compile_is_announced(run):
    code = "import semdb; assert 'numba' not in sys.modules; import semdb.htm as h; print(h.SDR.random(99, 3))"
    assert run(code).count("compiling") == 1
    assert run(code) == str(SDR.random(99, 3))
