"""A language server for .sw files: diagnostics, completion, hover and definitions. Open files count together."""

import asyncio
import re
import sys
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from semdb.console.completion import StatementCompleter
from semdb.console.help_commands import QUERIES, builtin_articles
from semdb.console.highlighting import tokens
from semdb.errors import SemdbError
from semdb.language.dialects import SW, Dialect
from semdb.language.errors import Line
from semdb.language.parser import with_line_feeds
from semdb.operators import BUILTINS
from semdb.store.rules import INVERSE
from semdb.tools.checker import Diagnostic, FileChecker, dialect_of
from semdb.tools.outline import Outline, outline_of_text

try:
    from lsprotocol import types
    from pygls.lsp.server import LanguageServer
    from pygls.workspace import ServerTextPosition, TextDocument
except ImportError as missing:
    raise SemdbError("the language server needs pygls: pip install 'pygls>=3'") from missing

_PAUSE = 0.2  # seconds without a change before a file is checked, so that typing in a large one is not held up
_RULES_SHOWN, _CHARACTERS_SHOWN = 3, 600  # in a hover
_WARNINGS = ("no-rules", "subtraction", "cut-body", "replaced", "cut-short", "no-where", "variable")
_MOST_DIAGNOSTICS = _MOST_PLACES = 1000  # of one file; editors slow down on more
_AROUND = 64  # lines on each side of the cursor, among which its statement is looked for


