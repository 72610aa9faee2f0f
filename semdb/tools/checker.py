"""Finds the faults in .sw files without running them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import semdb.console.session  # noqa: F401 (it registers the commands)
from semdb.caching import cached_property
from semdb.console.hints import no_rules_hint
from semdb.console.registry import Argument, find_command
from semdb.database import Database
from semdb.errors import SemdbError, printable, quoted
from semdb.files import STANDARD_INPUT, PathLike, locate, read_text, shown_name, suffix_of_name
from semdb.formats import by_suffix, sw
from semdb.language.dialects import DIALECTS, SW, SW4, Dialect
from semdb.language.dispatch import is_operator_call, unknown_function, unknown_operator
from semdb.language.engine import Engine
from semdb.language.errors import FAULTS, Line, Place
from semdb.language.parser import terminal
from semdb.language.query_hints import misused_word
from semdb.language.registry import Registry
from semdb.language.statements import learn_clause
from semdb.language.syntax import QueryRule
from semdb.operators import BUILTINS
from semdb.store.rules import INVERSE, Named
from semdb.tools.outline import ContextName, Outline, outline_of_store, outline_of_text
from semdb.tools.references import Use
from semdb.tools.slips import SlipKind
from semdb.values import EMPTY
from semdb.values.labels import KET

FaultKind = (
    Literal["unreadable", "syntax", "unknown-operator", "parameters", "no-rules", "command", "cut-short"]
    | Literal["query", "variable", "combine"]
    | SlipKind
)
_COMPARISONS = 500_000  # of names, in search of what was meant; difflib makes this many in about a second


class Diagnostic(NamedTuple):
    """One fault. Lines and columns count from 1, in characters, and `end_column` is the first after it."""

    file: str
    line: int
    column: int
    end_column: int
    kind: FaultKind
    message: str

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}:{self.column}: {self.message}")


def check(*paths: PathLike, database: Database | None = None) -> list[Diagnostic]:
    """Every syntax error, unknown operator, name with no rules and slip in these files, in order. Nothing is run.

    A folder stands for the .sw files in and below it.
    The files may use each other's rules, and the rules and Python operators of a `database`.
    """
    builtins = database.engine.builtins if database else BUILTINS.copy()
    outlines = [outline_of_store(database.engine.store, "")] if database else []
    unreadable = []
    for name in dict.fromkeys(name for path in paths for name in _files_at(str(path))):
        try:
            outlines.append(_outline_of_file(locate(name), name, builtins))
        except SemdbError as error:
            unreadable.append(_unreadable(name, str(error)))
    checker = FileChecker(outlines, builtins)
    return unreadable + [diagnostic for outline in outlines for diagnostic in checker.diagnostics(outline)]


def dialect_of(path: PathLike) -> Dialect | None:
    """None for a file of data."""
    dialects = {by_suffix.FORMATS[by_suffix.SW]: SW, by_suffix.FORMATS[by_suffix.SW4]: SW4}
    return dialects.get(by_suffix.format_of(path))


def _unreadable(file: str, message: str) -> Diagnostic:
    """A reader's message may begin with the place."""
    if place := re.match(rf"{re.escape(file)}:(\d+)(?::(\d+))?: ", message):
        line, column = int(place[1]), int(place[2] or 1)
        return Diagnostic(file, line, column, column, "unreadable", message[place.end() :])
    return Diagnostic(file, 1, 1, 1, "unreadable", message)


def _files_at(path: str) -> list[str]:
    """The .sw files in a folder and below it, or else the path itself."""
    inside = Path(path).rglob("*") if path and path != STANDARD_INPUT and os.path.isdir(path) else ()  # noqa: PTH112
    return sorted(str(file) for file in inside if suffix_of_name(file)[1:] in DIALECTS and file.is_file()) or [path]


