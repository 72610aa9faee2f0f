"""`Outline`: what one file defines and uses, and its syntax errors, found without running it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from semdb.language.dialects import Dialect
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.literal_run import LiteralRun
from semdb.language.parser import parse, terminal, with_line_feeds
from semdb.language.registry import Registry
from semdb.language.shapes import Shape, ShapedRun, Shapes
from semdb.language.syntax import Body, Expression, Node, QueryRule, Rule, Statement
from semdb.packages import MODEL
from semdb.store.context import CONTEXT
from semdb.store.store import FIRST_CONTEXT, Store
from semdb.tools.references import Asked, Definition, Mention, Presumed, Reference, Switch, Use, references
from semdb.tools.side_effects import LEARNING_FUNCTIONS
from semdb.tools.slips import ReplacedRules, Slip, slips_in_text
from semdb.values import unescape

ContextName = str | None  # None before a file chooses one: it is then whichever the file is loaded into


class Heads(NamedTuple):
    """Those of ket rules, as parallel lists. `|context>` stands in for a subject that is computed."""

    context: ContextName
    ops: list[str]
    labels: list[str]
    lines: Callable[[], list[Line]]


class Outline:
    def __init__(self, file: str) -> None:
        self.file = file
        self.syntax_errors: list[LanguageError] = []
        self.slips: list[Slip] = []
        self.heads: list[Heads] = []
        self.functions: list[tuple[ContextName, Definition]] = []
        self.queries: list[tuple[ContextName, Asked]] = []
        self.presumed: set[str] = set()
        self.uses: defaultdict[tuple[Use, ContextName], list[Callable[[], Place]]] = defaultdict(list)
        self.has_computed_context = False
        self.text = ""

    def clauses(self) -> Iterator[tuple[QueryRule, Line]]:
        rules = ((asked.node, asked.line) for _, asked in self.queries if isinstance(asked.node, QueryRule))
        return ((rule, line) for rule, line in rules if rule.arrow == "#=>")

    def definitions(self, op: str) -> Iterator[Line]:
        """The statements that give it rules."""
        yield from (line for clause, line in self.clauses() if clause.op == op)
        yield from (definition.line for _, definition in self.functions if definition.op == op)
        for heads in self.heads:
            if op in heads.ops:
                yield from (line for other, line in zip(heads.ops, heads.lines(), strict=False) if other == op)


def outline_of_text(text: str, file: str, dialect: Dialect, builtins: Registry) -> Outline:
    outline = Outline(file)
    outline.text = text
    builder = _OutlineBuilder(outline, dialect, builtins)
    for part in parse(text, file, 1, dialect, _ShapesWithBodies(), faults=outline.syntax_errors):
        if isinstance(part, LiteralRun):
            builder.add_literal_run(part)
        elif isinstance(part, ShapedRun):
            builder.add_shaped_run(part)
        else:
            builder.add_statement(part)
    outline.slips += slips_in_text(with_line_feeds(text, dialect), file, dialect)
    outline.slips += [] if outline.has_computed_context else builder.replaced.slips
    for heads in list(outline.heads):
        if MODEL in heads.labels:
            outline.heads.append(_unplaced(heads.context, _operators_of_model(text)))
    return outline


def _operators_of_model(text: str) -> list[str]:
    """Those that the model in a file computes. Each category in its `case-events` rules is an attribute."""
    from semdb.sequences.settings import CASE, CASE_OPERATORS, LATEST, LINE_OPERATORS, PLAIN_OPERATORS, SESSION, WINDOW
    from semdb.sequences.stored.learned import Learned, attribute_operators

    cases = "".join(re.findall(rf"(?m)^{CASE} .*", text))
    attributes = set(re.findall(r"\+ \|([^|>]+?): ", cases)) - {"time"}
    named = attribute_operators(sorted(map(unescape, attributes)))
    views = (*CASE_OPERATORS, *named, *(LATEST + op for op in named)) if cases else PLAIN_OPERATORS
    is_of_raw_log = re.search(rf"(?m)^(?:{SESSION}|{WINDOW}) ", text)
    return [*Learned.computes, *views, *(LINE_OPERATORS if is_of_raw_log else ())]


def outline_of_store(store: Store, file: str) -> Outline:
    """For rules that came from data, a snapshot or Python."""
    outline = Outline(file)
    for context in store.contexts.values():
        views = context.owner.viewed if context.owner else ()
        ops = [op for op in context.operators() if op in views or context.tables[op].has_labels()]
        outline.heads.append(_unplaced(None, ops))
        outline.functions += [(None, Definition(op, Line(file, 1, ""), None, n)) for op, n, _ in context.functions()]
        name = None if context is store.context else context.name
        outline.queries += [
            (name, Asked(clause.body.rule, Line(file, 1, clause.body.source.line.text), True, False))
            for _, _, clause in context.clauses()
        ]
    return outline


def _unplaced(context: ContextName, ops: list[str]) -> Heads:
    return Heads(context, ops, [CONTEXT] * len(ops), list)


class _ShapesWithBodies(Shapes):
    """Nothing is compiled here, so one-line stored rules can share a shape too."""

    def add(self, node: Node, line: Line) -> None:
        match node:
            case Rule(right=Body(statements=[Statement(Expression() as right, _)], dialect=dialect)):
                if line.text[node.start + 1] == dialect.mark:  # the shape would not keep its own dialect
                    return
                node = node._replace(right=right)
        labels_are_names = f"|{CONTEXT}>" in line.text or any(f"{name}(" in line.text for name in LEARNING_FUNCTIONS)
        if not labels_are_names and "where" not in line.text:
            super().add(node, line)


class _OutlineBuilder:
    def __init__(self, outline: Outline, dialect: Dialect, builtins: Registry) -> None:
        self._outline, self._dialect, self._builtins = outline, dialect, builtins
        self._of_shape: dict[Shape, list[Reference]] = {}
        self.replaced = ReplacedRules()
        self._start_heads(None)

    def add_literal_run(self, run: LiteralRun) -> None:
        ops, labels, _, values = run.columns()
        self._outline.heads.append(Heads(self._context, ops, labels, lambda: run.lines))
        self._start_heads(self._context)
        for row, name in enumerate(map(terminal("NAME").match, values)):
            if self.replaced.waiting and (name or ops[row] in self.replaced.waiting):
                self.replaced.see(None, run.lines[row], self._context)
            if name:  # `op |a> => name |b>`
                use = Use("", name[0], self._dialect)
                self._outline.uses[use, self._context].append(partial(_place_of_copy, run, row, name[0]))

    def add_shaped_run(self, run: ShapedRun) -> None:
        for shape, holes, line in run.lines():
            self.replaced.see(shape.node, line, self._context)
            if shape not in self._of_shape:
                statement = Statement(shape.node, shape.line)
                self._of_shape[shape] = list(references(statement, self._dialect, self._builtins))
            for found in self._of_shape[shape]:
                if isinstance(found, Mention):
                    self._outline.uses[found.use, self._context].append(partial(shape.moved, found.place, line))
                elif isinstance(found, Definition):
                    hole = shape.holes.get(found.subject.start) if found.subject else None
                    self._define(found, line, None if hole is None else holes[hole])

    def add_statement(self, statement: Statement) -> None:
        self.replaced.see(*statement, self._context)
        for found in references(statement, self._dialect, self._builtins):
            match found:
                case Mention(use, place):
                    self._outline.uses[use, self._context].append(partial(Place, *place))
                case Definition():
                    self._define(found, found.line)
                case Asked():
                    self._outline.queries.append((self._context, found))
                case Presumed(pattern):
                    self._outline.presumed.add(pattern)
                case Switch(None):
                    self._outline.has_computed_context = True
                case Switch(name):
                    self._start_heads(None if name == FIRST_CONTEXT else name)

    def _define(self, definition: Definition, line: Line, label: str | None = None) -> None:
        if definition.arguments:
            self._outline.functions.append((self._context, definition._replace(line=line)))
        else:
            self._heads.ops.append(definition.op)
            self._heads.labels.append(label or (definition.subject.label if definition.subject else "") or CONTEXT)
            self._lines.append(line)

    def _start_heads(self, context: ContextName) -> None:
        self._context, self._lines = context, list[Line]()
        self._heads = Heads(context, [], [], self._lines.copy)
        self._outline.heads.append(self._heads)


def _place_of_copy(run: LiteralRun, row: int, name: str) -> Place:
    line = run.lines[row]
    start = line.text.index(name, line.text.index(">"))
    return Place(line, start, start + len(name))
