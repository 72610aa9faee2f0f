"""A model's variants as the text of rules: briefly as lines, or at length as the nodes of its SDR machine."""

from collections.abc import Iterator
from itertools import pairwise

from semdb.sequences.data.log import Log
from semdb.sequences.settings import COUNT, LINE, NODE, PATTERN, START, THEN
from semdb.sequences.stored.codes import Codes
from semdb.sequences.stored.nodes import Nodes
from semdb.values import escape
from semdb.values.numbers import exact_form

_WORDS_SHOWN = 8  # in the comment above a node


def count_text(count: float) -> str:
    """The value of a `count` rule."""
    return f"|{exact_form(count)}>"


def line_text(variants: Log, row: int) -> str:
    """The value of a `line` rule."""
    return " . ".join(f"|{escape(variants.words[token])}>" for token in variants.trace(row))


def line_rules(variants: Log) -> Iterator[str]:
    """The `line` rule of each variant, and its `count` rule unless that is 1."""
    labels, tokens = list(map(escape, variants.words)), variants.tokens.data
    for number, count, (start, end) in zip(
        variants.numbers.data, variants.counts.data, pairwise(variants.starts.data), strict=True
    ):
        words = "> . |".join([labels[token] for token in tokens[start : end - 1]])
        yield f"{LINE} |{number}> => |{words}>"
        if count != 1:
            yield f"{COUNT} |{number}> => {count_text(count)}"


def code_text(codes: Codes, word: str) -> str:
    """The value of a word's `encode` rule, as it is computed."""
    return " + ".join(f"|{bit}>" for bit in codes.computed_bits(word))


def then_text(nodes: Nodes, words: list[str], codes: Codes, row: int) -> str:
    """The value of a node's `then` rule: one cell in each column of its word."""
    columns, cells = codes.bits(words[nodes.tokens[row]]), codes.cells(row + 1)
    return " + ".join(map("|{}: {}>".format, columns, cells))


def pattern_text(nodes: Nodes, words: list[str], codes: Codes, row: int) -> str:
    """The value of a node's `pattern` rule: the cells of its parent, or the start."""
    parent = nodes.parents.item(row)
    return f"|{START}>" if parent < 0 else then_text(nodes, words, codes, parent)


def node_rules(nodes: Nodes, words: list[str], codes: Codes, by_parent: bool) -> Iterator[str]:
    """The three rules of each node, under a comment. With `by_parent`, a pattern names its parent's `then`."""
    labels = list(map(escape, words))
    for row, parent in enumerate(nodes.parents.tolist()):
        label = f"{NODE}{row + 1}"
        is_copy = by_parent and parent >= 0
        pattern = f"{THEN} |{NODE}{parent + 1}>" if is_copy else pattern_text(nodes, words, codes, row)
        yield ""
        yield _path_comment(nodes, labels, row)
        yield f"{PATTERN} |{label}> => {pattern}"
        yield f"{THEN} |{label}> => {then_text(nodes, words, codes, row)}"
        yield f"{COUNT} |{label}> => {count_text(nodes.counts.item(row))}"


def _path_comment(nodes: Nodes, labels: list[str], row: int) -> str:
    """The last words on the way to a node."""
    path: list[str] = []
    while row >= 0 and len(path) < _WORDS_SHOWN:
        path.append(labels[nodes.tokens[row]])
        row = nodes.parents.item(row)
    return " ".join(["-- ..." if row >= 0 else "--", *reversed(path)])
