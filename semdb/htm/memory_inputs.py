"""Finds the words for a memory that is kept in a context. Nothing records what fed it, so the segments must tell."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from semdb.errors import SemdbError, did_you_mean, listed
from semdb.htm import named_parts as parts
from semdb.htm.decoding.reader import MemoryReader
from semdb.htm.encoders.base import Encoder
from semdb.htm.memory import TemporalMemory
from semdb.htm.memory_rules import CELL_OPERATORS, exported_memory, memories
from semdb.htm.part import Part
from semdb.htm.pipeline import Pipeline
from semdb.htm.pooler import SpatialPooler
from semdb.htm.sdr import SDR
from semdb.store.context import Context
from semdb.values import Sequence, unescape

INPUTS = "htm-inputs"  # the rule that says what fed a memory, where its segments leave a doubt
_OPERATOR = "op: "
_LEAD = 0.01  # a way of naming is better than another if it names this much more of the segments


class _Source(NamedTuple):
    """What may have fed a memory: an operator that gives each label's columns, or an encoder and its poolers."""

    labels: tuple[str, ...]  # as the value of an `htm-inputs` rule

    @property
    def operator(self) -> str | None:
        return self.labels[0].removeprefix(_OPERATOR) if self.labels[0].startswith(_OPERATOR) else None

    def __str__(self) -> str:
        return " . ".join(f"|{label}>" for label in self.labels)


def reader_of(context: Context, name: str) -> MemoryReader:
    """The reader of a context's memory or pipeline. It is kept until a part, or an operator of columns, changes."""
    if context.get(parts.PART, name) is None:
        if name not in (names := memories(context)):
            others = f"its memories are {listed(names)}" if names else "new-memory makes one"
            raise SemdbError(f"the context '{context.name}' has no memory called '{name}'; {others}")
        memory = context.derived(("exported memory", name), CELL_OPERATORS, lambda: exported_memory(context))
    elif isinstance(part := parts.part_of(context, name, Part), Pipeline):
        return context.derived((INPUTS, name), [parts.PART], part.reader)
    else:
        memory = parts.part_of(context, name, TemporalMemory)
    stated = _stated_source(context, name)
    sources = [stated] if stated else [*_operators_of_columns(context, memory), *_chains(context, memory)]
    operators = [source.operator for source in sources if source.operator]
    return context.derived(
        (INPUTS, name, *operators),
        [parts.PART, INPUTS, *CELL_OPERATORS, *operators],
        lambda: _reader(context, memory, stated) if stated else _best_reader(context, name, memory, sources),
    )


def _best_reader(context: Context, name: str, memory: TemporalMemory, sources: list[_Source]) -> MemoryReader:
    """The reader that names most segments. Of equals, the user's own labels come first, and ranges last."""
    readers = {}
    for source in sources:
        try:
            readers[source] = _reader(context, memory, source)
        except SemdbError:
            continue  # it cannot have fed this memory, or cannot be read back
    best = max((reader.vocabulary.named_share for reader in readers.values()), default=0)
    if not best:
        raise SemdbError(
            f"the memory '{name}' knows only columns, and nothing here names them. It needs the encoder and pooler "
            "that fed it, or rules that give each input's columns, such as `columns |a> => pool[p] encode[e] |a>`. "
            "Places, and words that an encoder has not learned, need such rules"
        )

    def rank(source: _Source) -> tuple[bool, bool]:
        return source.operator is None, readers[source].vocabulary.has_ranges

    leaders = sorted((each for each in readers if readers[each].vocabulary.named_share >= best - _LEAD), key=rank)
    first = readers[leaders[0]]
    rivals = [each for each in leaders[1:] if rank(each) == rank(leaders[0]) and _codes(readers[each]) != _codes(first)]
    if rivals and first.can_predict:  # or else there is nothing to name yet
        raise SemdbError(
            f"the memory '{name}' may have been fed by {leaders[0]} or by {rivals[0]}; say which with a rule, "
            f"such as {INPUTS} |{name}> => {leaders[0]}"
        )
    return first


def _codes(reader: MemoryReader) -> dict[str, bytes]:
    return {each.name: each.columns.tobytes() for each in reader.vocabulary.inputs}


def _reader(context: Context, memory: TemporalMemory, source: _Source) -> MemoryReader:
    if source.operator is None:
        encoder = parts.part_of(context, source.labels[0], Encoder)  # type: ignore[type-abstract]
        return MemoryReader(memory, encoder, [parts.part_of(context, x, SpatialPooler) for x in source.labels[1:]])
    labels = context.labels_with(source.operator)
    codes = {unescape(label): _columns(context, source.operator, label, memory.columns) for label in labels}
    if not any(codes.values()):
        hint = did_you_mean(source.operator, context.operators()) * (not labels)
        raise SemdbError(f"no rule of '{source.operator}' gives columns of the memory, such as |3> + |17>{hint}")
    return MemoryReader(memory, inputs={name: code for name, code in codes.items() if code})


def _stated_source(context: Context, name: str) -> _Source | None:
    rule = context.get(INPUTS, name)
    if rule is None:
        return None
    if not isinstance(rule, Sequence) or not rule or any(len(element) != 1 for element in rule):
        raise context.fault(INPUTS, name, "must be an encoder and its pooler, as |note> . |sound>, or |op: columns>")
    return _Source(tuple(label for element in rule for label in element))


def _operators_of_columns(context: Context, memory: TemporalMemory) -> Iterator[_Source]:
    """The operators whose first rules include one that gives enough columns to set off a segment."""
    for op, table in context.tables.items():
        codes = (_columns(context, op, label, memory.columns) for label, _ in zip(table.slots, range(3), strict=False))
        if any(code and len(code) >= memory.activation_threshold for code in codes):
            yield _Source((_OPERATOR + op,))


def _columns(context: Context, op: str, label: str, size: int) -> SDR | None:
    """The columns that a rule gives, if that is what it gives."""
    rule = context.get(op, label)
    if not isinstance(rule, Sequence) or len(rule) != 1:
        return None
    try:
        return SDR.from_superposition(rule[0], size)
    except SemdbError:
        return None


def _chains(context: Context, memory: TemporalMemory) -> Iterator[_Source]:
    """Each encoder with up to two poolers, where the sizes fit."""
    found = {name: parts.part_of(context, name, Part) for name in context.labels_with(parts.PART)}
    poolers = {name: part for name, part in found.items() if isinstance(part, SpatialPooler)}
    for name, encoder in found.items():
        if not isinstance(encoder, Encoder):
            continue
        for chain in (chain for length in range(3) for chain in permutations(poolers, length)):
            given = [encoder.size, *(poolers[each].columns for each in chain)]
            if given[:-1] == [poolers[each].input_size for each in chain] and given[-1] <= memory.columns:
                yield _Source((name, *chain))
