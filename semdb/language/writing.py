"""A rule as text that reads back as it."""

import re
from functools import lru_cache

from semdb.errors import SemdbError
from semdb.language.parser import terminal
from semdb.language.syntax_hints import QUOTED
from semdb.store.rules import Rule, StoredRule, signature
from semdb.values.printing import value_text


@lru_cache
def written_name(op: str) -> str:
    if op and not terminal("NAME").fullmatch(op):
        raise SemdbError(
            f"{op!r} cannot be an operator's name: start with a letter, then use letters, digits and - + ! ? . : _"
        )
    return op


def rule_text(op: str, subject: str, rule: Rule, exact: bool = True, arrow: str = "=>") -> str:
    """One rule. `subject` is a ket or a signature, as written. `arrow` is for a value rule."""
    head = f"{written_name(op) if exact else op} {subject}".lstrip()
    if not isinstance(rule, StoredRule):
        return f"{head} {arrow} {value_text(rule.elements, exact)}"
    if rule.parameters:
        head = f"{op} {signature(len(rule.parameters), rule)}"
    body = "\n    ".join(["", *rule.lines]) if rule.multiline else f" {rule.lines[0]}"
    if rule.captured:
        values = {f"|{name}>": f"({value_text(value.elements, exact)})" for name, value in rule.captured.items()}
        body = re.sub(QUOTED, lambda found: values.get(found[0], found[0]), body)
    return f"{head} {rule.written_arrow}{body}"