def _outline_of_file(path: PathLike, name: str, builtins: Registry) -> Outline:
    if path != STANDARD_INPUT and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on long names)
        raise SemdbError("this folder holds no .sw file")
    if dialect := dialect_of(path):
        outline = outline_of_text(read_text(path), "<stdin>" if path == STANDARD_INPUT else name, dialect, builtins)
        if outline.syntax_errors and "\0" in outline.text:
            raise SemdbError(f"{shown_name(path)} is not text")
        return outline
    data = Database()
    data.load(path)
    return outline_of_store(data.engine.store, name)


class FileChecker:
    """Judges files that are used together. Its `engine` has the head of each of their rules, with no value."""

    def __init__(self, outlines: Iterable[Outline], builtins: Registry) -> None:
        self._outlines = list(outlines)
        self.engine = Engine(builtins, None)
        self._homes: defaultdict[str, set[tuple[Outline, ContextName]]] = defaultdict(set)
        self._presumed = {pattern for outline in self._outlines for pattern in outline.presumed}
        self._patterns = {pattern for pattern in self._presumed if pattern.endswith("*")}
        self._prefixes = tuple(pattern[:-1] for pattern in self._patterns - {"*"})
        self._knows_contexts = not any(outline.has_computed_context for outline in self._outlines)
        self._comparisons_left = _COMPARISONS
        for outline in self._outlines:
            self._declare(outline)

    def _declare(self, outline: Outline) -> None:
        context, origin = self.engine.context, Named(outline.file)
        for heads in outline.heads:
            context.learn_many(heads.ops, heads.labels, [EMPTY] * len(heads.ops), origin)
            for op in set(heads.ops):
                self._homes[op].add((outline, heads.context))
        for name, definition in outline.functions:
            context.learn_function(definition.op, definition.arguments, EMPTY, origin)
            self._homes[definition.op].add((outline, name))
        for name, (node, line, _, _) in outline.queries:
            if isinstance(node, QueryRule) and node.arrow == "#=>":
                self._homes[node.op].add((outline, name))
                with suppress(SemdbError):  # `query_faults` names these
                    learn_clause(self.engine, node, line)

    @cached_property
    def _query_faults(self) -> Mapping[Outline, Iterable[tuple[FaultKind, str, Place]]]:
        if not any(outline.queries for outline in self._outlines):
            return {}
        from semdb.tools.query_checks import query_faults  # it loads the engine of queries

        return query_faults(self._outlines, self.engine.builtins, self._is_presumed)

    def diagnostics(self, outline: Outline) -> list[Diagnostic]:
        found = [self._placed("syntax", error.cause, error.place) for error in outline.syntax_errors]
        for (use, context), places in outline.uses.items():
            if fault := self._fault(use, outline, context):
                found += [self._placed(*fault, place()) for place in places]
        faulty = {diagnostic.line for diagnostic in found if diagnostic.kind == "syntax"}
        slips = [self._placed(*slip[:3]) for slip in outline.slips if all(map(self._is_operator, slip.needs))]
        found += [slip for slip in slips if slip.line not in faulty]
        found += [self._placed(*fault) for fault in self._query_faults.get(outline, ())]
        if sw.is_cut_short(outline.text):
            text = outline.text.removesuffix("\n")
            last = Line(outline.file, text.count("\n") + 1, text.rpartition("\n")[2])
            found.append(self._placed("cut-short", sw.CUT_SHORT, Place(last, 0, len(last.text))))
        lost = {slip.line for slip in slips if slip.kind == "no-where"}
        return sorted({x for x in found if x.kind != "no-rules" or x.line not in lost})

    def _is_operator(self, name: str) -> bool:
        builtins, plain = self.engine.builtins, name.removeprefix(INVERSE)
        return (
            plain in self._homes or name in builtins.operators or name in builtins.functions or self._is_presumed(plain)
        )

    def _placed(self, kind: FaultKind, message: str, place: Place) -> Diagnostic:
        if name := self._command_in(place.line.text.lstrip()):
            advice = "; name both files to semdb instead" * (name == "load")
            kind, message = "command", f"'{name}' is a command of the console, which a file cannot give{advice}"
            place = Place(place.line, at := place.line.text.index(name), at + len(name))
        elif kind == "no-rules":
            message = misused_word(place.text, place.line.text) or message
        line, start, end = place.within_one_line()
        return Diagnostic(line.file, line.number, start + 1, max(end, start + 1) + 1, kind, printable(message))

    def _command_in(self, text: str) -> str | None:
        """The name of the console command that a faulty line gives. `h |a` is more likely a query than `help`."""
        name, found = text.partition(" ")[0], find_command(text, self.engine.context)
        if not (name and found) or name in self._homes or self.engine.builtins.plain(name):
            return None
        return name if "|" not in text or found[0].argument == Argument.EXPRESSION else None

    def _fault(self, use: Use, outline: Outline, context: ContextName) -> tuple[FaultKind, str] | None:
        """It follows `language/dispatch.py`, which decides the same as a statement runs."""
        builtins, name = self.engine.builtins, use.name
        if use.brackets == "[]":
            return self._bracket_fault(use)
        if not name or self._is_presumed(name):
            return None
        if use.brackets == "()":
            function = builtins.find(builtins.functions, name, use.dialect)
            table = self.engine.context.tables.get(name)
            if function and function.accepts(use.arguments):
                return None
            if table and use.arguments in table.functions:
                return self._context_fault(name, outline, context)
            if use.arguments != 1 or not is_operator_call(table, function):
                kind: FaultKind = "parameters" if function or table else "unknown-operator"
                if not self._may_search():
                    return kind, f"there is no function '{name}' of {use.arguments} arguments"
                return kind, str(unknown_function(self.engine, name, use.arguments))
        if builtins.plain(name, use.dialect):
            return None
        while name not in self._homes and name.startswith(INVERSE):
            name = name.removeprefix(INVERSE)
        if name in self._homes:
            return self._context_fault(name, outline, context)
        if self._is_presumed(name):
            return None
        if not self._may_search():
            return "no-rules", f"'{name}' has no rules"
        return "no-rules", no_rules_hint(self.engine, name, [*self._homes, *self._presumed - self._patterns])

    def _bracket_fault(self, use: Use) -> tuple[FaultKind, str] | None:
        builtins = self.engine.builtins
        if (operator := builtins.find(builtins.operators, use.name, use.dialect)) is None:
            plain = f"unknown operator '{use.name}'"
            return "unknown-operator", str(unknown_operator(self.engine, use.name)) if self._may_search() else plain
        try:
            operator.bind(self.engine, use.parameters, use.dialect)
        except FAULTS as error:
            return "parameters", str(error)
        return None

    def _context_fault(self, name: str, outline: Outline, context: ContextName) -> tuple[FaultKind, str] | None:
        """Files may be loaded in any order, so what one does before it chooses a context may meet any of another's."""
        homes = self._homes[name]
        if (outline, context) in homes or not self._knows_contexts:
            return None
        if any(home == context or (other is not outline and None in (home, context)) for other, home in homes):
            return None
        named = min((home for _, home in homes if home), default=None)
        where = f"in {quoted(named)}" if named else "before the file chooses one"
        return "no-rules", f"'{name}' has no rules in this context, only {where}"

    def _is_presumed(self, name: str) -> bool:
        return name in self._presumed or name.startswith(self._prefixes) or name in self._spelled_in_kets

    @cached_property
    def _spelled_in_kets(self) -> set[str]:
        """The names that could become operators, where a program takes these from its data."""
        if "*" not in self._presumed:
            return set()
        labels = " ".join({ket for outline in self._outlines for ket in re.findall(KET, outline.text)})
        return {*terminal("NAME").findall(labels), *re.findall(r"#([\w-]+)_[0-9]+#", labels)}

    def _may_search(self) -> bool:
        """A file of thousands of unknown names gets suggestions only for the first."""
        self._comparisons_left -= len(self._homes) + len(self._presumed) + len(self.engine.builtins.operators)
        return self._comparisons_left > 0
