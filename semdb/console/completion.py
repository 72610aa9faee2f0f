"""Completes commands, operators, kets, variables, contexts and file names."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from semdb.console.entries import code_of
from semdb.console.file_commands import LISTED_SUFFIXES, search_path
from semdb.console.label_search import LabelSearch
from semdb.console.registry import CONSOLE_COMMANDS, Argument, ConsoleCommand
from semdb.console.state import ConsoleState
from semdb.errors import printable
from semdb.language.engine import SUPPORTED_OPS, Engine
from semdb.language.lines import where_in
from semdb.language.mentions import value_labels
from semdb.language.syntax import VARIABLE
from semdb.store.context import CONTEXT
from semdb.store.rules import INVERSE
from semdb.values.labels import unescape

_MOST, _FEW_RULES = 100, 100_000
_NAME = r"[\w\-+!?.:]"
_LAST_NAME = re.compile(rf"(?<!{_NAME})[\d\-+.]*+({_NAME}*)$")
_OPEN_KET = re.compile(rf"(?:(?<!{_NAME})({_NAME}++) *+)?\|([^<|>]*+)$")
_LINK_TARGET = re.compile(rf"(?:^|,|where)\s*+(?:not\s++)?({_NAME}++)[^,=]*+=>\s*+(?:\?\w++\s*+)?\|[^<|>]*+$")
_GOES_ON = re.compile(r"(?:,|\bwhere|=>)$")
_ENCODE = "encode"  # the operator whose subjects are a model's tokens


class StatementCompleter(Completer):
    """For a statement, in the console or a file. It offers what the engine's current context holds."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._searches: dict[str | None, LabelSearch] = {}
        self._value_searches: dict[
            str, tuple[object, LabelSearch]
        ] = {}  # each with the table and version that it is of

    def prepare(self) -> None:
        """Do now, after a load, what would delay the first key."""
        self._search(None).refresh()

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        return islice(_distinct(self._candidates(document, complete_event.completion_requested)), _MOST)

    def _candidates(self, document: Document, requested: bool) -> Iterable[Completion]:
        line = document.current_line_before_cursor.lstrip()
        if ket := _OPEN_KET.search(line):
            return self._kets(document, ket[1], ket[2])
        word = next(_LAST_NAME.finditer(line))[1]
        return self._names(document, line, word) if (word or requested) and _is_code(line) else ()

    def _names(self, document: Document, line: str, word: str) -> Iterable[Completion]:
        before, after = _statement_around(document)
        before = before.removesuffix(word)
        code, names = code_of(before.rpartition("\n")[2]), _variables(f"{before} {after}")
        if word.startswith("?") and names:  # a column is a bare variable, and anywhere else it is a ket
            found = (name for name in names if name.startswith(word))
            return (Completion(name if _in_brackets(line) else f"|{name}>", -len(word)) for name in found)
        if where_in(before) is None:
            keywords = ["where"] * bool(names and re.search(r"(?<!=)>$|[])]$", code))
        else:
            keywords = ["not"] * bool(word and (not code or code.endswith((",", "where"))))
        return chain(_starting(word, keywords), self._operators(word, in_brackets=_in_brackets(line)))

    def _kets(self, document: Document, op: str | None, typed: str) -> Iterator[Completion]:
        """The statement's variables come first, and then the labels that a link's operator gives.

        Next are those with a rule for the operator just before, unless it has too many for that to help.
        """
        before, after = _statement_around(document)
        is_closed = document.current_char == ">"
        table = self._engine.context.tables.get(op) if op else None
        searched = [op, None] if table and len(table.slots) <= _FEW_RULES else [None]
        searched += [_ENCODE] * bool(self._engine.context.owner)
        special = [label for label in ("_self",) if typed and label.startswith(typed)]
        special += [name for name in _variables(f"{before.removesuffix(typed)} {after}") if name.startswith(typed)]
        link = _LINK_TARGET.search(document.current_line_before_cursor) if where_in(before) else None
        given = self._values(link[1], typed) if link else ()
        for label in chain(special, given, chain.from_iterable(self._search(name).find(typed) for name in searched)):
            if label != CONTEXT or typed:
                yield Completion(label if is_closed else f"{label}>", -len(typed), f"|{printable(label):.70}>")

    def _values(self, op: str, typed: str) -> Iterable[str]:
        """The labels that an operator's facts give."""
        table = self._engine.context.tables.get(op.removeprefix(INVERSE))
        if table is None or len(table.slots) > _FEW_RULES:
            return ()
        if op.startswith(INVERSE):
            return self._search(table.name).find(typed)
        if op not in self._value_searches or self._value_searches[op][0] != (table, table.version):
            self._value_searches[op] = (table, table.version), LabelSearch(dict.fromkeys(value_labels(table), 0))
        return self._value_searches[op][1].find(typed)

    def _search(self, op: str | None) -> LabelSearch:
        context = self._engine.context
        slots = context.known if op is None else context.tables[op].slots
        if op == _ENCODE and context.owner:
            slots = context.derived(LabelSearch, [op], lambda: dict.fromkeys(context.labels_with(_ENCODE), 0))
        if op not in self._searches or not self._searches[op].searches(slots):
            self._searches[op] = LabelSearch(slots)
        return self._searches[op]

    def _operators(self, typed: str, in_brackets: bool = False, bare: bool = False) -> Iterator[Completion]:
        context, builtins = self._engine.context, self._engine.builtins.load()
        for op in sorted(op for op in context.operators() if op and op.lower().startswith(typed.lower())):
            yield Completion(op, -len(typed), display_meta=context.tables[op].summary())
        yield from _starting(typed, [SUPPORTED_OPS])
        if in_brackets:
            return
        named = [pair for pair in chain(builtins.operators.items(), builtins.functions.items()) if " " not in pair[0]]
        for name, builtin in sorted((pair for pair in named if pair[0].startswith(typed)), key=lambda pair: pair[0]):
            opening = "" if bare or builtin.accepts(0) else builtin.brackets[0]
            shown = name + builtin.usage[0].removeprefix(builtin.name)
            yield Completion(name + opening, -len(typed), shown, builtin.summary)


