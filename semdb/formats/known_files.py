"""What a database remembers of each file that it has loaded or saved."""

import mmap
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO

from semdb.files import PathLike, Stamp
from semdb.formats.baseline import Baseline
from semdb.store.log import Change
from semdb.store.store import UNDO_DEPTH, Store

Contents = bytes | mmap.mmap
_WORTH_MAPPING = 2**24  # bytes of a snapshot
_MOST_KEPT = 2**29  # bytes of all the contents; the latest are kept whatever their size


@dataclass
class KnownFile:
    """A file as it was at one load or save."""

    stamp: Stamp | None
    store: Store  # the console's `reset` replaces it
    home: str  # the context that was current, which takes the rules above the file's first switch
    contexts: set[str]  # those that it holds, by their names in the database
    names: Mapping[str, str]  # from the file's name for a context to the database's, where they differ
    unread: list[str]  # what it holds that the rules do not
    load: Change | None  # the latest, if it was ever loaded
    loaded_as: str | None  # its name in the origins of its rules, until it is saved
    encoding: str | None
    contents: Contents | None  # the base of a merge, if the format is exact
    baseline: Baseline | None = None  # of a .sw file that held all of some contexts' rules, and no model

    def is_taken_back(self, store: Store) -> bool:
        return self.store is not store or bool(self.load and self.load.undone)


class KnownFiles:
    """By real path. Earlier states of a file are kept too, for when a load is undone."""

    def __init__(self) -> None:
        self._states: dict[str, list[KnownFile]] = {}
        self._bytes = 0

    def __contains__(self, path: PathLike) -> bool:
        return os.path.realpath(path) in self._states

    def get(self, path: PathLike, store: Store) -> KnownFile | None:
        """The latest state that is in effect or, if all were taken back, the latest."""
        states = self._states.get(os.path.realpath(path), [])
        return next((state for state in states[::-1] if not state.is_taken_back(store)), states[-1] if states else None)

    def add(self, path: PathLike, new: KnownFile) -> None:
        old = self._states.pop(key := os.path.realpath(path), [])
        earlier = [state for state in old if state.load is not new.load or state.store is not new.store]
        for state in earlier:
            state.baseline = None  # it only saves time
        self._states[key] = [*earlier[-UNDO_DEPTH:], new]
        self._bytes += len(new.contents or b"")
        if self._bytes > _MOST_KEPT:
            self._make_room(new)

    def _make_room(self, newest: KnownFile) -> None:
        self._bytes = sum(len(state.contents or b"") for state in self._least_needed_first())
        for state in self._least_needed_first():
            if self._bytes > _MOST_KEPT and state is not newest:
                self._bytes -= len(state.contents or b"")
                state.contents = None

    def _least_needed_first(self) -> Iterator[KnownFile]:
        latest = [states[-1] for states in self._states.values()]
        yield from (state for states in self._states.values() for state in states[:-1])
        yield from sorted(latest, key=lambda state: state.load is not None)


def contents_of(file: IO[bytes], is_snapshot: bool) -> Contents:
    """A large snapshot is mapped, which costs no memory. The map outlives a rename over the file."""
    if is_snapshot and os.name == "posix" and os.fstat(file.fileno()).st_size >= _WORTH_MAPPING:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return file.read()
