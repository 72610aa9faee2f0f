"""Search and change the rules"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from semdb.errors import SemdbError, counted
from semdb.language.engine import LARGE, SUPPORTED_OPS, Engine
from semdb.language.parameters import Combining, Count, Formula, Op, Positive
from semdb.language.registry import function, operator
from semdb.operators.common import fresh_kets, kets_or_empty, operator_kets, per_ket
from semdb.operators.named import apply_named
from semdb.store.context import CONTEXT, INVERTED
from semdb.store.rules import INVERSE
from semdb.values import Sequence, Superposition, fresh
from semdb.values.labels import is_general
from semdb.values.sequence import AlignedSum, concatenated, single
from semdb.values.superposition import add_into, adopt, summed

_MANY = 16 * LARGE  # labels; fewer are not worth importing numpy for


@operator("rel-kets", "relevant-kets", pure=True)
def rel_kets(engine: Engine, sp: Superposition, op: Op, *more: Op) -> Superposition:
    """List the kets that have a rule for `op`. The name is short for "relevant kets".

    If you name several operators, a ket must have a rule for each of them. `rel-kets[*]` lists the kets
    that have any rule at all. Given an input, it looks only among the kets of that input.

    sa: age |Ann> => |36>
    sa: age |Bo> => |7>
    sa: rel-kets[age]
    |Ann> + |Bo>
    """
    context = engine.context
    formulas = [name for name in (op, *more) if isinstance(name, Formula)]
    tables = [context.table(name).answering for name in (op, *more) if name not in ("*", SUPPORTED_OPS, *formulas)]
    if not (sp or more) and tables and not tables[0].computed and len(tables[0].slots) >= _MANY:
        from semdb.store.matrix import SubjectIds

        return context.vocabulary.each_once(tables[0].index(SubjectIds)())
    engine.unknown.update((table.name, None) for table in tables if not table.has_labels())
    if sp:
        kets = {label: min(c, 1.0) for label, c in sp.items() if c > 0}
        if not (tables or formulas):
            kets = {label: kets[label] for label, ops in context.operators_of_each(kets).items() if ops}
    else:
        kets = dict.fromkeys(context.labels() if op == "*" else engine.labels_with(op), 1.0)
    for table in [table for table in tables if sp or table.name != op]:
        holding = table if table.computed else table.slots
        kets = {label: c for label, c in kets.items() if label in holding}
    for formula in formulas:
        kets = {label: c for label, c in kets.items() if engine.ask(formula, label)}
    return adopt(kets)


@operator("starts-with", pure=True)
def starts_with(engine: Engine, sp: Superposition) -> Superposition:
    """Search the current context for the labels that begin with the input's label.

    To test whether a label begins with some text, use `has-prefix` instead.

    sa: legs |pet: cat> => |4>
    sa: starts-with |pet: >
    |pet: cat>
    """
    found: dict[str, list[str]] = {prefix: [] for prefix, _ in kets_or_empty(sp)}
    known = engine.context.labels()
    for length in set(map(len, found)):
        engine.spend(len(known) // 2)
        for label in known:
            if label[:length] in found and len(label) >= length:
                found[label[:length]].append(label)
    return fresh_kets(chain.from_iterable(found.values()))


@operator(SUPPORTED_OPS, "ops", pure=True)
def supported_ops(engine: Engine, sp: Superposition) -> Superposition:
    """List the operators for which a ket has a rule, each as a ket `|op: name>`.

    Given several kets, an operator's coefficient says how many of them have it.

    sa: age |Ann> => |36>
    sa: job |Ann> => |nurse>
    sa: supported-ops |Ann>
    |op: age> + |op: job>
    """
    return engine.supported_ops(sp)


@function("apply", "apply-sp", pure=True)
def apply(engine: Engine, ops: Sequence, value: Sequence) -> Sequence:
    """Apply to `value` the operators that are named by the kets of `ops`.

    Use it when the operator is itself the result of a computation. The ket `|op: age>` names the
    operator `age`, and `|ops: f g>` names the chain `f g`. If `ops` names several operators, their
    results are added, each multiplied by the coefficient of its name.

    sa: age |Ann> => |36>
    sa: apply(|op: age>, |Ann>)
    |36>
    """
    results = []
    for element in ops:
        total = AlignedSum()
        for label, weight in element.items():
            total.add(apply_named(engine, label, value), weight)
        results.append(total.result())
    return concatenated(results)


def _learn_all(engine: Engine, ops: Superposition, subjects: Superposition, value: Sequence, arrow: str) -> Sequence:
    for op, _ in operator_kets(ops):
        for label in subjects:
            engine.learn(op, label, value, arrow)
    return value


@function("learn")
def learn(engine: Engine, ops: Superposition, subjects: Superposition, value: Sequence) -> Sequence:
    """Store `value` as a rule, as `=>` does, where the operator's name is computed.

    `ops` holds kets of the form `|op: name>`. A rule is stored for each of those operators and each ket
    of `subjects`. The result is `value`.

    sa: learn(|op: age>, |Ann> + |Bo>, |36>)
    |36>
    sa: age |Bo>
    |36>
    """
    return _learn_all(engine, ops, subjects, value, "=>")


@function("add-learn")
def add_learn(engine: Engine, ops: Superposition, subjects: Superposition, value: Sequence) -> Sequence:
    """Add `value` to a rule, as `+=>` does, where the operator's name is computed.

    `ops` holds kets of the form `|op: name>`. `value` is added to the rule for each of those operators
    and each ket of `subjects`. The result is `value`.

    sa: likes |Ann> => |tea>
    sa: add-learn(|op: likes>, |Ann>, |jam>)
    |jam>
    sa: likes |Ann>
    |tea> + |jam>
    """
    return _learn_all(engine, ops, subjects, value, "+=>")


@operator("unlearn")
def unlearn(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Forget, or delete, the rule that each input ket has for `op`.

    You can name several operators, and `unlearn[*]` deletes every rule about the kets. Rules about
    other kets that only mention them are kept. To delete a clause, use `unlearn-clause`.

    sa: age |Ann> => |36>
    sa: unlearn[age] |Ann>
    |unlearned>
    sa: supported-ops |Ann>
    |>
    """
    engine.context.unlearn_many(engine.context.tables if "*" in (op, *more) else (op, *more), value.flatten())
    for name in (op, *more):
        if name.startswith(INVERSE) and any(map(engine.context.table(name).__contains__, value.flatten())):
            engine.note(f"{name} follows {name.removeprefix(INVERSE)}, and still answers; change that rule instead")
        elif engine.context.table(name).clauses:
            engine.note(f"the clauses of {name} still answer; unlearn-clause[{name}, NUMBER] removes one")
    return fresh("unlearned")


