"""One watched column: what its values say, its runs of equal and of missing ones, and its incident."""

from collections.abc import Collection
from dataclasses import astuple
from typing import Any

from semdb.archive import State
from semdb.streams.detect import tuning
from semdb.streams.detect.categories import CategoryChannel
from semdb.streams.detect.episodes import NORMAL
from semdb.streams.detect.incidents import Incident
from semdb.streams.detect.numbers import NumberChannel
from semdb.streams.detect.order import OrderModel, hops
from semdb.streams.detect.run_lengths import Runs

CHANNELS: dict[str, Any] = {channel.kind: channel for channel in (NumberChannel, CategoryChannel)}
_FIRST_LOOK, _LOOKED_AT = 256, 1024  # rows, in judging whether numbers hop among a few levels


class WatchedColumn:
    def __init__(self, kind: str, without: Collection[str], steps: int) -> None:
        self.channel, self.incident, self._without = CHANNELS[kind](without, steps), Incident(), without
        self.seen, self._is_number = 0, kind == NumberChannel.kind
        self._last: Any = None
        self._equal, self._missing = Runs(), Runs()
        self._order: OrderModel | None = None  # only for numbers that hop, since it is slow and tells nothing of others
        self._cause = ""

    def observe(self, value: Any, time: float, mark: str, bar: float) -> float:
        """Give the evidence against a value, or against its absence. `bar` divides that which chance may bring."""
        if value is None:
            self.channel.skip(1)
            self._missing.length += 1
            self._cause = "no value"
            return self._of_run(self._missing, tuning.MISSING_ROWS)
        self.seen += 1
        evidence: float = self.channel.observe(value, time, mark) / bar
        self._cause, is_young = "", self.seen <= tuning.WARM_UP
        if self._missing.length:
            self._missing.end(NORMAL if is_young else mark)
        if not self._is_number:
            return 0.0 if is_young else evidence
        if value == self._last:
            self._equal.length += 1
            if "stuck" not in self._without and (stuck := self._of_run(self._equal, tuning.STUCK_ROWS)) > evidence:
                evidence, self._cause = stuck, "stuck at one value"
        elif self._equal.length:
            self._equal.end(NORMAL if is_young else mark)
        self._last = value
        if self._order and (disorder := self._order.at_level(value)) > evidence:
            evidence, self._cause = disorder, "unfamiliar sequence"
        if self.seen % (_LOOKED_AT if self.seen > _FIRST_LOOK else _FIRST_LOOK) == 0 and "memory" not in self._without:
            self._look_for_order()
        return evidence

    def _of_run(self, runs: Runs, slack: int) -> float:
        """What has gone on for half of a stream's life is how it is."""
        return runs.evidence(slack) if self.seen > tuning.WARM_UP and 2 * runs.length <= self.seen else 0.0

    def _look_for_order(self) -> None:
        values = self.channel.latest(_LOOKED_AT)
        if not hops(values):
            self._order = None
        elif not (self._order and self._order.fits(values)):
            self._order = OrderModel.of_levels(values)

    def reason(self, value: Any) -> str:
        return self._cause or str(self.channel.reason(value))

    def to_state(self) -> State:
        return {
            "kind": self.channel.kind,
            "channel": self.channel.to_state(),
            "seen": self.seen,
            "last": self._last,
            "records": [list(astuple(part)) for part in (self.incident, self._equal, self._missing)],
            "order": self._order and self._order.to_state(),
        }

    def restore(self, state: State) -> None:
        self.channel.restore(state["channel"])
        self.seen, self._last, (incident, equal, missing) = state["seen"], state["last"], state["records"]
        self.incident, self._equal, self._missing = Incident(*incident), Runs(*equal), Runs(*missing)
        if state["order"]:
            self._order = OrderModel()
            self._order.restore(state["order"])
