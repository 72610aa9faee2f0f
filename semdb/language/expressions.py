"""Compiles expressions: each operator becomes one call, and each value a variable."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from semdb.language.code import RESULT, Callee, Code
from semdb.language.compiled import Closure, Compiled
from semdb.language.dialects import Dialect
from semdb.language.dispatch import bracketed_name, branches_of_if, called_name, plain_name
from semdb.language.engine import Engine
from semdb.language.errors import Line, Place
from semdb.language.infix import condition, infix
from semdb.language.joining import joining
from semdb.language.parameters import Formula
from semdb.language.precedence import LOGIC
from semdb.language.registry import Function
from semdb.language.stack import LEVELS, is_deep, on_new_stack
from semdb.language.syntax import (
    Bracket,
    Call,
    Expression,
    Factor,
    Inline,
    Ket,
    Name,
    Operator,
    Parentheses,
    Power,
    Query,
    Term,
    leaves,
    walk,
)
from semdb.language.trace import Span
from semdb.store.context import Context
from semdb.store.log import RuleLog
from semdb.store.rules import StoredRule
from semdb.values.limits import MAX_BLOCK_NESTING
from semdb.values.sequence import EMPTY, Sequence
from semdb.values.unboxed import Unboxed, boxed, of_label

if TYPE_CHECKING:
    from semdb.language.query.source import Source

_JOINERS = ("+", "-", ".", "_", "__")
_LONGEST_RUN = 100  # operators or terms in one function; a longer chain or sum is compiled in parts
SUBJECT = ("_self", "_self1")


class Scope(NamedTuple):
    """What the text being compiled can see. Its methods add code, and give the variable that holds the result."""

    engine: Engine
    code: Code
    line: Line
    dialect: Dialect
    traced: bool
    bound: Mapping[str, str] = {}  # the variables of `_self` and its kin
    holes: Mapping[int, str] = {}  # of a shape, by where they start: the variables that hold their text
    rule: tuple[str, int] | None = None  # whose body this is: its name, and argument count if a function rule
    weight: str | None = None  # the ket whose coefficient each written ket takes
    in_query: bool = False  # there, an infix sign with nothing on one side gives nothing

    def call(self, run: Callable[..., Any], kind: str, at: Any, *arguments: str, detail: Any = None) -> str:
        return self.invoke(Callee(run, kind, detail), at, *arguments)

    def invoke(self, callee: Callee, at: Any, *arguments: str, into: str = "") -> str:
        result: str = self.code.call(callee, Place(self.line, at.start, at.end), *arguments, into=into)
        return result

    def expression(self, node: Expression, given: str | None = None, branches: bool = False) -> str:
        """A term with no operand starts from `given`. The terms of a bracketed operator are `branches`."""
        if node.depth and not node.depth % LEVELS and is_deep():
            return on_new_stack(partial(self._fold, node, given, branches))
        return self._fold(node, given, branches)

    def _fold(self, node: Expression, given: str | None, branches: bool) -> str:
        if len(node.terms) > _LONGEST_RUN and all(sign in _JOINERS for sign, _ in node.terms):
            return self._long_sum(node, given, branches)
        signs: list[str] = []
        values: list[str] = []
        previous = ""

        def joined() -> str:
            if signs == ["+"]:
                return values[0]
            kind = "sum" if {*signs} <= {"+", "-"} else "pure"
            return self.call(joining(self.engine, signs, self.dialect, branches), kind, node, *values)

        for sign, term in node.terms:
            if sign in _JOINERS:
                signs.append(sign)
                values.append(previous := self._term(term, given))
                continue
            at = Ket(sign, term.start, term.start + len(sign))
            left = previous if sign in ("==", "!=") else joined()
            if sign in LOGIC and self.dialect.ranks_infix:
                previous, holds, is_or = (
                    self.code.variable(self.code.constant(EMPTY)),
                    condition(self.engine),
                    sign == "||",
                )
                with self.code.block("if", self.call(partial(_is_open, holds, is_or), "open", at, left)):
                    self.code.set(previous, self._term(term, given))
            else:
                previous = self._term(term, given)
            with self._step(at, (node.start, _end(term)), previous, left) as done:
                result = done(self.invoke(self._infix(sign), at, left, previous))
            signs, values = ["+"], [result]
        return joined()

    def _long_sum(self, node: Expression, given: str | None, branches: bool) -> str:
        """Its terms are worked out in batches, and then joined all at once."""

        def batch(terms: tuple[tuple[str, Term], ...], scope: Scope, value: str) -> str:
            return scope.call(
                lambda *values: values, "pure", node, *(scope._term(term, given and value) for _, term in terms)
            )

        start, firsts = given or self.code.constant(EMPTY), range(0, len(node.terms), _LONGEST_RUN)
        batches = [
            self._apart(node, partial(batch, node.terms[first : first + _LONGEST_RUN]), start) for first in firsts
        ]
        join = joining(self.engine, [sign for sign, _ in node.terms], self.dialect, branches)
        return self.call(lambda *parts: join(*chain.from_iterable(parts)), "effect", node, *batches)

    def _infix(self, sign: str) -> Callee:
        run = infix(self.engine, sign, self.dialect)
        if self.in_query and sign not in LOGIC:
            run = partial(_unless_missing, run)
        return Callee(run, "infix", (sign, self.dialect, self.in_query))

    def label(self, ket: Ket) -> str | None:
        """The variable with a ket's label, if that is all there is to it."""
        if ket.label in self.bound or not ket.label or self.weight:
            return None
        return self.holes.get(ket.start) or self.code.constant(ket.label)

    def _lone_label(self, node: Expression) -> str | None:
        match node.terms:
            case [("+", Term((), Ket() as ket))] if (
                ket.start not in self.holes and type(of_label(ket.label)) is Sequence
            ):
                return self.label(ket)
        return None

    def _term(self, term: Term, given: str | None) -> str:
        operand, operators = term.operand, term.operators[::-1]
        if isinstance(operand, Parentheses):
            value = self.expression(operand.inside, given)
        elif isinstance(operand, Query):
            value = self._query(operand)
        elif operand is None:
            value = given or self.code.constant(EMPTY)
        elif operand.label in self.bound:
            value = self.bound[operand.label]
        else:
            self.code.has_kets = True
            value = self._ket(operand, operators[0] if operators else None)
        if len(operators) <= _LONGEST_RUN:
            return self._chain(value, operators, _end(term))
        for first in range(0, len(operators), _LONGEST_RUN):
            part = operators[first : first + _LONGEST_RUN]
            value = self._apart(part[0], partial(Scope._chain, operators=part, end=_end(term)), value)
        return value

    def _chain(self, value: str, operators: tuple[Operator, ...], end: int) -> str:
        """Apply operators in turn. `end` is where their term ends."""
        for node in operators:
            with self._step(node, (node.end, end), value) as done:
                value = done(self._operator(node, value))
        return value

    def _query(self, node: Query) -> str:
        from semdb.language.query.asking import Asking

        with self._step(node, (0, 0), self.code.constant(EMPTY)) as done:
            return done(self.with_outer_kets(Asking(self.source(node), node).value, node))

    def with_outer_kets(self, run: Callable[[dict[str, Unboxed]], Unboxed], at: Any) -> str:
        """Call a query with the values of `|_self>` and of the other kets that it takes from around it."""
        text = self.line.text[at.start : at.end]
        outer = {name: variable for name, variable in self.bound.items() if f"|{name}>" in text}
        self.code.has_kets = True
        kind = "pure" if self.in_query else "effect"  # within another query, it runs once for each distinct value
        return self.call(lambda *values: run(dict(zip(outer, values, strict=True))), kind, at, *outer.values())

    def source(self, *nodes: Any) -> "Source":
        """What a query that is written here needs of the compiler."""
        from semdb.language.query.source import Source

        def build(node: Expression, kets: list[str], traced: bool) -> Code:
            code = Code(len(kets))
            bound = dict(zip(kets, code.parameters, strict=True))
            scope = Scope(self.engine, code, self.line, self.dialect, traced, bound, rule=self.rule, in_query=True)
            code.set(RESULT, scope.expression(node))
            return code

        return Source(self.engine, self.line, build, nodes, is_in_body=self.rule is not None)

    def _ket(self, ket: Ket, first: Operator | None) -> str:
        is_learned = isinstance(first, Name) and not self.engine.builtins.plain(first.name, self.dialect)
        if is_learned and not self.traced and (label := self.label(ket)):
            return label  # a look-up needs no more
        if ket.start in self.holes:
            return self.call(of_label, "pure", ket, self.holes[ket.start])
        value = self.code.constant(of_label(ket.label))
        return self.call(_weighed, "pure", ket, value, self.weight) if self.weight else value

    @contextmanager
    def _step(self, node: Any, operands: tuple[int, int], *values: str) -> Iterator[Callable[[str], str]]:
        """Tell the tracer of an operator, and then of its result."""
        engine: Any = self.engine

        def done(result: str) -> str:
            if self.traced:
                self.call(lambda value: engine.tracer.leave(value), "effect", node, result)
            return result

        if self.traced:
            text, span = self._text(node) or "-", Span(self.line.number, node.start, *operands)
            self.call(lambda *both: engine.tracer.enter(text, span, *both), "effect", node, *values)
        yield done

    def _text(self, node: Any) -> str:
        return " ".join(map(str.strip, self.line.text[node.start : node.end].split("\n")))

    def _operator(self, node: Operator, value: str) -> str:
        engine, code = self.engine, self.code
        match node:
            case Name(name=name):
                if callee := plain_name(engine, name, self.dialect, self.rule is not None and self.rule[0] == name):
                    return self.invoke(callee._replace(detail=(callee.detail[0], (), name)), node, value)
                arguments = code.constant(name), value, code.constant(self.dialect.aligns_sums)
                return self.call(engine.applied, "learned", node, *arguments)
            case Factor(factor=factor):
                written = self.holes.get(node.start) or code.constant(factor)
                return self.call(lambda x, by: engine.paid(boxed(x).scaled(float(by))), "sum", node, value, written)
            case Bracket():
                return self._bracket(node, value)
            case Call():
                return self._call(node, value)
            case Power() if code.loops >= MAX_BLOCK_NESTING:
                return self._apart(node, lambda scope, given: scope._operator(node, given), value)
            case Power(operator=inner):
                repeated = code.variable(value)
                rounds = code.constant(range(min(node.times, 2**62)))
                with code.block("for", "_", rounds), self.metered(node), self._step(inner, (0, 0), repeated) as done:
                    code.set(repeated, done(self._operator(inner, repeated)))
                return repeated
            case Parentheses():
                return self.expression(node.inside, value, branches=True)

    def _apart(self, at: Any, add: Callable[["Scope", str], str], value: str) -> str:
        """What `add` compiles, as a function of its own, applied to `value`.

        Python limits how deep the loops in one function may nest. And the parts of a very long statement tend to have
        one structure, so as functions they are compiled only once.
        """
        outer = list(filter(None, dict.fromkeys([value, self.weight, *self.bound.values(), *self.holes.values()])))
        code = Code(len(outer))
        inner = dict(zip(outer, code.parameters, strict=True))
        scope = self._replace(
            code=code,
            bound={name: inner[variable] for name, variable in self.bound.items()},
            holes={start: inner[variable] for start, variable in self.holes.items()},
            weight=self.weight and inner[self.weight],
        )
        code.set(RESULT, add(scope, inner[value]))
        self.code.steps += code.steps
        return self.call(code.function(), "effect", at, *outer)

    @contextmanager
    def metered(self, at: Any) -> Iterator[None]:
        """One round of a loop, which pays for its steps."""
        before = self.code.steps
        yield
        self.call(self.engine.spend, "spend", at, self.code.constant(self.code.steps - before + 1))

    def _call(self, node: Call, given: str) -> str:
        code, count = self.code, len(node.arguments)
        inner = self._replace(weight=None)
        callee = called_name(self.engine, node.name, count, self.dialect, self.rule)
        callee = callee._replace(detail=(callee.detail[0], None, node.name))
        if node.name != "if" or count not in (3, 4):
            arguments = []
            for argument in node.arguments:
                arguments.append(inner.expression(argument))
            builtin = callee.detail[0]
            if not (isinstance(builtin, Function) and builtin.takes_unboxed and builtin.accepts(count)):
                return self.invoke(callee, node, given, *arguments)
            with code.block("if", code.constant(self.engine.store.tables_named(node.name))):
                result: str = self.invoke(callee, node, given, *arguments)
            with code.block("else"):  # no rule can hide the built-in
                labels = [inner._lone_label(x) or value for x, value in zip(node.arguments, arguments, strict=True)]
                direct = Callee(builtin.implementation, "pure")
                return self.invoke(direct, node, code.constant(self.engine), *labels, into=result)
        test = inner.expression(node.arguments[0])
        choose = branches_of_if(self.engine, count, self.rule == ("if", count))
        *needed, is_overridden = code.call(choose, Place(self.line, node.start, node.end), test, results=count)
        result, branches = code.variable(test), []
        for flag, argument in zip(needed, node.arguments[1:], strict=True):
            with code.block("if", flag):
                branches.append(inner.expression(argument))
                code.set(result, branches[-1])
        with code.block("if", is_overridden):
            code.set(result, self.invoke(callee, node, given, test, *branches))
        return result

    def _bracket(self, node: Bracket, value: str) -> str:
        engine, dialect, text = self.engine, self.dialect, self.line.text[node.start : node.end]
        outer = {name: at for name, at in self.bound.items() if name not in SUBJECT and f"|{name}>" in text}
        bodies = {
            item: Compiled(engine, partial(self._inline_code, item, list(outer)))
            for item in node.parameters
            if isinstance(item, Inline)
        }

        def bound(*values: Unboxed) -> Callee:
            written = [self._formula(x, bodies[x], values) if isinstance(x, Inline) else x for x in node.parameters]
            return bracketed_name(engine, node.name, tuple(written), dialect)

        if not (outer and bodies):
            found = bound()
            if not (found.kind == "built-in" and found.detail[0].keeps_ints and [*map(type, node.parameters)] == [int]):
                return self.invoke(found, node, value)
            with self.code.block("if", self.code.is_int(value)):
                parameter = self.code.constant(node.parameters[0])
                result = self.call(found.detail[0].implementation, "sum", node, value, parameter)
            with self.code.block("else"):
                return self.invoke(found, node, value, into=result)
        builtin = engine.builtins.find(engine.builtins.operators, node.name, dialect)
        kind = "pure" if builtin and builtin.is_pure else "effect"
        return self.call(lambda x, *values: bound(*values).run(x), kind, node, value, *outer.values())

    def _inline_code(self, node: Inline, outer: list[str], traced: bool) -> Code:
        code = Code(len(outer) + 2, self.engine)
        (ket,) = code.unpacked(code.parameters[-1], 1)
        bound = dict(zip(outer, code.parameters, strict=False)) | dict.fromkeys(SUBJECT, ket)
        scope = Scope(self.engine, code, self.line, self.dialect, traced, bound, rule=self.rule)
        given = None if _labels(node).intersection(SUBJECT) else ket
        code.set(RESULT, scope.expression(node.expression, given, branches=not _labels(node)))
        return code

    def _formula(self, node: Inline, body: Compiled, values: tuple[Unboxed, ...]) -> Formula:
        """It is a `*` rule in a context of its own, and so runs, fails and is explained as any rule is."""
        formula = Formula(node.heading or self._text(node))
        context, formula.is_chain = Context("", RuleLog()), not _labels(node)
        rule = StoredRule(
            "#=>" if formula.is_chain else "=>", (formula,), False, {}, Closure(body, values) if values else body
        )
        context.learn(f"[{formula}]", "*", rule, self.line)
        formula.table = context.table(f"[{formula}]")
        return formula


def _end(term: Term) -> int:
    return (term.operand or term.operators[-1]).end


def _labels(node: Inline) -> set[str]:
    return {part.label for leaf in leaves(node.expression) for part in walk(leaf) if isinstance(part, Ket)}


def _is_open(holds: Callable[[Unboxed], bool], is_or: bool, left: Unboxed) -> bool:
    return holds(left) is not is_or


def _unless_missing(calculate: Callable[[Unboxed, Unboxed], Unboxed], left: Unboxed, right: Unboxed) -> Unboxed:
    return EMPTY if EMPTY in (left, right) else calculate(left, right)


def _weighed(value: Unboxed, ket: Unboxed) -> Unboxed:
    weight = ket.first()[1] if type(ket) is Sequence else 1
    return value if weight == 1 else boxed(value).scaled(weight)
