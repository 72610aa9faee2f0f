"""A table's cells as plain Python data."""

import re
from collections.abc import Iterable
from typing import Any

from semdb.values.labels import unescape, without_leading_category
from semdb.values.numbers import exact_form, nearest_whole, parse_number
from semdb.values.sequence import Sequence

Source = Sequence | str | int | float
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:e[+-][0-9]+)?")  # 007, +44 and 12e3 are codes


def column_data(cells: Iterable[Source]) -> list[Any]:
    """One type serves the whole column."""
    data = list(map(_datum, cells))
    if any(isinstance(cell, list) for cell in data):
        values: list[Any] = [[{cell: 1.0}] if isinstance(cell, str) else cell for cell in data]
        is_flat = all(len(value) == 1 for value in values if value)
        return [value[0] if value and is_flat else value for value in values]
    texts = {cell for cell in data if isinstance(cell, str)}
    numbers = {text: parse_number(text) for text in texts if _PLAIN_NUMBER.fullmatch(text)}
    if len(set(numbers.values()) - {None}) == len(texts):  # not if 1.1 and 1.10 would become one
        return [numbers.get(cell, cell) for cell in data]
    return data


def exact_text(cell: Source) -> str:
    """As a cell shows it, with every digit."""
    datum = _datum(cell)
    if isinstance(datum, list):
        return " . ".join(", ".join(map(_weighted, kets, kets.values())) for kets in datum)
    return "" if datum is None else exact_form(datum) if isinstance(datum, float) else str(datum)


def distinct_names(headings: list[str]) -> list[str]:
    """A repeated heading becomes `name.1`, as in pandas."""
    names: list[str] = []
    for heading in headings:
        name, repeats = heading, 0
        while name in names or (repeats and name in headings):
            repeats += 1
            name = f"{heading}.{repeats}"
        names.append(name)
    return names


def _datum(cell: Source) -> Any:
    if not isinstance(cell, Sequence):
        return None if cell == "" else cell
    elements = [element.relabelled(_shown).to_dict() for element in cell]
    if len(elements) == 1 and len(elements[0]) == 1:
        [(label, coefficient)] = elements[0].items()
        if nearest_whole(coefficient) == 1:
            return label
    return elements if any(elements) else None


def _shown(label: str) -> str:
    return unescape(without_leading_category(label))


def _weighted(label: str, coefficient: float) -> str:
    return label if nearest_whole(coefficient) == 1 else f"{exact_form(coefficient)} {label}"
