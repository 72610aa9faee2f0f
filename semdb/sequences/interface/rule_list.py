"""A model in a screenful: its main if-then rules, and the invariants that `score` enforces."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from semdb.checks import whole
from semdb.errors import printable
from semdb.packages import MODEL
from semdb.sequences.conformance import invariants as kinds
from semdb.sequences.conformance.invariants import MOST_NAMED, Constraint, Invariant, as_rules, value_text
from semdb.sequences.conformance.mining import breaches_by_chance
from semdb.sequences.predict.main_rules import main_rules
from semdb.sequences.rules import IfThen, Rule, Wording
from semdb.sequences.settings import END, START
from semdb.sequences.stored.derived import invariants_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.stated import stated_rules
from semdb.store.context import Context
from semdb.values import Table, escape
from semdb.values.printing import element_text
from semdb.values.records import Source

_LOOSE = 10  # a limit of so many times only guards against storms
_TELLING = 0.2  # the share that a list of values must rule out
_PUNCTUATION = frozenset("*,;:")
_WIDEST = 100  # characters of a row that joins several invariants


class _Row(NamedTuple):
    """A row of the list, which may tell several invariants."""

    text: str
    invariant: Invariant  # of those that it tells, the one with the least support


class RuleList:
    """The `top` main if-then rules of a context's model, and the invariants that it enforces at a false-alarm rate."""

    def __init__(self, context: Context, top: int = 30, rate: float | None = None) -> None:
        self._top = whole("top", top, 0)
        self._learned = learned_of(context)
        self._stated = stated_rules(context)
        self._rules = main_rules(self._learned.candidates.sample, self._top)
        self._invariants = invariants_of(context, rate)

    def table(self, all_invariants: bool = False) -> Table:
        """The list as a table, with half as many rows of invariants as `top`, or with all."""
        most = None if all_invariants else (self._top + 1) // 2
        return rules_table(self._rules, self._stated, self._invariants, most, self._learned.corpus.joint)

    def text(self) -> str:
        """The list as .sw text."""
        return "".join(f"{line}\n" for line in rules_text(self._rules, self._invariants))


def rules_table(
    rules: list[IfThen], stated: list[IfThen], invariants: list[Invariant], most: int | None, joint: str
) -> Table:
    """The rule list: the user's `stated` rules, the main `rules`, and at `most` so many rows of learned invariants."""
    plain = Wording(joint, in_list=True)
    wording = plain._replace(quote=repr) if _need_quotes(rules, invariants) else plain
    sources: list[list[Source]] = [["if-then", rule.text(plain), "", ""] for rule in stated]
    sources += [["if-then", rule.text(wording), round(rule.support), rule.confidence] for rule in rules]
    rows = _rows_of_invariants(invariants, most, wording)
    rows.sort(key=lambda row: (not row.invariant.is_written, _rank_of(row.invariant.consequent.kind.op)))
    for text, invariant in rows:
        figures: list[Source] = [round(invariant.support), invariant.confidence] if invariant.support else ["", ""]
        sources.append(["invariant", text, *figures])
    cells = [[printable(_cell(cell)) for cell in row] for row in sources]
    return Table(["kind", "rule", "support", "confidence"], cells, sources=sources)


def rules_text(rules: list[IfThen], invariants: list[Invariant]) -> Iterator[str]:
    """The list as lines of .sw. It has every invariant, so loading it changes nothing until it is edited."""
    yield "-- Invariants. Add, edit or delete lines, then: semdb score MODEL DATA --rules THIS-FILE"
    yield "-- The next line makes these the only ones; without it, the model's other invariants count too."
    yield f"{kinds.SOURCE} |{MODEL}> => |{kinds.WRITTEN_ONLY}>"
    by_head, last_op = as_rules(invariants), ""
    for op, subject in sorted(by_head, key=lambda head: _rank_of(head[0])):
        if op != last_op:
            yield ""
        last_op, held = op, by_head[op, subject]
        remark = printable(held[0].text(Wording()))
        weakest = min(held, key=lambda invariant: invariant.strength)
        if weakest.support:
            remark += f"; held in {weakest.support - weakest.exceptions:,.0f} of {weakest.support:,.0f}"
        yield f"{op} |{subject}> => {value_text(held)}  -- {remark}"
    yield "\n-- The main if-then rules, with their counts. They only describe; `pattern` and `then` would overrule."
    for number, rule in enumerate(rules, 1):
        [ending] = rule.conditions
        labels = [START] if ending.at_start else []
        labels += [escape(event) for [event] in ending.pattern]
        followers = {escape(event) or END: count for event, count in rule.consequent.counts.items()}
        yield f"main-pattern |rule {number}> => " + " . ".join(f"|{label}>" for label in labels)
        yield f"main-then |rule {number}> => " + element_text(followers, exact=True)


