"""`Database`: the facade that scripts, the console and the CLI all use."""

import copy
import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.files import PathLike, is_frame, locate
from semdb.formats import by_suffix, sw
from semdb.formats.saving import Files, named_contexts
from semdb.language.dialects import dialect_named
from semdb.language.engine import Engine
from semdb.language.output import TableCollector
from semdb.language.registry import Implementation
from semdb.language.runner import evaluating, run_text
from semdb.language.writing import written_name
from semdb.operators import BUILTINS
from semdb.values import EMPTY, Sequence, Table, Value, as_sequence
from semdb.values.table import value_table

if TYPE_CHECKING:
    from semdb.htm import Part, TemporalMemory


class Database:
    """Contexts of rules, and an engine to ask them. Each call changes all that it should, or nothing."""

    def __init__(self, seed: int | None = None) -> None:
        self.engine = Engine(BUILTINS.copy(), seed)
        self.directory = Path("sw-examples")  # where `load` looks second
        self.files = Files(self.engine)

    @property
    def budget(self) -> int:
        """The steps of work that one statement may take."""
        return self.engine.budget

    @budget.setter
    def budget(self, steps: float) -> None:
        if isinstance(steps, bool) or not isinstance(steps, int | float) or not steps >= 1:
            raise SemdbError(f"the budget is a number of steps, 1 or more, not {steps!r}")
        self.engine.budget = int(min(steps, 2**60))

    def run(self, text: str, name: str = "<input>", dialect: str = "sw") -> Sequence:
        """Run one or many statements, and give the last one's value. Errors call the text `name`.

        `dialect="sw4"` reads it as a .sw3 or .sw4 file is read.
        """
        if not isinstance(text, str):
            raise SemdbError(f"run takes statements as text, not {text!r}; load takes a file")
        return run_text(self.engine, text, name, dialect_named(dialect), typed="\n" not in text.strip()) or EMPTY

    def table(self, text: str) -> Table:
        """Run statements, and give the last table instead of printing it. If there is none, give the value's kets."""
        usual = self.engine.output
        self.engine.output = collector = TableCollector(usual)
        try:
            value = self.run(text)
        finally:
            self.engine.output = usual
        return collector.tables[-1].shown() if collector.tables else value_table(value)

    def load(self, path: PathLike, format: str | None = None, **options: Any) -> None:
        """Add a file's rules. It is looked for as given, in `directory`, then among the bundled examples.
        A data frame is read as a table is.

        The suffix gives the format, unless `format` does. `options`, such as `key="name"`, are in docs/files.md.
        """
        if is_frame(path):
            with self.transaction():
                by_suffix.read(self.engine, path, "the data frame", "csv", **options)
            return
        by_suffix.suffix_of(path, format)
        self.files.load(locate(path, self.directory, note=self.engine.output.hint), str(path), format, **options)

    def learn(self, op: str, subject: str, value: Value) -> None:
        """As `op |subject> => value`. A value is a label, a mapping of labels to numbers, or a list of those."""
        if not isinstance(op, str) or not isinstance(subject, str):
            raise SemdbError(f"an operator's name and a subject are text, not {op!r} and {subject!r}")
        with self.engine.store.transaction():
            self.engine.learn(written_name(op), subject, as_sequence(value))

    def add_part(self, name: str, part: "Part") -> None:
        """Put a copy of an encoder, pooler or memory, trained or not, into the current context."""
        from semdb.htm import named_parts

        with self.engine.store.transaction():
            named_parts.keep_copy(self.engine.context, name, part, self.engine.origin)

    def part(self, name: str) -> "Part":
        """A copy of the current context's encoder, pooler or memory of this name."""
        from semdb.htm import Part, named_parts

        return copy.copy(named_parts.part_of(self.engine.context, name, Part))

    def learn_memory(self, memory: "TemporalMemory", name: str = "memory") -> int:
        """As `export-rules`: learn a memory's segments as `pattern` and `then` rules, and tell how many."""
        from semdb.htm import memory_rules

        with self.transaction():
            return memory_rules.learn_memory(self.engine, memory, name)

    def save(self, path: PathLike, all_contexts: bool = False, format: str | None = None, **options: Any) -> None:
        """Write the current context, or all of them, atomically. A snapshot always holds all.

        .sw, snapshots and JSON are exact. What another format cannot hold is named on standard error.
        Saving over a .sw file that was loaded changes only what has changed.
        """
        store = self.engine.store
        whole = all_contexts or by_suffix.suffix_of(path, format) == by_suffix.SNAPSHOT
        saved = store.contexts if whole else {store.context.name: store.context}
        left_out = [name for name, context in store.contexts.items() if name not in saved and context.has_knowledge()]
        self.files.save(path, saved, format, **options)
        if left_out:
            self.engine.output.hint(f"saved only '{store.context.name}', and left out {named_contexts(left_out)}")

    def dump(self, exact: bool = False) -> str:
        """The current context as .sw text, with short coefficients unless `exact`."""
        return "\n".join(sw.dump_lines(self.engine.context, exact, spelling="both"))

    def transaction(self) -> AbstractContextManager[None]:
        """Within `with db.transaction():`, an exception that leaves the block takes back all its changes."""
        return evaluating(self.engine)

    def undo(self) -> bool:
        """Take back the last call or transaction that changed a rule. Tell whether there was one."""
        return self.engine.store.undo()

    def operator(self, name: str) -> Callable[[Implementation], Implementation]:
        """Register a Python function, on this database alone, as `name` or `name[parameters]`."""
        return _registering(self.engine, self.engine.builtins.operator(written_name(name), pure=False), name)

    def function(self, name: str) -> Callable[[Implementation], Implementation]:
        """Register a Python function, on this database alone, as `name(arguments)`."""
        return _registering(self.engine, self.engine.builtins.function(written_name(name), pure=False), name)


def _registering(
    engine: Engine, register: Callable[[Any], Any], name: str
) -> Callable[[Implementation], Implementation]:
    def decorate(implementation: Implementation) -> Implementation:
        @functools.wraps(implementation)
        def checked(*arguments: Any, **keywords: Any) -> Sequence:
            try:
                result = implementation(*arguments, **keywords)
            except SemdbError:
                raise
            except Exception as error:
                raise SemdbError(f"{name} failed with {type(error).__name__}: {error}") from error
            return EMPTY if result is None else as_sequence(result)

        register(checked)
        engine.has_python_operators = True
        engine.relink()
        return implementation

    return decorate
