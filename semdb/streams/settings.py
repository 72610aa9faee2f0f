"""What a user can choose about watching files. Everything has a default."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from semdb.tabular.options import ReadOptions, as_names

Moment = str | float | date  # an end of a marked span, as a user gives it

DEFAULT_THRESHOLD = 0.5
DIRECTIONS = "both", "up", "down"
MOST_STEPS = 1000


@dataclass(frozen=True, kw_only=True)
class Settings(ReadOptions):
    """The options of `semdb watch`, under the same names. Columns that are not named are found."""

    time: str | Sequence[str] | None = None
    value: Sequence[str] = ()
    category: Sequence[str] = ()
    key: str | Sequence[str] | None = None
    steps: int = 1
    threshold: float = DEFAULT_THRESHOLD
    direction: str = "both"
    min_change: float | str = 0.0
    normal: Sequence[tuple[Moment, Moment]] = ()
    maintenance: Sequence[tuple[Moment, Moment]] = ()
    retire: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("value", "category", "retire"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, [given])

    def column_names(self) -> list[str]:
        """Return the names of all the columns that these settings mention."""
        given = (self.time, self.key, self.value, self.category)
        return [name for names in given for name in as_names(names)]
