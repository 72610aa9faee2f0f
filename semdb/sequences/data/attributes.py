"""The attributes of events: which are chosen, amounts kept as bands, and the label that names an attribute's value.

A *spare* attribute is kept but not used, as its values do not repeat or vary enough. More cases may change that.
"""

from collections.abc import Collection, Sequence

import numpy as np

from semdb.sequences.data.lexicon import Lexicon
from semdb.sequences.data.log import Attribute, Log
from semdb.values import escape, unescape
from semdb.values.labels import SEPARATOR

SPARE = "(spare) "  # begins the name of a spare attribute
_MOST_CHOSEN = 8
_FEWEST_IDENTIFIERS = 50  # if a column has 200 values at most, so many cases all but surely share one


def with_chosen_attributes(cases: Log, columns: Sequence[str], left_out: Collection[str] = ()) -> Log:
    """The cases with their first eight telling attributes in use, in the order of `columns`, and the others spare.

    One that is `left_out` is never chosen.
    """
    from semdb.tabular.roles.attributes import is_telling

    names = [name for name in dict.fromkeys([*columns, *cases.attributes]) if name in cases.attributes]
    telling = [name for name in names if name not in left_out and is_telling(cases.attributes[name][0], len(cases))]
    chosen = telling[:_MOST_CHOSEN]
    return cases.with_details(attributes={x if x in chosen else SPARE + x: cases.attributes[x] for x in names})


def unfit_attributes(cases: Log) -> set[str]:
    """The attributes that no more cases could make telling."""
    from semdb.tabular.roles.attributes import are_categories

    return {name for name, held in cases.attributes.items() if not are_categories(held[0]) or _identifies(cases, held)}


def _identifies(cases: Log, attribute: Attribute) -> bool:
    """Whether it has many values and no two cases share one, as with the names or addresses of people."""
    values, codes = attribute
    if len(values) <= _FEWEST_IDENTIFIERS:
        return False
    positions = np.flatnonzero(codes)
    rows = cases.starts.searchsorted(positions, "right")
    some_row_with = np.zeros(len(values), np.int64)
    some_row_with[codes[positions]] = rows
    return bool((some_row_with[codes[positions]] == rows).all())


def without_attributes(log: Log, names: Collection[str]) -> Log:
    """The log without these attributes."""
    return log.with_details(attributes={name: held for name, held in log.attributes.items() if name not in names})


def with_spare_in_use(log: Log) -> Log:
    """The log with its spare attributes under their plain names."""
    return log.with_details(attributes={name.removeprefix(SPARE): held for name, held in log.attributes.items()})


def without_spare(log: Log, but: Collection[str] = ()) -> Log:
    """The log without its spare attributes. Those whose plain names are in `but` come into use instead."""
    wanted = {name: held for name, held in log.attributes.items() if not is_spare(name) or name[len(SPARE) :] in but}
    return with_spare_in_use(log.with_details(attributes=wanted)) if any(map(is_spare, log.attributes)) else log


def is_spare(name: str) -> bool:
    """Whether an attribute is kept only in case it becomes telling."""
    return name.startswith(SPARE)


def banded(log: Log) -> list[str]:
    """The attributes that are amounts, kept as bands such as `100 to 200`."""
    if not log.attributes:
        return []
    from semdb.tabular.roles.attributes import are_bands

    return [name for name, (values, _) in log.attributes.items() if are_bands(values)]


def with_bands(log: Log, names: Collection[str]) -> Log:
    """The log with these attributes as bands, where they are still bare amounts."""
    attributes = dict(log.attributes)
    for name in attributes.keys() & names:
        from semdb.tabular.roles.attributes import as_bands

        values, codes = attributes[name]
        bands = Lexicon()
        attributes[name] = bands.words, bands.add(as_bands(values))[codes]
    return log.with_details(attributes=attributes)


def with_amounts_as_bands(log: Log) -> Log:
    """The log with an attribute as bands if it has many amounts, though none of the log's parts had enough."""
    from semdb.tabular.roles.attributes import are_amounts

    return with_bands(log, [name for name, (values, _) in log.attributes.items() if are_amounts(name, values)])


def with_common_bands(*logs: Log) -> list[Log]:
    """The logs with an attribute as bands wherever one has it so. A small part may have had too few amounts to tell."""
    amounts = {name for log in logs for name in banded(log)}
    return [with_bands(log, amounts) for log in logs]


def attribute_ket(name: str, value: str) -> str:
    """The label of an attribute's value, such as `resource: Bo`."""
    return f"{escape(name)}{SEPARATOR}{escape(value)}"


def read_attribute(label: str) -> tuple[str, str]:
    """The name and the value in a label that `attribute_ket` made."""
    name, _, value = label.partition(SEPARATOR)
    return unescape(name), unescape(value)
