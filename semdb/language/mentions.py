"""The labels that facts hold, read without parsing the rules or indexing them."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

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
        entries: list[Any] = list(map(table.entries.__getitem__, batch))
        texts = [entry for entry in entries if type(entry) is str]
        yield "".join(texts).replace(">", "|").split("|")[1::2]
        if len(texts) < len(entries):
            rules = [table.held(slot, keep=False) for slot in batch if type(table.entries[slot]) is not str]
            yield [label for rule in rules if type(rule) is Sequence for element in rule.elements for label in element]
            lines = [line for rule in rules if isinstance(rule, StoredRule) for line in rule.lines]
            yield [ket[1:-1] for line in lines for ket in _KET.findall(line)]
