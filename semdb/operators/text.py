"""Words and text"""

import re

from semdb.language.engine import Engine
from semdb.language.parameters import Positive
from semdb.language.registry import operator
from semdb.operators.common import fresh_kets
from semdb.values import Sequence, Superposition, fresh
from semdb.values.labels import value_part
from semdb.values.limits import check_label_length, check_size
from semdb.values.numbers import truncated
from semdb.values.superposition import summed


def pieces(label: str, separator: str) -> list[str]:
    """Split at `separator`, or into characters if that is empty."""
    check_size(label.count(separator) if separator else len(label))
    return label.split(separator) if separator else list(label)


def runs(parts: list[str], separator: str, sizes: tuple[int, ...]) -> list[str]:
    """Every run of each size, rejoined."""
    check_label_length(sum(size * (len(parts) - size) for size in sizes if size < len(parts)))
    return [separator.join(parts[start : start + size]) for size in sizes for start in range(len(parts) - size + 1)]


@operator("split")
def split(sp: Superposition, separator: str = " ") -> Superposition:
    """Split each label at spaces or at `separator`; `""` means into characters.

    sa: split |to be or not to be>
    2|to> + 2|be> + |or> + |not>
    """
    return summed((piece, c) for label, c in sp.items() for piece in pieces(label, separator))


@operator("list-to-words")
def list_to_words(sp: Superposition) -> Sequence:
    """Write the labels as an English list.

    sa: list-to-words (|Ann> + |Bo> + |Cy>)
    |Ann, Bo and Cy>
    """
    labels = list(sp)
    return fresh(f"{', '.join(labels[:-1])} and {labels[-1]}" if len(labels) > 1 else "".join(labels))


@operator("words-to-list")
def words_to_list(sp: Superposition) -> Superposition:
    """Read each label as an English list.

    sa: words-to-list |Ann, Bo and Cy>
    |Ann> + |Bo> + |Cy>
    """

    def items(label: str) -> list[str]:
        parts = label.split(" and ")
        return [*parts[0].split(", "), parts[1]] if len(parts) == 2 else [label]

    return summed((item, c) for label, c in sp.items() for item in items(label))


@operator("int-coeffs-to-word")
def int_coeffs_to_word(engine: Engine, sp: Superposition) -> Superposition:
    """Write each ket as a count and a noun, using the learned operator `plural` if it knows one.

    sa: plural |mouse> => |mice>
    sa: int-coeffs-to-word (3|mouse> + |cat>)
    |3 mice> + |1 cat>
    """
    knows_plurals = "plural" in engine.context.operators()

    def phrase(label: str, count: int) -> str:
        plural = engine.ask("plural", label).first()[0] if knows_plurals and count != 1 else ""
        return f"{count or 'no'} {plural or label}"

    return fresh_kets([phrase(label, truncated(c)) for label, c in sp.items()])


@operator("ngrams")
def ngrams(sp: Superposition, separator: str, size: Positive, *more: Positive) -> Superposition:
    """Split each label at `separator`, and give every run of each size.

    sa: ngrams[" ",2] |one two three>
    |one two> + |two three>
    """
    sizes = (size, *more)
    return summed((run, c) for label, c in sp.items() for run in runs(pieces(label, separator), separator, sizes))


@operator("letter-ngrams")
def letter_ngrams(sp: Superposition, size: Positive, *more: Positive) -> Superposition:
    """Every run of characters of each size, after a leading `text: `.

    sa: letter-ngrams[2] |text: banana>
    |ba> + 2|an> + 2|na>
    """
    return ngrams(sp.relabelled(lambda label: label.removeprefix("text: ")), "", size, *more)


@operator("word-ngrams")
def word_ngrams(sp: Superposition, size: Positive, *more: Positive) -> Superposition:
    """Every run of lower-cased words of each size, after a leading `text: `. Punctuation is dropped.

    sa: word-ngrams[2] |text: Stop, look, listen!>
    |stop look> + |look listen>
    """

    def words(label: str) -> list[str]:
        return re.findall(r"[a-z0-9_']+", label.removeprefix("text: ").lower().replace("\\n", " "))

    return summed((run, c) for label, c in sp.items() for run in runs(words(label), " ", (size, *more)))


@operator("read-text")
def read_text(sp: Superposition) -> Sequence:
    """Read each label as a sequence of lower-cased words.

    sa: read-text |text: Hello, world!>
    |word: hello> . |word: world>
    """
    texts = [re.sub(r"[^a-z' -]", "", value_part(label).lower()) for label in sp]
    return Sequence(f"word: {word}" for text in texts for word in text.split())
