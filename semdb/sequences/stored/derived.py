"""What is derived from a context's model and kept until it changes: its scorers, and the past behind its outlooks."""

from itertools import compress

from semdb.errors import SemdbError
from semdb.sequences.conformance.invariants import Invariant, check_rate, in_force
from semdb.sequences.conformance.scorer import Scorer, Usual, Verdict
from semdb.sequences.data.log import Log
from semdb.sequences.outlook.outlook import Past
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.learning import as_learned
from semdb.store.context import Context


def invariants_of(context: Context, rate: float | None) -> list[Invariant]:
    return in_force(context, learned_of(context).candidates.invariants(check_rate(rate)))


def scorer_of(context: Context, rate: float | None, learned: bool, finished: bool) -> Scorer:
    model, checked = learned_of(context), check_rate(rate)
    usual = context.derived(Usual, Learned.computes, lambda: Usual(model.predictor(context), model.candidates))

    def make() -> Scorer:
        return Scorer(usual, invariants_of(context, checked), checked, learned, finished)

    return context.derived((Scorer, checked, learned, finished), Learned.computes, make)


def verdicts(context: Context, found: Log, rate: float | None, learned: bool, finished: bool) -> list[Verdict]:
    """Of `learned` cases, those kept as open were never counted, so they are judged as new ones that may go on."""
    scorer, kept = scorer_of(context, rate, learned, finished), learned_of(context).cases
    aside = set(compress(kept.names, kept.is_open)) if learned else ()
    if not (found.has_details and aside):
        return scorer.score(as_learned(context, found) if learned else found)
    by_row: dict[int, Verdict] = {}
    for judge, is_aside in ((scorer, False), (scorer_of(context, rate, False, False), True)):
        rows = [row for row, name in enumerate(found.names) if (name in aside) == is_aside]
        part = found.take(rows)
        by_row.update(zip(rows, judge.score(as_learned(context, part)), strict=True))
    return [by_row[row] for row in range(len(by_row))]


def past_of(context: Context, last_only: bool = False) -> Past:
    """That of the context's model, kept until it changes."""
    learned = learned_of(context)
    if not learned.corpus.size:
        raise SemdbError("the model has learned no sequences")
    lines = learned.corpus.variants
    return context.derived((Past, last_only), Learned.computes, lambda: Past(learned.cases, lines, last_only))
