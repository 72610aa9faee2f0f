"""What is derived from a context's model and kept until it changes: its scorers and its past."""

from itertools import compress

from semdb.errors import SemdbError
from semdb.sequences.conformance.alerts import of_partial_window
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.clock import latest_time
from semdb.sequences.conformance.evidence.deadlines import Clauses
from semdb.sequences.conformance.invariants import Invariant, in_force
from semdb.sequences.conformance.measures import Grouping
from semdb.sequences.conformance.scorer import Scorer
from semdb.sequences.conformance.thresholds import check_rate
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.conformance.windows import partial_rows
from semdb.sequences.data.log import Log
from semdb.sequences.outlook.outlook import Past
from semdb.sequences.settings import grouping_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.learning import as_learned
from semdb.store.context import Context


def invariants_of(context: Context, rate: float | None) -> list[Invariant]:
    """The invariants that a context's model enforces at this false-alarm rate."""
    return in_force(context, learned_of(context).candidates.invariants(check_rate(rate)))


def scorer_of(context: Context, rate: float | None, leave_one_out: bool, finished: bool) -> Scorer:
    """A scorer for a context's model."""
    model, checked = learned_of(context), check_rate(rate)
    grouping = Grouping(*grouping_of(context))
    calibration = context.derived(
        CalibrationSet,
        Learned.computes,
        lambda: CalibrationSet(model.predictor_of_ended(context), model.candidates, grouping),
    )

    def make() -> Scorer:
        return Scorer(calibration, invariants_of(context, checked), checked, leave_one_out, finished)

    return context.derived((Scorer, checked, leave_one_out, finished), Learned.computes, make)


def verdicts(
    context: Context,
    log: Log,
    rate: float | None,
    leave_one_out: bool,
    finished: bool,
    clauses: Clauses | None = None,
    now: float | None = None,
) -> list[Verdict]:
    """The verdict of each trace in a log.

    With `leave_one_out`, cases that the model keeps as open were never counted, so they are judged as new ones that
    may go on. `now` is the present moment, which by default is the log's latest time.
    """
    scorer = scorer_of(context, rate, leave_one_out, finished).with_clauses(clauses)
    now = latest_time(log) if now is None else now
    if scorer.grouping.has_windows and log.source.window:
        judged = scorer.score(as_learned(context, log) if leave_one_out else log, now)
        for row in partial_rows(log, log.source.window, now):
            judged[row] = of_partial_window(judged[row], log, row)
        return judged
    if not leave_one_out:
        return scorer.score(log, now)
    log, kept = as_learned(context, log), learned_of(context).kept_cases
    open_names = set(compress(kept.names, kept.is_open))
    if not (log.has_details and open_names):
        return scorer.score(log, now)
    open_rows = [row for row, name in enumerate(log.names) if name in open_names]
    counted_rows = [row for row, name in enumerate(log.names) if name not in open_names]
    scorer_of_open = scorer_of(context, rate, leave_one_out=False, finished=False).with_clauses(clauses)
    by_row = dict(zip(counted_rows, scorer.score(log.take(counted_rows), now), strict=True))
    by_row.update(zip(open_rows, scorer_of_open.score(log.take(open_rows), now), strict=True))
    return [by_row[row] for row in range(len(log))]


def past_of(context: Context, last_only: bool = False) -> Past:
    """The past behind the outlooks of a context's model. With `last_only`, its rules ask only for the last event."""
    learned = learned_of(context)
    if not learned.corpus.size:
        raise SemdbError("the model has learned no sequences")
    variants = learned.corpus.variants
    return context.derived((Past, last_only), Learned.computes, lambda: Past(learned.cases, variants, last_only))
