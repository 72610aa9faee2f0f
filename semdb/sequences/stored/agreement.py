"""What a context's model says of a predicted rest."""

import numpy as np

from semdb.sequences.conformance.invariants.checker import Checker
from semdb.sequences.data.log import Log
from semdb.sequences.outlook.agreement import Agreement
from semdb.sequences.stored.derived import invariants_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learned import Learned
from semdb.store.context import Context
from semdb.values.vectors import Ints


def agreement_of(context: Context) -> Agreement:
    """The next events and the invariants with which a predicted rest has to agree."""

    def next_events(cases: Log) -> list[str]:
        predictor = learned_of(context).predictor(context)
        answers = predictor.answer(cases, 1, positions=cases.starts[1:] - 1, by_attributes=True)
        return [predictor.corpus.lexicon.words[token] for token in answers.guesses[:, 0].tolist()]

    def checker() -> Checker:
        return Checker([invariant.consequent for invariant in invariants_of(context, None)])

    def breaches(traces: Log) -> Ints:
        rows, _ = context.derived(Checker, Learned.computes, checker).broken_by_traces(traces)
        return np.bincount(rows, minlength=len(traces))

    return Agreement(next_events, breaches)
