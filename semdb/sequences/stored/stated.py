"""The if-then rules that a user has written in words: a `pattern` of tokens, and `then` what follows."""

import re
from collections.abc import Iterator

from semdb.errors import SemdbError
from semdb.rules import WRITTEN, EndsWith, IfThen, if_then
from semdb.sequences.conformance.invariants import KINDS, SOURCE
from semdb.sequences.settings import ENCODE, END, NODE, PATTERN, SESSION, START, THEN, WINDOW
from semdb.sequences.stored import log_reading
from semdb.store.context import Context
from semdb.store.rules import Named
from semdb.values import Sequence, unescape

_CELL = re.compile("[0-9]+: [0-9]+")
ANY = "*"


def is_node(context: Context, label: str) -> bool:
    """Whether the `then` rule on a label is a node's, and so holds cells and not words."""
    if label.startswith(NODE):
        return True
    then, pattern = context.get(THEN, label), context.get(PATTERN, label)
    kets = list(then.flatten()) if isinstance(then, Sequence) else []
    if len(kets) < 2:  # a lone `7: 30` is a word
        return False
    if isinstance(pattern, Sequence):
        kets += pattern.flatten()
    return all(ket == START or _CELL.fullmatch(ket) for ket in kets)


def stated_rules(context: Context) -> list[IfThen]:
    """The stated rules in the order that they are tried: the longest pattern first, and of equals the latest."""

    def length(rule: IfThen) -> int:
        return sum(len(ending.pattern) + ending.at_start for ending in rule.conditions)

    return sorted(_each(context), key=length)[::-1]


def copy_stated_rules(source: Context, target: Context) -> None:
    """Copy all that a user wrote in one model to another: rules, codes, invariants, and how raw logs are read."""
    for op in (ENCODE, *KINDS, SOURCE, SESSION, WINDOW, *log_reading.OPERATORS):
        for label in source.table(op).slots:
            if label in target.table(op).slots and target.get(op, label) != source.get(op, label):
                raise SemdbError(f"both models have a rule {op} |{label}>, and they differ; unlearn one")
            target.learn(op, label, source.tables[op].rule(label), Named(source.origin(op, label)))
    ours = {rule.name: rule for rule in _each(target)}
    for rule in _each(source):
        if ours.get(rule.name, rule) != rule:
            raise SemdbError(f"both models have a rule '{rule.name}', and they differ; rename one")
        for op in (PATTERN, THEN):
            target.learn(op, rule.name, source.tables[op].rule(rule.name), Named(source.origin(op, rule.name)))


def _each(context: Context) -> Iterator[IfThen]:
    return filter(None, (stated_rule(context, label) for label in context.table(THEN).slots))


def stated_rule(context: Context, label: str) -> IfThen | None:
    """The rule that `pattern` and `then` state under a label, or None if they are a node's."""
    if is_node(context, label) or context.get(PATTERN, label) is None:
        return None
    rule = if_then(_condition(context, label), _followers(context, label))
    return rule._replace(strength=WRITTEN, name=label)


def _condition(context: Context, label: str) -> EndsWith:
    pattern = context.get(PATTERN, label)
    elements = list(pattern) if isinstance(pattern, Sequence) else []
    at_start = bool(elements) and list(elements[0]) == [START]
    tokens = elements[1:] if at_start else elements
    if not elements or any(not element or START in element or END in element for element in tokens):
        raise context.fault(PATTERN, label, "must be tokens in order, such as |a> . |*> . |b>")
    allowed = tuple(() if ANY in element else tuple(map(unescape, element)) for element in tokens)
    return EndsWith(allowed, at_start)


def _followers(context: Context, label: str) -> dict[str, float]:
    """The weight of each next word. The end is the empty word."""
    then = context.get(THEN, label)
    if not isinstance(then, Sequence) or len(then) != 1 or min(then[0].values()) < 0 or not then[0].total():
        raise context.fault(THEN, label, f"must be the next tokens with weights, such as 3|a> + |b> + |{END}>")
    return {"" if word == END else unescape(word): weight for word, weight in then[0].items() if weight}
