"""A memory's words in the language: what it expects, `why` it does, and its rules as a context's own."""

from collections.abc import Iterable
from typing import Any

from semdb.errors import SemdbError, UnreadableToken
from semdb.htm.decoding.reader import MemoryReader
from semdb.htm.decoding.rules import MemoryRules
from semdb.htm.decoding.tracing import Run
from semdb.htm.decoding.written import DATA_OPERATORS, NOTHING, label_of
from semdb.htm.memory_inputs import reader_of
from semdb.htm.sdr import SDR
from semdb.language.engine import Engine
from semdb.language.runner import run_text
from semdb.language.trace import Explainer, Tracer
from semdb.store.context import Context
from semdb.values import Sequence, Superposition, unescape
from semdb.values.superposition import adopt


class _RunExplainer(Explainer):
    """Answers `why |KET> in` for one run of a memory. `values` are its inputs, or None if it was given columns."""

    hint = ""

    def __init__(self, reader: MemoryReader, run: Run, values: list[Any] | None) -> None:
        self._reader, self._run, self._values = reader, run, values

    def stands_for(self, label: str) -> bool:
        return self._reader.has_input(unescape(label))

    def why(self, subject: str, label: str) -> list[str]:
        if self.stands_for(label):
            return self._reader.reasons_for(self._run, unescape(label))
        return self._reader.reasons(self._run)  # the label is a column

    def why_not(self, subject: str, label: str) -> list[str]:
        if self.stands_for(label):
            return self.why(subject, label)
        if self._values is None:
            return []
        try:  # the answer names ranges, and the user may ask about a number
            return self._reader.reasons_for(self._run, self._reader.value_of(unescape(label)), self._values)
        except SemdbError:
            return []


def inputs_after(engine: Engine, value: Sequence, memory: str) -> Superposition:
    """The inputs that a memory expects after a sequence with one label in each element."""
    reader, values = reader_of(engine.context, memory), []
    for element in value:
        if len(element) != 1:
            raise SemdbError(f"inputs-after takes one label a step, as in |C> . |E>, not {element}")
        text = unescape(next(iter(element)))
        try:
            values.append(reader.value_of(text))
        except SemdbError as error:
            raise UnreadableToken(text, str(error)) from None
    run = reader.run(values)
    if engine.tracer is not None:
        _explain(engine.tracer, reader, run, values)
    return adopt({label_of(each.name): 1.0 for each in reader.expected_after(run)})


def explain_columns(tracer: Tracer, context: Context, memory: str, steps: Iterable[SDR]) -> None:
    """Tell `why` in words what a memory expects after some columns, or else what it needs for that."""
    try:
        reader = reader_of(context, memory)
    except SemdbError as error:
        tracer.explained([str(error)])
    else:
        _explain(tracer, reader, reader.run_columns(steps))


def _explain(tracer: Tracer, reader: MemoryReader, run: Run, values: list[Any] | None = None) -> None:
    tracer.explained(reader.reasons(run))
    tracer.explained_by(_RunExplainer(reader, run, values))


def learn_words(engine: Engine, rules: MemoryRules) -> None:
    """Learn a memory's rules in the current context, in place of those of any earlier export."""
    context, origin = engine.context, engine.origin
    old = {label: op for op in DATA_OPERATORS for label in context.labels_with(op)}
    if old and NOTHING not in old:
        label, op = next(iter(old.items()))
        raise SemdbError(
            f"the context '{context.name}' has rules of its own, such as {op} |{label}>, which would mix with the "
            "memory's; export it to another context"
        )
    context.unlearn_many(DATA_OPERATORS, old)
    run_text(engine, rules.text(), "the memory's rules")
    engine.origin = origin
    for note in rules.notes:
        engine.output.hint(note)
