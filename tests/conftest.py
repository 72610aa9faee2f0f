import re

import pytest
from hypothesis import settings

import semdb
from semdb.console.session import Console

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("explore", deadline=None, database=None)  # pytest --hypothesis-profile explore
settings.load_profile("seeded")


@pytest.fixture
def replay():
    """Check a console transcript: what was typed after each `sa: `, then what came back. `...` matches anything."""

    def check(transcript, console=None):
        console = console or Console(semdb.Database(seed=0))
        _prose, *turns = re.split(r"^sa: ", transcript, flags=re.MULTILINE)
        assert turns, "no example to run"
        for turn in turns:
            typed, expected = re.match(
                r"(.*(?:[#!]4?=>| where)(?:\n  .*)+|.*\):(?:\n.*)*?\nend:|.*)\n?((?s:.*))", turn
            ).groups()
            shown = console.respond(typed, hints=True)
            assert matches(expected, shown), f"after typing: {typed}\nexpected:\n{expected}\ngot:\n{shown}"

    return check


def matches(expected, shown):
    expected, shown = (re.sub(r" +$", "", text, flags=re.MULTILINE).strip("\n") for text in (expected, shown))
    return re.fullmatch("(?s:.*)".join(map(re.escape, expected.split("..."))), shown)


@pytest.fixture(name="matches")
def matches_fixture():
    return matches
