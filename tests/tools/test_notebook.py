import sys

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "semdb")
    yield shell
    InteractiveShell.clear_instance()


def run(shell, cell):
    with capture_output() as captured:
        result = shell.run_cell(cell)
    return result.success, captured


def test_values_and_tables_display_and_python_shares_the_database(shell):
    _, shown = run(
        shell, "%%sw\nf {the |x>} #=> the |x>\nlegs |$cat & dog> => |4>\ntable[pet,legs] rel-kets[legs]\nf(|a>)"
    )
    table, value = (output.data for output in shown.outputs)
    assert ">$cat &amp; dog</td>" in table["text/html"]
    assert value["text/plain"] == "|a>"
    assert str(shell.user_ns["db"].run("legs |$cat & dog>")) == "|4>"
    shell.user_ns["db"].learn("legs", "eel", "0")
    assert "legs |eel> => |0>" in run(shell, "%%sw\ndump")[1].stdout


def test_a_query_of_several_lines_displays_its_table(shell):
    clause = "up |?a> #=>\n  |?b> where needs |?a> => |?b>\n"
    _, shown = run(
        shell, f"%%sw\nneeds |app> => |web>\n{clause}table[?a, ?b] where\n  up |?a> => |?b>,\n  |?a> != |?b>"
    )
    (table,) = shown.outputs
    assert ">web</td>" in table.data["text/html"]


def test_an_error_fails_the_cell_with_no_traceback(shell):
    succeeded, shown = run(shell, "%%sw\na |b> => |c>\nbad |x\n|never>")
    assert (succeeded, shown.outputs) == (False, [])
    assert shown.stdout.startswith("<cell>:3:5: this ket is not closed")
    assert "Traceback" not in shown.stdout + shown.stderr


def test_another_variable(shell):
    run(shell, "db = 'mine'")
    succeeded, shown = run(shell, "%%sw\n|a>")
    assert (succeeded, shell.user_ns["db"]) == (False, "mine")
    assert "name another variable" in shown.stderr
    assert run(shell, "%%sw pets\nlegs |cat> => |4>")[0]
    assert str(shell.user_ns["pets"].run("legs |cat>")) == "|4>"


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("%%sw\nbest-fr", "%%sw\nbest-friend"),
        ("%%sw\n\nx |di n", "%%sw\n\nx |person: Di Ng>"),
        ("pri", "print"),
        ("%%sw\n|?who> where\n  f |?w", "%%sw\n|?who> where\n  f |?who>"),
    ],
)
def test_completion(shell, typed, first):
    run(shell, "%%sw\nbest-friend |person: Di Ng> => |Bo>")
    shell.Completer.use_jedi = False
    with provisionalcompleter():
        found = next(shell.Completer.completions(typed, len(typed)))
    assert typed[: found.start] + found.text == first
