"""The one way to find a file, to turn its bytes into text, and to write one safely."""

import contextlib
import io
import math
import os
import re
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from semdb.errors import SemdbError, did_you_mean, harmless

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
TABLES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".xes", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")
LINE_END = re.compile(r"\r\n?|\n")
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
Note = Callable[[str], None]
Stamp = tuple[int, ...]
_held: set[tuple[int, str]] = set()  # the files that each thread has locked


def note(text: str) -> None:
    sys.stderr.write(f"{harmless(text)}\n")  # at once, as workers write side by side


def is_frame(source: Any) -> bool:
    """Of pandas, Polars or Arrow."""
    return hasattr(type(source), "columns")


def shown_name(path: Any) -> str:
    return "the data frame" if is_frame(path) else "standard input" if path == STANDARD_INPUT else str(path)


def suffix_of_name(path: PathLike) -> str:
    """In lower case, and without .gz."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def locate(path: PathLike, *folders: Path, note: Note = note) -> PathLike:
    """Find a file as given, in these folders, or among the bundled examples. `.sw` may be left off its name."""
    if path == STANDARD_INPUT or os.path.lexists(path):
        return path
    places = [*folders, bundled_examples()]
    plain = str(path).removeprefix("sw-examples/")  # so that an example typed as in a clone is found anywhere
    for folder, name in [(Path(), path), *((place, plain) for place in places)]:
        for candidate in (folder / name, folder / f"{name}.sw"):
            if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                if folder is places[-1]:
                    note(f"Reading the bundled example {candidate.name}, as there is no {path} here.")
                return candidate
    with file_errors("read", path):
        nearby = [file.name for place in (Path(path).parent, *places) for file in place.glob("*.*")]
    raise SemdbError(f"cannot read {path}: there is no such file{did_you_mean(Path(path).name, nearby)}")


def tables_at(path: str) -> list[str]:
    """The tables in a folder and below it, or else the one file."""
    if path == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112
        return [path]
    if tables := sorted(str(file) for file in Path(path).rglob("*") if suffix_of_name(file) in TABLES):
        return tables
    raise SemdbError(f"the folder {path} holds no .csv file, nor any other table")


def bundled_examples() -> Path:
    from importlib.resources import files

    return Path(str(files("semdb.examples")))


def check_output(path: PathLike, *inputs: PathLike, new_folder: bool = False) -> None:
    """Refuse, before long work, a place that cannot be written or that is one of the inputs, however it is named."""
    with file_errors("write", path):
        if path != STANDARD_INPUT and (Path(path).is_dir() or not (new_folder or Path(path).parent.is_dir())):
            raise SemdbError(f"cannot write {path}: give the name of a file in a folder that exists")
        if path != STANDARD_INPUT:
            _refuse_read_only(path)
    written = _identity(path, sys.stdout)
    for source in inputs:
        if written and written == _identity(source, sys.stdin):
            shown = "standard output" if path == STANDARD_INPUT else path
            raise Overwriting(f"writing {shown} would overwrite the data in {shown_name(source)}; choose another place")


class Overwriting(SemdbError):
    """The command line takes this for bad usage."""


def _identity(path: PathLike, stream: IO[str]) -> object:
    """A file's device and number, or the full name of one that is still to be made. A pipe or a device has none."""
    try:
        found = os.fstat(stream.fileno()) if path == STANDARD_INPUT else Path(path).stat()
    except (OSError, ValueError, AttributeError):
        return path != STANDARD_INPUT and os.path.realpath(path)
    return stat.S_ISREG(found.st_mode) and (found.st_dev, found.st_ino)


def _refuse_read_only(path: PathLike) -> None:
    """Renaming over a file asks only its folder, and the superuser is never asked."""
    if Path(path).is_file() and not (os.access(path, os.W_OK) and Path(path).stat().st_mode & 0o222):
        raise SemdbError(f"cannot write {path}: it is read-only")


def stamp_of(path: PathLike) -> Stamp | None:
    """What changes when a file does. Only an ordinary file has one."""
    if path == STANDARD_INPUT or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on long names)
        return None
    return (found := Path(path).stat()).st_ino, found.st_size, found.st_mtime_ns


@contextlib.contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait until no other semdb is about to replace this file, and keep them waiting. Inner blocks join the outer."""
    key = threading.get_ident(), os.path.realpath(path)
    while key not in _held and os.name == "posix" and stamp_of(path) and os.access(path, os.R_OK):
        import fcntl

        with Path(path).open("rb") as file:
            with contextlib.suppress(OSError):  # some network file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), Path(path).stat()):  # or it was replaced meanwhile
                _held.add(key)
                try:
                    yield
                finally:
                    _held.remove(key)
                return
    yield


@contextlib.contextmanager
def file_errors(action: str, path: PathLike) -> Iterator[None]:
    """Report the system's refusals as "cannot read x: No such file or directory"."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SemdbError(f"cannot {action} {path}: {error.strerror or error}") from error


def decode(data: bytes, name: PathLike, encoding: str | None = None, note: Note = note) -> str:
    """Read a whole file as UTF-8, UTF-16 or cp1252, with or without a byte order mark, unless `encoding` is given."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise SemdbError(f"{name}:{line}: this is not text in {encoding}") from None
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    if not readings:
        raise SemdbError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252, or is cut short")
    # Not `best()`: it ranks by how tidy the text looks, and so reads some valid UTF-8 as cp1252.
    reading = min(readings, key=lambda reading: list(_ENCODINGS).index(reading.encoding))
    text = str(reading)
    if reading.encoding == "cp1252" and "\0" not in text:
        _refuse_mixed(data, text, name)
    if reading.encoding != "utf_8" and "\0" not in text:
        note(f"{name} is not UTF-8, and was read as {_ENCODINGS[reading.encoding]}.")
    return text


def _refuse_mixed(data: bytes, text: str, name: PathLike) -> None:
    """One stray byte in UTF-8 would garble all of its accents. ftfy knows such text."""
    from ftfy import fix_encoding

    if any(fix_encoding(line) != line for line in {line for line in text.splitlines() if not line.isascii()}):
        line = data.decode("utf-8", "surrogateescape")
        number = line.count("\n", 0, next(re.finditer("[\udc80-\udcff]", line)).start()) + 1
        raise SemdbError(f"{name}:{number}: this line is not UTF-8, though others are; mend it, or save the file anew")


def is_pipe(path: PathLike) -> bool:
    """Might its end be far off?"""
    if path == STANDARD_INPUT:
        return not _identity(path, sys.stdin)
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112, PTH113


def open_pipe(path: PathLike) -> contextlib.AbstractContextManager[IO[bytes]]:
    return contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb")


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file, or all of standard input for "-"."""
    return io.BytesIO(sys.stdin.buffer.read()) if path == STANDARD_INPUT else Path(path).open("rb")


def read_bytes(path: PathLike) -> bytes:
    """All of a file, unpacked if it is gzip."""
    with file_errors("read", shown_name(path)), open_bytes(path) as file:
        return unpacked(file.read(), shown_name(path))


def unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(GZIP):
        return data
    import gzip
    import zlib

    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise SemdbError(f"{name} begins as gzip, but is damaged or cut short") from error


def read_text(path: PathLike, encoding: str | None = None, note: Note = note) -> str:
    return decode(read_bytes(path), shown_name(path), encoding, note)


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
        _refuse_read_only(path)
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
