"""A large file of CSV, which is read anew for each pass and so takes no memory."""

import codecs
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from semdb.files import GZIP, PathLike, file_errors, stamp_of
from semdb.tabular.sniffing import LOOKS_LIKE_JSON, is_binary_or_xml
from semdb.tabular.unfinished import UnfinishedLine

_LARGE, _BLOCK = 1 << 24, 1 << 18  # bytes


class LargeFile:
    """Each pass ends where the first did, though the file may grow."""

    def __init__(self, file: IO[bytes], path: PathLike) -> None:
        self._file, self._path = file, path
        self._sizes: list[int] = []  # of blocks of whole lines
        self._last = ""  # what follows them

    def is_plain(self) -> bool:
        """Whether it is all short lines of UTF-8, and no JSON."""
        start = self._file.read(_BLOCK)
        if (
            start.startswith(GZIP)
            or is_binary_or_xml(start)
            or LOOKS_LIKE_JSON.match(start.decode("utf-8-sig", "ignore"))
        ):
            return False
        self._file.seek(0)
        while block := self._file.read(_BLOCK):
            block += self._file.readline(_BLOCK)
            end = block.rfind(b"\n") + 1
            try:
                codecs.utf_8_decode(block)
            except UnicodeError:
                return False
            if b"\0" in block or len(block) - end >= _BLOCK:
                return False
            self._sizes.append(end)
            if end < len(block):
                self._last = block[end:].decode(errors="replace")
                break
        return True

    def whole_lines(self, unfinished: UnfinishedLine | None) -> Callable[[], Iterator[str]]:
        last = unfinished.cut_text(self._last) if unfinished else self._last

        def blocks() -> Iterator[str]:
            start = 0
            for size in self._sizes:
                with file_errors("read", self._path):
                    self._file.seek(start)
                    if len(block := self._file.read(size)) < size:
                        raise OSError("it was cut short while it was being read")
                yield block.decode("utf-8" if start else "utf-8-sig", "replace")
                start += size
            yield last

        return blocks


@contextlib.contextmanager
def open_large(path: PathLike, encoding: str | None) -> Iterator[LargeFile | None]:
    """Give None for any other file."""
    with contextlib.ExitStack() as stack:
        large = None
        with file_errors("read", path):
            if (
                stamp_of(path)
                and Path(path).stat().st_size >= _LARGE
                and codecs.lookup(encoding or "utf8").name == "utf-8"
            ):
                large = LargeFile(stack.enter_context(Path(path).open("rb")), path)
                large = large if large.is_plain() else None
        yield large
