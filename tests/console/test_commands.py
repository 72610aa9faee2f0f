import itertools
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import Database, SequenceModel
from semdb.console.entries import entries, next_indent
from semdb.console.registry import CONSOLE_COMMANDS
from semdb.console.session import Console


def answering(console, *answers):
    asked, replies = [], iter(answers)
    console.ask = lambda question: asked.append(question) or next(replies)
    return asked


def test_a_query_echoes_and_a_rule_does_not(console):
    assert console.respond("friends |Ann>") == "|Bo> + 0.5|Cy>"
    assert console.respond("print |hi>") == "hi\n|hi>"
    for silent in ["a |x> => |y>", "a |x> +=> 2 a |x>", "b |*> #=> |y>", "", "-- a comment", "load walks.sw"]:
        assert console.respond(silent) == ""


def test_the_database_prints_as_before_afterwards(console, capsys):
    console.respond("print |one>")
    console.database.run("print |two>")
    assert capsys.readouterr().out == "two\n"


@pytest.mark.parametrize(
    "body", ["  a |x> => |1>\n  a |x>\n", "a |x> => |1>\na |x>\n\n", "\ta |x> => |1>\n-- c\n a |x>\n"]
)
def test_a_body_may_be_indented_or_not(console, body):
    assert console.respond(f"f |*> #=> -- a comment\n{body}f |y>") == "|1>"


@pytest.mark.parametrize(
    ("typed", "last"),
    [
        ("learn a ( b\n|x>", "|x>"),
        ("save out(1.sw\n|x>", "|x>"),
        ("why (|a> +\n|b>)", "|a> + |b>"),
        ("if( |yes> ):\n  |a>\n\n\n  |b>\nend:", "|b>"),
        ("f |*> =>\n  |a> _ |_self>\nf |b>", "|ab>"),
        ("g (|a> +\n|b>) => |1>\ng |b>", "|1>"),
        ("g (|a> +\n|b>) #=>\n  |1>\ng |b>", "|1>"),
    ],
)
def test_where_an_entry_ends(console, typed, last):
    assert console.respond(typed).split("\n")[-1] == last


def test_lines_are_indented_by_their_open_blocks():
    lines = ["f |*> #=>", "if( |yes> ):", "(|a> +", "|b>)", "end:", ""]
    assert [len(next_indent("\n    ".join(lines[:n]))) for n in range(1, 7)] == [4, 8, 12, 8, 4, 0]
    assert [next_indent("if( |yes> ):" + "\n    " * n) for n in range(3)] == ["    ", "    ", ""]


def test_help_lists_first_what_says_the_word_soonest(console):
    assert re.findall(r"^[\w-]+", console.respond("help shortest"), re.MULTILINE)[:2] == ["route", "weighted-route"]


def test_entries_know_their_lines():
    assert [entry.number for entry in entries(["a", "", "f |*> !=>", "  b", "c", "|#=>"])] == [1, 3, 5, 6]
    assert next_indent("f |*> #=>") and next_indent("f |*> #=>\n    a")
    assert not any(map(next_indent, ["", "a |x>", "f |*> #=> a", "f |*> #=>\n    a\n    ", "a -- #=>"]))


@pytest.mark.parametrize("name", [name for name in CONSOLE_COMMANDS if name.isalpha()])
def test_a_rule_may_have_a_commands_name(console, name):
    assert console.respond(f"{name} |x> => |y>") == ""
    assert console.respond(f"{name} |x>") == "|y>"
    assert not console.finished


@pytest.mark.parametrize("name", CONSOLE_COMMANDS)
@pytest.mark.parametrize("argument", ["", "nonsense", "-1", "''", "a\0b", "x" * 5000, "~nobody/x", "²", "all", "["])
def test_no_argument_crashes_a_command(name, argument):
    assert isinstance(Console().respond(f"{name} {argument}"), str)


def test_help_covers_every_command_and_built_in(console):
    listed = console.respond("help")
    assert all(found.usage in listed for found in CONSOLE_COMMANDS.values())
    assert max(map(len, listed.splitlines())) < 80
    names = console.respond("help operators all").split()
    for builtin in console.engine.builtins:
        assert builtin.name in names
        assert builtin.doc in console.respond(f"help {builtin.name}")
    assert "friends |Ann> => |Bo> + 0.5|Cy>" in console.respond("help friends")
    assert "prime-factors" in console.respond("help factors")
    assert "did you mean 'normalize'" in console.respond("help normalise")


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("freinds |Ann>", "'freinds' has no rules; did you mean 'friends'?"),
        ("similar-input[freinds] |Bo>", "'freinds' has no rules; did you mean 'friends'?"),
        ("normalise |Ann>", "'normalise' has no rules; did you mean 'normalize'?"),
        ("drop-below |Ann>", "'drop-below' needs parameters; write drop-below[threshold]"),
        ("simm |Ann>", "'simm' is a function; write simm(a, b)"),
        ("hlep", "'hlep' has no rules; did you mean 'help'?"),
        (
            "context b\nage |Ann>",
            "'age' has no rules in this context; `context global context` goes to one where it has",
        ),
    ],
)
def test_hints(console, typed, hint):
    assert console.respond(typed, hints=True) == f"|>\nhint: {hint}"
    assert console.respond("|x>", hints=True) == "|x>"


