"""Invariants as `.sw` rules: spelling the learned ones, and reading those that a user wrote."""

from collections import defaultdict
from collections.abc import Iterable

from semdb.packages import MODEL
from semdb.rules import WRITTEN, Rule
from semdb.sequences.conformance.invariants.constraints import Constraint, Invariant
from semdb.sequences.conformance.invariants.kinds import KINDS
from semdb.sequences.conformance.invariants.operands import NONE
from semdb.sequences.conformance.invariants.profiles import ANY
from semdb.store.context import Context
from semdb.values import Sequence, escape, unescape

SOURCE, WRITTEN_ONLY = "invariants", "written only"  # the operator and value of the rule that turns learned ones off
_ANY_LABEL = "*"

Head = tuple[str, str]  # the operator and the subject of a rule


def head_of(constraint: Constraint) -> Head:
    """The head of a constraint's rule."""
    return constraint.kind.op, _ANY_LABEL if constraint.event == ANY else escape(constraint.event)


def as_rules(invariants: Iterable[Invariant]) -> dict[Head, list[Invariant]]:
    """Invariants by the heads of their rules. One rule holds all that a kind says of one event."""
    rules = defaultdict(list)
    for invariant in invariants:
        rules[head_of(invariant.consequent)].append(invariant)
    return dict(rules)


def value_text(invariants: list[Invariant]) -> str:
    """The value of the rule of some invariants with one head."""
    constraints = [invariant.consequent for invariant in invariants]
    return " + ".join(f"|{label}>" for kind, _, other in constraints for label in kind.operand.labels(other))


def rule_text(invariants: list[Invariant]) -> str:
    """The whole rule of some invariants with one head."""
    op, subject = head_of(invariants[0].consequent)
    return f"{op} |{subject}> => {value_text(invariants)}"


def in_force(context: Context, learned: list[Invariant]) -> list[Invariant]:
    """The invariants that `score` enforces: the user's own, and the `learned` ones.

    A rule that the user wrote stands in for those of its kind that were learned of its event. One that only repeats
    what was learned keeps its figures.
    """
    source = context.get(SOURCE, MODEL)
    if source is not None and source != {WRITTEN_ONLY: 1}:
        raise context.fault(SOURCE, MODEL, f"can only be |{WRITTEN_ONLY}>")
    heads = [(op, label) for op in KINDS if op in context.tables for label in context.tables[op].slots]
    written = {head: _read(context, *head) for head in heads}
    as_learned = {invariant.consequent: invariant for invariant in learned}
    own = [
        as_learned.get(constraint) or Rule((), constraint, strength=WRITTEN)
        for constraints in written.values()
        for constraint in constraints
    ]
    if source:
        return own
    return own + [invariant for invariant in learned if head_of(invariant.consequent) not in written]


def _read(context: Context, op: str, label: str) -> list[Constraint]:
    """The constraints that one written rule states."""
    kind, value = KINDS[op], context.get(op, label)
    event = ANY if label == _ANY_LABEL else unescape(label)
    if isinstance(value, Sequence) and len(value) == 1:
        labels = [each for each in value[0] if each != NONE]
        if not labels:
            return []
        if (event != ANY or kind.operand.allows_any) and (others := kind.operand.read(labels)):
            return [Constraint(kind, event, other) for other in others]
    raise context.fault(op, label, f"must be {kind.operand.example}, or |{NONE}> to drop it")
