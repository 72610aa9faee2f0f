"""The kinds of evidence that a trace is unusual. Each is one class: its measure, its share of the rate and its reason.

To add a kind, subclass `Evidence` and put the class in `EVIDENCE`. docs/architecture.md has a short example, and
`Traces` in `measures.py` has the measures to build on.
"""

from semdb.sequences.conformance.evidence.base import Evidence, Flagged, Task
from semdb.sequences.conformance.evidence.breaches import EventInvariants, TraceInvariants
from semdb.sequences.conformance.evidence.new_messages import NewMessage
from semdb.sequences.conformance.evidence.novelty import Novelty
from semdb.sequences.conformance.evidence.rare_sets import FarSet, RareSet
from semdb.sequences.conformance.evidence.steps import Order, Step

__all__ = ["EVIDENCE", "Evidence", "Flagged", "Task"]

# In the order in which a reason tells them. Those of `deadlines.py` follow.
EVIDENCE: list[type[Evidence]] = [Novelty, NewMessage, RareSet, FarSet, Step, Order, TraceInvariants, EventInvariants]
