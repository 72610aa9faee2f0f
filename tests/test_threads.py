import copy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from semdb import Database, SemdbError, SequenceModel
from semdb.console.session import Console


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def side_by_side(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result(60) for future in [pool.submit(job) for job in jobs]]


def test_one_threads_failure_takes_back_no_other_threads_rules():
    db = Database()

    def work(name, learn):
        for at in range(200):
            learn(f"{name}-{at}")
            with pytest.raises(SemdbError):
                db.run("|a> ++ |1>")

    console = Console(db)
    side_by_side(
        lambda: work("a", lambda label: db.run(f"f |{label}> => |x>")),
        lambda: work("b", lambda label: db.learn("f", label, "x")),
        lambda: work("c", lambda label: console.respond(f"f |{label}> => |x>")),
    )
    assert len(db.run("rel-kets[f]").flatten()) == 600


def test_threads_teach_and_ask_one_model():
    model = SequenceModel()

    def work(name):
        for at in range(25):
            model.learn(["start", f"{name}-{at}"])
            assert f"{name}-{at}" in model.recall(["start"])

    side_by_side(lambda: work("a"), lambda: work("b"), lambda: work("c"))
    assert len(model.recall(["start"])) == 75


def test_a_transaction_is_one_turn():
    db = Database()
    db.run("total |n> => |0>")

    def count():
        for _ in range(100):
            with db.transaction():
                db.learn("total", "n", str(int(db.run("total |n>").first()[0]) + 1))

    side_by_side(count, count, count)
    assert db.run("total |n>") == {"300": 1}


def test_an_operator_may_call_its_database_from_deep_in_a_recursion():
    db, threads = Database(), set()

    @db.operator("note")
    def note(sp):
        threads.add(threading.get_ident())
        db.learn("seen", sp.first()[0], "yes")
        return sp

    db.run("down |*> #=> down note minus[1] |_self>\ndown |0> => |done>")
    answers = side_by_side(lambda: db.run("down |400>"), lambda: db.run("down |300>"))
    assert answers == [{"done": 1}] * 2
    assert len(db.run("rel-kets[seen]").flatten()) == 400
    assert len(threads) > 2


def test_a_large_answer_is_read_while_another_thread_adds_labels():
    db = Database()

    def work(name):
        for turn in range(15):
            labels = [f"{name}-{turn}-{at}" for at in range(300)]
            db.run("\n".join(f"f |{label}> => |to {label}>" for label in labels))
            db.learn("all", name, dict.fromkeys(labels, 1))
            assert list(db.run(f"f all |{name}>").flatten()) == [f"to {label}" for label in labels]

    side_by_side(lambda: work("a"), lambda: work("b"), lambda: work("c"))


def test_a_transaction_that_waits_for_another_thread_gets_an_error_and_no_hang():
    db = Database()
    db.timeout = 0.1
    with pytest.raises(SemdbError, match=r"db\.timeout"), db.transaction():
        side_by_side(lambda: db.run("f |a> => |b>"))
    assert side_by_side(lambda: db.run("f |a>")) == [{}]


def test_a_call_outwaits_the_timeout_while_semdb_is_at_work(tmp_path):
    db, started = Database(), threading.Event()
    db.timeout = 0.1

    class Slow:
        def __fspath__(self):
            if not started.is_set():
                started.set()
                threading.Event().wait(0.4)
            return str(tmp_path / "out.sw")

    assert side_by_side(lambda: db.save(Slow()), lambda: started.wait() and db.run("|a>")) == [None, {"a": 1}]


def test_transactions_that_wait_for_each_others_database_do_not_hang():
    first, second, both = Database(), Database(), threading.Barrier(2)
    first.timeout = second.timeout = 0.1

    def crossing(db, other):
        with db.transaction():
            both.wait()
            other.run("|a>")

    with pytest.raises(SemdbError, match="another thread"):
        side_by_side(lambda: crossing(first, second), lambda: crossing(second, first))


def test_a_copy_has_turns_of_its_own():
    db = Database()
    with db.turns.taken():
        other = copy.deepcopy(db)
        assert side_by_side(lambda: other.budget) == [db.budget]
