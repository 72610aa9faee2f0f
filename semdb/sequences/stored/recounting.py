"""Bringing a model's variants in line with an update of its cases."""

import numpy as np

from semdb.sequences.data import updates
from semdb.sequences.stored.case_policy import POLICY_OPERATORS, policy_of
from semdb.sequences.stored.learned import Learned
from semdb.store.context import Context


def updated(learned: Learned, update: updates.Update) -> Learned:
    """The model with the update's cases, and with the counts that follow from them."""
    gone = update.gone.with_words(learned.learned_as(update.gone.words))
    change = learned.corpus.to_forget(gone, if_learned=True)  # lines may have been edited
    added = learned.numbered(update.added.as_first_met())
    return in_order_of_cases(learned.plus(change, added).with_cases(update.cases))


def in_order_of_cases(learned: Learned) -> Learned:
    """The model with its lines numbered as their first cases come, and then those without a case.

    A case that is cut between two files is counted in its first part for a while. This leaves no sign of that.
    """
    ended = np.flatnonzero(~learned.kept_cases.is_open & (learned.variant_rows >= 0))
    first_cases = np.full(len(learned.corpus.variants), len(learned.kept_cases))
    np.minimum.at(first_cases, learned.variant_rows[ended], ended)
    return learned.with_corpus(learned.corpus.in_order(first_cases.argsort(kind="stable")))


def follow_policy(context: Context, learned: Learned) -> None:
    """Judge the cases again if a rule on how they end, or on how long they are kept, has just been written."""

    def follow() -> None:
        policy, cases = policy_of(context), learned.kept_cases
        if any(policy) and len(cases):
            update = updates.judged_again(cases, policy)
            if not np.array_equal(update.cases.statuses, cases.statuses):
                updated(learned, update).keep(context)

    context.derived(follow_policy, POLICY_OPERATORS, follow, computed=False)
