"""Learned sequences"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import All, Positive
from semdb.language.registry import function, operator
from semdb.operators.common import positive, sort_by_coefficient
from semdb.operators.selection import threshold_in
from semdb.packages import holds_model
from semdb.sequences.settings import PATTERN, THEN, ModelSettings, has_body
from semdb.values import Sequence, Superposition, escape, fresh, unescape
from semdb.values.sequence import sequence_of
from semdb.values.superposition import add_into, adopt, summed

if TYPE_CHECKING:  # the model needs numpy, so each operator imports it when it runs
    from semdb.sequences.stored.learned import Learned

_MOST_PREFIXES = 10_000
_EXPLAINED = 100  # for more nodes than this, finding what the threshold dropped would take too long
_GUESSES_EXPLAINED = 5
_WHOLE_TABLE = 1000, 100_000  # different tokens, and tokens in distinct lines: about a second's work


@operator("recall")
def recall(engine: Engine, value: Sequence, step: Positive = 1) -> Superposition:
    """What stood `step` places after the input in the learned lines, with each word's share. `step-k` is this.

    sa: learn hot tea
    sa: learn hot milk tea
    sa: recall[1] |hot>
    0.5|tea> + 0.5|milk>
    """
    from semdb.sequences.rules import amount
    from semdb.sequences.stored.step_table import recall

    learned, mixed = _learned(engine, "recall"), dict[str, float]()
    for prefix, weight in _prefixes(value) if value else ():
        for found in islice(recall(engine.context, learned, prefix), step - 1, step):
            shares, total = found.shares(learned.corpus.lexicon.words), float(found.counts.sum())
            add_into(mixed, shares.items(), weight)
            if engine.tracer and shares:
                counts = ", ".join(
                    f"{word} {amount(c * total)}" for word, c in islice(shares.items(), _GUESSES_EXPLAINED)
                )
                rest = " ..." * (len(shares) > _GUESSES_EXPLAINED)
                after = learned.corpus.joined(prefix)
                engine.tracer.explained([f"counted at step {step} after {after}: {counts}{rest}, of {amount(total)}"])
    return adopt(mixed).relabelled(escape)


@operator("step-table")
def step_table(
    engine: Engine, value: Sequence, rows: Positive | All | None = None, words: Positive | All = "*"
) -> Sequence:
    """Print what followed each of the `rows` commonest words, with so many `words` a cell. `*` means all.

    Alone it is `the-table`, which is whole unless the model is large.

    sa: learn hot milk tea
    sa: steps |sequence: model> => |2>
    sa: step-table[1]
    +-----+--------+--------+
    | ket | step-1 | step-2 |
    +-----+--------+--------+
    | hot | milk   | tea    |
    +-----+--------+--------+

    |table>
    """
    from semdb.operators.output import print_table
    from semdb.sequences.stored import step_table as tables

    learned, context = _learned(engine, "step-table"), engine.context
    corpus, steps = learned.corpus, ModelSettings.of(context).steps if holds_model(context) else ModelSettings().steps
    sizes = len(corpus.vocabulary), sum(len(index.order) for index in corpus.indexes)
    is_cut = rows is None and any(size > most for size, most in zip(sizes, _WHOLE_TABLE, strict=True))
    limits = (tables.ROWS, tables.WORDS) if is_cut else [x if isinstance(x, int) else None for x in (rows, words)]
    bodies, ops = ModelSettings(steps=steps).bodies(), tables.step_headings(steps)
    if any(label != "*" or not has_body(context, op, bodies[op]) for op in ops for label in context.table(op).slots):
        kets = adopt(dict.fromkeys(map(escape, corpus.commonest(limits[0])), 1.0))
        print_table(engine, kets, ["ket", *ops], False, False)  # the user's own step rules answer
    else:
        engine.output.table(tables.step_table(context, learned, steps, *limits))
    if is_cut:
        engine.output.hint(f"cut to {tables.cut_note(learned)}; step-table[rows, words] shows more, and * means all")
    return fresh("table")


@operator("forecast")
def forecast(engine: Engine, value: Sequence, top: Positive | None = None, step: Positive = 1) -> Superposition:
    """The likeliest words `step` places after the input, by the learned sequences, with their probabilities.

    This is a model's `predict`, and `why` shows the rules behind it. The input is the line so far, and need not have
    been seen; begin it with `|*>` if it may be the middle of a line. An element with several kets mixes their
    forecasts. For a column of a table, give it a name: `next |*> #=> forecast[3] |_self>`.

    sa: learn hot tea
    sa: clean forecast[1] (|very> . |hot>)
    |tea>
    """
    from semdb.sequences.interface.report import main_parts, repeats
    from semdb.sequences.predict.explanation import explain
    from semdb.sequences.predict.lookahead import predict_step
    from semdb.sequences.rules import THE_END

    predictor, mixed = _learned(engine, "forecast").predictor(engine.context), dict[str, float]()
    start = not value or list(value[0]) != ["*"]
    prefixes = list(_prefixes(value[not start :]))
    for prefix, weight in prefixes:
        add_into(
            mixed, predict_step(predictor, prefix, top if len(prefixes) == 1 else None, step, start).items(), weight
        )
    for prefix, weight in prefixes[:_GUESSES_EXPLAINED] if engine.tracer else ():
        why, lines = explain(predictor, prefix, min(top or _GUESSES_EXPLAINED, _GUESSES_EXPLAINED), 0, start), []
        lines += [f"{weight:.3g} of it is for {predictor.corpus.joined(prefix)}"] * (len(prefixes) > 1)
        lines += [f"step {step} sums over the ways there, which begin so"] * (step > 1)
        for guess in why.answers:
            lines.append(f"{guess.token or THE_END}: {guess.probability:.3f}")
            lines += [
                f"  {share:.3f} from {times}{' after ' * bool(times)}{after}"
                for share, _, times, after in main_parts(guess)
            ]
        lines += [f"the value supposes that the sequence goes on, which has probability {1 - why.ends:.3f}"] * (
            why.ends >= 0.0005
        )
        if engine.tracer:
            engine.tracer.explained([*lines, *repeats(why.answers)])
    best = sort_by_coefficient(adopt(mixed)) if len(prefixes) > 1 else mixed
    return adopt({escape(word): c for word, c in islice(best.items(), top)})


@operator("lines-through")
def lines_through(engine: Engine, sp: Superposition) -> Superposition:
    """The learned lines that pass through any of these words or nodes, weighted by how often each was learned.

    sa: learn hot tea
    sa: learn iced tea
    sa: lines-through |hot>
    |hot tea>
    """
    import numpy as np

    from semdb.sequences.predict.recall import variants_with
    from semdb.sequences.stored.edits import learned_of
    from semdb.sequences.stored.stated import is_node

    context = engine.context
    learned, found = learned_of(context), dict[tuple[int, ...], float]()
    if labels := {label for label in sp if label in context.table(THEN) and is_node(context, label)}:
        through = np.array([row for row in map(learned.row_of, labels) if row is not None], np.int64)
        lines = learned.nodes.variants(learned.corpus.lexicon.words, through)
        found = {tuple(lines.trace(row)): count for row, count in enumerate(lines.counts.tolist())}
    for label in (label for label in sp if label not in labels):
        found |= {
            line: count for line, (count, _) in variants_with(learned.likeness(context), [unescape(label)]).items()
        }
    words, joint = learned.corpus.lexicon.words, ", " if learned.corpus.joint != " " else " "
    return summed((escape(joint.join([words[token] for token in line])), count) for line, count in found.items())


@function("next-nodes")
def next_nodes(engine: Engine, threshold: str, *, given: Sequence) -> Sequence:
    """For each node of the input by itself, the nodes whose `pattern` matches its `then` at least this well.

    sa: then |n1> => |1: 0> + |2: 1>
    sa: pattern |n2> => |1: 0> + |2: 1>
    sa: pattern |n3> => |1: 0> + |2: 0>
    sa: next-nodes(|0.5>) |n1>
    |n2> + 0.5|n3>
    """
    from semdb.sequences.stored import machine

    least = threshold_in(threshold)
    result = sequence_of(machine.next_nodes(engine.context, element, least) for element in given)
    if engine.tracer:
        kept, active = result.flatten(), given.flatten()
        every = machine.next_nodes(engine.context, active, 0.0) if len(active) <= _EXPLAINED else kept
        dropped = every.relabelled(lambda node: None if node in kept else node)
        engine.tracer.matched(engine.context.table(PATTERN), kept, dropped)
    return result


@operator("node-words")
def node_words(engine: Engine, sp: Superposition) -> Superposition:
    """For each node by itself, the word whose `encode` best matches the columns of its `then`.

    sa: encode |tea> => |1> + |2>
    sa: then |n1> => |1: 0> + |2: 1>
    sa: node-words 3|n1>
    3|tea>
    """
    from semdb.sequences.stored import machine

    return machine.node_words(engine.context, sp)


def _learned(engine: Engine, name: str) -> Learned:
    from semdb.sequences.stored.edits import learned_of

    learned = learned_of(engine.context)
    if not holds_model(engine.context) and not learned.corpus.size:
        raise SemdbError(f"{name} needs learned sequences; load a model that `semdb learn DATA -o MODEL` made")
    return learned


def _prefixes(value: Sequence) -> Iterator[tuple[list[str], float]]:
    """Each way to take one ket from every element, with its share."""
    choices = [(sp / sp.total() if sp else sp).items() for sp in map(positive, value)]
    if math.prod(map(len, choices)) > _MOST_PREFIXES:
        raise SemdbError(f"at most {_MOST_PREFIXES:,} prefixes can be mixed")
    for kets in product(*choices):
        yield [unescape(label) for label, _ in kets], math.prod(share for _, share in kets)
