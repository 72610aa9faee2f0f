"""Opening a table, whatever holds it. Its content tells its kind, so a pipe or an odd name makes no difference."""

import codecs
import contextlib
import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import IO, Any

from semdb.errors import SemdbError
from semdb.files import (
    GZIP,
    Note,
    PathLike,
    decode,
    file_errors,
    is_frame,
    is_pipe,
    note,
    open_pipe,
    read_bytes,
    shown_name,
    unpacked,
)
from semdb.tabular import delimited, prometheus, records
from semdb.tabular.large import open_large
from semdb.tabular.options import ReadOptions
from semdb.tabular.pipe import Pipe
from semdb.tabular.sheet import Sheet
from semdb.tabular.sniffing import LOOKS_LIKE_JSON, PARQUET, WORKBOOKS, XML, is_binary_or_xml
from semdb.tabular.unfinished import UnfinishedLine, is_json_object

_ONE_OBJECT = re.compile(rb"\s*\{.*\}\s*(?:\n|\Z)")


def read_sheet(
    source: Any,
    options: ReadOptions | None = None,
    expect: Collection[str] = (),
    header_optional: bool = False,
    content: bytes | str | None = None,
    note: Note = note,
) -> Sheet:
    """Read a file, standard input for "-", or a data frame. If the file's `content` is given, it is not opened.

        sheet = read_sheet("edges.csv")
        source, weight = sheet.column("from"), sheet.column("weight")
        number = sheet.numbers(weight)
        edges = [(row[source], number(row[weight])) for row in sheet]

    `expect` holds column names that the user gave, which mark the header among other rows. With
    `header_optional`, a first row that holds a number or a time is data.
    """
    from semdb.tabular import typed, xes

    name, options = shown_name(source), options or ReadOptions()
    if is_frame(source):
        return typed.frame_sheet(source, name)
    text = read_bytes(source) if content is None else content
    if isinstance(text, bytes):
        if text.startswith(PARQUET) and b"\0" in text:
            return typed.parquet_sheet(text, name)
        if text.startswith(WORKBOOKS):
            return delimited.grid_sheet(
                typed.workbook_grid(text, name, options.sheet), name, options, expect, header_optional
            )
        if XML.match(text):
            return xes.xes_sheet(text, name)
        text = decode(text, name, options.encoding, note)
    if "\0" in text:
        raise SemdbError(f"{name} holds binary data, not a table; save it as CSV")
    if LOOKS_LIKE_JSON.match(text) and not options.separator:
        return _json_sheet(text, name, options, is_stream=header_optional)
    if header_optional:
        prometheus.refuse_within(text, name)
    return delimited.text_sheet(text, name, options, expect, header_optional)


def _json_sheet(text: str, name: str, options: ReadOptions, is_stream: bool) -> Sheet:
    try:
        data = records.parse(text, name)
    except SemdbError:
        if not (is_stream and is_json_object(text.partition("\n")[0])):
            raise
        prometheus.refuse_within(text, name)
        return records.fields_sheet(records.json_lines(text, name), name)
    if is_stream and not prometheus.is_answer(data):
        prometheus.refuse_within(text, name)
    return records.json_sheet(data, name, options.sheet)


@contextlib.contextmanager
def open_sheet(
    path: PathLike,
    options: ReadOptions,
    expect: Collection[str],
    unfinished: UnfinishedLine | None = None,
    idle: Callable[[], None] | None = None,
) -> Iterator[Sheet]:
    """As `read_sheet`, with or without a header, but a pipe's rows of CSV or JSON lines are given as they arrive.

    `unfinished` takes a last line that has no line end, and `idle` is called now and then while a pipe is silent.
    """
    name = shown_name(path)
    if is_pipe(path):
        with file_errors("read", name):
            opened = open_pipe(path)
        with opened as file:
            reader: Any = file
            if idle and (pipe := Pipe(file, name)).can_wait():
                pipe.idle, reader = idle, pipe
            yield pipe_sheet(_read(reader, name), reader, name, options, expect, True, unfinished)
        return
    with open_large(path, options.encoding) as large:
        if large:
            yield delimited.blocks_sheet(large.whole_lines(unfinished), name, options, expect, header_optional=True)
        else:
            content = unfinished.cut(read_bytes(path), name, options.encoding) if unfinished else None
            yield read_sheet(path, options, expect, header_optional=True, content=content)


def pipe_sheet(
    first: bytes,
    file: Any,
    name: str,
    options: ReadOptions,
    expect: Collection[str],
    header_optional: bool,
    unfinished: UnfinishedLine | None = None,
) -> Sheet:
    """`first` is what has been read of the file."""
    while first.lstrip()[:1] == b"{" and b"\n" not in first and not prometheus.ANSWER.match(first):
        if not (more := _read(file, name)):
            break
        first += more
    if prometheus.ANSWER.match(first):
        first = prometheus.one_answer(chain([first], iter(lambda: _read(file, name), b"")), name)
    is_lines = bool(_ONE_OBJECT.match(first)) and not prometheus.ANSWER.match(first)
    is_json = LOOKS_LIKE_JSON.match(first.decode("latin-1"))
    if first.startswith(GZIP) or is_binary_or_xml(first) or (is_json and not is_lines):
        return read_sheet(name, options, expect, header_optional, unpacked(first + file.read(), name))
    blocks = arriving_text(first, file, name, options.encoding, unfinished, is_stream=header_optional)
    if header_optional:
        blocks = prometheus.refusing(blocks, name)
    if is_lines:
        return records.live_json_sheet(blocks, name)
    return delimited.live_sheet(blocks, name, options, expect, header_optional)


def _read(file: Any, name: str) -> bytes:
    with file_errors("read", name):
        return bytes(file.read1(1 << 18))


def arriving_text(
    first: bytes,
    file: IO[bytes],
    name: str,
    encoding: str | None,
    unfinished: UnfinishedLine | None = None,
    is_log: bool = False,
    is_stream: bool = False,
) -> Iterator[str]:
    """The whole lines that have arrived, a block at a time.

    A stray byte must not stop the watch over a raw log, nor that over a stream whose first block was sound.
    """
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")()
    pending, lines, is_noted = "", 1, False
    for chunk in chain([first] * bool(first), iter(lambda: _read(file, name), b"") if first else (), [b""]):
        is_lenient = is_log or (is_stream and lines > 1)
        decoder.errors = "replace" if is_lenient else "strict"
        try:
            pending += decoder.decode(chunk, final=not (chunk or unfinished))
        except UnicodeError as error:
            raise SemdbError(
                f"{name} is not {encoding or 'UTF-8'} at or after line {lines}; name a pipe's encoding with --encoding"
            ) from error
        if unfinished and not chunk and lines > 1:
            pending = unfinished.cut_text(pending)
        if is_lenient:
            pending = pending.replace("\0", "")  # a rotated log may begin with these
            if not is_noted and (is_noted := "\ufffd" in pending):
                note(f"{name} has bytes that are not {encoding or 'UTF-8'}; --encoding names another.")
        # A final CR waits, since an LF may follow it.
        end = pending.rfind("\n") + 1 or pending.rfind("\r", 0, -1) + 1 if chunk else len(pending)
        if "\0" in pending or len(pending) - end > delimited.LONGEST_LINE:
            raise SemdbError(f"{name} holds binary data, or a line of over 16 MB, so is not a table")
        if end:
            block, pending = pending[:end], pending[end:]
            lines += block.count("\n")
            yield block
