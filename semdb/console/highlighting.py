"""Colours what is being typed. A name that means nothing yet stays plain, so a slip shows before Enter."""

import re
from collections.abc import Callable, Iterator

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from semdb.console.registry import Argument, find_command
from semdb.language.dialects import SW
from semdb.language.engine import Engine
from semdb.language.lines import Scan
from semdb.language.parser import terminal

STYLE = Style.from_dict(
    {
        "prompt": "bold",
        "command": "bold ansiblue",
        "ket": "ansigreen",
        "builtin": "ansicyan",
        "learned": "bold",
        "arrow": "ansimagenta",
        "number": "ansiyellow",
        "string": "ansiyellow",
        "comment": "ansibrightblack",
    }
)
_KINDS = {
    "KET": "ket",
    "STRING": "string",
    "VALUE_ARROW": "arrow",
    "STORED_ARROW": "arrow",
    "INFIX": "arrow",
    "NUMBER": "number",
    "NAME": "name",
}
_KEYWORDS = ("if", "else:", "end:", "for", "sfor", "while", "local")


class ConsoleLexer(Lexer):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._tokens = re.compile("|".join([*(f"(?P<{name}>{terminal(name).pattern})" for name in _KINDS), r"\s+|."]))

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: list(self._coloured(document.lines[number]))

    def _coloured(self, line: str) -> Iterator[tuple[str, str]]:
        if found := find_command(line, self._engine.context):
            name = line[: len(line) - len(line.lstrip()) + len(line.split()[0])]
            yield "class:command", name
            line = line[len(name) :]
            if found[0].argument != Argument.EXPRESSION:
                yield "", line
                return
        learned, code = self._engine.context.operators(), Scan(line, SW).code
        for token in self._tokens.finditer(code):
            kind = _KINDS.get(token.lastgroup or "")
            if kind == "name":
                kind = (
                    "command"
                    if token[0] in _KEYWORDS
                    else "learned"
                    if token[0] in learned
                    else "builtin"
                    if self._is_builtin(token[0])
                    else None
                )
            yield f"class:{kind}" if kind else "", token[0]
        if comment := line[len(code) :]:
            yield "class:comment", comment

    def _is_builtin(self, name: str) -> bool:
        return name in self._engine.builtins.load(name).operators or name in self._engine.builtins.functions
