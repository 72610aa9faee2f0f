"""The evidence of events that were never learned."""

from collections.abc import Iterator
from itertools import compress

from semdb.rules import in_quotes
from semdb.sequences import tuning
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence.base import MOST_NAMED, Evidence, Flagged
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.verdicts import Finding
from semdb.values.vectors import Floats


class Novelty(Evidence):
    """More events that were never learned than the learned traces had. In text, new words are normal."""

    name = "novelty"
    allowance = tuning.NOVELTY
    names_the_fault = True

    @classmethod
    def applies_to(cls, calibration: CalibrationSet) -> bool:
        return not calibration.grouping.is_raw  # where `NewMessage` stands in

    def measure(self, traces: Traces) -> Floats:
        return traces.sums(traces.is_new)

    def learned(self) -> Traces:
        return self.calibration.large_sample(self.task.finished)

    def calibrate(self) -> float:
        return self._rank() + 0.5  # halfway to the next whole number

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        is_new = traces.is_new[traces.steps_of(row)]
        new = list(dict.fromkeys(compress(traces.words(row), is_new)))
        text = f"never seen: {', '.join(map(in_quotes, new[:MOST_NAMED]))}"
        if len(new) > MOST_NAMED:
            text += f" and {len(new) - MOST_NAMED} more"
        place = int(is_new.argmax()) + 1
        yield Finding(self.name, flagged.score, text, tuple(new[:MOST_NAMED]), place, {"new": new})
