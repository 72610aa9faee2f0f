"""The order of the labels in a column."""

from typing import Any

from semdb.values.labels import natural_key, split_number
from semdb.values.time_arithmetic import of_one_kind


def sort_keys(labels: list[str]) -> list[Any]:
    """A key for each label, by which the empty ones come first.

    The others go by size if all are numbers of one category, all times or all durations, and else by `natural_key`.
    """
    distinct = list(set(labels) - {""})
    texts = [label.replace(",", "") for label in distinct]  # 1,250 is a number here
    parts = list(map(split_number, texts))
    sizes: list[Any] | None = [number for _, number in parts]
    if len({category for category, _ in parts}) != 1 or any(number is None for _, number in parts):
        sizes = of_one_kind(distinct)
    keys = dict(zip(distinct, [[size] for size in sizes] if sizes else map(natural_key, texts), strict=True))
    return [keys.get(label, []) for label in labels]
