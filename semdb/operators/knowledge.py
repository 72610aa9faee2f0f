"""Search and change the rules"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import chain

from semdb.errors import SemdbError
from semdb.language.engine import SUPPORTED_OPS, Engine
from semdb.language.parameters import Count
from semdb.language.registry import function, operator
from semdb.operators.common import fresh_kets, kets_or_empty, operator_kets, per_ket
from semdb.values import EMPTY, Sequence, Superposition, fresh
from semdb.values.limits import MAX_REPEATS, check_label_length, check_repeats
from semdb.values.sequence import sequence_of, single
from semdb.values.superposition import add_into, adopt

_PATH_LENGTH = 10
_PATH_SEARCHES = 200_000


@operator("rel-kets", "relevant-kets")
def rel_kets(engine: Engine, sp: Superposition, op: str, *more: str) -> Superposition:
    """The labels that have every `op`, or those of the input that do. `*` means any operator.

    sa: age |Ann> => |36>
    sa: age |Bo> => |7>
    sa: rel-kets[age]
    |Ann> + |Bo>
    """
    context = engine.context
    tables = [context.table(name) for name in (op, *more) if name not in ("*", SUPPORTED_OPS)]
    engine.unknown.update((table.name, None) for table in tables if not table.has_labels())
    if sp:
        kets = {label: min(c, 1.0) for label, c in sp.items() if c > 0}
        if not tables:
            kets = {label: kets[label] for label, ops in context.operators_of_each(kets).items() if ops}
    else:
        kets = dict.fromkeys(context.labels() if op == "*" else engine.labels_with(op), 1.0)
    for table in [table for table in tables if sp or table.name != op]:
        holding = table if table.computed else table.slots
        kets = {label: c for label, c in kets.items() if label in holding}
    return adopt(kets)


@operator("starts-with")
def starts_with(engine: Engine, sp: Superposition) -> Superposition:
    """The known labels that begin with each ket's label.

    sa: legs |pet: cat> => |4>
    sa: starts-with |pet: >
    |pet: cat>
    """
    found: dict[str, list[str]] = {prefix: [] for prefix, _ in kets_or_empty(sp)}
    for length in set(map(len, found)):
        for label in engine.context.labels():
            if label[:length] in found and len(label) >= length:
                found[label[:length]].append(label)
    return fresh_kets(chain.from_iterable(found.values()))


@operator(SUPPORTED_OPS, "ops")
def supported_ops(engine: Engine, sp: Superposition) -> Superposition:
    """The operators that have a rule on each ket.

    sa: age |Ann> => |36>
    sa: job |Ann> => |nurse>
    sa: supported-ops |Ann>
    |op: age> + |op: job>
    """
    return engine.supported_ops(sp)


@function("apply", "apply-sp")
def apply(engine: Engine, ops: Sequence, value: Sequence) -> Sequence:
    """Apply the learned operators that the `|op: name>` kets name.

    sa: age |Ann> => |36>
    sa: apply(|op: age>, |Ann>)
    |36>
    """
    elements = []
    for element in ops:
        total: dict[str, float] = {}
        for op, weight in operator_kets(element):
            add_into(total, engine.apply(op, value).flatten().items(), weight)
        elements.append(adopt(total))
    return sequence_of(elements)


def _learn_all(engine: Engine, ops: Superposition, subjects: Superposition, value: Sequence, arrow: str) -> Sequence:
    for op, _ in operator_kets(ops):
        for label in subjects:
            engine.learn(op, label, value, arrow)
    return value


@function("learn")
def learn(engine: Engine, ops: Superposition, subjects: Superposition, value: Sequence) -> Sequence:
    """Learn `value`, as `=>` does, for each `|op: name>` and each subject.

    sa: learn(|op: age>, |Ann> + |Bo>, |36>)
    |36>
    sa: age |Bo>
    |36>
    """
    return _learn_all(engine, ops, subjects, value, "=>")


@function("add-learn")
def add_learn(engine: Engine, ops: Superposition, subjects: Superposition, value: Sequence) -> Sequence:
    """Learn `value`, as `+=>` does, for each `|op: name>` and each subject.

    sa: likes |Ann> => |tea>
    sa: add-learn(|op: likes>, |Ann>, |jam>)
    |jam>
    sa: likes |Ann>
    |tea> + |jam>
    """
    return _learn_all(engine, ops, subjects, value, "+=>")


@operator("unlearn")
def unlearn(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Forget these rules for each ket. `*` means all of them.

    sa: age |Ann> => |36>
    sa: unlearn[age] |Ann>
    |unlearned>
    sa: supported-ops |Ann>
    |>
    """
    engine.context.unlearn_many(engine.context.tables if "*" in (op, *more) else (op, *more), value.flatten())
    return fresh("unlearned")


