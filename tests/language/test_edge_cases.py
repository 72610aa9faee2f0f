import pytest

import semdb
from semdb.console.session import Console

EVEN = "ev |*> #=> |_self> == |0> || (|_self> > |0> && ev (|_self> -- |2>))\nn |*> #=> |_self> %% |10>\n"
LOCAL = "the |k> => |1>\nx |later> => |2>\n"


def powers(depth, inner="plus[1]"):
    return "(" * depth + inner + ")^1" * depth


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n (|1> .. |64>) => how-many (|a> + |b>)\nhow-many such-that[n |_self> == |2>] rel-kets[n]", "|number: 64>"),
        (EVEN + "how-many such-that[ev n] (|1> .. |3000>)", "|number: 1500>"),
        ("g (*) => |x>\nf |*> #=> g |_self>\nf 2 (|1> .. |64>)", "64|x>"),
        ("g (|a> +\n |b>) => |1>\ng |b>", "|1>"),
        (powers(199) + " |1>", "|2>"),
        (f"f (*) #=> {powers(40, '2 apply(|op: g>, |_self>)')} |b>\ng |a> => |c>\nf |a>", "2|c>"),
        (f"{powers(20, '2')} |a>\n{powers(20, '3')} |b>\n{powers(20, '4')} |c>", "4|c>"),
        (
            "f {the |n>} #=>\n"
            + "  for( the |k> in |1> ):\n" * 16
            + f"  r (|a> + |b>) => {powers(30)} the |n>\n"
            + "  end:\n" * 16
            + "f(|1>)\nr |b>",
            "|2>",
        ),
        ("p |a> => |x: *>\nfind-inverse[p]\ninverse-p |x: 1>", "|a>"),
        ("p |a> => |x: *>\ninverse-p |x: 1>", "|>"),
        ("p |a> => |b>\nfind-inverse[p]\nsupported-ops |context>", "|op: >"),
        (
            LOCAL + "f |*> #=>\n  local {the |k>}\n  the |k> => |3>\nf |a>\nrel-kets[*]",
            "|context> + |k> + |later> + |*>",
        ),
        (LOCAL + "f |*> #=>\n  local {the |k>}\n  rel-kets[*]\nf |a>", "|context> + |later> + |*>"),
        (
            LOCAL + "f |*> #=>\n  local {the |k>}\n  |z>\nf |a>\nunlearn[the] |k>\nrel-kets[*]",
            "|context> + |later> + |*>",
        ),
        ("f {the |n>} #=> x |n> => |1>\nf(|2>)\nrel-kets[*]", "|context> + |n>"),
    ],
    ids=lambda text: text[:40],
)
def test_value(text, expected):
    assert str(semdb.Database().run(text)) == expected


@pytest.mark.parametrize(
    "body",
    [
        "x |a> => |9> ^^ |9999>",
        "x |a> => arithmetic(|9>, |^>, |9999>)",
        "rel-kets[inverse-v]",
        "v |1> => |y>\nselect[1,1] inverse-v |z>\nv |1> => |z>\nselect[1,1] inverse-v |z>",
        "how-many starts-with |q>",
        "is-prime |170141183460469231731687303715884105727>",
        "prime-factors |1000036000099>",
        "how-many similar-input[v] |z>",
        "guess-ket |q>",
    ],
)
def test_work_that_leaves_a_small_result_is_paid_for(body):
    db = semdb.Database()
    db.run("v (|1> .. |2000>) => |z>")
    db.budget = 1
    with pytest.raises(semdb.SemdbError, match="budget"):
        db.run(f"for( the |k> in |1> .. |300> ):\n{body}\nend:")


def test_an_edit_that_changes_no_subjects_keeps_the_answer_of_an_inverse():
    db = semdb.Database()
    db.run("v (|1> .. |9>) => |z>")
    table = db.engine.context.table("inverse-v")
    before = table.get("z")
    db.run("v |1> => |z> + |y>")
    assert table.get("z") is before


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("p |a> => |b>\nunlearn[inverse-p] |b>", "inverse-p follows p"),
        ("f |*> #=> |yes>\ninverse-f |yes>", "stored rules are not inverted"),
        ("f |*> => |b>\nf |a> -=> |b>", "the general rule f |*> answers"),
        ("f |*> #=> |b>\nf |a> -=> |b>", "the stored rule f |*> answers"),
        ("such-that[home = |pond>] |a>", "write =="),
        ("if( the |a> = |b> ):\nend:", "write =="),
        ("such-that[kg>|5>] |a>", "a space on each side"),
        ("such-that[kg<=|5>] |a>", "a space on each side"),
        ("home |a> => |b>\nsuch-that[hmoe == |pond>] |a>", "did you mean 'home'"),
        ("|a> < |b>", "< gave nothing, as it needs a number"),
        ("f |*> #=> the |x> => |_self>\nf |a>", "|__self>"),
        ("f {the |n>} #=> the |n>\nwhy f(|1>)", "f {the |n>} #=>"),
        ("f {the |n>} #=> the |n> // |0>\nf(|1>)", "in f {the |n>} ("),
        ("budget off\n|a>", "|a>"),
    ],
)
def test_message(typed, shown):
    assert shown in Console().respond(typed, hints=True)


@pytest.mark.parametrize(
    "typed",
    [
        "f |*> #=> g |a> -=> |b>\nf |a>",
        "for( the |k> in |1> ):\ng |a> -=> |b>\nend:",
        "n (|1> .. |70>) => |1>\nn |1> => |x>\nsuch-that[n |_self> == |x> || n |_self> > |0>] rel-kets[n]",
        "such-that[|_self> > |0> || absent |_self>] (|1> .. |70>)",
    ],
)
def test_no_hint(typed):
    assert "hint" not in Console().respond(typed, hints=True)
