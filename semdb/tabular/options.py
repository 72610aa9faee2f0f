"""The options that settle each guess about a source."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from semdb.errors import SemdbError

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
_OPPOSITES = {"day_first": "month-first", "newest_first": "oldest-first"}
FOR_TIMES = ("time_format", "day_first")
FOR_CELLS = (*FOR_TIMES, "decimal")  # these apply to every kind of table


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How a source is read. Whatever is None is worked out from the source, and whatever is given is used or refused.

    `header_row` counts lines from 1, and 0 means no header. docs/tables.md describes each option.
    """

    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    time_format: str | None = None
    day_first: bool | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "separator", _SEPARATORS.get(str(self.separator).lower(), self.separator))
        if self.separator is not None and (len(str(self.separator)) != 1 or self.separator in '"\r\n'):
            raise SemdbError(
                f"the separator is one character, or one of {', '.join(_SEPARATORS)}, not {self.separator!r}"
            )
        if self.header_row is not None and (not isinstance(self.header_row, int) or self.header_row < 0):
            raise SemdbError(f"the header row is a line's number, or 0 for none, not {self.header_row!r}")
        object.__setattr__(self, "decimal", DECIMAL_MARKS.get(str(self.decimal), self.decimal))
        if self.decimal not in (None, *DECIMAL_MARKS.values()):
            raise SemdbError(f"the decimal mark is point or comma, not {self.decimal!r}")
        try:
            b" ".decode(self.encoding or "utf-8", "replace")
        except (LookupError, TypeError):
            raise SemdbError(f"there is no encoding {self.encoding!r}; try utf-8, cp1252 or shift_jis") from None

    def refuse(self, names: Iterable[str], why: str) -> None:
        """Raise an error if one of these options was given. `why` says what the source is, or what it lacks."""
        for name in names:
            if (value := getattr(self, name)) is not None:
                flag = _OPPOSITES[name] if value is False else name.replace("_", "-")
                raise SemdbError(f"{why}, so --{flag} does not apply")

    def refuse_all_but(self, used: Iterable[str], why: str) -> None:
        self.refuse([name for name in NAMES if name not in used], why)


NAMES = tuple(field.name for field in fields(ReadOptions))


class LogFields(NamedTuple):
    """Which parts of a log's lines hold what. A field that is None is found from the lines."""

    message: str | None = None
    level: str | None = None
    time: str | None = None
    kept: tuple[str, ...] = ()  # the fields that stay in the template
    masks: tuple[str, ...] = ()  # regexes for more text that is to become `*`


def as_names(names: str | Iterable[str] | None) -> list[str]:
    """An option that may be repeated, without the '' that stands for no column."""
    return list(filter(None, [names] if isinstance(names, str) else names or ()))


def split_options(given: dict[str, Any]) -> tuple[ReadOptions, dict[str, Any]]:
    """These options among keywords, and the rest."""
    ours = {name: value for name, value in given.items() if name in NAMES}
    return ReadOptions(**ours), {name: value for name, value in given.items() if name not in NAMES}
