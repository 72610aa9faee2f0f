"""Turns the grammar's productions into the syntax tree, and makes the checks that the grammar leaves."""

import re
import threading
from typing import Any

from lark import Token, Transformer

from semdb.errors import SemdbError
from semdb.language.dialects import SW4, Dialect
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.precedence import LOGIC, ranked
from semdb.language.query_hints import TEST_A_TOTAL, lost_where, misused_word
from semdb.language.syntax import (
    VARIABLE,
    Body,
    Bracket,
    Call,
    Condition,
    Expression,
    Factor,
    Inline,
    Ket,
    Name,
    Operator,
    Parameter,
    Parentheses,
    Power,
    Query,
    QueryRule,
    Rule,
    Signature,
    Statement,
    Term,
    bare_query,
    chain,
    leaves,
    lone_ket,
    variables,
    walk,
)
from semdb.language.syntax_hints import explain
from semdb.values.labels import is_general
from semdb.values.limits import MAX_CONDITIONS, MAX_NESTING
from semdb.values.numbers import Number, parse_number

Items = list[Any]
_MOST_ARGUMENTS = 4
_WORD_WHERE = re.compile(r"(?:^|\s)where\s[^>]*\|")


class TreeBuilder(Transformer[Token, Any], threading.local):
    """It is told what its thread is parsing; a lock could be left held by an interrupt."""

    line: Line
    code: str  # the line without its comment
    dialect: Dialect

    def keyword(self, where: Token) -> Token:
        """In the later dialect, `where` is always a name."""
        if self.dialect.juxtaposes:
            return Token("NAME", "where", (where.end_pos or 0) - len("where"), end_pos=where.end_pos)
        return where

    def rule(self, items: Items) -> Rule | QueryRule:
        head, token, right = items
        op, subject = (head.name, head) if isinstance(head, Signature) else self._split_head(head, token)
        arrow = token.value.replace(SW4.mark, "")
        self._refuse_lost_where(op, subject)
        if isinstance(subject, Signature) and arrow[0] in "+-.":
            raise self._error(f"a function rule cannot be changed with {arrow}", token)
        if right is None and token.type == "VALUE_ARROW" and arrow != "=>":
            raise explain(len(self.code), self.code, self.line)
        if isinstance(right, Signature):
            raise self._error("`local` stands on a line of its own in a body", token)
        if isinstance(right, Expression):
            self._refuse_bare_numbers(right)
        depth = self._checked_depth(right.depth + 1 if right else 1, token.start_pos)
        if isinstance(subject, Expression) and (query := self._query_of_rule(subject, arrow, right, token)):
            text = " ".join(filter(None, map(str.strip, self.code[head.start : query.end].split("\n"))))
            return QueryRule(op, subject, arrow, query, text, token.start_pos, depth)
        if token.type == "VALUE_ARROW" and (right is None or (isinstance(subject, Signature) and subject.parameters)):
            arrow = "#=>"
        if arrow[0] in "#!" and right:
            if isinstance(right, Rule) and right.right is None:
                raise self._error("a body on its own lines cannot belong to a rule inside a rule", token)
            last = self.code.rfind("\n") + 1  # only its comment can stay, as the lines become one
            lines = filter(
                None, map(str.strip, (self.code[:last] + self.line.text[last:])[token.end_pos :].split("\n"))
            )
            right = Body((Statement(right, self.line),), (" ".join(lines),), False, self.dialect)
        return Rule(op, subject, arrow, right, token.start_pos, depth)

    def _refuse_lost_where(self, op: str, subject: Expression | Signature) -> None:
        """A query that is misspelt so that it reads as an ordinary rule would learn nonsense in silence."""
        is_fact = op == "where" and isinstance(subject, Expression) and lone_ket(subject)
        if (
            not (is_fact or self.dialect.juxtaposes)
            and _WORD_WHERE.search(self.code)
            and (slip := lost_where(self.code))
        ):
            raise LanguageError(slip[0], Place(self.line, *slip[1:]))

    def _query_of_rule(self, subject: Expression, arrow: str, right: Any, at: Token) -> Query | None:
        """The query on a rule's right side, if the subject belongs to it."""
        if not isinstance(right, Expression) or "where" not in self.code:
            return None
        keys, ket = variables(subject, into_queries=False), lone_ket(subject)
        if (query := bare_query(right)) is None:
            if keys and any(isinstance(node, Query) for node in walk(right)):
                raise self._error("this variable is outside the query; take away the query's parentheses", keys[0])
            return None
        if keys and arrow == "!=>":
            raise self._error("a clause is written with #=>, and needs no memory of its answers", at)
        if keys and arrow == "#=>" and ket is None:
            raise self._error("the subject of a clause is one variable or one ket", subject)
        is_clause = arrow == "#=>" and ket and ket.label and not is_general(ket.label) and ket.label[0] != "_"
        return query if keys or is_clause else None

    def query(self, items: Items) -> Expression:
        head, _, *conditions = items
        if len(conditions) > MAX_CONDITIONS:
            raise self._error(f"a query has at most {MAX_CONDITIONS} conditions", conditions[MAX_CONDITIONS])
        self._refuse_bare_numbers(head)
        query = Query(head, tuple(conditions), head.start, conditions[-1].end)
        depth = max(head.depth, *(condition.left.depth for condition in conditions)) + 1
        return chain((), query, query)._replace(depth=self._checked_depth(depth, head.start))

    def condition(self, items: Items) -> Condition:
        left, arrow, weight, target = items
        start, end = left.start, target.end_pos if target else left.end
        if arrow and arrow != "=>":
            raise self._error("a link is written with =>, as in needs |?a> => |?b>", arrow)
        if weight and not VARIABLE.fullmatch(weight):
            raise self._error("a link ends in one ket or variable; ?w before that takes its coefficient", weight)
        if target == "|>":
            raise self._error("no link gives the empty ket; write `not` before a link to a new variable", target)
        if not arrow and not any(isinstance(node, Ket) for node in walk(left)):
            word = next((node.name for node in walk(left) if isinstance(node, Name)), "")
            cause = misused_word(word, self.code) or "a condition needs a ket or a variable, as in needs |?a> => |?b>"
            raise self._error(cause, left)
        self._refuse_bare_numbers(left)
        self._refuse_counted_variable(left)
        for node in walk(left, into_queries=False):
            if isinstance(node, Name) and VARIABLE.fullmatch(node.name):
                raise self._error(f"here a variable is a ket; write |{node.name}>", node)
        if rest := _after_not(left):
            left = rest
        weight = weight and Ket(weight.value, weight.start_pos, weight.end_pos)
        target = target and Ket(target[1:-1], target.start_pos, target.end_pos)
        return Condition(left, weight, target, rest is not None, start, end)

    def headed(self, items: Items) -> Inline:
        heading, column = items
        return Inline(column, column.start, column.end, heading.strip('"'))

    def signature(self, items: Items) -> Signature:
        return Signature((items[0] or "").strip('"'), items[1].count("*"))

    def binding(self, items: Items) -> Signature:
        name, ops, kets = items[0], items[1::2], items[2::2]
        heads = tuple((str(op or ""), ket[1:-1]) for op, ket in zip(ops, kets, strict=True))
        for position, (ket, head) in enumerate(zip(kets, heads, strict=True)):
            if not head[1] or head in (("", "context"), *heads[:position]):
                raise self._error("each name in braces is an operator with a label of its own, as in the |n>", ket)
            if position == _MOST_ARGUMENTS and name != "local":
                raise self._error("a function rule takes at most four arguments", ket)
        return Signature(name.value, len(heads), heads)

    def expression(self, items: Items) -> Expression:
        terms: list[tuple[str, Term]] = []
        sign: Token | None = None
        negate = False
        for item in items:
            if isinstance(item, Token):  # a second one is the sign in `|a> . - |b>`, as such a value prints
                negate, sign = sign is not None and item == "-", sign or item
                continue
            (_, first), *rest = item
            if negate:
                first = first._replace(operators=(Factor(-1.0, first.start, first.start), *first.operators))
            terms += [(sign.value, first._replace(start=sign.start_pos)) if sign else ("+", first), *rest]
            sign, negate = None, False
        depth = max([_depth(part) for _, term in terms for part in (*term.operators, term.operand)])
        last = terms[-1][1]
        whole = Expression(tuple(terms), depth, terms[0][1].start, (last.operand or last.operators[-1]).end)
        if not self.dialect.ranks_infix or not any(item.type == "INFIX" for item in items if isinstance(item, Token)):
            return whole
        if any(item.type == "INFIX" and item != ":_" for item in items if isinstance(item, Token)):
            self._refuse_bare_numbers(whole)
        return ranked(whole, self.line)

    def term(self, items: Items) -> list[tuple[str, Term]]:
        """One term, or several where an operand is followed by `-3|b>`: that minus is a joiner."""
        terms: list[tuple[str, Term]] = []
        operators: list[Operator] = []
        items = [Ket(x[1:-1], x.start_pos or 0, x.end_pos or 0) if isinstance(x, Token) else x for x in items]
        sign, start = "+", items[0].start
        for position, item in enumerate(items):
            if position and not operators:
                sign, start = "+", item.start
                if isinstance(item, Factor) and self.line.text[item.start] == "-":
                    sign, item = "-", Factor(-item.factor, item.start + 1, item.end)
                elif not self.dialect.juxtaposes:
                    if isinstance(items[position - 1], Ket):
                        raise explain(item.start, self.code, self.line)
                    raise self._error("a + or . is missing before this; operators go to the left of a group", item)
            if isinstance(item, Ket) or _is_group(item):
                terms.append((sign, Term(tuple(operators), item, start)))
                operators = []
            else:
                operators.append(item)
        return [*terms, (sign, Term(tuple(operators), None, start))] if operators else terms

    def power(self, items: Items) -> Power:
        operator, times = items
        if _is_group(operator):
            raise self._error("^ repeats an operator, and these parentheses hold a value", operator)
        return Power(operator, int(self._number(times, whole_numbers=True)), operator.start, times.end_pos)

    def name(self, items: Items) -> Name:
        return Name(items[0].strip('"'), items[0].start_pos, items[0].end_pos)

    def number(self, items: Items) -> Factor:
        return Factor(float(self._number(items[0], whole_numbers=False)), items[0].start_pos, items[0].end_pos)

    def bracket(self, items: Items) -> Bracket:
        opening, *tokens, closing = items
        node = Bracket(opening[:-1], tuple(map(self._constant, tokens)), opening.start_pos, closing.end_pos)
        self._checked_depth(_depth(node), node.start)
        return node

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
        if self.dialect.juxtaposes and all(term.operand is None for _, term in inside.terms):
            inside = _minus_as_factor(inside)
        return Parentheses(inside, opening.start_pos, closing.end_pos)

    def _split_head(self, head: Expression, arrow: Token) -> tuple[str, Expression]:
        (joiner, first), *rest = head.terms
        leader = first.operators[0] if first.operators and joiner == "+" else None
        if isinstance(leader, Call) and len(leader.arguments) == 1 and first[:2] == ((leader,), None):
            first = Term(
                (), Parentheses(leader.arguments[0], leader.start, leader.end), first.start
            )  # `op(|a> + |b>) =>`
        elif isinstance(leader, Name):
            first = first._replace(operators=first.operators[1:])
        else:
            return "", head
        if first[:2] == ((), None):
            raise self._error(f"the rule needs a subject, as in {leader.name} |x> {arrow} ...", arrow)
        return leader.name, head._replace(terms=((joiner, first), *rest))

    def _refuse_counted_variable(self, condition: Expression) -> None:
        """`how-many |?a>` in a condition is meant as SQL's HAVING, but would count the one label of each solution."""
        for node in walk(condition, into_queries=False):
            for _, term in node.terms if isinstance(node, Expression) else ():
                match term:
                    case Term([*_, Name("how-many") as counter], Ket(label)) if VARIABLE.fullmatch(label):
                        cause = f"in a condition |{label}> is one label, so this count is always 1; {TEST_A_TOTAL}"
                        raise self._error(cause, counter)

    def _refuse_bare_numbers(self, value: Expression, called: str = "") -> None:
        for _, (operators, operand, _) in value.terms:
            if operand is None and all(isinstance(operator, Factor) for operator in operators):
                advice = f"write the ket |{self.line.text[operators[-1].start : operators[-1].end]}>"
                if called:
                    advice += f", or {called}[...] if it is a parameter"
                raise self._error(f"a number by itself is no value; {advice}", operators[-1])

    def _constant(self, item: Token | Inline | Expression) -> Parameter | Inline:
        match item:
            case Inline():
                return item
            case Token():
                return item.strip('"')
            case Expression(terms=[("+", Term([Name(name)], None))]):
                return name
            case Expression(terms=[("+", Term([Factor(_, start, end)], None))]):
                return self._number(Token("NUMBER", self.line.text[start:end], start, end_pos=end), whole_numbers=True)
        if all(term.operand is None and {*map(type, term.operators)} == {Factor} for _, term in item.terms):
            raise self._error("parameters are separated by commas, and a number has no spaces in it", item)
        has_self = any(isinstance(leaf, Ket) and leaf.label == "_self" for leaf in leaves(item))
        if not has_self and len(item.terms) > 1 and "rel-kets[" in self.line.text[item.start : item.end]:
            raise self._error(
                "here each term would start from the ket, rel-kets too; write |_self> where it belongs", item
            )
        return Inline(item, item.start, item.end)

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


