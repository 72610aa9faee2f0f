"""Models of format 1, whose `step-k` rules ran the nodes one by one, get the rules that ask the index."""

from semdb.language.engine import Engine
from semdb.language.errors import Line
from semdb.language.parser import parse_body
from semdb.language.statements import compile_stored
from semdb.sequences.settings import ModelSettings
from semdb.store.context import Context
from semdb.store.rules import Named, StoredRule

_STEP = "coeff-sort normalize drop node-words weigh-by[count] advance^{} wake |_self>"


def is_format_1(context: Context) -> bool:
    return _has(context, "step-1", _STEP.format(1))


def upgrade(engine: Engine, context: Context) -> None:
    """Rules that the user changed stay, and still work."""
    settings = ModelSettings.of(context)
    steps = {f"step-{k}": _STEP.format(k) for k in range(1, settings.steps + 1)}
    table = f"table[ket,{','.join(steps)}] rel-kets[encode] |>"
    bodies = settings.bodies()
    for op, old in (steps | {"the-table": table, "which-sequence": "lines-through wake |_self>"}).items():
        if _has(context, op, old):
            body = parse_body([Line(where := context.origin(op, "*"), 1, bodies[op])], multiline=False)
            context.learn(op, "*", compile_stored(engine, op, 0, "#=>", body, {}), Named(where))


def _has(context: Context, op: str, body: str) -> bool:
    return isinstance(rule := context.get(op, "*"), StoredRule) and rule.lines == (body,)
