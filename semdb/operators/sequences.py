"""Sequences"""

from itertools import product
from math import prod

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Count, Op, Positive
from semdb.language.registry import function, operator
from semdb.operators.common import number_label, number_of, operator_kets, per_ket, positions, positive
from semdb.operators.text import pieces
from semdb.values import NOTHING, Sequence, Superposition, fresh
from semdb.values.limits import check_label_length, check_size
from semdb.values.sequence import concatenated, sequence_of
from semdb.values.superposition import add_into, adopt, summed


@operator("ssplit")
def ssplit(value: Sequence, separator: str = "") -> Sequence:
    """Split each label into a sequence of its characters, or of the pieces between each `separator`.

    sa: ssplit[" "] |to be or>
    |to> . |be> . |or>
    """
    return concatenated(
        fresh(piece, c) for sp in value for label, c in sp.items() for piece in pieces(label, separator)
    )


@operator("smerge")
def smerge(value: Sequence, separator: str = "") -> Sequence:
    r"""Join all the labels of a sequence into one label, with `separator` between them.

    The separator `"\n"` is a line break.

    sa: smerge[" "] (|to> . |be>)
    |to be>
    """
    labels = [label for sp in value for label in sp or [""]]
    check_label_length(sum(map(len, labels)) + len(labels) * len(separator))
    return fresh(("\n" if separator == "\\n" else separator).join(labels))


@operator("sp2seq")
def sp2seq(value: Sequence) -> Sequence:
    """Turn a superposition into a sequence, with one element for each ket.

    sa: sp2seq (|a> + 2|b>)
    |a> . 2|b>
    """
    return sequence_of(adopt({label: c}) for sp in value for label, c in sp.items())


@operator("seq2sp")
def seq2sp(value: Sequence) -> Superposition:
    """Turn a sequence into a superposition, by adding up all its elements.

    sa: seq2sp (|a> . |b> . |a>)
    2|a> + |b>
    """
    return value.flatten()


@operator("sselect")
def sselect(value: Sequence, first: int, last: int) -> Sequence:
    """Keep the elements of a sequence from position `first` to position `last`, including both.

    Positions count from 1. A negative position counts from the end, so -1 is the last element.

    sa: sselect[2,-1] (|a> . |b> . |c>)
    |b> . |c>
    """
    return sequence_of(positions(list(value), first, last))


@function("sread")
def sread(places: Sequence, *, given: Sequence) -> Sequence:
    """Pick elements out of the input sequence by their positions, which are the labels of `places`.

    The result has the shape of `places`, with each position replaced by the element found there.
    Positions count from 1, and -1 is the last. A position outside the sequence gives nothing.

    sa: sread(|3> . |1> + |-2>) (|a> . |b> . |c>)
    |c> . |a> + |b>
    """

    def element(label: str, _: float) -> Superposition:
        place = number_of(label)
        if not isinstance(place, int) or not 1 <= abs(place) <= len(given):
            return NOTHING
        return given[place - 1 if place > 0 else place]

    return sequence_of(per_ket(sp, element) for sp in places)


@operator("sreverse")
def sreverse(value: Sequence) -> Sequence:
    """Reverse the order of the elements of a sequence.

    sa: sreverse (|a> . |b> . |c>)
    |c> . |b> . |a>
    """
    return sequence_of(value.elements[::-1])


@operator("sdrop")
def sdrop(value: Sequence) -> Sequence:
    """Drop the kets whose coefficient is 0 or less from a sequence, and then drop its empty elements.

    sa: sdrop (|a> . 0|b> . |c>)
    |a> . |c>
    """
    return sequence_of(filter(None, map(positive, value)))


@operator("show-many")
def show_many(value: Sequence) -> Sequence:
    """Count the elements of a sequence. The name is `how-many` with an s, for sequence, in front.

    sa: show-many (|a> + |b> . |c>)
    |number: 2>
    """
    return fresh(number_label(len(value)))


@operator("spick-elt")
def spick_elt(engine: Engine, value: Sequence) -> Sequence:
    """Choose one element of a sequence at random.

    sa: show-many spick-elt (|a> . |b> . |c>)
    |number: 1>
    """
    return sequence_of(engine.random.sample(value.elements, min(1, len(value))))