class ConsoleCompleter(StatementCompleter):
    """It adds commands and their arguments."""

    def __init__(self, console: ConsoleState) -> None:
        super().__init__(console.engine)
        self._console = console

    def _candidates(self, document: Document, requested: bool) -> Iterable[Completion]:
        found, rest = _command_of(document.current_line_before_cursor.lstrip())
        if found and found.argument != Argument.EXPRESSION and "|" not in rest:
            return self._argument(found, rest.lstrip(), requested)
        return super()._candidates(document, requested)

    def _names(self, document: Document, line: str, word: str) -> Iterable[Completion]:
        found, rest = _command_of(line)
        commands = self._commands(word) if word == line and not document.cursor_position_row else ()
        words = _starting(word, found.words) if found and word == rest else ()
        return chain(words, commands, super()._names(document, line, word))

    def _argument(self, command: ConsoleCommand, typed: str, requested: bool) -> Iterator[Completion]:
        yield from _starting(typed, command.words)
        if command.argument == Argument.CONTEXT:
            yield from _starting(typed, self._engine.store.contexts)
        elif command.argument == Argument.TOPIC and (typed or requested):
            yield from chain(self._commands(typed), self._operators(typed, bare=True))
        elif command.argument == Argument.TOKENS and _ENCODE in self._engine.context.tables:
            word = typed.rpartition(" ")[2]
            labels = self._search(_ENCODE).find(word) if word or requested else ()
            yield from (Completion(unescape(label), -len(word)) for label in labels)
        elif command.argument in (Argument.FILE, Argument.FOLDER):
            yield from self._paths(command, typed.removeprefix("all ") if "all" in command.words else typed)

    def _paths(self, command: ConsoleCommand, typed: str) -> Iterator[Completion]:
        parent, start = os.path.split(typed.lstrip("\"'"))
        looks_around = command.argument == Argument.FILE and command is not CONSOLE_COMMANDS["save"]
        for folder, where in search_path(self._console)[: None if looks_around else 1]:
            with suppress(OSError, ValueError), os.scandir(folder / os.path.expanduser(parent)) as listed:  # noqa: PTH111
                hidden = (".", "__") if not start else ()
                entries = [
                    entry for entry in listed if entry.name.startswith(start) and not entry.name.startswith(hidden)
                ]
                for entry in sorted(
                    entries, key=lambda entry: (Path(entry.name).suffix not in LISTED_SUFFIXES, entry.name)
                ):
                    if entry.is_dir() or command.argument == Argument.FILE:
                        name = entry.name + os.sep * entry.is_dir()
                        yield Completion(name, -len(start), display_meta="" if where == "." else where)

    def _commands(self, typed: str) -> Iterator[Completion]:
        for name, found in sorted(CONSOLE_COMMANDS.items()):
            if name.startswith(typed) and len(name) > 1:
                yield Completion(name, -len(typed), display_meta=found.summary)


def _command_of(line: str) -> tuple[ConsoleCommand | None, str]:
    name, space, rest = line.partition(" ")
    return CONSOLE_COMMANDS.get(name) if space else None, rest


def _statement_around(document: Document) -> tuple[str, str]:
    """The statement's text before the cursor, and after it. A query goes on after an arrow, `where` or a comma."""
    lines, row = document.lines, document.cursor_position_row
    first = last = row
    while first and (_GOES_ON.search(code_of(lines[first - 1])) or lines[first - 1].lstrip().startswith("--")):
        first -= 1
    while last + 1 < len(lines) and _GOES_ON.search(code_of(lines[last])):
        last += 1
    before, after = document.current_line_before_cursor, document.current_line_after_cursor
    return "\n".join([*lines[first:row], before]), "\n".join([after, *lines[row + 1 : last + 1]])


def _variables(statement: str) -> list[str]:
    return list(dict.fromkeys(re.findall(rf"(?<=[|\[,\s]){VARIABLE.pattern}", statement)))


def _is_code(line: str) -> bool:
    """Is the end of this line outside comments and strings?"""
    code = code_of(f"{line}@")
    return code.endswith("@") and code.count('"') % 2 == 0


def _in_brackets(line: str) -> bool:
    code = code_of(line)
    return code.count("[") > code.count("]")


def _starting(typed: str, words: Iterable[str]) -> Iterator[Completion]:
    return (Completion(word, -len(typed)) for word in words if word.lower().startswith(typed.lower()))


def _distinct(completions: Iterable[Completion]) -> Iterator[Completion]:
    seen = set()
    for completion in completions:
        if completion.text not in seen:
            seen.add(completion.text)
            yield completion
