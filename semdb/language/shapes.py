"""Lines that differ only in their labels and weights, as a script writes them, are parsed and compiled once."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from semdb.language.errors import Line, Place
from semdb.language.syntax import Expression, Node, Query, Rule, leaves

_LABEL = re.compile(r"\|(?![_?]|context>)([^<|>\n]+)>")  # those left out mean something to the compiler
_LABEL_OR_WEIGHT = re.compile(
    r"\|(?![_?]|context>)([^<|>\n]+)>|(?<=[ (])([0-9]{1,20}(?:\.[0-9]+)?)(?= ?\|| [^\W\d]| \()"
)
_NOTHING = re.compile(r"\A(?!)")
_MOST = 2000  # shapes kept
_LONGEST = 2000  # characters of a line that is kept as a shape
_HOLE = "\r"  # no line holds one


class Shape:
    """The first such line, parsed. What may differ in the others are its holes."""

    def __init__(self, node: Node, line: Line, pattern: re.Pattern[str]) -> None:
        self.node, self.line, self._pattern = node, line, pattern
        self.holes = {found.start(): number for number, found in enumerate(pattern.finditer(line.text))}
        self.compiled: Callable[..., Any] | None = None

    def moved(self, place: Place, line: Line) -> Place:
        """The same place in another line of this shape."""
        if place.line is not self.line:
            return place
        ends = [[found.end() for found in self._pattern.finditer(each.text)] for each in (self.line, line)]
        shifts = [(0, 0), *((old, new - old) for old, new in zip(*ends, strict=True))]
        return Place(line, *(at + max(shift for shift in shifts if shift[0] <= at)[1] for at in place[1:]))


class ShapedRun(NamedTuple):
    """Lines of known shapes, and what fills all their holes."""

    file: str
    first_line: int
    shapes: list[Shape]
    texts: list[str]
    holes: list[str]

    def lines(self) -> Iterator[tuple[Shape, list[str], Line]]:
        file, number, shapes, texts, holes = self
        end = 0
        for shape, text in zip(shapes, texts, strict=True):
            line = tuple.__new__(Line, (file, number, text))  # `Line(...)` takes twice as long
            yield shape, holes[end : (end := end + len(shape.holes))], line
            number += 1


class Shapes:
    """Those of one dialect that an engine has met."""

    def __init__(self) -> None:
        self._known: dict[str, Shape] = {}

    def run_at(self, text: str, file: str, first_line: int) -> ShapedRun | None:
        """The first of these whole lines, for as long as their shapes are known."""
        for pattern in (_LABEL, _LABEL_OR_WEIGHT, _NOTHING):
            skeleton, holes = _taken_apart(text, pattern)
            if shapes := list(takewhile(bool, map(self._known.get, skeleton.split("\n")[:-1]))):
                return ShapedRun(file, first_line, shapes, text.split("\n", len(shapes))[:-1], holes)  # type: ignore[arg-type]
        return None

    def add(self, node: Node, line: Line) -> None:
        if len(self._known) > _MOST:
            self._known.clear()
        if not isinstance(node, Expression | Rule) or node.depth > 8 or len(line.text) > _LONGEST:
            return
        fillable = {(leaf.start, leaf.end) for leaf in leaves(node) if not isinstance(leaf, Query)}
        for pattern in (_LABEL, _LABEL_OR_WEIGHT):
            if all(found.span() in fillable for found in pattern.finditer(line.text)):
                self._known[_taken_apart(line.text, pattern)[0]] = Shape(node, line, pattern)
        if (
            isinstance(node, Expression) and "where" in line.text
        ):  # a query's labels are no holes, so only the very same line has its shape
            self._known[line.text] = Shape(node, line, _NOTHING)


def _taken_apart(text: str, pattern: re.Pattern[str]) -> tuple[str, list[str]]:
    """The text with a mark for each hole, and what fills them. Each pattern and kind of hole has its own mark."""
    parts: list[Any] = pattern.split(text)
    if pattern is not _LABEL_OR_WEIGHT:
        return f"{_HOLE}a".join(parts[::2]), parts[1::2]
    holes = [label or weight for label, weight in zip(parts[1::3], parts[2::3], strict=True)]
    parts[1::3], parts[2::3] = [_HOLE] * len(holes), ["b" if label else "c" for label in parts[1::3]]
    return "".join(parts), holes
