"""Encoders, poolers and memories"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.htm import named_parts as parts
from semdb.htm.memory_rules import learn_memory
from semdb.language.engine import Engine
from semdb.language.parameters import Positive
from semdb.language.registry import operator
from semdb.operators.common import positive
from semdb.values import EMPTY, NOTHING, Sequence, Superposition, fresh, unescape
from semdb.values.labels import SEPARATOR
from semdb.values.numbers import short_form
from semdb.values.sequence import concatenated, sequence_of
from semdb.values.superposition import adopt, summed

if TYPE_CHECKING:  # the parts need Numba, so each operator imports them when it runs
    from semdb.htm import SDR, Encoder, TemporalMemory
    from semdb.htm.memory import Preview


@operator("new-encoder")
def new_encoder(engine: Engine, value: Sequence, name: str, settings: str) -> Sequence:
    """Make an encoder, which turns values into sets of bits, and keep it in this context as `name`.

    `settings` gives the kind of encoder and its parameters, such as "number 5", "cyclic 24" or
    "category red green". Use the encoder with `encode[name]`.

    sa: new-encoder[hour, "cyclic 24"]
    |hour>
    sa: htm-part |hour>
    |cyclic period=24 size=400 on-bits=21>
    """
    from semdb.htm import Encoder

    return _make(engine, name, Encoder, settings)


@operator("new-pooler")
def new_pooler(engine: Engine, value: Sequence, name: str, source: Positive | str, settings: str = "") -> Sequence:
    """Make a spatial pooler, which turns bits into a few active columns, and keep it in this context as `name`.

    `source` says how many bits the input has. It is a number, or the name of the encoder or pooler that
    will feed this one. `settings` is a text of `option=value` pairs. Use the pooler with `pool[name]`
    and `train[name]`.

    sa: new-encoder[hour, "cyclic 24"]
    |hour>
    sa: new-pooler[times, hour, "columns=512 active-columns=20"]
    |times>
    """
    from semdb.htm import Encoder, Part, SpatialPooler

    if isinstance(source, str):
        feeding = parts.part_of(engine.context, source, Part)
        if not isinstance(feeding, Encoder | SpatialPooler):
            raise SemdbError(f"a pooler's source is an encoder, a pooler or a number of bits, which '{source}' is not")
        source = feeding.size if isinstance(feeding, Encoder) else feeding.columns
    return _make(engine, name, SpatialPooler, f"pooler {source} {settings}")


@operator("new-memory")
def new_memory(engine: Engine, value: Sequence, name: str, settings: str = "") -> Sequence:
    """Make a temporal memory, which learns sequences of columns, and keep it in this context as `name`.

    `settings` is a text of `option=value` pairs. The memory has 2,048 columns unless they say
    otherwise. Teach it with `train[name]`.

    sa: new-memory[days, "columns=512 cells-per-column=8"]
    |days>
    """
    from semdb.htm import TemporalMemory

    return _make(engine, name, TemporalMemory, f"memory {settings}")


@operator("encode")
def encode(engine: Engine, value: Sequence, encoder: str) -> Sequence:
    """Turn each label into the bits that `encoder` gives it, with a ket for each bit that is on.

    Each bit gets the coefficient of its label's ket. For an encoder of records, write a record as a sum
    of kets of the form `|field: value>`.

    sa: new-encoder[warmth, "scalar 0 10 size=13 on-bits=3"]
    |warmth>
    sa: encode[warmth] (|2> . |celsius: 3>)
    |2> + |3> + |4> . |3> + |4> + |5>
    """
    from semdb.htm import Encoder
    from semdb.htm.encoders.text import needs_history

    part = parts.part_of(engine.context, encoder, Encoder)  # type: ignore[type-abstract]
    if needs_history(part):  # the input is one whole stream, of which nothing is kept
        part = copy.copy(part)
        part.reset()
    return sequence_of([_encoded(part, element) for element in value])


@operator("pool")
def pool(engine: Engine, sp: Superposition, pooler: str) -> Superposition:
    """Give the columns that the spatial pooler `pooler` activates for the input's bits.

    The pooler does not learn from this. To teach it, use `train`.

    sa: new-pooler[wide, 100]
    |wide>
    sa: how-many pool[wide] range(|1>, |20>)
    |number: 40>
    """
    from semdb.htm import SpatialPooler

    part = parts.part_of(engine.context, pooler, SpatialPooler)
    return part.compute(_bits(sp, part.input_size, pooler), learn=False).to_superposition()


@operator("train")
def train(engine: Engine, value: Sequence, part: str, passes: Positive = 1) -> Sequence:
    """Train the pooler, memory or word encoder called `part` on the input sequence.

    `passes` is the number of times to go through the input. The input and the result depend on the
    part:

    - A spatial pooler takes a set of bits in each element, and gives the columns for each.
    - A temporal memory takes one whole sequence, with a set of columns in each element. It gives each
      step's anomaly in the last pass, which is the share of that step's columns that it did not expect.
    - A word encoder takes labels that hold text. What it learns replaces what it knew.

    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] (range(|1>, |20>) . range(|21>, |40>))
    |anomaly: 1> . |anomaly: 0>
    """
    from semdb.htm import Part, SpatialPooler, TemporalMemory, WordEncoder

    engine.spend(passes * sum(map(len, value)) // 4)
    context = engine.context
    found = parts.part_of(context, part, Part)
    if not isinstance(found, SpatialPooler | TemporalMemory | WordEncoder):
        raise SemdbError(f"only poolers, memories and word encoders learn, and '{part}' is a {type(found).__name__}")
    if not value:
        return EMPTY
    if isinstance(found, WordEncoder):
        with parts.changing(context, part, WordEncoder) as words:
            words.learn([unescape(label) for element in value for label in element])
            parts.keep_part(context, part, words, engine.origin, trained=True)
        return fresh(part)
    if isinstance(found, SpatialPooler):
        columns = parts.train(context, part, [*_each(value, found.input_size, part)], passes, engine.origin)
        return sequence_of([each.to_superposition() for each in columns])
    return _anomalies(parts.train(context, part, [None, *_each(value, found.columns, part)], passes, engine.origin)[1:])


@operator("keep-training")
def keep_training(engine: Engine, value: Sequence, memory: str) -> Sequence:
    """Train a temporal memory on more of a stream, carrying on from where its last training stopped.

    `train` would treat the input as the start of a new sequence instead. The result is each step's
    anomaly, as for `train`.

    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] (range(|1>, |20>) . range(|21>, |40>))
    |anomaly: 1> . |anomaly: 0>
    sa: train[tune] range(|1>, |20>) . keep-training[tune] range(|21>, |40>)
    |anomaly: 1> . |anomaly: 0>
    """
    steps = _each(value, _memory(engine, memory).columns, memory)
    return _anomalies(parts.train(engine.context, memory, [*steps], 1, engine.origin)) if steps else EMPTY


@operator("columns-expected")
def columns_expected(engine: Engine, value: Sequence, memory: str) -> Superposition:
    """Give the columns that a temporal memory expects next, at the point where its last training stopped.

    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] (range(|1>, |20>) . range(|21>, |40>)) . train[tune] range(|1>, |20>)
    |anomaly: 1> . |anomaly: 0> . |anomaly: 1>
    sa: select[1,3] columns-expected[tune]
    |21> + |22> + |23>
    """
    return _memory(engine, memory).predictive_columns.to_superposition()


@operator("columns-after")
def columns_after(engine: Engine, value: Sequence, memory: str) -> Superposition:
    """Give the columns that a temporal memory expects to follow the input, which is a sequence of sets of columns.

    The memory does not learn from this.

    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] (range(|1>, |20>) . range(|21>, |40>))
    |anomaly: 1> . |anomaly: 0>
    sa: select[1,3] columns-after[tune] range(|1>, |20>)
    |21> + |22> + |23>
    """
    steps = _preview(engine, value, memory)
    if engine.tracer is not None:
        from semdb.htm.memory_words import explain_columns

        explain_columns(engine.tracer, engine.context, memory, _each(value, _memory(engine, memory).columns, memory))
    return steps[-1].predictive_columns.to_superposition() if steps else NOTHING


@operator("inputs-after")
def inputs_after(engine: Engine, value: Sequence, memory: str) -> Superposition:
    """Give the values that a temporal memory expects to follow the input, which is a sequence of values.

    It is like `columns-after`, but takes and gives values such as `|C>` instead of columns. It
    translates them with the encoder and pooler that fed the memory, or with your rules that give each
    value's columns. The memory does not learn from this.

    sa: new-encoder[note, "category C E G"]
    |note>
    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] encode[note] (|C> . |E> . |G>)
    |anomaly: 1> . |anomaly: 0> . |anomaly: 0>
    sa: inputs-after[tune] (|C> . |E>)
    |G>
    """
    from semdb.htm import memory_words

    return memory_words.inputs_after(engine, value, memory)


@operator("cells-after")
def cells_after(engine: Engine, value: Sequence, memory: str) -> Superposition:
    """Give the cells of a temporal memory that are active at the end of the input sequence of columns.

    Each cell is a ket `|column: cell>`. In a column that the memory did not expect, every cell is
    active. The memory does not learn from this.

    sa: new-memory[tune, "cells-per-column=2"]
    |tune>
    sa: cells-after[tune] (|7> + |9>)
    |7: 0> + |7: 1> + |9: 0> + |9: 1>
    """
    size, steps = _memory(engine, memory).cells_per_column, _preview(engine, value, memory)
    return adopt({f"{cell // size}: {cell % size}": 1.0 for step in steps[-1:] for cell in step.active_cells})


@operator("anomaly")
def anomaly(engine: Engine, value: Sequence, memory: str) -> Sequence:
    """Score how surprising each element of the input sequence of columns is to a temporal memory.

    The score is the share of the element's columns that the memory did not expect, from 0 to 1. The
    memory does not learn from this.

    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] (range(|1>, |20>) . range(|21>, |40>))
    |anomaly: 1> . |anomaly: 0>
    sa: anomaly[tune] (range(|1>, |20>) . range(|26>, |45>))
    |anomaly: 1> . |anomaly: 0.25>
    """
    return _anomalies([step.anomaly for step in _preview(engine, value, memory)])


@operator("export-rules")
def export_rules(engine: Engine, value: Sequence, memory: str, context: str | None = None) -> Sequence:
    """Write what a temporal memory has learned as `pattern` and `then` rules about its cells.

    Each pair of rules is one segment: `pattern` holds the cells that it responds to, and `then` the
    cell that it predicts. Operators that run the rules, such as `burst` and `predicted-columns`, are
    stored too. All go into the current context, or into `context` if you name one. For rules in terms
    of the input values, use `export-words`.

    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] (range(|1>, |20>) . range(|21>, |40>))
    |anomaly: 1> . |anomaly: 0>
    sa: export-rules[tune]
    |segments: 20>
    sa: select[1,3] predicted-columns burst range(|1>, |20>)
    |21> + |22> + |23>
    """
    part = _memory(engine, memory)
    with _within(engine, context):
        return fresh(f"segments: {learn_memory(engine, part, memory)}")


@operator("export-words")
def export_words(engine: Engine, value: Sequence, memory: str, context: str | None = None) -> Sequence:
    """Write what a temporal memory has learned as `expects` rules about its input values.

    The operator `next-inputs` is stored too, and uses those rules to predict what follows a sequence.
    All go into the current context, or into `context` if you name one. The result counts the rules.

    sa: new-encoder[note, "category C E G"]
    |note>
    sa: new-memory[tune]
    |tune>
    sa: train[tune, 5] encode[note] (|C> . |E> . |G>)
    |anomaly: 1> . |anomaly: 0> . |anomaly: 0>
    sa: export-words[tune]
    |rules: 2>
    sa: expects |C>
    |E>
    sa: next-inputs (|C> . |E>)
    |G>
    """
    from semdb.htm.memory_inputs import reader_of
    from semdb.htm.memory_words import learn_words

    rules = reader_of(engine.context, memory).rules()
    with _within(engine, context):
        learn_words(engine, rules)
    return fresh(f"rules: {len(rules)}")


@contextmanager
def _within(engine: Engine, context: str | None) -> Iterator[None]:
    """Go to a context, if one is named, and come back."""
    home = engine.context.name
    engine.store.enter(home if context is None else parts.checked_name(context), engine.origin)
    try:
        yield
    finally:
        engine.store.enter(home, engine.origin)


def _make(engine: Engine, name: str, kind: Any, settings: str) -> Sequence:
    parts.keep_part(engine.context, name, parts.new_part(kind, settings), engine.origin)
    return fresh(name)


def _encoded(encoder: Encoder, sp: Superposition) -> Superposition:
    from semdb.htm import RecordEncoder
    from semdb.htm.encoders.text import encode_text, read_record

    if isinstance(encoder, RecordEncoder) and any(label.partition(SEPARATOR)[0] in encoder.fields for label in sp):
        fields = {unescape(name): unescape(text) for name, _, text in (label.partition(SEPARATOR) for label in sp)}
        try:
            return encoder.encode(read_record(encoder, fields)).to_superposition()
        except SemdbError as error:
            raise SemdbError(f"the encoder cannot read {sp}: {error}") from None
    return summed((str(bit), c) for label, c in sp.items() for bit in encode_text(encoder, unescape(label)))


def _memory(engine: Engine, name: str) -> TemporalMemory:
    from semdb.htm import TemporalMemory

    return parts.part_of(engine.context, name, TemporalMemory)


def _preview(engine: Engine, value: Sequence, name: str) -> list[Preview]:
    memory = _memory(engine, name)
    return memory.preview(_each(value, memory.columns, name))


def _bits(sp: Superposition, size: int, name: str) -> SDR:
    from semdb.htm import SDR

    try:
        return SDR.from_superposition(positive(sp), size)
    except SemdbError as error:
        raise SemdbError(f"'{name}' takes bits, as encode and pool give them: {error}") from None


def _each(value: Sequence, size: int, name: str) -> list[SDR]:
    return [_bits(element, size, name) for element in value]


def _anomalies(shares: list[float]) -> Sequence:
    return concatenated([fresh(f"anomaly: {short_form(share)}") for share in shares])
