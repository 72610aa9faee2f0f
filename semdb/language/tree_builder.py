"""Turns the grammar's productions into the syntax tree, and makes the checks that the grammar leaves."""

import threading
from typing import Any

from lark import Token, Transformer

from semdb.errors import SemdbError
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.syntax import (
    Body,
    Bracket,
    Call,
    Expression,
    Factor,
    Name,
    Operator,
    Parameter,
    Parentheses,
    Power,
    Rule,
    Signature,
    Statement,
    Term,
)
from semdb.values.limits import MAX_NESTING, MAX_REPEATS
from semdb.values.numbers import Number, parse_number

Items = list[Any]


class TreeBuilder(Transformer[Token, Any], threading.local):
    line: Line  # the one that this thread is parsing; a lock could be left held by an interrupt

    def rule(self, items: Items) -> Rule:
        head, arrow, right = items
        op, subject = head if isinstance(head, Signature) else self._split_head(head, arrow)
        if isinstance(subject, int) and arrow in ("+=>", ".=>"):
            raise self._error(f"a function rule cannot be added to with {arrow}", arrow)
        if isinstance(right, Expression):
            self._refuse_bare_numbers(right)
        depth = self._checked_depth(right.depth + 1 if right else 1, arrow.start_pos)
        if arrow.type == "STORED_ARROW" and right:
            if isinstance(right, Rule) and right.right is None:
                raise self._error("a body on its own lines cannot belong to a rule inside a rule", arrow)
            right = Body((Statement(right, self.line),), (self.line.text[arrow.end_pos :].strip(),), False)
        return Rule(op, subject, arrow.value, right, arrow.start_pos, depth)

    def signature(self, items: Items) -> Signature:
        return Signature((items[0] or "").strip('"'), items[1].count("*"))

    def expression(self, items: Items) -> Expression:
        terms: list[tuple[str, Term]] = []
        joiner, negate = "+", False
        for item in items:
            if isinstance(item, Token):
                negate = joiner == "." and item == "-"  # `|a> . - |b>`, as such a value prints
                joiner = "." if joiner == "." else item.value
                continue
            first, *rest = item
            if negate:
                first = first._replace(operators=(Factor(-1.0, 0, 0), *first.operators))
            terms += [(joiner, first), *(("-", term) for term in rest)]
            joiner, negate = "+", False
        depth = max([_depth(part) for _, term in terms for part in (*term.operators, term.operand)])
        return Expression(tuple(terms), depth)

    def term(self, items: Items) -> list[Term]:
        """One term, or several where a group is followed by `-3|b>`: that minus is a joiner."""
        terms: list[Term] = []
        operators: list[Operator] = []
        for position, item in enumerate(items):
            if position and not operators:
                if not (isinstance(item, Factor) and self.line.text[item.start] == "-"):
                    raise self._error("a + or . is missing before this; operators go to the left of a group", item)
                item = Factor(-item.factor, item.start + 1, item.end)
            if isinstance(item, Token) or _is_group(item):
                terms.append(Term(tuple(operators), item[1:-1] if isinstance(item, Token) else item))
                operators = []
            else:
                operators.append(item)
        return [*terms, Term(tuple(operators), None)] if operators else terms

    def power(self, items: Items) -> Power:
        operator, times = items
        if _is_group(operator):
            raise self._error("^ repeats an operator, and these parentheses hold a value", operator)
        if float(times) > MAX_REPEATS:
            raise self._error(f"an operator can be repeated at most {MAX_REPEATS:,} times", times)
        return Power(operator, int(float(times)), operator.start, times.end_pos)

    def name(self, items: Items) -> Name:
        return Name(items[0].strip('"'), items[0].start_pos, items[0].end_pos)

    def number(self, items: Items) -> Factor:
        return Factor(float(self._number(items[0], whole_numbers=False)), items[0].start_pos, items[0].end_pos)

    def bracket(self, items: Items) -> Bracket:
        opening, *tokens, closing = items
        return Bracket(opening[:-1], tuple(map(self._constant, tokens)), opening.start_pos, closing.end_pos)

    def call(self, items: Items) -> Call:
        opening, *arguments, closing = items
        for argument in arguments:
            self._refuse_bare_numbers(argument, opening[:-1])
        node = Call(opening[:-1], tuple(arguments), opening.start_pos, closing.end_pos)
        self._checked_depth(_depth(node), node.start)
        return node

    def parentheses(self, items: Items) -> Parentheses:
        opening, inside, closing = items
        self._checked_depth(inside.depth + 1, opening.start_pos)
        return Parentheses(inside, opening.start_pos, closing.end_pos)

    def _split_head(self, head: Expression, arrow: Token) -> tuple[str, Expression]:
        (joiner, first), *rest = head.terms
        leader = first.operators[0] if first.operators and joiner == "+" else None
        if isinstance(leader, Call) and len(leader.arguments) == 1 and first == Term((leader,), None):
            first = Term((), Parentheses(leader.arguments[0], leader.start, leader.end))  # `op(|a> + |b>) =>`
        elif isinstance(leader, Name):
            first = first._replace(operators=first.operators[1:])
        else:
            return "", head
        if first == Term((), None):
            raise self._error(f"the rule needs a subject, as in {leader.name} |x> {arrow} ...", arrow)
        return leader.name, head._replace(terms=((joiner, first), *rest))

    def _refuse_bare_numbers(self, value: Expression, called: str = "") -> None:
        for _, (operators, operand) in value.terms:
            if operand is None and all(isinstance(operator, Factor) for operator in operators):
                advice = f"write the ket |{self.line.text[operators[-1].start : operators[-1].end]}>"
                if called:
                    advice += f", or {called}[...] if it is a parameter"
                raise self._error(f"a number by itself is no value; {advice}", operators[-1])

    def _constant(self, token: Token) -> Parameter:
        return self._number(token, whole_numbers=True) if token.type == "NUMBER" else token.strip('"')

    def _number(self, token: Token, whole_numbers: bool) -> Number:
        try:
            parts: list[Any] = [parse_number(part) for part in token.split("/")]
            number: Number = parts[0] / parts[1] if len(parts) > 1 else parts[0]
            if isinstance(number, int) and whole_numbers:
                return number
            return int(number) if float(number) == int(number) and whole_numbers else float(number)
        except ZeroDivisionError:
            raise self._error("this fraction divides by zero", token) from None
        except (OverflowError, TypeError, SemdbError):
            raise self._error("this number is too large", token) from None

    def _checked_depth(self, depth: int, start: int) -> int:
        if depth > MAX_NESTING:
            raise LanguageError(f"nesting is limited to {MAX_NESTING} levels", Place(self.line, start, start + 1))
        return depth

    def _error(self, cause: str, at: Any) -> LanguageError:
        start, end = (at.start_pos or 0, at.end_pos or 0) if isinstance(at, Token) else (at.start, at.end)
        return LanguageError(cause, Place(self.line, start, end))


def _is_group(node: Operator) -> bool:
    return isinstance(node, Parentheses) and any(term.operand is not None for _, term in node.inside.terms)


def _depth(node: Operator | str | None) -> int:
    if isinstance(node, Parentheses):
        return node.inside.depth + 1
    if isinstance(node, Call):
        return max(argument.depth for argument in node.arguments) + 1
    return _depth(node.operator) if isinstance(node, Power) else 0
