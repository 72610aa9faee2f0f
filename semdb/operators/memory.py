"""If-then machines over sparse codes"""

from collections.abc import Callable, Iterator
from functools import cache
from operator import add
from typing import Any

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Op, Positive
from semdb.language.registry import operator
from semdb.operators.common import per_ket
from semdb.operators.knowledge import starts_with
from semdb.operators.labels import extract_category
from semdb.operators.similarity import similar_input
from semdb.values import EMPTY, NOTHING, Sequence, Superposition, fresh, ket
from semdb.values.limits import MAX_NESTING, check_label_length, check_size
from semdb.values.sequence import single
from semdb.values.superposition import adopt

_END = "end of sequence"
_BYTE = 256
_MAX_STEPS = 10_000


@operator("append-column")
def append_column(sp: Superposition, size: Positive) -> Superposition:
    """Replace each ket by all the cells of its column, in the style of hierarchical temporal memory (HTM).

    Each input ket stands for a column of `size` cells. The cells of column `|17>` are `|17: 0>`,
    `|17: 1>` and so on.

    sa: append-column[3] |17>
    |17: 0> + |17: 1> + |17: 2>
    """
    check_size(size * max(len(sp), 1))
    check_label_length(size * sum(map(len, sp)))
    cells = [f": {cell}" for cell in range(size)]
    return adopt({label + cell: c for label, c in sp.items() for cell in cells})


@operator("random-column")
def random_column(engine: Engine, sp: Superposition, size: Positive) -> Superposition:
    """Replace each ket by one cell of its column, chosen at random.

    Each input ket stands for a column of `size` cells, as in `append-column`, so `|17>` may become
    `|17: 4>`.

    sa: extract-category random-column[10] (|17> + |42>)
    |17> + |42>
    """
    if size > _BYTE:
        return adopt({f"{label}: {engine.random.randrange(size)}": c for label, c in sp.items()})
    endings, unfair = _cells_by_byte(size)
    drawn, count = b"", len(sp)
    while len(drawn) < count:  # bytes are drawn ten times quicker than numbers
        drawn += engine.random.randbytes(count + 8).translate(None, unfair)
    return _Cells(sp, endings, drawn)


class _Cells(Superposition):
    """A byte for each cell, until its label is needed. A script may write a million of these."""

    __slots__ = ("_columns", "_drawn", "_endings")

    def __init__(self, columns: Superposition, endings: list[str], drawn: bytes) -> None:
        self._columns, self._endings, self._drawn = columns, endings, drawn
        columns.keys()  # so that these never nest

    def __getattr__(self, name: str) -> Any:
        if name != "_kets":
            raise AttributeError(name)
        labels = map(add, self._columns, map(self._endings.__getitem__, self._drawn))
        self._kets = dict(zip(labels, self._columns.values(), strict=True))
        self._columns = adopt(self._kets)
        return self._kets

    def __len__(self) -> int:
        return len(self._columns)

    def cost(self) -> int:
        return self._columns.cost()

    def is_finite(self) -> bool:
        return self._columns.is_finite()


@cache
def _cells_by_byte(size: int) -> tuple[list[str], bytes]:
    return [f": {byte % size}" for byte in range(_BYTE)], bytes(range(_BYTE - _BYTE % size, _BYTE))


def _walk(engine: Engine, cells: Superposition) -> Iterator[str]:
    """The name of these cells, then of each successor, up to the end of the sequence."""
    name = None
    for _ in range(_MAX_STEPS + 1):
        where = f"after |{name}>" if name else "at its start"
        name = similar_input(engine, single(extract_category(cells)), "encode").first()[0]
        if not name:
            raise SemdbError(f"the sequence is broken {where}: no encode rule matches the next cells")
        if name == _END:
            return
        yield name
        node = similar_input(engine, single(cells), "pattern").first()[0]
        cells = engine.ask("then", node).flatten() if node else NOTHING
    raise SemdbError(f"the sequence has not reached |{_END}> after {_MAX_STEPS:,} steps")


