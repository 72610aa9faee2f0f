"""How values print: short for people, exact for files, and plain for table cells."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from semdb.errors import SemdbError
from semdb.values.durations import for_people
from semdb.values.labels import SELF, SEPARATOR, UNWRITABLE, unescape, without_leading_category
from semdb.values.numbers import exact_form, nearest_whole, short_form

Kets = Mapping[str, float]
_LIKE_A_DURATION = re.compile(r"\n[+-]?[0-9.]++ ?[A-Za-z]")


def element_text(kets: Kets, exact: bool = False) -> str:
    parts = []
    for label, c in kets.items():
        size = "1" if c == 1 else exact_form(abs(c)) if exact else short_form(abs(c))
        ket = exact_ket(label) if exact else f"|{label}>"
        parts.append(f"{'- ' if c < 0 else '+ '}{'' if size == '1' else size}{ket}")
    return " ".join(parts).removeprefix("+ ") or "|>"


def value_text(elements: Collection[Kets], exact: bool = False) -> str:
    """Print a value. The exact form reads back as the same value, or fails."""
    texts = [element_text(element, exact) for element in elements]
    if exact and texts and texts[0] == "|>":
        texts.insert(0, "|>")  # an empty first term leaves no element
    return " . ".join(texts) or "|>"


def written_ket(label: str) -> str:
    """`|label>`, or an error if no file could hold it."""
    if found := UNWRITABLE.search(label):
        raise SemdbError(
            f"the label {label[:60]!r} cannot be written, as it holds {found[0]!r}; "
            "semdb.escape(text) makes a label of any text"
        )
    return f"|{label}>"


def exact_ket(label: str) -> str:
    if label[0] == "_" and SELF.fullmatch(label):
        head, _, tail = label.partition("s")
        return f"(|{head}s> _ |{tail}>)"  # in one piece, it would be replaced by the rule's subject
    return written_ket(label)


def cell_text(elements: Iterable[Kets]) -> str:
    """Table style: `2 fish, 0.13 milk . nap`, without leading categories or escapes, and with durations rounded."""
    return " . ".join([_cell_element(element) for element in elements])


def shows_as_it_is(labels: str) -> bool:
    """Is each of these labels, one a line, sure to be its own `cell_text`? It is far quicker than that."""
    return SEPARATOR not in labels and "\\" not in labels and not _LIKE_A_DURATION.search(f"\n{labels}")


def cell_sum(elements: Iterable[Kets], shown: Callable[[str], str] = str) -> str:
    """The later dialect's table style, which is the value without its bars: `2 fish + 0.125 milk . nap`."""
    text = value_text([*elements])
    return unescape(re.sub(r"([^ ]*)\|([^>]*)>", lambda ket: f"{ket[1]} " * bool(ket[1]) + shown(ket[2]), text))


def _cell_element(kets: Kets) -> str:
    shown: dict[str, float] = {}
    for label, c in kets.items():
        if label := for_people(without_leading_category(label)):
            shown[label] = shown.get(label, 0.0) + c
    return unescape(", ".join([label if c == 1 else _cell_ket(label, c) for label, c in shown.items()]))


def _cell_ket(label: str, coefficient: float) -> str:
    whole = nearest_whole(coefficient)
    if whole is None:
        return f"{coefficient:.2f} {label}"
    return label if whole == 1 else f"{whole} {label}"