@operator("unlearn-clause")
def unlearn_clause(engine: Engine, value: Sequence, op: str, *numbers: Positive) -> Sequence:
    """Forget, or delete, some or all of the clauses that define `op`.

    A clause is a stored rule whose right side is a query. `numbers` says which clauses to delete, as
    the console's `clauses` command numbers them. Without a number, all the clauses of `op` are deleted.

    sa: parent |Cy> => |Bo>
    sa: child |Cy> => |Di>
    sa: kin |?a> #=> |?b> where parent |?a> => |?b>
    sa: kin |?a> #=> |?b> where child |?a> => |?b>
    sa: unlearn-clause[kin, 1]
    |unlearned>
    sa: kin |Cy>
    |Di>
    """
    keys = list(engine.context.table(op).clauses)
    if not keys or max(numbers, default=0) > len(keys):
        raise SemdbError(f"{op} has {counted(len(keys), 'clause') if keys else 'no clauses'}")
    for key in {keys[number - 1] for number in numbers} or keys:
        engine.context.remove_clause(op, key)
    return fresh("unlearned")


@operator("map")
def map_(engine: Engine, sp: Superposition, source: Op, target: str | None = None) -> Sequence:
    """Apply the operator `source` to each input ket, and store each answer as a rule about that ket.

    The new rules belong to the operator `target`, or to `source` itself if you give no `target`. Use it
    to turn the answers of a rule about `|*>` into plain facts.

    sa: loud |*> #=> to-upper |_self>
    sa: map[loud,name] (|ann> + |bo>)
    |map>
    sa: name |bo>
    |BO>
    """
    if target is None and isinstance(source, Formula):
        raise SemdbError(f"map needs a name to store the results under, as in map[{source}, name]")
    for label, c in sp.items():
        if label != "*":
            engine.learn(source if target is None else target, label, engine.ask(source, label, c))
    return fresh("map")


