"""Opening the models that earlier releases stored. No other file of the package knows an older version.

- Version 1 (0.1.0) was its nodes, and its `step-k` rules ran them one by one. Its file has no `model-format` rule.
- Version 2 (0.2.0) did not tell a case that seemed to have ended from one that was said to, so both open as finished.
  It let some faulty edits pass. Its snapshot did not name the families of its gate or its index.

To change what is stored, raise `settings.VERSION` and add a step here.
"""

from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.packages import MODEL
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.lexicon import Lexicon
from semdb.sequences.data.log import NO_CASES
from semdb.sequences.settings import (
    COUNT,
    FORMAT,
    LINE,
    NODE,
    PATTERN,
    THEN,
    VERSION,
    WEIGHTS,
    ModelSettings,
    has_body,
    line_number,
)
from semdb.sequences.stored.cases import cases_to_state
from semdb.sequences.stored.nodes import Nodes
from semdb.sequences.stored.stated import stated_rule
from semdb.sequences.stored.weights import is_weights_label
from semdb.sequences.stored.written_settings import learn_body
from semdb.store.context import Context
from semdb.store.rules import Named
from semdb.values import fresh, unescape

# How the comments that version 1 wrote begin. Saving over its file does not keep them as the user's.
OLD_COMMENTS = (
    "Sequences as if-then",
    "Each distinct start",
    "one cell in each",
    "Try `the-table`",
    "`wake` finds",
    "This encoder gives",
)
_STEP_OF_VERSION_1 = "coeff-sort normalize drop node-words weigh-by[count] advance^{} wake |_self>"
_FAMILIES_OF_VERSION_2 = (
    "anything, last 1, last 2, last 3, last 4, last 5, last 6, last 8, last 12, whole, x_, x__, x___, x____, x_x, xx_, "
    "x__x, set of 2, set of 3, set of 5, set of 128, own 0, own 1, own 2"
).split(", ")
_LOOSE_ROWS_OF_VERSION_2 = range(10, 21)


# Snapshots


def upgraded_state(state: dict[str, Any]) -> dict[str, Any]:
    """A model's state in a snapshot, as it is written today. Its "version" still says which release wrote it."""
    if "version" in state:
        if state["version"] > VERSION:
            raise SemdbError(
                f"its model has format {state['version']}; this semdb reads up to {VERSION}, so upgrade it"
            )
        return state
    if "nodes" in state:
        return _from_version_1(state)
    indexed = {_FAMILIES_OF_VERSION_2[row]: row for row in _LOOSE_ROWS_OF_VERSION_2}
    named = {"families": _FAMILIES_OF_VERSION_2, "indexed": indexed}
    return {"version": 2, **named, "cases": cases_to_state(NO_CASES), **state}


def _from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    nodes = Nodes(state["nodes"]["parent"], state["nodes"]["token"] + 1, state["nodes"]["count"])
    if (nodes.parents >= np.arange(len(nodes.parents))).any() or nodes.tokens.max() > len(state["labels"]):
        raise ValueError
    lexicon = Lexicon(["", *map(unescape, state["labels"])])
    corpus = Corpus.empty(lexicon).plus(nodes.variants(lexicon.words))
    never_fitted = {"families": [], "gate": [[], 0.0, corpus.size]}
    return {"version": 1, "cases": cases_to_state(NO_CASES), **never_fitted, **corpus.to_state()}


# Rules


def written_version(context: Context) -> int:
    """The version of a model whose rules have just been written into a context."""
    written = context.get(FORMAT, MODEL)
    if written is None:
        return 1 if _has_rules_of_version_1(context) else VERSION
    for version in range(2, VERSION + 1):
        if written == fresh(str(version)):
            return version
    raise context.fault(FORMAT, MODEL, f"is not {VERSION}, which this semdb reads; upgrade it")


def allows_faulty_edits(version: int) -> bool:
    """Whether a version's files may hold unchecked settings, and cells that are only near a node's."""
    return version < 3


def before_taking_rules(context: Context) -> None:
    """Make the rules of a version 1 file fit to be taken in as those of today's are."""
    if not _has_rules_of_version_1(context):
        return
    context.remove_many((WEIGHTS,), list(filter(is_weights_label, context.table(WEIGHTS).slots)))  # of another kind
    if any(label.startswith(NODE) for label in context.table(THEN).slots):
        context.remove_many((FORMAT,), [MODEL])  # loading it again begins the model afresh
    nodes_without_then = [x for x in context.table(COUNT).slots if x.startswith(NODE) and x not in context.table(THEN)]
    context.remove_many((COUNT,), nodes_without_then)


def set_own_facts_aside(engine: Engine, context: Context) -> None:
    """In version 1, a user's facts could have the names of lines or of stated rules. Those get other names."""
    if not _has_rules_of_version_1(context):
        return
    heads = [(op, label) for op in (LINE, COUNT) for label in context.table(op).slots if line_number(label)]
    for label in context.table(THEN).slots:
        try:
            stated_rule(context, label)
        except SemdbError:
            heads += [(PATTERN, label), (THEN, label)]
    for op, label in heads:
        context.learn(f"own-{op}", label, context.tables[op].rule(label), Named(context.origin(op, label)))
        context.remove_many((op,), [label])
        engine.output.hint(f"{op} |{label}> is now own-{op} |{label}>, since a model's {op} rules have a meaning")


def replace_stored_rules(engine: Engine, context: Context) -> None:
    """The rules of version 1 that ran the nodes become those that ask the index. Any that the user changed stay."""
    if not _has_rules_of_version_1(context):
        return
    settings = ModelSettings.of(context)
    steps = {f"step-{step}": _STEP_OF_VERSION_1.format(step) for step in range(1, settings.steps + 1)}
    table = f"table[ket,{','.join(steps)}] rel-kets[encode] |>"
    old_bodies = steps | {"the-table": table, "which-sequence": "lines-through wake |_self>"}
    for op, body in settings.bodies().items():
        if has_body(context, op, old_bodies[op]):
            learn_body(engine, context, op, body, context.origin(op, "*"))


def _has_rules_of_version_1(context: Context) -> bool:
    return has_body(context, "step-1", _STEP_OF_VERSION_1.format(1))
