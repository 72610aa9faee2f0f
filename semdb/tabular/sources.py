"""The one way from a file, a folder, a pipe or a data frame to its text or its rows.

    sheet = read_sheet("edges.csv")
    source, weight = sheet.column("from"), sheet.column("weight")
    number = sheet.numbers(weight)
    edges = [(row[source], number(row[weight])) for row in sheet]

Each reader is imported when a source needs it, so that plain text waits for none of them.
"""

import codecs
import contextlib
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from semdb import files
from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.files import Note, PathLike
from semdb.tabular.options import ReadOptions
from semdb.tabular.readers import large
from semdb.tabular.readers.kinds import Kind, ascii_start, has_row_a_line, kind_of
from semdb.tabular.request import Request

if TYPE_CHECKING:
    from semdb.tabular.readers.pipe import Pipe
    from semdb.tabular.readers.unfinished import UnfinishedLine
    from semdb.tabular.sheet import Sheet

_LONGEST_LINE = 1 << 24  # characters
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".geojson")
_TOP = 1 << 18  # bytes, which hold the rows that tell what a table is


class Source:
    """An input, with the options that say how it is read. It is read once, however often it is asked.

    `given` is a path, "-" for standard input, or a data frame. If a file's `content` is given, it is not opened.
    `note` takes the source's own warnings, and a word on whatever is left out of it.
    """

    def __init__(
        self, given: Any, options: ReadOptions | None = None, content: bytes | None = None, note: Note = files.note
    ) -> None:
        self.name, self.options, self.note = files.shown_name(given), options or ReadOptions(), note
        self.suffix = "" if files.is_frame(given) else files.suffix_of_name(given)
        self.is_piped = not files.is_frame(given) and given == files.STANDARD_INPUT
        self._given, self._content = given, content

    @cached_property
    def data(self) -> bytes:
        """Its bytes, unpacked if they are gzip. Of a live pipe, a large file or a decoded text, only the first."""
        return files.read_bytes(self._given) if self._content is None else self._content

    @cached_property
    def start(self) -> str:
        """How it begins. Only the ASCII characters are right."""
        return ascii_start(self.data)

    @cached_property
    def kind(self) -> Kind:
        if files.is_frame(self._given):
            return Kind.FRAME
        if self._is_folder:
            return Kind.PARQUET
        kind = kind_of(self.data)
        if self.suffix in _JSON_SUFFIXES:  # so that what is wrong with it is told in JSON's terms
            return Kind.JSON if kind is Kind.TEXT and "{" in self.start else kind
        # A table's first cell may look like JSON, and then its separator says that it is not.
        return Kind.TEXT if kind is Kind.JSON and self.options.separator else kind

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.TEXT, Kind.JSON, Kind.XES)

    @cached_property
    def text(self) -> str:
        text = files.decode(self.data, self.name, self.options.encoding, self.note)
        self.data = self.data[:_TOP]  # a large text is not held twice
        return text

    @property
    def _is_folder(self) -> bool:
        return self._content is None and files.is_parquet_folder(self._given)

    def top(self) -> "Source":
        """As much of the source as tells what its columns are. It makes no remarks."""
        if self.kind not in (Kind.FRAME, Kind.PARQUET):
            end = self.data.find(b"\n", _TOP) + 1
            is_cut = 0 < end < len(self.data) and _can_be_cut(self.data)
            return Source(self._given, self.options, self.data[:end] if is_cut else self.data, lambda remark: None)
        return Source(self._given, self.options, self._content, lambda remark: None)

    def sheet(self, expect: Collection[str] = (), is_stream: bool = False, keep_nested: bool = False) -> "Sheet":
        """Its rows. `Request` describes the parameters. An option that its kind has no use for is refused."""
        self.options.refuse_all_but(self.kind.options, f"{self.name} is {self.kind.title}")
        return self._read(Request(self.name, self.options, expect, is_stream, keep_nested, self.note))

    def _read(self, request: Request) -> "Sheet":
        from semdb.tabular.readers import delimited, frames, parquet, prometheus, records, workbooks, xes

        match self.kind:
            case Kind.FRAME:
                return frames.frame_sheet(self._given, request)
            case Kind.PARQUET if self._is_folder:
                return parquet.folder_sheet(Path(self._given), request)
            case Kind.PARQUET:
                return parquet.file_sheet(self.data, request)
            case Kind.WORKBOOK:
                return workbooks.workbook_sheet(self.data, request)
            case Kind.XES:
                return xes.xes_sheet(self.data, request)
        if "\0" in self.text:
            raise SemdbError(f"{self.name} holds binary data, not a table; save it as CSV")
        if self.kind is Kind.JSON:
            return records.json_sheet(self.text, request)
        if request.is_stream:
            prometheus.refuse_within(self.text, self.name)
        return delimited.text_sheet(self.text, request)


