"""The usual chain of parts, as one part."""

import copy
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np

from semdb.archive import State
from semdb.checks import whole
from semdb.errors import SemdbError, did_you_mean
from semdb.htm.checks import MAX_BITS
from semdb.htm.decoding.reader import MemoryReader
from semdb.htm.decoding.rules import MemoryRules
from semdb.htm.encoders.base import Encoder, as_encoder
from semdb.htm.encoders.categories import CategoryEncoder
from semdb.htm.encoders.numbers import CyclicEncoder, HashScalarEncoder, LogEncoder, ScalarEncoder
from semdb.htm.encoders.records import RecordEncoder
from semdb.htm.encoders.words import WordEncoder
from semdb.htm.likelihood import AnomalyLikelihood
from semdb.htm.memory import TemporalMemory
from semdb.htm.part import Part
from semdb.htm.pooler import SpatialPooler
from semdb.htm.predictors import NumberPredictor, Predictor

Kind = TypeVar("Kind", bound=Part)
Settings = Mapping[str, Any]

# A pooler that learns changes its codes under the memory and the predictors, and forecasts are the worse for it.
_FIXED_POOLER = {"increment": 0, "decrement": 0, "boost_strength": 0}


@dataclass(frozen=True)
class Outcome:
    """What one step of a pipeline gave."""

    anomaly: float
    likelihood: float
    predictions: dict[int, Any]  # by steps ahead: a number or None, or each symbol's share


class Pipeline(Part):
    """Takes a value through an encoder, a pooler and a memory, and predicts it each of `steps` ahead.

    `predict` names the field of a record to predict, if several could be. `pooler`, `memory` and `likelihood`
    are parts, which are copied, or some of their settings. `predictor` is settings.
    """

    kind = "pipeline"

    def __init__(
        self,
        encoder: Encoder | Settings,
        steps: int | Iterable[int] = 1,
        *,
        predict: str | None = None,
        pooler: SpatialPooler | Settings | None = None,
        memory: TemporalMemory | Settings | None = None,
        predictor: Settings | None = None,
        likelihood: AnomalyLikelihood | Settings | None = None,
    ) -> None:
        self.encoder = copy.copy(as_encoder(encoder))
        steps = steps.tolist() if isinstance(steps, np.ndarray) else steps
        ahead = steps if isinstance(steps, Iterable) and not isinstance(steps, str) else [steps]
        self.steps = tuple(sorted({whole("steps", each, 1, MAX_BITS) for each in ahead}))
        if not isinstance(pooler, Part):
            pooler = _given("pooler", pooler)
            pooler = pooler if pooler.get("increment") else _FIXED_POOLER | pooler
        self.pooler = _part(SpatialPooler, pooler, input_size=self.encoder.size)
        self.memory = _part(TemporalMemory, memory, columns=self.pooler.columns)
        self.likelihood = _part(AnomalyLikelihood, likelihood)
        if self.pooler.active_columns < self.memory.activation_threshold:
            raise SemdbError(
                f"the pooler's {self.pooler.active_columns} active_columns can never reach the memory's "
                f"activation_threshold of {self.memory.activation_threshold}"
            )
        if self.encoder.on_bits < self.pooler.stimulus_threshold:
            raise SemdbError(
                f"the encoder's {self.encoder.on_bits} on_bits can never reach the pooler's "
                f"stimulus_threshold of {self.pooler.stimulus_threshold}"
            )
        self.predict = _field_to_predict(self.encoder, predict) if self.steps else None
        fields = self.encoder.fields if isinstance(self.encoder, RecordEncoder) else {}
        self._source = self.encoder if self.predict is None else fields[self.predict]
        self._predictors: dict[int, Any] = self._new_predictors(_given("predictor", predictor)) if self.steps else {}
        settings = self._predictors[self.steps[0]].settings() if self.steps else {}
        self.predictor = MappingProxyType({name: settings[name] for name in settings if name not in ("cells", "steps")})

    def compute(self, value: Any, learn: bool = True) -> Outcome:
        """Take one step. A value that the encoder refuses changes nothing."""
        bits = self.encoder.encode(value)
        columns = self.pooler.compute(bits, learn)
        anomaly = self.memory.compute(columns, learn)
        if self.predictor.get("kind") == NumberPredictor.kind:
            # Bits and columns carry over from like values, long before the memory knows their contexts.
            evidence = bits.concatenate(columns, self.memory.winner_cells)
        else:
            evidence = self.memory.active_cells
        for predictor in self._predictors.values():
            if learn:
                predictor.learn(evidence, self._target(value))
            else:
                predictor.reset()  # or it would pair steps across the gap
        predictions = {steps: predictor.predict(evidence) for steps, predictor in self._predictors.items()}
        if isinstance(self._source, LogEncoder):
            predictions = {steps: None if log is None else math.exp(log) for steps, log in predictions.items()}
        return Outcome(anomaly, self.likelihood.compute(anomaly, learn), predictions)

    def reset(self) -> None:
        """End the sequence: the next value follows nothing. What was learned stays."""
        self.encoder.reset()
        self.memory.reset()
        for predictor in self._predictors.values():
            predictor.reset()

    def rules(self, inputs: Iterable[Any] | None = None) -> MemoryRules:
        """What the memory has learned, as rules in words. `inputs` lists the values to name, if the encoder cannot."""
        return self.reader(inputs).rules()

    def why(self, values: Iterable[Any], expected: Any = None) -> str:
        """Why the memory expects each input after a sequence, or the one that is given. Nothing is learned."""
        return self.reader().why(values, expected)

    def reader(self, inputs: Iterable[Any] | None = None) -> MemoryReader:
        """A reader of the memory as it is now. Keep one to ask many questions."""
        if inputs is None and isinstance(self.encoder, WordEncoder) and self.steps:
            inputs = self._predictors[self.steps[0]].symbols  # the encoder does not know the words that it spelled
        return MemoryReader(self.memory, self.encoder, self.pooler, inputs=inputs)

    def _target(self, value: Any) -> Any:
        """What the predictors learn: the value as its encoder sees it."""
        target = value if self.predict is None else value[self.predict]
        if isinstance(self._source, LogEncoder):  # or errors in large values would swamp the small ones
            return math.log(max(float(target), self._source.minimum))
        return self._source.word_of(target) if isinstance(self._source, WordEncoder) else target

    def _new_predictors(self, given: State) -> dict[int, Any]:
        for name in ("cells", "steps"):
            if name in given:
                raise SemdbError(f"a pipeline sets its predictor's {name}; leave it out of predictor")
        source = self._source
        usual = _usual_predictor(source)
        if not usual:
            raise SemdbError(f"a pipeline cannot predict what a {source.kind} encoder takes; give it steps=[]")
        kind = given.get("kind", usual["kind"])
        numeric = usual["kind"] == NumberPredictor.kind
        if numeric != (kind == NumberPredictor.kind):
            raise SemdbError(f"a {kind} cannot predict what a {source.kind} encoder takes; use a {usual['kind']}")
        cells = self.memory.cells + (self.encoder.size + self.pooler.columns if numeric else 0)
        return {
            steps: Predictor.from_settings(usual | given | {"cells": cells, "steps": steps}) for steps in self.steps
        }

    def _parts(self) -> dict[str, Part]:
        parts = {"encoder": self.encoder, "pooler": self.pooler, "memory": self.memory, "likelihood": self.likelihood}
        return parts | {f"predictor {steps}": predictor for steps, predictor in self._predictors.items()}

    def _learned(self) -> State:
        return {name: part._learned() for name, part in self._parts().items()}

    def _restore(self, learned: State) -> None:
        for name, part in self._parts().items():
            part._restore(learned[name])


