"""A model in a screenful: its main if-then rules, and the invariants that `score` enforces."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from semdb.packages import MODEL
from semdb.sequences import invariants as kinds
from semdb.sequences.invariants import Invariant, as_rules, value_text
from semdb.sequences.lines import BOUNDARY, Batch
from semdb.sequences.nodes import END, START
from semdb.sequences.stated import StatedRule
from semdb.values import Table, escape
from semdb.values.labels import printable
from semdb.values.printing import element_text
from semdb.values.records import Source

_LONGEST = 4  # tokens of a pattern
_LIKELIHOOD = 0.1  # a rule's worth is the right guesses that it adds, and this much of the log-likelihood
_LEAST_WORTH, _LEAST_SUPPORT = 1.0, 3
_SHOWN, _FAINT = 3, 0.05  # of what follows
_MOST_JOINED = 4  # events in one row of limits


class MainRule(NamedTuple):
    """`pattern` is the last tokens, with "" for the start. In `then`, commonest first, it stands for the end."""

    pattern: list[str]
    then: dict[str, float]


def main_rules(batch: Batch, most: int) -> list[MainRule]:
    """Chosen one by one, each for what it adds where it is the longest that matches. The commonest come first."""
    tokens, size = batch.lines.tokens.astype(np.int64), len(batch.words)
    places, times = np.arange(1, len(tokens)), batch.lines.counts.repeat(np.diff(batch.lines.starts))
    depths = places - batch.lines.starts[:-1].repeat(np.diff(batch.lines.starts)) + 1
    contexts, worths = [np.zeros(len(places), np.int64)], list[np.ndarray]()
    for depth in range(_LONGEST + 1):
        if depth:
            keys = np.where(depths >= depth, contexts[-1] * size + tokens[(places - depth).clip(0)], -1)
            contexts.append(np.unique(keys, return_inverse=True)[1])
        worths.append(_worth(contexts[depth], tokens[1:], times, size) - 1e9 * (depths < depth))
    matched, worth, chosen = np.zeros(len(places), np.int64), worths[0].copy(), list[MainRule]()
    while len(chosen) < most and len(places):
        gains = [
            np.bincount(contexts[d], times * (worths[d] - worth) * (matched < d)) - d / 2
            for d in range(1, _LONGEST + 1)
        ]
        depth = int(np.argmax([gain.max() for gain in gains])) + 1
        if gains[depth - 1].max() < _LEAST_WORTH:
            break
        rows = np.flatnonzero(contexts[depth] == gains[depth - 1].argmax())
        counts, taken = np.bincount(tokens[1:][rows], times[rows]), rows[matched[rows] < depth]
        matched[taken], worth[taken] = depth, worths[depth][taken]
        then = {
            batch.words[token]: float(counts[token]) for token in np.argsort(-counts, kind="stable") if counts[token]
        }
        chosen.append(MainRule([batch.words[token] for token in tokens[rows[0] + 1 - depth : rows[0] + 1]], then))
    return sorted(chosen, key=lambda rule: -sum(rule.then.values()))


def _worth(contexts: np.ndarray, tokens: np.ndarray, times: np.ndarray, size: int) -> np.ndarray:
    """Of each place's rule to that place, not counting the place itself."""
    pairs, places = np.unique(contexts * size + tokens, return_inverse=True)
    counts, totals = np.bincount(places, times), np.bincount(contexts, times)[contexts]
    rivals = np.lexsort((-counts * (pairs % size != BOUNDARY), pairs // size))
    best = rivals[np.searchsorted(pairs[rivals] // size, contexts)]
    is_right = (best == places) & (tokens != BOUNDARY) & (counts[places] >= _LEAST_SUPPORT)
    common = np.bincount(tokens, times)[tokens] / times.sum()
    worth: np.ndarray = is_right + _LIKELIHOOD * np.log(
        (np.maximum(counts[places] - 1, 0) + common) / np.maximum(totals, 1)
    )
    return worth


def _if_then(pattern: list[str], then: dict[str, float], joint: str) -> str:
    total = sum(then.values())
    shown = [pair for n, pair in enumerate(then.items()) if not n or (n < _SHOWN and pair[1] >= _FAINT * total)]
    start = (
        "at the start"
        if pattern == [""]
        else f"after {'(start) ' * (not pattern[0])}{joint.join(filter(None, pattern))}"
    )
    return f"{start}: " + ", ".join(f"{count / total:.0%} {word or '(the end)'}" for word, count in shown)


def _rows_of_invariants(invariants: list[Invariant]) -> Iterator[tuple[str, Invariant]]:
    """The user's own, and then the strongest of each kind in turn. Two that say one thing both ways share a row."""
    follows = {(x.event, x.other): x for x in invariants if x.kind is kinds.LEADS and not x.is_written}
    after = {(x.other, x.event) for x in invariants if x.kind is kinds.AFTER and not x.is_written}
    by_kind: dict[object, list[tuple[str, Invariant]]] = defaultdict(list)
    once: list[Invariant] = []
    for x in sorted(invariants, key=lambda x: -x.strength):
        if x.is_written:
            yield f"{x.sentence()} (your rule)", x
        elif x.kind is kinds.AFTER and (x.other, x.event) in follows:
            by_kind[x.kind.op].append((f"{x.sentence()}, and always follows it", x))
        elif x.kind is kinds.AT_MOST and x.other == 1 and x.event:
            once.append(x)
        elif x.kind is not kinds.LEADS or (x.event, x.other) not in after:
            is_loose = x.kind is kinds.AT_MOST and x.other >= 10
            by_kind[None if is_loose else x.kind.op].append((x.sentence(), x))
    for at in range(0, len(once), _MOST_JOINED):
        group = once[at : at + _MOST_JOINED]
        text = "; ".join(x.event for x in group) + (": each at most once" if group[1:] else " at most once")
        by_kind[kinds.AT_MOST.op].append((text, min(group, key=lambda x: x.support)))
    loose, order = by_kind.pop(None, []), by_kind.pop(kinds.AFTER.op, [])
    turns = zip_longest(order[::2], order[1::2], *by_kind.values())  # order says most, so it has two turns
    yield from chain(filter(None, chain.from_iterable(turns)), loose)


def rules_table(
    rules: list[MainRule], stated: list[StatedRule], invariants: list[Invariant], most: int | None, joint: str
) -> Table:
    """It shows at most so many rows of invariants."""
    sources: list[list[Source]] = []
    for rule in stated:
        pattern = [""] * rule.at_start + [" or ".join(place) or "*" for place in rule.pattern]
        then = dict(sorted(rule.then.items(), key=lambda pair: -pair[1]))
        sources.append(["if-then", f"{_if_then(pattern, then, joint)} (your rule)", "", ""])
    for pattern, then in rules:
        total = sum(then.values())
        sources.append(["if-then", _if_then(pattern, then, joint), round(total), max(then.values()) / total])
    rows = list(_rows_of_invariants(invariants))[:most]
    for text, x in sorted(rows, key=lambda row: (not row[1].is_written, list(kinds.KINDS).index(row[1].kind.op))):
        figures: list[Source] = [round(x.support), 1 - x.exceptions / x.support] if x.support else ["", ""]
        sources.append(["invariant", text, *figures])
    cells = [[printable(_cell(cell)) for cell in row] for row in sources]
    return Table(["kind", "rule", "support", "confidence"], cells, sources=sources)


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