def _rank_of(op: str) -> int:
    return list(kinds.KINDS).index(op)


def _need_quotes(rules: list[IfThen], invariants: list[Invariant]) -> bool:
    """Whether some event would run into the sentence around it, as a raw log's templates do."""
    events = [invariant.consequent.event for invariant in invariants]
    for rule in rules:
        events += chain(*rule.conditions[0].pattern, rule.consequent.counts)
    return any(" " in event and not _PUNCTUATION.isdisjoint(event) for event in events)


def _is_minor(invariant: Invariant) -> bool:
    """Whether an invariant, though enforced, is of little interest to read."""
    kind, _, other = invariant.consequent
    if kind is kinds.ONLY:
        return len(other[1]) > MOST_NAMED or breaches_by_chance(invariant) < _TELLING
    return kind is kinds.AT_MOST and other >= _LOOSE


def _rows_of_invariants(invariants: list[Invariant], most: int | None, wording: Wording) -> list[_Row]:
    """The user's own, and then the strongest of each kind in turn. With no `most`, the minor ones too."""
    own = [_Row(invariant.text(wording), invariant) for invariant in invariants if invariant.is_written]
    learned = [x for x in invariants if not x.is_written and (most is None or not _is_minor(x))]
    constraints = {invariant.consequent for invariant in learned}

    def has_converse(constraint: Constraint) -> bool:
        """Whether "b comes after a" and "a leads to b" both hold. One row then says both."""
        kind, event, other = constraint
        converse = {kinds.AFTER: kinds.LEADS, kinds.LEADS: kinds.AFTER}.get(kind)
        return converse is not None and Constraint(converse, other, event) in constraints

    groups: dict[object, list[Invariant]] = defaultdict(list)
    for invariant in sorted(learned, key=lambda invariant: -invariant.strength):
        kind, event, other = constraint = invariant.consequent
        if kind.other != "event":
            groups[kind.op, other, event == kinds.ANY].append(invariant)
        elif not (kind is kinds.LEADS and has_converse(constraint)):
            groups[kind.op, event, has_converse(constraint)].append(invariant)

    by_kind: dict[str, list[_Row]] = defaultdict(list)
    for group in groups.values():
        for part in _parts(group, wording):
            text, first = _joined(part, wording), part[0].consequent
            if has_converse(first):
                text += ", which always lead to it" if len(part) > 1 else ", which always leads to it"
            by_kind[first.kind.op].append(_Row(text, min(part, key=lambda invariant: invariant.support)))
    order = by_kind.pop(kinds.AFTER.op, [])
    turns = zip_longest(order[::2], order[1::2], *by_kind.values())  # order says most, so it has two turns
    return own + [row for row in chain.from_iterable(turns) if row][:most]


def _parts(group: list[Invariant], wording: Wording) -> Iterator[list[Invariant]]:
    """A group cut into parts that each fit in a row."""
    part: list[Invariant] = []
    for invariant in group:
        if part and len(_joined([*part, invariant], wording)) > _WIDEST:
            yield part
            part = []
        part.append(invariant)
    yield part


def _joined(part: list[Invariant], wording: Wording) -> str:
    """One sentence for invariants that differ only in their other event, or only in their own."""
    if len(part) == 1:
        return part[0].text(wording)
    kind, event, other = part[0].consequent
    if kind.other == "event":
        others = "; ".join(wording.quote(invariant.consequent.other) for invariant in part)
        event, other = wording.quote(event), f"{'any' if kind is kinds.NEVER_WITH else 'each'} of: {others}"
    else:
        event = "; ".join(wording.quote(invariant.consequent.event) for invariant in part) + ": each"
    return Rule((), Constraint(kind, event, other)).text(wording._replace(quote=str))


def _cell(cell: Source) -> str:
    if isinstance(cell, float):
        return f"{min(cell, 0.999):.1%}" if 0.99 < cell < 1 else f"{cell:.0%}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
