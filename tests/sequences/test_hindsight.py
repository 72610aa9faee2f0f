"""Columns that were worked out from whole cases do not become attributes."""

from random import Random

import pandas as pd
import pytest

from semdb import SequenceModel


def log_with(column):
    """300 cases. `column` gives a case's value from its events and a source of random numbers."""
    random, rows = Random(0), []
    for case in range(300):
        events = [random.choice("abcdefghij"), *random.choice("xy") * random.randrange(1, 10), "end"]
        value = column(events, random)
        times = pd.date_range(pd.Timestamp("2025-01-01") + pd.Timedelta(days=case), periods=len(events), freq="h")
        rows += [(f"c{case}", event, time, value) for event, time in zip(events, times, strict=True)]
    return pd.DataFrame(rows, columns=["case", "activity", "time", "extra"])


def attributes_of(log, **options):
    model = SequenceModel()
    model.learn(log, **options)
    return list(model.learned.cases.attributes)


@pytest.mark.parametrize(
    "column",
    [
        lambda events, _: len(events),
        lambda events, _: "".join(events[1:]),
        lambda events, _: sum(map(ord, "".join(events))),  # an amount, which would be kept as bands
    ],
)
def test_a_column_that_follows_from_the_whole_case_is_left_out_unless_it_is_named(column):
    assert attributes_of(log_with(column)) == []
    assert attributes_of(log_with(column), attribute="extra") == ["extra"]


@pytest.mark.parametrize(
    "column",
    [
        lambda events, _: f"route {events[1]}",  # it decides the way, and has few values
        lambda events, _: f"kind {events[0]}",
        lambda _, random: random.randrange(1000),
        lambda _, random: "home" if random.random() < 0.95 else f"land {random.randrange(20)}",
    ],
)
def test_other_columns_stay(column):
    assert attributes_of(log_with(column)) == ["extra"]
