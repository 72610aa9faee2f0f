"""How a model's cases are stored: as `case-events` rules, and in a snapshot."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from semdb.sequences.data.attributes import attribute_ket, read_attribute
from semdb.sequences.data.log import Event, Log
from semdb.values import escape, unescape
from semdb.values.labels import SEPARATOR
from semdb.values.vectors import Floats

TIME, STILL_OPEN = "time", "case: still open"  # in the spelling of a case as a rule


def case_texts(cases: Log) -> Iterator[str]:
    """Each case as a value: `|pay> + |time: 2025-01-06 18:01:00> + |resource: Bo> . ...`."""
    kets = np.array([f"|{escape(word)}>" for word in cases.words], object)[cases.tokens]
    timed = np.flatnonzero(~np.isnan(cases.timestamps))
    kets[timed] += np.array([f" + |{TIME}: {moment}>" for moment in moments(cases.timestamps[timed])], object)
    for name, (values, codes) in cases.attributes.items():
        kets += np.array([f" + |{attribute_ket(name, value)}>" if value else "" for value in values], object)[codes]
    for (start, end), is_open in zip(pairwise(cases.starts.tolist()), cases.is_open, strict=True):
        text = " . ".join(kets[start : end - 1])
        yield f"{text} . |{STILL_OPEN}>" if is_open else text


def cases_to_state(cases: Log) -> list[Any]:
    """What a snapshot keeps of the cases."""
    attributes = [[name, *attribute] for name, attribute in cases.attributes.items()]
    return [cases.names, cases.words, cases.tokens, cases.timestamps, attributes, cases.is_open]


def cases_from_state(state: Any) -> Log:
    """Undo `cases_to_state`. A ValueError means that the arrays do not agree."""
    names, words, tokens, timestamps, listed, is_open = state
    attributes = {name: (values, codes) for name, values, codes in listed}
    cases = Log.of_tokens(words, tokens).with_details(names, timestamps, attributes, is_open.astype(bool))
    for values, codes in [(words, tokens), *attributes.values()]:
        if len(codes) != len(timestamps) or not 0 <= codes.min() <= codes.max() < len(values):
            raise ValueError
    if not len(names) == len(is_open) == len(cases):
        raise ValueError
    return cases


def moments(timestamps: Floats) -> list[str]:
    """Timestamps as `2025-01-06 18:01:00`, with a fraction of a second only where there is one."""
    texts = np.datetime_as_string(np.round(timestamps * 1e6).astype("datetime64[us]")).tolist()
    return [text.replace("T", " ").rstrip("0").removesuffix(".") for text in texts]


def read_events(elements: list[list[str]]) -> list[Event]:
    """Undo `case_texts` for one case's labels. A ValueError says what is wrong."""
    events = []
    for labels in elements:
        attributes = dict(read_attribute(label) for label in labels if SEPARATOR in label)
        if len(words := [label for label in labels if SEPARATOR not in label]) != 1:
            raise ValueError("each element must hold one event")
        moment = attributes.pop(TIME, None)
        time = np.datetime64(moment, "us").astype(np.int64).item() / 1e6 if moment else np.nan
        events.append((unescape(words[0]), time, attributes))
    return events
