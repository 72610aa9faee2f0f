"""Pygments finds these lexers by their entry points."""

from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text

_TOKEN_TYPES = {
    "ket": String.Symbol,
    "variable": Name.Variable,
    "string": String.Double,
    "arrow": Operator,
    "number": Number,
    "keyword": Keyword,
    "builtin": Name.Builtin,
    "name": Name.Function,
    "comment": Comment.Single,
    "plain": Text,
}


class SwLexer(Lexer):
    """semdb's .sw language."""

    name = "sw"
    aliases = ["sw", "semdb"]  # noqa: RUF012
    filenames = ["*.sw", "*.swc"]  # noqa: RUF012

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        # Pygments imports every installed lexer to guess a language, so the grammar waits until here.
        from semdb.console.highlighting import tokens
        from semdb.language.dialects import dialect_named
        from semdb.operators import BUILTINS

        position = 0
        for kind, token in tokens(text, BUILTINS, dialect=dialect_named(self.name)):
            yield position, _TOKEN_TYPES[kind], token
            position += len(token)


class Sw4Lexer(SwLexer):
    """The .sw3 and .sw4 dialect, in which `--` after a statement may subtract."""

    name = "sw4"
    aliases = ["sw4", "sw3"]  # noqa: RUF012
    filenames = ["*.sw3", "*.sw4"]  # noqa: RUF012
