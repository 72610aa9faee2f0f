"""The two dialects share a grammar, a compiler and a registry. This is all that differs."""

from typing import NamedTuple

from semdb.errors import SemdbError


class Dialect(NamedTuple):
    name: str  # a built-in registered as "sw4 split" stands in for `split`
    mark: str  # within a stored rule's arrow, as in `#4=>`
    ranks_infix: bool  # comparisons and logic bind looser than arithmetic; otherwise all folds left to right
    refuses_operands: bool  # infix on what is no number is an error, and not the empty value
    trailing_comments: bool  # `--` outside brackets always starts a comment, and `exit sw` ends the file
    juxtaposes: bool  # `|a> |b>` is a sum, and `(a - b) x` the chain `a -1 b x`
    aligns_sums: bool  # results for several kets are added element by element, and not end to start
    keeps_on_empty: bool  # `=>` with an empty result leaves the old rule
    captures: bool  # a rule defined in a body keeps its `|__self>`, and `|_self>` is a function's argument too
    weighs_kets: bool  # each ket written in a one-line rule takes the coefficient of the ket that was asked about
    keeps_point: bool  # `times[0.5] |4>` is `|2.0>`
    skips_unknown: bool  # an unknown `name[...]` changes nothing
    counts_returns: bool  # two carriage returns and a line feed end two lines, and not one


SW = Dialect("sw", "", True, True, True, False, True, True, True, False, True, False, True)
SW4 = Dialect("sw4", "4", *(not choice for choice in SW[2:]))
DIALECTS = {"sw": SW, "swc": SW, "sw3": SW4, "sw4": SW4}


def dialect_named(name: str) -> Dialect:
    if (found := DIALECTS.get(str(name).lower().removeprefix("."))) is None:
        raise SemdbError(f"there is no dialect {name!r}; choose sw or sw4")
    return found


def dialect_marked(mark: str) -> Dialect:
    return SW4 if mark == SW4.mark else SW
