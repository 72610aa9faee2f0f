"""Queries that give a value, print a table, or change facts."""

import datetime
import re
from pathlib import Path

import pytest

import semdb
from semdb.console.session import Console


def test_the_examples_of_the_specification(replay):
    replay(Path(__file__).with_name("specification.txt").read_text("utf-8"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("|?c> where needs needs |app> => |?c>", "2|ssl> + |log>"),
        ("|?a> where needs^2 |?a> => |ssl>", "2|app>"),
        ("|?a> where inverse-needs |ssl> => |?a>", "|web> + |db>"),
        ("|?w> where needs needs |app> => ?w |ssl>", "|2>"),
        ("|?n> where kind |?p> => |program>, how-many needs |?p> => |?n>", "|number: 1> + |number: 2>"),
        ("|?p> where size |?p> != |10>", "|web> + |db> + |ssl>"),
        ("|?p> where kind |?p> => |library>, not size |?p> > |10>", "|log>"),
        ("|?p> where kind |?p> => |library>, size |?p> ** |2> < |50> || |?p> == |libc>", "|log> + |libc>"),
        ("|?p> where kind |?p> => |library>, if-missing(size |?p>, |0>) < |20>", "|log> + |libc>"),
        ("|?p> where kind |?p> => |?k>, not needs needs |?p> => |?any>", "|ssl> + |log> + |libc>"),
        ("|?p> where kind |?p> => |?k>, (how-many |?b> where needs |?p> => |?b>) > |1>", "|app> + |web>"),
        ("|?u> where to-upper kind |?p> => |?u>", "4|LIBRARY> + 2|PROGRAM>"),
        ("|yes> where needs |app> => |db>", "|yes>"),
        ("|yes> where needs |db> => |app>", "|>"),
        ("how-many |?p> where needs |?p> => |nothing>", "|number: 0>"),
        ("|?p> where unheard-of |?p> => |?x>", "|>"),
        ("how-many (|?b> where needs |app> => |?b>) ++ |1>", "|3>"),
        ("how-many(|?b> where needs |app> => |?b>)", "|number: 2>"),
        ("merge-value |?n> where size |?p> => |?n>", "|660>"),
        ("|?c> where\n  needs |app> => |?b>,  -- first\n  -- then\n  needs |?b> => |?c>", "2|ssl> + |log>"),
        ("(|?b>\n where needs |app> => |?b>)", "|web> + |db>"),
        (
            "f |*> #=> |?c> where needs |_self> => |?b>, needs |?b> => |?c>\nf (2|app> + |db>)",
            "4|ssl> + 2|log> + |libc>",
        ),
        ("g (*) #=> |?a> where needs |?a> => |_self1>\ng(|log> + |db>)", "|app> + |web>"),
        ("such-that[(|?b> where needs |_self> => |?b>) == |ssl>] rel-kets[kind]", "|db>"),
        ("steps |app> => |a> . |b> + |a>\n|?s> where steps |app> => |?s>", "2|a> + |b>"),
        ("steps |app> => |a> . |b> + |a>\n|?p> where inverse-steps |a> => |?p>", "2|app>"),
        ("size |*> => |0>\n|?p> where size |?p> => |0>, kind |?p> => |?k>", "|libc>"),
        ("size |libc> #=> |7>\n|?p> where size |?p> => |7>", "|libc>"),
        ("big |*> #=> (size |_self> ** |2>) > |100>\n|?p> where kind |?p> => |library>, big |?p>", "|web>"),
        ("ok |app> => 0.4|yes>\nok |db> => |True>\n|?p> where kind |?p> => |?k>, ok |?p>", "|db>"),
        ("likes |Ann> => |tea> + |jam> + |ale>\n|?x> where likes |Ann> => |?x>", "|tea> + |jam> + |ale>"),
    ],
)
def test_answers_and_their_order(db, text, expected):
    assert str(db.run(text)) == expected


