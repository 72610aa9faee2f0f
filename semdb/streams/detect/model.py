"""The interface that the models of a column share, whether it holds numbers or labels."""

from typing import Any, ClassVar, NamedTuple, Protocol

from semdb.archive import State
from semdb.streams.detect.marks import MarkedSpan

Range = tuple[float, float]  # low and high

# Why an incident ends although its column has not recovered.
NEW_NORMAL, A_CYCLE = "accepted as the new normal", "accepted as a cycle"


class Estimates(NamedTuple):
    """What a model expected of the latest row, and what it forecasts for each step after it."""

    expected: float | str | None
    expected_range: Range | None
    forecasts: list[Any]
    forecast_ranges: list[Range | None]


class ColumnModel(Protocol):
    """Learns one column's values, judges each new one, and forecasts the next."""

    kind: ClassVar[str]
    rows_an_hour: float  # 0 unless the stream's clock has set it
    adopted: str  # NEW_NORMAL or A_CYCLE, if something unusual became normal with the latest row

    def observe(self, value: Any, time: float, mark: str) -> float:
        """Learn a value, and return the evidence against it. `mark` is that of the span in which the row lies."""

    def skip(self, rows: int) -> None:
        """Take note that so many rows have no value."""

    def mark(self, span: MarkedSpan) -> None:
        """Take in what the user says of a span, as far as it is past."""

    def estimates(self) -> Estimates:
        """Return what was expected of the latest row, and the forecasts."""

    def reason(self, value: Any) -> str:
        """Say in a few words what is unusual about the latest value."""

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""

    def restore(self, state: State) -> None:
        """Take up what `to_state` gave."""
