"""The labels that facts hold, read without parsing the rules or indexing them."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from semdb.store.rules import StoredRule
from semdb.store.table import RuleTable
from semdb.values.labels import KET
from semdb.values.sequence import Sequence

_KET = re.compile(KET)
_BATCH = 2048  # rules; whoever looks for one label need not wait for them all


def value_labels(table: RuleTable) -> Iterator[str]:
    """The labels on the right of an operator's learned rules, with repeats. Lone numbers may be left out."""
    return chain.from_iterable(_batches(table))


def _batches(table: RuleTable) -> Iterator[list[str]]:
    slots = iter([*table.slots.values(), *table.functions.values()])
    while batch := list(islice(slots, _BATCH)):
        texts: list[str] = []
        labels: list[str] = []
        for slot in batch:
            if type(entry := table.entries[slot]) is str:
                texts.append(entry)
            elif type(rule := table.held(slot, keep=False)) is Sequence:
                labels += chain.from_iterable(rule.elements)
            elif isinstance(rule, StoredRule):
                labels += (ket[1:-1] for line in rule.lines for ket in _KET.findall(line))
        yield labels + "".join(texts).replace(">", "|").split("|")[1::2]
