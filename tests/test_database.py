import os

import pytest

import semdb


def test_learn_takes_python_values():
    db = semdb.Database()
    db.learn("friends", "Ann", {"Bo": 1.0, "Cy": 0.5})
    db.learn("age", "Ann", 36)
    db.learn("trip", "Ann", ["Oslo", {"Riga": 2}])
    assert [dict(element) for element in db.run("friends |Ann>")] == [{"Bo": 1.0, "Cy": 0.5}]
    assert str(db.run("age |Ann> . trip |Ann>")) == "|36> . |Oslo> . 2|Riga>"


@pytest.mark.parametrize(
    "arguments",
    [("two words", "a", "b"), ("f", 3, "b"), ("f", "a", None), ("f", "a", {"b": float("nan")}), ("f", "a", {1: 1})],
)
def test_learn_refuses_what_is_not_a_rule(arguments):
    with pytest.raises(semdb.SemdbError):
        semdb.Database().learn(*arguments)


def test_databases_share_no_rules_operators_or_random_state():
    first, second = semdb.Database(seed=1), semdb.Database(seed=1)
    first.run("age |Ann> => |36>")
    first.operator("mine")(lambda sp: "yes")
    draw = "pick[5] range(|1>, |1000>)"
    assert first.run(draw) == second.run(draw) != second.run(draw)
    assert not second.run("age |Ann> + mine |x>")


def test_users_register_operators_and_functions():
    db = semdb.Database()

    @db.operator("longer-than")
    def longer_than(sp: semdb.Superposition, length: int = 3):
        return {label: c for label, c in sp.items() if len(label) > length}

    @db.function("ratio")
    def ratio(a: str, b: str):
        return int(a) / int(b)

    assert (
        str(db.run("longer-than (|ant> + |wasp>) . longer-than[2] |ant> . ratio(|1>, |4>)"))
        == "|wasp> . |ant> . |0.25>"
    )
    with pytest.raises(semdb.SemdbError, match="needs a whole number for its length"):
        db.run("longer-than[x] |ant>")
    with pytest.raises(semdb.SemdbError, match="1:1: ratio failed with ZeroDivisionError") as caught:
        db.run("ratio(|1>, |0>)")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_transaction_takes_back_all_its_changes():
    db = semdb.Database()
    with pytest.raises(ValueError, match="stop"), db.transaction():
        db.learn("age", "Ann", 36)
        db.run("age |Bo> => |7>")
        raise ValueError("stop")
    assert not db.run("rel-kets[age]")


def test_bundled_examples_load_by_name_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db = semdb.Database(seed=0)
    db.load("high-order-sequences.sw")
    assert db.run("drop-below[0.5] step-2 |count>").flatten().keys() == {"two"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("wlaks.sw", "did you mean 'walks.sw'"),
        (".", "Is a directory"),
        ("x" * 999, "no such"),
    ],
)
def test_files_that_cannot_be_loaded(name, cause):
    with pytest.raises(semdb.SemdbError, match=cause):
        semdb.Database().load(name)


def test_saving_keeps_permissions_and_links(tmp_path):
    (tmp_path / "real.sw").touch(0o600)
    (tmp_path / "link.sw").symlink_to("real.sw")
    semdb.Database().save(tmp_path / "link.sw")
    assert (tmp_path / "link.sw").is_symlink()
    assert "context" in (tmp_path / "real.sw").read_text()
    assert os.name != "posix" or (tmp_path / "real.sw").stat().st_mode & 0o777 == 0o600
