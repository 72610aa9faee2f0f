"""Typed values as cells.

A cell is text, so that one piece of code serves every source. Where the text alone could be misread, the cell is of a
subclass of `str` that says what the source declared: a `Number`, a `Moment` or a `Nested`.
"""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from semdb.tabular.numbers import Number, is_number
from semdb.tabular.times import is_time

_EXACT_WHOLE = 1e16  # above it, a float's digits are no longer all its own
_ITEM = re.compile(r""""(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)'|-?\d[\d.]*+""")
_LIST = re.compile(rf"\[\s*+(?>(?:(?:{_ITEM.pattern})[\s,]*+)*)\]")


class Nested(str):
    """An array or an object in one cell. Its text is JSON, and `data` has cells for its leaves."""

    data: Any

    @classmethod
    def of(cls, data: Any) -> "Nested":
        cell = cls(_as_json(data))
        cell.data = data
        return cell


def _as_json(data: Any) -> str:
    if isinstance(data, list):
        return f"[{', '.join(map(_as_json, data))}]"
    if isinstance(data, dict):
        return "{" + ", ".join(f"{_as_json(key)}: {_as_json(item)}" for key, item in data.items()) + "}"
    return data if type(data) is Number else json.dumps(data, ensure_ascii=False)


def text_of(value: Any) -> str:
    """The cell for a single value. One value has one spelling, whichever kind of source held it."""
    if type(value) is str:
        return value.strip()
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _EXACT_WHOLE:
            return str(int(value))
        return Number(float(value)) if value == value else ""
    if type(value) is datetime:
        return value.isoformat(" ")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or isinstance(value, Number):
        return value or ""
    if isinstance(value, Decimal):
        digits = format(value, "f")
        return Number(digits.rstrip("0").rstrip(".") if "." in digits else digits) if not value.is_nan() else ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, timedelta):  # pandas spells its own subclass in another way
        return str(timedelta(value.days, value.seconds, value.microseconds))
    return str(value).strip()


def as_json_data(value: Any, has_float32: bool = False) -> Any:
    """A value that may be nested, in the form that JSON is parsed to: dicts and lists, with cells for leaves."""
    if isinstance(value, np.ndarray | np.generic):
        value, has_float32 = value.tolist(), has_float32 or value.dtype == np.float32
    if isinstance(value, Mapping):
        return {str(key): as_json_data(item, has_float32) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_data(item, has_float32) for item in value]
    if has_float32 and type(value) is float and abs(value) < _EXACT_WHOLE and float(np.float32(value)) == value:
        value = float(str(np.float32(value)))  # by its own shortest digits
    return Number(text_of(value)) if type(value) in (int, float) and value == value else text_of(value)


def listed_items(cell: str, bare: bool = False) -> list[str] | None:
    """The items of a cell that spells a list, as JSON, Python or numpy print one. Any other cell gives None.

    With `bare`, its words need no quotes, as in `[a, b]`.
    """
    if _LIST.fullmatch(cell):
        return [re.sub(r"\\(.)", r"\1", item[1:-1]) if item[0] in "\"'" else item for item in _ITEM.findall(cell)]
    is_bare = bare and cell.startswith("[") and cell.endswith("]")
    return [item.strip() for item in cell[1:-1].split(",")] if is_bare else None


def holds_data(cells: Iterable[str]) -> bool:
    """Tell a row with a number or a time in it from a row of names."""
    return any(is_number(cell) or is_time(cell) for cell in cells)
