"""Taking written rules into a model: the lines or nodes of a file, and edits to them. Each is then computed."""

from dataclasses import replace

import numpy as np

from semdb.errors import UnreadableToken
from semdb.language.engine import Engine
from semdb.packages import MODEL, holds_model
from semdb.sequences.conformance.invariants import in_force
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.log import Log
from semdb.sequences.predict.gate import FACTORS, Gate
from semdb.sequences.settings import CASE, COUNT, ENCODE, FORMAT, LINE, NODE, PATTERN, THEN, VERSION, WEIGHTS
from semdb.sequences.stored.cases import STILL_OPEN, read_events
from semdb.sequences.stored.learned import FAMILY, FIT, Learned, line_number
from semdb.sequences.stored.stated import stated_rules
from semdb.sequences.stored.upgrades import is_format_1, set_aside, upgrade
from semdb.sequences.stored.written_nodes import is_as_computed, read_nodes, written_count, written_nodes
from semdb.store.context import Context
from semdb.values import Sequence, unescape


def learned_of(context: Context) -> Learned:
    """The context's model. Where it has none, its hand-written nodes stand for one, and are left as they are."""
    return context.derived(Learned, ("threshold", FORMAT, *Learned.computes), lambda: _settled(context))


def _settled(context: Context) -> Learned:
    if not holds_model(context):
        return _HandWritten(context)
    _take_rules(context)  # those of a transaction that is still open
    assert isinstance(context.owner, Learned)
    return context.owner


class _HandWritten(Learned):
    def __init__(self, context: Context) -> None:
        nothing = Learned(Corpus.empty())
        self._rows = written_nodes(context, nothing)
        self.nodes = read_nodes(context, nothing, self._rows)
        learned = nothing.plus(self.nodes.variants(nothing.corpus.lexicon.words))
        super().__init__(learned.corpus, learned.gate)

    def row_of(self, label: str) -> int | None:
        return self._rows.get(label)


def settle(engine: Engine, context: Context, finished: bool) -> None:
    """Take the rules that were written over a model into it. Unless `finished`, more may follow."""
    if is_format_1(context):
        set_aside(engine, context)
    _take_rules(context, finished)
    if finished and is_format_1(context):
        upgrade(engine, context)


def _take_rules(context: Context, finished: bool = True) -> None:
    """Nodes and weights wait until the rules are `finished`, since a part of them would not make sense."""
    lines = list(filter(line_number, context.table(LINE).slots))
    if not (finished or lines):
        return
    learned = context.owner
    if not isinstance(learned, Learned):
        if context.get(FORMAT, MODEL) not in (None, Learned.value):
            raise context.fault(FORMAT, MODEL, f"is not {VERSION}, which this semdb reads; upgrade it")
        learned = Learned(Corpus.empty()).keep(context)
    if counts := list(filter(line_number, context.table(COUNT).slots)) or lines:
        learned = _take_lines(context, learned, list(dict.fromkeys(lines + counts)))
    if finished:
        _take_weights(context, _take_nodes(context, _take_cases(context, learned)))
        stated_rules(context)  # so that a faulty one is refused as it is written
        in_force(context, [])


def _take_cases(context: Context, learned: Learned) -> Learned:
    if not (labels := list((table := context.table(CASE)).slots)):
        return learned
    events, is_open = [], []
    for label in labels:
        text = table.entry(label)
        elements = [element.split("> + |") for element in text[1:-1].split("> . |")] if isinstance(text, str) else []
        try:
            if sum(map(len, elements)) != str(text).count("|") or not elements:
                if not isinstance(rule := table.rule(label), Sequence):
                    raise ValueError("it is a stored rule")
                elements = list(map(list, rule))
            is_open.append(elements[-1] == [STILL_OPEN] and len(elements) > 1)
            events.append(read_events(elements[: len(elements) - is_open[-1]]))
        except ValueError as error:
            raise context.fault(
                CASE, label, f"must be events such as |pay> + |time: 2025-01-06 18:01:00>: {error}"
            ) from None
    new = Log.of_events(list(map(unescape, labels)), events).with_details(is_open=np.array(is_open, bool))
    written = set(new.names)
    kept = learned.cases.take([row for row, name in enumerate(learned.cases.names) if name not in written])
    context.remove_many((CASE,), labels)
    return learned.with_cases(Log.joined([kept, new])).keep(context)


