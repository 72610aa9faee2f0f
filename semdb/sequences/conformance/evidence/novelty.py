"""The evidence of events that were never learned."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from semdb.caching import cached_property
from semdb.rules import in_quotes
from semdb.sequences import tuning
from semdb.sequences.conformance.evidence.base import MOST_NAMED, Evidence, Flagged
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.messages import Wordlist
from semdb.sequences.conformance.verdicts import Finding
from semdb.values.vectors import Floats


class Novelty(Evidence):
    """More events that were never learned than the learned traces had. In text, new words are normal.

    In a raw log where new messages are normal, their number says little, so `NewMessage` stands in.
    """

    name = "novelty"
    allowance = tuning.NOVELTY
    names_the_fault = True

    def measure(self, traces: Traces) -> Floats:
        return traces.sums(traces.is_new)

    def learned(self) -> Traces:
        return self.calibration.large_sample(self.task.finished)

    def calibrate(self) -> float:
        most = self._rank()
        return np.inf if most and self.calibration.has_messages else most + 0.5  # halfway to the next whole number

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        traces, row = flagged.traces, flagged.row
        is_new = traces.is_new[traces.steps_of(row)]
        new = list(dict.fromkeys(compress(traces.words(row), is_new)))
        text = f"never seen: {', '.join(map(in_quotes, new[:MOST_NAMED]))}"
        if len(new) > MOST_NAMED:
            text += f" and {len(new) - MOST_NAMED} more"
        place = int(is_new.argmax()) + 1
        yield Finding(self.name, flagged.score, text, tuple(new[:MOST_NAMED]), place, {"new": new})


class NewMessage(Evidence):
    """A raw log's new message that has a high level, or is unlike all those learned.

    Its threshold does not rise with the one-off lines of the learned log, so that they cannot hide a new error.
    """

    name = "new message"
    allowance = tuning.NOVELTY
    names_the_fault = True

    @cached_property
    def _wordlist(self) -> Wordlist:
        return Wordlist(self.calibration.measurer.predictor.corpus.vocabulary)

    def calibrate(self) -> float:
        is_needed = self.calibration.has_messages and Novelty(self.calibration, self.task).threshold == np.inf
        return self.task.budget.strictness if is_needed else np.inf

    def _weights(self, traces: Traces, steps: slice = slice(None)) -> Floats:
        """The weight of each of these steps, which is 0 for a known message."""
        tokens, places = np.unique(traces.log.tokens[1:][steps] * traces.is_new[steps], return_inverse=True)
        weights = [self._wordlist.weight(traces.log.words[token], traces.leave_one_out) for token in tokens.tolist()]
        return np.array(weights)[places]

    def measure(self, traces: Traces) -> Floats:
        if self.threshold == np.inf:
            return np.zeros(len(traces.log))
        return np.maximum.reduceat(self._weights(traces), traces.first_steps)

    def findings(self, flagged: Flagged) -> Iterator[Finding]:
        at = int(self._weights(flagged.traces, flagged.traces.steps_of(flagged.row)).argmax())
        message = flagged.traces.words(flagged.row)[at]
        yield Finding(
            self.name, flagged.score, f"never seen: {in_quotes(message)}", (message,), at + 1, {"new": [message]}
        )
