"""Models of format 1, whose `step-k` rules ran the nodes one by one, get the rules that ask the index."""

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parser import parse_body
from semdb.language.statements import compile_stored
from semdb.sequences.settings import COUNT, LINE, PATTERN, THEN, ModelSettings, has_body
from semdb.sequences.stored.learned import line_number
from semdb.sequences.stored.stated import stated_rule
from semdb.store.context import Context
from semdb.store.rules import Named

_STEP = "coeff-sort normalize drop node-words weigh-by[count] advance^{} wake |_self>"


def is_format_1(context: Context) -> bool:
    """Whether a context holds a model that 0.1.0 wrote, and that is still to be upgraded."""
    return has_body(context, "step-1", _STEP.format(1))


def set_aside(engine: Engine, context: Context) -> None:
    """The user's own facts, where format 2 would take them for lines or for faulty stated rules, get other names."""
    heads = [(op, label) for op in (LINE, COUNT) for label in context.table(op).slots if line_number(label)]
    for label in context.table(THEN).slots:
        try:
            stated_rule(context, label)
        except SemdbError:
            heads += [(PATTERN, label), (THEN, label)]
    for op, label in heads:
        context.learn(f"own-{op}", label, context.tables[op].rule(label), Named(context.origin(op, label)))
        context.remove_many((op,), [label])
        engine.output.hint(f"{op} |{label}> is now own-{op} |{label}>, since a model's {op} rules have a meaning")


def upgrade(engine: Engine, context: Context) -> None:
    """Rules that the user changed stay, and still work."""
    settings = ModelSettings.of(context)
    steps = {f"step-{k}": _STEP.format(k) for k in range(1, settings.steps + 1)}
    table = f"table[ket,{','.join(steps)}] rel-kets[encode] |>"
    bodies = settings.bodies()
    for op, old in (steps | {"the-table": table, "which-sequence": "lines-through wake |_self>"}).items():
        if has_body(context, op, old):
            body = parse_body(bodies[op], where := context.origin(op, "*"), 1, multiline=False)
            context.learn(op, "*", compile_stored(engine, op, None, "#=>", body, {}), Named(where))
