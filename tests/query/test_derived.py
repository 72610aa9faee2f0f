"""Derived relations: as operators, with recursion and weights, and explained."""

import re

import pytest

import semdb


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rests-on (2|db> + |ssl>)", "2|ssl> + 3|libc>"),
        ("rel-kets[rests-on]", "|app> + |web> + |db> + |ssl>"),
        ("inverse-rests-on |ssl>", "|app> + |web> + |db>"),
        ("rel-kets[inverse-rests-on]", "|web> + |db> + |ssl> + |log> + |libc>"),
        ("weighted-inverse[rests-on] |log>", "|app> + |web>"),
        ("similar[rests-on] |db>", "0.667|web> + 0.5|ssl> + 0.4|app>"),
        ("supported-ops |db>", "|op: needs> + |op: kind> + |op: size> + |op: rests-on>"),
        ("sort-by[how-many rests-on] rel-kets[needs]", "|ssl> + |db> + |web> + |app>"),
        ("rests-on |log> => |disk>\nrests-on |web>", "|ssl> + |log> + |libc> + |disk>"),
        ("f |?a> #=> |?b> where needs |?a> => |?b>\nf |db> => |ssl> + |x>\nf |db>", "2|ssl> + |x>"),
        ("f |?a> #=> |?b> where needs |?a> => |?b>\nf |*> #=> |_self>\nf |db>", "|db> + |ssl>"),
        (
            "f |all> #=> |?b> where needs |?a> => |?b>\nf |all> #=> |?a> where size |?a> > |99>\nf |all>",
            "2|web> + 2|db> + 2|ssl> + |log> + |libc>",
        ),
        ("f |?a> #=> |big> where size |?a> > |99>\ninverse-f |big>", "|web> + |db>"),
        ("f |?a> #=>\n    size |?b> where  -- of each\n    needs |_self> => |?b>\n\nf |app>", "2|300>"),
        ("f |?n> #=> |?m> where plus[1] |?n> => |?m>\nf f |1>", "|3>"),
        (
            "f |0> => |1>\nf |?n> #=> |?n> ** |?x> where |?n> > |0>, minus[1] |?n> => |?m>, f |?m> => |?x>\nf |5>",
            "|120>",
        ),
        (
            "bad |libc> => |yes>\nbad |?a> #=> |yes> where needs |?a> => |?b>, bad |?b>\nrel-kets[bad]",
            "|app> + |web> + |db> + |ssl> + |libc>",
        ),
        ("top |?a> #=> |?k> where kind |?a> => |?k>, not rests-on |?x> => |?a>\nrel-kets[top]", "|app>"),
    ],
)
def test_it_is_an_operator_like_any_other(derived, text, expected):
    assert str(derived.run(text)) == expected


def test_it_follows_facts_stored_rules_and_python_operators(derived):
    derived.run("limit |*> #=> size |ssl>\nbig |?a> #=> |?b> where rests-on |?a> => |?b>, size |?b> > limit |?a>")
    assert (
        str(derived.run("big |app> . inverse-big |db> . similar-input[big] |db>")) == "|web> + |db> . |app> . 0.5|app>"
    )
    derived.run("size |ssl> => |5>")
    assert str(derived.run("big |web> . similar-input[big] |log>")) == "|log> . |web> + 0.333|app>"
    limits = [299]
    derived.run("unlearn[limit] |*>")

    @derived.operator("limit")
    def limit(sp: semdb.Superposition):
        return limits[-1]

    assert str(derived.run("big |app>")) == "|web> + |db>"
    limits.append(300)
    assert str(derived.run("big |app>")) == "|>"


def test_the_same_clause_adds_nothing_and_one_can_be_removed(derived):
    derived.run("rests-on |?x> #=> |?z>  where rests-on |?y>=>|?z>, needs |?x> => |?y>")
    assert derived.dump().count("#=>") == 2
    derived.run("unlearn-clause[rests-on, 2]")
    assert str(derived.run("rests-on |db>")) == "|ssl>"
    derived.undo()
    assert str(derived.run("rests-on |db>")) == "|ssl> + |libc>"
    derived.run("unlearn-clause[rests-on]")
    assert str(derived.run("rests-on |db>")) == "|>"
    with pytest.raises(semdb.SemdbError, match="rests-on has no clauses"):
        derived.run("unlearn-clause[rests-on, 1]")


