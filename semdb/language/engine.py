"""The engine: applies learned operators to values, and learns rules. Operators receive it."""

from __future__ import annotations

from functools import partial
from random import Random
from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.language.errors import LanguageError
from semdb.language.output import Output
from semdb.language.registry import Registry
from semdb.packages import settle
from semdb.store.context import CONTEXT, Context
from semdb.store.rules import Frame, Named, Origin, Rule, RuleTable, StoredRule, signature
from semdb.store.store import Store
from semdb.values.labels import is_general
from semdb.values.limits import MAX_RULE_CALLS
from semdb.values.sequence import EMPTY, AlignedSum, Sequence, concatenated, fresh, single
from semdb.values.superposition import Superposition, summed

if TYPE_CHECKING:
    from semdb.language.trace import Tracer

SUPPORTED_OPS = "supported-ops"
FROM_PYTHON = Named("Python")
_LARGE = 64  # kets; from here on, arrays beat a loop
_COULD_OVERFLOW = 1e290  # anything less, added to the largest float, leaves it as it is
_RECURSING = 8  # nested rule calls


class Engine:
    def __init__(self, builtins: Registry, seed: int | None) -> None:
        self.store = Store(partial(settle, self))
        self.builtins = builtins
        self.random = Random(seed)
        self.output = Output()
        self.tracer: Tracer | None = None
        self.origin: Origin = FROM_PYTHON  # of the rules that operators learn
        self.unknown: dict[str, None] = {}  # names that were applied, though they have no rule at all
        self._depth = 0

    @property
    def context(self) -> Context:
        return self.store.context

    def apply(self, op: str, value: Sequence) -> Sequence:
        """Apply the learned operator `op`."""
        table = self.store.context.tables.get(op)
        if table is None or not (table.slots or table.functions or table.owner):
            if op == SUPPORTED_OPS:
                return concatenated([single(self.supported_ops(element)) for element in value])
            self.unknown[op] = None
            return concatenated([EMPTY] * len(value))
        if 1 in table.functions:
            return self.call(table, [value], EMPTY)
        elements = value.elements
        if len(elements) == 1:
            return self._apply_to_element(table, elements[0])
        if not elements:
            return self._look_up(table, "", 1.0)
        return concatenated([self._apply_to_element(table, element) for element in elements])

    def ask(self, op: str, label: str, coefficient: float = 1.0) -> Sequence:
        """Apply the learned operator `op` to one ket."""
        return self.apply(op, fresh(label, coefficient))

    def value_of(self, op: str, label: str) -> Sequence:
        """The value of the rule that `label` has. A `(*)` rule of the same name plays no part."""
        if op == SUPPORTED_OPS:
            return self.ask(op, label)
        return self._look_up(self.context.table(op), label, 1.0)

    def labels_with(self, op: str) -> list[str]:
        """The labels that have `op`, in known-label order."""
        labels = self.context.labels() if op == SUPPORTED_OPS else self.context.labels_with(op)
        if not labels:
            self.unknown[op] = None
        return labels

    def values_of(self, op: str) -> list[tuple[str, Sequence]]:
        """Each label that has `op`, in known-label order, with its value."""
        return [(label, self.value_of(op, label)) for label in self.labels_with(op)]

    def call(self, table: RuleTable, arguments: list[Sequence], given: Sequence) -> Sequence:
        """Call the function rule that takes this many arguments."""
        count = len(arguments)
        rule = table.read(table.functions[count])
        if self.tracer:
            self.tracer.fired(table, count, rule, None, 1.0)
        return rule if isinstance(rule, Sequence) else self._run(table, count, rule, (EMPTY, given, *arguments), "")

    def supported_ops(self, element: Superposition) -> Superposition:
        return summed((f"op: {op}", 1.0) for ops in self.context.operators_of_each(element).values() for op in ops)

    def learn(self, op: str, label: str, rule: Rule, arrow: str = "=>", origin: Origin | None = None) -> None:
        """Learn as a rule with this arrow does. An empty value or an empty label learns nothing."""
        origin = origin or self.origin
        if op == SUPPORTED_OPS or not label or not rule:
            return
        if label == CONTEXT and not op:
            if arrow != "=>" or not isinstance(rule, Sequence):
                raise SemdbError("a context is chosen with |context> => |context: NAME>, and no other arrow")
            self.store.switch(rule.first()[0].removeprefix("context: "), origin)
        elif arrow in ("+=>", ".=>") and isinstance(rule, Sequence):
            self.context.extend(op, label, arrow[0], finite(rule), origin)
            if max(map(abs, rule[0].values()), default=0.0) > _COULD_OVERFLOW:
                finite(self.value_of(op, label))
        else:
            self.context.learn(op, label, finite(rule) if isinstance(rule, Sequence) else rule, origin)

    def learn_function(self, op: str, arguments: int, rule: Rule, origin: Origin | None = None) -> None:
        if op != SUPPORTED_OPS and rule:
            checked = finite(rule) if isinstance(rule, Sequence) else rule
            self.context.learn_function(op, arguments, checked, origin or self.origin)

    def _apply_to_element(self, table: RuleTable, element: Superposition) -> Sequence:
        size = len(element)
        if size <= 1:
            label, coefficient = element.first()
            return self._look_up(table, label, coefficient)
        if (
            size >= _LARGE
            and not (self.tracer or table.computed)
            and (result := table.matrix.apply(element)) is not None
        ):
            return single(result)
        total = AlignedSum()
        for label, coefficient in element.items():
            total.add(self._look_up(table, label, coefficient))
        return total.result()

    def _look_up(self, table: RuleTable, label: str, coefficient: float) -> Sequence:
        matched = table.match(label)
        if matched is None:
            if self.tracer:
                self.tracer.missed(table.name, label)
            return EMPTY
        rule = table.read(table.slots[matched]) if matched in table.slots else table.rule(matched)
        if self.tracer:
            self.tracer.fired(table, matched, rule, label, coefficient)
        if isinstance(rule, Sequence):
            return rule.scaled(coefficient)
        if rule.arrow == "#=>":
            return self._run(table, matched, rule, (EMPTY, EMPTY, fresh(label, coefficient)), label)
        result = self._run(table, matched, rule, (EMPTY, EMPTY, fresh(label)), label)
        general = is_general(label)  # to remember this answer would replace the rule for every other label
        if label and result and not general and (table.name or label != CONTEXT):
            table.context.learn(table.name, label, finite(result), Named(table.origin(matched)))
        return result.scaled(coefficient)

    def _run(self, table: RuleTable, head: str | int, rule: StoredRule, frame: Frame, asked: str) -> Sequence:
        self._depth += 1
        try:
            if self._depth > MAX_RULE_CALLS:
                raise SemdbError(
                    f"rules called each other {MAX_RULE_CALLS:,} deep, which is the limit; "
                    "a recursion must reach a more specific rule that ends it"
                )
            return _with_room(rule, frame) if self._depth == _RECURSING else rule.body(frame)
        except LanguageError as error:
            subject, where = signature(head) if isinstance(head, int) else f"|{head}>", table.origin(head)
            error.rules.append((f"{table.name} {subject} ({where})".lstrip(), "" if asked == head else asked))
            raise
        finally:
            self._depth -= 1


def _with_room(rule: StoredRule, frame: Frame) -> Sequence:
    return rule.body(frame)


# CPython keeps frames in 16 kB chunks, and maps and unmaps one each time a recursion crosses an edge, which can
# double its cost. A frame that claims just over half a megabyte gets a whole one, and its callees use the rest.
_with_room.__code__ = _with_room.__code__.replace(co_stacksize=66_000)


def finite(value: Sequence) -> Sequence:
    """Refuse a value that has overflowed, before it reaches a rule or a user."""
    if not value.is_finite():
        raise SemdbError("a coefficient has grown too large for a floating-point number")
    return value
