"""Writing rules as .sw text: `dump` for people, and an exact form that loads back unchanged."""

from collections.abc import Iterable, Iterator, Mapping

from semdb.files import PathLike, replacing
from semdb.language.writing import rule_text, written_name
from semdb.store.context import CONTEXT, PREVIOUS, Context
from semdb.store.owned import Spelling
from semdb.store.rules import signature
from semdb.values.printing import exact_ket, written_ket

RULER = "-" * 40
# The first and last lines of a saved file. They are comments, so every release reads them.
FIRST_LINE = '-- Saved by semdb, down to the line "End of the saved file".'
LAST_LINE = "-- End of the saved file."
CUT_SHORT = (
    "semdb saved this file, but its end is missing, so it may have been cut short; "
    "if it was shortened on purpose, delete the line that begins `-- Saved by semdb`"
)


def switch_text(name: str, exact: bool = True) -> str:
    return f"|{CONTEXT}> => {_ket(f'context: {name}', exact)}"


def block_lines(context: Context, label: str, ops: Iterable[str], exact: bool = True) -> Iterator[str]:
    subject = _ket(label, exact)
    for op in ops:
        entry = context.shareable(op, label) if exact else None
        if type(entry) is str and entry.rfind("|") == 0 and len(entry) > 2:  # a lone ket, still unparsed
            yield f"{written_name(op)} {subject} => {exact_ket(entry[1:-1])}".lstrip()
            continue
        owned = context.owned_at(op, label)
        note = "  -- trained, which only a snapshot keeps" if owned and not owned.computes else ""
        yield rule_text(op, subject, context.tables[op].rule(label), exact) + note


def dump_lines(context: Context, exact: bool, name: str | None = None, spelling: Spelling = "short") -> Iterator[str]:
    """A whole context: a block for each known label, the function rules, the clauses, and then computed rules."""
    yield RULER
    yield switch_text(context.name if name is None else name, exact)
    comments = {label: owned.comment for _, label, owned in context.owned() if owned.comment}
    for label, ops in context.subjects(spelling=None, inverses=not exact):
        if label == CONTEXT:
            ops = ops[1:]  # the switch stands for its first rule
        else:
            yield ""
        if label in comments:
            yield from comments[label].split("\n")
        yield from block_lines(context, label, ops, exact)
    for op, arguments, rule in context.functions():
        yield ""
        yield rule_text(op, signature(arguments), rule, exact)
    if clauses := context.clauses():
        yield ""
        yield from (clause.text for _, _, clause in clauses)
    if context.owner:
        yield from context.owner.text(context, spelling)
    yield RULER


def file_lines(contexts: Mapping[str, Context], current: Context, spelling: Spelling = "short") -> Iterator[str]:
    """Each context under its name, ending in `current`. `spelling` is for that one. `LAST_LINE` is to follow."""
    yield FIRST_LINE
    for name, context in contexts.items():
        yield from dump_lines(context, True, name, spelling if context is current else "short")
    for name, context in list(contexts.items())[:-1]:
        if context is current:
            yield switch_text(name)
            yield from block_lines(current, CONTEXT, [PREVIOUS] if current.get(PREVIOUS, CONTEXT) else [])


def write(path: PathLike, contexts: Mapping[str, Context], current: Context, spelling: Spelling = "short") -> None:
    with replacing(path) as file:
        file.writelines(f"{line}\n" for line in file_lines(contexts, current, spelling))
        file.write(f"{LAST_LINE}\n")


def is_cut_short(text: str) -> bool:
    """Does it begin as a saved file, and lack the line that ends one? Whatever follows that line was added by hand."""
    first = _last_line_at(text, FIRST_LINE)
    if first < 0:
        return bool(text) and FIRST_LINE.startswith(text)
    return _last_line_at(text, LAST_LINE) < first


def _last_line_at(text: str, line: str) -> int:
    """Where the last line that begins so stands, or -1."""
    at = text.rfind(f"\n{line}")
    return at + 1 if at >= 0 else 0 if text.startswith(line) else -1


def _ket(label: str, exact: bool) -> str:
    return written_ket(label) if exact else f"|{label}>"
