"""The one way to turn users' bytes into text, and the one way to write a file."""

import contextlib
import math
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from semdb.errors import SemdbError

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@contextlib.contextmanager
def file_errors(action: str, path: PathLike) -> Iterator[None]:
    """Report the system's refusals as "cannot read x: No such file or directory"."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SemdbError(f"cannot {action} {path}: {error.strerror or error}") from error


def decode(data: bytes, name: PathLike) -> str:
    """Read UTF-8, UTF-16 or cp1252, with or without a byte order mark."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not readings:
        raise SemdbError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252")
    # Not `best()`: it ranks by how tidy the text looks, and so reads some valid UTF-8 as cp1252.
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def read_text(path: PathLike) -> str:
    """Read a whole file, or standard input for "-"."""
    with file_errors("read", path):
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    return decode(data, path)


@contextlib.contextmanager
def replacing(path: PathLike, binary: bool = False) -> Iterator[IO[Any]]:
    """Write beside `path` and rename at the end, so that a failure leaves the old file whole."""
    options: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    with file_errors("write", path):
        old = Path(path).stat() if Path(path).exists() else None
        if old and not stat.S_ISREG(old.st_mode):  # a rename would replace the device or pipe itself
            with Path(path).open(**options) as file:
                yield file
            return
        target = Path(path).resolve()
        temporary = target.with_name(f".semdb-{os.urandom(6).hex()}.tmp")
        try:
            with temporary.open(**options) as file:
                if old:
                    temporary.chmod(stat.S_IMODE(old.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
