"""Refuses wordings of a query that parse, but can only mean something other than their writer did."""

from semdb.language.precedence import COMPARISONS
from semdb.language.query.source import Source
from semdb.language.syntax import Bracket, Expression, Name, Query, Term, lone_term, variables, walk

TABLES = ("table", "rank-table", "strict-table", "strict-rank-table")
_ANONYMOUS = "?_"


def check_wording(source: Source, query: Query) -> None:
    for node in walk(query, into_queries=False):
        if isinstance(node, Expression):
            _check_operators(source, node)
            _check_comparison(source, node)
    for condition in query.conditions:
        if condition.target and (word := _leading_not(condition.left)) and condition.is_negated:
            raise source.error("a link takes one `not`; with none, it holds where there is such a link", word)
    if len(blanks := [ket for ket in variables(query, into_queries=False) if ket.label == _ANONYMOUS]) > 1:
        cause = f"|{_ANONYMOUS}> is a variable like any other, with one value in all its places; give each its own name"
        raise source.error(cause, blanks[1])


def check_right_side(source: Source, query: Query) -> None:
    """For the query of a rule, which must give a value."""
    check_wording(source, query)
    if term := table_term(query.head):
        raise source.error("a table is printed, and cannot be the value of a rule", term.operators[-1])


def table_term(head: Expression) -> Term | None:
    """The left side, if it is a query's table. One that is applied to a value is an ordinary table."""
    term = lone_term(head)
    if term and term.operand is None and isinstance(last := term.operators[-1], Bracket) and last.name in TABLES:
        return term
    return None


def _check_operators(source: Source, expression: Expression) -> None:
    """A variable cannot stand before a ket. Alone, as a table's column, it needs no ket around it."""
    for operator in (x for _, term in expression.terms if term.operand for x in term.operators):
        if isinstance(operator, Name) and (name := operator.name) in source.variables:
            raise source.error(
                f"the variable {name} cannot stand before a ket. A link without {name} passes its coefficient on, "
                f"and apply(|{name}>, ...) applies the operator that a variable names",
                operator,
            )


def _check_comparison(source: Source, expression: Expression) -> None:
    """Only at the start of a whole test does `not` take a comparison. Elsewhere it takes a value."""
    if len(expression.terms) == 2 and expression.terms[1][0] in COMPARISONS:
        left = expression._replace(terms=expression.terms[:1])
        if word := _leading_not(left):
            cause = "here `not` would take only one side of the comparison; put the comparison in parentheses after it"
            raise source.error(cause, word)


def _leading_not(expression: Expression) -> Name | None:
    term = lone_term(expression)
    first = term.operators[0] if term and term.operators else None
    return first if isinstance(first, Name) and first.name == "not" else None
