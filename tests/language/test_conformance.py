"""The specification's cases: load `setup`, run `query`, and compare the value and what was printed."""

import json
from pathlib import Path

import pytest

import semdb

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, capsys):
    db = semdb.Database(seed=0)
    db.run(case["setup"])
    capsys.readouterr()
    value = db.run(case["query"])
    expected = [[(label, pytest.approx(c, rel=1e-9, abs=1e-9)) for label, c in sp] for sp in case["expect"]]
    assert [list(element.items()) for element in value] == expected
    assert capsys.readouterr().out == case.get("printed", "")
