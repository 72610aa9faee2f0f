"""Noticing where a second table begins below the first."""

from semdb.caching import cached_property
from semdb.tabular.cells import holds_data
from semdb.tabular.guarding import unguard
from semdb.tabular.readers.layout import Record, is_remark, width
from semdb.tabular.readers.profile import Profile


class SecondTable:
    """Is shown the records below a header in turn, until `is_found`.

    A new header follows an empty line or a remark, or repeats the first heading; and the row below it bears it out.
    The same header again only continues the table, as in files that were joined end to end.
    """

    def __init__(self, header: Record, sample: list[Record]) -> None:
        """`sample` holds the first records below the `header`."""
        self.header_line = 0  # of the second table
        self.end = header.last  # the last line of the first table, so far
        self._headings, self._last_line, self._sample = header.cells[: width(header.cells)], header.last, sample
        self._gaps = [at for at in range(1, len(sample)) if sample[at].first > sample[at - 1].last + 1]
        self._is_spaced = self._gaps[:2] == [1, 2]  # an empty line follows every row, and so means nothing
        self._is_apart = False
        self._candidate: tuple[Record, bool] | None = None  # a possible header, and whether it stands apart

    def is_found(self, record: Record) -> bool:
        cells, is_next = record.cells, record.first == self._last_line + 1
        self._last_line = record.last
        if self._candidate:
            (header, is_apart), self._candidate = self._candidate, None
            if self._bears_out(header.cells[: width(header.cells)], cells, is_apart):
                self.header_line = header.first
                return True
        self._is_apart |= not (is_next or self._is_spaced)
        if self._is_title(cells):
            self._is_apart = True
            return False
        if (self._is_apart or cells[0] == self._headings[0] != "") and self._may_be_header(cells[: width(cells)]):
            self._candidate = record, self._is_apart
        else:
            self.end = record.last
        self._is_apart = False
        return False

    @cached_property
    def _profile(self) -> Profile:
        """Of the rows above the first empty line."""
        rows = [record.cells for record in self._sample]
        return Profile(rows[: self._gaps[0] if self._gaps and not self._is_spaced else None] or [self._headings], rows)

    def _is_title(self, cells: list[str]) -> bool:
        """Might the row stand above a header? A remark may anywhere, and a lone cell below an empty line."""
        if cells[0].startswith("#") and (cells[0] != "#" or width(cells) == 1):
            return self._is_apart or (is_remark(cells) and width(cells) < len(self._headings))
        return self._is_apart and width(cells) == 1 < len(self._headings)

    def _may_be_header(self, names: list[str]) -> bool:
        is_same = [unguard(name).casefold() for name in names] == [name.casefold() for name in self._headings]
        is_renamed = (
            self._is_apart and names[0] == self._headings[0] and not holds_data(names[:1])
        )  # `land, 2023, 2024`
        return len(names) > 1 and all(names[1:]) and not is_same and (is_renamed or not holds_data(names))

    def _bears_out(self, names: list[str], below: list[str], is_apart: bool) -> bool:
        """The names stand over data that the first table would have in their place, or begin rows of another width."""
        over_data = [at for at, cell in enumerate(below[: len(names)]) if holds_data([cell])]
        if is_apart and len(self._headings) != len(names) == width(below):
            return bool(over_data) or len(names) > len(self._headings) or len(names) == len(below)
        if is_apart and names[0] == self._headings[0]:
            return True
        if any(self._profile.is_repeated(at, names[at]) for at in over_data):
            return False
        typed = self._profile.typed
        return bool(over_data) and len(self._profile.words(names)) == len(typed) and (is_apart or bool(typed))
