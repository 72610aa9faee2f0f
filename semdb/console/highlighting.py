"""Splits .sw text into tokens by the grammar's terminals, for the console, Pygments and the language server."""

import re
from collections.abc import Container, Iterator
from functools import cache
from typing import Literal

from semdb.language.dialects import SW, Dialect
from semdb.language.lines import EXIT, LineReader
from semdb.language.parser import BLOCK_HEAD, BODY_INDENTS, terminal
from semdb.language.registry import Registry

TokenKind = Literal["ket", "string", "arrow", "number", "keyword", "learned", "builtin", "name", "comment", "plain"]
_KINDS: dict[str, TokenKind] = {
    "KET": "ket",
    "STRING": "string",
    "VALUE_ARROW": "arrow",
    "STORED_ARROW": "arrow",
    "INFIX": "arrow",
    "NUMBER": "number",
    "NAME": "name",
}
_KEYWORDS = ("if", "else:", "end:", "for", "sfor", "while", "local")


@cache
def _token_pattern() -> re.Pattern[str]:
    return re.compile("|".join([*(f"(?P<{name}>{terminal(name).pattern})" for name in _KINDS), r"\s+|."]))


def tokens(
    text: str, builtins: Registry, learned: Container[str] = (), dialect: Dialect = SW
) -> Iterator[tuple[TokenKind, str]]:
    """Together they are the whole text, however faulty. A "name" is one that is neither learned nor built in."""
    lines, of_body = LineReader(f"{text}\n", "", 1), dialect
    while lines:
        start, first = lines.position, lines.take()
        if dialect.trailing_comments and EXIT.match(first.text):
            yield "keyword", first.text
            yield "comment", text[start + len(first.text) :]
            return
        is_indented = first.text.startswith(BODY_INDENTS)
        line, scan = lines.whole(first, of_body if is_indented else dialect)
        if scan.code.strip() and not is_indented:
            of_body = scan.dialect
        yield from _code_tokens(scan.code, builtins, learned)
        if comment := line.text[len(scan.code) :]:
            yield "comment", comment
        if lines:
            yield "plain", "\n"


def _code_tokens(code: str, builtins: Registry, learned: Container[str]) -> Iterator[tuple[TokenKind, str]]:
    keywords = (*_KEYWORDS, "in") if BLOCK_HEAD.fullmatch(code) else _KEYWORDS
    for token in _token_pattern().finditer(code):
        kind, text = _KINDS.get(token.lastgroup or "", "plain"), token[0]
        if kind == "name" and text in keywords:
            kind = "keyword"
        elif kind == "name" and text in learned:
            kind = "learned"
        elif kind == "name" and builtins.has(text):
            kind = "builtin"
        yield kind, text
