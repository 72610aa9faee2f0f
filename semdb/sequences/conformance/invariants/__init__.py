"""Invariants: what always holds of a trace, such as "ship always comes after approve".

They are the constraints of the Declare language. Each is also a rule that a user can read and write, such as
`comes-after |ship> => |approve>`. Start reading at `kinds.py`.
"""

from semdb.sequences.conformance.invariants.constraints import Constraint, Invariant
from semdb.sequences.conformance.invariants.kinds import KINDS
from semdb.sequences.conformance.invariants.operands import NONE
from semdb.sequences.conformance.invariants.written import SOURCE, as_rules, in_force, value_text

__all__ = ["KINDS", "NONE", "SOURCE", "Constraint", "Invariant", "as_rules", "in_force", "value_text"]
