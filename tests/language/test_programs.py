import gc
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semdb
from semdb.console.session import Console

GCD = "gcd {the |a>, the |b>} #=> if(the |b> == |0>, the |a>, gcd(the |b>, the |a> %% the |b>))\n"
TOTAL = """\
total |*> #=>
    local {the |sum>, the |k>}
    the |sum> => |0>
    for( the |k> in |1> .. |__self> ):
        if( the |k> %% |2> == |1> ):
            the |sum> => (the |sum>
                ++ the |k>)
        end:
    end:
    the |sum>
"""
AGES = "age |Ann> => |36>\nage |Bo> => |7>\nage |Cy> => |40>\nfriends |Ann> => 2|Bo> + 0.3|Cy>\n"
DOWN = "down |0> => |0>\ndown |*> #=> plus[1] down minus[1] |_self>\n"
THROUGH_APPLY = "down |0> => |0>\ndown |*> #=> plus[1] apply(|op: down>, minus[1] |_self>)\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GCD + "gcd(|1071>, |462>) . the |a>", "|21> . |>"),
        ("the |sum> => |mine>\n" + TOTAL + "total |9> . the |sum> . the |k>", "|25> . |mine> . |>"),
        ("f |*> #=>\n  |kept>\n  while( |no> ):\n    |x>\n  end:\nf |a>", "|kept>"),
        ("for( the |k> in |1> .. |3> ):\n  all |k> .=> the |k>\nend:\nall |k>", "|1> . |2> . |3>"),
        (
            "(|0.1> ++ |0.2>) . (|1> // |3> ** |3>) . (|2> ^^ |70>)",
            "|0.30000000000000004> . |1> . |1180591620717411303424>",
        ),
        ("(|-7> %% |3>) . (|7> %% |-3>) . (|7.5> %% |2>)", "|-1> . |1> . |1.5>"),
        ("(|km: 6> ** |2>) . (how-many |a> ++ |1>) . (|007> ++ |1>)", "|km: 12> . |2> . |8>"),
        ("|5.0> == |5> && |number: 5> == |5> && |a: 5> != |5>", "|yes>"),
        ("|yes> || |1> // |0> > |0>", "|yes>"),
        ("(|> || |yes>) . (|> && |yes>) . (|no> && |>)", "|yes> . |> . |no>"),
        ("if (*,*,*) #=> |_self3> . |_self2>\nif(|yes>, |a>, |b>)", "|b> . |a>"),
        ("arithmetic (*,*,*) #=> |_self2>\narithmetic(|1>, |+>, |2>)", "|+>"),
        ("not |yes> => |nay>\nnot |yes>", "|nay>"),
        ("f |a> => |x> . |y> + 3|z> . |w>\nf |a> -=> |x> + |z>\nf |a>", "|y> . |w>"),
        ("f |a> => |x>\nf |a> -=> 5|x>\nrel-kets[*]", "|context>"),
        ("f |a> => |b> -- was |c>\nf |a>", "|b>"),
        (AGES + "such-that[age |_self> == |7> || age |_self> > |39>] friends |Ann>", "2|Bo> + 0.3|Cy>"),
        (AGES + "such-that[age |_self> > mean-of[age] rel-kets[age]] rel-kets[age]", "|Ann> + |Cy>"),
        (AGES + "older |*> #=> such-that[age |_self> > age |__self>] rel-kets[age]\nolder |Ann>", "|Cy>"),
        (AGES + "such-that[age < |18>] rel-kets[age]", "|Bo>"),
        (AGES + "sort-by[(|0> -- age |_self>)] rel-kets[age]", "|Cy> + |Ann> + |Bo>"),
        (AGES + "rel-kets[age friends]", "|Ann>"),
        (AGES + "similar-input[age friends] (2|7> + 0.3|40>)", "|Ann>"),
        ("such-that[is-prime] (|1> .. |10>)", "|2> + |3> + |5> + |7>"),
        ("n |a> => |1.5>\nn |b> => |1.25>\nsort-by[n] (|a> + |b> + |c>)", "|c> + |b> + |a>"),
        (AGES + "inverse-age |7> => |nobody>\nage |Di> => |7>\ninverse-age (|7> + |36>)", "|nobody> + |Ann>"),
        (AGES + "inverse-age |7> +=> |Bo>\ninverse-age |7>", "|Bo>"),
        (AGES + "inverse-age |7> => |Bo>\nfind-inverse[age]\nage |Di> => |7>\ninverse-age |7>", "|Bo> + |Di>"),
        (AGES + "inverse-age |*> => |?>\ninverse-age |7>", "|?>"),
        (AGES + "find-inverse[age]\nsupported-ops |7> . inverse-inverse-age |Bo>", "|op: inverse-age> . |7>"),
        ("(" * 199 + "|a>" + ")" * 199, "|a>"),
        ("if(|no>, |x>, " * 190 + "|a>" + ")" * 190, "|a>"),
        (DOWN + "down |4990>", "|4990>"),
        (THROUGH_APPLY + "down |4990>", "|4990>"),
    ],
    ids=lambda item: item[-40:],
)
def test_programs(text, expected):
    assert str(semdb.Database().run(text)) == expected


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("|2> ++ |3> ** |4>", "1:12", "write (|2> ++ |3>) ** |4> or |2> ++ (|3> ** |4>)"),
        ("|yes> || |no> && |no>", "1:15", "two readings"),
        ("|1> < |2> < |3>", "1:11", "do not chain"),
        ("|7> -- |2>", "1:5", "write (|7> -- |2>)"),
        ("f |*> #=>\n  n |a> => n |a> -- |1>\n  |1> ++ |1>", "2:18", "write (n |a> -- |1>)"),
        ("age |Ann> ++ 1", "1:14", "write the ket |1>"),
        ("age |Ann> ++ |1>", "1:11", "needs a number on its left, not nothing"),
        ("|kg: 1> ++ |m: 1>", "1:9", "one category"),
        ("(|1> + |5>) > |3>", "1:13", "one ket with one"),
        ("(|1> ++\n  |2> // |0>)", "2:7", "two readings"),
        ("(|1> ++\n  (|2> // |0>))", "2:8", "divided by zero"),
        ("f |*> #=>\n  if( |yes> ):\n    |a>\n", "2:3", "no `end:`"),
        ("end:", "1:1", "no open"),
        ("for( k in |a> ):\nend:", "1:1", "a loop is written"),
        ("local {the |a>}", "1:1", "in a rule's body"),
        ("if( |yes> ):\n" * 17, "17:1", "at most 16 deep"),
        ("f |a> => |b>\ninverse-f |b> -=> |a>", "2:15", "change that rule instead"),
        ("f |a> => |x>\nsum-of[f] |a>", "2:1", "not |x>, which f gives for |a>"),
        ("f |a> => |1> ++ |1>\nf |long label> => |x> ++ |1>", "2:23", "needs a number"),
        (" " * 200_000 + "|a> > >", "1:200007", "closes no ket"),
    ],
    ids=lambda item: item[-30:],
)
def test_errors(text, place, cause):
    with pytest.raises(semdb.SemdbError) as caught:
        semdb.Database().run(text, "p.sw")
    assert str(caught.value).startswith(f"p.sw:{place}: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "while( |yes> ):\nend:",
        "((plus[1]^1000000)^1000000)^1000000 |1>",
        "nothing^99999999999 |a>",
        "d |*> #=> (|_self> _ |a>) + (|_self> _ |b>)\nd^60 |a>",
        "next |*> #=> plus[1] |_self>\nexp-max[next] |1>",
        "f |*> #=> f minus[1] |_self> + f minus[1] |_self>\nf |0> => |x>\nf |99>",
        "such-that[is-prime plus[1]^99999] (|1> .. |100>)",
    ],
)
def test_a_runaway_statement_is_refused_and_changes_nothing(text):
    db = semdb.Database()
    db.budget = 100_000
    with pytest.raises(semdb.SemdbError, match="budget of 100,000 steps"):
        db.run(f"a |b> => |c>\n{text}")
    assert not db.run("a |b>")
    assert db.run("\n".join(["plus[1]^9000 |0>"] * 9)) == {"9000": 1}