@operator("find-inverse")
def find_inverse(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Make `inverse-op` show up in `dump`, `supported-ops` and `table[...,*]`, beside the rules that you wrote.

    `inverse-op` looks `op` up backwards, from a value to its subjects. You do not need `find-inverse`
    in order to use it, because it always answers and is always up to date.

    sa: owner |rex> => |Ann>
    sa: find-inverse[owner]
    |find-inverse>
    sa: inverse-owner |Ann>
    |rex>
    """
    context = engine.context
    for name in (op, *more):
        if not context.table(name).has_labels():
            engine.unknown[name] = None
        if INVERSE + name not in context.listed_inverses():
            engine.learn(INVERTED, CONTEXT, fresh(f"op: {name}"), "+=>")
        table = context.table(INVERSE + name)
        if owner := table.owner:  # a written rule that says the same would stop following changes
            held = [label for label in table.slots if owner.holds(context, table.name, label)]
            same = [label for label in held if table.get(label) == owner.compute(context, table.name, label)]
            context.remove_many((table.name,), same)
            if differing := next((x for x in table.slots if not is_general(x)), None):
                engine.note(f"{table.name} |{differing}> is a written rule, and stands until it is unlearned")
    return fresh("find-inverse")


@operator("weighted-inverse", pure=True)
def weighted_inverse(engine: Engine, sp: Superposition, op: str) -> Superposition:
    """Look `op` up backwards, as `inverse-op` does, but keep the coefficients of the facts.

    The result holds each subject whose rule for `op` mentions the input ket, with the coefficient that
    the ket has in that rule. The example finds who rated a film, and what rating each of them gave.

    sa: rates |Ann> => 4|Up> + 2|Jaws>
    sa: rates |Bo> => 5|Up>
    sa: weighted-inverse[rates] |Up>
    4|Ann> + 5|Bo>
    """

    def subjects(label: str, c: float) -> Superposition:
        rules = ((x, engine.context.table(op).answering.get(x)) for x in engine.ask(INVERSE + op, label).flatten())
        elements = ((x, element) for x, rule in rules if isinstance(rule, Sequence) for element in rule)
        return summed((x, c * element[label]) for x, element in elements if label in element)

    return per_ket(sp, subjects)


@operator("find-unique")
def find_unique(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Find what is unique to each subject of `op`, and store it under the operator `unique-op`.

    A ket is unique to a subject if it is in that subject's value for `op` and in no other subject's.
    The stored rules do not follow later changes to `op`.

    sa: has |soup> => |leek> + |salt>
    sa: has |brine> => |water> + |salt>
    sa: find-unique[has]
    |find-unique>
    sa: unique-has |soup>
    |leek>
    """
    for name in (op, *more):
        values = [(subject, found.flatten()) for subject, found in engine.values_of(name)]
        holders = Counter(label for _, sp in values for label in sp)
        for subject, sp in values:
            unique = {label: c for label, c in sp.items() if holders[label] == 1}
            engine.learn(f"unique-{name}", subject, single(adopt(unique)))
    return fresh("find-unique")


def _powers(engine: Engine, op: str, sp: Superposition, last: int | None = None) -> Iterator[tuple[int, Superposition]]:
    """1 and op x, 2 and op² x, ... for as long as there is anything.

    It counts for itself: Python 3.12 allows little recursion through C code such as `enumerate` or `islice`.
    """
    power = 0
    while power != last and sp and (sp := engine.apply(op, single(sp)).flatten()):
        engine.spend(len(sp))  # for adding it up
        yield (power := power + 1), sp


def _series(engine: Engine, op: str, sp: Superposition, steps: int, factorials: bool = False) -> dict[str, float]:
    total: dict[str, float] = {}
    factor = 1.0
    for power, term in _powers(engine, op, sp, steps):
        factor /= power if factorials else 1
        add_into(total, term.items(), factor)
    return total


def until_few_are_new(engine: Engine, op: str, sp: Superposition, total: dict[str, float], few: int) -> Superposition:
    """Add op x, op² x, ... to `total`, until a step brings at most `few` new labels."""
    for _, term in _powers(engine, op, sp):
        before = len(total)
        add_into(total, term.items())
        if len(total) - before <= few:
            break
    return adopt(total)


@operator("exp", pure=True)
def exp(engine: Engine, sp: Superposition, op: Op, steps: Count) -> Superposition:
    """Give the input together with everything that `op` reaches from it in at most `steps` steps.

    For an input x, that is x + op x + op op x and so on. `transitive[op, steps]` gives the same without
    the input itself.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: exp[parent,2] |Cy>
    |Cy> + |Bo> + |Ann>
    """
    return per_ket(sp, lambda label, c: (x := adopt({label: c})) + _series(engine, op, x, steps))


@operator("full-exp", pure=True)
def full_exp(engine: Engine, sp: Superposition, op: Op, steps: Count) -> Superposition:
    """Do as `exp` does, but give less weight to the kets that are more steps away.

    What step k reaches is divided by the factorial of k, as in the series of the exponential function.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: full-exp[parent,2] |Cy>
    |Cy> + |Bo> + 0.5|Ann>
    """
    return per_ket(sp, lambda label, c: (x := adopt({label: c})) + _series(engine, op, x, steps, factorials=True))


@operator("exp-max", pure=True)
def exp_max(engine: Engine, sp: Superposition, op: Op, few: Count = 0) -> Superposition:
    """Give the input together with everything that `op` reaches from it, however many steps that takes.

    It works as `exp` does, but stops after the first step that finds no new label. With `few`, it stops
    after the first step that finds no more than that many new labels.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: exp-max[parent] |Cy>
    |Cy> + |Bo> + |Ann>
    """
    return per_ket(sp, lambda label, c: until_few_are_new(engine, op, adopt({label: c}), {label: c}, few))


@operator("transitive", pure=True)
def transitive(engine: Engine, sp: Superposition, op: Op, how: Count | Combining = "sum") -> Superposition:
    """Follow `op` again and again from the input, and give every ket that it reaches.

    Use it to find all of someone's ancestors, or all the parts of a product. The input itself is in the
    result only if a cycle leads back to it.

    The weight of a path is the product of the coefficients along it. By default, a ket's coefficient is
    the sum of the weights of all the paths to it, so the bike below needs 2 * 4 + 4 + 1 = 13 bolts. A
    ket on a cycle, or reached through one, has endlessly many paths, and gets the coefficient 1
    instead.

    `how` changes this:

    - A number, as in `transitive[parts, 2]`, follows `op` for at most that many steps.
    - `max` gives each ket the weight of its heaviest path. A cycle that keeps raising it is an error.
    - `least` treats coefficients as costs, adds them along each path, and gives each ket the cost of
      its cheapest path.

    sa: parts |bike> => 2|wheel> + |frame> + |bolt>
    sa: parts (|wheel> + |frame>) => 4|bolt>
    sa: transitive[parts] |bike>
    2|wheel> + |frame> + 13|bolt>
    sa: km |a> => 9|d> + 2|c>
    sa: km |c> => 3|d>
    sa: transitive[km, least] |a>
    5|d> + 2|c>
    """
    if isinstance(how, int):
        return adopt(_series(engine, op, sp, how))
    if how == "sum" and (total := _levels_apart(engine, op, sp)) is not None:
        return total
    from semdb.language.query.closure import transitive_closure

    return transitive_closure(engine, op, sp, how)


def _levels_apart(engine: Engine, op: str, sp: Superposition) -> Superposition | None:
    """op x + op² x + ..., if no label comes at two distances, as in a tree. Then no graph need be built."""
    total: dict[str, float] = {}
    for _, term in _powers(engine, op, sp):
        if not total.keys().isdisjoint(term):
            return None
        total.update(term.items())
    return adopt(total)
