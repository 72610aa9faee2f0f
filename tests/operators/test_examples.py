import runpy
from pathlib import Path

import pytest

from semdb.operators import BUILTINS


@pytest.mark.parametrize("builtin", list(BUILTINS), ids=lambda builtin: builtin.usage[-1])
def test_the_example_in_each_docstring(builtin, replay):
    assert builtin.name in builtin.doc.partition("sa: ")[2]
    replay(builtin.doc)


def test_the_reference_page_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run python docs/make_reference.py"
