import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb.cli import main


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEMDB_HISTORY", str(tmp_path / "history"))


def piped(given, *arguments):
    return CliRunner().invoke(main, arguments, input=given)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_piped_input_shows_no_prompt_and_keeps_no_history(encoding, line_end):
    result = piped(line_end.join(["f |*> #=>", "  |café> _ |_self>", "", "f |s>", "q", "|never>"]).encode(encoding))
    assert (result.exit_code, result.stdout) == (0, "|cafés>\n")
    assert result.stderr.partition(",")[0] == ("" if "utf-8" in encoding else "standard input is not UTF-8")
    assert not Path("history").exists()


def test_piped_output_is_whole():
    assert piped("limit 2\nrange(|1>, |5000>)\n").stdout.count("|") == 5000


def test_an_error_names_its_line_and_fails_the_run_at_the_end():
    result = piped("|a>\n\nb |c\nload missing.sw\n|d>\n")
    assert (result.exit_code, result.stdout) == (1, "|a>\n|d>\n")
    assert result.stderr.startswith("<stdin>:3:3: ")
    assert "<stdin>:4: cannot read missing.sw" in result.stderr


def test_a_failed_load_keeps_a_later_save_from_emptying_the_file():
    Path("rules.sw").write_text("a |b> => |c>\nbroken |")
    assert piped("load rules.sw\nx |y> => |z>\nsave rules.sw\n").exit_code == 1
    assert Path("rules.sw").read_text() == "a |b> => |c>\nbroken |"


def test_files_are_loaded_first():
    assert piped("encode |good>", "console", "walks.sw", "--format", "json").stdout == '[{"3": 1.0, "4": 1.0}]\n'
    assert piped("|a>", "console", "missing.sw").exit_code == 1


def test_each_line_is_answered_before_the_next_is_read():
    with subprocess.Popen([sys.executable, "-m", "semdb"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in [b"|a>\n", "|é>\n".encode()]:
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == line
    assert process.returncode == 0


def test_a_shell_command_typed_at_the_console_is_named_as_one():
    result = CliRunner().invoke(main, [], input="semdb learn data.txt\n")
    assert result.stderr.startswith("hint: `semdb ...` is for the shell")


CONVERSATION = [
    ("legs |cat> => |4>", {}),
    ("legs |cat>", [{"4": 1.0}]),
    ("lgs |cat>", []),
    ("-- a comment", {}),
    (
        "legs |cat",
        {"error": "this ket is not closed with >, or its label holds |", "file": "<stdin>", "line": 5, "column": 6},
    ),
    ("print |a\u2028b>", [{"a\u2028b": 1.0}]),
    ("both |*> #=>\n  table[pet,legs] |_self>\n  |done>\n", {}),
    ("table[pet,legs] |cat>", [{"pet": "cat", "legs": 4}]),
    ("both |cat>", {"results": [[{"pet": "cat", "legs": 4}], [{"done": 1.0}]]}),
    ("if( |yes> ):\n|a>\n\nend:", [{"a": 1.0}]),
    ("(|a> +\n|b>)", [{"a": 1.0, "b": 1.0}]),
    ("history 1", {"text": "(|a> +\n|b>)"}),
    ("why |4> in legs |cat>", {"results": [[{"4": 1.0}]], "text": "|cat> -> |4>  by <stdin>:1: legs |cat> => |4>"}),
    ("limit x", {"error": "usage: limit N|off", "file": "<stdin>", "line": 21}),
    ("if( |yes> ):\n|a>\nend", {"error": "write `end:`", "file": "<stdin>", "line": 24, "column": 1}),
    ("budget", {"text": "a statement may take 50,000,000 steps"}),
    ("undo", {}),
    ("quit", {}),
]


def test_a_program_gets_one_reply_to_each_entry_before_it_sends_the_next():
    Path("noisy.sw").write_text("table[x] |a>")
    command = [sys.executable, "-m", "semdb", "console", "noisy.sw", "--format", "json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for entry, reply in CONVERSATION:
            process.stdin.write(f"{entry}\n".encode(errors="surrogateescape"))
            process.stdin.flush()
            (line,) = process.stdout.readline().decode().splitlines()
            assert json.loads(line) == reply, entry
        rest, aside = process.communicate()
    assert (process.returncode, rest) == (1, b"")
    assert all(text in aside for text in [b'[{"x": "a"}]', b"'lgs' has no rules", b"<stdin>:5:6: ", b"took back"])


@pytest.mark.parametrize("unfinished", ["if( |yes> ):\n|a>", "(|a> +", "f |*> #=>"])
def test_an_entry_that_the_input_cuts_short_gets_its_error(unfinished):
    result = piped(f"format json\n\n{unfinished}")
    switched, failed = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, switched, failed["line"]) == (1, {}, 3)


def test_a_failed_entry_keeps_what_it_had_shown():
    result = piped("f (*) #=>\n  table[x] |a>\n  |1> // |0>\nf |a>", "console", "-f", "json")
    reply = json.loads(result.stdout.splitlines()[1])
    assert (reply["error"], reply["results"]) == ("a number cannot be divided by zero", [[{"x": "a"}]])