class LiveSource(Source):
    """A pipe of CSV, JSON lines or plain lines, which are given as they arrive. It cannot begin again."""

    def __init__(
        self, path: PathLike, options: ReadOptions, start: bytes, pipe: "Pipe", unfinished: "UnfinishedLine | None"
    ) -> None:
        super().__init__(path, options, start)
        self.pipe, self._unfinished = pipe, unfinished

    def blocks(self, is_log: bool = False, is_stream: bool = False) -> Iterator[str]:
        """The whole lines that have arrived, a block at a time. A pipe is UTF-8, unless an option says otherwise.

        A stray byte must not stop the watch over a raw log, nor that over a stream whose first block was sound.
        """
        encoding = self.options.encoding
        decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")("replace")
        pending, lines, is_noted = "", 1, False
        for chunk in chain([self.data], self.pipe, [b""]) if self.data else ():
            arrived = decoder.decode(chunk, final=not (chunk or self._unfinished))
            is_lenient = is_log or (is_stream and lines > 1)
            if "\ufffd" in arrived and not is_noted and "\ufffd".encode() not in chunk:
                fault = f"{self.name} is not {encoding or 'UTF-8'} at or after line {lines}"
                if not is_lenient:
                    raise SemdbError(f"{fault}; name a pipe's encoding with --encoding")
                self.note(f"{fault}; --encoding names another.")
                is_noted = True
            pending += arrived.replace("\0", "") if is_lenient else arrived  # a rotated log may begin with these
            if self._unfinished and not chunk and lines > 1:
                pending = self._unfinished.cut_text(pending)
            # A final CR waits, since an LF may follow it.
            end = pending.rfind("\n") + 1 or pending.rfind("\r", 0, -1) + 1 if chunk else len(pending)
            if "\0" in pending or len(pending) - end > _LONGEST_LINE:
                raise SemdbError(f"{self.name} holds binary data, or a line of over 16 MB, so is not a table")
            if end:
                block, pending = pending[:end], pending[end:]
                lines += block.count("\n")
                yield block

    def _read(self, request: Request) -> "Sheet":
        from semdb.tabular.readers import delimited, prometheus, records

        blocks = self.blocks(is_stream=request.is_stream)
        if request.is_stream:
            blocks = prometheus.refusing(blocks, self.name)
        if self.kind is Kind.JSON:
            return records.live_sheet(blocks, request)
        return delimited.live_sheet(blocks, request)


class _LargeSource(Source):
    """A large file of CSV, of which only a block is in memory at a time."""

    def __init__(
        self, path: PathLike, options: ReadOptions, start: bytes, file: IO[bytes], unfinished: "UnfinishedLine | None"
    ) -> None:
        super().__init__(path, options, start)
        self._file, self._unfinished = file, unfinished

    def _read(self, request: Request) -> "Sheet":
        from semdb.tabular.readers import delimited

        file, encoding = large.LargeFile(self._file, request), self.options.encoding
        waits = self._unfinished and not self._unfinished.is_whole(file.unfinished, encoding)
        last = "" if waits else files.decode(file.unfinished, self.name, encoding, self.note)
        return delimited.blocks_sheet(lambda: chain(file.blocks(), [last]), request)


