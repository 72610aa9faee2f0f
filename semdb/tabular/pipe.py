"""Forwards to readers.pipe, for callers that are still to be changed."""

from semdb.files import GZIP
from semdb.tabular.readers import pipe
from semdb.tabular.readers.kinds import has_row_a_line


class Pipe(pipe.Pipe):
    def head(self) -> tuple[bytes, bool]:
        start, is_all = self.until_pause()
        if not is_all and (start.startswith(GZIP) or not has_row_a_line(start)):
            return start + b"".join(self), True
        return start, is_all
