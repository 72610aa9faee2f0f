"""The order of infix signs in .sw: logic takes comparisons, and those take arithmetic, which goes left to right.

Where school would read it otherwise, it is an error.
"""

from itertools import pairwise

from semdb.language.errors import LanguageError, Line, Place
from semdb.language.syntax import Expression, Parentheses, Term

LOGIC, COMPARISONS = ("&&", "||"), ("==", "!=", "<", "<=", ">", ">=")
_SCHOOL_RANKS = {"||": 0, "&&": 1, "..": 0, "++": 1, "--": 1, "**": 2, "//": 2, "%%": 2, "^^": 3}


def ranked(flat: Expression, line: Line, levels: tuple[tuple[str, ...], ...] = (LOGIC, COMPARISONS)) -> Expression:
    if not levels:
        return _checked(flat, line)
    cuts = [at for at, (sign, _) in enumerate(flat.terms) if sign in levels[0]]
    if not cuts:
        return ranked(flat, line, levels[1:])
    terms = []
    for first, after in zip([0, *cuts], [*cuts, len(flat.terms)], strict=True):
        (sign, term), *rest = flat.terms[first:after]
        start = term.start + len(sign) * bool(first)
        end = flat.terms[after][1].start if after < len(flat.terms) else flat.end
        side = ranked(Expression(((sign if not first else "+", term), *rest), flat.depth, start, end), line, levels[1:])
        terms.append((sign if first else "+", Term((), Parentheses(side, start, end), term.start)))
    if levels[0] is COMPARISONS and len(cuts) > 1:
        sign, term = terms[2]
        cause = "comparisons do not chain; join two of them with &&"
        raise LanguageError(cause, Place(line, term.start, term.start + len(sign)))
    return _checked(flat._replace(terms=tuple(terms)), line)


def _checked(node: Expression, line: Line) -> Expression:
    lowest: tuple[int, str, Term] | None = None
    for at, (sign, term) in enumerate(node.terms):
        if (rank := _SCHOOL_RANKS.get(sign)) is None:
            continue
        if lowest and (rank > lowest[0] or sign == lowest[1] == "^^"):
            edges = [node.start, lowest[2].start + len(lowest[1]), term.start, node.end]
            edges.insert(3, node.terms[at + 1][1].start if node.terms[at + 1 :] else node.end)
            a, b, c, d = (line.text[start:end].strip() for start, end in pairwise(edges))
            readings = f"({a} {b}) {c} {d}".strip(), f"{a} ({b} {c}) {d}".strip()
            cause = "this has two readings; write {} or {}".format(*(" ".join(r.split())[:200] for r in readings))
            raise LanguageError(cause, Place(line, term.start, term.start + len(sign)))
        lowest = rank, sign, term
    return node
