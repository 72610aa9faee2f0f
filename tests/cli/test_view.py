from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb.cli import main
from semdb.views import view


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, input=None):
    return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


def test_the_page_is_named_after_the_file_and_is_what_python_gives():
    for _ in range(2):  # its own page may be replaced
        result = run("view", "family.sw")
        assert (result.exit_code, result.stdout) == (0, "family.html\n")
    assert result.stderr.splitlines() == [
        "Reading the bundled example family.sw, as there is no family.sw here.",
        "The rules page of family.sw: 21 rules of 11 operators.",
    ]
    assert Path("family.html").read_text("utf-8") == view("family.sw").html


def test_one_command_shows_the_tune_and_opens_it(monkeypatch):
    opened = []
    monkeypatch.setattr("click.launch", opened.append)
    assert run("view", "--page", "htm", "--open").stdout == "four-note-tune.html\n"
    assert opened == [Path("four-note-tune.html").resolve().as_uri()]


def test_a_second_file_is_read_as_the_options_say_and_never_overwritten():
    Path("good.txt").write_text(lines := "abc\n" * 30)
    Path("new.txt").write_text("abc\nabz\n")
    run("learn", "good.txt", "--characters", "-o", "model.sw")
    for source in ("good.txt", "model.sw", "-"):
        result = run("view", source, "--score", "new.txt", "--characters", input=lines)
        assert "3 of them different; 1 of 2 flagged in new.txt." in result.stderr
    assert "1 of 1 flagged in standard input" in run("view", "model.sw", "--score", "-", input="a z\n").stderr
    assert "would overwrite" in run("view", "model.sw", "--score", "new.txt", "-o", "new.txt").stderr
    assert Path("new.txt").read_text() == "abc\nabz\n"


def test_what_a_file_prints_stays_out_of_the_page():
    Path("a.sw").write_text("age |Ann> => |3>\ntable[name, age] |Ann>\n")
    assert run("view", "a.sw", "-o", "-").stdout == view("a.sw").html


@pytest.mark.parametrize(
    ("options", "text", "told"),
    [
        ([], "time;load\n1;2,5\n2;3\n", "The stream page of standard input: 0 alarms in 2 rows."),
        (["--page", "rules"], "a |b> => |c>\n", "The rules page of standard input: 1 rule of 1 operator."),
        (["--page", "sequences", "--characters"], "abc\n", "1 sequence of 3 tokens"),
        (["--page", "htm", "--passes", "2"], "do re mi\n", "6 steps (2 passes)"),
        (["--page", "htm", "--value", "load"], "time,load\n1,2\n2,3\n", "12 steps (6 passes, until learned)"),
    ],
)
def test_standard_input(options, text, told):
    result = run("view", "-", *options, input=text)
    assert told in result.stderr
    assert Path(result.stdout.strip()).is_file()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give a FILE"),
        (["a.sw"], 2, "a.html is not a page that semdb made"),
        (["a.sw", "-o", "./a.sw"], 2, "would overwrite"),
        (["a.sw", "-o", "missing/a.html"], 1, "cannot write missing/a.html"),
        (["b.sw"], 1, "no such file"),
        (["example-requests.csv", "-"], 2, "standard input cannot"),
        (["book.xlsx"], 1, "book.xlsx is empty"),
    ],
)
def test_refusals_lose_nothing(arguments, status, message):
    files = {"a.sw": "a |b> => |c>", "a.html": "my own page", "book.xlsx": ""}
    for name, text in files.items():
        Path(name).write_text(text)
    result = run("view", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


STREAM = "time,host,load\n" + "".join(f"{i // 2},h{i % 2},{99 if i == 300 else i % 5}\n" for i in range(400))


def test_watch_plots_the_same_page_and_still_writes_its_rows():
    Path("a.csv").write_text(STREAM)
    watch = ["watch", "a.csv", "--key", "host", "-j", "1"]
    assert run(*watch, "--plot", "a.html").stdout == run(*watch).stdout
    assert Path("a.html").read_text("utf-8") == view("a.csv", key="host").html


def test_watch_tells_of_a_bad_cell_or_file_once_and_so_does_its_page():
    Path("a.csv").write_text(f"{STREAM}200,h0,12 kg\n")
    Path("b.csv").touch()
    told = run("watch", "a.csv", "b.csv", "--key", "host", "-j", "1", "--plot", "a.html").stderr
    for text in (told, Path("a.html").read_text("utf-8")):
        assert (text.count("first at a.csv:402"), text.count("b.csv is empty")) == (1, 1)


def test_watch_plots_the_rows_above_a_fault():
    result = run("watch", "-", "--value", "load", "--plot", "a.html", input=f'{STREAM}200,h0,"12\n')
    assert result.exit_code == 1
    assert " in 400 rows</p>" in Path("a.html").read_text("utf-8")


@pytest.mark.parametrize("plot", ["a.csv", "out.csv", "a.state", "missing/a.html", ".", "-"])
def test_watch_refuses_a_bad_place_for_the_plot_before_it_starts(plot):
    Path("a.csv").write_text(STREAM)
    result = run("watch", "a.csv", "--key", "host", "-o", "out.csv", "--state", "a.state", "--plot", plot)
    assert (result.exit_code > 0, plot in result.stderr) == (True, True)
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


@pytest.mark.parametrize("arguments", [["facts.tsv"], ["facts.txt", "--page", "rules"]])
def test_triples_are_drawn_as_rules(arguments):
    Path(arguments[0]).write_text("Ann\tlikes\tBo\nBo\tlikes\tCy\nAnn\tknows\tCy\n")
    assert "3 rules of 2 operators" in run("view", *arguments).stderr