def read_sheet(given: Any, options: ReadOptions | None = None, expect: Collection[str] = (), **how: bool) -> "Sheet":
    """The rows of a whole file, of all standard input for "-", or of a data frame. See `Source.sheet`."""
    return Source(given, options).sheet(expect, **how)


@contextlib.contextmanager
def open_sheet(
    path: PathLike,
    options: ReadOptions,
    expect: Collection[str],
    unfinished: "UnfinishedLine | None" = None,
    idle: Callable[[], None] | None = None,
) -> Iterator["Sheet"]:
    """The rows of a stream, which may be too long to hold or may never end.

    `unfinished` takes a last line that has no line end, and `idle` is called now and then while a pipe is silent.
    """
    opened = (
        _open_stream(path, options, unfinished, idle) if files.is_pipe(path) else _open_file(path, options, unfinished)
    )
    with opened as source:
        yield source.sheet(expect, is_stream=True)


@contextlib.contextmanager
def open_pipe(path: PathLike, options: ReadOptions, is_text: bool = False) -> Iterator[Source]:
    """A pipe as a `LiveSource`; or as a whole file if it ends without a pause, or cannot be read by lines.

    With `is_text` it is known to hold lines, whatever they look like.
    """
    with _pipe_at(path) as pipe:
        start, is_all = pipe.until_pause()
        if not is_all and not start.startswith(files.GZIP) and (is_text or has_row_a_line(start)):
            yield LiveSource(path, options, start, pipe, None)
        else:
            yield Source(path, options, files.unpacked(start + (b"" if is_all else b"".join(pipe)), pipe.name))


@contextlib.contextmanager
def _pipe_at(path: PathLike) -> Iterator["Pipe"]:
    from semdb.tabular.readers.pipe import Pipe

    with files.file_errors("read", name := files.shown_name(path)):
        opened = files.open_pipe(path)
    with opened as file:
        yield Pipe(file, name)


@contextlib.contextmanager
def _open_stream(
    path: PathLike, options: ReadOptions, unfinished: "UnfinishedLine | None", idle: Callable[[], None] | None
) -> Iterator[Source]:
    """Unlike `open_pipe`, this does not wait for a pause, so a stream is read in one way however fast it comes."""
    from semdb.tabular.readers import prometheus

    with _pipe_at(path) as pipe:
        pipe.idle = idle or pipe.idle
        start, is_all = pipe.read(), False
        while start.lstrip()[:1] == b"{" and b"\n" not in start and not prometheus.ANSWER.match(start) and not is_all:
            start, is_all = start + (more := pipe.read()), not more
        if prometheus.ANSWER.match(start):
            start, is_all = prometheus.one_answer(chain([start], pipe), pipe.name), True
        elif kind_of(start) is Kind.JSON and b"[" in start and start.rstrip().count(b"\n") == 0:
            start, is_all = pipe.until_pause(start)  # one line with arrays in it may be a whole document
        if not is_all and not start.startswith(files.GZIP) and has_row_a_line(start):
            yield LiveSource(path, options, start, pipe, unfinished)
        else:
            yield Source(path, options, files.unpacked(start + (b"" if is_all else b"".join(pipe)), pipe.name))


@contextlib.contextmanager
def _open_file(path: PathLike, options: ReadOptions, unfinished: "UnfinishedLine | None") -> Iterator[Source]:
    if files.stamp_of(path) and Path(path).stat().st_size >= large.LARGE:
        with contextlib.ExitStack() as stack:
            with files.file_errors("read", path):
                start = (file := stack.enter_context(Path(path).open("rb"))).read(large.BLOCK)
            if kind_of(start) is Kind.TEXT and _can_be_cut(start) and b"\n" in start:
                yield _LargeSource(path, options, start, file, unfinished)
                return
    if unfinished and not files.is_parquet_folder(path):
        yield Source(path, options, unfinished.cut(files.read_bytes(path), options.encoding))
    else:
        yield Source(path, options)


def _can_be_cut(start: bytes) -> bool:
    """Does each line end with the one byte LF, and hold a row? Neither gzip nor UTF-16 does, and both have nulls."""
    return b"\0" not in start[:_TOP] and not start.startswith(files.GZIP) and has_row_a_line(start)
