from pathlib import Path

FIBONACCI = """\
fib |0> => |0>
fib |1> => |1>
fib |*> {} arithmetic(fib minus[1] |_self>, |+>, fib minus[2] |_self>)"""


def test_rules_places_weights_misses_and_drops(console):
    Path("pets.sw").write_text("pet |Bo> => |cat>\n\npet |*> #=> 0.2|fish>\n")
    console.respond("load pets.sw")
    assert console.respond("why drop-below[0.5] pet friends (|Ann> + |Di>)").splitlines() == [
        "friends (|Ann> + |Di>)  ->  |Bo> + 0.5|Cy>",
        "  <input>:1, weight 1: friends |Ann> => |Bo> + 0.5|Cy>",
        "  no rule for friends |Di>",
        "pet  ->  |cat> + 0.2|fish>",
        "  pets.sw:1, weight 1: pet |Bo> => |cat>",
        "  pets.sw:3, weight 0.5, for |Cy>: pet |*> #=> 0.2|fish>",
        "    0.2 |fish>  ->  0.2|fish>",
        "drop-below[0.5]  ->  |cat>",
        "  dropped 0.2|fish>",
        "|cat>",
    ]


def test_a_similarity_search_names_the_rules_that_matched(console):
    assert "weight 0.667: friends |Ann> =>" in console.respond("why similar-input[friends] |Bo>")
    assert "dropped" not in console.respond("why similar-input[friends] |nobody>")


def test_a_learned_step_shows_what_its_threshold_dropped(console):
    console.respond("learn number-sequences.txt")
    explained = console.respond("why advance^2 wake |count>")
    assert "computed, weight 1: pattern |node: 3> =>" in explained
    assert "dropped 0." in explained


def test_a_step_shows_its_counts_and_a_forecast_its_rules(console):
    console.respond("learn number-sequences.txt")
    assert "counted at step 1 after one: two 3, one 1, of 4" in console.respond("why step-1 |one>")
    assert "from 1 of 1 after (start) factorial one two" in console.respond(
        "why forecast[1] (|factorial> . |one> . |two>)"
    )
    assert "(end): 0.9" in console.respond("why forecast[1] (|*> . |six> . |seven>)")


def test_an_operator_without_rules_is_named(console):
    assert console.respond("why nope |x>") == "nope |x>  ->  |>\n  nope has no rules\n|>"


def test_it_changes_nothing_and_foretells_random_choices(console):
    console.respond(FIBONACCI.format("!=>"))
    before = console.respond("dump")
    assert console.respond("why fib |9>").endswith("\n|34>")
    assert console.respond("dump") == before
    chosen = console.respond("why pick-elt range(|1>, |1000>)").splitlines()[-1]
    assert console.respond("pick-elt range(|1>, |1000>)") == chosen


def test_a_long_evaluation_stays_readable(console):
    console.respond(FIBONACCI.format("#=>"))
    short = console.respond("why fib |18>").splitlines()
    assert 5 < len(short) < 45
    assert short[-2:] == ["(shortened; `why all ...` goes further)", "|2584>"]
    assert len(short) < len(console.respond("why all fib |8>").splitlines())


def test_of_many_rules_the_heaviest_are_shown(console):
    console.database.run("\n".join(f"size |n{n}> => |s>" for n in range(3000)))
    console.database.learn("all", "x", {f"n{n}": n % 2000 for n in range(3000)})
    explained = console.respond("why size all |x>")
    assert "weight 1999: size |n1999>" in explained
    assert "2,995 more rules" in explained


def test_a_failure_shows_the_steps_before_it(console):
    explained = console.respond("why nope[1] friends |Ann>").splitlines()
    assert explained[2] == "nope[1]  ->  failed"
    assert "unknown operator 'nope'" in explained[3]
    assert "5,000 deep" in console.respond("f |*> #=> f |_self>\nwhy all f |x>")


def test_alone_it_explains_the_last_statement(console):
    console.respond("age |Ann>")
    assert console.respond("why") == console.respond("why age |Ann>")


def test_info_and_debug(console):
    assert console.respond("info on\nfriends^2 |Ann>", hints=True) == "|Ann>\ninfo: no rule for friends |Cy>"
    assert "debug: age |Ann>  ->  |age: 36>" in console.respond("info off\ndebug on\nage |Ann>", hints=True)
    assert console.respond("debug off\nfriends |Cy>", hints=True) == "|>"
