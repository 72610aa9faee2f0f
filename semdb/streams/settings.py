"""What a user can choose about watching files. Everything has a default."""

from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_THRESHOLD = 0.5
MOST_STEPS = 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `semdb watch`, under the same names. Columns that are not named are found."""

    time: str | None = None
    value: Sequence[str] = ()
    category: Sequence[str] = ()
    key: str | None = None
    steps: int = 1
    threshold: float = DEFAULT_THRESHOLD
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        for name in ("value", "category"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, [given])

    def column_names(self) -> list[str]:
        return [name for name in (self.time, self.key, *self.value, *self.category) if name]
