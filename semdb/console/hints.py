"""An operator with no rules answers with silence. These hints say why."""

from collections.abc import Iterable, Iterator
from itertools import islice

from semdb.errors import did_you_mean
from semdb.language.engine import SUPPORTED_OPS, Engine
from semdb.language.query_hints import lost_where, misused_word

_MOST = 5


def unknown_name_hints(engine: Engine, typed: str, commands: Iterable[str]) -> Iterator[str]:
    """One for each name that was applied and still has no rule."""
    learned = engine.context.operators()
    if "semdb" in engine.unknown and "semdb" not in learned:
        yield "hint: `semdb ...` is for the shell; `help` lists the commands here, and `quit` leaves"
        return
    names = list(islice((name for name in engine.unknown if name and name not in learned), _MOST))
    if slips := dict.fromkeys(filter(None, (misused_word(name, typed) for name in names))):
        if not lost_where(typed):  # that has a hint of its own, and these slips only follow from it
            yield from (f"hint: {slip}" for slip in slips)
        return
    for name in names:
        may_be_command = typed.split(maxsplit=1)[:1] == [name] and "|" not in typed
        yield f"hint: {no_rules_hint(engine, name, [*learned, *commands] if may_be_command else learned)}"


def no_rules_hint(engine: Engine, name: str, others: list[str]) -> str:
    """`others` are the names besides built-ins that may have been meant."""
    operators, functions = engine.builtins.load().operators, engine.builtins.functions
    if (owner := engine.context.owner) and (cause := owner.why_not_viewed(name)):
        return f"'{name}' has no rules, as {cause}"
    if homes := [context.name for context in engine.store.contexts.values() if name in context.operators()]:
        return f"'{name}' has no rules in this context; `context {homes[0]}` goes to one where it has"
    if name in operators and not operators[name].accepts(0):
        return f"'{name}' needs parameters; write {' or '.join(operators[name].usage)}"
    if name in operators:
        return f"'{name}' is a built-in, and has no rules to search"
    if name in functions:
        return f"'{name}' is a function; write {' or '.join(functions[name].usage)}"
    typable = [known for known in (*operators, *functions, SUPPORTED_OPS) if " " not in known]
    nearest = did_you_mean(name, set(others) - {name}) or did_you_mean(name, typable)
    return f"'{name}' has no rules{nearest}"
