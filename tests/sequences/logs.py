"""Small event logs for tests, as pandas frames."""

import pandas as pd

from semdb import SequenceModel

START, HOUR = pd.Timestamp("2025-01-06"), 3600


def log(cases, **attributes):
    """From {name: [(event, hour), ...]}. Each attribute is a function of the case's name."""
    rows = [
        {"case": name, "activity": event, "timestamp": at(hour), **{key: of(name) for key, of in attributes.items()}}
        for name, steps in cases.items()
        for event, hour in steps
    ]
    return pd.DataFrame(rows)


def at(hour):
    return START + pd.Timedelta(hours=hour)


def claims(numbers):
    """A week apart. Even ones are paid within 3 hours, and odd ones are checked and refused within 50."""
    ways = [("pay", 2), ("close", 3)], [("check again", 10), ("refuse", 50)]
    return {
        n: [(event, 168 * n + hour) for event, hour in [("open claim", 0), ("read", 1), *ways[n % 2]]] for n in numbers
    }


def cut(cases, size):
    return {name: steps[:size] for name, steps in cases.items()}


def desk(number):
    return ("north", "south")[number % 2]


def learned(frame, **options):
    model = SequenceModel()
    model.learn(frame, **options)
    return model