class SwServer(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls applies partial changes by `splitlines`, which also breaks at U+2028 inside a label.
        super().__init__("semdb", version("semdb"), text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self._builtins = BUILTINS.copy()
        self._outlines: dict[str, Outline] = {}  # by URI, as they were last checked
        self._changed: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._declare()

    def changed(self, uri: str, pause: float) -> None:
        """A document was opened or edited."""
        self._changed.add(uri)
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(pause, self._check)

    def closed(self, uri: str) -> None:
        self._changed.discard(uri)
        self._outlines.pop(uri, None)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._check()

    def _check(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self._changed:
            document = self.workspace.get_text_document(uri := self._changed.pop())
            name = Path(document.path).name
            self._outlines[uri] = outline_of_text(_text(document), name, _dialect(document), self._builtins)
        self._declare()
        for uri, outline in self._outlines.items():
            lines, found = outline.text.split("\n"), self._checker.diagnostics(outline)[:_MOST_DIAGNOSTICS]
            document = self.workspace.get_text_document(uri)
            diagnostics = [self._diagnostic(each, lines) for each in found]
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, document.version))

    def _declare(self) -> None:
        self._checker = FileChecker(self._outlines.values(), self._builtins)
        self._completer = StatementCompleter(self._checker.engine)

    def _diagnostic(self, found: Diagnostic, lines: list[str]) -> types.Diagnostic:
        """A name with no rules is a warning, as a file that is not open may give it some. So is any slip that runs."""
        severity = types.DiagnosticSeverity.Warning if found.kind in _WARNINGS else types.DiagnosticSeverity.Error
        where = self._range(lines, found.line - 1, found.column - 1, found.end_column - 1)
        return types.Diagnostic(where, found.message, severity, code=found.kind, source="semdb")

    def completions(self, uri: str, position: types.Position) -> types.CompletionList:
        """From the rules as last checked, so that it is quick on a large file."""
        if uri not in self._outlines:
            self._check()
        lines, row, column = self._cursor(uri, position)
        event, document = CompleteEvent(completion_requested=True), Document(*_near(lines, row, column))
        items = [
            types.CompletionItem(
                found.display_text,
                detail=found.display_meta_text or None,
                sort_text=f"{rank:03}",
                # Editors filter by the replaced text, and would drop `person: Ann` as an answer to `an`.
                filter_text=lines[row][column + found.start_position : column] + found.text,
                text_edit=types.TextEdit(self._range(lines, row, column + found.start_position, column), found.text),
            )
            for rank, found in enumerate(self._completer.get_completions(document, event))
        ]
        return types.CompletionList(is_incomplete=True, items=items)

    def hover(self, uri: str, position: types.Position) -> types.Hover | None:
        """A name's first rules as they are written, and the help of the built-ins that have it."""
        if not (found := self._name_at(uri, position)):
            return None
        kind, name, place = found
        articles = [*self._rules(name), *builtin_articles(self._builtins, name)]
        if kind == "keyword" and name in ("where", "not"):
            articles = [QUERIES]
        text = types.MarkupContent(types.MarkupKind.Markdown, _fenced("\n\n".join(articles)))
        return types.Hover(text, place) if articles else None

    def definitions(self, uri: str, position: types.Position) -> list[types.Location]:
        """The first statements of the open files that give a name its clauses and rules."""
        if not (found := self._name_at(uri, position)):
            return []
        places = (
            types.Location(home, self._start_of(line))
            for home, outline in self._outlines.items()
            for line in outline.definitions(found[1].removeprefix(INVERSE))
        )
        return list(islice(places, _MOST_PLACES))

    def symbols(self, uri: str) -> list[types.DocumentSymbol]:
        """Each operator that a file defines, at its first statement."""
        if self._changed:
            self._check()
        outline, symbols = self._outlines[uri], []
        derived = dict.fromkeys(clause.op for clause, _ in outline.clauses())
        functions = dict.fromkeys(function.op for _, function in outline.functions)
        ops = derived | functions | dict.fromkeys(op for heads in outline.heads for op in heads.ops)
        for op in islice(filter(None, ops), _MOST_PLACES):
            if first := min(outline.definitions(op), default=None):
                kind = types.SymbolKind.Function if op in derived or op in functions else types.SymbolKind.Property
                symbols.append(types.DocumentSymbol(op, kind, place := self._start_of(first), place))
        return sorted(symbols, key=lambda symbol: symbol.range.start.line)

    def _name_at(self, uri: str, position: types.Position) -> tuple[str, str, types.Range] | None:
        """The kind, text and place of the name under the cursor."""
        if self._changed:
            self._check()
        lines, row, column = self._cursor(uri, position)
        text, cursor = _near(lines, row, column)
        start = column - cursor
        for kind, name in tokens(text, self._builtins, dialect=_dialect(self.workspace.get_text_document(uri))):
            if start <= column < start + len(name) and kind in ("name", "builtin", "keyword"):
                return kind, name, self._range(lines, row, start, start + len(name))
            start += len(name)
        return None

    def _start_of(self, statement: Line) -> types.Range:
        """A statement's first line."""
        length = self.workspace.position_codec.client_num_units(statement.text.partition("\n")[0])
        return types.Range(types.Position(statement.number - 1, 0), types.Position(statement.number - 1, length))

    def _rules(self, name: str) -> Iterator[str]:
        if table := self._checker.engine.context.tables.get(name):
            yield f"{name} is a learned operator with {table.summary()}."
        written = (line for outline in self._outlines.values() for line in outline.definitions(name))
        for file, number, text in islice(written, _RULES_SHOWN):
            yield f"-- {file}:{number}\n{text[:_CHARACTERS_SHOWN]}{'...' * (len(text) > _CHARACTERS_SHOWN)}"

    def _cursor(self, uri: str, position: types.Position) -> tuple[list[str], int, int]:
        """The document's lines, and the position in characters. An editor counts in UTF-16 unless it says otherwise."""
        lines = _text(self.workspace.get_text_document(uri)).split("\n")
        row = min(position.line, len(lines) - 1)
        codec = self.workspace.position_codec
        within = types.Position(row, min(position.character, codec.client_num_units(lines[row])))
        return lines, row, codec.position_from_client_units(lines, within).character

    def _range(self, lines: list[str], row: int, start: int, end: int) -> types.Range:
        codec = self.workspace.position_codec
        return types.Range(*(codec.position_to_client_units(lines, ServerTextPosition(row, x)) for x in (start, end)))


def _near(lines: list[str], row: int, column: int) -> tuple[str, int]:
    """The lines around the cursor, and its place in them."""
    above = lines[max(row - _AROUND, 0) : row]
    return "\n".join([*above, *lines[row : row + _AROUND]]), sum(len(line) + 1 for line in above) + column


def _dialect(document: TextDocument) -> Dialect:
    try:
        return dialect_of(document.path) or SW
    except SemdbError:  # the suffix of a format that semdb does not read, but the editor says that it is .sw
        return SW


def _text(document: TextDocument) -> str:
    return with_line_feeds(document.source, _dialect(document))


def _fenced(text: str) -> str:
    """As a block of code that no label can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def serve() -> None:
    """Speak the protocol on standard input and output, until the editor leaves."""
    server = SwServer()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.changed(params.text_document.uri, 0)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def edited(params: types.DidChangeTextDocumentParams) -> None:
        server.changed(params.text_document.uri, _PAUSE)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.closed(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["|", "["]))
    def complete(params: types.CompletionParams) -> types.CompletionList:
        return server.completions(params.text_document.uri, params.position)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        return server.hover(params.text_document.uri, params.position)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> list[types.Location]:
        return server.definitions(params.text_document.uri, params.position)

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
        return server.symbols(params.text_document.uri)

    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes what it is given
        server.start_io(stdout=output)
