"""The views of a context's own model: what computes each operator of its cases and events."""

from functools import partial

from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.log import Log
from semdb.sequences.stored.breaks import BreaksClauses
from semdb.sequences.stored.case_views import SCORE, CaseViews
from semdb.sequences.stored.derived import past_of, verdicts
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.line_operators import line_attributes
from semdb.store.context import Context
from semdb.store.owned import Owned


def view_of(context: Context, op: str) -> Owned:
    """What computes one of the operators that the context's model has `viewed`."""
    views = context.derived(CaseViews, Learned.computes, partial(_case_views, context))
    if op == SCORE and (clauses := BreaksClauses.within_a_statement(context)):
        # The clauses may rest on any facts. Only the scores are made again when those change.
        rests_on = *Learned.computes, *Learned.depends, *clauses.operators
        judge = partial(_judged, context, clauses)
        return context.derived(SCORE, rests_on, partial(views.scores_by, judge), computed=False)
    return views.by_operator[op]


def _case_views(context: Context) -> CaseViews:
    learned = learned_of(context)

    def cases() -> Log:
        log = learned.viewed_cases
        if learned.line_operators:
            return log.with_details(attributes={**log.attributes, **line_attributes(log)})
        return log

    return CaseViews(
        context.vocabulary,
        cases,
        learned.attribute_operators | {op: op for op in learned.line_operators},
        judge=partial(_judged, context, None),  # for `breaks`, to which the engine itself adds the user's clauses
        foresee=lambda log: past_of(context).outlooks(log),
    )


def _judged(context: Context, clauses: BreaksClauses | None, log: Log) -> list[Verdict]:
    """The verdict of each learned case, as `score --learned` gives it."""
    return verdicts(context, log, None, leave_one_out=True, finished=True, clauses=clauses)
