"""A large file of text, which is read anew for each pass and so takes no memory."""

from collections.abc import Iterator
from typing import IO

from semdb.files import decode, file_errors
from semdb.tabular.request import Request

LARGE, BLOCK = 1 << 24, 1 << 18  # bytes


class LargeFile:
    """The whole lines of an open file, a block at a time. Each pass ends at one place, though the file may grow.

    `unfinished` is what follows the last line end.
    """

    def __init__(self, file: IO[bytes], request: Request) -> None:
        self._file, self._request, self._is_noted = file, request, False
        self._sizes: list[int] = []
        self.unfinished = b""
        with file_errors("read", request.name):
            file.seek(0)
            while not self.unfinished and (block := file.read(BLOCK) + file.readline()):
                self._sizes.append(end := block.rfind(b"\n") + 1)
                self.unfinished = block[end:]

    def blocks(self) -> Iterator[str]:
        start, line = 0, 1
        for size in self._sizes:
            with file_errors("read", self._request.name):
                self._file.seek(start)
                if len(block := self._file.read(size)) < size:
                    raise OSError("it was cut short while it was being read")
            yield decode(block, self._request.name, self._request.options.encoding, self._note_once, line)
            start, line = start + size, line + block.count(b"\n")

    def _note_once(self, remark: str) -> None:
        if not self._is_noted:
            self._is_noted = True
            self._request.note(remark)
