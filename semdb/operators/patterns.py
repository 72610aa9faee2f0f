"""Find stored sequences in a sequence"""

from collections import defaultdict

from semdb.language.engine import Engine
from semdb.language.parameters import Count, Op
from semdb.language.registry import operator
from semdb.operators.common import fresh_kets, sort_by_coefficient
from semdb.operators.named import ANY
from semdb.operators.sequences import smerge
from semdb.operators.similarity import similar_input
from semdb.values import NOTHING, Sequence, Superposition
from semdb.values.labels import WILDCARD
from semdb.values.limits import check_size
from semdb.values.sequence import sequence_of
from semdb.values.similarity import sim
from semdb.values.superposition import adopt, summed

_EXPANSIONS = 10
Pattern = tuple[str, list[str]]  # a cause, and the labels that it stands for


@operator("explain")
def explain(engine: Engine, value: Sequence, op: Op) -> Sequence:
    """Shorten the input sequence, by replacing runs of elements with the names of stored sequences.

    A stored sequence is a value of `op`, and its name is that rule's subject. It may itself hold such
    names. The result is the shortest rewriting, and an element that no stored sequence covers is kept.

    sa: seq |greeting> => |good> . |morning>
    sa: explain[seq] (|good> . |morning> . |Ann>)
    |greeting> . |Ann>
    """
    labels = [sp.first()[0] for sp in value]
    patterns = _patterns(engine, op, len(labels)) if labels else []
    alone = {items[0] for _, items in patterns if len(items) == 1}
    patterns += [(label, [label]) for label in dict.fromkeys(labels) if label not in alone]
    by_first_item = defaultdict(list)
    for number, (_, items) in enumerate(patterns):
        by_first_item[items[0]].append(number)
    # From each position: the fewest patterns that tile the rest, and the earliest pattern that starts so.
    best = [(0, -1)] * (len(labels) + 1)
    for start in reversed(range(len(labels))):
        best[start] = min(
            (best[start + len(patterns[number][1])][0] + 1, number)
            for number in by_first_item[labels[start]] + by_first_item[WILDCARD]
            if _fits(patterns[number][1], labels, start)
        )
    causes, start = [], 0
    while start < len(labels):
        cause, items = patterns[best[start][1]]
        causes.append(cause)
        start += len(items)
    return Sequence(causes)


def _patterns(engine: Engine, op: str, longest: int) -> list[Pattern]:
    patterns = []
    for cause in engine.labels_with(op):
        items = [cause]
        for expansion in range(_EXPANSIONS):
            longer = [part for item in items for part in [sp.first()[0] for sp in engine.ask(op, item)] or [item]]
            if len(longer) > longest or (expansion and len(longer) == len(items)):
                break
            patterns.append((cause, items := longer))
    return patterns


def _fits(items: list[str], labels: list[str], start: int) -> bool:
    stretch = labels[start : start + len(items)]
    return len(stretch) == len(items) and all(
        item in (label, WILDCARD) for item, label in zip(items, stretch, strict=True)
    )


@operator("predict")
def predict(engine: Engine, value: Sequence, op: Op, length: Count | None = None) -> Superposition:
    """Look for the input in each sequence that is stored under `op`, and give what follows it there.

    Each result is labelled with the sequence's name and its remaining elements, of which `length`
    limits the number. The input's elements must occur in order, but other elements may lie between
    them.

    This operator does not use a sequence model. To ask a model what comes next, use `forecast`.

    sa: seq |count> => |1> . |2> . |3> . |4>
    sa: predict[seq] (|1> . |2>)
    |count: 3 . 4>
    """
    if not value:
        return NOTHING
    candidates = []  # each with the weight of its best way to match, which sets its place, and of all ways
    for label, stored in engine.values_of(op):
        ways = {0: (1.0, 1.0)}
        for wanted in value:
            ways = _match_next(ways, wanted, stored)
        check_size(len(ways) * min(len(stored), length or len(stored)))
        for start, weights in ways.items():
            rest = sequence_of(stored.elements[start : None if length is None else start + length])
            candidates.append((f"{label}: {smerge(rest, ' . ').first()[0]}", *weights))
    order = sort_by_coefficient(adopt({str(number): best for number, (_, best, _) in enumerate(candidates)}))
    return summed((label, total) for label, _, total in (candidates[int(number)] for number in order))


def _match_next(
    ways: dict[int, tuple[float, float]], wanted: Superposition, stored: Sequence
) -> dict[int, tuple[float, float]]:
    """Ways that end at one position have the same future, so they are kept together, not listed."""
    onward = {}
    best = total = 0.0
    for position in range(min(ways, default=len(stored)), len(stored)):
        if position in ways:
            best, total = max(best, ways[position][0]), total + ways[position][1]
        if (score := sim(wanted, stored[position])) > 0:
            onward[position + 1] = (best * score, total * score)
    return onward


@operator("strict-similar-input")
def strict_similar_input(engine: Engine, value: Sequence, op: Op) -> Superposition:
    """Do as `similar-input` does, but only among the subjects whose sequence is as long as the input.

    sa: seq |pair> => |a> . |b>
    sa: seq |trio> => |a> . |c> . |d>
    sa: strict-similar-input[seq] (|a> . |c>)
    0.5|pair>
    """
    scores = similar_input(engine, value, op)
    return scores.relabelled(lambda label: label if len(engine.value_of(op, label)) == len(value) else None)


@operator("star-equal-input")
def star_equal_input(engine: Engine, value: Sequence, op: Op) -> Superposition:
    """Find the subjects whose sequence under `op` equals the input.

    In a stored sequence, `|*>` matches any one element.

    sa: seq |greeting> => |good> . |*>
    sa: seq |farewell> => |good> . |night>
    sa: star-equal-input[seq] (|good> . |morning>)
    |greeting>
    """

    def fits(stored: Sequence) -> bool:
        return len(stored) == len(value) and all(
            wanted.keys() == {ANY} or wanted == sp for wanted, sp in zip(stored, value, strict=True)
        )

    return fresh_kets(label for label, stored in engine.values_of(op) if value and fits(stored))
