"""`semdb rules FILE...` for a temporal memory, which is in a file of rules or in a part's own file."""

import contextlib
import sys
from pathlib import Path

import click

from semdb.console.printer import TEXT, Printer
from semdb.database import Database
from semdb.errors import SemdbError, listed
from semdb.files import STANDARD_INPUT, note
from semdb.htm.memory_rules import memories
from semdb.values import escape


def opened(paths: list[str]) -> Database:
    """A database with the rules of some files. A part's file is added as a part, named as the file is."""
    database = Database(seed=0)
    with contextlib.redirect_stdout(sys.stderr):  # what a .sw file prints is not part of the result
        for path in sorted(paths, key=_is_part):  # a file of rules may go to another context
            if _is_part(path):
                from semdb.htm import Part

                database.add_part(escape(Path(path).stem), Part.load(path))
            else:
                database.load(path)
    return database


def _is_part(path: str) -> bool:
    return path.lower().endswith(".htm")


def find_memory(database: Database) -> bool:
    """Go to the last context that has a memory, unless the current one has. Tell whether there is one."""
    store = database.engine.store
    homes = [context.name for context in (*store.contexts.values(), store.context) if memories(context)]
    if homes:
        store.enter(homes[-1], database.engine.origin)
    return bool(homes)


def show_memory(database: Database, name: str | None, top: int, format: str, output: str | None) -> None:
    """List the `top` rules of the memory of this name, or of the only one, or write them all as .sw."""
    names = memories(database.engine.context)
    if name is None and names[1:]:
        raise SemdbError(f"there are several memories ({listed(names)}); choose one with --memory")
    rules = database.memory_rules(names[0] if name is None else name)
    more = 0
    if output and output != STANDARD_INPUT:
        rules.save(output)
    elif output or format == "sw":
        click.echo(rules.text(), nl=False)
    else:
        table = rules.table(top)
        more = len(rules.main_rules) - len(table.rows)
        if format == TEXT:
            click.echo(table.fitted())
        else:
            Printer(format).table(table)
    for line in rules.notes:
        note(line)
    if more:
        note(f"--top {len(rules.main_rules)} shows {more:,} more.")