def test_deep_recursion_fits_a_small_stack_and_leaves_the_process_alone():
    db, seen = semdb.Database(), []

    @db.operator("look")
    def look(sp):
        seen.append((sys.getrecursionlimit(), gc.get_threshold()))
        return sp

    usual = threading.stack_size(256 * 1024)
    try:
        text = THROUGH_APPLY + "down |0> #=> look |0>\ndown |4000>"
        thread = threading.Thread(target=lambda: seen.append(str(db.run(text))))
        thread.start()
        thread.join()
    finally:
        threading.stack_size(usual)
    assert seen == [(sys.getrecursionlimit(), gc.get_threshold()), "|4000>"]


def test_parameters_come_back_after_an_error():
    db = semdb.Database()
    with db.transaction():
        db.run("the |n> => |mine>\nf {the |n>} #=> the |n> // |0>")
        with pytest.raises(semdb.SemdbError):
            db.run("f(|1>)")
        assert db.run("the |n>") == {"mine": 1}


def test_an_operator_registered_later_reaches_compiled_rules():
    db = semdb.Database()
    assert not db.run("f |*> #=> twice |_self>\nf |a>")
    db.operator("twice")(lambda sp: 2 * sp)
    assert db.run("f |a>") == {"a": 2}


@pytest.mark.parametrize("suffix", [".sw", ".semdb", ".json"])
def test_programs_dialects_and_inverses_survive_saving(suffix, tmp_path):
    db, again = semdb.Database(), semdb.Database()
    db.run(GCD + TOTAL + AGES + "find-inverse[age]")
    db.run("odd |*> #=> |_self> ++ |1> ** |3> -- |1>\nlong |*> !=>\n    |__self> -- |2>\n", dialect="sw4")
    db.save(tmp_path / f"saved{suffix}")
    again.load(tmp_path / f"saved{suffix}")
    assert again.dump(exact=True) == db.dump(exact=True)
    again.run("age |Bo> => |36>")
    answer = again.run("gcd(|4>, |6>) . total |5> . odd |1> . long |5> . inverse-age (|7> + |36>) . ops |36>")
    assert str(answer) == "|2> . |9> . |5> . |3> . |Ann> + |Bo> . |op: inverse-age>"


