"""A temporal memory as `pattern` and `then` rules, which predict just what it does."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.htm.named_parts import PART, checked_name
from semdb.language.engine import Engine
from semdb.language.runner import run_text
from semdb.store.context import Context
from semdb.store.rules import StoredRule
from semdb.values import Sequence

if TYPE_CHECKING:
    from semdb.htm.memory import TemporalMemory

CELL_OPERATORS = ("pattern", "then")
_SEGMENT = re.compile("(.+) segment: [0-9]+")
_CELL = re.compile("([0-9]{1,8}): ([0-9]{1,8})")
_MACHINE = """\
firing-segments (*) #=> drop-below[{threshold}] overlap[pattern] |_self>
predicted-cells (*) #=> clean then firing-segments |_self>
predicted-columns (*) #=> clean extract-category predicted-cells |_self>
burst (*) #=> append-column[{size}] |_self>
active-cells (*,*) #=> intersection(|_self1>, burst |_self2>) + burst exclude(extract-category |_self1>, |_self2>)
"""


def learn_memory(engine: Engine, memory: TemporalMemory, name: str) -> int:
    """Write a rule pair for each segment that can fire, in place of this name's last. Tell how many there are."""
    from semdb.htm.memory import TemporalMemory

    if not isinstance(memory, TemporalMemory):
        raise SemdbError(f"only a TemporalMemory can be written as rules, not {memory!r:.80}")
    context, origin, prefix = engine.context, engine.origin, f"{checked_name(name)} segment: "
    old = [label for op in CELL_OPERATORS for label in context.labels_with(op)]
    if others := [label for label in old if not label.startswith(prefix)]:
        raise SemdbError(
            f"the context '{context.name}' has other pattern and then rules, such as those of |{others[0]}>, "
            "which would mix with the memory's; export it to another context"
        )
    context.unlearn_many(CELL_OPERATORS, old)
    size = memory.cells_per_column
    run_text(engine, _MACHINE.format(threshold=memory.activation_threshold, size=size), "the memory's rules")
    engine.origin = origin

    def cell(number: int) -> str:
        return f"|{number // size}: {number % size}>"

    segments = memory.segments(min_connected=memory.activation_threshold)
    labels = [f"{prefix}{segment.number}" for segment in segments for _ in CELL_OPERATORS]
    texts = [text for each in segments for text in (" + ".join(map(cell, each.connected)), cell(each.cell))]
    context.learn_many([*CELL_OPERATORS] * len(segments), labels, texts, origin)
    return len(segments)


def memories(context: Context) -> list[str]:
    """The names of a context's memories and pipelines, and of a memory that is there only as its exported rules."""
    kinds = {name: str(context.get(PART, name)).split()[0].strip("|>") for name in context.labels_with(PART)}
    names = [name for name, kind in kinds.items() if kind in ("memory", "pipeline")]
    exported = _exported_name(context)
    return names if exported is None or exported in kinds else [*names, exported]


def _exported_name(context: Context) -> str | None:
    """The name of the memory that `learn_memory` wrote into a context, if it did."""
    first = next(iter(context.tables["then"].slots), "") if "then" in context.tables else ""
    return found[1] if (found := _SEGMENT.fullmatch(first)) else None


def exported_memory(context: Context) -> TemporalMemory:
    """A memory that predicts as a context's exported rules do. They keep no permanences, so all are full."""
    import numpy as np

    from semdb.htm.checks import FULL_PERMANENCE
    from semdb.htm.memory import TemporalMemory

    size, threshold = _parameter(context, "burst"), _parameter(context, "firing-segments")
    labels = context.labels_with("then")
    patterns = [_cells(context, "pattern", label, size) for label in labels]
    owners = [_cells(context, "then", label, size)[0] for label in labels]
    sources = [cell for pattern in patterns for cell in pattern]
    columns = max(2048, 1 << (max(sources + owners) // size).bit_length())  # at least as many as it had
    state = TemporalMemory(
        columns,
        size,
        activation_threshold=threshold,
        matching_threshold=threshold,
        new_synapses=threshold,
        max_segments=len(labels),
        max_synapses=max(threshold, *map(len, patterns)),
    ).to_state()
    state["learned"] |= {
        "cells": np.array(owners, np.int32),
        "lengths": np.array(list(map(len, patterns)), np.uint8),
        "credits": np.zeros(len(labels), np.uint8),
        "sources": np.array(sources, np.int32),
        "permanences": np.full(len(sources), FULL_PERMANENCE, np.int16),
    }
    return TemporalMemory.from_state(state)


def _parameter(context: Context, op: str) -> int:
    """The number in brackets in one of the rules that run an exported memory."""
    for name, _, rule in context.functions():
        if name == op and isinstance(rule, StoredRule) and (found := re.search(r"\[([0-9]{1,8})]", rule.lines[0])):
            return int(found[1])
    raise SemdbError(f"the rule {op} (*) that export-rules wrote is missing or changed, and the memory's rules need it")


def _cells(context: Context, op: str, label: str, size: int) -> list[int]:
    rule = context.get(op, label)
    cells = [_CELL.fullmatch(ket) for ket in rule.flatten()] if isinstance(rule, Sequence) else []
    if not cells or not all(cells):
        raise context.fault(op, label, "must be cells, such as |31: 4> + |77: 0>")
    return [int(cell[1]) * size + int(cell[2]) for cell in cells if cell]
