"""Colours what is being typed. A name that means nothing yet stays plain, so a typo shows before Enter."""

from collections.abc import Callable, Iterator

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from semdb.console.highlighting import tokens
from semdb.console.registry import Argument, find_command
from semdb.language.engine import Engine

_COLOURS = {
    "prompt": "bold",
    "command": "bold ansiblue",
    "keyword": "bold ansiblue",
    "ket": "ansigreen",
    "variable": "bold ansigreen",
    "builtin": "ansicyan",
    "learned": "bold",
    "arrow": "ansimagenta",
    "number": "ansiyellow",
    "string": "ansiyellow",
    "comment": "ansibrightblack",
}
STYLE = Style.from_dict(_COLOURS)


class ConsoleLexer(Lexer):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        styled = [(f"class:{kind}" if kind in _COLOURS else "", text) for kind, text in self._tokens(document.text)]
        return list(split_lines(styled)).__getitem__

    def _tokens(self, text: str) -> Iterator[tuple[str, str]]:
        first, context = text.partition("\n")[0], self._engine.context
        if found := find_command(first, context):
            name_end = len(first) - len(first.lstrip()) + len(first.split()[0])
            end = name_end if found[0].argument == Argument.EXPRESSION else len(first)
            yield from [("command", text[:name_end]), ("plain", text[name_end:end])]
            text = text[end:]
        yield from tokens(text, self._engine.builtins, set(context.operators()))