def test_saving_over_a_program_keeps_its_text(tmp_path):
    (path := tmp_path / "p.sw").write_text(text := GCD + TOTAL + AGES + "find-inverse[age]\n")
    db = semdb.Database()
    db.load(path)
    db.run("age |Bo> => total |3>\n" + (changed := GCD.replace("|0>, the |a>", "|0>, abs the |a>")))
    db.save(path)
    assert path.read_text() == text.replace("|7>", "|4>").replace(GCD, changed)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("2 + 3", "calculate with kets"),
        ("|2> + 3", "calculate with kets"),
        ("arithmetic(|kg: 1>, |+>, |m: 1>)", "one category"),
        ("arithmetic(|1>, |/>, |0>)", "divide by zero"),
        ("f |*> #=> |_self>\nsimilar[f] |a>", "only general rules"),
        ("f |a> => |b>\nf |a> => f |c>", "keeps its old value"),
        ("f |a> => |b>\nf |a> -=> |c>", "took nothing out"),
        ("|pear> < |plum>", "needs a number"),
        ("is-greater-than[1] |pear>", "needs a number"),
        ("range(|a>, |b>)", "needs numbers"),
    ],
)
def test_the_console_says_why_it_gave_nothing(typed, hint):
    assert hint in Console().respond(typed, hints=True)


@pytest.mark.parametrize(
    ("word", "found"),
    [("filter", "such-that"), ("sum", "sum-of"), ("average", "mean-of"), ("count", "how-many"), ("path", "route")],
)
def test_help_finds_operators_by_everyday_words(word, found):
    assert found in Console().respond(f"help {word}")


def test_why_follows_one_ket_and_shows_first_what_passed():
    console = Console()
    console.respond("is-a |dog> => |pet> + |mammal>\nis-a |mammal> => |animal>\nkinds |*> #=> transitive[is-a] |_self>")
    assert console.respond("why |animal> in kinds |dog>").split("\n") == [
        "|dog> -> |animal>  by <input>:3: kinds |*> #=> transitive[is-a] |_self>",
        "  |dog> -> |mammal>  by <input>:1: is-a |dog> => |pet> + |mammal>",
        "  |mammal> -> |animal>  by <input>:2: is-a |mammal> => |animal>",
        "|animal>",
    ]
    console.respond("size (|1> .. |900>) => |_self> ** |2>")
    shown = console.respond("why such-that[size |_self> == |1500>] rel-kets[size]")
    assert shown.index("|750> passed") < shown.index("|1> failed")


LABELS = st.sampled_from(["a", "bb", "1", "2.5", "-3", "x: 1", "*", " ", "a -- b", "_self", "context", "", "4 f"])
SHAPES = [
    "f |{}> => g |{}> + {}|c>",
    "g |{}> +=> |{}> _ |{}>",
    "g |{}> => |{}> ++ |{}>",
    'smerge["|{}>"] (|{}> . |{}>)',
    "h |{}> #=> |{}> -- |{}>",
    "|{}> => such-that[|_self> == |{}>] {} (|a> + |1>)",
]


@given(st.sampled_from(SHAPES), st.lists(st.tuples(LABELS, LABELS, st.sampled_from(["1", "0.5", "20"])), max_size=6))
def test_lines_that_share_a_shape_run_as_they_do_alone(shape, fillings):
    def outcome(lines):
        db = semdb.Database()
        try:
            return str(db.run("\n".join(["g |a> => |z>", *lines, ""]))), db.dump(exact=True)
        except semdb.SemdbError as error:
            return str(error).split("\n")[0]

    lines = [shape.format(*filling) for filling in fillings]
    assert outcome(lines) == outcome([line + "\t" * number for number, line in enumerate(lines)])
