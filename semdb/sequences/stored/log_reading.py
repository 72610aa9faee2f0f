"""The rules in which a model remembers how its raw log lines were worded as templates."""

from typing import TYPE_CHECKING

from semdb.packages import MODEL
from semdb.sequences.settings import SESSION, WINDOW
from semdb.store.context import Context
from semdb.store.rules import Named
from semdb.tabular.options import LogFields
from semdb.values import Sequence, Superposition, escape, fresh, unescape

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings

_EDITION, _KEPT = "log-edition", "log-kept"
_NAMED = "log-message", "log-level", "log-time"
OPERATORS = (_EDITION, *_NAMED, _KEPT)


def keep_reading(context: Context, settings: "LogSettings") -> None:
    """Remember how a log was read. The first edition has no rule, as the models of 0.2.0 have none."""
    if settings.edition == 1:
        return
    origin = Named(context.origin(SESSION if settings.session else WINDOW, MODEL))
    for op, text in zip((_EDITION, *_NAMED), (str(settings.edition), *settings.fields[:3]), strict=True):
        if text:
            context.learn(op, MODEL, fresh(escape(text)), origin)
    if kept := settings.fields.kept:
        context.learn(_KEPT, MODEL, Sequence([Superposition(dict.fromkeys(map(escape, kept), 1.0))]), origin)


def fields_of(context: Context) -> LogFields:
    """The fields that the model's structured lines were read by."""
    message, level, time = (next(iter(_texts(context, op)), None) for op in _NAMED)
    return LogFields(message, level, time, tuple(sorted(_texts(context, _KEPT))))


def has_first_edition(context: Context) -> bool:
    """Were the model's templates made by 0.2.0, if it has any?"""
    return _texts(context, _EDITION) in ([], ["1"])


def _texts(context: Context, op: str) -> list[str]:
    rule = context.get(op, MODEL)
    return list(map(unescape, rule.flatten())) if isinstance(rule, Sequence) else []