def _take_lines(context: Context, learned: Learned, labels: list[str]) -> Learned:
    table, old = context.table(LINE), learned.corpus.variants
    rows = [learned.row_of(label) if len(old) else None for label in labels]
    counts = np.array(
        [written_count(context, x, 1 if row is None else old.counts[row]) for x, row in zip(labels, rows, strict=True)],
        float,
    )
    spelled = []
    for label in labels:
        if label not in table:
            raise context.fault(COUNT, label, f"has no {LINE} |{label}> to count")
        text = table.entry(label)
        words = text[1:-1].split("> . |") if isinstance(text, str) and text[0] == "|" else []
        if not words or str(text).count("|") != len(words):
            rule = table.rule(label)
            if not isinstance(rule, Sequence) or any(list(element.values()) != [1] for element in rule):
                raise context.fault(LINE, label, "must be single tokens in order, such as |a> . |b>")
            words = [element.first()[0] for element in rule]
        spelled.append(words)
    log = Log.of(spelled)
    log = log.with_words(list(map(unescape, log.words)))
    try:
        new = replace(learned.numbered(context, log), counts=counts, numbers=np.array(labels).astype(np.int32))
    except UnreadableToken as error:
        raise error.at(context.origin(LINE, labels[log.first_with(error.token)])) from None
    gone = old.take(np.array([row for row in rows if row is not None], np.int64))
    context.remove_many((LINE, COUNT), labels)
    return learned.plus(gone.forgotten(), new).keep(context)


def _take_nodes(context: Context, learned: Learned) -> Learned:
    if is_format_1(context) and any(label.startswith(NODE) for label in context.table(THEN).slots):
        learned = Learned(Corpus.empty()).keep(context)  # such a file has no format rule to begin it afresh
    if rows := written_nodes(context, learned):
        nodes = read_nodes(context, learned, rows)
        context.remove_many((PATTERN, THEN, COUNT), rows)
        if not all(map(np.array_equal, nodes, learned.nodes)):
            learned = learned.plus(
                learned.corpus.variants.forgotten(), nodes.variants(learned.corpus.lexicon.words)
            ).keep(context)
    if not is_format_1(context) and (stray := [x for x in context.table(COUNT).slots if x.startswith(NODE)]):
        raise context.fault(COUNT, stray[0], f"counts no node, as the model has {len(learned.nodes.counts):,}")
    table = context.table(ENCODE)
    usual = (
        x for x in table.slots if learned.holds(context, ENCODE, x) and is_as_computed(context, learned, ENCODE, x)
    )
    context.remove_many((ENCODE,), list(usual))
    return learned


def _take_weights(context: Context, learned: Learned) -> None:
    table = context.table(WEIGHTS)
    written = {label: table.rule(label) for label in table.slots if label == FIT or label.startswith(FAMILY)}
    if not written:
        return
    kets = {label: rule.flatten() if isinstance(rule, Sequence) else {"": 0} for label, rule in written.items()}
    fit, gate = kets.pop(FIT, {}), learned.gate
    if "changed" in fit:  # format 1 had other weights, which are fitted anew
        gate = Gate(gate.factors, max(fit.get("tokens", 0), 0), max(fit["changed"], 0))
    factors = dict(gate.factors)
    for label, row in kets.items():
        if label not in learned.families:
            raise context.fault(WEIGHTS, label, f"is for no family; they are {', '.join(learned.families.values())}")
        if not row.keys() <= set(FACTORS) or max(map(abs, row.values())) > 1000:
            raise context.fault(WEIGHTS, label, f"can hold numbers from -1000 to 1000 for {', '.join(FACTORS)}")
        factors[learned.families[label]] = np.array([row.get(name, 0) for name in FACTORS], float)
    context.remove_many((WEIGHTS,), written)
    if gate.fitted_to:
        Learned(learned.corpus, gate._replace(factors=factors), learned.cases).keep(context)
