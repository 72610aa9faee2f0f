"""What `check` says of queries and clauses."""

from pathlib import Path

import pytest

import semdb

FACTS = "needs |app> => |web>\nsize |web> => |3>\ntwice |*> #=> |_self> ** |2>\n"
BY_NEEDS = "up |?a> #=> |?b> where needs |?a> => |?b>"
UNLESS = "top |?a> #=> |?b> where needs |?a> => |?b>, not up |?a> => |?b>"
BY_TOP = "up |?a> #=> |?b> where top |?a> => |?b>"


def faults(text, **options):
    Path("a.sw").write_text(text := FACTS + text)
    lines = text.splitlines()
    return [
        (x.kind, lines[x.line - 1][x.column - 1 : x.end_column - 1], x.message) for x in semdb.check("a.sw", **options)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "table[?a] where needs |?a> => |?b>",
        'select[1,2] reverse sort-by[n] rank-table[?a, "to": ?b, size, "n": how-many |?b>] where needs |?a> => |?b>',
        "table[who, size] |?b> where needs |?a> => |?b>",
        "how-many |?p> where size |?p> > |1>, not needs |?p> => |?any>",
        "|?w> where\n  needs |?a> => ?w |?b>,  -- a remark\n  not size |?b> > |9>",
        "|?t> where size |?a> => |?n>, twice |?n> => |?t>",
        "|?a> where size |?a> => |?n>, how-many (|?b> where needs |?b> => |?a>, twice |?n> > |1>) > |0>",
        "users |*> #=> |?a> where needs |?a> => |_self>\nusers |web>",
        "big |?a> => twice size |_self> where size |?a> > |1>\nbig |web>",
        "double |?n> #=> |?t> where twice |?n> => |?t>\ndouble |3>",
        "up |?a> #=>\n    -- why\n    |?b> where needs |?a> => |?b>\ninverse-up |web> + rel-kets[up]",
        f"{BY_NEEDS}\nup |?a> #=> |?c> where up |?a> => |?b>, up |?b> => |?c>\ncombine |op: up> => |max>",
        f"{BY_NEEDS}\n{UNLESS}\nunlearn-clause[top]\n{BY_TOP}",
        f"{BY_NEEDS}\n{UNLESS}\n|context> => |context: other>\ntop |a> => |b>\n{BY_TOP}",
        "|?size1> where size |?item-a> => |?size1>, size |?item-b> => |?size2>, needs |?a> => |?b>",
        "|?pkg> where size |?pkg> => |?n>, not needs |?pkg> => |?pkgs>",
        "table[?dep, ?deps] where needs |?dep> => |?deps>",
        "where |Ann> => |Ely>\nwhere |Ann>\ncombine |op: size> => |twice>\nsays |Ann> => |?what>",
    ],
)
def test_no_false_alarm(text):
    assert faults(text) == []
    semdb.Database().load("a.sw")


@pytest.mark.parametrize(
    ("text", "kind", "marked", "message"),
    [
        ("|?a> where neds |?a> => |?b>", "no-rules", "neds", "did you mean 'needs'"),
        ("|?a> where size |?a> => |?b>, not neds |?a> => |?c>", "no-rules", "neds", "did you mean 'needs'"),
        ("table[?a, sise] where needs |?a> => |?b>", "no-rules", "sise", "did you mean 'size'"),
        ("table[?a, sum-of[sise] |?b>] where needs |?a> => |?b>", "no-rules", "sise", "did you mean 'size'"),
        ("|?b> where needs ?a => |?b>", "syntax", "?a", "write |?a>"),
        ("|?c> where needs |?a> => |?b>", "query", "|?c>", "no condition has |?c>"),
        ("table[?a, ?c] where needs |?a> => |?b>", "query", "?c", "no condition has |?c>"),
        ("table[a] where needs |?a> => |?b>\na |a> => |a>", "query", "a", "question mark"),
        ("|?a> where not needs |?a> => |?b>", "query", "|?a>", "nothing binds |?a>"),
        ("|?a> where\n  twice |?a> => |6>", "query", "|?a>", "cannot be listed or run backwards"),
        ("f |*> #=> how-many (|?a> where |?a> > |_self>)", "query", "|?a>", "a test only checks values"),
        ("f |?z> => |1> where needs |?a> => |?b>", "query", "|?z>", "no condition has |?z>"),
        ("f |?a> #=> |?c> where needs |?a> => |?b>", "query", "|?c>", "nothing binds |?c>"),
        ("f |?a> #=> |1> where twice |?b> => |?a>", "query", "|?b>", "nothing binds |?b>"),
        (f"f |*> #=>\n  {BY_NEEDS}", "query", "#=>", "in a rule's body"),
        (f"{UNLESS}\n{BY_TOP}\n{BY_NEEDS}", "query", "up |?a>", "in the circle top -> up -> top"),
        ("n |?a> #=> how-many |?c> where needs |?a> => |?b>, n |?b> => |?c>", "query", "n |?a>", "an aggregate"),
        (f"{BY_NEEDS}\ncombine |op: up> => |maxx>", "combine", "|maxx>", "did you mean 'max'"),
        (f"{BY_NEEDS}\ncombine |up> => |max>", "combine", "|up>", "|op: up>"),
        (f"{BY_NEEDS}\ncombine |op: upp> => |max>", "combine", "|op: upp>", "did you mean 'up'"),
        ("|?n> where needs |app> => |?dep>, size |?dpe> => |?n>", "variable", "|?dpe>", "did you mean |?dep>"),
        ("table[?p] where needs |?p> => |?b>, size |?P> => |3>", "variable", "|?P>", "did you mean |?p>"),
        ("up |?a> #=> |?b>\n  where needs |?a> => |?b>", "syntax", "where", "cannot begin a line"),
        ("up |?a> #=>\n  |?b>\n  where needs |?a> => |?b>", "syntax", "where", "cannot begin a line"),
        ("|?b>\nwhere needs |?a> => |?b>, size |?b> > |1>", "syntax", "where", "cannot begin a line"),
        ("up |?a> #=> needs |?a>", "no-where", "|?a>", "ordinary label"),
        ("up |?a> #=> where needs |?a> => |?b>", "syntax", "where", "goes before `where`"),
        ("|?b> where needs |app> => |?b>\n  size |?b> => |3>", "no-where", "|?b>", "ordinary label"),
        ("size |x> => |1>\n" * 30 + "size |?a> => |3>", "no-where", "|?a>", "ordinary label"),
    ],
)
def test_a_fault_is_named_once_at_its_place(text, kind, marked, message):
    (found,) = faults(text)
    assert found[:2] == (kind, marked)
    assert message in found[2]


def test_the_clauses_of_a_database_count():
    db = semdb.Database()
    db.run(UNLESS)
    assert faults("top |app>", database=db) == []
    assert [kind for kind, _, _ in faults(BY_TOP, database=db)] == ["query"]


def test_no_part_of_a_query_is_run():
    db, calls = semdb.Database(), []
    db.operator("spy")(lambda value: calls.append(value) or value)
    text = "f |?a> #=> |?b> where spy |a> => |?b>, spy |?b> => |?a>\nspy |?b> where f |a> => |?b>, spy |a> == |a>"
    assert faults(text, database=db) == calls == []