def _after_not(node: Expression) -> Expression | None:
    """What follows a condition's leading `not`. That covers a whole comparison, but only one side of `&&` or `||`."""
    (sign, first), *rest = node.terms
    if sign != "+" or any(joiner in LOGIC for joiner, _ in rest):
        return None
    if first.operators and isinstance(word := first.operators[0], Name) and word.name == "not":
        if not (after := first.operators[1:] or first.operand):
            return None
        start = after[0].start if first.operators[1:] else after.start  # type: ignore[union-attr]
        first = Term(first.operators[1:], first.operand, start)
    elif isinstance(side := first.operand, Parentheses) and not first.operators and side.start == side.inside.start:
        if (inside := _after_not(side.inside)) is None:  # it is one side of a comparison, and has no written brackets
            return None
        first = Term((), Parentheses(inside, inside.start, side.end), inside.start)
    else:
        return None
    return node._replace(terms=((sign, first), *rest), start=first.start)


def _minus_as_factor(branches: Expression) -> Expression:
    terms = list(branches.terms[:1])
    for sign, term in branches.terms[1:]:
        if sign == "-":
            operators = (*terms[-1][1].operators, Factor(-1.0, term.start, term.start + 1), *term.operators)
            terms[-1] = terms[-1][0], terms[-1][1]._replace(operators=operators)
        else:
            terms.append((sign, term))
    return branches._replace(terms=tuple(terms))


def _depth(node: Operator | Ket | Query | None) -> int:
    if isinstance(node, Parentheses):
        return node.inside.depth + 1
    if isinstance(node, Call):
        return max(argument.depth for argument in node.arguments) + 1
    if isinstance(node, Bracket):
        return max([item.expression.depth + 1 for item in node.parameters if isinstance(item, Inline)], default=0)
    return _depth(node.operator) if isinstance(node, Power) else 0
