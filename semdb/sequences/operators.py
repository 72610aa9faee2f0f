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
from semdb.store.context import Context
from semdb.values import Sequence, Superposition, escape, fresh, unescape
from semdb.values.sequence import sequence_of
from semdb.values.superposition import add_into, adopt, summed

if TYPE_CHECKING:  # the model needs numpy, so each operator imports it when it runs
    from semdb.sequences.predict.predictor import SequencePredictor
    from semdb.sequences.stored.learned import Learned

_MOST_PREFIXES = 10_000
_EXPLAINED = 100  # for more nodes than this, finding what the threshold dropped would take too long
_GUESSES_EXPLAINED = 5
_WHOLE_TABLE_WORDS, _WHOLE_TABLE_POSITIONS = 1000, 100_000  # at most, which is about a second's work


@operator("recall")
def recall(engine: Engine, value: Sequence, step: Positive = 1) -> Superposition:
    """Give the words that came `step` places after the input in the learned sequences.

    Each word's coefficient is its share of those occurrences. `step` is 1 by default, and a model's
    operators `step-1`, `step-2` and so on are defined by this one. To predict from an input that was
    never seen, use `forecast`.

    sa: learn hot tea
    sa: learn hot milk tea
    sa: recall[1] |hot>
    0.5|tea> + 0.5|milk>
    """
    from semdb.sequences.stored.step_table import recall

    learned = _learned(engine, "recall")
    mixed: dict[str, float] = {}
    for prefix, weight in _prefixes(value) if value else ():
        followers = next(islice(recall(engine.context, learned, prefix), step - 1, None), None)
        if followers is None:
            continue
        shares = followers.shares(learned.corpus.lexicon.words)
        add_into(mixed, shares.items(), weight)
        if engine.tracer and shares:
            counts = _counts_text(shares, total=float(followers.counts.sum()))
            engine.tracer.explained([f"counted at step {step} after {learned.corpus.joined(prefix)}: {counts}"])
    return adopt(mixed).relabelled(escape)


def _counts_text(shares: dict[str, float], total: float) -> str:
    """The commonest followers, as in `tea 3, milk 1, of 4`."""
    from semdb.rules import amount

    counts = ", ".join(f"{word} {amount(share * total)}" for word, share in islice(shares.items(), _GUESSES_EXPLAINED))
    more = " ..." if len(shares) > _GUESSES_EXPLAINED else ""
    return f"{counts}{more}, of {amount(total)}"


