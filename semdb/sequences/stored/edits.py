"""Taking written rules into a model: the lines or nodes of a file, and edits to them.

A written rule is taken in and then removed, so that the model computes it from then on. One that cannot be taken is an
error, which rolls back the statement that wrote it.
"""

from dataclasses import replace

import numpy as np

from semdb.errors import UnreadableToken
from semdb.language.engine import Engine
from semdb.packages import holds_model
from semdb.sequences.conformance.invariants import in_force
from semdb.sequences.data.cases import order_by_start
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.log import Log
from semdb.sequences.settings import (
    CASE,
    COUNT,
    ENCODE,
    FORMAT,
    LINE,
    NODE,
    PATTERN,
    THEN,
    VERSION,
    WEIGHTS,
    line_number,
)
from semdb.sequences.stored import upgrades
from semdb.sequences.stored.cases import read_cases
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.recounting import follow_policy
from semdb.sequences.stored.stated import stated_rules
from semdb.sequences.stored.weights import is_weights_label, read_gate
from semdb.sequences.stored.written_nodes import is_as_computed, read_nodes, written_count, written_nodes
from semdb.sequences.stored.written_settings import take_settings
from semdb.store.context import Context
from semdb.values import Sequence, unescape


def learned_of(context: Context) -> Learned:
    """The context's model. Where it has none, its hand-written nodes stand for one, and are left as they are."""

    def build() -> Learned:
        if not holds_model(context):
            return _HandWritten(context)
        return _take_rules(context)  # those of a transaction that is still open

    return context.derived(Learned, ("threshold", FORMAT, *Learned.computes), build)


def settle(engine: Engine, context: Context, finished: bool) -> None:
    """Take the rules that were written over a model into it. Unless `finished`, more may follow."""
    upgrades.set_own_facts_aside(engine, context)
    if not finished:  # only lines are taken now, since a part of the nodes or of the weights would not make sense
        if any(map(line_number, context.table(LINE).slots)):
            _take_lines(context, _model_in(context))
        return
    learned = _take_rules(context)
    upgrades.replace_stored_rules(engine, context)
    take_settings(engine, context, as_they_are=upgrades.allows_faulty_edits(learned.version))
    learned.version = VERSION
    follow_policy(context, learned)


class _HandWritten(Learned):
    """The nodes of a context that is no model, read as one."""

    def __init__(self, context: Context) -> None:
        nothing = Learned(Corpus.empty())
        self._rows = written_nodes(context, nothing)
        self.nodes = read_nodes(context, nothing, self._rows, is_strict=False)
        learned = nothing.plus(self.nodes.variants(nothing.corpus.lexicon.words))
        super().__init__(learned.corpus, learned.gate)

    def row_of(self, label: str) -> int | None:
        return self._rows.get(label)


def _model_in(context: Context) -> Learned:
    """The model that a context has, or an empty one if its format rule has just been written."""
    if isinstance(learned := context.owner, Learned):
        learned.context = context
        return learned
    return Learned(Corpus.empty(), version=upgrades.written_version(context)).keep(context)


def _take_rules(context: Context) -> Learned:
    upgrades.before_taking_rules(context)
    learned = _model_in(context)
    for take in (_take_lines, _take_cases, _take_nodes, _take_weights):
        learned = take(context, learned)
    _drop_usual_codes(context, learned)
    stated_rules(context)  # these two refuse a faulty rule as it is written
    in_force(context, [])
    return learned


def _take_lines(context: Context, learned: Learned) -> Learned:
    """Each written `line` or `count` replaces the variant that had its number."""
    labels = list(dict.fromkeys(filter(line_number, [*context.table(LINE).slots, *context.table(COUNT).slots])))
    if not labels:
        return learned
    old = learned.corpus.variants
    rows = [learned.row_of(label) if len(old) else None for label in labels]
    old_counts = (1 if row is None else old.counts[row] for row in rows)
    counts = [written_count(context, label, count) for label, count in zip(labels, old_counts, strict=True)]
    log = Log.of([_labels_in_line(context, label) for label in labels])
    log = log.with_words(list(map(unescape, log.words)))
    try:
        new = learned.numbered(log)
    except UnreadableToken as error:
        raise error.at(context.origin(LINE, labels[log.first_with(error.token)])) from None
    new = replace(new, counts=np.array(counts, float), numbers=np.array(labels).astype(np.int32))
    gone = old.take([row for row in rows if row is not None])
    context.remove_many((LINE, COUNT), labels)
    return learned.plus(gone.forgotten(), new).keep(context)


def _labels_in_line(context: Context, label: str) -> list[str]:
    """The tokens of a `line` rule. Text as semdb writes it is split, which is quicker than parsing."""
    table = context.table(LINE)
    if label not in table:
        raise context.fault(COUNT, label, f"has no {LINE} |{label}> to count")
    text = table.entry(label)
    if isinstance(text, str) and text[0] == "|":
        words = text[1:-1].split("> . |")
        if text.count("|") == len(words):
            return words
    rule = table.rule(label)
    if not isinstance(rule, Sequence) or any(list(element.values()) != [1] for element in rule):
        raise context.fault(LINE, label, "must be single tokens in order, such as |a> . |b>")
    return [element.first()[0] for element in rule]


def _take_cases(context: Context, learned: Learned) -> Learned:
    """Each written case replaces the one of its name."""
    labels = list(context.table(CASE).slots)
    if not labels:
        return learned
    new, old = read_cases(context, labels, learned.corpus.variants), learned.kept_cases
    written = set(map(unescape, labels))
    cases = Log.joined([old.take([row for row, name in enumerate(old.names) if name not in written]), new])
    context.remove_many((CASE,), labels)
    return learned.with_cases(cases.take(order_by_start(cases)).tidy()).keep(context)


def _take_nodes(context: Context, learned: Learned) -> Learned:
    """Written nodes change the tree, and the variants are read off that again."""
    if rows := written_nodes(context, learned):
        nodes = read_nodes(context, learned, rows, is_strict=not upgrades.allows_faulty_edits(learned.version))
        context.remove_many((PATTERN, THEN, COUNT), rows)
        if not all(map(np.array_equal, nodes, learned.nodes)):
            old, new = learned.corpus.variants, nodes.variants(learned.corpus.lexicon.words)
            learned = learned.plus(old.forgotten(), new).keep(context)
    for label in context.table(COUNT).slots:
        if label.startswith(NODE):
            raise context.fault(COUNT, label, f"counts no node, as the model has {len(learned.nodes.counts):,}")
    return learned


def _take_weights(context: Context, learned: Learned) -> Learned:
    """Written weights replace the fitted ones. They need the rule that says what they were fitted to."""
    labels = list(filter(is_weights_label, context.table(WEIGHTS).slots))
    if not labels:
        return learned
    gate = read_gate(context, labels, learned.gate, learned.families, learned.corpus.size)
    context.remove_many((WEIGHTS,), labels)
    return learned.with_gate(gate).keep(context) if gate.fitted_to else learned


def _drop_usual_codes(context: Context, learned: Learned) -> None:
    """A written code that says what the model would compute is not kept, or words would match by their codes."""
    labels = [label for label in context.table(ENCODE).slots if learned.holds(context, ENCODE, label)]
    context.remove_many((ENCODE,), [label for label in labels if is_as_computed(context, learned, ENCODE, label)])
