"""The built-in operators, one module a family. Importing a module registers its operators.

An operator's docstring is its help: a summary, then a console transcript that the tests replay.
"""

from semdb.language.registry import BUILTINS
from semdb.operators import (  # noqa: F401
    aggregates,
    algebra,
    coefficients,
    compression,
    dates,
    evidence,
    generation_4,
    grids,
    knowledge,
    labels,
    logic,
    matrices,
    measures,
    memory,
    named,
    numbers,
    output,
    patterns,
    picking,
    regular_expressions,
    reports,
    rewards,
    routes,
    selection,
    sequences,
    sets,
    similarity,
    templates,
    text,
)

__all__ = ["BUILTINS"]