def test_where_and_variables_are_ordinary_outside_a_query(db):
    db.run("where |Ann> => |Leeds>\nlabel |?a> => |x>\nhome |*> #=> to-upper where |_self>")
    assert str(db.run("home |Ann> . label |?a> . sort-by[size] where |Ann>")) == "|LEEDS> . |x> . |Leeds>"
    assert str(db.run("|?p> where where |?p> => |Leeds>")) == "|Ann>"
    assert str(db.run("|a> where |Ann>", dialect="sw4")) == "|a> + |Leeds>"


def test_the_order_does_not_depend_on_earlier_questions(db):
    db.run("|?n> where size |?p> => |?n>\ninverse-kind |library>")
    assert db.table("table[?k, ?p] where kind |?p> => |?k>").rows[:3] == [
        ["program", "app"],
        ["program", "db"],
        ["library", "web"],
    ]
    db.run("likes |Ann> => |tea> + |jam>\n|?x> where likes |Ann> => |?x>\nsweet |jam> => |yes>")
    assert str(db.run("|?x> where likes |Ann> => |?x>")) == "|jam> + |tea>"
    db.undo()
    db.run("likes |Ann> => |tea> + |jam>")
    assert str(db.run("|?x> where likes |Ann> => |?x>")) == "|tea> + |jam>"


@pytest.mark.parametrize(
    ("left", "headings", "rows"),
    [
        (
            'sort-by[n, ?p] table[?p, "n": size]',
            ["?p", "n"],
            [["libc", ""], ["log", "10"], ["ssl", "40"], ["web", "300"]],
        ),
        ("select[-1,-1] sort-by[2] table[|?p>, size |?p> ** |2>]", ["?p", "size |?p> ** |2>"], [["web", "600"]]),
        ('select[1,1] reverse strict-rank-table["name": ?p, needs]', ["rank", "name", "needs"], [["1", "ssl", "libc"]]),
        (
            "table[how-many |?p>, mean-of[size] needs |?p>]",
            ["how-many |?p>", "mean-of[size] needs |?p>"],
            [["4", "25"]],
        ),
        ("table[name, size] select[1,1] |?p>", ["name", "size"], [["web", "300"]]),
    ],
)
def test_tables(db, left, headings, rows):
    table = db.table(f"{left} where kind |?p> => |library>")
    assert (table.headings, table.rows) == (headings, rows)


@pytest.mark.parametrize("aggregate", ["sum-of", "mean-of", "median-of", "min-of", "max-of", "how-many", "do-you-know"])
@pytest.mark.parametrize(
    "values",
    [
        ["3", "10", "-4", "7", "7"],
        ["0.1", "0.2", "0.3", "1e20", "5"],
        ["90 minutes", "2 hours", "1 second", "3 days", "0.000001 seconds"],
        ["2024-01-31", "2024-02-01 09:30", "2023-12-31T23:00Z", "2024-03-01", "2024-03-02"],
        ["kg: 3", "kg: 4", "9007199254740993", "number: 2", "1"],
    ],
)
def test_an_aggregate_of_each_group_equals_the_operator_on_that_group(aggregate, values):
    db = semdb.Database()
    db.run("".join(f"v |p{n}> => |{x}>\n" for n, x in enumerate(values)))
    db.run("has |a> => |p0> + |p1>\nhas |b> => |p2> + 2|p3> + |p4> + |none>\nhas |c> => |none>\nhas |d> => |p0> + |p4>")
    applied = f"{aggregate}[v]" if aggregate.endswith("-of") else f"{aggregate} v"

    def outcome(text):
        try:
            db.run(text)
        except semdb.SemdbError as error:
            return error.cause
        return [str(db.run(f"result |{group}>")) for group in "abcd"]

    by_query = outcome(f"result |?g> => {applied} |?p> where has |?g> => |?p>")
    db.run("unlearn[result] rel-kets[has]")
    assert by_query == outcome(f"result rel-kets[has] => {applied} has |_self>")


