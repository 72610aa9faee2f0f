"""What `sequences` and `htm` add to a database. Each is imported at its first use, so only their names are here."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from semdb.errors import SemdbError
from semdb.store.context import Context
from semdb.store.owned import Owned

OPERATORS = {
    name: module
    for module, names in {
        "semdb.sequences.operators": "recall step-table forecast lines-through next-nodes node-words",
        "semdb.htm.operators": "new-encoder new-pooler new-memory encode pool train keep-training columns-expected "
        "columns-after inputs-after cells-after anomaly export-rules export-words",
    }.items()
    for name in names.split()
}
_OWNERS = {"sequence model": "semdb.sequences.stored.learned", "trained part": "semdb.htm.named_parts"}
MODEL = "sequence: model"  # the subject of a model's settings


def restored(kind: str, state: Any) -> Owned:
    """The value that `Owned.to_state` described."""
    owned: Owned = import_module(_OWNERS[kind]).from_state(state)
    return owned


def holds_model(context: Context) -> bool:
    """Whether a context has the settings of a sequence model."""
    return "threshold" in context.tables and MODEL in context.tables["threshold"]


def settle(engine: Any, context: Context, finished: bool = True) -> None:
    """Let a model take in the rules that were written over its own. Unless `finished`, more may follow."""
    if holds_model(context):
        import_module("semdb.sequences.stored.edits").settle(engine, context, finished)
    elif finished and context.owner:
        raise SemdbError(f"the rule threshold |{MODEL}> is missing, and a model needs it")


def case_view(context: Context, op: str) -> Owned:
    """What computes an operator of the cases of a context's model. It rests on all of the model's other parts."""
    view: Owned = import_module("semdb.sequences.stored.views").view_of(context, op)
    return view


def fit_models(contexts: Iterable[Context]) -> None:
    """Let each context's model do the training that it has put off, so that a file saved next opens ready to answer."""
    for context in contexts:
        if context.owner:
            context.owner.fit(context)
