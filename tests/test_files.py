"""Decoding, unpacking and locking, here and as Windows has them."""

import gzip
import os
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError, files
from semdb.archive import read_archive, write_archive
from semdb.tabular.readers.pipe import Pipe

TEXTS = st.text("a ,\n\x1b\x01é€Ã©") | st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))


@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert files.decode(text.encode(encoding), "x", note=print) == text


def test_an_expanding_gzip_is_refused_early():
    bomb = gzip.compress(bytes(1 << 24)) * 16  # 256 MB
    tracemalloc.start()
    try:
        with pytest.raises(SemdbError, match=r"x\.gz unpacks to over 128 MB"):
            files.unpacked(bomb, "x.gz")
        assert tracemalloc.get_traced_memory()[1] < 200 << 20
    finally:
        tracemalloc.stop()


def test_no_gzip_may_pass_the_limit(monkeypatch):
    monkeypatch.setattr(files, "MOST_UNPACKED", 1 << 20)
    with pytest.raises(SemdbError, match="unpack it first"):
        files.unpacked(gzip.compress(os.urandom(2 << 20), 1), "x.gz")


@pytest.mark.parametrize("is_windows", {files.IS_WINDOWS, True})
def test_a_lock_keeps_others_waiting_while_the_file_is_replaced(tmp_path, monkeypatch, is_windows):
    monkeypatch.setattr(files, "IS_WINDOWS", is_windows)
    (path := tmp_path / "count").write_text("0")

    def add():
        for _ in range(5):
            with files.locked(path), files.locked(path):
                count = int(path.read_text())
                with files.replacing(path) as file:
                    file.write(str(count + 1))

    threads = [threading.Thread(target=add) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert path.read_text() == "15"


def test_windows_maps_no_file_as_it_could_not_then_replace_it(tmp_path, monkeypatch):
    write_archive(tmp_path / "a", "test", 1, {"numbers": np.arange(1 << 18)})
    monkeypatch.setattr(files, "IS_WINDOWS", True)
    monkeypatch.delattr("mmap.mmap")
    assert read_archive(tmp_path / "a", "test", 1, mapped=True)["numbers"][-1] == (1 << 18) - 1


def test_a_pipe_is_waited_for_without_select(monkeypatch):
    monkeypatch.delattr("select.select")
    out, into = os.pipe()
    with os.fdopen(out, "rb") as source, os.fdopen(into, "wb", buffering=0) as sink:
        pipe = Pipe(source, "pipe")
        sink.write(b"a\n")
        assert pipe.until_pause() == (b"a\n", False)
        pipe.idle = lambda: sink.write(b"b\n")
        assert pipe.read() == b"b\n"
