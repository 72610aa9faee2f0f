"""Questions that are easy to get wrong, or to answer far too slowly."""

import re
import tracemalloc
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("|?p> where size |?p> => |?s>, not |1> // (|?s> -- |10>) => |3>, |?s> > |10>", "|web> + |db> + |ssl>"),
        ("|?p> where kind |?p> => |?k>, not (size |?p> > |20>) && size |?p> < |100>", "|app> + |log>"),
        ("f |?p> #=> 12 |?s> where size |?p> => |?s>\nf |?p> #=> 1 2 |?s> where size |?p> => |?s>\nf |db>", "14|300>"),
        ("|?p> where kind |?p> => |?k>, size |?p> == min-of[size] (|?q> where kind |?q> => |?k>)", "|app> + |log>"),
    ],
)
def test_answers(db, text, expected):
    assert str(db.run(text)) == expected


@pytest.mark.parametrize(
    ("conditions", "value", "expected"),
    [
        ("kind |?p> => |?k>, not needs |?p> => |?x>", ["ssl", "web"], "|ssl> + |log> + |libc>"),
        ("kind |?p> => |program>, not needs |?p> => |?x>", [], "|app> + |db>"),
        ("size |?p> => |?x>", 10.0, "|app> + |log>"),
        ("size |?p> => |?x>", [40.0, 7.5], "|ssl>"),
        ("size |?p> => |?x>", {40: 2}, "2|ssl>"),
        ("size |?p> => |?x>", "10.0", "|>"),
        ("kind |?p> => |program>, not size |?p> => |?x>", 10.0, "|db>"),
        ("size |?p> > |?x>", [40.0], "|web> + |db>"),
        ("built |?p> => |?x>", datetime(2024, 1, 31, 9, 30), "|db>"),
        ("took |?p> => |?x>", timedelta(hours=1.5), "|db>"),
    ],
)
def test_values_from_python(db, conditions, value, expected):
    db.run("built |db> => |2024-01-31 09:30>\ntook |db> => |90 minutes>")
    assert str(db.run(f"|?p> where {conditions}", values={"x": value})) == expected


def test_a_key_from_python_has_no_row_without_a_solution(db):
    assert db.table("table[?p, how-many |?b>] where needs |?p> => |?b>", values={"p": "log"}).rows == []


def test_values_from_python_reach_no_clause(db):
    db.run("f |?p> #=> |?b> where needs |?p> => |?b>, do-you-know (|?s> where size |?b> => |?s>)")
    assert str(db.run("|?x> where f |app> => |?x>, size |ssl> => |?s>", values={"s": 40})) == "|web> + |db>"


def test_a_table_takes_self_and_rank_as_an_ordinary_one_does(db):
    text = "table[rank, ?p, size |_self> ++ |1>] where kind |?p> => |program>"
    assert db.table(text).rows == [["1", "app", "11"], ["2", "db", "301"]]
    assert db.table(text, values={"p": "db"}).rows == [["1", "db", "301"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("|?p> where kind |?p> => |?k>, not not needs |?p> => |?x>", "a link takes one `not`"),
        ("|?p> where kind |?p> => |?k>, not size |?p> > |20> && |?p> != |db>", "only one side of the comparison"),
        ("|?p> where kind |?p> => |?_>, size |?p> => |?_>", "give each its own name"),
        ("f |?a> #=> ?w |?b> where needs |?a> => ?w |?b>", "the variable ?w cannot stand before a ket"),
        ("size |*> => |0>\n|?p> where size |?p> => |10>", "as size has a rule about |*>"),
        ("f |?a> #=> table[?b] where needs |?a> => |?b>", "a table is printed"),
        ("f |?a> => table[?b] where needs |?a> => |?b>", "a table is printed"),
        ("f |?a> #=> |?b> where needs |?a> => |?b>\ncombine |f> => |max>\nf |db>", "write combine |op: f> => |max>"),
        ("|?p> where size |?p> => |?s>, |?s> -- |5> > |20>", "write (|?s> -- |5> > |20>)"),
        ("|?p> where size |?p> => |?s>, not |1> // (|?s> -- |10>) => |3>", "cannot be divided by zero"),
    ],
)
def test_refusals(db, text, message):
    with pytest.raises(semdb.SemdbError, match=re.escape(message)):
        db.run(text)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("|?p> where kind |?p> => |?k>, not needs |?p>", "write not needs |?p> => |?any>"),
        ("|?p> where kind |?p> => |?k>, size |?p>", "write size |?p> => |?any>"),
        ("old |db> => |yes>\n|?p> where kind |?p> => |?k>, not old |?p>", "write not old |?p> => |yes>"),
        ("|?p> where kind |?p> => |*>", "|*> is no pattern"),
        ("|?p> where kind |?p> => |?>", "|?> is a label"),
    ],
)
def test_an_empty_answer_has_a_hint(console, text, hint):
    assert hint in console.respond(text, hints=True)


