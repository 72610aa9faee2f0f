"""On random facts with cycles and weights, queries and stratified programs equal a naive evaluation."""

import contextlib
import sys
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import semdb

sys.path.insert(0, str(Path(__file__).parent))
import naive
from naive import LABELS, Clause, Comparison, Link

FACT_OPS = ["f", "g"]
VARIABLES = ["?x", "?y", "?z"]
LABEL = st.sampled_from(LABELS[:5])
END = st.sampled_from(VARIABLES * 4 + LABELS[:3])


class World:
    """A database beside the facts that it should hold."""

    def __init__(self, facts):
        self.db, self.history = semdb.Database(), [{}]
        for fact in facts:
            self.edit(fact)

    @property
    def facts(self):
        return self.history[-1]

    def edit(self, edit):
        kind, op, subject, target, weight = edit
        if kind == "undo":
            if len(self.history) > 1:
                assert self.db.undo()
                self.history.pop()
            return
        old = self.facts.get(op, {})
        others = {pair: c for pair, c in old.items() if pair[0] != subject}
        if op == "size":
            kind, target, weight = "=>", str(LABELS.index(target)), 1
        if kind == "failing":
            with contextlib.suppress(semdb.SemdbError):
                self.db.run(f"{op} |{subject}> => |{target}>\n|?y> where inverse-{op} |?x> => |?y>\n|1> // |0>")
            return
        if kind == "-=>":
            new = {pair: c for pair, c in old.items() if pair != (subject, target)}
        else:
            new = (others if kind == "=>" else old) | {(subject, target): weight}
        if new != old:
            kets = {pair[1]: c for pair, c in new.items() if pair[0] == subject}
            self.db.learn(op, subject, kets) if kets else self.db.run(f"unlearn[{op}] |{subject}>")
            self.history.append(self.facts | {op: new})


def edits(weights, ops=FACT_OPS, kinds=("+=>", "+=>", "+=>", "=>", "-=>", "undo", "failing")):
    return st.tuples(
        st.sampled_from(kinds), st.sampled_from([*ops, *ops, "size"]), LABEL, LABEL, st.sampled_from(weights)
    )


def facts(weights, ops=FACT_OPS):
    return st.lists(edits(weights, ops, ["+=>"]), min_size=6, max_size=22)


@st.composite
def conditions(draw, ops, chains=True, weights=True):
    """Links, and then `not` and tests over their variables."""
    names = st.sampled_from([*ops, *ops, *(f"inverse-{op}" for op in ops)])
    chain = st.lists(names, min_size=1, max_size=2 if chains else 1).map(tuple)
    links = draw(st.lists(st.builds(Link, chain, END, END, st.just(""), st.just(False)), min_size=1, max_size=3))
    if weights and draw(st.integers(0, 4)) == 0:
        links[0] = links[0]._replace(weight="?w")
    bound = sorted({name for link in links for name in link.variables})
    assume(bound)
    known, anything = st.sampled_from([*bound, *bound, "a"]), st.sampled_from([*bound, "?any", "b"])
    absent = st.builds(Link, chain, anything, anything, st.just(""), st.just(True))
    compared = st.builds(Comparison, known, st.sampled_from([">", "==", "!=", "differs"]), known)
    return (*links, *draw(st.lists(absent | compared, max_size=2))), bound + ["?w"] * bool(links[0].weight)


def asked(db, keys, variable, written):
    """Each group's superposition, read back through a change to many facts, and in the order of a table's rows."""
    columns = ", ".join([*keys, f'"kets": 1|{variable}>'])
    rows = db.table(f"table[{columns}] where {', '.join(map(str, written))}")
    found = {}
    for row, source in zip(rows.rows, rows.sources or rows.rows, strict=True):
        cell = source[-1]
        found[tuple(row[:-1])] = (
            cell.flatten().to_dict() if isinstance(cell, semdb.Sequence) else {cell: 1.0} if cell else {}
        )
    return found


@settings(max_examples=250)
@given(facts([1, 1, 2, 0.5, -1, 0]), conditions(FACT_OPS), st.lists(edits([1, 3, 0.25]), max_size=4), st.data())
def test_a_query_equals_the_naive_one_in_any_order_and_after_any_edits(start, query, changes, data):
    world, (written, bound) = World(start), query
    variable = data.draw(st.sampled_from(bound))
    keys = data.draw(
        st.lists(st.sampled_from(bound), unique=True, max_size=2).map(lambda x: [k for k in x if k != variable])
    )
    for change in [*changes, None]:
        expected = naive.grouped(world.facts, written, keys, variable) or ({} if keys else {(): {}})
        found = asked(world.db, keys, variable, written)
        assert found == {key: pytest.approx(kets) for key, kets in expected.items()}
        shuffled = data.draw(st.permutations(written))
        assert [(k, list(v)) for k, v in asked(world.db, keys, variable, shuffled).items()] == [
            (k, list(v)) for k, v in found.items()
        ]
        totals = f"table[{', '.join([*keys, f'how-many |{variable}>', f'measure-currency |{variable}>'])}]"
        for *key, count, total in world.db.table(f"{totals} where {', '.join(map(str, shuffled))}").rows:
            kets = expected[tuple(key)]
            assert (int(count), float(total)) == (len(kets), pytest.approx(sum(kets.values()), abs=1e-3))
        if change:
            world.edit(change)


