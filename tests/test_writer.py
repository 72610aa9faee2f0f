import runpy
import tracemalloc
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import Database, SemdbError, Sequence, Superposition, Writer, ket

PIECES = [
    *'ab1 <|>\n\r\t\x0b\x1c\x85\u2028\xa0\0\ud800\ufeff*"()+-.:!#',
    "--",
    "=>",
    "#=>",
    "exit sw",
    "_self",
    "context",
]
NOISE = st.lists(st.sampled_from([*PIECES, "|a>", "evil |x> => |y>", "  "]), max_size=5).map("".join)
NAMES = st.sampled_from(["", "a", "exit", "!", "a+", "supported-ops"]) | NOISE
LINES = st.sampled_from(["|a>", "f |_self>", "g |x> => |y>", "g |x> #=>", "-- note", "", "exit sw"]) | NOISE
BODIES = st.lists(LINES, max_size=3) | st.lists(LINES, max_size=3).map("\n".join)
COEFFICIENTS = st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.lists(st.dictionaries(st.sampled_from(["a", "_self"]) | NOISE, COEFFICIENTS, max_size=2), max_size=3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("writer") / "out.sw"


def learned_from(path, write):
    """Whether the call was accepted, and what the real parser then learns from it, between two other rules."""
    with Writer(path) as sw:
        sw.stored("first", "mark", ["|a>", "|b>"])
        try:
            write(sw)
            accepted = True
        except SemdbError:
            accepted = False
        sw.learn("last", "mark", "c")
    db = Database()
    db.load(path)
    rules = {}
    for context in db.engine.store.contexts.values():
        rules |= {(op, label): context.get(op, label) for label, ops in context.subjects() for op in ops}
        rules |= {(op, count): rule for op, count, rule in context.functions()}
    assert rules.pop(("first", "mark")).lines == ("|a>", "|b>")
    assert rules.pop(("last", "mark")) == ket("c")
    name = rules.pop(("", "context")).first()[0].removeprefix("context: ")
    return accepted, rules, name


@settings(max_examples=300)
@given(st.sampled_from(["learn", "add", "append"]), NAMES, st.just("s") | NOISE, VALUES)
def test_a_value_rule_is_that_rule_or_an_error(path, method, op, subject, value):
    accepted, rules, context = learned_from(path, lambda sw: getattr(sw, method)(op, subject, value))
    assert context == "global context"
    assert rules == ({(op, subject): Sequence(value)} if accepted and Sequence(value) else {})


@settings(max_examples=300)
@given(st.just("f") | NAMES, st.just("s") | st.integers(0, 5) | NOISE, BODIES)
def test_a_stored_rule_is_that_rule_or_an_error(path, op, subject, body):
    method = Writer.function if isinstance(subject, int) else Writer.stored
    accepted, rules, context = learned_from(path, lambda sw: method(sw, op, subject, body))
    text = body if isinstance(body, str) else "\n".join(body)
    assert context == "global context"
    assert {head: "\n".join(rule.lines).split() for head, rule in rules.items()} == (
        {(op, subject): text.split()} if accepted else {}
    )


@given(NOISE)
def test_a_comment_is_never_a_rule(path, text):
    assert learned_from(path, lambda sw: sw.comment(text)) == ("\ud800" not in text, {}, "global context")


@given(NOISE)
def test_a_switch_is_that_switch_or_an_error(path, name):
    accepted, rules, context = learned_from(path, lambda sw: sw.context(name))
    assert (context, list(rules)) == ((name, [("previous", "context")]) if accepted else ("global context", []))


def test_each_kind_of_line(path):
    with Writer(path) as sw:
        sw.comment("Pets\nand more")
        sw.context("pets")
        sw.blank_line()
        sw.learn("eats", "cat", 2 * ket("fish") - ket("milk") / 4)
        sw.add("eats", ket("cat"), "mice")
        sw.append("route", 7, ["a", 2])
        sw.stored("legs", "*", "|4>", memoize=True)
        sw.function("both", 2, "\n  x |y> => |_self1>\n\n  |_self2>\n")
    assert path.read_text().splitlines() == [
        *["-- Pets", "-- and more", "|context> => |context: pets>", "", "eats |cat> => 2|fish> - 0.25|milk>"],
        *["eats |cat> +=> |mice>", "route |7> .=> |a> . |2>", "legs |*> !=> |4>"],
        *["both (*,*) #=>", "    x |y> => |_self1>", "    |_self2>"],
    ]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda sw: sw.learn("a", "x> => |y", "z"), "semdb.escape"),
        (lambda sw: sw.learn("a b", "x", "z"), "cannot be an operator's name"),
        (lambda sw: sw.learn(None, "x", "z"), "is text"),
        (lambda sw: sw.learn("a", ket("x") + ket("y"), "z"), "one label"),
        (lambda sw: sw.learn("a", "x", {"z": float("nan")}), "finite"),
        (lambda sw: sw.learn("", "context", "z"), "switch of context"),
        (lambda sw: sw.stored("a", "x", "|y"), "<rule>:1"),
        (lambda sw: sw.stored("a", "x", ""), "no body"),
        (lambda sw: sw.stored("a", "x", ket("y")), "a body is .sw text"),
        (lambda sw: sw.stored("a", "x", ["|y>", "exit sw"]), "would end the file"),
        (lambda sw: sw.function("a", 5, "|y>"), "1, 2, 3 or 4"),
    ],
)
def test_an_error_says_why_and_leaves_the_old_file(tmp_path, write, message):
    (tmp_path / "out.sw").write_text("old")
    with pytest.raises(SemdbError, match=message), Writer(tmp_path / "out.sw") as sw:
        sw.learn("fine", "so far", "yes")
        write(sw)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_callers_own_error_passes_through(tmp_path):
    with pytest.raises(FileNotFoundError), Writer(tmp_path / "out.sw"):
        (tmp_path / "absent").read_text()
    assert not list(tmp_path.iterdir())