@pytest.mark.parametrize(("how", "near", "far", "best"), [("least", 2, 9, "4"), ("max", 0.5, 0.1, "0.25")])
def test_a_proof_follows_the_way_that_gives_the_weight(console, how, near, far, best):
    console.respond(f"""\
road |a> => {far}|c> + {near}|b>
road |b> => {near}|c> + {near}|a>
trip |?a> #=> |?b> where road |?a> => |?b>
trip |?a> #=> |?c> where road |?a> => |?b>, trip |?b> => |?c>
combine |op: trip> => |{how}>""")
    *proof, _ = console.respond("why |c> in trip |a>").splitlines()
    assert [line.strip().split("  ")[0] for line in proof] == [
        f"trip |a> => {best}|c>",
        f"road |a> => {near}|b>",
        f"trip |b> => {near}|c>",
        f"road |b> => {near}|c>",
    ]


def test_relations_may_rest_on_each_other_deeply(db):
    db.run("r0 |?a> #=> |?b> where needs |?a> => |?b>")
    db.run("\n".join(f"r{n + 1} |?a> #=> |?b> where r{n} |?a> => |?b>" for n in range(60)))
    assert str(db.run("r60 |db>")) == "|ssl>"


def test_a_recursion_that_makes_no_labels_is_cheap_for_each_round(db):
    db.run("\n".join(f"next |n{n}> => |n{n + 1}>" for n in range(1000)))
    db.run("seen |s> => |n0>\nseen |s> #=> |?b> where seen |s> => |?a>, next |?a> => |?b>")
    db.budget = 1_500_000
    assert str(db.run("how-many seen |s>")) == "|number: 1001>"


@pytest.mark.parametrize(
    ("conditions", "count"),
    [
        ("size |?p> == size |?q>, |?p> != |?q>", 2000),
        ("size |?p> => |?s>, size |?q> => |?t>, |?s> ++ |1> == |?t>", 1998),
        ("size |?p> => |?s>, size |?q> => |?t>, to-upper |?p> => |?k>, to-upper |?q> => |?k>", 2000),
        ("size |?p> > mean-of[size] (|?q> where size |?q> => |?s>)", 1000),
    ],
)
def test_computed_keys_and_inner_queries_do_not_try_every_pair(conditions, count):
    db = semdb.Database()
    db.run("\n".join(f"size |p{n}> => |{n // 2}>" for n in range(2000)))
    db.budget = 300_000
    assert str(db.run(f"how-many |?p> where {conditions}")) == f"|number: {count}>"


def test_a_join_that_meets_the_budget_gives_its_memory_back():
    db = semdb.Database()
    db.run("\n".join(f"in |p{n}> => |x>" for n in range(2000)))
    db.run("mate |?a> #=> |?b> where in |?a> => |?x>, in |?b> => |?x>\nmate |p0>")
    db.budget = 500_000
    tracemalloc.start()
    try:
        with pytest.raises(semdb.SemdbError, match="budget"):
            db.run("rel-kets[mate]")
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < peak / 10


VALUES = [
    *("|0>", "|10>", "|10.0>", "|number: 10>", "|kg: 10>", "|x>", "|y>", "2|x>", "|x> + |y>", "|x> . |y>"),
    *("|9007199254740993>", "|9007199254740993.0>", "|0 minutes>", "|1 hour>", "|60 minutes>", "|2024-01-31>"),
    *("|2024-01-31 00:00>", "|>"),
]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(VALUES), min_size=6, max_size=12))
def test_a_join_on_computed_keys_equals_trying_every_pair(values):
    db = semdb.Database()
    db.run("\n".join(f"is |p{n}> => |thing {n}>\nv |p{n}> => {value}" for n, value in enumerate(values)))
    for quick, slow in [
        ("v |?p> == v |?q>", "v |?p> == v |?q> || |no>"),
        ("(v |?p> + |>) => |?k>, (v |?q> + |>) => |?k>", "v |?p> => |?k>, v |?q> => |?k>"),
    ]:
        start = "table[?p, ?q, measure-currency |?a>] where is |?p> => |?a>, is |?q> => |?b>, "
        assert db.table(start + quick).rows == db.table(start + slow).rows


def test_a_table_of_many_rows_is_not_stopped_by_a_fault_in_other_rows():
    db = semdb.Database()
    db.run("\n".join(f"size |p{n}> => |{n}>" for n in range(300)))
    db.run("share |?p> #=> |?x> where size |?p> => |?s>, |299> // |?s> => |?x>")
    db.run("double |?p> #=> |?x> where size |?p> => |?s>, |2> ** |?s> => |?x>")
    rows = db.table("table[p, share, double] select[2,300] rel-kets[size]").rows
    assert (len(rows), rows[0], rows[-1]) == (299, ["p1", "299", "2"], ["p299", "1", "598"])