def test_each_context_has_its_own_clauses(derived):
    derived.run("|context> => |context: other>\nneeds |db> => |disk>")
    assert str(derived.run("rests-on |db>")) == "|>"
    derived.run("|context> => |context: global context>")
    assert str(derived.run("rests-on |db>")) == "|ssl> + |libc>"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "p |?a> #=> |?b> where needs |?a> => |?b>, not q |?a> => |?b>\nq |?a> #=> |?b> where p |?a> => |?b>",
            "`not`, as it does from p to q in the circle p -> q -> p",
        ),
        ("p |?a> #=> how-many |?c> where needs |?a> => |?b>, p |?b> => |?c>", "an aggregate, as it does from p to p"),
        ("p |?a> #=> sum-of[p] |?b> where needs |?a> => |?b>", "an aggregate"),
        ("p |?a> #=> |?b> where needs |?a> => |?b>, p |?b> > |1>", "an expression"),
        ("q |*> #=> p |_self>\np |?a> #=> |?c> where needs |?a> => |?b>, q |?b> => |?c>\np |app>", "a stored rule"),
        ("p |?a> #=> |?c> where needs |?a> => |?b>", "1:12: nothing binds |?c>"),
        ("p |?a> #=> |?b> where plus[1] |?a> => |?b>\nrel-kets[p]", "nothing binds |?a>"),
        ("p (needs |?a>) #=> |?b> where needs |?a> => |?b>", "the subject of a clause is one variable or one ket"),
        ("q |*> #=> p |?a> #=> |?b> where needs |?a> => |?b>\nq |x>", "a clause cannot be given in a rule's body"),
        ("needs |ssl> => 2|libc>\nrests-on |db>", "must name its combine, as in combine |op: rests-on>"),
        ("combine |op: rests-on> => |lest>\nrests-on |db>", "did you mean 'least'?"),
    ],
)
def test_what_has_no_meaning_is_refused(derived, text, message):
    before = derived.dump()
    with pytest.raises(semdb.SemdbError, match=re.escape(message)):
        derived.run(text)
    assert derived.dump() == before


def test_a_recursion_that_makes_new_labels_for_ever_meets_the_budget(db):
    db.budget = 300_000
    with pytest.raises(semdb.SemdbError, match="budget"):
        db.run("n |zero> => |0>\nn |?a> #=> plus[1] |?b> where n |?a> => |?b>\nn |zero>")


SHAPES = {
    "right": "r |?a> #=> |?c> where e |?a> => |?b>, r |?b> => |?c>",
    "left": "r |?a> #=> |?c> where r |?a> => |?b>, e |?b> => |?c>",
    "no walk": "r |?a> #=> |?c> where r |?a> => |?b>, e |?b> => |?c>, |?a> != |x>",
}


def closure(facts, how, shape):
    db = semdb.Database()
    db.run(f"{facts}\nr |?a> #=> |?b> where e |?a> => |?b>\n{SHAPES[shape]}\ncombine |op: r> => |{how}>")
    return db


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("facts", "how", "expected"),
    [
        ("e |a> => 2|b> + |c>\ne |b> => 3|c>", "sum", {"b": 2, "c": 7}),
        ("e |a> => |b>\ne |b> => 0.5|b>", "sum", {"b": 2}),
        ("e |a> => 0.9|b> + 0.5|c>\ne |b> => 0.8|c> + |a>", "max", {"a": 0.9, "b": 0.9, "c": 0.72}),
        ("e |a> => 5|b> + 1|c>\ne |b> => -6|c>\ne |c> => 9|a>", "least", {"a": 8, "b": 5, "c": -1}),
        ("e |a> => 0.5|b> + 0.5|c>\ne |b> => 0.5|c>", "noisy-or", {"b": 0.5, "c": 0.625}),
    ],
)
def test_combine(facts, how, expected, shape):
    assert dict(closure(facts, how, shape).run("r |a>").flatten()) == pytest.approx(expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("weight", "how"), [(1, "sum"), (3, "sum"), (2, "max"), (-2, "least")])
def test_a_weight_that_a_cycle_makes_endless_is_an_error_that_shows_the_cycle(weight, how, shape):
    db = closure(f"e |a> => |b>\ne |b> => {weight}|c> + |d>\ne |c> => |b>", how, shape)
    with pytest.raises(
        semdb.SemdbError, match=r"endless, as it goes round the cycle .*\|[bc]>.* -> .*\|[bc]>"
    ) as raised:
        db.run("r |a>")
    assert "|d>" not in raised.value.cause


def test_evidence_from_separate_clauses(db):
    db.run("risk |?a> #=> 0.5|high> where needs |?a> => |?b>\nrisk |?a> #=> 0.6|high> where size |?a> > |99>")
    db.run("combine |op: risk> => |noisy-or>")
    assert str(db.run("risk |app> . risk |web>")) == "0.5|high> . 0.8|high>"


