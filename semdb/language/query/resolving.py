"""Turns written conditions into ones that can run, by looking at what their operators are now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import count
from typing import Any, NamedTuple

from semdb.errors import did_you_mean
from semdb.language.engine import Engine
from semdb.language.errors import LanguageError
from semdb.language.precedence import COMPARISONS
from semdb.language.query.conditions import Computed, Condition, Link, Test
from semdb.language.query.equality import add_lookups
from semdb.language.query.joins import Absence
from semdb.language.query.planner import planned
from semdb.language.query.relations import Answers, Facts, Members, Relation, SubjectsOf, is_finite, relation_of
from semdb.language.query.solutions import End
from semdb.language.query.source import Calculation, Setting
from semdb.language.registry import NumberOperator
from semdb.language.syntax import (
    VARIABLE,
    Bracket,
    Expression,
    Factor,
    Ket,
    Name,
    Operator,
    Parentheses,
    Power,
    Query,
    lone_term,
    walk,
)
from semdb.language.syntax import Condition as Written
from semdb.store.rules import INVERSE
from semdb.values.labels import is_general
from semdb.values.sequence import Sequence
from semdb.values.unboxed import boxed

_LONGEST_CHAIN = 16  # operators that become links of their own; a longer chain is left to the evaluator
PER_KET_FAMILIES = (
    "labels",
    "text",
    "dates",
    "regular_expressions",
)  # families of built-ins that take each ket by itself
_NEED_BOTH_SIDES = (*COMPARISONS, "++", "--", "**", "//", "%%", "^^", "&&")


def chain_names(operators: tuple[Operator, ...]) -> list[str] | None:
    """The names in a chain of plain operators, with any powers written out, in the order in which they apply."""
    names: list[str] = []
    for operator in reversed(operators):
        if isinstance(operator, Power) and isinstance(operator.operator, Name) and operator.times <= _LONGEST_CHAIN:
            names += [operator.operator.name] * operator.times
        elif isinstance(operator, Name):
            names.append(operator.name)
        else:
            return None
    return names if len(names) <= _LONGEST_CHAIN else None


def takes_each_ket(engine: Engine, operator: Any) -> bool:
    """Does this operator work on each ket by itself, so that it adds nothing up and gives nothing for nothing?"""
    if isinstance(operator, Power):
        return takes_each_ket(engine, operator.operator)
    if isinstance(operator, Name) and (table := engine.table(operator.name)):
        return 1 not in table.functions
    if not isinstance(operator, Name | Bracket):
        return isinstance(operator, Factor)
    builtin = engine.builtins.load(operator.name).operators.get(operator.name)
    return builtin is None or isinstance(builtin, NumberOperator) or builtin.family in PER_KET_FAMILIES


class _Named(NamedTuple):
    """The relation that a name stands for, or whose inverse it stands for."""

    relation: Relation
    op: str
    is_inverse: bool = False


class Resolver:
    """Resolves the conditions of one query or clause."""

    def __init__(self, setting: Setting, recursive: Callable[[str], Relation | None] = lambda op: None) -> None:
        """`recursive` gives what stands for an operator that is being derived by this very clause, or with it."""
        self._setting, self._engine, self._recursive = setting, setting.engine, recursive
        self._hidden = map(" {}".format, count())  # variables that were not written; no written one has a space

    def hidden_variable(self) -> str:
        return next(self._hidden)

    def conditions(self, query: Query, elsewhere: Collection[str]) -> list[Condition]:
        """`elsewhere` are the variables that the statement uses outside its conditions."""
        shared = {*elsewhere, *(name for x in query.conditions if not self._is_absence(x) for name in self._names(x))}
        conditions: list[Condition] = []
        for written in query.conditions:
            if written.target is None:
                found = self._test(written)
            else:
                found = self.link(written, written.left, written.target, written.weight)
            if self._is_absence(written):
                names_here = frozenset(self._names(written))
                found += self.choices(names_here - shared, found)
                absence = Absence(written, found, names_here & shared)
                if names := planned(found, absence.shared, ()).unbound():
                    raise unbound_error(self._setting, names[0], found)
                found = [absence]
            for condition in found:
                part = f"{condition.op} in " if len(found) > 1 and isinstance(condition, Link) and condition.op else ""
                condition.text = part + self._setting.source.text(written)
            conditions += found
        add_lookups(self._setting, conditions)
        return conditions

    def link(
        self, written: Written | None, left: Expression, target: Ket | str, weight: Ket | None = None
    ) -> list[Condition]:
        """The conditions for `left => target`. A chain of relations becomes a link for each."""
        conditions: list[Condition] = []
        if isinstance(target, Ket):
            self._hint_at_target(target.label)
        far = target if isinstance(target, str) else self._end(target, conditions, counts=False)
        coefficient = self._coefficient(weight)
        term = lone_term(left)
        names = chain_names(term.operators) if term and isinstance(term.operand, Ket) and term.operand.label else None
        relations = [self._relation(name) for name in names or ()]
        if not (term and relations and all(relations)) or (weight and len(relations) > 1):
            domains = list(self._domains(left))
            calculation = Calculation(self._setting, left)
            return [
                *conditions,
                Computed(written, far, calculation, domains, coefficient=coefficient, counts=not weight),
            ]
        assert isinstance(term.operand, Ket)
        near = self._end(term.operand, conditions, counts=True)
        for at, found in enumerate(relations, 1):
            assert found is not None
            onward = far if at == len(relations) else self.hidden_variable()
            if at == len(relations) and not found.is_inverse and isinstance(target, Ket):
                onward = self._respelled_end(target.label, found.relation, conditions) or onward
            subject, end = (onward, near) if found.is_inverse else (near, onward)
            link = Link(
                written,
                end,
                subject,
                found.relation,
                found.op,
                not found.is_inverse,
                coefficient=coefficient,
                counts=not weight,
            )
            conditions.append(link)
            near = onward
        return conditions

    def is_chain_of_relations(self, operators: tuple[Operator, ...]) -> bool:
        names = chain_names(operators)
        return names is not None and all(map(self._relation, names))

    def membership(self, variable: str, members: Relation, counts: bool = False) -> Link:
        """The condition that a variable is one of some labels."""
        return Link(None, self.hidden_variable(), variable, members, counts=counts, text=f"the labels of |{variable}>")

    def one_of(self, variable: str, value: Sequence, counts: bool = True) -> Link:
        """The condition that a variable is one of a value's labels, whose coefficient `counts` unless all are 1."""
        vocabulary = self._engine.context.vocabulary
        ids, weights = vocabulary.arrays(value.flatten())
        return self.membership(variable, Members(vocabulary, ids, weights), counts and bool((weights != 1).any()))

    def choices(self, variables: Collection[str], conditions: list[Condition]) -> list[Link]:
        """For each of these variables to which Python has given a list, the condition that it is one of those."""
        links, choices = [x for x in conditions if isinstance(x, Link)], []
        for name, given in self._setting.source.given.items():
            if name in variables:
                facts = next((x.relation for x in links if x.target == name and isinstance(x.relation, Facts)), None)
                labels = facts.spellings(given.value) if facts and given.has_spellings else given.value
                choices.append(self.one_of(name, labels))
        return choices

    def _respelled_end(self, label: str, relation: Relation, conditions: list[Condition]) -> str | None:
        """For a target to which Python has given a float, a time or a duration: a variable among its spellings."""
        given = self._setting.source.given.get(label)
        if not (given and given.has_spellings and not given.is_choice and isinstance(relation, Facts)):
            return None
        conditions.append(self.one_of(name := self.hidden_variable(), relation.spellings(given.value)))
        return name

    def _test(self, written: Written) -> list[Condition]:
        term = lone_term(written.left)
        names = chain_names(term.operators) if term and not written.is_negated else None
        if any(self._recursive(name.removeprefix(INVERSE)) for name in names or ()):
            any_weight = Ket(self.hidden_variable(), written.start, written.end)
            return self.link(written, written.left, Ket("yes", written.start, written.end), any_weight)
        calculation = Calculation(self._setting, written.left)
        return [Test(written, calculation, written.is_negated, list(self._domains(written.left, written.is_negated)))]

    def _hint_at_target(self, label: str) -> None:
        """A target that looks like a pattern or a variable is neither, though it may be a real label."""
        if is_general(label):
            self._engine.note(f"a link's target is one exact label, so |{label}> is no pattern; put a variable there")
        elif label.startswith("?") and not VARIABLE.fullmatch(label):
            self._engine.note(f"|{label}> is a label; a variable is a question mark and one word, as in |?any>")

    def _is_absence(self, written: Written) -> bool:
        return written.is_negated and written.target is not None

    def _names(self, node: Any) -> list[str]:
        return [name for x in walk(node) if isinstance(x, Ket) and (name := self._setting.variable(x.label))]

    def _coefficient(self, weight: Ket | None) -> str | None:
        if weight and weight.label in self._setting.outer:
            raise self._setting.source.error(
                f"{weight.label} has a value already; give the coefficient a new name", weight
            )
        return weight.label if weight else None

    def _end(self, ket: Ket, conditions: list[Condition], counts: bool) -> End:
        """A variable or a constant. A value of several kets from around the query becomes a variable among them."""
        if name := self._setting.variable(ket.label):
            return name
        label = ket.label
        if label in self._setting.outer:
            kets = (value := boxed(self._setting.outer[label])).flatten()
            if len(kets) != 1 or (counts and kets.first()[1] != 1):
                conditions.append(self.one_of(name := self.hidden_variable(), value, counts))
                return name
            label = kets.first()[0]
        return int(self._engine.context.vocabulary.intern([label])[0])

    def _relation(self, op: str) -> _Named | None:
        if found := self._recursive(op):
            return _Named(found, op)
        written = self._engine.context.tables.get(op)
        if op.startswith(INVERSE) and not (written and (written.slots or written.functions or written.clauses)):
            name = op.removeprefix(INVERSE)
            source = self._recursive(name) or (None if name.startswith(INVERSE) else self._learned(name))
            if isinstance(source, Facts):
                source.matrix.fill_all()
            if source and not (isinstance(source, Facts) and source.matrix.has_sequences):
                return _Named(source, name, True)
        relation = self._learned(op)
        return _Named(relation, op) if relation else None

    def _learned(self, op: str) -> Relation | None:
        if not self._engine.table(op) and not self._engine.builtins.plain(op):
            self._engine.unknown[op] = None
        return relation_of(self._engine, op)

    def _domains(self, expression: Expression, is_negated: bool = False) -> Iterator[Link]:
        """For each variable that a finite operator takes at once, if the expression has no value without that one's."""
        signs = {sign for sign, _ in expression.terms[1:]}
        if not signs <= {*_NEED_BOTH_SIDES} or (is_negated and "&&" in signs):
            return
        for _, (operators, operand, _) in expression.terms:
            if not all(map(self._needs_a_value, operators)):
                continue
            if isinstance(operand, Parentheses):
                yield from self._domains(operand.inside, is_negated)
            elif isinstance(operand, Ket) and operators and isinstance(first := operators[-1], Name):
                name, table = self._setting.variable(operand.label), self._engine.table(first.name)
                if name and (table or not self._engine.builtins.plain(first.name)):
                    relation = self._learned(first.name) or Answers(self._engine, first.name, table)
                    if relation.is_listable:
                        yield self.membership(name, SubjectsOf(self._engine, relation))

    def _needs_a_value(self, operator: Operator) -> bool:
        table = self._engine.table(operator.name) if isinstance(operator, Name) else None
        return takes_each_ket(self._engine, operator) and (table is None or is_finite(table))


