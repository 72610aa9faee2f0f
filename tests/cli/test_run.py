import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from semdb.cli import main

RULES = "legs |cat> => |4>\neats |cat> => 0.125|fish> + |=milk>\neats |eel> => |a*b>\n"
TABLE = "table[pet,legs,eats] (|cat> + |eel>)"


def run(*arguments, given=RULES):
    return CliRunner().invoke(main, ["run", "-", *arguments], input=given)


def test_queries_and_commands_print_and_rules_do_not():
    result = run("-e", "legs |eel> => |0>", "-e", "legs (|cat> + |eel>)", "-e", "dump |eel>")
    assert result.stdout == "|4> + |0>\neats |eel> => |a*b>\nlegs |eel> => |0>\n"
    assert (result.exit_code, result.stderr) == (0, "")


def test_json_is_one_document_for_each_result():
    result = run("-f", "json", "-e", TABLE, "-e", "print eats |eel> . 1/3|é>", "-e", "|>", "-e", "|table>")
    assert list(map(json.loads, result.stdout.splitlines())) == [
        [
            {"pet": "cat", "legs": 4, "eats": {"fish": 0.125, "=milk": 1}},
            {"pet": "eel", "legs": None, "eats": {"a*b": 1}},
        ],
        [{"a*b": 1}, {"é": 1 / 3}],
        [],
        [{"table": 1}],
    ]
    assert result.stderr == "a*b\n"


def test_csv_is_exact_and_holds_no_formula():
    assert run("--format", "csv", "-e", TABLE).stdout == 'pet,legs,eats\ncat,4,"0.125 fish, =milk"\neel,,a*b\n'
    rows = list(csv.reader(io.StringIO(run("--format", "CSV", "-e", 'eats |cat> . -2|x, "y">').stdout)))
    assert rows == [
        ["position", "label", "coefficient"],
        ["1", "fish", "0.125"],
        ["1", "'=milk", "1"],
        ["2", 'x, "y"', "-2"],
    ]


def test_markdown():
    lines = run("--format", "markdown", "-e", "strict-table[pet,eats] (|eel> + |cod>)").stdout.splitlines()
    assert [line.replace(" ", "") for line in lines[::2]] == ["|pet|eats|", r"|eel|a\*b|"]
    assert len(lines) == 3


def test_a_hint_goes_to_standard_error():
    result = run("-e", "lgs |cat>", given=f"{RULES}x |y> => eatz |cat>")
    assert (result.exit_code, result.stdout) == (0, "|>\n")
    assert result.stderr.splitlines() == [
        "hint: 'eatz' has no rules; did you mean 'eats'?",
        "hint: 'lgs' has no rules; did you mean 'legs'?",
    ]


@pytest.mark.parametrize(
    ("arguments", "given", "status", "message"),
    [
        (["-e", "|a>"], "\nlegs |cat", 1, "<stdin>:2:6: "),
        (["-e", "nope[1]", "-e", "|a>"], "", 1, "<-e>:1:1: unknown operator"),
        (["missing.sw"], "", 1, "cannot read missing.sw"),
        (["--format", "xml"], "", 2, "'xml' is not one of"),
    ],
)
def test_failures(arguments, given, status, message):
    result = run(*arguments, given=given)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.parametrize("statement", ["|a>", "print range(|1>, |100000>)"])
def test_a_closed_pipe_is_quiet(statement):
    command = [sys.executable, "-m", "semdb", "run", "-e", statement]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("arguments", [["run", "-e", "|a>"], []])
def test_start_up_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "semdb", *arguments]
    result = subprocess.run(command, input="|a>\n", capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout == "|a>\n"
    assert "lark" in imported
    assert not imported & {"numpy", "numba", "prompt_toolkit", "tabulate", "wcwidth"}
