"""What a Python caller gives a model, as sequences: text, lists, data frames, and events with their times."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from numbers import Real
from typing import Any

import numpy as np

from semdb.errors import SemdbError, UnreadableToken
from semdb.files import is_frame
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.log import Log
from semdb.sequences.interface.tokens import Tokens, words_of
from semdb.sequences.reading import KEYWORDS, read_sequences
from semdb.sequences.stored.learning import known_of
from semdb.store.context import Context

Many = Iterable[Tokens] | Log


def prefix_words(corpus: Corpus, prefix: Tokens) -> list[str]:
    """Text that is a learned token, or such tokens with commas, is not split at its spaces."""
    if isinstance(prefix, str) and " " in (text := prefix.strip()):
        for words in ([text], text.split(", ")):
            if all(map(corpus.knows, words)):
                return words
    return words_of(prefix)


def frame_sequences(context: Context, given: Any, columns: dict[str, Any]) -> Log | None:
    """The cases of what is given, if it is a data frame."""
    if wrong := [name for name in columns if name not in KEYWORDS or not is_frame(given)]:
        raise SemdbError(f"'{wrong[0]}' is no option here; a data frame takes case, event, time and attribute")
    return read_sequences(given, known=known_of(context), **columns) if is_frame(given) else None


@contextmanager
def many_sequences(context: Context, lines: Many, verb: str) -> Iterator[Log]:
    """Within the block, a token that the encoder cannot read is named with its sequence."""
    if (framed := frame_sequences(context, lines, {})) is not None:
        lines = framed
    if not isinstance(lines, Log):
        if isinstance(lines, str | Mapping) or not isinstance(lines, Iterable):
            many = verb if verb == "evaluate" else f"{verb}_many"
            raise SemdbError(f"{many} takes a list of sequences" + f"; {verb} takes one" * (many != verb))
        lines = Log.of(map(words_of, lines))
    try:
        yield lines
    except UnreadableToken as error:
        is_given = error.token in lines.words
        raise (error.at(f"sequence {lines.first_with(error.token) + 1}") if is_given else error) from None


def one_case(corpus: Corpus, case: Any) -> Log:
    """From tokens, or from pairs of an event and its time."""
    if is_frame(case):
        raise SemdbError("outlook takes one case; predict takes a data frame")
    steps: Any = list(case) if isinstance(case, Iterable) and not isinstance(case, str | bytes | Mapping) else case
    if not (isinstance(steps, list) and steps and all(isinstance(x, tuple | list) and len(x) == 2 for x in steps)):
        return Log.of([prefix_words(corpus, steps)])
    events = words_of([event for event, _ in steps])
    timestamps = np.array([moment(time) for _, time in steps], float)
    order = range(len(timestamps)) if np.isnan(timestamps).any() else timestamps.argsort(kind="stable")
    return Log.of_events(["1"], [[(events[at], timestamps[at], {}) for at in order]])


def moment(time: Any) -> float | None:
    """Seconds since 1970, from those, a datetime, a text or "now". A time with no zone is taken as the log's own."""
    if time is None:
        return None
    if isinstance(time, str) and time == "now":
        return datetime.now(UTC).timestamp()
    from semdb.tabular.times import TimeReader

    try:
        seconds = float(time if isinstance(time, Real) else TimeReader()([str(time)]).item())
    except SemdbError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise SemdbError(f"{time!r:.80} cannot be read as a time; write it like 2025-01-31 or '2025-01-31 14:00'")
    return seconds
