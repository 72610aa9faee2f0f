"""Values that Python hands to the variables of a query, so that none has to be pasted into its text."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, timedelta
from numbers import Integral
from typing import Any

from semdb.errors import SemdbError
from semdb.language.engine import Engine, Given
from semdb.language.lines import where_in
from semdb.values.durations import duration_label
from semdb.values.sequence import Sequence, as_sequence
from semdb.values.superposition import Superposition

Values = Mapping[str, Any]  # by the variable's name, with or without its question mark


@contextmanager
def giving(engine: Engine, text: str, values: Values | None) -> Iterator[None]:
    """Within the block, the queries of `text` have these values."""
    if values is not None and not isinstance(values, Mapping):
        raise SemdbError(f'values is a dict such as {{"who": "Ann"}}, not {values!r:.60}')
    given = {f"?{str(name).removeprefix('?')}": value for name, value in (values or {}).items()}
    for name in given:
        if f"|{name}>" not in text or where_in(text) is None:
            raise SemdbError(f"the text has no query with |{name}>; a ket is a variable only in a statement with where")
    usual, engine.given = engine.given, {name: _given(name, value) for name, value in given.items()}
    try:
        yield
    finally:
        engine.given = usual


def _given(name: str, value: Any) -> Given:
    if isinstance(value, Sequence | Superposition):
        return Given(as_sequence(value), is_choice=True)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        weighted = list(value.items()) if isinstance(value, Mapping) else [(x, 1.0) for x in value]
        kets = as_sequence({_label(name, x): weight for x, weight in weighted})
        return Given(kets, is_choice=True, has_spellings=all(_has_spellings(x) for x, _ in weighted))
    return Given(as_sequence(_label(name, value)), is_choice=False, has_spellings=_has_spellings(value))


def _has_spellings(value: Any) -> bool:
    """Text and whole numbers serve as names, and so stand for exactly one label."""
    return not isinstance(value, str | Integral)


def _label(name: str, value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_label(value)
    if not (isinstance(value, str) or hasattr(value, "__float__")) or value != value:
        raise SemdbError(f"|{name}> takes text, a number, a time, a duration or a list of those, not {value!r:.60}")
    return as_sequence(value).first()[0]
