"""What a statement has spent of its budget, and why any built-in gave it nothing."""

from semdb.errors import SemdbError
from semdb.language.errors import Line
from semdb.store.rules import Named, Origin
from semdb.values.limits import BUDGET
from semdb.values.sequence import Sequence

FROM_PYTHON = Named("Python")
BOXED_STEP = 30  # steps of the budget for one operator on a value that is no number, besides its kets
_UNLIMITED = 2**62
_MOST_NOTES = 5


class Account:
    def __init__(self) -> None:
        self.origin: Origin = FROM_PYTHON  # the statement's, and so that of the rules that operators learn
        self.notes: dict[str, None] = {}
        self.budget = BUDGET
        self.steps_left = _UNLIMITED

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise SemdbError(
                f"the statement has passed its budget of {self.budget:,} steps of work, so it may never end; "
                "if it should take longer, raise that with `budget STEPS`, --budget or db.budget"
            )

    def charge(self, steps: int) -> None:
        """`spend`, for work that must not be broken off. The next step finds out if the budget is gone."""
        self.steps_left -= steps

    def paid(self, value: Sequence) -> Sequence:
        """Take what a value cost to make from the budget."""
        steps = BOXED_STEP
        for element in value.elements:
            steps += element.cost()
        self.spend(steps)
        return value

    def note(self, why: str) -> None:
        """Explain an empty answer that old files rely on, and that therefore cannot be an error."""
        if len(self.notes) < _MOST_NOTES:
            in_file = isinstance(self.origin, Line) and not self.origin.file.startswith("<")
            self.notes[f"{self.origin.locate('', '')}: " * in_file + why] = None
