"""The attributes of events: amounts kept as bands, and the label that names an attribute's value."""

from collections.abc import Collection

from semdb.sequences.data.lexicon import Lexicon
from semdb.sequences.data.log import Log
from semdb.values import escape, unescape
from semdb.values.labels import SEPARATOR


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
