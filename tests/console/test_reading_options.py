"""The options that a reader's messages name work wherever a file is loaded or learned."""

from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from semdb.cli import main
from semdb.cli.load_options import load_options
from semdb.cli.table_options import decimal_option, log_options, options, table_options, time_option
from semdb.console.reading_options import OF_RULES, OF_SEQUENCES, split_options


@pytest.fixture(autouse=True)
def _files(private_folder):
    Path("my pairs.csv").write_text("1,2\n2,3\n3,1\n")
    Path("pets.csv").write_text("n,pet name,legs\n1,cat,4\n2,hen,2\n")
    Path("rules.sw").write_text("two |*> #=> edge edge |_self>\n")


@pytest.mark.parametrize("name", ["my pairs.csv", "'my pairs.csv'", "mine my pairs.csv"])
def test_the_way_out_that_an_error_names_works_at_the_console(console, name):
    assert "--shape edges" in console.respond(f"load {name}")
    assert console.respond(f"load {name} --shape edges") == ""
    assert console.respond("edge |1>") == "|2>"


@pytest.mark.parametrize(
    ("typed", "subject"),
    [
        ('--key "pet name"', "hen"),
        ("--key='pet name' --prefix=pet", "pet: hen"),
        ("--header-row 1 --key '' -- a comment", "row 2"),
    ],
)
def test_values_may_be_quoted_attached_or_empty(console, typed, subject):
    console.run(f"load pets.csv {typed}")
    assert console.respond("inverse-legs |2>") == f"|{subject}>"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("pets.csv --key", "--key needs a value"),
        ("pets.csv --key --verbatim", "--key needs a value"),
        ("pets.csv --key pet name", "put quotes"),
        ("pets.csv --key n --prefx a", "did you mean '--prefix'"),
        ("pets.csv --header --no-header", "only once"),
        ("pets.csv --verbatim=no", "takes no value"),
        ("pets.csv --header-row x", "a line's number"),
        ("pets.csv --shape round", "not 'round'"),
        ("rules.sw --key n", "no option 'key'"),
        ("--key n", "usage: load"),
    ],
)
def test_a_bad_option_is_named_and_loads_nothing(console, typed, cause):
    assert cause in console.respond(f"load {typed}")
    assert console.respond("rel-kets[legs]") == "|>"


def test_a_script_whose_load_had_a_bad_option_replaces_no_file(console):
    console.respond("load pets.csv --key")
    assert "left as it is" in console.respond("save pets.csv")


def test_a_file_may_have_an_option_in_its_name(console):
    Path("a --key b.sw").write_text("legs |eel> => |0>\n")
    assert console.respond("load a --key b.sw\nlegs |eel>") == "|0>"


def test_run_and_console_give_the_options_to_their_tables():
    arguments = ["my pairs.csv", "rules.sw", "--shape", "edges"]
    assert CliRunner().invoke(main, ["run", *arguments, "-e", "two |1>"]).stdout == "|3>\n"
    assert CliRunner().invoke(main, ["console", *arguments], input="two |1>\n").stdout == "|3>\n"
    assert "no option 'shape'" in CliRunner().invoke(main, ["run", *arguments[1:]]).stderr
    assert "need a FILE" in CliRunner().invoke(main, ["run", "-e", "|a>", *arguments[2:]]).stderr


def test_learn_takes_the_columns_of_a_log(console):
    Path("log.csv").write_text("x,y\n1,open\n1,shut\n2,open\n2,shut\n")
    console.run("learn log.csv --case x --event y")
    assert "shut" in console.respond("predict open")


@pytest.mark.parametrize(
    ("declared", "known"),
    [(load_options, OF_RULES), (options(log_options, time_option, table_options, decimal_option), OF_SEQUENCES)],
)
def test_the_console_reads_each_option_as_the_commands_do(declared, known):
    command = click.command()(declared(lambda **given: None))
    flags = {flag: option for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    assert flags.keys() == known
    for flag, option in flags.items():
        words = [flag] if option.is_flag else [flag, getattr(option.type, "choices", "1")[0]]
        expected = command.make_context("load", words.copy()).params[option.name]
        expected = list(expected) if isinstance(expected, tuple) else expected
        assert split_options(" ".join(["file", *words]), known) == ("file", {option.name: expected})
