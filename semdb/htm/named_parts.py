"""A context's encoders, poolers and memories: making, finding and training them.

A part is a rule whose value is its settings. Training replaces that rule with a `Trained` value, which is a
checkpoint and a count of the steps taken since, so a step costs no copy. The working part is derived, by replay.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from semdb.errors import SemdbError, did_you_mean
from semdb.store.context import Context
from semdb.store.owned import Owned
from semdb.store.rules import Origin
from semdb.values import Sequence, escape, fresh, unescape
from semdb.values.labels import UNWRITABLE

if TYPE_CHECKING:
    from semdb.archive import State
    from semdb.htm import SDR, Part

PART = "htm-part"
Kind = TypeVar("Kind", bound="Part")
_FEWEST_STEPS = 1000  # between checkpoints
_BYTES_A_STEP = 1000  # a larger part waits a step longer for each so many, so copying stays a small share of the work
_STEP_OVERHEAD = 200  # bytes


class Journal:
    """A part's state (None: as it was made), and the inputs that it has learned from since."""

    def __init__(self, checkpoint: State | None) -> None:
        self.checkpoint = checkpoint
        self.steps: list[Any] = []
        self.checkpoint_bytes = self.nbytes = _array_bytes(checkpoint)


class Trained(Owned):
    """A part's settings, and the part as it stood when this was made."""

    kind = "trained part"
    bulk: Journal

    def __init__(self, settings: Sequence, journal: Journal) -> None:
        self.value, self.bulk, self.steps = settings, journal, len(journal.steps)

    def to_state(self, context: Context, label: str) -> State:
        from semdb.htm import Part

        return part_of(context, label, Part).to_state()


def from_state(state: State) -> Trained:
    from semdb.htm import Part

    part = Part.from_state(state)
    return Trained(_settings_of(part), Journal(part.to_state()))


def checked_name(name: str) -> str:
    if not isinstance(name, str) or not name or UNWRITABLE.search(name):
        raise SemdbError(f"a name is a label, with no <, |, > or line break, not {name!r}")
    return name


def new_part(kind: type[Kind], text: str) -> Kind:
    from semdb.htm.settings_text import read_settings

    return kind.from_settings(read_settings(text))


def keep_part(context: Context, name: str, part: Part, origin: Origin, trained: bool = False) -> None:
    """Give a name to a part that nobody else holds."""
    entry: Trained | Sequence = _settings_of(part)
    if trained:
        context.own(PART, checked_name(name), entry := Trained(_settings_of(part), Journal(part.to_state())), origin)
    else:
        context.learn(PART, checked_name(name), entry, origin)
    _working(context)[name] = entry, part


def _settings_of(part: Part) -> Sequence:
    from semdb.htm.settings_text import spell_settings

    return fresh(escape(spell_settings(part.settings()), inert=False))


def keep_copy(context: Context, name: str, part: Part, origin: Origin) -> None:
    """Give a name to a copy of a part, trained or not."""
    from semdb.htm import Part

    if not isinstance(part, Part):
        raise SemdbError(f"expected an encoder, pooler or memory of semdb.htm, not {part!r:.80}")
    state = part.to_state()
    trained = not _same(state, Part.from_settings(part.settings()).to_state())
    keep_part(context, name, Part.from_state(state), origin, trained)


def part_of(context: Context, name: str, kind: type[Kind]) -> Kind:
    """The working part of this name. Whoever changes it must do so inside `changing`."""
    entry = _entry(context, name)
    made_for, part = _working(context).get(name, (None, None))
    if made_for is not entry:
        part = _rebuilt(context, name, entry)
        _working(context)[name] = entry, part
    if not isinstance(part, kind):
        raise SemdbError(f"'{name}' is a {type(part).__name__}, but this needs a part of the kind {kind.__name__}")
    return part


@contextmanager
def changing(context: Context, name: str, kind: type[Kind]) -> Iterator[Kind]:
    """Until the block gives the name a new rule, the part is not trusted to match the old one."""
    part = part_of(context, name, kind)
    del _working(context)[name]
    yield part


def train(context: Context, name: str, steps: list[SDR | None], passes: int, origin: Origin) -> list[Any]:
    """Teach a pooler or memory, and give the results of the last pass. The step None ends a sequence."""
    from semdb.htm import Part

    entry = _entry(context, name)
    old = entry if isinstance(entry, Trained) else Trained(entry, Journal(None))
    journal = old.bulk
    with changing(context, name, Part) as part:
        for _ in range(passes):
            results = _take_steps(part, steps)
        if old.steps + passes * len(steps) > max(_FEWEST_STEPS, journal.checkpoint_bytes // _BYTES_A_STEP):
            journal = Journal(part.to_state())
        else:
            journal.steps[old.steps :] = steps * passes  # any later steps were undone
            journal.nbytes += sum(step.indices.nbytes + _STEP_OVERHEAD for step in steps if step is not None)
        context.own(PART, name, new := Trained(old.value, journal), origin)
        _working(context)[name] = new, part
    return results


def _working(context: Context) -> dict[str, tuple[Any, Any]]:
    """By name: the entry that a part was last right for, and the part."""
    return context.derived(PART, (), dict)


def _entry(context: Context, name: str) -> Trained | Sequence:
    rule = context.get(PART, name)
    if rule is None:
        hint = did_you_mean(str(name), context.labels_with(PART)) or "; new-encoder, new-pooler and new-memory make one"
        raise SemdbError(f"the context '{context.name}' has no part called '{name}'{hint}")
    if not isinstance(rule, Sequence) or len(rule.flatten()) != 1:
        raise context.fault(PART, name, "must be one ket, such as |cyclic 24>")
    entry = context.owned_at(PART, name)
    return entry if isinstance(entry, Trained) else rule


def _rebuilt(context: Context, name: str, entry: Trained | Sequence) -> Part:
    from semdb.htm import Part

    if isinstance(entry, Trained):
        checkpoint = entry.bulk.checkpoint
        part = Part.from_state(checkpoint) if checkpoint else _rebuilt(context, name, entry.value)
        _take_steps(part, entry.bulk.steps[: entry.steps])
        return part
    try:
        return new_part(Part, unescape(entry.first()[0]))
    except SemdbError as error:
        raise SemdbError(f"{context.origin(PART, name)}: {PART} |{name}>: {error}") from None


def _take_steps(part: Any, steps: list[SDR | None]) -> list[Any]:
    return [part.reset() if step is None else part.compute(step, learn=True) for step in steps]


def _array_bytes(state: Any) -> int:
    return sum(map(_array_bytes, state.values())) if isinstance(state, dict) else getattr(state, "nbytes", 0)


def _same(state: Any, other: Any) -> bool:
    import numpy as np

    if isinstance(state, dict):
        return all(_same(value, other[key]) for key, value in state.items())
    return np.array_equal(state, other) if isinstance(state, np.ndarray) else bool(state == other)
