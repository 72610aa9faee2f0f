"""A model in a screenful: its main if-then rules, and the invariants that `score` enforces."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from semdb.errors import printable
from semdb.packages import MODEL
from semdb.sequences.conformance import invariants as kinds
from semdb.sequences.conformance.invariants import MOST_NAMED, Invariant, as_rules, value_text
from semdb.sequences.predict.main_rules import MainRule
from semdb.sequences.predict.stated import StatedRule
from semdb.sequences.settings import END, START
from semdb.values import Table, escape
from semdb.values.printing import element_text
from semdb.values.records import Source

_SHOWN, _FAINT = 3, 0.05  # of what follows
_LOOSE = 10  # a limit of so many times only guards against storms
_TELLING = 0.2  # the share that a list of values must rule out
_PUNCTUATION = frozenset("*,;:")
_WIDEST = 100  # characters of a row that joins several invariants


def _if_then(pattern: list[str], then: dict[str, float], joint: str) -> str:
    total = sum(then.values())
    shown = [pair for n, pair in enumerate(then.items()) if not n or (n < _SHOWN and pair[1] >= _FAINT * total)]
    start = (
        "at the start"
        if pattern == [""]
        else f"after {'(start) ' * (not pattern[0])}{joint.join(filter(None, pattern))}"
    )
    return f"{start}: " + ", ".join(f"{count / total:.0%} {word or '(the end)'}" for word, count in shown)


class _Row(NamedTuple):
    text: str
    invariant: Invariant  # of those that it tells, the one with the least support


def _is_minor(x: Invariant) -> bool:
    """Enforced, but of little interest to read."""
    if x.kind is kinds.ONLY:
        return len(x.other[1]) > MOST_NAMED or x.by_chance < _TELLING
    return x.kind is kinds.AT_MOST and x.other >= _LOOSE


def _rows_of_invariants(invariants: list[Invariant], most: int | None) -> list[_Row]:
    """The user's own, and then the strongest of each kind in turn. With no `most`, the minor ones too."""
    own = [_Row(f"{x.sentence()} (your rule)", x) for x in invariants if x.is_written]
    learned = [x for x in invariants if not x.is_written and (most is None or not _is_minor(x))]
    follows = {(x.other, x.event) for x in learned if x.kind is kinds.LEADS}
    both_ways = follows & {(x.event, x.other) for x in learned if x.kind is kinds.AFTER}
    groups: dict[object, list[Invariant]] = defaultdict(list)
    for x in sorted(learned, key=lambda x: -x.strength):
        if x.kind.other != "event":
            groups[x.kind.op, x.other, not x.event].append(x)
        elif x.kind is not kinds.LEADS or (x.other, x.event) not in both_ways:
            groups[x.kind.op, x.event, x.kind is kinds.AFTER and (x.event, x.other) in both_ways].append(x)
    by_kind: dict[str, list[_Row]] = defaultdict(list)
    for part in chain.from_iterable(map(_parts, groups.values())):
        text, first = _joined(part), part[0]
        if first.kind is kinds.AFTER and (first.event, first.other) in both_ways:
            text += ", which always lead to it" if part[1:] else ", which always leads to it"
        by_kind[first.kind.op].append(_Row(text, min(part, key=lambda x: x.support)))
    order = by_kind.pop(kinds.AFTER.op, [])
    turns = zip_longest(order[::2], order[1::2], *by_kind.values())  # order says most, so it has two turns
    return own + [row for row in chain.from_iterable(turns) if row][:most]


def _parts(group: list[Invariant]) -> Iterator[list[Invariant]]:
    """As many as fit in each row."""
    part: list[Invariant] = []
    for x in group:
        if part and len(_joined([*part, x])) > _WIDEST:
            yield part
            part = []
        part.append(x)
    yield part


