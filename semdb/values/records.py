"""A table's cells as plain Python data."""

import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from semdb.values.labels import SEPARATOR, unescape, without_leading_category
from semdb.values.numbers import exact_form, nearest_whole, parse_number, whole_if_exact
from semdb.values.sequence import Sequence
from semdb.values.time_arithmetic import of_one_kind

Source = Sequence | str | int | float
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:e[+-][0-9]+)?")  # 007, +44 and 12e3 are codes


def column_data(cells: Iterable[Source]) -> list[Any]:
    """One type that JSON has serves the whole column. Durations become seconds."""
    data = typed_column(cells)
    return [whole_if_exact(cell.total_seconds()) if type(cell) is timedelta else cell for cell in data]


def typed_column(cells: Iterable[Source]) -> list[Any]:
    """One type serves the whole column: numbers, durations, text, dicts from label to weight, or lists of those."""
    data = list(map(_datum, cells))
    if any(isinstance(cell, list) for cell in data):
        values: list[Any] = [[{cell: 1.0}] if isinstance(cell, str) else cell for cell in data]
        is_flat = all(len(value) == 1 for value in values if value)
        return [value[0] if value and is_flat else value for value in values]
    texts = {cell for cell in data if isinstance(cell, str)}
    numbers = {text: parse_number(text) for text in texts if _PLAIN_NUMBER.fullmatch(text)}
    if len(set(numbers.values()) - {None}) == len(texts):  # not if 1.1 and 1.10 would become one
        return [numbers.get(cell, cell) for cell in data]
    durations = _durations(list(texts))
    return [durations.get(cell, cell) for cell in data] if durations else data


def _durations(texts: list[str]) -> dict[str, timedelta]:
    """Each text's duration, if all have one. A title such as `127 Hours` or `Re: 2 days` stays text."""
    if any(text != text.lower() or SEPARATOR in text for text in texts):
        return {}
    return {text: x for text, x in zip(texts, of_one_kind(texts) or (), strict=False) if isinstance(x, timedelta)}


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
