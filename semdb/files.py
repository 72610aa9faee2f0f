"""The one way to find a file, to turn its bytes into text, and to write one safely."""

import contextlib
import io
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
GZIP, ZIP, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
MOST_UNPACKED = 1 << 30  # bytes
_ANY_RATIO, _MOST_RATIO = 1 << 27, 300  # past so many bytes, gzip may expand so many times; repetitive logs reach 100
IS_WINDOWS = os.name == "nt"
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
    """In lower case, and without .gz. A folder of Parquet parts counts as one Parquet file, whatever its name."""
    return ".parquet" if is_parquet_folder(path) else _suffix(path)


def _suffix(path: PathLike) -> str:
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
    """The tables in a folder and below it, or else the one file. A folder of Parquet parts is one table."""
    if path == STANDARD_INPUT or not os.path.isdir(path) or is_parquet_folder(path):  # noqa: PTH112
        return [path]
    with file_errors("read", path):
        if tables := sorted(map(str, _tables_below(Path(path)))):
            return tables
    raise SemdbError(f"the folder {path} holds no .csv file, nor any other table")


def _tables_below(folder: Path) -> Iterator[Path]:
    for child in _shown_in(folder):
        if is_parquet_folder(child) if child.is_dir() else _suffix(child) in TABLES:
            yield child
        elif child.is_dir() and not child.is_symlink():
            yield from _tables_below(child)


def _shown_in(folder: Path) -> list[Path]:
    """All but what systems and editors hide there, such as `._a.csv`, `.ipynb_checkpoints` and Excel's `~$a.xlsx`."""
    return [
        child
        for child in folder.iterdir()
        if not child.name.startswith((".", "~$", "__MACOSX"))
        and not getattr(child.lstat(), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    ]


def is_parquet_folder(path: PathLike) -> bool:
    """Is it one table in parts? Its name, folders such as `day=2024-01-15`, or files such as `part-0` show that."""
    if not isinstance(path, str | os.PathLike) or path == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112
        return False
    with file_errors("read", path):
        names = [child.name for child in _shown_in(Path(path)) if _is_part(child)]
        is_marked = _suffix(path) == ".parquet" or all(re.match(r"part[-.]\d|[^=]+=", name) for name in names)
        return is_marked and bool(parts := parquet_parts(Path(path))) and all(map(_is_parquet, parts))


def parquet_parts(folder: Path) -> list[Path]:
    """The files of a table in parts."""
    children = filter(_is_part, _shown_in(folder))
    return [part for child in children for part in (parquet_parts(child) if child.is_dir() else [child])]


def _is_part(path: Path) -> bool:
    """Writers keep their own records under names such as `_SUCCESS`."""
    return not path.name.startswith("_") or "=" in path.name


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PARQUET)) == PARQUET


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
    if key in _held or not (stamp_of(path) and os.access(path, os.R_OK)):
        yield
        return
    with (_lock_beside if IS_WINDOWS else _lock_itself)(Path(key[1])):
        _held.add(key)
        try:
            yield
        finally:
            _held.remove(key)


@contextlib.contextmanager
def _lock_itself(path: Path) -> Iterator[None]:
    """This leaves nothing behind in the folder."""
    import fcntl

    while stamp_of(path):
        with path.open("rb") as file:
            with contextlib.suppress(OSError):  # some network file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # or it was replaced meanwhile
                yield
                return
    yield


@contextlib.contextmanager
def _lock_beside(path: Path) -> Iterator[None]:
    """Windows cannot replace a file that is open, so the lock is on another."""
    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        with file_errors("write", path):
            stack.enter_context(FileLock(path.with_name(f".{path.name}.lock")))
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


def decode(data: bytes, name: PathLike, encoding: str | None = None, note: Note = note, first_line: int = 1) -> str:
    """Read bytes in the `encoding` given; or else as UTF-8, as UTF-16 with a byte order mark, or as Windows-1252."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + first_line
            raise SemdbError(f"{name}:{line}: this is not text in {encoding}") from None
    from charset_normalizer import from_bytes

    # With no sample to judge for tidiness, it takes the first of these encodings that fits all the bytes.
    reading = from_bytes(data, steps=1, chunk_size=0, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False).best()
    if reading is None:
        raise SemdbError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252, or is cut short")
    if reading.encoding != "utf_8":
        note(f"{name} is not UTF-8, and was read as {_ENCODINGS[reading.encoding]}.")
    return str(reading)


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
    """The bytes as they are, or what they hold if they are gzip. One that would fill the memory is refused."""
    if not data.startswith(GZIP):
        return data
    import gzip
    import zlib

    limit, whole = min(MOST_UNPACKED, max(_ANY_RATIO, _MOST_RATIO * len(data))), io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while whole.write(file.read(1 << 22)):
                if whole.tell() > limit:
                    raise SemdbError(f"{name} unpacks to over {limit >> 20:,} MB; if that is right, unpack it first")
    except (OSError, EOFError, zlib.error) as error:
        raise SemdbError(f"{name} begins as gzip, but is damaged or cut short") from error
    return whole.getvalue()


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
