import runpy
from pathlib import Path

import pytest

from semdb import Database
from semdb.console.session import Console
from semdb.operators import BUILTINS, catalogue


@pytest.mark.parametrize("builtin", list(BUILTINS), ids=lambda builtin: builtin.usage[-1])
def test_the_example_in_each_docstring(builtin, replay):
    assert builtin.name in builtin.doc.partition("sa: ")[2]
    replay(builtin.doc)


def test_the_reference_page_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run python docs/make_reference.py"


def test_the_catalogue_names_only_built_ins_and_the_page_has_each_once():
    names = {builtin.name for builtin in BUILTINS}
    everyday = [name for task in catalogue.EVERYDAY.values() for name in task]
    assert len(set(everyday)) == len(everyday) <= 60
    assert set(everyday) <= {builtin.name for builtin in BUILTINS if not catalogue.is_for_old_files(builtin)}
    assert names >= catalogue._OLD_NAMES
    lines = (Path(__file__).parents[2] / "docs" / "operators.md").read_text(encoding="utf-8").splitlines()
    assert sum(line.startswith("#### ") for line in lines) == len(list(BUILTINS))
    titles = [line for line in lines if line.startswith("### ")]
    assert len(set(titles)) == len(titles)


def test_help_leads_with_the_everyday_operators_and_sets_the_old_apart():
    console = Console(Database())
    short = console.respond("help operators")
    assert "such-that" in short and "q-learn" not in short and short.count("\n") < 24
    current, old = console.respond("help operators all").split("Only files of the Semantic DB need the rest.")
    assert "ngrams" in current and "q-learn" in old and "q-learn" not in current
