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
