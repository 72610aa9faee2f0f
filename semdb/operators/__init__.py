"""The built-in operators, one module a family. Importing a module registers its operators.

An operator's docstring is its help: a summary, then a console transcript that the tests replay.
"""

from semdb.language.registry import BUILTINS
from semdb.operators import (  # noqa: F401
    algebra,
    coefficients,
    dates,
    grids,
    knowledge,
    labels,
    logic,
    matrices,
    measures,
    memory,
    numbers,
    output,
    patterns,
    selection,
    sequences,
    sets,
    similarity,
    text,
)

__all__ = ["BUILTINS"]
