"""The text inside a ket: categories, numbers, and the escape that lets a label hold any text."""

import re
from collections.abc import Iterator

from semdb.errors import CONTROL, code_point
from semdb.values.numbers import Number, parse_number

SEPARATOR = ": "
COUNT = "number: "  # the category of what `how-many` and its kin give
WILDCARD = "#STAR#"  # as an element's first label, it is similar to everything
KET = r"\|[^<|>\n]*+>"  # as a pattern, to build others from
SELF = re.compile(r"__?self[0-4]?")
UNWRITABLE = re.compile("[<|>\r\n\ud800-\udfff]")

_UNHOLDABLE = rf"[<|>{CONTROL}]|\\(?=u\{{)"
_MEANINGFUL = rf":(?= )|^(?=(?:\*|context|{WILDCARD}|{SELF.pattern})\Z)."
_TO_ESCAPE = {False: re.compile(_UNHOLDABLE), True: re.compile(f"{_UNHOLDABLE}|{_MEANINGFUL}")}
_ESCAPED = re.compile(r"\\u\{([0-9a-f]{1,4})\}")


def escape(text: str, inert: bool = True) -> str:
    r"""Make a label of any text: `a|b` becomes `a\u{7c}b`.

    With `inert`, text that means something in the language (`*`, `_self`, `a: b`) is escaped too.
    """
    return _TO_ESCAPE[inert].sub(code_point, text)


def unescape(label: str) -> str:
    """Undo `escape`."""
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), label) if "\\" in label else label


def category(label: str) -> str:
    """The text before the last separator, or the whole label if it has none."""
    before, separator, value = label.rpartition(SEPARATOR)
    return before if separator else value


def value_part(label: str) -> str:
    return label.rpartition(SEPARATOR)[2]


def without_leading_category(label: str) -> str:
    return label.split(SEPARATOR, 1)[-1]


def split_number(label: str) -> tuple[str, Number | None]:
    """Split `age: 36` into `age: ` and 36. The number is None if the label is not numeric."""
    before, separator, value = label.rpartition(SEPARATOR)
    return before + separator, parse_number(value)


def split_count(label: str, is_plain: bool = True) -> tuple[str, Number | None]:
    """`split_number`, where `number: 2` is the plain number 2."""
    prefix, number = split_number(label)
    return "" if prefix == COUNT and is_plain else prefix, number


def is_true(label: str) -> bool:
    return label.lower() in ("yes", "true")


def is_general(label: str) -> bool:
    """Would a rule on this label answer for other kets?"""
    return label == "*" or label.endswith(": *")


def descent(label: str) -> Iterator[str]:
    """The more general labels to try: `a: b: c` gives `a: b: *`, `a: *`, `*`."""
    while SEPARATOR in label:
        label = label.rpartition(SEPARATOR)[0]
        yield f"{label}: *"
    yield "*"


def natural_key(label: str) -> list[str | tuple[int, str]]:
    """A sort key that ignores case and puts `x2` before `x10`."""
    runs = re.split(r"([0-9]+)", label.lower())
    return [(len(run.lstrip("0")), run.lstrip("0")) if place % 2 else run for place, run in enumerate(runs)]