@st.composite
def clause(draw, op, lower, circle, how):
    """Most recursive clauses that people write are of a few shapes, so those are drawn often."""
    step, other = draw(st.sampled_from(lower)), draw(st.sampled_from(circle or lower))
    factor = draw(st.sampled_from([None, None, 0.5])) if how != "datalog" else None
    shapes = [
        (Link((step,), "?x", "?z"),),
        (Link((step,), "?x", "?y"), Link((other,), "?y", "?z")),
        (Link((other,), "?x", "?y"), Link((step,), "?y", "?z")),
        (Link((other,), "?x", "?y"), Link((op if circle else step,), "?y", "?z")),
        (Link((other,), "?z", "?x"),),
    ]
    if draw(st.booleans()):
        return Clause(op, "?x", "?z", draw(st.sampled_from(shapes)), factor)
    written, bound = draw(conditions([*lower, *circle], chains=how in ("sum", "datalog"), weights=False))
    is_barred = [
        x.negated and any(name.removeprefix("inverse-") in circle for name in x.ops)
        for x in written
        if isinstance(x, Link)
    ]
    assume(not any(is_barred))
    subject = draw(st.sampled_from([*bound, *bound, "a"]))
    heads = [*bound, *bound, "c", *(f"how-many {name}" for name in bound if not circle and subject in bound)]
    head = draw(st.sampled_from(heads))
    return Clause(op, subject, head, written, None if " " in head else factor)


@st.composite
def programs(draw, how):
    strata, lower = [], list(FACT_OPS)
    for ops in draw(st.sampled_from([[["p"]], [["p"], ["q"]], [["p", "q"]], [["p"], ["q", "r"]]])):
        circle = ops if how == "datalog" or len(ops) > 1 or draw(st.booleans()) else []
        clauses = [Clause(op, "?x", "?z", (Link((draw(st.sampled_from(lower)),), "?x", "?z"),)) for op in ops[:1]]
        clauses += [draw(clause(op, lower, circle, how)) for op in ops for _ in range(draw(st.integers(1, 2)))]
        if how == "datalog":  # each must lie on the circle, or its ways would be counted
            clauses += [
                Clause(op, "?x", "?z", (Link((ops[at - 1],), "?x", "?z"), Link(("g",), "?z", "?z")))
                for at, op in enumerate(ops)
            ]
        strata.append((clauses, how))
        lower += ops
    return strata


def check_relation(db, op, expected, first):
    """Ask forwards, backwards and for everything, beginning with any of them, since each fills what the others read."""
    labels = sorted({*LABELS, *(end for pair in expected for end in pair)})

    def forwards():
        return {(x, y): c for x in labels for y, c in db.run(f"{op} |{x}>").flatten().items()}

    def backwards():
        return {(x, y): c for y in labels for x, c in db.run(f"|?x> where {op} |?x> => |{y}>").flatten().items()}

    def whole():
        db.run(f"copy |?x> => |?y> where {op} |?x> => |?y>\nmark |mark> => |mark>")
        found = {(x, y): c for x in labels for y, c in db.run(f"copy |{x}>").flatten().items()}
        db.undo()
        return found

    questions = [forwards, backwards, whole]
    for question in questions[first:] + questions[:first]:
        assert question() == pytest.approx(expected, rel=1e-7), question.__name__


WEIGHTS = {
    "datalog": [1],
    "sum": [0.125, 0.0625],
    "max": [1, 0.5, 0.25],
    "least": [0, 1, 2, 5],
    "noisy-or": [0.5, 0.25],
}


@pytest.mark.parametrize("how", WEIGHTS)
@settings(max_examples=40)
@given(data=st.data())
def test_a_stratified_program_equals_the_naive_one_in_any_order_and_after_any_edits(how, data):
    strata = data.draw(programs(how))
    world = World([])
    texts = [x.text(lambda written: data.draw(st.permutations(written))) for clauses, _ in strata for x in clauses]
    ops = sorted({x.op for clauses, _ in strata for x in clauses})
    world.db.run(
        "\n".join(
            [*data.draw(st.permutations(texts)), *(f"combine |op: {op}> => |{how}>" for op in ops if how != "datalog")]
        )
    )
    assume(len(world.db.engine.context.clauses()) == len(texts))  # the same clause again adds nothing
    for fact in data.draw(facts(WEIGHTS[how], [*FACT_OPS, *FACT_OPS, "p"])):
        world.edit(fact)
    for change in [*data.draw(st.lists(edits(WEIGHTS[how]), max_size=2)), None]:
        try:
            expected = naive.derived(world.facts, strata)
        except (naive.Endless, OverflowError):
            return
        assume(all(c < 1e100 for relation in expected.values() for c in relation.values()))
        for op in data.draw(st.permutations(ops)):
            check_relation(world.db, op, expected.get(op, {}), data.draw(st.integers(0, 2)))
        if change:
            world.edit(change)