@pytest.mark.parametrize("shape", [*SHAPES.values(), "r |?a> #=> |?c> where r |?a> => |?b>, r |?b> => |?c>"])
def test_a_question_about_one_ket_does_the_work_for_that_ket(shape):
    db = semdb.Database()
    db.run("".join(f"e |{n}> => |{n + 1}>\n" for n in range(5000)) + f"r |?a> #=> |?b> where e |?a> => |?b>\n{shape}")
    db.budget = 100_000  # with its allowance for the facts, far less than the 12 million pairs need
    assert str(db.run("r |4998> . inverse-r |2>")) == "|4999> + |5000> . |0> + |1>"
    if shape != SHAPES["no walk"]:
        assert str(db.run("how-many r |0> . how-many inverse-r |5000>")) == "|number: 5000> . |number: 5000>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("transitive[parts] |bike>", "2|wheel> + |frame> + 13|bolt>"),
        ("transitive[parts] 2|bike>", "4|wheel> + 2|frame> + 26|bolt>"),
        ("transitive[parts, max] |bike>", "2|wheel> + |frame> + 8|bolt>"),
        ("transitive[parts, least] 5|bike>", "2|wheel> + |frame> + |bolt>"),
        ("parts |frame> +=> 3|frame>\ntransitive[parts] |bike>", "2|wheel> + |frame> + |bolt>"),
        ("f |*> #=> parts |_self>\ntransitive[f] |bike>", "2|wheel> + |frame> + 13|bolt>"),
        ("transitive[inverse-parts] |bolt>", "3|bike> + |wheel> + |frame>"),
    ],
)
def test_transitive_counts_every_path(db, text, expected):
    db.run("parts |bike> => 2|wheel> + |frame> + |bolt>\nparts (|wheel> + |frame>) => 4|bolt>")
    assert str(db.run(text)) == expected


def test_why_prints_one_shortest_proof_down_to_the_facts(console, replay):
    console.database.run("needs |libc> => |app>\nneeds |db> +=> |libc>", "more.sw")
    replay(
        """
sa: why |libc> in rests-on |app>
rests-on |app> => |libc>  by rules.sw:2: rests-on |?a> #=> |?c> where needs |?a> => |?b>, rests-on |?b> => |?c>
  needs |app> => |db>  packages.sw:1
  rests-on |db> => |libc>  by rules.sw:1: rests-on |?a> #=> |?b> where needs |?a> => |?b>
    needs |db> => |libc>  more.sw:2
|libc>
sa: why |300> in size inverse-rests-on |log>
rests-on |web> => |log>  by rules.sw:1: rests-on |?a> #=> |?b> where needs |?a> => |?b>
  needs |web> => |log>  packages.sw:2
|web> -> |300>  by packages.sw:8: size |web> => |300>
2|300>
sa: why |log> in |?b> where needs |web> => |?b>, not needs |?b> => |?any>, size |?b> < |20>
needs |web> => |log>  packages.sw:2
not needs |log> => |?any>  holds
size |log> < |20>  holds
  size |log> => |10>  packages.sw:7
|log>
""",
        console,
    )


def test_why_names_the_condition_at_which_the_nearest_attempt_failed(console, replay):
    replay(
        """
sa: heavy |?a> #=> |?b> where kind |?a> => |tool>, needs |?a> => |?b>
sa: heavy |?a> #=> |?b> where needs |?a> => |?b>, kind |?b> => |library>, size |?b> > |100>
sa: why |ssl> in heavy |db>
|ssl> is not in the answer. The nearest attempt:
<input>:1: heavy |?a> #=> |?b> where needs |?a> => |?b>, kind |?b> => |library>, size |?b> > |100>
  needs |db> => |ssl>  holds
  kind |ssl> => |library>  holds
  size |ssl> > |100>  fails
    size |ssl> => |40>  packages.sw:9
the condition that fails is size |?b> > |100>
""",
        console,
    )


def test_why_shows_each_weighted_clause_s_share(console, replay):
    replay(
        """
sa: hint |?a> #=> 0.6 normalize |?c> where needs |?a> => |?b>, needs |?b> => |?c>
sa: hint |?a> #=> -0.5|log> where size |?a> < |20>
sa: why |log> in hint |app>
hint |app> => - 0.3|log>
  -0.5  by <input>:1: hint |?a> #=> -0.5|log> where size |?a> < |20>
    size |app> < |20>  holds
      size |app> => |10>  packages.sw:7
  +0.2  by <input>:1: hint |?a> #=> 0.6 normalize |?c> where needs |?a> => |?b>, needs |?b> => |?c>
    needs |app> => |web>  packages.sw:1
    needs |web> => |log>  packages.sw:2
- 0.3|log>
""",
        console,
    )
