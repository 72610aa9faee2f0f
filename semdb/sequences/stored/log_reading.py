"""The rules in which a model remembers how its raw log lines were worded as templates."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.packages import MODEL
from semdb.sequences.reading import FIELD_OPTIONS, Known
from semdb.sequences.settings import SESSION, WINDOW
from semdb.store.context import Context
from semdb.store.rules import Named
from semdb.tabular.options import LogFields
from semdb.values import Sequence, escape, fresh, unescape

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings

_EDITION = "log-edition"
_FIELDS = "log-message", "log-level", "log-time", "log-kept", "log-mask"  # in the order of `LogFields`
OPERATORS = (_EDITION, *_FIELDS)


def keep_reading(context: Context, settings: "LogSettings") -> None:
    """Remember how a log was read. The first edition has no rule, as the models of 0.2.0 have none."""
    if settings.edition == 1:
        return
    origin = Named(context.origin(SESSION if settings.session else WINDOW, MODEL))
    for op, value in zip(OPERATORS, (str(settings.edition), *settings.fields), strict=True):
        if texts := [value] if isinstance(value, str) else value:
            context.learn(op, MODEL, as_labels(texts), origin)


def check_wording(ours: Known, is_first_edition: bool, fields: LogFields) -> None:
    """Refuse templates that were worded in another way than a model's own, as one line would then have two."""
    if not ours.templates:
        return
    if ours.is_first_edition != is_first_edition:
        raise SemdbError(
            "semdb 0.2.0 worded templates otherwise, so a model of raw logs that it made does not mix with lines that "
            "were read without it; add the logs to that model with --into, or learn them all again"
        )
    for option, our, their in zip(FIELD_OPTIONS, ours.fields, fields, strict=True):
        if our != their:
            raise SemdbError(
                f"these logs were read with another --{option.replace('_', '-')} than the model's ({_told(their)}, "
                f"and not {_told(our)}), so their templates do not mix; add the logs to the model with --into"
            )


def fields_of(context: Context) -> LogFields:
    """The fields and masks that the model's lines were read by."""
    *named, kept, masks = (texts_of(context, op) for op in _FIELDS)
    message, level, time = (next(iter(texts), None) for texts in named)
    return LogFields(message, level, time, tuple(sorted(kept)), tuple(masks))


def has_first_edition(context: Context) -> bool:
    """Were the model's templates made by 0.2.0, if it has any?"""
    return texts_of(context, _EDITION) in ([], ["1"])


def texts_of(context: Context, op: str) -> list[str]:
    """The labels in one of the model's rules, as plain text."""
    rule = context.get(op, MODEL)
    return list(map(unescape, rule.flatten())) if isinstance(rule, Sequence) else []


def as_labels(texts: Iterable[str]) -> Sequence:
    """The value of a rule from which `texts_of` reads these texts."""
    return Sequence([fresh(escape(text))[0] for text in texts])


def _told(value: str | tuple[str, ...] | None) -> str:
    return " and ".join(map(repr, [value] if isinstance(value, str) else value or ())) or "none"
