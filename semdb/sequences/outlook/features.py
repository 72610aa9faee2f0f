"""Features: what an outlook's rules can ask of a case after one of its events, and the wording of those conditions."""

import calendar
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from semdb.rules import Condition, Wording
from semdb.sequences import tuning
from semdb.sequences.data.lexicon import BOUNDARY, Lexicon
from semdb.sequences.data.log import Log
from semdb.sequences.predict.history import values_in_force
from semdb.tabular.durations import duration_text, rounded_up
from semdb.values.vectors import Floats, Ints

LAST_EVENT = 0  # its column
HOUR, DAY = 3600, 86_400
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday
_EVENTS_BACK = 3  # the last event and the two before it; `FeatureTest.phrase` has words for so many


class FeatureKind(Enum):
    """What a feature measures of a case so far."""

    EVENT = auto()  # about: how many events back
    LENGTH = auto()  # in events
    ELAPSED = auto()  # seconds since its first event
    WAIT = auto()  # seconds between its last two events
    HOUR = auto()  # of the day, at its last event
    WEEKDAY = auto()  # likewise; Monday is 0
    COUNT = auto()  # about: an event's token
    ATTRIBUTE = auto()  # about: its name


class Feature(NamedTuple):
    """One column of a situation."""

    kind: FeatureKind
    about: Any = None


class Split(NamedTuple):
    """A test in a tree: that a column equals `cut` if it is a category, or else is above it.

    Unless `holds`, it is the opposite. `FeatureTest` is the same thing in a user's terms.
    """

    column: int
    cut: float
    holds: bool


class FeatureTest(NamedTuple):
    """The condition that a feature is `value` if it is an event or an attribute, or else is above it.

    Unless `holds`, it is the opposite. `about` is as in `FeatureKind`, but with a word for a token.
    """

    kind: FeatureKind
    about: Any
    value: Any
    holds: bool

    def phrase(self, wording: Wording) -> str:
        kind, about, value, holds = self
        negation, side = ("", "over") if holds else ("not ", "at most")
        match kind:
            case FeatureKind.EVENT:
                event = wording.quote(value) if value else "the start"
                phrases = [f"after {event}", f"{negation}{event} before that", f"{negation}{event} two before"]
                return phrases[int(about)]
            case FeatureKind.LENGTH:
                return f"{side} {value} {'event' if value == 1 else 'events'} in"
            case FeatureKind.ELAPSED:
                return f"running for {side} {duration_text(value)}"
            case FeatureKind.WAIT:
                return f"reached in {side} {duration_text(value)}"
            case FeatureKind.HOUR:
                return f"{'from' if holds else 'before'} {value + 1}:00"
            case FeatureKind.WEEKDAY if holds:
                return f"on {calendar.day_name[value + 1]} or later in the week"
            case FeatureKind.WEEKDAY:
                return f"on {calendar.day_name[value]} or earlier in the week"
            case FeatureKind.COUNT if value:
                times = "once" if value == 1 else f"{value} times"
                return f"{wording.quote(about)} {'more than' if holds else 'at most'} {times}"
            case FeatureKind.COUNT:
                return f"{'with' if holds else 'no'} {wording.quote(about)} so far"
            case FeatureKind.ATTRIBUTE:
                return f"{about} is {negation}{value}"


class AfterAnyEvent(NamedTuple):
    """The condition that every case meets, which answers after a rare or new event."""

    def phrase(self, wording: Wording) -> str:
        return "after any event"


class Silent(NamedTuple):
    """The condition that nothing happened for more than so many `seconds` after the last event."""

    seconds: float

    def phrase(self, wording: Wording) -> str:
        return f"and then silent for {duration_text(self.seconds)}"