@operator("map")
def map_(engine: Engine, sp: Superposition, source: str, target: str | None = None) -> Sequence:
    """For each ket, store what the learned operator `source` gives, under `target` or its own name.

    sa: loud |*> #=> to-upper |_self>
    sa: map[loud,name] (|ann> + |bo>)
    |map>
    sa: name |bo>
    |BO>
    """
    for label, c in sp.items():
        if label != "*":
            engine.learn(source if target is None else target, label, engine.ask(source, label, c))
    return fresh("map")


@operator("find-inverse")
def find_inverse(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Learn `inverse-op`, which leads from each label in a value rule of `op` back to its subjects.

    sa: owner |rex> => |Ann>
    sa: find-inverse[owner]
    |find-inverse>
    sa: inverse-owner |Ann>
    |rex>
    """
    for name in (op, *more):
        subjects: defaultdict[str, list[str]] = defaultdict(list)
        for subject in engine.labels_with(name):
            if not engine.context.is_stored(name, subject):
                for label in chain.from_iterable(engine.value_of(name, subject)):
                    subjects[label].append(subject)
        for label, mentions in subjects.items():
            engine.learn(f"inverse-{name}", label, single(fresh_kets(mentions)))
    return fresh("find-inverse")


@operator("find-unique")
def find_unique(engine: Engine, value: Sequence, op: str, *more: str) -> Sequence:
    """Learn `unique-op`: the part of each label's `op` that no other label has.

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
    characters = 0  # catches a rule that makes an ever longer label, and so never runs out of new ones
    for power in range(1, (MAX_REPEATS if last is None else last) + 1):
        check_label_length(characters := characters + len(sp.first()[0]))
        if not sp or not (sp := engine.apply(op, single(sp)).flatten()):
            return
        yield power, sp
    if last is None:
        raise SemdbError(f"{op} still brings new labels after {MAX_REPEATS:,} steps")


def _series(engine: Engine, op: str, sp: Superposition, steps: int, factorials: bool = False) -> dict[str, float]:
    check_repeats(steps)
    total: dict[str, float] = {}
    factor = 1.0
    for power, term in _powers(engine, op, sp, steps):
        factor /= power if factorials else 1
        add_into(total, term.items(), factor)
    return total


def _closure(engine: Engine, op: str, sp: Superposition, total: dict[str, float], few: int) -> Superposition:
    for _, term in _powers(engine, op, sp):
        before = len(total)
        add_into(total, term.items())
        if len(total) - before <= few:
            break
    return adopt(total)


@operator("exp")
def exp(engine: Engine, sp: Superposition, op: str, steps: Count) -> Superposition:
    """x + op x + op² x + ..., up to this many steps.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: exp[parent,2] |Cy>
    |Cy> + |Bo> + |Ann>
    """
    return per_ket(sp, lambda label, c: (x := adopt({label: c})) + _series(engine, op, x, steps))


@operator("full-exp")
def full_exp(engine: Engine, sp: Superposition, op: str, steps: Count) -> Superposition:
    """`exp`, with the k-th term divided by k!.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: full-exp[parent,2] |Cy>
    |Cy> + |Bo> + 0.5|Ann>
    """
    return per_ket(sp, lambda label, c: (x := adopt({label: c})) + _series(engine, op, x, steps, factorials=True))


@operator("exp-max")
def exp_max(engine: Engine, sp: Superposition, op: str, few: Count = 0) -> Superposition:
    """`exp`, until a step brings no new labels, or at most `few`.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: exp-max[parent] |Cy>
    |Cy> + |Bo> + |Ann>
    """
    return per_ket(sp, lambda label, c: _closure(engine, op, adopt({label: c}), {label: c}, few))


@operator("transitive")
def transitive(engine: Engine, sp: Superposition, op: str, steps: Count | None = None) -> Superposition:
    """op x + op² x + ..., until a step brings no new label, or for this many steps.

    sa: parent |Cy> => |Bo>
    sa: parent |Bo> => |Ann>
    sa: transitive[parent] |Cy>
    |Bo> + |Ann>
    """
    return _closure(engine, op, sp, {}, 0) if steps is None else adopt(_series(engine, op, sp, steps))


@function("find-path-between")
def find_path_between(engine: Engine, start: Superposition, goal: Superposition) -> Sequence:
    """The shortest sequence of at most ten learned operators that leads from `start` to all of `goal`.

    sa: owner |rex> => |Ann>
    sa: town |Ann> => |Leeds>
    sa: find-path-between(|rex>, |Leeds>)
    |op: owner> . |op: town>
    """
    waiting = deque([(start, EMPTY)])
    seen = {start}
    while waiting:
        sp, path = waiting.popleft()
        for op, _ in operator_kets(engine.supported_ops(sp)):
            reached, longer = engine.apply(op, single(sp)).flatten(), Sequence([*path, f"op: {op}"])
            if all(reached.get(label, 0.0) > 0 for label in goal):
                return longer
            if len(longer) < _PATH_LENGTH and reached not in seen:
                seen.add(reached)
                waiting.append((reached, longer))
        if len(seen) > _PATH_SEARCHES:
            raise SemdbError(f"no path was found among the first {_PATH_SEARCHES:,} tried, which is the limit")
    return fresh("path not found")
