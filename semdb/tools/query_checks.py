"""The faults of queries and clauses that show without running them. The engine's own checks find most."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from semdb.errors import SemdbError, did_you_mean
from semdb.formats.sw_text import written_rule
from semdb.language.code import Code
from semdb.language.dialects import SW
from semdb.language.engine import Engine
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.expressions import Scope
from semdb.language.query.combining import NAMED
from semdb.language.query.planner import planned
from semdb.language.query.recursion import COMBINE
from semdb.language.query.resolving import Resolver, conditions_of, unbound_error
from semdb.language.query.source import Calculation, Setting
from semdb.language.query.tables import QueryTable
from semdb.language.registry import Registry
from semdb.language.statements import learn_clause
from semdb.language.syntax import VARIABLE, Bracket, Ket, Name, Query, QueryRule, lone_ket, variables, walk
from semdb.store.context import CONTEXT
from semdb.store.rules import INVERSE, Named
from semdb.tools.outline import ContextName, Outline
from semdb.tools.references import Asked
from semdb.values import EMPTY
from semdb.values.labels import KET
from semdb.values.unboxed import Unboxed, of_label

QueryFaultKind = Literal["query", "variable", "combine"]
QueryFault = tuple[QueryFaultKind, str, Place]
_DECLARED = Named("a file")
_SHORTEST = len("?abc")  # a shorter variable is one slip away from too many others


def query_faults(
    outlines: list[Outline], builtins: Registry, is_presumed: Callable[[str], bool]
) -> dict[Outline, list[QueryFault]]:
    """For files that are used together. `is_presumed` tells of a name that it may get rules of any form."""
    found: defaultdict[Outline, list[QueryFault]] = defaultdict(list)
    checkers: dict[ContextName, _QueryChecker] = {}
    for outline in outlines:
        for context, asked in outline.queries:
            if context not in checkers:
                checkers[context] = _QueryChecker(outlines, context, builtins, is_presumed)
            found[outline] += checkers[context].faults(asked)
    if derived := {clause.op for outline in outlines for clause, _ in outline.clauses()}:
        for outline in outlines:
            found[outline] += filter(None, (_combine_fault(line, derived) for line in outline.definitions(COMBINE)))
    return found


class _QueryChecker:
    """Judges the queries of one context, in engines that know each operator's name and form, and none of its values."""

    def __init__(
        self, outlines: list[Outline], context: ContextName, builtins: Registry, is_presumed: Callable[[str], bool]
    ) -> None:
        self._is_presumed = is_presumed
        self._planning, self._defining = Engine(builtins, None), Engine(builtins, None)
        for engine in self._planning, self._defining:
            _declare(engine, outlines, context)
        uses = [use for outline in outlines for use, _ in outline.uses]
        self._unlearned = {op for use in uses if use.name == "unlearn-clause" for op in use.parameters[:1]}
        self._knows_contexts = not any(outline.has_computed_context for outline in outlines)

    def faults(self, asked: Asked) -> Iterator[QueryFault]:
        node, line = asked.node, asked.line
        try:
            if isinstance(node, QueryRule) and node.arrow == "#=>":
                self._define(node, asked)
                self._plan_clause(node, line)
            else:
                self._plan(node, line, {})
        except LanguageError as error:
            yield "query", error.cause, error.place
        except SemdbError as error:
            yield "query", str(error), Place(line, len(line.text) - len(line.text.lstrip()), line.text.index(">") + 1)
        else:
            yield from _misspelt_variables(node, line)

    def _define(self, clause: QueryRule, asked: Asked) -> None:
        """It stays, to meet the later clauses, only if it is sound and sure to be there with them."""
        if asked.is_in_body:
            cause = "a clause cannot be given in a rule's body; to change facts from a query there, use => or +=>"
            raise LanguageError(cause, Place(asked.line, clause.start, clause.start + len(clause.arrow)))
        store = self._defining.store
        store.history.clear()
        with store.transaction():
            learn_clause(self._defining, clause, asked.line)
        if not (asked.is_top_level and self._knows_contexts) or clause.op in self._unlearned:
            store.undo()

    def _plan_clause(self, clause: QueryRule, line: Line) -> None:
        """A question gives it its subject or, if it is asked backwards, its left side."""
        subject, target = lone_ket(clause.subject), lone_ket(clause.query.head)
        try:
            self._plan(clause, line, _given([subject] if subject else []))
        except LanguageError as forwards:
            try:
                self._plan(clause, line, _given([target] if target else []))
            except LanguageError:
                raise forwards from None

    def _plan(self, node: Query | QueryRule, line: Line, outer: Mapping[str, Unboxed]) -> None:
        """Raise what the engine would before it ran this query, or one within it."""
        query, subject = (node.query, [node.subject]) if isinstance(node, QueryRule) else (node, [])
        source = Scope(self._planning, Code(0), line, SW, False).source(*subject, query)
        table = None if subject else QueryTable.written_as(source, query.head)
        ket = lone_ket(subject[0]) if subject else None
        setting = Setting(source, outer, {"_self": ket.label} if ket else {})
        sides = table.columns(setting)[1] if table else [*subject, query.head]
        used = {name for side in sides for name in Calculation(setting, side).variables}
        names = (x.name.removeprefix(INVERSE) for x in walk(query) if isinstance(x, Name | Bracket))
        if not any(map(self._is_presumed, names)):
            conditions = conditions_of(setting, Resolver(setting), query, used)
            if unbound := planned(conditions, (), used).unbound(sorted(used)):
                raise unbound_error(setting, unbound[0], conditions)
        for inner in walk(query, into_queries=False):
            if isinstance(inner, Query) and inner is not query:
                self._plan(inner, line, {**outer, **_given(list(source.variables.values()))})


