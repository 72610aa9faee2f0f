"""A temporal memory as `pattern` and `then` rules, which predict just what it does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.htm.named_parts import checked_name
from semdb.language.engine import Engine
from semdb.language.runner import run_text

if TYPE_CHECKING:
    from semdb.htm.memory import TemporalMemory

_OPS = ("pattern", "then")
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
    old = [label for op in _OPS for label in context.labels_with(op)]
    if others := [label for label in old if not label.startswith(prefix)]:
        raise SemdbError(
            f"the context '{context.name}' has other pattern and then rules, such as those of |{others[0]}>, "
            "which would mix with the memory's; export it to another context"
        )
    context.unlearn_many(_OPS, old)
    size = memory.cells_per_column
    run_text(engine, _MACHINE.format(threshold=memory.activation_threshold, size=size), "the memory's rules")
    engine.origin = origin

    def cell(number: int) -> str:
        return f"|{number // size}: {number % size}>"

    segments = memory.segments(min_connected=memory.activation_threshold)
    labels = [f"{prefix}{segment.number}" for segment in segments for _ in _OPS]
    texts = [text for each in segments for text in (" + ".join(map(cell, each.connected)), cell(each.cell))]
    context.learn_many([*_OPS] * len(segments), labels, texts, origin)
    return len(segments)