@operator("sshuffle")
def sshuffle(engine: Engine, value: Sequence) -> Sequence:
    """Put the elements of a sequence in a random order.

    sa: ket-sort seq2sp sshuffle (|a> . |b> . |c>)
    |a> + |b> + |c>
    """
    return sequence_of(engine.random.sample(value.elements, len(value)))


@function("op-zip")
def op_zip(engine: Engine, ops: Sequence, value: Sequence | None = None, *, given: Sequence) -> Sequence:
    """Apply the first operator of `ops` to the first element of `value`, the second to the second, and so on.

    `ops` is a sequence of kets of the form `|op: name>`. Without `value`, the input is used.

    sa: age |Ann> => |36>
    sa: job |Bo> => |nurse>
    sa: op-zip(|op: age> . |op: job>, |Ann> . |Bo>)
    |36> . |nurse>
    """
    value = given if value is None else value
    pairs = [(named.first()[0].removeprefix("op: "), sp) for named, sp in zip(ops, value, strict=False) if named]
    return sequence_of([element for op, sp in pairs for element in engine.apply(op, sequence_of([sp]))])


@function("smap")
def smap(engine: Engine, narrowest: str, widest: str, ops: Superposition, *, given: Sequence) -> Sequence:
    """Slide a window along the input sequence, and apply the operators named in `ops` to each window.

    Every width from `narrowest` to `widest` is used. The result is as long as the input, and each
    answer is added at the position where its window ends. While an operator runs, `the |smap pos>`
    gives that position.

    sa: joined (*) #=> smerge |_self>
    sa: smap(|2>, |2>, |op: joined>) (|a> . |b> . |c>)
    |> . |ab> . |bc>
    """
    low, high = number_of(narrowest), number_of(widest)
    if not isinstance(low, int) or not isinstance(high, int) or low < 1:
        raise SemdbError(f"smap needs widths of 1 or more, not |{narrowest}> and |{widest}>")
    totals: list[dict[str, float]] = [{} for _ in given]
    for width in range(low, min(high, len(given)) + 1):
        for op, _ in operator_kets(ops):
            for end in range(width, len(given) + 1):
                engine.learn("the", "smap pos", fresh(str(end)))
                window = sequence_of(given.elements[end - width : end])
                add_into(totals[end - 1], engine.apply(op, window).flatten().items())
    return sequence_of(map(adopt, totals))


@operator("smap-window")
def smap_window(engine: Engine, value: Sequence, op: Op, width: Positive) -> Sequence:
    """Slide a window of `width` elements along the input sequence, and apply `op` to each window.

    Each answer becomes one element of the result.

    sa: joined (*) #=> smerge |_self>
    sa: smap-window[joined,2] (|a> . |b> . |c>)
    |ab> . |bc>
    """
    starts = range(len(value) - width + 1)
    return sequence_of([engine.apply(op, value[start : start + width]).flatten() for start in starts])


@operator("stransitive")
def stransitive(engine: Engine, value: Sequence, op: Op, steps: Count) -> Sequence:
    """Follow `op` again and again from the input, and give a sequence of what each step reaches.

    It stops when a step gives nothing, or after `steps` steps.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: stransitive[parent,5] |Cy>
    |Bo> . |Ann>
    """
    elements: list[Superposition] = []
    kets = characters = 0
    for _ in range(steps):
        if not any(value := engine.apply(op, value)):
            break
        elements += value.elements
        check_size(kets := kets + sum(len(sp) or 1 for sp in value))
        check_label_length(characters := characters + len(value[0].first()[0]))
    return sequence_of(elements)


@operator("tensor-product")
def tensor_product(value: Sequence, separator: str) -> Superposition:
    """Give every way to choose one ket from each element of a sequence.

    Each choice becomes one ket, whose label is the chosen labels joined by `separator`, and whose
    coefficient is the product of their coefficients. Empty elements are skipped.

    sa: tensor-product[" "] (|red> + 2|blue> . 3|hat>)
    3|red hat> + 6|blue hat>
    """
    factors = [sp for sp in value if sp]
    choices = 1
    for sp in factors:
        check_size(choices := choices * len(sp))
    check_label_length(sum(choices // len(sp) * sum(map(len, sp)) + choices * len(separator) for sp in factors))
    labels, weights = product(*factors), product(*[sp.values() for sp in factors])
    return summed(zip(map(separator.join, labels), map(prod, weights), strict=True))