def _given(kets: list[Ket]) -> dict[str, Unboxed]:
    return {ket.label: of_label(CONTEXT) for ket in kets}


def _declare(engine: Engine, outlines: list[Outline], context: ContextName) -> None:
    """Give each operator a rule. A wildcard or function rule cannot be listed, and counts only in its context."""
    for outline in outlines:
        for heads in outline.heads:
            pairs = zip(heads.ops, heads.labels, strict=True)
            for op, label in {(op, x if x[-1:] == "*" and heads.context == context else CONTEXT) for op, x in pairs}:
                engine.context.learn(op, label, EMPTY, _DECLARED)
        for home, function in outline.functions:
            if home == context:
                engine.context.learn_function(function.op, function.arguments, EMPTY, _DECLARED)
        for clause, _ in outline.clauses():
            engine.context.learn(clause.op, CONTEXT, EMPTY, _DECLARED)


def _misspelt_variables(node: Query | QueryRule, line: Line) -> Iterator[QueryFault]:
    """A variable that stands only once, in a link, joins nothing. That is a slip if another has nearly its name."""
    parts = [node.subject, node.query] if isinstance(node, QueryRule) else [node]
    inside = [each for part in parts for each in walk(part)]
    columns = [x for each in inside if isinstance(each, Bracket) for x in each.parameters if isinstance(x, str)]
    names = [each.name for each in inside if isinstance(each, Name)]
    counts = Counter([*(ket.label for part in parts for ket in variables(part)), *columns, *names])
    links = [x for each in inside if isinstance(each, Query) for x in each.conditions if x.target and not x.is_negated]
    named = set[str]()
    for ket in (ket for link in reversed(links) for ket in reversed(variables(link, into_queries=False))):
        alike = (x for x in counts if VARIABLE.fullmatch(x) and _is_slip_for(ket.label, x))
        if counts[ket.label] == 1 and ket.label not in named and (other := next(alike, None)):
            named.add(other)
            message = f"|{ket.label}> stands only here, so it matches anything; did you mean |{other}>?"
            yield "variable", message, Place(line, ket.start, ket.end)


def _is_slip_for(name: str, other: str) -> bool:
    """Names that differ by a digit, or in their first or last letter, do so on purpose: `?size1` and `?size2`."""
    from rapidfuzz.distance import OSA

    if name.lower() == other.lower():
        return name != other
    is_numbered = re.findall(r"\d+", name) != re.findall(r"\d+", other)
    if is_numbered or name[1] != other[1] or name[:-1] == other[:-1] or max(len(name), len(other)) < _SHORTEST:
        return False
    return OSA.distance(name, other) == 1


def _combine_fault(line: Line, derived: set[str]) -> QueryFault | None:
    """In files with no clause, `combine` is an operator like any other."""
    rule = written_rule(line.text)
    if not (rule and isinstance(rule.subject, str)) or rule.arrow or rule.is_stored or not rule.is_spelled_out:
        return None
    op, how = rule.subject.removeprefix("op: "), rule.value[1:-1] if re.fullmatch(KET, rule.value) else rule.value
    subject = Place(line, at := line.text.index("|"), at + len(rule.subject) + 2)
    if op in derived and op == rule.subject:
        return "combine", f"combine is about an operator, which is written |op: {op}>", subject
    if op in derived and how not in NAMED:
        advice = did_you_mean(how, NAMED) or f"; choose one of {', '.join(NAMED)}"
        value = Place(line, at := line.text.index(rule.value, subject.end), at + len(rule.value))
        return "combine", f"combine |op: {op}> cannot be {rule.value}{advice}", value
    if op not in derived and op != rule.subject and how in NAMED and not op.endswith("*"):
        return "combine", f"'{op}' has no clauses to combine{did_you_mean(op, derived)}", subject
    return None