def test_no_hint_for_a_mere_miss_or_a_first_rule(console):
    assert console.respond("friends |Di>", hints=True) == "|>"
    assert console.respond("total |x> => total |x> + |1>", hints=True) == ""


def test_dump_and_display(console):
    assert console.respond("dump") == console.database.dump()
    console.respond("share |Bo> => 1/3|x>")
    assert console.respond("dump friends |Ann>") == "friends |Bo> => |Ann>\nshare |Bo> => 0.333|x>"
    assert "0.3333333333333333|x>" in console.respond("dump exact |Bo>")
    assert console.respond("display |Ann>") == "Ann\n  friends: Bo, 0.50 Cy\n      age: 36"
    assert console.respond("display").startswith("context: global context\n\nAnn\n")


def test_contexts(console):
    console.respond("context my shop -- a comment\nprice |tea> => |2>")
    assert console.respond("context") == "  global context (2 labels)\n* my shop (1 label)"
    answering(console, "1")
    assert console.respond("icontext").endswith(" 2. * my shop (1 label)")
    assert console.respond("age |Ann>") == "|age: 36>"
    assert console.respond("icontext 3") == "choose a number from 1 to 2"


def test_create_inverse_and_operators(console):
    console.respond("context other\ncontext global context\ncreate inverse\ncreate inverse")
    assert console.respond("inverse-friends |Cy>") == "|Ann>"
    names = re.findall(r"^\| (\S+)", console.respond("operators"), re.MULTILINE)
    assert names == ["operator", "friends", "age", "inverse-friends", "inverse-age"]


def test_repeat_history_and_timer(console):
    console.respond("n |x> +=> |a>\nhelp\n.")
    assert console.respond("n |x>") == "2|a>"
    assert console.respond("history 2") == ".\nn |x>"
    assert re.fullmatch(r"\|a>\ntime: [\d.]+ m?s", console.respond("timer on\n|a>\ntimer off", hints=True))


def test_the_history_is_written_once_and_privately(console):
    path = Path(os.environ["SEMDB_HISTORY"])
    assert not path.exists()
    console.respond("f |*> #=>\n  |é>\n\nsave history\nsave history")
    later = Console()
    later.history.load()
    assert later.history.entries == console.history.entries[:-1]
    assert path.stat().st_mode & 0o077 == 0


def test_files_and_folders(console):
    Path("my rules").mkdir()
    console.respond('save "my rules/a b.sw"\nreset\ncd my rules')
    assert console.respond("ls") == f"my rules{os.sep}"
    assert re.search(r"a b\.sw .* my rules .*walks\.sw .* bundled", console.respond("files"), re.DOTALL)
    assert console.respond("load a b.sw\nage |Ann>") == "|age: 36>"
    assert console.respond("cd nowhere") == "there is no folder nowhere"


def test_save_all(console):
    assert "left out" in console.respond("context b\nx |y> => |z>\nsave one.sw", hints=True)
    console.respond("save all both.sw\nreset\nload both.sw\ncontext global context")
    assert console.respond("age |Ann>") == "|age: 36>"


def test_saving_over_a_strangers_file_asks_first(console):
    Path("old.sw").write_text("a |b> => |c>")
    asked = answering(console, "", "y")
    console.respond("save old.sw")
    assert Path("old.sw").read_text() == "a |b> => |c>"
    console.respond("save old.sw\nsave old.sw")
    assert "friends" in Path("old.sw").read_text()
    assert len(asked) == 2


@pytest.mark.parametrize(
    ("typed", "is_unsaved"),
    [
        ("", True),
        ("save a.sw", False),
        ("save a.rules", False),
        ("save a.dot", True),
        ("save a.sw\nfriends |Ann>\nload walks.sw\ncontext b\ncontext global context", False),
        ("save a.sw\nx |y> => |z>", True),
        ("save a.sw\nx |y> => |z>\nundo", False),
        ("save a.sw\nundo", True),
        ("save a.sw\nx |y> => nope[1] |z>", False),
        ("context b\nx |y> => |z>\nsave b.sw", True),
        ("context b\nx |y> => |z>\nsave all b.sw", False),
        ("reset", False),
        ("reset\nundo", True),
    ],
)
def test_leaving_asks_only_about_unsaved_work(console, typed, is_unsaved):
    console.respond(typed)
    asked = answering(console, "n")
    console.respond("quit")
    assert bool(asked) == is_unsaved
    assert console.finished != is_unsaved


