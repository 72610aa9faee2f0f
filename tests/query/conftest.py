import pytest

import semdb
from semdb.console.session import Console

PACKAGES = """\
needs |app> => |web> + |db>
needs |web> => |ssl> + |log>
needs |db> => |ssl>
needs |ssl> => |libc>
kind (|app> + |db>) => |program>
kind (|web> + |ssl> + |log> + |libc>) => |library>
size (|app> + |log>) => |10>
size (|web> + |db>) => |300>
size |ssl> => |40>
"""
RESTS_ON = """\
rests-on |?a> #=> |?b> where needs |?a> => |?b>
rests-on |?a> #=> |?c> where needs |?a> => |?b>, rests-on |?b> => |?c>
"""


@pytest.fixture
def db():
    """The facts of the specification's examples."""
    database = semdb.Database(seed=0)
    database.run(PACKAGES, "packages.sw")
    return database


@pytest.fixture
def derived(db):
    db.run(RESTS_ON, "rules.sw")
    return db


@pytest.fixture
def console(derived):
    return Console(derived)
