"""Loading a file that has changed: finding what it held and what it holds, and telling the user how they merged."""

import contextlib
import mmap
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semdb.errors import SemdbError, counted
from semdb.files import PathLike, file_errors, read_text, stamp_of
from semdb.formats import by_suffix
from semdb.formats.comparing import scratch_engine
from semdb.formats.known_files import KnownFile
from semdb.formats.merging import Merge, Side, conflicts_text, refusal
from semdb.language.engine import Engine
from semdb.language.errors import LanguageError
from semdb.language.parser import parse
from semdb.language.runner import run_program
from semdb.store.context import Context
from semdb.store.rules import Named

_NO_CONTEXT = "<none chosen>"  # no file can name it


class Reload:
    def __init__(
        self, engine: Engine, path: PathLike, shown_as: str, format: str | None, options: Mapping[str, Any]
    ) -> None:
        self._engine, self._path, self._shown_as, self._options = engine, path, shown_as, options
        self._suffix = by_suffix.suffix_of(path, format)
        self._format = self._suffix if self._suffix in by_suffix.FORMATS else by_suffix.SW
        self._unread: list[str] = []

    def merge(self, known: KnownFile, prefer: Side | None) -> tuple[list[str], str]:
        """Give what the file holds that the rules do not, and the context in which it was run."""
        engine, store = self._engine, self._engine.store
        here = store.context.name
        if here not in {known.home, *known.contexts} and self._names_no_context():
            self._read()  # it is being loaded into another context than before
            return self._unread, here
        base, theirs = self._held_before(known), self._held(self._path, known.home, **self._options)

        def is_as_loaded(origin: str) -> bool:
            return known.loaded_as is not None and origin.rpartition(":")[0] == known.loaded_as

        merge = Merge(engine, base, theirs, known.names, is_as_loaded)
        if known.home in theirs:
            store.enter(known.home, Named(self._shown_as))
        merge.run(self._read, prefer)
        if merge.conflicts and not prefer:
            raise refusal(self._shown_as, merge.conflicts)
        self._report(merge, prefer)
        return self._unread, known.home

    def _read(self) -> None:
        self._unread = by_suffix.read(self._engine, self._path, self._shown_as, self._format, **self._options)

    def _names_no_context(self) -> bool:
        return _NO_CONTEXT in self._held(self._path, _NO_CONTEXT, **self._options)

    def _held(self, path: PathLike, home: str, **options: Any) -> dict[str, Context]:
        """The contexts to which a file gives rules when it is run alone."""
        scratch = scratch_engine(self._engine)
        scratch.store.enter(home, Named(self._shown_as))
        try:
            by_suffix.read(scratch, path, self._shown_as, self._format, **options)
        except LanguageError:  # a statement may need the database's other rules; a slip is raised again by `parse`
            if by_suffix.format_of(path, self._format) is not by_suffix.FORMATS[by_suffix.SW]:
                raise
            text = read_text(path, options.get("encoding"), scratch.output.hint)
            for part in parse(text, self._shown_as):
                with contextlib.suppress(LanguageError):
                    run_program(scratch, [part])
        return {name: context for name, context in scratch.store.contexts.items() if context.has_knowledge()}

    def _held_before(self, known: KnownFile) -> dict[str, Context]:
        now = stamp_of(self._path)
        is_overwritten = isinstance(known.contents, mmap.mmap) and now and known.stamp and now[0] == known.stamp[0]
        if known.contents is None or is_overwritten:
            raise SemdbError(
                f"{self._shown_as} has changed, and cannot be merged, as what it held before is no longer at hand; "
                "save to another file first, and load it into a new database, or with merge=False"
            )
        with file_errors("merge", self._shown_as), tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, "base")).write_bytes(known.contents)
            return self._held(copy, known.home, **({"encoding": known.encoding} if known.encoding else {}))

    def _report(self, merge: Merge, prefer: Side | None) -> None:
        done = [f"kept {counted(merge.kept, 'change')} made here"] * bool(merge.kept)
        done += [f"removed {counted(merge.removed, 'rule')} that it no longer has"] * bool(merge.removed)
        done += [f"took {prefer} for {counted(len(merge.conflicts), 'conflict')}"] * bool(merge.conflicts)
        if done:
            self._engine.output.hint(f"merged {self._shown_as}: {'; '.join(done)}")
        for line in conflicts_text(merge.conflicts).splitlines():
            self._engine.output.hint(line)
