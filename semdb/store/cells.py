"""Sparse codes and their cells, packed: a byte a column, where a superposition would take kilobytes.

A packed value is an int. `~n` is code n, such as `|7> + |90>`. `n >= 0` is one cell in each column of some
code, such as `|7: 3> + |90: 0>`. Rules that have the same value share the int.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.errors import SemdbError
from semdb.store.arrays import Growing, run_starts
from semdb.store.rows import Rows
from semdb.store.rules import RuleTable
from semdb.values.literal import parse_literal
from semdb.values.printing import element_text
from semdb.values.sequence import Sequence
from semdb.values.vectors import Ints, Vocabulary

MAX_COLUMN_SIZE = 256
MAX_BITS = 1_000_000_000
_BIT, _CELL = "(?:0|[1-9][0-9]{0,8})", "(?:0|[1-9][0-9]{0,2})"
_CODE_TEXT = re.compile(rf"\|{_BIT}>(?: \+ \|{_BIT}>)*+")
_CELLS_TEXT = re.compile(rf"\|{_BIT}: {_CELL}>(?: \+ \|{_BIT}: {_CELL}>)*+")
_ONLY_DIGITS = str.maketrans("|>+:", "    ")
_AT_ONCE = 20_000


class CellPool:
    def __init__(self) -> None:
        self._reset(0)
        self._columns: dict[int, int] = {}  # each bit's row in `_ids`
        self._ids = Growing(np.int64, 1)  # the label id of each bit, then of its cells; -1 until spelled

    def _reset(self, width: int) -> None:
        self.width = width
        self.codes, self.code_of, self.cells = (
            Growing(np.int32, width),
            Growing(np.int32),
            Growing(np.uint8, width),
        )
        self._code_numbers: dict[bytes, int] = {}
        self._templates: dict[int, str] = {}  # the text of each code's cells, with the cells left open

    def fits(self, width: int) -> bool:
        return width == self.width or not len(self.codes)

    def add_codes(self, bits: Ints) -> Ints:
        """Give the number of each row of bits. A code that is already here keeps its number."""
        if not self.fits(bits.shape[1]):
            raise SemdbError(f"the codes so far have {self.width} bits, so one cannot have {bits.shape[1]}")
        if not len(self.codes):
            self._reset(bits.shape[1])
        keys = np.ascontiguousarray(bits, np.int32).view(f"V{4 * self.width}").ravel().tolist()
        new = [key for key in dict.fromkeys(keys) if key not in self._code_numbers]
        first = len(self.codes)
        self.codes.extend(np.frombuffer(b"".join(new), np.int32).reshape(-1, self.width))
        self._code_numbers.update(zip(new, range(first, first + len(new)), strict=True))
        return np.fromiter(map(self._code_numbers.__getitem__, keys), np.int64, len(keys))

    def add_cells(self, codes: Ints, cells: NDArray[Any]) -> Ints:
        first = len(self.cells)
        self.code_of.array = self.code_of.array[:first]  # in case the last addition was interrupted
        self.code_of.extend(codes)
        self.cells.extend(cells)
        return np.arange(first, len(self.cells))

    def text(self, packed: int) -> str:
        if packed < 0:
            return " + ".join([f"|{bit}>" for bit in self.codes.array[~packed].tolist()])
        if (code := self.code_of.array.item(packed)) not in self._templates:
            self._templates[code] = self.text(~code).replace(">", ": %d>")
        return self._templates[code] % tuple(self.cells.array[packed].tolist())

    def value(self, packed: int) -> Sequence:
        return parse_literal(self.text(packed))

    def rows(self, owners: Ints, packed: Ints, vocabulary: Vocabulary) -> Rows:
        """Unpack values to label ids. Each label is spelled once, and its id kept."""
        has_cells = packed >= 0
        code_numbers, cells = ~packed, np.zeros((len(packed), self.width), np.int64)  # cell 0: the bare bit
        code_numbers[has_cells] = self.code_of.array[packed[has_cells]]
        cells[has_cells] = self.cells.array[packed[has_cells]]
        cells += has_cells[:, None]
        codes, code_places = np.unique(code_numbers, return_inverse=True)
        bits, bit_places = np.unique(self.codes.array[codes], return_inverse=True)
        columns = np.array([self._columns.setdefault(bit, len(self._columns)) for bit in bits.tolist()])
        if cells.max() >= self._ids.array.shape[1]:
            self._ids = Growing(np.int64, int(cells.max()) + 1)
        size = self._ids.array.shape[1]
        self._ids.extend(np.full((len(self._columns) - len(self._ids), size), -1))
        ids = self._ids.array.reshape(-1)
        keys = ((columns * size)[bit_places].reshape(-1, self.width)[code_places] + cells).ravel()
        if len(new := keys[ids[keys] < 0]):
            new.sort()
            new = new[run_starts(new)]
            names = dict(zip(columns.tolist(), map(str, bits.tolist()), strict=True))
            suffixes = ["", *(f": {cell}" for cell in range(size))]
            places = zip((new // size).tolist(), (new % size).tolist(), strict=True)
            ids[new] = vocabulary.intern([names[column] + suffixes[cell] for column, cell in places])
        return Rows(owners, np.full(len(packed), self.width), ids[keys], np.ones(len(keys)))

    def pack(self, tables: Iterable[RuleTable]) -> None:
        """Pack those rules of these tables that are codes or cells. Their values do not change."""
        slots_of: dict[str, list[int]] = {}
        entries: list[Any] = []
        for table in tables:
            entries = table.context.log.entries
            for slot in [slot for slot in table.slots.values() if type(entries[slot]) is not int]:
                rule = entries[slot] if type(entries[slot]) is str else table.read(slot)
                if isinstance(rule, Sequence) and len(rule) == 1 and set(rule[0].values()) == {1.0}:
                    rule = element_text(rule[0]) if "|" not in "".join(rule[0]) else ""
                if isinstance(rule, str):
                    slots_of.setdefault(rule, []).append(slot)
        for form in (_CODE_TEXT, _CELLS_TEXT):
            texts = list(filter(form.fullmatch, slots_of))
            width = self.width or (texts[0].count(">") if texts else 0)
            texts = [text for text in texts if text.count(">") == width]
            for start in range(0, len(texts), _AT_ONCE):
                for text, packed in self._pack_texts(texts[start : start + _AT_ONCE], width):
                    for slot in slots_of[text]:
                        entries[slot] = packed

    def _pack_texts(self, texts: list[str], width: int) -> Iterable[tuple[str, int]]:
        digits = "".join(texts).translate(_ONLY_DIGITS)
        numbers = np.fromstring(digits, np.int32, sep=" ").reshape(len(texts), width, -1)
        bits, cells = numbers[:, :, 0], numbers[:, :, 1:]
        regular = np.diff(np.sort(bits)).all(axis=1) & (cells < MAX_COLUMN_SIZE).all(axis=(1, 2))
        codes = self.add_codes(bits[regular])
        packed = self.add_cells(codes, cells[regular, :, 0]) if cells.size else ~codes
        return zip([texts[place] for place in np.flatnonzero(regular)], packed.tolist(), strict=True)
