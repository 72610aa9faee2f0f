"""What `score` says of a trace: a `Verdict`, with the `Finding`s behind it."""

from dataclasses import dataclass, field
from typing import Any

_DECIMALS = 4  # as in a row of `semdb score`


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a trace, as data and in words."""

    kind: str  # the name of the evidence, such as "novelty" or "invariant"
    score: float  # by this finding alone
    text: str  # its part of the reason
    tokens: tuple[str, ...] = ()  # the events that the text names
    place: int | None = None  # of the event at fault, from 1; one past the last event is the end
    details: dict[str, Any] = field(default_factory=dict, hash=False)  # docs/flagging.md lists them for each kind

    def as_json(self) -> dict[str, Any]:
        """The finding as plain data, with its numbers rounded for reading."""
        return {
            "kind": self.kind,
            "score": _rounded(self.score),
            "text": self.text,
            "tokens": list(self.tokens),
            "place": self.place,
            "details": {name: _rounded(value) for name, value in self.details.items()},
        }


@dataclass(frozen=True)
class Verdict:
    """What `score` says of one trace.

    A score of 0 is typical, and one above 1 is `unusual`. Then `findings` has what is wrong as data, and `reason` says
    the first few in words, naming `tokens`. For a raw log it says only one, and `text` is the line that it is about.
    """

    score: float
    unusual: bool
    reason: str = ""
    tokens: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = field(default=(), repr=False)
    text: str = field(default="", repr=False)  # with its secrets masked
    source_line: str = field(default="", repr=False)  # where that line stands, such as "app.log:17"


def _rounded(value: Any) -> Any:
    return round(value, _DECIMALS) if isinstance(value, float) else value
