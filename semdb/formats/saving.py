"""The one way in and out for a database's files. It remembers each, so that a save loses nothing unsaid."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from semdb.errors import SemdbError, counted, quoted
from semdb.files import PathLike, file_errors, locked, read_text, replacing, stamp_of
from semdb.formats import by_suffix
from semdb.formats.baseline import Baseline
from semdb.formats.known_files import KnownFile, KnownFiles, contents_of
from semdb.language.engine import Engine
from semdb.language.runner import evaluating
from semdb.store.context import Context
from semdb.store.owned import Spelling
from semdb.store.store import FIRST_CONTEXT

Merging = bool | Literal["mine", "theirs"]
_SW, _SNAPSHOT = by_suffix.FORMATS[by_suffix.SW], by_suffix.FORMATS[by_suffix.SNAPSHOT]


class Files:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known = KnownFiles()

    def load(self, path: PathLike, shown_as: str, format: str | None, merge: Merging = True, **options: Any) -> None:
        """Add a file's rules. If it has changed since it was last loaded or saved here, merge the two sides."""
        if not isinstance(merge, bool) and merge not in ("mine", "theirs"):
            raise SemdbError(f"merge is True, False, 'mine' or 'theirs', not {merge!r}")
        is_text_table = format is None and by_suffix.is_tab_separated_text(path)
        format = "tsv" if is_text_table else format
        engine, store, chosen = self._engine, self._engine.store, by_suffix.format_of(path, format)
        known = self._known.get(path, store)
        known = None if known is None or known.is_taken_back(store) else known
        is_exact = chosen.exact and stamp_of(path) is not None
        merges = bool(merge and is_exact and known and not known.unread and known.stamp != stamp_of(path))
        before, home = {name: context.version() for name, context in store.contexts.items()}, store.context.name
        is_first = store.size() == 1 and home == FIRST_CONTEXT  # a new store has one rule, which names its context
        with contextlib.ExitStack() as stack:
            if merges:
                stack.enter_context(locked(path))  # it is read more than once
            stamp = stamp_of(path)
            with file_errors("read", path):
                file = stack.enter_context(Path(path).open("rb")) if is_exact else None
            with evaluating(engine):
                if known and merges:
                    from semdb.formats.reloading import Reload

                    prefer = None if isinstance(merge, bool) else merge
                    unread, home = Reload(engine, path, shown_as, format, options).merge(known, prefer)
                else:
                    unread = by_suffix.read(engine, path, shown_as, format, **options)
                change = store.change
            if is_text_table:  # a save under this name would write .sw
                unread = [*unread, "read it as TSV"]
            contents = contents_of(file, chosen is _SNAPSHOT) if file and not unread else None
        changed = {name for name, context in store.contexts.items() if context.version() != before.get(name)}
        contexts = changed | (known.contexts if known else set())
        loaded = KnownFile(
            stamp, store, home, contexts, {}, unread, change, shown_as, options.get("encoding"), contents
        )
        if is_first and is_exact and chosen is _SW and not merges:
            loaded.baseline = self._baseline(store.contexts)
        self._known.add(path, loaded)

    def save(
        self,
        path: PathLike,
        contexts: Mapping[str, Context],
        format: str | None,
        spelling: Spelling = "short",
        **options: Any,
    ) -> None:
        """Write these contexts under these names. The current one is among them."""
        engine, store = self._engine, self._engine.store
        if not stamp_of(path) and f"{path}{by_suffix.SW}" in self._known:
            path = f"{path}{by_suffix.SW}"  # as it was loaded, with its suffix left off
        chosen = by_suffix.format_of(path, format)
        with locked(path):
            known = self._known.get(path, store) if stamp_of(path) else None
            if known:
                self._check(path, known, contexts, chosen.exact)
            rewrites = known and known.load and chosen is _SW and not options
            text = self._rewritten(path, known, contexts, spelling) if known and rewrites else None
            with _folder_locked(path) if known else contextlib.nullcontext():
                if text is None:
                    for loss in by_suffix.write(path, contexts, engine.context, spelling, format, **options):
                        engine.output.hint(f"{path}: {loss}")
                else:
                    with replacing(path) as file:
                        file.write(text)
                stamp, contents = stamp_of(path), None
                if stamp and chosen.exact and os.access(path, os.R_OK):
                    with file_errors("read", path), Path(path).open("rb") as written:
                        contents = contents_of(written, chosen is _SNAPSHOT)
        held = {context.name for context in contexts.values()}
        names = {name: context.name for name, context in contexts.items() if name != context.name}
        home, load = (known.home, known.load) if known else (store.context.name, None)
        baseline = self._baseline(contexts) if rewrites else None
        self._known.add(path, KnownFile(stamp, store, home, held, names, [], load, None, None, contents, baseline))

    def _baseline(self, contexts: Mapping[str, Context]) -> Baseline | None:
        """Of contexts that a .sw file holds exactly. A model takes rules in, so there is none with a model."""
        return (
            None if any(context.owner for context in contexts.values()) else Baseline(contexts, self._engine.store.log)
        )

    def _check(self, path: PathLike, known: KnownFile, contexts: Mapping[str, Context], is_exact: bool) -> None:
        store = self._engine.store
        if stamp_of(path) != known.stamp:
            way_out = "load it again, which merges the changes, or choose" if is_exact else "choose"
            raise SemdbError(f"{path} has changed on disk since it was read or written here; {way_out} another file")
        if known.load and known.is_taken_back(store):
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

    def _rewritten(self, path: PathLike, known: KnownFile, contexts: Mapping[str, Context], spelling: Spelling) -> str:
        """The text of a loaded .sw file, changed to hold these contexts."""
        from semdb.formats.model_rewriting import ModelRewriter
        from semdb.formats.rewriting import rewritten
        from semdb.formats.sw_text import SwText

        engine, old = self._engine, SwText.of(read_text(path, known.encoding, note=lambda _: None))
        by_suffix.refuse_trained_parts(path, _SW, contexts)
        try:
            if not any(context.owner for context in contexts.values()):
                lines = rewritten(engine, old.lines, contexts, engine.context.name, known.baseline)
                return old._replace(lines=lines).joined()
            rewriter = ModelRewriter(engine, contexts, spelling, known.names)
            text = old._replace(lines=rewriter.rewritten(old.lines)).joined()
        except SemdbError as error:
            raise SemdbError(
                f"cannot save over {path} and keep what is written there: {error}\nChoose another file."
            ) from None
        if commented := rewriter.commented:
            engine.output.hint(
                f"{path}: made a comment of {counted(len(commented), 'statement')} that would edit the model again, "
                f"or no longer run, such as {quoted(commented[0])}"
            )
        return text


@contextlib.contextmanager
def _folder_locked(path: PathLike) -> Iterator[None]:
    """A file's own lock stays with the old file at a rename. This one holds until the new file has been read back."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):  # Windows and some network file systems have no such lock
            import fcntl

            stack.callback(os.close, folder := os.open(Path(path).resolve().parent, os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def named_contexts(names: list[str]) -> str:
    return f"the context{'s' * (len(names) > 1)} {', '.join(map(repr, names))}"
