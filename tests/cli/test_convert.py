from pathlib import Path

import pytest
from click.testing import CliRunner

from semdb import Database
from semdb.cli import main

TWO_CONTEXTS = """
|context> => |context: shop>
price |tea> => 0.1|pound>
double |*> #=> 2 price |_self>
|context> => |context: home>
room |tea> => |kitchen>
table[thing, room] |tea>
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("two.sw").write_text(TWO_CONTEXTS)


def convert(*arguments, input=None):
    return CliRunner().invoke(main, ["convert", *arguments], input=input, catch_exceptions=False)


def test_exact_formats_keep_every_context():
    for given, wanted in [("two.sw", "a.sw"), ("two.sw", "b.semdb"), ("b.semdb", "c.JSON"), ("c.JSON", "d.sw")]:
        result = convert(given, wanted)
        assert (result.exit_code, result.stdout) == (0, "")
    assert Path("d.sw").read_text() == Path("a.sw").read_text()
    db = Database()
    db.load("d.sw")
    assert db.run("room |tea>") == {"kitchen": 1}
    assert db.run("|context> => |context: shop>\ndouble |tea>") == {"pound": 0.2}


def test_other_formats_hold_one_context_and_name_the_rest():
    result = convert("two.sw", "-", "--to", "csv")
    assert result.stdout == "ket,room\ntea,kitchen\n"
    assert "left out the context 'shop'" in result.stderr
    result = convert("two.sw", "-", "--to", "csv", "--context", "shop")
    assert result.stdout == "source,operator,target,weight\ntea,price,pound,0.1\n"
    assert "standard output: left out 1 stored rule: double |*>" in result.stderr


def test_one_context_can_be_taken_into_a_snapshot():
    convert("two.sw", "shop.semdb", "--context", "shop")
    db = Database()
    db.load("shop.semdb")
    assert list(db.engine.store.contexts) == ["global context", "shop"]


def test_a_pipe_with_options():
    options = ["--from", "csv", "--to", "tsv", "--no-header", "--operator", "next", "--out-shape", "table"]
    assert convert("-", "-", *options, input="a,b\na,c\n").stdout == "ket\tnext\na\tb\na\tc\n"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["two.sw", "out.txt"], 2, "use --to"),
        (["two.sw", "-"], 2, "use --to"),
        (["two.sw", "./two.sw"], 2, "would overwrite"),
        (["two.sw", "out.nt", "--out-shape", "table"], 2, "is for CSV and TSV"),
        (["two.sw", "out.xlsx"], 1, "use CSV"),
        (["two.sw", "out.csv", "--key", "x"], 1, "no option 'key' for reading .sw"),
        (["two.sw", "out.csv", "--context", "shp"], 1, "did you mean 'shop'"),
        (["absent.csv", "out.sw"], 1, "no such file"),
        (["two.sw", "absent/out.sw"], 1, "cannot write"),
    ],
)
def test_a_refusal_writes_nothing(arguments, code, message):
    result = convert(*arguments)
    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["two.sw"]