def test_times_and_durations_in_a_query():
    db = semdb.Database()
    db.run("".join(f"start |j{n}> => |2024-01-01 09:00>\nend |j{n}> => |2024-01-0{n} 10:30>\n" for n in (1, 2, 3)))
    db.run("took |?j> #=> |?d> where start |?j> => |?s>, (end |?j> -- |?s>) => |?d>")
    assert str(db.run("|?j> where took |?j> == |1.5 hours>")) == "|j1>"
    table = db.table('table["median": median-of[took] |?j>] where (end |?j> -- start |?j>) > |1 day>')
    assert (table.rows, table.records()) == ([["1 day 14 hours"]], [{"median": 135_000}])


def test_a_change_to_many_facts_sees_the_old_ones_and_is_one_change(db):
    before = db.dump()
    db.run("needs |?a> +=> |?c> where needs |?a> => |?b>, needs |?b> => |?c>")
    assert str(db.run("needs |app>")) == "|web> + |db> + 2|ssl> + |log>"
    db.run("needs |?a> -=> |?b> where needs |?a> => |?b>, size |?b> < |100>")
    assert str(db.run("needs |app> . needs |db>")) == "|web> + |db> . |libc>"
    db.run("total (kind |?p>) => size |_self> + size |?p> where needs |?p> => |libc>, size |?p> > |99>")
    assert str(db.run("total |program>")) == "|300>"
    assert [db.undo() for _ in range(3)] == [True] * 3
    assert db.dump() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("|?p> where to-upper |?p> => |APP>", "1:21: nothing binds |?p>, and to-upper |?p> cannot be listed"),
        ("size |*> => |0>\n|?p> where size |?p> => |10>", "2:17: nothing binds |?p>"),
        ("|?p> where |?p> > |3>", "nothing binds |?p>, and a test only checks values"),
        ("|?p> where not size |?p> => |?n>", "nothing binds |?p>, and `not` only rules values out"),
        ("table[?pp] where size |?p> => |?n>", "1:7: no condition has |?pp>; did you mean '?p'?"),
        ("table[p] where size |?p> => |?n>", "the column p has nothing to apply to"),
        ("sort-by[sise] table[?p, size] where size |?p> => |?n>", "the table has no column sise; did you mean 'size'?"),
        ("top[3] table[?p] where size |?p> => |?n>", "before a query's table stand only"),
        ("f |?a> => (|?b> where needs |?a> => |?b>)", "this variable is outside the query"),
        ("|?b> where needs ?a => |?b>", "here a variable is a ket; write |?a>"),
        ("|?b> where needs |app> +=> |?b>", "a link is written with =>"),
        ("f |x> => |y>\nwhere needs |?a> => |?b>", "`where` cannot begin a line"),
        ("|?p> where " + ", ".join(["size |?p> => |?n>"] * 101), "at most 100 conditions"),
    ],
)
def test_errors_name_the_place_and_the_cause(db, text, message):
    with pytest.raises(semdb.SemdbError, match=re.escape(message)):
        db.run(text)


@pytest.mark.parametrize("guard_first", [True, False])
def test_a_fault_counts_only_for_a_solution_that_meets_the_other_conditions(db, guard_first):
    conditions = ["(|60> // (size |?p> -- |10>)) > |1>", "kind |?p> => |library>", "needs |?p> => |?b>"]
    assert str(db.run(f"|?p> where {', '.join(conditions[::-1] if guard_first else conditions)}")) == "|ssl>"
    with pytest.raises(semdb.SemdbError, match="divided by zero"):
        db.run(f"|?p> where {', '.join(conditions[:2])}")


def test_a_test_that_arrays_cannot_run_is_asked_once_for_each_value(db):
    asked = []

    @db.operator("is-short")
    def is_short(sp: semdb.Superposition):
        asked.extend(sp)
        return len(sp.first()[0]) < 3

    assert str(db.run("|?b> where kind |?a> => |?k>, kind |?b> => |?k>, is-short |?b>")) == "2|db>"
    assert sorted(asked) == ["app", "db", "libc", "log", "ssl", "web"]


