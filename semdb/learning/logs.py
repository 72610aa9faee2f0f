"""What the learner knows of the operators that the model of an event log computes."""

from collections.abc import Collection

from semdb.store.context import Context

EVENTS, ACTIVITY, WAIT, OUTCOME = "events", "activity", "wait", "outcome"
COUNT_OF, WAIT_BEFORE = "count-of-", "wait-before-"  # before an activity, in the names that learned rules define

# The model's own judgements, what is known only by looking at other events, and what is too long to read.
_NO_INPUTS = frozenset(
    "likely-outcome time-remaining unusual-score breaks".split()
    + "next-event next-activity later-event events-so-far event-number case time end-time variant".split()
)
_LATEST = "latest-"  # before an attribute; it too looks at other events
# An operator, and the sets of others from each of which it follows.
_FOLLOWS_FROM = {
    "start-time": [{"end-time"}, {"time"}],
    "duration": [{"start-time", "end-time"}, {"time"}, {WAIT}],
    WAIT: [{"time"}],
    EVENTS: [{"variant"}, {ACTIVITY}],
    OUTCOME: [{"variant"}],
}


def holds_log(context: Context) -> bool:
    return context.owner is not None and EVENTS in context.tables and context.tables[EVENTS].has_computed_rules


def is_machinery(context: Context, op: str) -> bool:
    """Is this one of the operators that make up a sequence model, or one that rules learned from it have defined?"""
    owner = context.owner
    return owner is not None and (op in owner.computes or op in owner.depends or op.startswith((COUNT_OF, WAIT_BEFORE)))


def is_input(context: Context, op: str) -> bool:
    """May rules use this operator? They may use any that the user has written facts for."""
    is_left_out = op in _NO_INPUTS or (op.startswith(_LATEST) and context.tables[op].computed)
    return not (holds_log(context) and is_left_out) or bool(context.tables[op].slots)


def implied(sources: Collection[str]) -> list[str]:
    """The operators that say much the same as these do."""
    return [op for op, sets in _FOLLOWS_FROM.items() if any(others.issubset(sources) for others in sets)]
