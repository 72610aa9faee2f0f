"""The specification's cases: load `setup`, run `query`, and compare the value and what was printed."""

import json
from pathlib import Path

import pytest

import semdb

FILES = Path(__file__).parent.glob("cases*.jsonl")
CASES = [json.loads(line) for path in sorted(FILES) for line in path.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, capsys):
    db = semdb.Database(seed=0)
    dialect = case.get("dialect", "sw")
    db.run(case["setup"], dialect=dialect)
    capsys.readouterr()
    if case.get("error"):
        with pytest.raises(semdb.SemdbError):
            db.run(case["query"])
        return
    value = db.run(case["query"], dialect=dialect)
    expected = [[(label, pytest.approx(c, rel=1e-9, abs=1e-9)) for label, c in sp] for sp in case["expect"]]
    assert [list(element.items()) for element in value] == expected
    assert capsys.readouterr().out == case.get("printed", "")
