"""What a console has changed: for `undo`, and to know when leaving would lose work."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from semdb.console.interrupts import Interrupts
from semdb.database import Database
from semdb.errors import SemdbError
from semdb.language.runner import evaluating
from semdb.store.context import PREVIOUS
from semdb.store.store import UNDO_DEPTH, Store

Revisions = dict[str, object]  # for each context, a mark of the last edit that is still in effect


class _UndoStep(NamedTuple):
    typed: str
    revisions: Revisions  # as they were before
    store: Store | None = None  # the one that a reset put aside


class Changes:
    def __init__(self, database: Database, interrupts: Interrupts) -> None:
        self._interrupts = interrupts
        self._database, self._engine = database, database.engine
        self._undo_steps: deque[_UndoStep] = deque(maxlen=UNDO_DEPTH)
        self._revisions: Revisions = {}
        self._saved: Revisions = {}

    @contextmanager
    def transaction(self, typed: str, needs_saving: bool = True) -> Iterator[None]:
        """One transaction, which `undo` can take back. The console has taken its turn at the database."""
        history, before = self._engine.store.history, self._versions()
        last = history[-1] if history else None
        with evaluating(self._engine):
            yield
            self._interrupts.disarm()
        if history and history[-1] is not last:
            self._undo_steps.append(_UndoStep(typed, self._revisions))
            edited = [name for name, version in self._versions().items() if version != before.get(name)]
            self._revisions = self._revisions | {name: object() for name in edited if needs_saving}

    def reset(self) -> None:
        self._interrupts.disarm()
        self._undo_steps.append(_UndoStep("reset", self._revisions, self._engine.store))
        self._engine.store, self._revisions = Store(self._engine.store.settle, self._engine.charge), {}
        self._engine.relink()

    def undo(self) -> str:
        """Take back the last change, and tell what it was."""
        self._interrupts.disarm()
        done = self._undo_steps.pop() if self._undo_steps else _UndoStep("a change made from Python", self._revisions)
        if done.store:
            self._engine.store = done.store
            self._engine.relink()
        elif not self._database.undo():
            raise SemdbError("there is nothing to undo")
        self._revisions = done.revisions
        return done.typed

    def mark_saved(self, contexts: Iterable[str]) -> None:
        self._saved.update({name: self._revisions.get(name) for name in contexts})

    def unsaved(self) -> list[str]:
        """The contexts that hold rules which no file has."""
        contexts = self._engine.store.contexts
        edited = [name for name, revision in self._revisions.items() if revision is not self._saved.get(name)]
        return [name for name in edited if name in contexts and contexts[name].has_knowledge()]

    def _versions(self) -> dict[str, int]:
        """Switching context writes the rule `previous`, which is nobody's work."""
        return {
            name: sum([table.version for op, table in context.tables.items() if op != PREVIOUS])
            for name, context in self._engine.store.contexts.items()
        }
