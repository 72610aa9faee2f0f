"""Look at the rules"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from semdb.console.provenance import nearest_attempt, provenance
from semdb.console.registry import CONSOLE_COMMANDS, Argument, command
from semdb.console.state import ConsoleState
from semdb.console.trace_text import trace_lines
from semdb.errors import SemdbError, counted, did_you_mean
from semdb.formats import sw
from semdb.language.imported_text import ImportedText
from semdb.language.misspelling import misspelt_label_hint
from semdb.language.runner import tentatively
from semdb.language.trace import EVERYTHING, Tracer
from semdb.packages import holds_model
from semdb.store.context import BOOKKEEPING, CONTEXT, Context
from semdb.store.rules import Rule, StoredRule, signature
from semdb.values import Table, fresh
from semdb.values.printing import cell_text


@command("dump [exact] [EXPR]", argument=Argument.EXPRESSION, words=("exact",))
def dump(console: ConsoleState, argument: str = "") -> None:
    """Show all rules, or those about the kets of EXPR.

    Coefficients are rounded unless you add `exact`. Give the name of a derived relation to see its clauses.
    A sequence model begins with an overview, and its codes and cells come last.
    """
    exact, expression = _option("exact", argument)
    context = console.engine.context
    if not expression:
        console.printer.listing(chain(_overview(context), sw.dump_lines(context, exact, spelling="both")))
        return
    if expression in context.tables and context.tables[expression].clauses:
        console.printer.listing(clause.text for op, _, clause in context.clauses() if op == expression)
        return
    subjects = _subjects(console, expression)
    console.printer.listing(_spaced(sw.block_lines(context, label, ops, exact) for label, ops in subjects))


@command("display [EXPR]", argument=Argument.EXPRESSION)
def display(console: ConsoleState, expression: str = "") -> None:
    """Show each label with its rules, in plain words.

    For a model's case or event, what the model works out about it comes first.
    """
    context = console.engine.context
    subjects = (
        _subjects(console, expression, with_views=True)
        if expression
        else (x for x in context.subjects(inverses=True) if x[0] != CONTEXT)
    )
    heading = [] if expression else [[f"context: {context.name}"]]
    clauses = [] if expression else [clause.text for _, _, clause in context.clauses()]
    blocks = chain(heading, (_described(context, *subject) for subject in subjects), [clauses] * bool(clauses))
    console.printer.listing(_spaced(blocks))


@command("why [all|KET in] ...", argument=Argument.EXPRESSION, words=("all",))
def why(console: ConsoleState, argument: str = "") -> None:
    """Show each step of an evaluation, with its rules.

    Steps come in the order that they ran, each with its result. Under a step are the rules that
    fired (file, line and weight), the kets that had no rule, and the kets that it dropped.
    A long evaluation is shortened, and `all` shows more. `why` alone explains the last statement.
    It changes no rule. For a filter, the kets that passed come first.

    `why |animal> in transitive[is-a] |dog>` shows only the chain of rules that led to that ket.
    `why |animal> in` asks the same of the last statement. For a query or a derived relation it shows one
    shortest proof or, if the ket is not there, the condition at which the nearest attempt failed.
    """
    whole, expression = _option("all", argument)
    if one := re.fullmatch(r"\|([^<|>]+)>\s*in\b(.*)", expression, re.DOTALL):
        expression = one[2].strip()
    if not (expression := expression or console.last_statement or ""):
        raise CONSOLE_COMMANDS["why"].usage_error()
    if one:
        _why_one(console, one[1], expression)
        return
    tracer = Tracer()
    try:
        with tentatively(console.engine), console.engine.tracing(tracer):
            value = console.database.run(expression)
    except SemdbError:
        console.printer.outline(trace_lines(console.engine, tracer, whole))
        raise
    console.printer.outline(trace_lines(console.engine, tracer, whole))
    console.printer.value(value)


def _why_one(console: ConsoleState, label: str, expression: str) -> None:
    tracer = Tracer(EVERYTHING)
    with tentatively(console.engine), console.engine.tracing(tracer):
        value = console.database.run(expression).flatten()
    if label not in value:
        if lines := nearest_attempt(tracer.whole.parts.kept, label):
            console.printer.outline([f"|{label}> is not in the answer. The nearest attempt:", *lines])
            return
        raise SemdbError(f"|{label}> is not in the answer{did_you_mean(label, islice(value, 1000))}")
    lines, _ = provenance(tracer.whole.parts.kept, label)
    cut = ["(the evaluation was too long to keep whole, so links may be missing)"] * tracer.is_cut
    console.printer.outline([*(lines or [f"|{label}> was written in the statement"]), *cut])
    console.printer.value(fresh(label, value[label]))


@command("plan [EXPR]", argument=Argument.EXPRESSION)
def plan(console: ConsoleState, expression: str = "") -> None:
    """Show the order in which a query's conditions run.

    It runs the query and changes no rule. Each step shows its estimated and its actual number of rows.
    The plans of any clauses that it used come next. `plan` alone explains the last statement.
    """
    if not (expression := expression or console.last_statement or ""):
        raise CONSOLE_COMMANDS["plan"].usage_error()
    console.printer.table(console.database.plan(expression))


@command("clauses [OP]", argument=Argument.TOPIC)
def list_clauses(console: ConsoleState, op: str = "") -> None:
    """List the clauses of derived relations, numbered.

    `unlearn-clause[OP, NUMBER]` removes one.
    """
    context = console.engine.context
    derived = {name: table for name, table in context.tables.items() if table.clauses}
    if op and op not in derived:
        raise SemdbError(f"{op} has no clauses{did_you_mean(op, derived)}")
    if not derived:
        console.printer.hint("there are no clauses; `help where` tells how to write one")
    console.printer.listing(
        f"{number}. {table.clause(key).text}"
        for name, table in derived.items()
        if op in ("", name)
        for number, key in enumerate(table.clauses, 1)
    )


@command("context [NAME]", argument=Argument.CONTEXT)
def switch_context(console: ConsoleState, name: str = "") -> None:
    """Switch to a context (a set of rules), or list them all.

    Each context has its own rules, and statements use only the current one. A new name creates a context.
    """
    if not name:
        console.printer.listing(_contexts(console))
        return
    with console.changes.transaction(f"context {name}", needs_saving=False):
        sw.switch_text(name)  # refuses a name that could not be saved
        console.engine.learn("", CONTEXT, fresh(f"context: {name}"))


@command("icontext [NUMBER]")
def choose_context(console: ConsoleState, number: str = "") -> None:
    """Choose a context from a numbered list."""
    names = {str(n): name for n, name in enumerate(console.engine.store.contexts, 1)}
    if not number:
        console.printer.listing(f"{n:>2}. {line}" for n, line in zip(names, _contexts(console), strict=True))
        number = console.ask("number: ").strip() if console.ask else ""
    if number in names:
        switch_context(console, names[number])
    elif number:
        raise SemdbError(f"choose a number from 1 to {len(names)}")


@command("operators")
def list_operators(console: ConsoleState) -> None:
    """List the operators that have rules.

    In a sequence model, the operators of cases and events come first, and its settings and codes last.
    """
    context = console.engine.context
    views, inner = (owner.viewed, owner.inner) if (owner := context.owner) else ((), ())
    rows = []
    for op in sorted(context.operators(), key=lambda op: (op not in views, op in inner)):
        table = context.tables[op]
        labels = [label for label in islice(table.slots, 2) if label != CONTEXT or op not in BOOKKEEPING]
        subjects = [*map(signature, table.functions), *(f"|{label}>" for label in labels)]
        if subjects or table.owner or table.clauses:
            size = "computed" if table.owner else str(len(table.slots) + len(table.functions))
            size = table.summary() if table.clauses else size
            rows.append([op or '""', size, "".join(subjects[:1])])
    console.printer.table(Table(["operator", "rules", "first subject"], rows))


@command("create inverse", words=("inverse",))
def create_inverse(console: ConsoleState, what: str) -> None:
    """Make every inverse-OP appear in listings such as `dump`."""
    if what != "inverse":
        raise CONSOLE_COMMANDS["create"].usage_error()
    engine = console.engine
    ops = [op for op in engine.context.operators() if op and not op.startswith("inverse-")]
    ops = [op for op in ops if engine.context.tables[op].slots.keys() - {CONTEXT}]
    if ops:
        with console.changes.transaction("create inverse"):
            engine.builtins.operators["find-inverse"].bind(engine, tuple(ops))(fresh(""))


def _option(word: str, argument: str) -> tuple[bool, str]:
    first, _, rest = argument.partition(" ")
    return (True, rest.strip()) if first == word else (False, argument)


def _overview(context: Context) -> list[str]:
    """The comment that stands above the dump of a model."""
    if not holds_model(context):
        return []
    from semdb.sequences.interface.overview import overview

    return [f"-- {line}" for line in overview(context)]


def _subjects(console: ConsoleState, expression: str, with_views: bool = False) -> Iterable[tuple[str, list[str]]]:
    """Each ket of the value that has rules, with its operators."""
    with tentatively(console.engine):
        labels = console.database.run(expression).flatten()
    operators = console.engine.context.operators_of_each(labels)
    if owner := console.engine.context.owner:
        for label, ops in operators.items():
            views = owner.views_about(console.engine.context, label) if with_views else []
            ops[:] = sorted(dict.fromkeys([*views, *ops]), key=lambda op: op in owner.inner)
    known = [subject for subject in operators.items() if subject[1]]
    if not known:
        advice = f"; rel-kets[{expression}] gives its subjects" * (expression in console.engine.context.operators())
        console.printer.hint(f"{expression} gives no ket that has rules{advice}")
        if len(labels) == 1 and (hint := misspelt_label_hint(console.engine.context, labels.first()[0])):
            console.printer.hint(f"hint: {hint}")
    return known


def _spaced(blocks: Iterable[Iterable[str]]) -> Iterator[str]:
    return islice(chain.from_iterable(chain([""], block) for block in blocks), 1, None)


def _described(context: Context, label: str, ops: list[str]) -> Iterator[str]:
    yield label
    width, imported = max(map(len, ops)), ImportedText(context)
    for op in ops:
        yield f"  {op:>{width}}: {_in_words(context.tables[op].rule(label), imported)}"


def _in_words(rule: Rule, imported: ImportedText) -> str:
    return (
        f"{rule.written_arrow} {'; '.join(map(str.strip, rule.lines))}"
        if isinstance(rule, StoredRule)
        else cell_text(imported.kept_whole(rule))
    )


def _contexts(console: ConsoleState) -> list[str]:
    store = console.engine.store
    return [
        f"{'*' if context is store.context else ' '} {name} ({counted(len(context.known) - 1, 'label')})"
        for name, context in store.contexts.items()
    ]