def _joined(part: list[Invariant]) -> str:
    """One sentence for invariants that differ only in their other event, or only in their own."""
    first = part[0]
    if len(part) == 1:
        return first.sentence()
    if first.kind.other == "event":
        which = "any" if first.kind is kinds.NEVER_WITH else "each"
        return first._replace(other=f"{which} of: {'; '.join(x.other for x in part)}").sentence()
    return first._replace(event=f"{'; '.join(x.event for x in part)}: each").sentence()


def rules_table(
    rules: list[MainRule], stated: list[StatedRule], invariants: list[Invariant], most: int | None, joint: str
) -> Table:
    """It shows at most so many rows of learned invariants."""
    sources: list[list[Source]] = []
    named = [*(word for rule in rules for word in (*rule.pattern, *rule.then)), *(x.event for x in invariants)]
    if any(" " in word and not _PUNCTUATION.isdisjoint(word) for word in named):
        rules, invariants = _quoted(rules, invariants)
    for rule in stated:
        pattern = [""] * rule.at_start + [" or ".join(place) or "*" for place in rule.pattern]
        then = dict(sorted(rule.then.items(), key=lambda pair: -pair[1]))
        sources.append(["if-then", f"{_if_then(pattern, then, joint)} (your rule)", "", ""])
    for pattern, then in rules:
        total = sum(then.values())
        sources.append(["if-then", _if_then(pattern, then, joint), round(total), max(then.values()) / total])
    rows = _rows_of_invariants(invariants, most)
    for text, x in sorted(rows, key=lambda row: (not row[1].is_written, list(kinds.KINDS).index(row[1].kind.op))):
        figures: list[Source] = [round(x.support), 1 - x.exceptions / x.support] if x.support else ["", ""]
        sources.append(["invariant", text, *figures])
    cells = [[printable(_cell(cell)) for cell in row] for row in sources]
    return Table(["kind", "rule", "support", "confidence"], cells, sources=sources)


def _quoted(rules: list[MainRule], invariants: list[Invariant]) -> tuple[list[MainRule], list[Invariant]]:
    """With events in quotes, for those such as a log's templates that would run into the sentence."""

    def quote(word: str) -> str:
        return word and repr(word)

    return (
        [MainRule(list(map(quote, pattern)), {quote(x): c for x, c in then.items()}) for pattern, then in rules],
        [
            x._replace(event=quote(x.event), other=quote(x.other) if x.kind.other == "event" else x.other)
            for x in invariants
        ],
    )


def _cell(cell: Source) -> str:
    if isinstance(cell, float):
        return f"{min(cell, 0.999):.1%}" if 0.99 < cell < 1 else f"{cell:.0%}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def rules_text(rules: list[MainRule], invariants: list[Invariant]) -> Iterator[str]:
    """As .sw, with every invariant, so that loading it over the model changes nothing until it is edited."""
    yield "-- Invariants. Add, edit or delete lines, then: semdb score MODEL DATA --rules THIS-FILE"
    yield "-- The next line makes these the only ones; without it, the model's other invariants count too."
    yield f"{kinds.SOURCE} |{MODEL}> => |{kinds.WRITTEN_ONLY}>"
    last = ""
    for (op, subject), held in sorted(
        as_rules(invariants).items(), key=lambda item: list(kinds.KINDS).index(item[0][0])
    ):
        yield from [""] * (op != last)
        last, weakest = op, min(held, key=lambda x: x.strength)
        figures = f"; held in {weakest.support - weakest.exceptions:,.0f} of {weakest.support:,.0f}" * bool(
            weakest.support
        )
        yield f"{op} |{subject}> => {value_text(held)}  -- {printable(held[0].sentence())}{figures}"
    yield "\n-- The main if-then rules, with their counts. They only describe; `pattern` and `then` would overrule."
    for number, (pattern, then) in enumerate(rules, 1):
        yield f"main-pattern |rule {number}> => " + " . ".join(f"|{escape(word) or START}>" for word in pattern)
        yield f"main-then |rule {number}> => " + element_text(
            {escape(word) or END: c for word, c in then.items()}, exact=True
        )
