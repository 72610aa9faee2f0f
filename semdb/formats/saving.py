"""The one way in and out for a database's files. It remembers each, so that a save loses nothing unsaid."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from semdb.errors import SemdbError
from semdb.files import PathLike, Stamp, locked, read_text, replacing, stamp_of
from semdb.formats import by_suffix, sw
from semdb.language.engine import Engine
from semdb.language.runner import evaluating
from semdb.store.context import Context
from semdb.store.log import Change
from semdb.store.owned import Spelling
from semdb.store.store import Store


class _Known(NamedTuple):
    stamp: Stamp | None  # when it was last loaded or saved
    contexts: set[str]  # those that it holds
    unread: list[str]  # what it holds that the rules do not
    load: tuple[Store, Change] | None  # if it was loaded


class Files:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, _Known] = {}

    def load(self, path: PathLike, shown_as: str, format: str | None, **options: Any) -> None:
        store, stamp = self._engine.store, stamp_of(path)
        before = {name: context.version() for name, context in store.contexts.items()}
        with evaluating(self._engine):
            unread, change = by_suffix.read(self._engine, path, shown_as, format, **options), store.change
        changed = {name for name, context in store.contexts.items() if context.version() != before.get(name)}
        earlier = self._known.get(os.path.realpath(path))
        self._known[os.path.realpath(path)] = _Known(
            stamp, changed | (earlier.contexts if earlier else set()), unread, (store, change)
        )

    def save(
        self,
        path: PathLike,
        contexts: Mapping[str, Context],
        format: str | None,
        spelling: Spelling = "short",
        **options: Any,
    ) -> None:
        """Write these contexts under these names. The current one is among them."""
        engine = self._engine
        if not stamp_of(path) and os.path.realpath(f"{path}{by_suffix.SW}") in self._known:
            path = f"{path}{by_suffix.SW}"  # as it was loaded, with its suffix left off
        with locked(path):
            known = self._known.get(os.path.realpath(path)) if stamp_of(path) else None
            if known:
                self._check(path, known, contexts)
            if (
                known
                and known.load
                and by_suffix.format_of(path, format) is by_suffix.FORMATS[by_suffix.SW]
                and not options
            ):
                self._rewrite(path, contexts, spelling)
            else:
                for loss in by_suffix.write(path, contexts, engine.context, spelling, format, **options):
                    engine.output.hint(f"{path}: {loss}")
            names = {context.name for context in contexts.values()}
            self._known[os.path.realpath(path)] = _Known(stamp_of(path), names, [], known.load if known else None)

    def _check(self, path: PathLike, known: _Known, contexts: Mapping[str, Context]) -> None:
        store = self._engine.store
        if stamp_of(path) != known.stamp:
            raise SemdbError(
                f"{path} has changed on disk since it was read or written here; load it again, or choose another file"
            )
        if known.load and (known.load[0] is not store or known.load[1].undone):
            raise SemdbError(
                f"loading {path} was taken back, so saving over it would lose its rules; choose another file"
            )
        left_out = [name for name, context in store.contexts.items() if context not in contexts.values()]
        if lost := [name for name in left_out if name in known.contexts and store.contexts[name].has_knowledge()]:
            raise SemdbError(
                f"{path} also holds {named_contexts(lost)}, which saving only '{store.context.name}' would lose; "
                "save all the contexts, or choose another file"
            )
        if known.unread:
            raise SemdbError(
                f"saving over {path} would lose data, as loading it {known.unread[0]}; choose another file"
            )

    def _rewrite(self, path: PathLike, contexts: Mapping[str, Context], spelling: Spelling) -> None:
        from semdb.formats import rewriting

        engine, old = self._engine, read_text(path, note=lambda _: None)
        by_suffix.refuse_trained_parts(path, by_suffix.FORMATS[by_suffix.SW], contexts)
        if owners := [context.owner for context in contexts.values() if context.owner]:
            new = list(sw.file_lines(contexts, engine.context, spelling))
            text = "".join(f"{line}\n" for line in rewriting.with_remarks(engine, new, old, owners[0]))
        else:
            try:
                text = rewriting.rewritten(engine, old, contexts, engine.context.name)
            except SemdbError as error:
                raise SemdbError(
                    f"cannot save over {path} and keep what is written there: {error}\nChoose another file."
                ) from None
        with replacing(path) as file:
            file.write(text)


def named_contexts(names: list[str]) -> str:
    return f"the context{'s' * (len(names) > 1)} {', '.join(map(repr, names))}"
