"""Lines that differ only in their labels and weights, as a script writes them, are parsed and compiled once."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from semdb.language.errors import Line, Place
from semdb.language.syntax import Call, Expression, Factor, Ket, Node, Parentheses, Power, Rule

_LABEL = re.compile(r"\|(?!_|context>)([^<|>\n]+)>")  # those left out mean something to the compiler
_LABEL_OR_WEIGHT = re.compile(r"\|(?!_|context>)([^<|>\n]+)>|(?<=[ (])([0-9]{1,20}(?:\.[0-9]+)?)(?= ?\|| [^\W\d]| \()")
_MOST = 2000  # shapes kept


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


class Shapes:
    """Those of one dialect that an engine has met."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, ...], Shape] = {}

    def find(self, text: str) -> tuple[Shape, list[str]] | None:
        """A line's shape, and what fills its holes."""
        parts = _LABEL.split(text)
        if shape := self._known.get(tuple(parts[::2])):
            return shape, parts[1::2]
        key, holes = _with_weights(text)
        return (shape, holes) if (shape := self._known.get(key)) else None

    def add(self, node: Node, line: Line) -> None:
        if len(self._known) > _MOST:
            self._known.clear()
        if not isinstance(node, Expression | Rule) or node.depth > 8:
            return
        fillable = set(_fillable(node))
        keys = {_LABEL: tuple(_LABEL.split(line.text)[::2]), _LABEL_OR_WEIGHT: _with_weights(line.text)[0]}
        for pattern, key in keys.items():
            if all(found.span() in fillable for found in pattern.finditer(line.text)):
                self._known[key] = Shape(node, line, pattern)


def _with_weights(text: str) -> tuple[tuple[str, ...], list[str]]:
    parts = _LABEL_OR_WEIGHT.split(text)
    kinds = "".join(["|" if label else "#" for label in parts[1::3]])
    return ("\n", kinds, *parts[::3]), [a or b for a, b in zip(parts[1::3], parts[2::3], strict=True)]


def _fillable(node: Any) -> Iterator[tuple[int, int]]:
    """The kets and factors that are evaluated now. Those in a stored rule or a bracket are kept as text."""
    match node:
        case Ket() | Factor():
            yield node.start, node.end
        case Rule(subject=Expression() as subject, right=Expression() as right):
            yield from (*_fillable(subject), *_fillable(right))
        case Expression():
            for _, term in node.terms:
                for part in (*term.operators, term.operand):
                    yield from _fillable(part)
        case Call():
            for argument in node.arguments:
                yield from _fillable(argument)
        case Parentheses(inside=inner) | Power(operator=inner):
            yield from _fillable(inner)
