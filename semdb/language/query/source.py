"""A query as it was written, and its expressions compiled to run on columns."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from semdb.language.code import Code
from semdb.language.columns import Column, Superpositions, for_each_row
from semdb.language.compiled import Compiled
from semdb.language.engine import Engine, Given
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.syntax import Expression, Ket, variables, walk
from semdb.values.unboxed import Unboxed

# Compiles an expression, with a parameter for each of these kets. The last argument says whether it is traced.
Build = Callable[[Expression, list[str], bool], Code]


class Source:
    """Where a query stands, and the compiler for its expressions."""

    def __init__(self, engine: Engine, line: Line, build: Build, nodes: tuple[Any, ...], is_in_body: bool) -> None:
        """`nodes` are the query and, if it has one, its rule's subject."""
        self.engine, self.line, self.is_in_body = engine, line, is_in_body
        self._build = build
        self._compiled: dict[Any, Compiled] = {}
        self.variables: dict[str, Ket] = {}  # each at its first place. One that only an inner query has is that one's
        for ket in (ket for node in nodes for ket in variables(node, into_queries=False)):
            self.variables.setdefault(ket.label, ket)

    @property
    def given(self) -> Mapping[str, Given]:
        """What Python has handed to variables. It reaches no query in a stored rule."""
        return {} if self.is_in_body else self.engine.given

    def place(self, node: Any) -> Place:
        return Place(self.line, node.start, node.end)

    def text(self, node: Any) -> str:
        """A part of the query on one line."""
        return " ".join(map(str.strip, self.place(node).text.split("\n"))).strip()

    def error(self, cause: str, node: Any) -> LanguageError:
        return LanguageError(cause, self.place(node))

    def compiled(self, expression: Expression, kets: list[str]) -> Compiled:
        if (key := (expression, *kets)) not in self._compiled:
            self._compiled[key] = Compiled(self.engine, partial(self._build, expression, kets))
        return self._compiled[key]


class Setting(NamedTuple):
    """A query in one run: its source, and what the kets that it takes from around it stand for."""

    source: Source
    outer: Mapping[str, Unboxed]  # such as `_self` in a rule's body, or a variable of an enclosing query
    aliases: Mapping[str, str] = {}  # `_self`, where it is another name for the variable that is a rule's subject

    @property
    def engine(self) -> Engine:
        return self.source.engine

    def variable(self, label: str) -> str | None:
        """The variable that a written label is, if it is one."""
        label = self.aliases.get(label, label)
        return label if label in self.source.variables and label not in self.outer else None


class Calculation:
    """An expression in a query's variables."""

    def __init__(self, setting: Setting, expression: Expression) -> None:
        self._setting, self.engine, self.expression = setting, setting.engine, expression
        labels = dict.fromkeys(node.label for node in walk(expression) if isinstance(node, Ket))
        self._kets = [label for label in labels if label in setting.outer or setting.variable(label)]
        self.variables = frozenset(filter(None, map(setting.variable, self._kets)))

    def evaluate(self, value_of: Callable[[str], Any], size: int, keep_faults: bool = False) -> Column | Superpositions:
        """Its value in each of `size` rows. `value_of` gives a variable's column."""
        setting = self._setting
        arguments = [value_of(name) if (name := setting.variable(x)) else setting.outer[x] for x in self._kets]
        body = setting.source.compiled(self.expression, self._kets)
        return for_each_row(setting.engine, body, arguments, size, keep_faults)
