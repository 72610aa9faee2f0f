"""Operator names for headings such as `Unit price ($)`, and the rules that remember what the file said.

original-heading |op: Unit-price> => |Unit price ($)>
table-columns |context> => |item> . |op: Unit-price> . |op: stock>
"""

import re
from collections import Counter

from semdb.language.engine import SUPPORTED_OPS
from semdb.language.parser import terminal
from semdb.store.context import CONTEXT, IMPORT_NOTE, Context
from semdb.values import Sequence, unescape

HEADING, COLUMNS = "original-heading", "table-columns"
KEY_HEADING = "ket"  # over the first column, unless a loaded table had another
EMPTY_ROW, RESOURCE = "empty row", "resource"  # notes: a ket had a row with no cells; it is a thing in RDF, not text
OP = "op: "
_EMPTY_NAME = '""'


def recorded_headings(context: Context) -> dict[str, str]:
    """Each operator that stands for a heading spelled otherwise, with that heading."""
    rules = {label: context.get(HEADING, label) for label in context.labels_with(HEADING) if label.startswith(OP)}
    return {label[len(OP) :]: unescape(rule.first()[0]) for label, rule in rules.items() if isinstance(rule, Sequence)}


def recorded_columns(context: Context) -> tuple[str, list[str]]:
    """The heading over the kets of the table last loaded, and its operators in order."""
    rule = context.get(COLUMNS, CONTEXT)
    if not isinstance(rule, Sequence):
        return KEY_HEADING, []
    key, *others = [element.first()[0] for element in rule]
    return unescape(key), [label.removeprefix(OP) for label in others]


def plain_heading(op: str) -> str:
    return op or _EMPTY_NAME


def operator_names(context: Context, headings: list[str]) -> list[str]:
    """A distinct name for each heading: the one that it has in this context already, or else a free one."""
    in_use = {op: plain_heading(op) for op in context.operators() if op} | recorded_headings(context)
    taken = {SUPPORTED_OPS, HEADING, COLUMNS, IMPORT_NOTE, *in_use}
    spare: dict[str, list[str]] = {_EMPTY_NAME: [""]}
    for op, heading in reversed(in_use.items()):
        if op not in (HEADING, COLUMNS, IMPORT_NOTE) and terminal("NAME").fullmatch(op):
            spare.setdefault(heading, []).append(op)
    stems = [operator_stem(heading, position) for position, heading in enumerate(headings, 1)]
    names = [""] * len(headings)
    repeats = Counter[str]()
    for position in sorted(range(len(headings)), key=lambda at: stems[at] != headings[at]):  # valid names pick first
        name = stem = stems[position]
        if spare.get(headings[position]):
            name = spare[headings[position]].pop()
        else:
            while name in taken:
                repeats[stem] += 1
                name = f"{stem}-{repeats[stem] + 1}"
        taken.add(name)
        names[position] = name
    return names


def operator_stem(heading: str, position: int) -> str:
    """A name for the operator of a column, which is the `position`th."""
    is_name = terminal("NAME").fullmatch
    if is_name(heading):
        return heading
    words = re.split("[/#]", heading.rstrip("/#"))[-1] if "://" in heading else heading
    stem = "-".join(re.findall(r"\w+(?:\.\w+)*", words))
    return stem if is_name(stem) else f"column-{stem or position}"