def _start_of(engine: Engine, label: str) -> Superposition:
    return engine.value_of("start-node", label).flatten() if label else NOTHING


def _visit(engine: Engine, cells: Superposition, visit: Callable[[str], object], depth: int = 0) -> Sequence:
    if depth > MAX_NESTING:
        raise SemdbError(f"sequences hold each other more than {MAX_NESTING} deep, so one probably holds itself")
    if not cells:
        return EMPTY
    for name in _walk(engine, cells):
        visit(name)
    return fresh(_END)


@operator("follow-sequence")
def follow_sequence(engine: Engine, sp: Superposition, op: Op | None = None) -> Sequence:
    """Print the words of a sequence that is stored as `pattern` and `then` rules, starting from the input's cells.

    In such a sequence, `encode` gives the columns that stand for a word. Each step is a node whose
    `pattern` is the cells of one word, and whose `then` is the cells of the next. The bundled walks.sw
    is an example. With `op`, that operator is applied to each word instead of printing it.

    sa: load walks.sw
    sa: follow-sequence start-node |greeting>
    |good>
    |time>
    |end of sequence>
    """
    return _visit(engine, sp, lambda name: engine.output.line(f"|{name}>") if op is None else engine.ask(op, name))


@operator("recall-sentence")
def recall_sentence(engine: Engine, sp: Superposition) -> Sequence:
    """Print a stored sequence as `follow-sequence` does, but fill in each word that names a class of sequences.

    A word `x` names a class if there are sequences called `|x: ...>`. One of those is chosen at random
    and printed in its place.

    sa: load walks.sw
    sa: recall-sentence start-node |greeting>
    |good>
    |morning>
    |end of sequence>
    """

    def say(name: str, depth: int) -> None:
        members = list(starts_with(engine, ket(f"{name}: ")))
        if members and _start_of(engine, members[0]):
            cells = _start_of(engine, engine.random.choice(members))
            _visit(engine, cells, lambda inner: say(inner, depth + 1), depth)
        else:
            engine.output.line(f"|{name}>")

    return _visit(engine, sp, lambda name: say(name, 1))


@operator("recall-sequence")
def recall_sequence(engine: Engine, sp: Superposition) -> Superposition:
    """Print the stored sequence that each input ket names.

    The ket's `start-node` rule gives the first cells, and the rest is followed as in `follow-sequence`.
    A ket with no such rule comes back unchanged.

    sa: load walks.sw
    sa: recall-sequence |greeting>
    recall sequence: |greeting>
    |good>
    |time>
    |end of sequence>
    """

    def recall(label: str, c: float) -> Superposition:
        if not (cells := _start_of(engine, label)):
            return ket(label, c)
        engine.output.line(f"recall sequence: {ket(label, c)}")
        return follow_sequence(engine, cells).flatten()

    return per_ket(sp, recall)


@operator("print-sequence")
def print_sequence(engine: Engine, sp: Superposition) -> Superposition:
    """Print the stored sequence that each input ket names, along with the sequences nested in it.

    It works as `recall-sequence` does, except that a word with a `start-node` rule of its own is
    replaced by the words of that sequence.

    sa: load walks.sw
    sa: print-sequence |letter>
    print sequence: |letter>
    print sequence: |greeting>
    |good>
    |time>
    |friend>
    |end of sequence>
    """

    def show(label: str, c: float, depth: int = 0) -> Superposition:
        if not (cells := _start_of(engine, label)):
            if depth:
                engine.output.line(f"|{label}>")
            return ket(label, c)
        engine.output.line(f"print sequence: {ket(label, c)}")
        if next(_walk(engine, cells), None) == label:
            engine.output.line(str(ket(label, c)))
            return NOTHING
        return _visit(engine, cells, lambda name: show(name, 1.0, depth + 1), depth).flatten()

    return per_ket(sp, show)