def test_misuse_is_explained(tmp_path):
    with pytest.raises(SemdbError, match="inside its block"):
        Writer(tmp_path / "out.sw").comment("early")
    with pytest.raises(SemdbError, match="semdb convert"):
        Writer(tmp_path / "out.csv")
    with pytest.raises(SemdbError, match="cannot write"), Writer(tmp_path / "absent" / "out.sw"):
        pass


def test_memory_does_not_grow_with_the_file(path):
    with Writer(path) as sw:
        sw.learn("warm", "up", "first")
        tracemalloc.start()
        for n in range(2000):
            sw.learn("next", n, "x" * 1000)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_values_combine_as_python_users_expect():
    a, b = ket("a"), ket("b")
    assert np.float64(2) * a == {"a": 2}
    assert np.int64(2) * Sequence([a, b]) / 4 == Sequence([a / 2, b / 2])
    assert {"b": 2} - a == Superposition({"b": 2, "a": -1})
    assert (5 * a / 3)["a"] == 5 / 3
    assert ket(3) == ket("3")
    assert Sequence(2 * a + b) == 2 * a + b
    assert Sequence("word") == ket("word")
    assert Sequence([a, b, a])[1:] == Sequence([b, a])
    with pytest.raises(SemdbError, match="a label with its coefficient"):
        Superposition(["ab"])


def test_the_times_table_is_what_its_script_makes(tmp_path, monkeypatch):
    examples = files("semdb.examples")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(examples / "make_times_table.py"), run_name="__main__")
    assert (tmp_path / "times-table.sw").read_text() == (examples / "times-table.sw").read_text()
    db = Database()
    db.load("times-table.sw")
    assert db.run("times-3 |4>") == ket(12)
    assert db.run("factors |12>") == {"2": 1, "3": 1, "4": 1, "6": 1}
    assert db.run("common-factors(|12>, |8>)") == {"2": 1, "4": 1}


def test_a_clause_is_written_only_if_it_would_load(tmp_path):
    with Writer(path := tmp_path / "out.sw") as sw:
        sw.learn("f", "a", "b")
        sw.clause("r", "?a", "|?b> where  -- a remark\n\n  f |?a> => |?b>, not s |?a> => |?b>")
        for query, cause in [
            ("|?b> where r |?a> => |?b>", "cannot go through `not`"),
            ("|?c> where f |?a> => |?b>", "nothing binds"),
            ("|?b> where f |?a> => |?b>\nf |x> => |y>", "one query"),
            ("|?b> where f |?a> => |?b>,", "must follow"),
            ("|b>", "one query"),
        ]:
            with pytest.raises(SemdbError, match=cause):
                sw.clause("s", "?a", query)
        with pytest.raises(SemdbError, match="is a clause"):
            sw.stored("s", "?a", "|?b> where f |?a> => |?b>")
        sw.context("other")
        sw.clause("s", "?a", "|?b> where r |?a> => |?b>")
    assert path.read_text().splitlines()[1:] == [
        "r |?a> #=> |?b> where f |?a> => |?b>, not s |?a> => |?b>",
        "|context> => |context: other>",
        "s |?a> #=> |?b> where r |?a> => |?b>",
    ]
