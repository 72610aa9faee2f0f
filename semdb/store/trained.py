"""How a trained encoder, pooler or memory is kept in the log.

A part is a rule whose value is its settings. Training replaces that rule with a `Trained` entry, which never
changes: a checkpoint, and a count of the steps taken since. So a failure or `undo` takes training back as it
does any rule, and a step costs no copy. The working part is derived, by replaying those steps.
"""

from typing import Any

from semdb.values.sequence import Sequence

PART = "htm-part"


class Journal:
    """A part's state (None: as it was made), and the inputs that it has learned from since."""

    def __init__(self, checkpoint: dict[str, Any] | None) -> None:
        self.checkpoint = checkpoint
        self.steps: list[Any] = []
        self.checkpoint_bytes = self.bytes = _array_bytes(checkpoint)


class Trained:
    """A part's settings, and the part as it stood when the entry was made."""

    def __init__(self, settings: Sequence, journal: Journal) -> None:
        self.settings, self.journal, self.steps = settings, journal, len(journal.steps)


def _array_bytes(state: Any) -> int:
    return sum(map(_array_bytes, state.values())) if isinstance(state, dict) else getattr(state, "nbytes", 0)
