"""The engine: applies learned operators to values, and learns rules. Operators receive it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from semdb.errors import SemdbError
from semdb.language.account import BOXED_STEP, Account
from semdb.language.dialects import Dialect
from semdb.language.errors import LanguageError
from semdb.language.output import Output
from semdb.language.parameters import Formula
from semdb.language.registry import Registry
from semdb.language.shapes import Shapes
from semdb.language.stack import FIRST_LEVEL, LEVELS, is_deep, on_new_stack
from semdb.packages import settle
from semdb.store.context import CONTEXT, INVERTED, Context
from semdb.store.inverse import Inverse
from semdb.store.rules import INVERSE, Named, Origin, Rule, StoredRule, signature
from semdb.store.store import Store
from semdb.store.table import RuleTable
from semdb.values.joiner import Joiner
from semdb.values.labels import is_general
from semdb.values.limits import BUDGET_PER_RULE, MAX_RULE_CALLS
from semdb.values.sequence import EMPTY, AlignedSum, Sequence, concatenated, fresh, sequence_of, single
from semdb.values.superposition import Superposition, adopt, summed
from semdb.values.unboxed import Unboxed, boxed, of_label

if TYPE_CHECKING:
    from semdb.language.trace import Tracer

SUPPORTED_OPS = "supported-ops"
LARGE = 64  # kets; from here on, arrays beat a loop
_NEW_STACK = 1000
_BUSY = 10 * _NEW_STACK
_COULD_OVERFLOW = 1e290  # anything less, added to the largest float, leaves it as it is


class Given(NamedTuple):
    """What Python has handed to a variable of a query."""

    value: Sequence
    is_choice: bool  # the variable is one of the value's labels; otherwise it stands for the value
    has_spellings: bool = False  # it is a float, a time or a duration, which facts may spell in another way


class Engine(Account):
    def __init__(self, builtins: Registry, seed: int | None) -> None:
        super().__init__()
        self.store = Store(partial(settle, self), self.charge)
        self.builtins = builtins
        self.random = Random(seed)
        self.output = Output()
        self.tracer: Tracer | None = None
        self.unknown: dict[str, None] = {}  # names that were applied, though they have no rule at all
        self.compiled: WeakSet[Any] = WeakSet()
        self.shapes: dict[Dialect, Shapes] = {}
        self.mode: Any = None  # how stored rules run, if not plainly: see `Compiled.variant`
        self.on_columns: set[Any] = set()  # the bodies that are now running for many kets at once
        self.depth = 0  # of rule calls
        self._last_new_stack = self._steps_at_branch = 0
        self.relinks = 0  # how often names have been given new meanings
        self.given: dict[str, Given] = {}  # by variable
        self.plans: Any = None  # gathers the plans of queries, while a user wants to see them
        self.has_python_operators = False  # which may be tied to their thread

    @property
    def context(self) -> Context:
        return self.store.context

    def relink(self) -> None:
        """A built-in has been registered or the store replaced, so a name may mean something else."""
        self.shapes.clear()
        self.relinks += 1
        for body in self.compiled:
            body.reset()

    @contextmanager
    def running(self, mode: Any) -> Iterator[None]:
        usual, self.mode = self.mode, mode
        try:
            yield
        finally:
            self.mode = usual

    @contextmanager
    def tracing(self, tracer: Tracer) -> Iterator[None]:
        usual, self.tracer = self.tracer, tracer
        try:
            with self.running(tracer):
                yield
        finally:
            self.tracer = usual

    @contextmanager
    def plainly(self) -> Iterator[None]:
        """With no tracer, and with stored rules run in the usual way."""
        usual = self.tracer, self.mode
        self.tracer = self.mode = None
        try:
            yield
        finally:
            self.tracer, self.mode = usual

    def allowance(self) -> int:
        """The steps that a statement may take."""
        return self.budget + BUDGET_PER_RULE * self.store.size()

    def table(self, op: str) -> RuleTable | None:
        """The rules of `op`, if it has any."""
        if isinstance(op, Formula):
            return op.table
        context = self.store.context
        table = context.table(op) if op.startswith(INVERSE) else context.tables.get(op)
        if table and table.clauses and 1 not in table.functions:
            return table.answering
        return table if table and (table.slots or table.functions or table.owner) else None

    def apply(self, op: str, value: Sequence) -> Sequence:
        """Apply the learned operator `op` or, if there is none, the plain built-in."""
        return self.paid(boxed(self.applied(op, value, True)))

    def ask(self, op: str, label: str, coefficient: float = 1.0) -> Sequence:
        """Apply `op` to one ket."""
        return self.paid(boxed(self.applied(op, label if coefficient == 1 else fresh(label, coefficient), True)))

    def applied(
        self, op: str, value: Any, aligned: bool = True, table: RuleTable | None = None, coefficient: float = 1.0
    ) -> Unboxed:
        """`apply`, for compiled code, whose value may be unboxed or just a label. With a `table`, it is one of those.

        One ket is looked up right here, since a further call would add a sixth to the time of a recursion.
        """
        if table is None:
            table = self.store.context.tables.get(op)
            if table is None or table.functions or table.clauses or type(value) is Sequence or not table.slots:
                return self._apply_to_value(op, value, aligned)
        slots, label = table.slots, f"{value}"
        matched: Any = label
        if (slot := slots.get(label)) is None:
            if ": " in label or table.computed:
                slot = slots.get(matched := table.match(label) or "")
            elif (slot := slots.get(matched := "*")) is None:
                matched = ""
            if not matched:
                return self._missed(table, label)
        rule: Any = table.rule(matched) if slot is None else table.entries[slot]
        if (kind := type(rule)) is not int and kind is not StoredRule and kind is not Sequence and slot is not None:
            kind = type(rule := table.held(slot))
        fired = self.tracer and self.tracer.fired(table, matched, table.rule(matched), label, coefficient)
        if kind is not StoredRule:
            return rule if coefficient == 1.0 else self.paid(boxed(rule).scaled(coefficient))
        carries = rule.arrow == "#=>"  # the coefficient
        ket = fresh(label, coefficient if carries else 1.0) if type(value) is str else value
        try:
            result: Unboxed = (rule.body.run if self.mode is None else rule.body.variant(self.mode))(EMPTY, (ket,))
        except LanguageError as error:
            raise _within(error, table, matched, label, rule) from error.__cause__
        if not carries:
            if rule.arrow == "!=>":
                self._remember(table, matched, label, result)
            result = result if coefficient == 1 else boxed(result).scaled(coefficient)
        if fired:
            fired.result = boxed(result)
        return result

    def value_of(self, op: str, label: str) -> Sequence:
        """The value of the rule that `label` has. A `(*)` rule of the same name plays no part."""
        if op == SUPPORTED_OPS or isinstance(op, Formula):
            return self.ask(op, label)
        return self.answer(self.context.table(op).answering, label)

    def answer(self, table: RuleTable, label: str) -> Sequence:
        return self.paid(boxed(self.applied("", label, True, table)))

    def labels_with(self, op: str) -> list[str]:
        """The labels that have `op`, in known-label order. For a formula, those for which it gives anything."""
        if isinstance(op, Formula):
            return [x for x in self.context.labels() if x != CONTEXT and not is_general(x) and self.ask(op, x)]
        labels = self.context.labels() if op == SUPPORTED_OPS else self.context.table(op).answering.labels()
        if not labels:
            self.unknown[op] = None
        return labels

    def values_of(self, op: str) -> list[tuple[str, Sequence]]:
        """Each label that has `op`, in known-label order, with its value."""
        return [(label, self.value_of(op, label)) for label in self.labels_with(op)]

    def call(self, table: RuleTable, given: Unboxed, *arguments: Unboxed) -> Unboxed:
        """Call the function rule that takes this many arguments."""
        count = len(arguments)
        rule = table.read(table.functions[count])
        fired = self.tracer.fired(table, count, rule, None, 1.0) if self.tracer else None
        if isinstance(rule, Sequence):
            return rule
        try:
            result: Unboxed = (rule.body.run if self.mode is None else rule.body.variant(self.mode))(given, arguments)
        except LanguageError as error:
            raise _within(error, table, count, "", rule) from error.__cause__
        if fired:
            fired.result = boxed(result)
        return result

    def supported_ops(self, element: Superposition) -> Superposition:
        found = self.context.operators_of_each(element)
        if INVERTED in found.get(CONTEXT, ()):
            found[CONTEXT].remove(INVERTED)
        for table in [table for table in self.context.tables.values() if table.clauses]:
            for label, ops in found.items():
                ops += [table.name] * (table.name not in ops and label in table.answering)
        return summed((f"op: {op}", 1.0) for ops in found.values() for op in ops)

    def learn(self, op: str, label: str, rule: Any, arrow: str = "=>", origin: Origin | None = None) -> None:
        """Learn a stored rule or a value, as a rule with this arrow does. An empty value or label learns nothing."""
        if op == SUPPORTED_OPS or not label:
            return
        if type(rule) is Sequence and not finite(rule).elements:
            return
        if not op and label == CONTEXT:
            if arrow != "=>" or isinstance(rule, StoredRule):
                raise SemdbError("a context is chosen with |context> => |context: NAME>, and no other arrow")
            self.store.switch(boxed(rule).first()[0].removeprefix("context: "), origin or self.origin)
        elif arrow == "=>" or isinstance(rule, StoredRule):
            self.store.context.learn(op, label, rule, origin or self.origin)
        elif arrow == "-=>":
            self._take_out(op, label, boxed(rule).flatten(), origin or self.origin)
        else:
            self.context.extend(op, label, arrow[0], value := self.paid(boxed(rule)), origin or self.origin)
            if max(map(abs, value[0].values()), default=0.0) > _COULD_OVERFLOW:
                finite(self.value_of(op, label))

    def learn_function(self, op: str, arguments: int, rule: Rule, origin: Origin | None = None) -> None:
        if op != SUPPORTED_OPS and rule:
            checked = finite(rule) if isinstance(rule, Sequence) else rule
            self.context.learn_function(op, arguments, checked, origin or self.origin)

    def _take_out(self, op: str, label: str, unwanted: Superposition, origin: Origin) -> None:
        table = self.context.table(op)
        old = table.get(label)
        if isinstance(old, StoredRule):
            raise SemdbError(f"cannot use -=> on {op} |{label}>, which is a stored rule")
        if old and op.startswith(INVERSE) and label not in table.slots:
            raise SemdbError(f"{op} follows {op.removeprefix(INVERSE)}; change that rule instead")
        if not old or unwanted.keys().isdisjoint(old.flatten()):
            return
        kept = [adopt({x: c for x, c in element.items() if x not in unwanted}) for element in self.paid(old)]
        left = sequence_of([new for new, element in zip(kept, old, strict=True) if new or not element])
        if any(left):
            self.context.learn(op, label, left, origin)
        else:
            self.context.unlearn_many((op,), [label])
            if label in table and label not in table.slots:  # the computed rule that it hid must go too
                self.context.unlearn_many((op,), [label])

    def _apply_to_value(self, op: str, value: Any, aligned: bool) -> Unboxed:
        table = self.table(op)
        if table is None or 1 in table.functions:
            whole = of_label(value) if type(value) is str else value
            return self.call(table, EMPTY, whole) if table else self._without_rules(op, boxed(whole))
        if type(value) is not Sequence or not (elements := value.elements):
            return self.applied(op, "" if type(value) is Sequence else value, aligned, table)
        if len(elements) == 1:
            return self._apply_to_element(table, elements[0], aligned)
        return self.paid(concatenated([boxed(self._apply_to_element(table, each, aligned)) for each in elements]))

    def _missed(self, table: RuleTable, label: str) -> Sequence:
        if self.tracer:
            self.tracer.missed(table, label)
        if table.computed and not table.slots and isinstance(owner := table.owner, Inverse) and owner.is_empty():
            source = table.name.removeprefix(INVERSE)
            self.note(f"{source} has no value rules, and stored rules are not inverted; such-that[...] tests kets")
        return EMPTY

    def _without_rules(self, op: str, value: Sequence) -> Unboxed:
        if builtin := self.builtins.plain(op):
            return builtin.bind(self, ())(value)
        self.unknown[op] = None
        return self.paid(concatenated([EMPTY] * len(value)))

    def _apply_to_element(self, table: RuleTable, element: Superposition, aligned: bool) -> Unboxed:
        size = len(element)
        if size <= 1:
            label, coefficient = element.first()
            return self.applied("", label, True, table, coefficient)
        if size >= LARGE and not self.tracer:
            from semdb.language.linear import applied_at_once

            if (result := applied_at_once(self, table, element)) is not None:
                self.spend(element.cost())
                return self.paid(single(result))
        self.spend(BOXED_STEP * size)
        total = AlignedSum() if aligned else Joiner()
        for label, coefficient in element.items():
            total.add(boxed(self.applied("", label, True, table, coefficient)))
        return self.paid(total.result())

    def _remember(self, table: RuleTable, matched: str, label: str, result: Unboxed) -> None:
        """Not for a general label, as that would replace the rule for every other."""
        if label and not is_general(label) and (table.name or label != CONTEXT) and finite(boxed(result)):
            table.context.learn(table.name, label, result, Named(table.origin(matched)))

    def descend(self, run: Callable[..., Unboxed], *arguments: Any) -> Unboxed:
        """A rule's code calls this once in `LEVELS` nested calls, and when the budget is spent, to run it again."""
        self.spend(0)
        if self.depth - (self.depth + LEVELS - FIRST_LEVEL) // LEVELS > MAX_RULE_CALLS:
            raise SemdbError(
                f"rules called each other over {MAX_RULE_CALLS:,} deep, which is the limit; "
                "a recursion must reach a rule or a branch that ends it"
            )
        if self.depth == FIRST_LEVEL and self._is_busy():
            return on_new_stack(partial(run, *arguments), self.stop)
        # A recursion that branches just above the depth of the last new stack would otherwise keep starting threads.
        if not is_deep(patient=self.depth == self._last_new_stack):
            return run(*arguments)
        self._last_new_stack = self.depth
        self.spend(_NEW_STACK)
        return on_new_stack(partial(run, *arguments), self.stop)

    def _is_busy(self) -> bool:
        """Has much been done since the last branch of a recursion began? Then the next gets a stack of its own.

        CPython keeps frames in 16 kB blocks, and maps one in and out each time that a call crosses an edge. Where
        the edge falls depends on the caller, and among the leaves it makes a recursion six times slower.
        """
        spent, self._steps_at_branch = self._steps_at_branch - self.steps_left, self.steps_left
        return spent > _BUSY and not self.has_python_operators

    def stop(self) -> None:
        """Make the statement end at its next step."""
        self.steps_left = -1


def _within(error: LanguageError, table: RuleTable, head: str | int, asked: str, rule: Rule) -> LanguageError:
    subject, where = signature(head, rule) if isinstance(head, int) else f"|{head}>", table.origin(head)
    name = f"{table.name} {subject} ({where})".lstrip() if table.context.name else table.name
    error.rules.append((name, "" if asked == head else asked))
    return error


def finite(value: Sequence) -> Sequence:
    """Refuse a value that has overflowed, before it reaches a rule or a user."""
    if not value.is_finite():
        raise SemdbError("a coefficient has grown too large for a floating-point number")
    return value