def test_reset_asks(console):
    asked = answering(console, "no", "yes")
    assert console.respond("reset\nage |Ann>") == "|age: 36>"
    assert console.respond("reset\nage |Ann>") == "|>"
    assert "unsaved work in 'global context'" in asked[0]


@given(st.lists(st.sampled_from(["a |x> +=> |y>", "b |x> => |z>", "context c", "context d", "reset", "load walks.sw"])))
def test_undo_retraces_every_change(typed):
    console = Console()
    states = [console.respond("dump\ncontext")]
    for line in typed:
        stays = line == f"context {console.engine.context.name}"
        console.respond(line)
        states += [] if stays else [console.respond("dump\ncontext")]
    for state in reversed(states[:-1]):
        console.respond("undo")
        assert console.respond("dump\ncontext") == state
    assert console.respond("undo") == "there is nothing to undo"


def test_an_interrupt_leaves_the_rules_as_they_were(console):
    @console.database.operator("stop")
    def stop(value):
        raise KeyboardInterrupt

    console.respond("f |*> #=>\n  age |Ann> => |0>\n  stop |x>")
    before = console.respond("dump")
    with pytest.raises(KeyboardInterrupt):
        console.respond("f |x>")
    assert console.respond("dump") == before


@pytest.mark.parametrize("typed", ["learn a b d", "step-1 |a>", "predict a", "undo"])
def test_a_signal_at_any_moment_changes_all_or_nothing(typed):
    def state():
        return console.respond("dump exact\nstep-1 |a>\nrecall a b")

    def at_each_call(*_):
        if next(calls) == moment:
            signal.raise_signal(signal.SIGINT)

    for moment in range(0, 1200, 47):
        console = Console(Database(seed=0))
        console.respond("learn a b c")
        before = state()
        console.engine.store.drop_indexes()
        calls, stopped = itertools.count(), False
        with console.interrupts:
            try:
                sys.setprofile(at_each_call)
                console.respond(typed)
            except KeyboardInterrupt:
                stopped = True
            finally:
                sys.setprofile(None)
        assert (state() == before) == (stopped or typed in ("step-1 |a>", "predict a")), moment


def test_learning_and_predicting(console):
    assert "`learn FILE` makes one" in console.respond("predict one")
    console.respond("learn number-sequences.txt")
    assert console.respond("recall one two") == "0.667|three> + 0.333|six>"
    assert console.respond("step-1 |count>") == "|one>"
    assert re.search(
        r"\| six( +\| 0\.\d+){3} +\| 1 of 1 +\| \(start\) factorial one two",
        console.respond("predict factorial one two"),
    )
    assert re.search(r"\| yes .*starts with .six. \(expected .Fibonacci.\)", console.respond("score six six six six"))
    assert console.respond('learn seven "a|b c"\nrecall seven') == "|a|b c>"
    console.respond("save model.sw\nundo")
    assert console.respond("recall seven") == "|>"
    assert dict(SequenceModel.load("model.sw").recall(["seven"])) == {"a|b c": 1}
    assert "goes to one" in console.respond("context global context\npredict one")


def test_a_missing_data_file_is_not_learned_as_tokens(console):
    assert console.respond("learn my data.txt").startswith("cannot read my data.txt")
    assert console.respond("context") == "* global context (2 labels)"


def test_a_model_of_characters_reads_characters():
    model = SequenceModel()
    model.learn_many([list("a cat"), list("a cow")])
    assert Console(model.database).respond("recall a ca") == "|t>"


def test_a_change_from_python_can_be_undone():
    database = Database()
    database.learn("a", "x", "y")
    assert Console(database).respond("undo\na |x>") == "|>"


def test_help_tells_both_meanings_of_a_built_in_under_one_name(console):
    assert "In .sw3 and .sw4 files: split\nsplit[separator]" in console.respond("help split")
    for typed in ("help operators all", "help sw4split", "help categories", "sw4split |a>"):
        assert not re.search(r"(?<!\.)sw4 ", console.respond(typed, hints=True))


def test_dump_of_an_operator_says_how_to_see_its_rules():
    console = Console()
    console.run("age |Ann> => |36>")
    assert console.respond("dump age", hints=True).endswith("; rel-kets[age] gives its subjects")