@operator("step-table")
def step_table(
    engine: Engine, value: Sequence, rows: Positive | All | None = None, words: Positive | All = "*"
) -> Sequence:
    """Print a table of the learned words, with what came one, two and more steps after each.

    `rows` keeps only that many of the commonest words, and `words` limits how many words a cell lists.
    `*` means no limit. Without parameters the table is whole, unless the model is large. That is the
    table that a model's `the-table` prints.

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
    corpus = learned.corpus
    settings = ModelSettings.of(context) if holds_model(context) else ModelSettings()
    positions = sum(len(index.order) for index in corpus.indexes)
    is_cut = rows is None and (len(corpus.vocabulary) > _WHOLE_TABLE_WORDS or positions > _WHOLE_TABLE_POSITIONS)
    if is_cut:
        rows, words = tables.ROWS, tables.WORDS
    most_rows, most_words = (limit if isinstance(limit, int) else None for limit in (rows, words))

    steps = tables.step_headings(settings.steps)
    bodies = settings.bodies()
    if any(_is_rewritten(context, op, bodies[op]) for op in steps):  # the user's own rules must answer
        kets = adopt(dict.fromkeys(map(escape, corpus.commonest(most_rows)), 1.0))
        print_table(engine, kets, ["ket", *steps], False, False)
    else:
        engine.output.table(tables.step_table(context, learned, settings.steps, most_rows, most_words))
    if is_cut:
        engine.output.hint(f"cut to {tables.cut_note(learned)}; step-table[rows, words] shows more, and * means all")
    return fresh("table")


def _is_rewritten(context: Context, op: str, body: str) -> bool:
    """Whether an operator has any other rule than the one with this body."""
    return any(label != "*" or not has_body(context, op, body) for label in context.table(op).slots)


@operator("forecast")
def forecast(engine: Engine, value: Sequence, top: Positive | None = None, step: Positive = 1) -> Superposition:
    """Predict the next word after the input, from the learned sequences, with a probability for each candidate.

    The input is the sequence so far, and need not have been seen before. Begin it with `|*>` if it may
    be the middle of a sequence. If an element has several kets, the forecasts for each of them are
    mixed.

    `top` keeps only that many of the likeliest words, and `step` looks that many places ahead instead
    of one. This is the operator form of the console's `predict`, and `why` shows the rules behind its
    answer. To use it as a column of a table, give it a name: `next |*> #=> forecast[3] |_self>`.

    sa: learn hot tea
    sa: clean forecast[1] (|very> . |hot>)
    |tea>
    """
    from semdb.sequences.predict.lookahead import predict_step

    predictor = _learned(engine, "forecast").predictor(engine.context)
    start = not value or list(value[0]) != ["*"]
    prefixes = list(_prefixes(value if start else value[1:]))
    is_mixed = len(prefixes) > 1
    mixed: dict[str, float] = {}
    for prefix, weight in prefixes:
        add_into(mixed, predict_step(predictor, prefix, None if is_mixed else top, step, start).items(), weight)
    if engine.tracer:
        for prefix, weight in prefixes[:_GUESSES_EXPLAINED]:
            heading = [f"{weight:.3g} of it is for {predictor.corpus.joined(prefix)}"] if is_mixed else []
            engine.tracer.explained([*heading, *_why_forecast(predictor, prefix, top, step, start)])
    best = sort_by_coefficient(adopt(mixed)) if is_mixed else mixed
    return adopt({escape(word): probability for word, probability in islice(best.items(), top)})


def _why_forecast(
    predictor: SequencePredictor, prefix: list[str], top: int | None, step: int, start: bool
) -> Iterator[str]:
    """What `why` prints for one prefix: its first guesses, each with its main rules."""
    from semdb.rules import THE_END
    from semdb.sequences.interface.report import VISIBLE_END, main_parts, repeats
    from semdb.sequences.predict.explanation import explain

    why = explain(predictor, prefix, min(top or _GUESSES_EXPLAINED, _GUESSES_EXPLAINED), 0, start)
    if step > 1:
        yield f"step {step} sums over the ways there, which begin so"
    for guess in why.answers:
        yield f"{guess.token or THE_END}: {guess.probability:.3f}"
        for share, _, counts, pattern in main_parts(guess):
            yield f"  {share:.3f} from {counts} after {pattern}" if counts else f"  {share:.3f} from {pattern}"
    if why.ends >= VISIBLE_END:
        yield f"the value supposes that the sequence goes on, which has probability {1 - why.ends:.3f}"
    yield from repeats(why.answers)


@operator("lines-through")
def lines_through(engine: Engine, sp: Superposition) -> Superposition:
    """Give the learned sequences that contain any of the input's words, each written as one label.

    A sequence's coefficient is the number of times that it was learned. The input may also hold nodes,
    which are the subjects of a model's `pattern` and `then` rules.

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
    learned = learned_of(context)
    words = learned.corpus.lexicon.words
    nodes = {label for label in sp if label in context.table(THEN) and is_node(context, label)}
    counts: dict[tuple[int, ...], float] = {}
    if nodes:
        through = np.array([row for row in map(learned.row_of, nodes) if row is not None], np.int64)
        variants = learned.nodes.variants(words, through)
        counts = {tuple(variants.trace(row)): count for row, count in enumerate(variants.counts.tolist())}
    for label in sp:
        if label not in nodes:
            found = variants_with(learned.likeness(context), [unescape(label)])
            counts |= {trace: count for trace, (count, _) in found.items()}
    joint = " " if learned.corpus.joint == " " else ", "
    return summed((escape(joint.join(words[token] for token in trace)), count) for trace, count in counts.items())


@function("next-nodes")
def next_nodes(engine: Engine, threshold: str, *, given: Sequence) -> Sequence:
    """Take one step through a sequence model, from the input's nodes to the nodes that can follow them.

    A node is a ket with a `pattern` rule and a `then` rule. One node can follow another if its
    `pattern` matches the other's `then` with a similarity of at least `threshold`. That similarity is
    its coefficient. Each input node is matched separately.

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
    """Give the word that each node of a sequence model predicts.

    A node's `then` rule holds cells, written `|column: cell>`, and a word's `encode` rule holds
    columns. The word whose columns best match those of the node's cells is chosen, and gets the node's
    coefficient.

    sa: encode |tea> => |1> + |2>
    sa: then |n1> => |1: 0> + |2: 1>
    sa: node-words 3|n1>
    3|tea>
    """
    from semdb.sequences.stored import machine

    return machine.node_words(engine.context, sp)


def _learned(engine: Engine, name: str) -> Learned:
    """The model that the operator of this `name` asks, or an error if there is none."""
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
