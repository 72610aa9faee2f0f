"""What every reader is told."""

from collections.abc import Collection
from typing import NamedTuple

from semdb.files import Note, note
from semdb.tabular.options import ReadOptions


class Request(NamedTuple):
    """A request for the rows of a source. It reaches each reader whole, so that no option is dropped on the way."""

    name: str  # of the source, for messages
    options: ReadOptions
    expect: Collection[str] = ()  # columns that the user named, which mark the header and the level of nested rows
    is_stream: bool = False  # it may have no header, and its bad lines may be passed over
    keep_nested: bool = False  # an array or an object stays in one cell, instead of making rows and columns
    note: Note = note

    def tell(self, remark: str) -> None:
        """Pass on a source's own warning, or say what was left out of it."""
        self.note(f"{self.name}: {remark}")
