import pytest

from semdb import Database
from semdb.console.session import Console


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEMDB_HISTORY", str(tmp_path / "state" / "history"))


@pytest.fixture
def console():
    console = Console(Database(seed=0))
    console.respond("friends |Ann> => |Bo> + 0.5|Cy>\nfriends |Bo> => |Ann>\nage |Ann> => |age: 36>")
    return console
