"""The one way to find a file, to turn its bytes into text, and to write one."""

import contextlib
import io
import math
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from semdb.errors import SemdbError, did_you_mean

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
TABLES = (".csv", ".tsv", ".tab")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def shown_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def locate(path: PathLike, *folders: Path) -> PathLike:
    """Find a file as given, in these folders, or among the bundled examples. `.sw` may be left off its name."""
    if path == STANDARD_INPUT or os.path.lexists(path):
        return path
    places = [*folders, bundled_examples()]
    plain = str(path).removeprefix("sw-examples/")  # so that an example typed as in a clone is found anywhere
    for folder, name in [(Path(), path), *((place, plain) for place in places)]:
        for candidate in (folder / name, folder / f"{name}.sw"):
            if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                return candidate
    with file_errors("read", path):
        nearby = [file.name for place in (Path(path).parent, *places) for file in place.glob("*.*")]
    raise SemdbError(f"cannot read {path}: there is no such file{did_you_mean(Path(path).name, nearby)}")


def tables_at(path: str) -> list[str]:
    """The tables in a folder and below it, or else the one file."""
    if path == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112
        return [path]
    if tables := sorted(str(file) for file in Path(path).rglob("*") if file.suffix.lower() in TABLES):
        return tables
    raise SemdbError(f"the folder {path} holds no .csv or .tsv file")


def bundled_examples() -> Path:
    from importlib.resources import files

    return Path(str(files("semdb.examples")))


def check_folder_of(path: PathLike) -> None:
    """Refuse a place that cannot be written, before long work rather than after it."""
    with file_errors("write", path):
        if Path(path).is_dir() or not Path(path).parent.is_dir():
            raise SemdbError(f"cannot write {path}: give the name of a file in a folder that exists")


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


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file, or all of standard input for "-"."""
    return io.BytesIO(sys.stdin.buffer.read()) if path == STANDARD_INPUT else Path(path).open("rb")


def read_bytes(path: PathLike) -> bytes:
    with file_errors("read", shown_name(path)), open_bytes(path) as file:
        return file.read()


def read_text(path: PathLike) -> str:
    return decode(read_bytes(path), shown_name(path))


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
