"""Files"""

import os
from pathlib import Path
from typing import Any

from semdb.console.reading_options import OF_RULES, split_options
from semdb.console.registry import CONSOLE_COMMANDS, Argument, command
from semdb.console.state import ConsoleState
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, bundled_examples, file_errors
from semdb.formats import by_suffix
from semdb.formats.saving import Merging
from semdb.values import Table

LISTED_SUFFIXES = (".sw", ".swc", ".sw3", ".sw4", by_suffix.SNAPSHOT)


@command("load [mine|theirs] FILE", argument=Argument.FILE)
def load(console: ConsoleState, argument: str) -> None:
    """Add a file's rules, in the format of its suffix.

    The file is looked for as given, then in the sw directory, then among the bundled examples.
    A file with an error in it changes nothing.

    After the name of a table, give any options of `semdb convert` that say how to read it,
    as in `load trips.csv --shape edges --weight km`.

    A file that has changed since it was loaded or saved is merged with the changes made here.
    If both sides changed the same rule, nothing is loaded, unless `mine` or `theirs` says which to keep.
    """
    try:
        name, options = (argument, {}) if os.path.lexists(argument) else split_options(argument, OF_RULES)
    except SemdbError:
        console.failed_load = console.failed_load or argument
        raise
    if not name:
        raise CONSOLE_COMMANDS["load"].usage_error()
    first, _, rest = name.partition(" ")
    if first in ("mine", "theirs") and rest and not os.path.lexists(name):
        load_file(console, typed_path(rest.strip()), "mine" if first == "mine" else "theirs", **options)
    else:
        load_file(console, typed_path(name), **options)


def load_file(console: ConsoleState, path: str, merge: Merging = True, **options: Any) -> None:
    store = console.engine.store
    before, console.failed_load = store.size(), console.failed_load or path
    with console.changes.transaction(f"load {path}", needs_saving=False):
        console.database.load(path, merge=merge, **options)
    console.failed_load = None if console.failed_load == path else console.failed_load
    console.known_files.update(map(os.path.realpath, (path, f"{path}.sw")[: 1 if Path(path).exists() else 2]))
    if console.ask and store.size() > before:
        console.printer.note(f"loaded {path}; the context is '{console.engine.context.name}'")


@command("save [all] FILE", argument=Argument.FILE, words=("all", "history"))
def save(console: ConsoleState, argument: str) -> None:
    """Write the current context, or all contexts, to a file.

    The suffix chooses the format. Only .sw, .semdb and .json keep every kind of rule.
    `save history` adds your entries to the history file, which happens by itself at a terminal.
    """
    if argument == "history":
        console.history.save()
        console.printer.note(f"the history is in {console.history.path}")
        return
    first, _, rest = argument.partition(" ")
    if argument == "all":
        raise CONSOLE_COMMANDS["save"].usage_error()
    path = typed_path(rest.strip() if first == "all" else argument)
    if os.path.isfile(path) and not _may_replace(console, path):  # noqa: PTH113 (Path.is_file raises on long names)
        return
    console.database.save(path, all_contexts=first == "all")
    if by_suffix.format_of(path).exact:  # a graph or a table leaves rules out
        whole = first == "all" or by_suffix.suffix_of(path) == by_suffix.SNAPSHOT
        console.changes.mark_saved(console.engine.store.contexts if whole else [console.engine.context.name])
    console.known_files.add(os.path.realpath(path))
    if console.ask:
        console.printer.note(f"saved {path}")


def _may_replace(console: ConsoleState, path: str) -> bool:
    if console.failed_load and not console.ask:
        raise SemdbError(f"{path} is left as it is, since {console.failed_load} could not be loaded")
    return os.path.realpath(path) in console.known_files or console.confirm(
        f"{path} exists, and was not loaded. Replace it?"
    )


@command("files")
def list_files(console: ConsoleState) -> None:
    """List the rule files that `load` can find."""
    places = {os.path.realpath(folder): (folder, where) for folder, where in reversed(search_path(console))}
    rows = []
    for folder, where in reversed(places.values()):
        with file_errors("list", folder):
            found = sorted(
                path for path in folder.glob("*") if path.suffix.lower() in LISTED_SUFFIXES and path.is_file()
            )
            rows += [[path.name, str(path.stat().st_size), where] for path in found]
    console.printer.table(Table(["file", "bytes", "where"], rows))


@command("cd [FOLDER]", argument=Argument.FOLDER)
def change_directory(console: ConsoleState, folder: str = "") -> None:
    """Set the sw directory, an extra folder for `load`."""
    if not folder:
        console.printer.listing([str(console.database.directory)])
    elif os.path.isdir(path := typed_path(folder)):  # noqa: PTH112
        console.database.directory = Path(path)
    else:
        raise SemdbError(f"there is no folder {path}")


@command("ls [FOLDER]", argument=Argument.FOLDER)
def list_folders(console: ConsoleState, folder: str = ".") -> None:
    """List the folders that you can `cd` to."""
    with file_errors("list", path := typed_path(folder)):
        found = [entry for entry in Path(path).iterdir() if entry.is_dir() and not entry.name.startswith(".")]
    console.printer.listing(f"{entry}{os.sep}" for entry in sorted(found))


def search_path(console: ConsoleState) -> list[tuple[Path, str]]:
    """Where `load` looks, and what to call each place."""
    directory = console.database.directory
    return [(Path(), "."), (directory, str(directory)), (bundled_examples(), "bundled")]


def typed_path(text: str) -> str:
    """A name may have spaces as it is, or come in quotes."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    if text == STANDARD_INPUT or not text or "\0" in text:
        raise SemdbError(f"{text!r} is not the name of a file")
    return os.path.expanduser(text)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
