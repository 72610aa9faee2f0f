"""Reads a temporal memory in the words of its inputs."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from semdb.caching import cached_property
from semdb.errors import SemdbError, did_you_mean, quoted
from semdb.htm.decoding.dials import dials_of, symbols_of
from semdb.htm.decoding.ranges import RangeFinder, pooled
from semdb.htm.decoding.rules import MemoryRules
from semdb.htm.decoding.tracing import Run
from semdb.htm.decoding.vocabulary import Input, Vocabulary
from semdb.htm.decoding.wiring import Wiring
from semdb.htm.encoders.base import Encoder
from semdb.htm.encoders.text import needs_history, read_value
from semdb.htm.encoders.words import WordEncoder
from semdb.htm.memory import TemporalMemory
from semdb.htm.pooler import SpatialPooler
from semdb.htm.sdr import SDR, indices_of
from semdb.values.vectors import Ints

_EXPLAINED = 5  # expected inputs of one `why`


class MemoryReader:
    """Tells in words what a memory has learned so far, what it expects, and why.

    A memory knows only columns, so it needs one of two things to name them. One is the `encoder` that fed it, with the
    `pooler` between them if there was one. The other is `inputs`, a mapping from each input's name to its columns.
    With an encoder, `inputs` may list the values to name. That is needed where the encoder's bits cannot be read back.
    """

    def __init__(
        self,
        memory: TemporalMemory,
        encoder: Encoder | None = None,
        pooler: SpatialPooler | Sequence[SpatialPooler] | None = None,
        *,
        inputs: Mapping[Any, SDR] | Iterable[Any] | None = None,
    ) -> None:
        if not isinstance(memory, TemporalMemory):
            raise SemdbError(f"only a TemporalMemory can be read, not {memory!r:.80}")
        self._wiring, self._encoder = Wiring(memory), encoder
        self._poolers = [] if pooler is None else list(pooler) if isinstance(pooler, Sequence) else [pooler]
        if encoder is None:
            if self._poolers or not isinstance(inputs, Mapping):
                raise SemdbError(
                    "a memory knows only columns; to name them, give the encoder that fed it and the pooler, if there "
                    "was one, or inputs={name: its columns}"
                )
            named = [Input(str(name), indices_of(code, memory.columns, "the memory")) for name, code in inputs.items()]
            self.vocabulary = Vocabulary(named, self._wiring)
        else:
            _check_chain(encoder, self._poolers, memory)
            self.vocabulary = self._vocabulary_of(encoder, inputs)

    @property
    def can_predict(self) -> bool:
        """Whether any segment of the memory is strong enough to predict."""
        return len(self._wiring.cells) > 0

    def rules(self) -> MemoryRules:
        """The memory's rules in words."""
        if self.vocabulary.named_share == 0:
            raise SemdbError(
                "none of the memory's segments is about these inputs; give the very parts that fed it, or list the "
                "inputs if they are numbers far from zero"
            )
        return MemoryRules(self._wiring, self.vocabulary, self._names_of)

    def expected(self, values: Iterable[Any]) -> list[str]:
        """The inputs that the memory expects after a sequence."""
        return [each.name for each in self.expected_after(self.run(values))]

    def why(self, values: Iterable[Any], expected: Any = None) -> str:
        """Why the memory expects each input after a sequence, or the one that is given, step by step back."""
        values = _as_list(values)
        run = self.run(values)
        return "\n".join(self.reasons(run) if expected is None else self.reasons_for(run, expected, values))

    def run(self, values: Iterable[Any]) -> Run:
        """Take a sequence of values from rest."""
        return Run(self._wiring, self._inputs_of(values))

    def run_columns(self, steps: Iterable[SDR]) -> Run:
        """Take a sequence of columns from rest."""
        nearest = self.vocabulary.nearest
        return Run(self._wiring, (Input(nearest(step.indices) or "(no known input)", step.indices) for step in steps))

    def expected_after(self, run: Run) -> list[Input]:
        """The inputs that are expected at the end of a run."""
        expected, _ = self.vocabulary.expected_among(self._wiring.columns_of(run.predicted))
        return [self.vocabulary.inputs[number] for number in expected]

    def reasons(self, run: Run) -> list[str]:
        """The lines of `why`, for the first few inputs that are expected."""
        expected = self.expected_after(run)
        lines = [line for each in expected[:_EXPLAINED] for line in run.why(each)]
        if len(expected) > _EXPLAINED:
            lines.append(f"... and {len(expected) - _EXPLAINED:,} more are expected")
        if lines or not len(run.predicted):
            return lines or ["nothing is expected"]
        closest = self.vocabulary.most_expected(self._wiring.columns_of(run.predicted))
        return ["no known input is expected", *([f"  {run.why_not(closest)}"] if closest else [])]

    def reasons_for(self, run: Run, value: Any, before: Sequence[Any] = ()) -> list[str]:
        """The lines of `why` for one input, given by name or as a value. A change is from the values `before`."""
        wanted = self._by_name.get(value) if isinstance(value, str) else None
        wanted = wanted or self._inputs_of([*before, value])[-1]
        is_expected = run.predicted_share(wanted) >= self.vocabulary.expected_share
        return run.why(wanted) if is_expected else [run.why_not(wanted)]

    def value_of(self, text: str) -> Any:
        """The value that a label stands for."""
        return text if self._encoder is None else read_value(self._encoder, text)

    def has_input(self, name: str) -> bool:
        """Whether some input has this name."""
        return name in self._by_name

    @cached_property
    def _by_name(self) -> dict[str, Input]:
        return {each.name: each for each in self.vocabulary.inputs}

    def _vocabulary_of(self, encoder: Encoder, values: Iterable[Any] | None) -> Vocabulary:
        if values is not None and needs_history(encoder):
            raise SemdbError("a delta encoder gives a value no code of its own, so leave out inputs")
        if values is not None or symbols_of(encoder):
            inputs = self._inputs_of(symbols_of(encoder) if values is None else values)
            by_code: dict[bytes, Input] = {}
            for each in inputs:  # of values with the very same code, the first names them all
                by_code.setdefault(each.columns.tobytes(), each)
            return Vocabulary(by_code.values(), self._wiring)
        dials = dials_of(encoder)
        if not dials:
            raise SemdbError(
                f"the values of this {encoder.kind} encoder cannot be read back from its bits, as is so of places and "
                "of words that were not learned; list the values that the memory was given, as inputs=[...]"
            )
        ranges = RangeFinder(self._wiring, dials, encoder.size, self._poolers).inputs()
        return Vocabulary(ranges, self._wiring, dials)

    def _inputs_of(self, values: Iterable[Any]) -> list[Input]:
        """Each value of a sequence, with its text and its columns."""
        values, encoder = _as_list(values), self._encoder
        if encoder is None:
            return [Input(str(value), self._columns_named(str(value))) for value in values]
        if needs_history(encoder):  # a copy, or this would disturb the stream that the encoder is in
            encoder = copy.copy(encoder)
            encoder.reset()
        return [Input(_text_of(encoder, value), pooled(encoder.encode(value), self._poolers)) for value in values]

    def _columns_named(self, name: str) -> Ints:
        if name not in self._by_name:
            raise SemdbError(f"{quoted(name)} is not one of the memory's inputs{did_you_mean(name, self._by_name)}")
        return self._by_name[name].columns

    def _names_of(self, values: Iterable[Any]) -> list[str | None]:
        return [self.vocabulary.nearest(each.columns) for each in self._inputs_of(values)]


def _as_list(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise SemdbError(f"expected a list of values, not {values!r:.80}")
    return list(values)


def _text_of(encoder: Encoder, value: Any) -> str:
    if isinstance(value, Mapping):
        return f"({'; '.join(f'{name} {field}' for name, field in value.items())})"
    return encoder.word_of(value) if isinstance(encoder, WordEncoder) and isinstance(value, str) else str(value)


def _check_chain(encoder: Encoder, poolers: list[SpatialPooler], memory: TemporalMemory) -> None:
    if not isinstance(encoder, Encoder):
        raise SemdbError(f"expected an encoder, not {encoder!r:.80}")
    size = encoder.size
    for pooler in poolers:
        if not isinstance(pooler, SpatialPooler):
            raise SemdbError(f"expected a SpatialPooler, not {pooler!r:.80}")
        if pooler.input_size != size:
            raise SemdbError(f"the pooler takes {pooler.input_size:,} bits, but the part before it gives {size:,}")
        size = pooler.columns
    if size > memory.columns:
        raise SemdbError(f"the memory has {memory.columns:,} columns, but the part before it gives {size:,}")
