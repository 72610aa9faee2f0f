import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb import SequenceModel
from semdb.cli import main


def semdb(*arguments, given=None, status=0):
    result = CliRunner().invoke(main, arguments, input=given, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("food.txt").write_text("boys eat many cakes\n" * 3 + "girls eat many pies\n" * 2)
    semdb("learn", "food.txt", "-o", "food.sw")


def test_predict_explains_itself():
    result = semdb("predict", "food.sw", "boyz", "eat", "many")
    assert "'boyz' was never learned; did you mean 'boys'?" in result.stderr
    assert "| 3 of 5 " in result.stdout
    assert "Matched the last 2 tokens: ... eat many (seen 5 times)." in result.stdout
    assert "  girls eat many pies\n" in result.stdout
    assert semdb("predict", "food.sw", "boyz eat many").stdout == result.stdout


def test_predict_a_step_table():
    table = semdb("predict", "food.sw", "girls", "--steps", "3", "--top", "1").stdout.splitlines()
    assert [cell.split()[-1] for cell in table[3].strip("|").split("|")] == ["girls", "eat", "many", "pies"]


def test_predict_each():
    found = rows(semdb("predict", "food.sw", "--each", "-", given="girls eat many\n\nboys eat many cakes\n"))
    assert [row["line"] for row in found] == ["1", "3"]
    assert found[0]["next"] == "pies"
    assert float(found[0]["ends"]) < 0.1 < 0.9 < float(found[1]["ends"])


@pytest.mark.parametrize("name", ["text.sw", "text.semdb"])
def test_characters_from_standard_input(name):
    semdb("learn", "-", "--characters", "-o", name, given="to be or not\nto be\n")
    assert semdb("predict", name, "be", "or", "n").stdout.splitlines()[3].startswith("| o ")
    assert "| model                | 100.0%" in semdb("evaluate", name, "-", "--characters", given="to be").stdout
    assert "never learned" in semdb("score", name, "-", given="to be").stderr


def test_into_and_forget():
    before = dict(SequenceModel.load("food.sw").predict("eat many"))
    semdb("learn", "-", "--into", "food.sw", given="cats eat many fish\n")
    assert SequenceModel.load("food.sw").recall("eat many")["fish"] == pytest.approx(1 / 6)
    semdb("learn", "-", "--into", "food.sw", "--forget", "-o", "less.sw", given="cats eat many fish\n")
    assert dict(SequenceModel.load("less.sw").predict("eat many")) == pytest.approx(before)
    assert "fish" in SequenceModel.load("food.sw").vocabulary


def test_the_end_is_an_answer_and_a_prefix_may_be_a_middle():
    assert semdb("predict", "food.sw", "many", "pies").stdout.splitlines()[3].startswith("| (end) ")
    assert "(start) boys" in semdb("predict", "food.sw", "boys", "--all-rules").stdout
    assert "(start)" not in semdb("predict", "food.sw", "boys", "--all-rules", "--no-start").stdout


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_many_files_and_models_equal_one_file(jobs):
    Path("1.txt").write_text("cats eat fish\nboys eat many cakes\n")
    Path("2.json").write_text('[["dogs", "eat"]]')
    Path("all.txt").write_text(Path("1.txt").read_text() + Path("food.txt").read_text() + "dogs eat\n")
    assert (
        "Learned 8 sequences of 29 tokens"
        in semdb("learn", "1.txt", "food.sw", "2.json", "--jobs", jobs, "-o", "many.sw").stderr
    )
    semdb("learn", "all.txt", "-o", "one.sw")
    assert Path("many.sw").read_text() == Path("one.sw").read_text()
    semdb("learn", "food.sw", "--into", "many.sw", "--forget")
    assert SequenceModel.load("many.sw").recall("many") == {"cakes": 1}
    Path("2.csv").write_text("case,activity\n1,\n")
    assert "2.csv:2" in semdb("learn", "1.txt", "2.csv", "--jobs", jobs, "-o", "many.sw", status=1).stderr


def test_nodes_writes_every_rule():
    semdb("learn", "food.txt", "--nodes", "-o", "nodes.sw")
    assert "pattern |node: 2> => then |node: 1>" in Path("nodes.sw").read_text()
    assert semdb("predict", "nodes.sw", "eat").stdout == semdb("predict", "food.sw", "eat").stdout


def test_a_failed_forget_changes_nothing():
    before = Path("food.sw").read_bytes()
    Path("old.txt").write_text("girls eat many pies\nboys eat\n")
    assert "old.txt:2: cannot forget" in semdb("learn", "old.txt", "--into", "food.sw", "--forget", status=1).stderr
    assert Path("food.sw").read_bytes() == before


def test_the_bundled_log_from_file_to_flagged_cases():
    learning = semdb("learn", "example-orders.csv", "-o", "orders.semdb")
    assert "case: case; event: activity; time: timestamp" in learning.stderr
    scored = rows(semdb("score", "orders.semdb", "example-orders-new.csv"))
    assert len(scored) == 30
    assert {row["case"] for row in scored if row["unusual"] == "yes"} == {"A305", "A312", "A319", "A326"}
    worst = rows(semdb("score", "orders.semdb", "example-orders-new.csv", "--only-unusual"))
    assert [row["score"] for row in worst] == sorted((row["score"] for row in scored), reverse=True)[:4]


def test_a_case_name_is_not_a_formula():
    result = semdb("score", "food.sw", "-", "--case", "id", "--event", "word", given="id,word\n=1+1,boys\n")
    assert rows(result)[0]["case"] == "'=1+1"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("learn food.txt -o food.txt", 2, "would overwrite the data"),
        ("learn food.txt -o -", 2, "saved to a file"),
        ("learn food.txt --nodes -o m.semdb", 1, "only .sw text"),
        ("learn food.txt -o m.csv", 1, "cannot hold a model"),
        ("learn food.txt --forget", 2, "needs --into"),
        ("learn food.txt --into food.sw --seed 3", 2, "--seed cannot be changed"),
        ("learn food.txt --into none.sw", 1, "none.sw"),
        ("learn food.txt --characters --case id", 2, "does not go with"),
        ("learn none.txt", 1, "cannot read none.txt"),
        ("predict food.sw a --each food.txt", 2, "does not go with"),
        ("predict food.sw a --top 0", 2, "--top"),
        ("score food.txt food.sw", 1, "food.txt"),
        ("score food.sw food.txt --rate 5", 2, "--rate"),
    ],
)
def test_refusals(arguments, status, message):
    assert message in semdb(*arguments.split(), status=status).stderr