class Features:
    """The features of a past log. A situation is a row with a column for each, and what is not known is NaN."""

    def __init__(self, past: Log) -> None:
        self.words = Lexicon(past.words)
        self._values = {name: Lexicon(values) for name, (values, _) in past.attributes.items()}
        commonest = np.argsort(-np.bincount(past.tokens)[1:], kind="stable")[: tuning.COUNTED_EVENTS] + 1
        self._columns = [Feature(FeatureKind.EVENT, back) for back in range(_EVENTS_BACK)]
        self._columns.append(Feature(FeatureKind.LENGTH))
        if not np.isnan(past.timestamps).all():
            self._columns += map(
                Feature, (FeatureKind.ELAPSED, FeatureKind.WAIT, FeatureKind.HOUR, FeatureKind.WEEKDAY)
            )
        self._columns += [Feature(FeatureKind.COUNT, token) for token in commonest.tolist()]
        self._columns += [Feature(FeatureKind.ATTRIBUTE, name) for name in past.attributes]

    def at(self, cases: Log, positions: Ints) -> Any:
        """The situation after each of these events."""
        tokens = np.append(BOUNDARY, self.words.find(cases.words[1:]))[cases.tokens]
        firsts = cases.starts[cases.starts.searchsorted(positions, "right") - 1]  # the first event of each one's case
        timestamps = cases.timestamps[positions]

        def column(kind: FeatureKind, about: Any) -> Any:
            match kind:
                case FeatureKind.EVENT:
                    return tokens[np.maximum(positions - about, firsts - 1)]
                case FeatureKind.LENGTH:
                    return positions - firsts + 1
                case FeatureKind.ELAPSED:
                    return timestamps - cases.timestamps[firsts]
                case FeatureKind.WAIT:
                    return timestamps - cases.timestamps[np.maximum(positions - 1, firsts)]
                case FeatureKind.HOUR:
                    return timestamps % DAY // HOUR
                case FeatureKind.WEEKDAY:
                    return (timestamps // DAY + _FIRST_WEEKDAY) % 7
                case FeatureKind.COUNT:
                    so_far = (tokens == about).cumsum()
                    return so_far[positions] - so_far[firsts - 1]
                case FeatureKind.ATTRIBUTE:
                    values, codes = values_in_force(cases, about, positions)
                    return np.where(codes > 0, self._values[about].find(values)[codes], np.nan)

        return np.array([column(*feature) for feature in self._columns], np.float32).T

    def _is_category(self, column: int) -> bool:
        return self._columns[column].kind in (FeatureKind.EVENT, FeatureKind.ATTRIBUTE)

    def meets(self, column: int, values: Any, cut: Any) -> Any:
        """Which of a column's values meet the split at `cut`."""
        return values == cut if self._is_category(column) else values > cut

    def cuts(self, column: int, values: Floats) -> Floats:
        """The cuts that a split of these values may try. Durations are rounded, so that rules read well."""
        values = values[~np.isnan(values)]
        if self._is_category(column):
            distinct, counts = np.unique(values, return_counts=True)
            return distinct[np.argsort(-counts, kind="stable")[: tuning.VALUES_TRIED]]
        quantiles = np.arange(1, tuning.CUT_QUANTILES) / tuning.CUT_QUANTILES
        cuts = np.sort(values)[(quantiles * len(values)).astype(int)]
        if self._columns[column].kind in (FeatureKind.ELAPSED, FeatureKind.WAIT):
            return np.unique([rounded_up(cut) for cut in cuts.tolist()])
        return np.unique(cuts)

    def conditions(self, splits: list[Split]) -> tuple[Condition, ...]:
        """The conditions that some splits come to.

        A later bound on the same side makes an earlier one needless, and "is x" makes "is not y" so.
        """
        settled = {split.column for split in splits if split.holds}
        needed: dict[Any, Split] = {}
        for split in splits:
            if not self._is_category(split.column):
                needed[split.column, split.holds] = split
            elif split.holds or split.column not in settled:
                needed[split] = split
        return tuple(map(self._as_condition, needed.values())) or (AfterAnyEvent(),)

    def _as_condition(self, split: Split) -> FeatureTest:
        kind, about = self._columns[split.column]
        match kind:
            case FeatureKind.EVENT:
                return FeatureTest(kind, about, self.words.words[int(split.cut)], split.holds)
            case FeatureKind.ATTRIBUTE:
                return FeatureTest(kind, about, self._values[about].words[int(split.cut)], split.holds)
            case FeatureKind.COUNT:
                return FeatureTest(kind, self.words.words[about], int(split.cut), split.holds)
            case FeatureKind.ELAPSED | FeatureKind.WAIT:
                return FeatureTest(kind, about, split.cut, split.holds)
        return FeatureTest(kind, about, int(split.cut), split.holds)
