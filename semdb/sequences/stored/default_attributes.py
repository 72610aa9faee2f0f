"""The attributes of a model whose user named none. They are chosen from all its cases, whatever files those came in.

Two rules of the model list its logs' other columns in their order, and those of them that were left out for good.
"""

from collections.abc import Collection

from semdb.errors import quoted
from semdb.files import note
from semdb.packages import MODEL
from semdb.sequences.data.attributes import (
    unfit_attributes,
    with_amounts_as_bands,
    with_chosen_attributes,
    with_spare_in_use,
    without_attributes,
    without_spare,
)
from semdb.sequences.data.log import Log
from semdb.sequences.stored.learned import LEARNER
from semdb.sequences.stored.log_reading import as_labels, texts_of
from semdb.store.context import Context

COLUMNS, LEFT_OUT = "log-columns", "log-columns-left-out"


def has_defaults(context: Context) -> bool:
    """Whether the model chooses its own attributes."""
    return bool(texts_of(context, COLUMNS))


def to_join(context: Context, kept: Log, log: Log) -> tuple[Log, Log]:
    """The model's cases and a new log, ready to be joined. The model takes note of the log's columns."""
    columns, read = log.source.other_columns, with_spare_in_use(log).attributes
    left_out = [name for name in columns if name not in read]
    return _to_join(context, kept, log, columns, left_out, log.source.has_named_attributes)


def to_merge(context: Context, kept: Log, other: Context, theirs: Log) -> tuple[Log, Log]:
    """`to_join` for the cases of another model."""
    columns = texts_of(other, COLUMNS)
    are_named = bool(theirs.attributes) and not columns
    return _to_join(context, kept, theirs, columns, texts_of(other, LEFT_OUT), are_named)


def _to_join(
    context: Context, kept: Log, new: Log, columns: Collection[str], left_out: Collection[str], are_named: bool
) -> tuple[Log, Log]:
    if are_named or (kept.attributes and not has_defaults(context)):  # from now on the choice is the user's
        context.unlearn_many([COLUMNS, LEFT_OUT], [MODEL])
        return without_spare(kept, but=new.attributes), without_spare(new, but=kept.attributes)
    _write(context, COLUMNS, list(dict.fromkeys([*texts_of(context, COLUMNS), *columns])))
    if not has_defaults(context):
        return kept, without_spare(new)
    unused = _leave_out(context, kept, left_out)
    kept = without_attributes(with_spare_in_use(kept), unused)
    new = without_attributes(with_spare_in_use(new), texts_of(context, LEFT_OUT))
    return kept, new


def chosen_again(context: Context, kept: Log, cases: Log) -> Log:
    """The `cases` that are to replace the `kept` ones, with the attributes that all of them together call for."""
    if not (has_defaults(context) and len(cases)):
        return cases
    cases = with_amounts_as_bands(with_spare_in_use(cases))
    cases = without_attributes(cases, _leave_out(context, kept, unfit_attributes(cases)))
    return with_chosen_attributes(cases, texts_of(context, COLUMNS), texts_of(context, LEFT_OUT)).tidy()


def _leave_out(context: Context, kept: Log, names: Collection[str]) -> set[str]:
    """Leave these columns out from now on. Return those that were never in use, whose values are to be dropped."""
    before = set(texts_of(context, LEFT_OUT))
    new = set(names) - before
    for name in sorted(new & kept.attributes.keys()):
        note(f"{quoted(name)} now has too many or too long values to be used; --attribute overrules that.")
    _write(context, LEFT_OUT, [name for name in texts_of(context, COLUMNS) if name in before | new])
    return new - kept.attributes.keys()


def _write(context: Context, op: str, names: list[str]) -> None:
    if names != texts_of(context, op):
        context.learn(op, MODEL, as_labels(names), LEARNER)