def _given(name: str, settings: Any) -> State:
    if settings is not None and not isinstance(settings, Mapping):
        raise SemdbError(f"{name} must be a mapping of settings, not a {type(settings).__name__}")
    return dict(settings or {})


def _part(kind: type[Kind], given: Kind | Settings | None, **sizes: int) -> Kind:
    """Copy or make a part, which must have the `sizes` that the part before it gives."""
    if isinstance(given, kind):
        part = copy.copy(given)
    else:
        part = kind.from_settings({"kind": kind.kind} | sizes | _given(kind.kind, given))
    for name, size in sizes.items():
        if getattr(part, name) != size:
            raise SemdbError(f"the {kind.kind}'s {name} must be {size} in this pipeline, not {getattr(part, name)}")
    return part


def _usual_predictor(encoder: Encoder) -> State:
    if isinstance(encoder, CategoryEncoder | WordEncoder):
        return {"kind": "symbol-predictor"}
    if isinstance(encoder, CyclicEncoder):  # the mean of 23:00 and 01:00 is not midnight
        return {"kind": "number-predictor", "method": "median", "rate": 1}
    if isinstance(encoder, ScalarEncoder | HashScalarEncoder):
        return {"kind": "number-predictor", "method": "regression"}
    return {}


def _field_to_predict(encoder: Encoder, name: str | None) -> str | None:
    fields = encoder.fields if isinstance(encoder, RecordEncoder) else {}
    if name is not None and not (isinstance(name, str) and name in fields):
        raise SemdbError(f"the encoder has no field {name!r} to predict{did_you_mean(str(name), fields)}")
    if name is not None or not fields:
        return name
    possible = [field for field in fields if _usual_predictor(fields[field])]
    if not possible:
        raise SemdbError("a pipeline cannot predict any field of this record; give it steps=[]")
    if len(possible) > 1:
        raise SemdbError(f"say which field to predict, as in predict={possible[0]!r}, or give steps=[]")
    return possible[0]
