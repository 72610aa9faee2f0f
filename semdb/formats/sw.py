"""Writing rules as .sw text: `dump` for people, and an exact form that loads back unchanged."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from semdb.errors import SemdbError
from semdb.files import PathLike, replacing
from semdb.language.parser import terminal
from semdb.store.context import CONTEXT, PREVIOUS, Context
from semdb.store.rules import Rule, StoredRule, signature
from semdb.store.trained import Trained
from semdb.values.printing import value_text, written_ket

RULER = "-" * 40
Block = Callable[[str, list[str]], Iterable[str]]  # a label and its operators, to lines of text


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
    body = "\n    ".join(["", *rule.lines]) if rule.multiline else f" {rule.lines[0]}"
    if rule.captured:
        values = {f"|{name}>": f"({value_text(value.elements, exact)})" for name, value in rule.captured.items()}
        body = re.sub(r'\|[^<|>\n]*>|"[^"\n]*"', lambda found: values.get(found[0], found[0]), body)
    return f"{head} {rule.arrow}{body}"


def switch_text(name: str, exact: bool = True) -> str:
    return f"|{CONTEXT}> => {_ket(f'context: {name}', exact)}"


def block_lines(context: Context, label: str, ops: Iterable[str], exact: bool = True) -> Iterator[str]:
    subject = _ket(label, exact)
    for op in ops:
        table = context.tables[op]
        entry = context.log.entries[slot := table.slots[label]]
        if isinstance(entry, int):
            yield f"{written_name(op)} {subject} => {context.cells.text(entry)}"
        elif isinstance(entry, Trained):
            yield f"{rule_text(op, subject, entry.settings, exact)}  -- trained, which only a snapshot keeps"
        else:
            yield rule_text(op, subject, table.read(slot, keep=False), exact)


def dump_lines(context: Context, exact: bool, name: str | None = None, block: Block | None = None) -> Iterator[str]:
    """A whole context: a block for each known label, then the function rules."""
    yield RULER
    yield switch_text(context.name if name is None else name, exact)
    for label, ops in context.subjects():
        if label == CONTEXT:
            ops = ops[1:]  # the switch stands for its first rule
        else:
            yield ""
        yield from block(label, ops) if block else block_lines(context, label, ops, exact)
    for op, arguments, rule in context.functions():
        yield ""
        yield rule_text(op, signature(arguments), rule, exact)
    yield RULER


def write(path: PathLike, contexts: Mapping[str, Context], current: Context, block: Block | None = None) -> None:
    """Write each context under its name, and end in `current`. `block` rewrites the blocks of that one."""
    with replacing(path) as file:
        for name, context in contexts.items():
            lines = dump_lines(context, True, name, block if context is current else None)
            file.writelines(f"{line}\n" for line in lines)
        for name, context in list(contexts.items())[:-1]:
            if context is current:
                previous = [PREVIOUS] if current.get(PREVIOUS, CONTEXT) else []
                file.writelines(f"{line}\n" for line in [switch_text(name), *block_lines(current, CONTEXT, previous)])


def _ket(label: str, exact: bool) -> str:
    return written_ket(label) if exact else f"|{label}>"
