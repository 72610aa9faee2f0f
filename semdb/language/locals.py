"""Parameters and `local` values. They are ordinary rules while a body runs, and the old ones come back after it."""

from typing import Any

from semdb.language.engine import Engine, finite
from semdb.store.context import Context
from semdb.store.rules import Entry, Head, Origin
from semdb.values.sequence import Sequence
from semdb.values.unboxed import Unboxed

INPUT = ("input", "seq")  # the value to the right of a bound function's call
# What was hidden earlier in the same call, the context, each rule's entry before it was hidden,
# and how many labels had their places reserved.
Saved = tuple[Any, Context, list[tuple[Head, tuple[Entry, Origin] | None]], int] | None
_BINDING = 10  # steps of the budget


def bind(engine: Engine, heads: tuple[Head, ...], origin: Origin, earlier: Saved, *values: Unboxed) -> Saved:
    context, hidden = engine.store.context, []
    count = len(reserved := context.reserved)
    engine.spend(_BINDING * len(heads))
    for head, value in zip(heads, values, strict=True):
        hidden.append((head, old := context.entry(*head)))
        if type(value) is not Sequence or finite(value).elements:
            context.learn(*head, value, origin)
        elif old:
            reserved[context.name, head[1]] = None
            context.remove_many(head[:1], head[1:])
    return earlier, context, hidden, count


def restore(saved: Saved) -> None:
    while saved:
        saved, context, hidden, count = saved
        for (op, label), old in reversed(hidden):
            if old:
                context.learn(op, label, *old)
            elif label in context.tables[op].slots:
                context.remove_many((op,), (label,))
        while len(reserved := context.reserved) > count:
            reserved.popitem()
