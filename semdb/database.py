"""`Database`: the facade that scripts, the console and the CLI all use."""

import copy
import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.files import PathLike, is_frame, locate
from semdb.formats import by_suffix, sw
from semdb.formats.saving import Files, Merging, named_contexts
from semdb.language.dialects import dialect_named
from semdb.language.engine import Engine
from semdb.language.given import Values, giving
from semdb.language.output import TableCollector
from semdb.language.registry import Implementation
from semdb.language.runner import evaluating, run_text, tentatively
from semdb.language.writing import written_name
from semdb.operators import BUILTINS
from semdb.packages import fit_models
from semdb.turns import Turns, taking_turns
from semdb.values import EMPTY, Sequence, Table, Value, as_sequence
from semdb.values.table import value_table

if TYPE_CHECKING:
    from semdb.htm import MemoryRules, Part, TemporalMemory
    from semdb.learning.rules import LearnedRules


@taking_turns(lambda database: database.turns)
class Database:
    """Contexts of rules, and an engine to ask them. Each call changes all that it should, or nothing.

    Threads may share it: their calls and transactions take turns.
    """

    def __init__(self, seed: int | None = None) -> None:
        self.engine = Engine(BUILTINS.copy(), seed)
        self.directory = Path("sw-examples")  # where `load` looks second
        self.files = Files(self.engine)
        self.turns = Turns()

    @property
    def budget(self) -> int:
        """The steps of work that one statement may take."""
        return self.engine.budget

    @budget.setter
    def budget(self, steps: float) -> None:
        if isinstance(steps, bool) or not isinstance(steps, int | float) or not steps >= 1:
            raise SemdbError(f"the budget is a number of steps, 1 or more, not {steps!r}")
        self.engine.budget = int(min(steps, 2**60))

    @property
    def timeout(self) -> float:
        """The seconds that a call waits while another thread's transaction or Python operator makes no call."""
        return self.turns.timeout

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds >= 0:
            raise SemdbError(f"the timeout is a number of seconds, 0 or more, not {seconds!r}")
        self.turns.timeout = seconds

    def run(self, text: str, name: str = "<input>", dialect: str = "sw", values: Values | None = None) -> Sequence:
        """Run one or many statements, and give the last one's value. Errors call the text `name`.

        `dialect="sw4"` reads it as a .sw3 or .sw4 file is read. `values={"who": "Ann"}` gives the variable `|?who>` of
        a query its label; with a list or a set, the variable is one of those labels.
        """
        if not isinstance(text, str):
            raise SemdbError(f"run takes statements as text, not {text!r}; load takes a file")
        with giving(self.engine, text, values):
            value = run_text(self.engine, text, name, dialect_named(dialect), typed="\n" not in text.strip()) or EMPTY
        _make_labels([value])
        return value

    def table(self, text: str, values: Values | None = None) -> Table:
        """Run statements, and give the last table instead of printing it. If there is none, give the value's kets."""
        usual = self.engine.output
        self.engine.output = collector = TableCollector(usual)
        try:
            value = self.run(text, values=values)
        finally:
            self.engine.output = usual
        table = collector.tables[-1].shown() if collector.tables else value_table(value)
        _make_labels(cell for row in table.sources or () for cell in row if isinstance(cell, Sequence))
        return table

    def plan(self, text: str, values: Values | None = None) -> Table:
        """Run a query, and give the order in which its conditions ran, with the rows of each. No rule is changed."""
        from semdb.language.query.plan_table import logging_plans

        with tentatively(self.engine), logging_plans(self.engine) as plans:
            self.table(text, values)
        return plans.table()

    def load(self, path: PathLike, format: str | None = None, merge: Merging = True, **options: Any) -> None:
        """Add a file's rules. It is looked for as given, in `directory`, then among the bundled examples.
        A data frame is read as a table is.

        The suffix gives the format, unless `format` does. `options`, such as `key="name"`, are in docs/files.md.

        A .sw file, snapshot or semdb's JSON that has changed since it was last loaded or saved here is merged with the
        changes made here, unless `merge` is False. A rule that both changed is an error, or goes to "mine" or "theirs".
        """
        if is_frame(path):
            with evaluating(self.engine):
                by_suffix.read(self.engine, path, "the data frame", "csv", **options)
            return
        by_suffix.suffix_of(path, format)
        self.files.load(locate(path, self.directory, note=self.engine.output.hint), str(path), format, merge, **options)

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

        with evaluating(self.engine):
            return memory_rules.learn_memory(self.engine, memory, name)

    def memory_rules(self, name: str) -> "MemoryRules":
        """What the current context's memory of this name has learned, as rules in words."""
        from semdb.htm.memory_inputs import reader_of

        return reader_of(self.engine.context, name).rules()

    def learn_rules(
        self, about: str, top: int | None = None, without: str | Iterable[str] = (), seed: int = 0
    ) -> "LearnedRules":
        """Learn clauses that predict the operator `about` from the other facts. Then `likely-ABOUT |subject>` answers.

        They replace any that were learned for it before. There are at most `top`, and none uses one of `without`.
        """
        from semdb.learning.learner import Learner

        with evaluating(self.engine):
            unwanted = [without] if isinstance(without, str) else list(without)
            rules = Learner(self.engine, top, unwanted, seed).learn(about)
            rules.install(self.engine)
        return rules

    def save(self, path: PathLike, all_contexts: bool = False, format: str | None = None, **options: Any) -> None:
        """Write the current context, or all of them, atomically. A snapshot always holds all.

        .sw, snapshots and JSON are exact. What another format cannot hold is named on standard error.
        Saving over a .sw file that was loaded changes only what has changed.
        """
        store = self.engine.store
        whole = all_contexts or by_suffix.suffix_of(path, format) == by_suffix.SNAPSHOT
        saved = store.contexts if whole else {store.context.name: store.context}
        left_out = [name for name, context in store.contexts.items() if name not in saved and context.has_knowledge()]
        fit_models(saved.values())
        self.files.save(path, saved, format, **options)
        if left_out:
            self.engine.output.hint(f"saved only '{store.context.name}', and left out {named_contexts(left_out)}")

    def dump(self, exact: bool = False) -> str:
        """The current context as .sw text, with short coefficients unless `exact`."""
        return "\n".join(sw.dump_lines(self.engine.context, exact, spelling="both"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Within `with db.transaction():`, an exception that leaves the block takes back all its changes.

        Other threads wait until it ends.
        """
        with self.turns.taken(), evaluating(self.engine), self.turns.taken(users_code=True):
            yield

    def undo(self) -> bool:
        """Take back the last call or transaction that changed a rule. Tell whether there was one."""
        return self.engine.store.undo()

    def operator(self, name: str) -> Callable[[Implementation], Implementation]:
        """Register a Python function, on this database alone, as `name` or `name[parameters]`."""
        return _registering(self, self.engine.builtins.operator(written_name(name), pure=False), name)

    def function(self, name: str) -> Callable[[Implementation], Implementation]:
        """Register a Python function, on this database alone, as `name(arguments)`."""
        return _registering(self, self.engine.builtins.function(written_name(name), pure=False), name)


def _make_labels(values: Iterable[Sequence]) -> None:
    """A large value makes its labels when it is first read, from the database's own. That must be in the same turn."""
    for value in values:
        for element in value.elements:
            element.keys()


def _registering(
    database: Database, register: Callable[[Any], Any], name: str
) -> Callable[[Implementation], Implementation]:
    def decorate(implementation: Implementation) -> Implementation:
        @functools.wraps(implementation)
        def checked(*arguments: Any, **keywords: Any) -> Sequence:
            try:
                result = database.turns.call_back(implementation, *arguments, **keywords)
            except SemdbError:
                raise
            except Exception as error:
                raise SemdbError(f"{name} failed with {type(error).__name__}: {error}") from error
            return EMPTY if result is None else as_sequence(result)

        with database.turns.taken():
            register(checked)
            database.engine.has_python_operators = True
            database.engine.relink()
        return implementation

    return decorate
