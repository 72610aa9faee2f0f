"""Words and text"""

from semdb.language.engine import Engine
from semdb.language.parameters import Positive
from semdb.language.registry import operator
from semdb.operators.common import fresh_kets
from semdb.values import Sequence, Superposition, fresh, unescape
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
    """Split each label into words, and give a ket for each word.

    The label is split at spaces, or at `separator` if you give one. `split[""]` splits it into
    characters. A repeated word is counted in its coefficient; to keep the words in sequence, use
    `ssplit[" "]`.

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
    """Split a label that is an English list, such as "a, b and c", into a ket for each item.

    A label counts as a list only if it has the word "and" exactly once. Other labels are unchanged.

    sa: words-to-list |Ann, Bo and Cy>
    |Ann> + |Bo> + |Cy>
    """

    def items(label: str) -> list[str]:
        parts = label.split(" and ")
        return [*parts[0].removesuffix(",").split(", "), parts[1]] if len(parts) == 2 else [label]

    return summed((item, c) for label, c in sp.items() for item in items(label))


@operator("int-coeffs-to-word")
def int_coeffs_to_word(engine: Engine, sp: Superposition) -> Superposition:
    """Write each ket as a phrase such as "3 mice", with its coefficient as the count.

    The plural of a label comes from your own rule for `plural`. Without one, the label is used as it
    is.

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
    """Split each label at `separator`, and give its n-grams: every run of `size` neighbouring pieces.

    You can give several sizes. An n-gram's coefficient counts how often it occurs.

    sa: ngrams[" ",2] |one two three>
    |one two> + |two three>
    """
    sizes = (size, *more)
    return summed((run, c) for label, c in sp.items() for run in runs(pieces(label, separator), separator, sizes))


@operator("letter-ngrams")
def letter_ngrams(sp: Superposition, size: Positive, *more: Positive) -> Superposition:
    """Give every run of `size` neighbouring characters in each label.

    You can give several sizes. A run's coefficient counts how often it occurs. A leading `text: ` is
    ignored.

    sa: letter-ngrams[2] |text: banana>
    |ba> + 2|an> + 2|na>
    """
    return ngrams(sp.relabelled(lambda label: label.removeprefix("text: ")), "", size, *more)


@operator("word-ngrams")
def word_ngrams(sp: Superposition, size: Positive, *more: Positive) -> Superposition:
    """Give every run of `size` neighbouring words in each label, in lower case and without punctuation.

    You can give several sizes. A run's coefficient counts how often it occurs. A leading `text: ` is
    ignored.

    sa: word-ngrams[2] |text: Stop, look, listen!>
    |stop look> + |look listen>
    """
    import regex  # unlike `re`, it counts accents and vowel signs as parts of a word

    def words(label: str) -> list[str]:
        return regex.findall(r"[\w']+", unescape(label.removeprefix("text: ")).lower().replace("\\n", " "))

    return summed((run, c) for label, c in sp.items() for run in runs(words(label), " ", (size, *more)))


@operator("read-text")
def read_text(sp: Superposition) -> Sequence:
    """Turn each label into a sequence of its words, in lower case, each as a ket `|word: ...>`.

    Only the text after the label's last `: ` is read. Digits are dropped, and so is all punctuation
    except apostrophes and hyphens.

    sa: read-text |text: Hello, world!>
    |word: hello> . |word: world>
    """
    import regex

    texts = [regex.sub(r"[^\p{Letter}\p{Mark}'\s-]", "", unescape(value_part(label)).lower()) for label in sp]
    return Sequence(f"word: {word}" for text in texts for word in text.split())
