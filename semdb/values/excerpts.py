"""The first kets of a value, as text or as rows."""

from collections.abc import Collection, Iterator
from itertools import islice

from semdb.display import notebook
from semdb.errors import counted, shortened
from semdb.values.labels import unescape
from semdb.values.numbers import short_form
from semdb.values.printing import Kets, element_text, value_text

KET_HEADINGS = ["position", "label", "coefficient"]


def cut_value(value: Collection[Kets], characters: int) -> tuple[str, int, int]:
    """The first kets that fit, then `...` if there is more; how many kets that shows; how many there are."""
    elements: list[dict[str, float]] = []
    total, room = sum(map(len, value)), characters
    for position, label, coefficient in each_ket(value):
        room -= len(element_text({label: coefficient})) + len(" + ")
        if room < 0 and elements:
            return f"{shortened(value_text(elements), characters)} ...", sum(map(len, elements)), total
        if position > len(elements):
            elements.append({})
        if label:
            elements[-1][label] = coefficient
    return shortened(value_text(elements), max(characters, 80)), total, total


def each_ket(value: Collection[Kets]) -> Iterator[tuple[int, str, float]]:
    """Each ket with its element's position, from 1. An empty element gives the empty label."""
    for position, element in enumerate(value, 1):
        for label, coefficient in element.items() or [("", 1.0)]:
            yield position, label, coefficient


def ket_row(position: int, label: str, coefficient: float) -> list[str]:
    return [str(position), unescape(label), short_form(coefficient) if label else ""]


def notebook_html(value: Collection[Kets]) -> str | None:
    """One ket, or none, reads better as plain text."""
    total, first = sum(len(element) or 1 for element in value), int(len(value) <= 1)
    rows = [ket_row(*ket)[first:] for ket in islice(each_ket(value), notebook.ROWS)]
    return notebook.html_table(KET_HEADINGS[first:], rows, total) if total > 1 else None


def notebook_text(value: Collection[Kets]) -> str:
    text, shown, total = cut_value(value, notebook.CHARACTERS)
    return text if shown == total else f"{text} ({counted(total, 'ket')})"