def test_python_hands_a_query_its_values(db):
    db.learn("needs", "x> + |app", "odd")
    assert db.run("|?b> where needs |?a> => |?b>", values={"a": "x> + |app"}) == {"odd": 1}
    assert db.run("|?p> where size |?p> > |?least>", values={"?least": 39.5}) == {"web": 1, "db": 1, "ssl": 1}
    assert db.table("table[?a, how-many |?b>] where needs |?a> => |?b>", {"a": ["db", "web", "log"]}).rows == [
        ["web", "2"],
        ["db", "1"],
    ]
    assert db.run("|?b> where needs |?a> => |?b>", values={"a": {"db": 3, "web": 0.5}}) == {"ssl": 3.5, "log": 0.5}
    assert db.run("|?b> where needs |?a> => |?b>", values={"a": []}) == {}
    db.run("due |app> => |2024-05-01>")
    assert db.run("|?p> where due |?p> < |?day>", values={"day": datetime.date(2024, 6, 1)}) == {"app": 1}
    for text, values in [
        ("needs |?a>", {"a": "app"}),
        ("|?b> where needs |?a> => |?b>", {"a": None}),
        ("f |?x> #=> |?a> where needs |?x> => |?a>", {"a": "db"}),
    ]:
        with pytest.raises(semdb.SemdbError, match=r"\|\?a>"):
            db.run(text, values=values)


def test_a_table_becomes_a_data_frame(db):
    frame = db.table('table["kind": ?k, "total": sum-of[size] |?p>] where kind |?p> => |?k>').to_frame()
    assert frame.to_dict("list") == {"kind": ["program", "library"], "total": [310, 350]}


@pytest.fixture
def large():
    db = semdb.Database()
    db.run("".join(f"in |p{n}> => |g{n % 3}>\nnext |p{n}> => |p{(n * 7 + 1) % 3000}>\n" for n in range(3000)))
    return db


def test_joins_of_many_chunks(large):
    same = "in |?a> => |?g>, in |?b> => |?g>"
    assert large.run(f"measure-currency |?a> where {same}, |?a> != |?b>") == {"number: 2997000": 1}
    assert large.table(f"table[?g, how-many |?c>] where {same}, next |?b> => |?c>, |?a> != |?c>").rows[0] == [
        "g0",
        "1000",
    ]
    paths = f"{same}, next |?b> => |?c>, in |?c> => |?h>, in |?d> => |?h>, "
    paths += "next |?d> => |?e>, in |?e> => |?i>, in |?f> => |?i>"
    assert large.run(f"measure-currency |?a> where {paths}") == {"number: 3000000000000": 1}


def test_the_budget_stops_a_join_that_explodes_with_nothing_changed(large):
    large.budget, before = 500_000, large.dump()
    with pytest.raises(semdb.SemdbError, match="budget"):
        large.run("mark |a> => |b>\npair |?a> => |?b> _ |?c> where in |?a> => |?g>, in |?b> => |?g>, in |?c> => |?g>")
    assert large.dump() == before


def test_an_interrupt_stops_a_query_with_nothing_changed(large):
    @large.operator("stop")
    def stop(sp: semdb.Superposition):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        large.run("in |p0> => |other>\nmark |?a> => |?g> where in |?a> => |?g>, stop |?g>")
    assert large.run("how-many |?a> where in |?a> => |g0>") == {"number: 1000": 1}


def test_the_plan_starts_from_the_smallest_set_and_changes_nothing(large):
    large.run("rare |p5> => |yes>")
    before = large.dump()
    plan = large.plan("copy |?a> => |?g> where in |?b> => |?g>, next |?a> => |?b>, rare |?a> => |yes>")
    assert [(row[1], row[4]) for row in plan.rows] == [
        ("rare |?a> => |yes>", "1"),
        ("next |?a> => |?b>", "1"),
        ("in |?b> => |?g>", "1"),
    ]
    assert large.dump() == before


def test_a_query_goes_on_at_the_console(db):
    console = Console(db)
    assert console.respond("|?c> where\nneeds |app> => |?b>,\nneeds |?b> => |?c>\nsize |db>") == "2|ssl> + |log>\n|300>"