def conditions_of(setting: Setting, resolver: Resolver, query: Query, used: set[str]) -> list[Condition]:
    """Those that are written, and one for each variable to which Python has given several labels to choose from."""
    written = resolver.conditions(query, used)
    variables = used.union(*(condition.variables for condition in written))
    return [*resolver.choices(variables, written), *written]


def unbound_error(setting: Setting, name: str, conditions: list[Condition]) -> LanguageError:
    """The error for a variable that nothing binds."""
    source = setting.source
    uses = Counter(name for condition in conditions for name in condition.variables)
    needing = next((x for x in conditions if name in x.needs and x.written), None)
    if needing is None or needing.written is None:
        cause = f"no condition has |{name}>{did_you_mean(name, [x for x in uses if x in source.variables])}"
        return source.error(cause, source.variables[name])
    if isinstance(needing, Absence):
        reason = "`not` only rules values out"
    elif isinstance(needing, Test):
        reason = "a test only checks values, where a link has => before its target"
    else:
        reason = f"{source.text(needing.written.left)} cannot be listed or run backwards"
        for node in walk(needing.written.left):
            if isinstance(node, Name) and (table := setting.engine.table(node.name)) and table.kinds.general:
                reason += f", as {node.name} has a rule about |{min(table.kinds.general)}>"
                break
    at = next((x for x in walk(needing.written) if isinstance(x, Ket) and x.label == name), needing.written)
    shown = f"|{name}>" if name in source.variables else "the start of this chain"
    return source.error(f"nothing binds {shown}, and {reason}; add a link that gives it its values", at)
