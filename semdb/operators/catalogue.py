"""The order in which `help operators` and the reference page present the built-ins."""

import sys
from collections.abc import Iterable
from itertools import groupby

from semdb.language.registry import Builtin

FROM_PYTHON = "From Python"

# What most questions need, by task.
EVERYDAY = {
    "Find kets": "rel-kets such-that supported-ops weighted-inverse".split(),
    "Sort and cut": "sort-by ket-sort coeff-sort reverse select top".split(),
    "Count and total": "how-many sum-of mean-of median-of min-of max-of".split(),
    "Show": "table print bar-chart".split(),
    "Follow links": "transitive inherit route weighted-route".split(),
    "Combine and compare": "union intersection exclude is-mbr similar-input simm".split(),
    "Decide": "if not do-you-know if-missing".split(),
    "Weights": "clean normalize drop-below measure-currency".split(),
    "Text and numbers": "matches extract-match split to-lower extract-value round".split(),
    "Times": "day-of week-of month-of year-of weekday-of hour-of".split(),
    "Forget": ["unlearn", "unlearn-clause"],
}

# Kept so that the Semantic DB's files run: whole families, and single names that have a better form or do nothing.
_OLD_FAMILIES = frozenset("compression generation_4 grids rewards templates".split())
_OLD_NAMES = frozenset(
    """
    algebra display-algebra strange-int arithmetic value-if op-if op-for compile filter natural-sort
    day-of-the-week tidy-table shout sleep ggraph print-dot save-as-dot find-steps-between find-path-between
    apply-normed-frequency-class ket-nfc guess-operator strict-similar-input star-equal-input
    consume-reaction transform XOR sread op-zip smap smap-window merge-value int-coeffs-to-word
    subtraction-invert merged-matrix full-exp insert delete substitute select-chars
    """.split()
)


def is_for_old_files(builtin: Builtin) -> bool:
    return _is_semdbs(builtin) and (builtin.family in _OLD_FAMILIES or builtin.name in _OLD_NAMES)


def by_family(builtins: Iterable[Builtin]) -> dict[str, list[Builtin]]:
    """Under the titles of their families, in alphabetical order."""
    return {title: list(members) for title, members in groupby(sorted(builtins, key=family_title), key=family_title)}


def family_title(builtin: Builtin) -> str:
    if not _is_semdbs(builtin):
        return FROM_PYTHON
    if builtin.name in _OLD_NAMES and builtin.family not in _OLD_FAMILIES:
        return "Various"
    return (sys.modules[builtin.implementation.__module__].__doc__ or builtin.family).splitlines()[0].rstrip(".")


def _is_semdbs(builtin: Builtin) -> bool:
    return (builtin.implementation.__module__ or "").startswith("semdb.")
