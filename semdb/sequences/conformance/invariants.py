"""What always holds of a trace, such as "ship always comes after approve": its kinds, and who breaks one.

Each is also a rule that a user can read and write, such as `comes-after |ship> => |approve>`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from semdb.checks import finite
from semdb.errors import SemdbError
from semdb.packages import MODEL
from semdb.sequences.data.attributes import attribute_ket, read_attribute
from semdb.sequences.data.log import Log
from semdb.sequences.rules import WRITTEN, Condition, Rule, Wording
from semdb.store.context import Context
from semdb.tabular.durations import duration_text, parse_duration
from semdb.values import Sequence, escape, unescape
from semdb.values.labels import SEPARATOR
from semdb.values.numbers import parse_number
from semdb.values.vectors import Ints

RATE = 0.01  # of normal traces, about the most that `score` flags unless told otherwise
ANY = ""  # as an event; it is written `*`
NONE, YES = "none", "yes"  # a rule with this value drops what was learned; that of a kind that needs no other
SOURCE, WRITTEN_ONLY = "invariants", "written only"  # of the model: no learned ones count
MOST_NAMED = 4  # values or events in one sentence
_TRACES_AT_ONCE = 1024
_EXAMPLES = {
    "event": "other events",
    "count": "a number such as |2>",
    "duration": "a time such as |3 days>",
    "attribute": "values such as |resource: Bo>",
    "": f"|{YES}>",
}
_NEVER = np.iinfo(np.int32).max


class Facts(NamedTuple):
    """How often each watched event occurs in each trace, and its first and last position there.

    Each array has a row for each trace and a column for each event.
    """

    counts: Ints
    first: Ints  # _NEVER if it does not occur
    last: Ints  # -1 then

    @classmethod
    def of(cls, log: Log, columns: dict[str, int]) -> Iterator["Facts"]:
        """For a part of the traces at a time. Column 0 is ANY."""
        column_of, width = np.array([columns.get(word, 0) for word in log.words]), len(columns)
        for row in range(0, len(log), _TRACES_AT_ONCE):
            starts = log.starts[row : row + _TRACES_AT_ONCE + 1]
            sizes, shape = np.diff(starts), (len(starts) - 1, width)
            cells = np.arange(len(sizes)).repeat(sizes) * width + column_of[log.tokens[starts[0] : starts[-1]]]
            positions = (np.arange(starts[0], starts[-1]) - starts[:-1].repeat(sizes)).astype(np.int32)
            count = np.bincount(cells, minlength=len(sizes) * width).astype(np.int32).reshape(shape)
            first, last = np.full(count.size, _NEVER, np.int32), np.full(count.size, -1, np.int32)
            np.minimum.at(first, cells, positions)
            np.maximum.at(last, cells, positions)
            facts = cls(count, first.reshape(shape), last.reshape(shape))
            facts.counts[:, 0], facts.first[:, 0], facts.last[:, 0] = sizes - 1, 0, sizes - 2
            yield facts


class Kind(NamedTuple):
    """A kind of invariant, which Declare calls a template: its operator, its wording and its check."""

    op: str
    wording: str  # of the event and the other thing
    other: str  # what that is: "event", "count", "duration", "attribute", or "" for nothing
    needs_end: bool  # an open case cannot have broken it yet
    is_broken: Callable[[Facts, Any, Any], Any] | None  # given the columns or numbers; None if it needs `Log`


# In Declare's terms: comes-first is Init, comes-last End, comes-after Precedence, leads-to Response, comes-with
# Responded Existence, never-with Not Co-Existence, never-after Not Succession, at-least Existence and at-most Absence.
# as-often-as is the Equivalence of log skeletons.
FIRST = Kind("comes-first", "{} always comes first", "", False, lambda f, a, _: f.first[:, a] > 0)
LAST = Kind("comes-last", "{} always comes last", "", True, lambda f, a, _: f.last[:, a] < f.last[:, :1])
AFTER = Kind("comes-after", "{} always comes after {}", "event", False, lambda f, a, b: f.first[:, a] < f.first[:, b])
LEADS = Kind("leads-to", "{} is always followed by {}", "event", True, lambda f, a, b: f.last[:, a] > f.last[:, b])
WITH = Kind(
    "comes-with", "{} always comes with {}", "event", True, lambda f, a, b: (f.counts[:, a] > 0) > (f.counts[:, b] > 0)
)
NEVER_WITH = Kind(
    "never-with", "{} never comes with {}", "event", False, lambda f, a, b: (f.counts[:, a] > 0) & (f.counts[:, b] > 0)
)
NEVER_AFTER = Kind(
    "never-after", "{} never comes after {}", "event", False, lambda f, a, b: f.last[:, a] > f.first[:, b]
)
AS_OFTEN = Kind(
    "as-often-as", "{} comes as often as {}", "event", True, lambda f, a, b: f.counts[:, a] != f.counts[:, b]
)
AT_LEAST = Kind("at-least", "{} at least {}", "count", True, lambda f, a, n: f.counts[:, a] < n)
AT_MOST = Kind("at-most", "{} at most {}", "count", False, lambda f, a, n: f.counts[:, a] > n)
UNDER = Kind("takes-under", "{} takes under {}", "duration", False, None)  # since the event before it
ONLY = Kind("only-with", "{} has only {}", "attribute", False, None)
KINDS = {
    kind.op: kind
    for kind in (FIRST, LAST, AFTER, LEADS, WITH, NEVER_WITH, NEVER_AFTER, AS_OFTEN, AT_LEAST, AT_MOST, UNDER, ONLY)
}


class Constraint(NamedTuple):
    """The consequent of an invariant: a kind, filled in with an event and with what else the kind asks for."""

    kind: Kind
    event: str
    other: Any = None  # an event, a number, seconds, or an attribute's name with its values

    @property
    def events(self) -> list[str]:
        """The events that it names."""
        own = [self.event] if self.event != ANY else []
        return [*own, self.other] if self.kind.other == "event" else own

    def phrase(self, support: float, wording: Wording) -> str:
        """The constraint as a sentence, such as "ship always comes after approve"."""
        event = wording.quote(self.event) if self.event else "any event"
        match self.kind.other:
            case "count" if not self.event:
                return f"a sequence has {self.kind.wording.format('', self.other).strip()} events"
            case "count" if self.kind is AT_MOST and not self.other:
                return f"{event} never occurs"
            case "count":
                other = {1: "once", 2: "twice"}.get(self.other, f"{self.other:,} times")
            case "duration":
                other = duration_text(self.other)
            case "attribute":
                name, values = self.other
                listed = ", ".join(values[:MOST_NAMED] if wording.in_list else map(wording.quote, values[:MOST_NAMED]))
                if len(values) > MOST_NAMED:
                    listed += f" and {len(values) - MOST_NAMED} more"
                if not self.event:
                    return f"{name} is always one of {listed}"
                other = f"{name} {listed}"
            case _:
                other = self.other and wording.quote(self.other)
        return self.kind.wording.format(event, other)

    def labels(self) -> list[str]:
        """The labels in the value of its `.sw` rule."""
        match self.kind.other:
            case "attribute":
                name, values = self.other
                return [attribute_ket(name, value) for value in values]
            case "event":  # an event called "none" is escaped, or it would drop the invariant
                return ["\\u{6e}one" if self.other == NONE else escape(self.other)]
            case "duration":
                return [duration_text(self.other)]
            case "count":
                return [str(self.other)]
        return [YES]


# It has no conditions. Its support is the learned traces that it applied to, or for times and attributes the events.
Invariant = Rule[Condition, Constraint]


def check_rate(rate: float | None) -> float:
    """A false-alarm rate that a user gave, or else the usual one."""
    if rate is not None and not 0 <= (rate := finite("the rate", rate)) < 1:
        raise SemdbError(f"the rate must be at least 0 and less than 1, not {rate!r}")
    return RATE if rate is None else rate


def head_of(constraint: Constraint) -> tuple[str, str]:
    """The operator and the subject of its `.sw` rule."""
    return constraint.kind.op, escape(constraint.event) or "*"


def as_rules(invariants: Iterable[Invariant]) -> dict[tuple[str, str], list[Invariant]]:
    """Invariants by the operator and subject of their `.sw` rules."""
    rules = defaultdict(list)
    for invariant in invariants:
        rules[head_of(invariant.consequent)].append(invariant)
    return dict(rules)


def value_text(invariants: list[Invariant]) -> str:
    """The value of the `.sw` rule of some invariants with one head."""
    return " + ".join(f"|{label}>" for invariant in invariants for label in invariant.consequent.labels())


def in_force(context: Context, learned: list[Invariant]) -> list[Invariant]:
    """The invariants that `score` enforces: the user's own, and the `learned` ones.

    A rule that the user wrote stands in for those of its kind that were learned of its event. One that only repeats
    what was learned keeps its figures.
    """
    if (source := context.get(SOURCE, MODEL)) is not None and source != {WRITTEN_ONLY: 1}:
        raise context.fault(SOURCE, MODEL, f"can only be |{WRITTEN_ONLY}>")
    heads = [(op, label) for op in KINDS if op in context.tables for label in context.tables[op].slots]
    known = {invariant.consequent: invariant for invariant in learned}
    written = [x for op, label in heads for x in _written(context, op, label)]
    kept = [] if source else [x for x in learned if head_of(x.consequent) not in heads]
    return [known.get(constraint, Rule((), constraint, strength=WRITTEN)) for constraint in written] + kept


def _written(context: Context, op: str, label: str) -> list[Constraint]:
    kind, event, rule = KINDS[op], ANY if label == "*" else unescape(label), context.get(op, label)
    labels = [x for x in rule[0] if x != NONE] if isinstance(rule, Sequence) and len(rule) == 1 else None
    others: list[Any] | None = None
    if labels == [] or labels is None:
        others = labels
    elif kind.other == "event" and event:
        others = list(map(unescape, labels))
    elif kind.other == "attribute" and all(SEPARATOR in x for x in labels):
        pairs = list(map(read_attribute, labels))
        others = [(name, tuple(v for n, v in pairs if n == name)) for name in dict(pairs)]
    elif kind.other == "duration" and len(labels) == 1:
        try:
            others = [parse_duration(labels[0])]
        except SemdbError:
            others = None
    elif kind.other == "count" and len(labels) == 1:
        others = [number] if isinstance(number := parse_number(labels[0]), int) and 0 <= number < _NEVER else None
    elif not kind.other and event and labels == [YES]:
        others = [None]
    if others is None:
        raise context.fault(op, label, f"must be {_EXAMPLES[kind.other]}, or |{NONE}> to drop it")
    return [Constraint(kind, event, other) for other in others]


class Checker:
    """Finds which of some invariants each trace breaks."""

    def __init__(self, invariants: list[Invariant]) -> None:
        self.invariants = invariants
        constraints = [invariant.consequent for invariant in invariants]
        events = chain.from_iterable((x.event, x.other if x.kind.other == "event" else ANY) for x in constraints)
        self._columns = {word: column for column, word in enumerate(dict.fromkeys([ANY, *events]))}
        self._groups = []
        for kind in KINDS.values():
            if kind.is_broken and (numbers := [n for n, x in enumerate(constraints) if x.kind is kind]):
                a = np.array([self._columns[constraints[n].event] for n in numbers])
                others = [constraints[n].other for n in numbers]
                b = np.array([self._columns[x] for x in others] if kind.other == "event" else others)
                self._groups.append((kind.is_broken, np.array(numbers), a, b))
        self._of_events = [(n, x) for n, x in enumerate(constraints) if not x.kind.is_broken]

    def by_traces(self, log: Log) -> tuple[Ints, Ints]:
        """Each breach's trace and invariant."""
        found, passed = [np.empty((2, 0), np.int64)], 0
        for facts in Facts.of(log, self._columns) if self._groups else ():
            for is_broken, numbers, a, b in self._groups:
                rows, which = np.nonzero(is_broken(facts, a, b))
                found.append(np.array([rows + passed, numbers[which]]))
            passed += len(facts.counts)
        traces, invariants = np.concatenate(found, axis=1)
        return traces, invariants

    def by_events(self, cases: Log) -> tuple[Ints, Ints]:
        """Each breach of time or attribute: its place and invariant."""
        found = [np.empty((2, 0), np.int64)]
        if self._of_events:
            tokens, waits = cases.tokens, cases.waits()
            order = np.argsort(tokens, kind="stable")
            edges = np.searchsorted(tokens[order], np.arange(len(cases.words) + 1)).tolist()
            positions_of = {word: order[edges[n] : edges[n + 1]] for n, word in enumerate(cases.words)}
            positions_of[ANY] = order[edges[1] :]
        for number, (kind, event, other) in self._of_events:
            if (positions := positions_of.get(event)) is None or (kind is ONLY and other[0] not in cases.attributes):
                continue
            if kind is UNDER:
                positions = positions[waits[positions] >= other]
            else:
                (values, codes), allowed = cases.attributes[other[0]], {"", *other[1]}
                positions = positions[np.array([value not in allowed for value in values])[codes[positions]]]
            found.append(np.array([positions, np.full(len(positions), number)]))
        positions, invariants = np.concatenate(found, axis=1)
        return positions, invariants
