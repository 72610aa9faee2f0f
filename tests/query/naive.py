"""Queries and stratified programs, evaluated in the plainest way there is: by trying every assignment of labels."""

import itertools
import math
from collections import defaultdict
from typing import NamedTuple

LABELS = ["a", "b", "c", "d", "1", "2"]


class Link(NamedTuple):
    ops: tuple[str, ...]  # as written, so the last applies first
    subject: str
    target: str
    weight: str = ""
    negated: bool = False

    def __str__(self):
        return f"{'not ' * self.negated}{' '.join(self.ops)} |{self.subject}> => {self.weight} |{self.target}>"

    @property
    def variables(self):
        return [end for end in (self.subject, self.target) if end[0] == "?"]


class Comparison(NamedTuple):
    """`size` has at most one number for each label."""

    left: str
    sign: str
    right: str

    def __str__(self):
        if self.sign == "differs":
            return f"|{self.left}> != |{self.right}>"
        return f"size |{self.left}> ++ |1> {self.sign} size |{self.right}>"

    @property
    def variables(self):
        return [end for end in (self.left, self.right) if end[0] == "?"]


class Clause(NamedTuple):
    op: str
    subject: str
    head: str  # a variable, a label, or `how-many ?x`
    conditions: tuple
    factor: float | None = None

    def text(self, order=list):
        *aggregate, ket = self.head.split()
        head = " ".join([*aggregate, f"{self.factor or ''}|{ket}>"])
        return f"{self.op} |{self.subject}> #=> {head} where {', '.join(map(str, order(self.conditions)))}"


class Endless(Exception):
    pass


def applied(relations, ops, label):
    value = {label: 1.0}
    for op in reversed(ops):
        onward = defaultdict(float)
        for (subject, target), c in relations.get(op.removeprefix("inverse-"), {}).items():
            start, end, c = (target, subject, 1.0) if op.startswith("inverse-") else (subject, target, c)
            if start in value:
                onward[end] += value[start] * c
        value = onward
    return value


def solutions(relations, conditions, bound=()):
    """Each assignment that meets the conditions, with the coefficients of its links."""
    positive = [x for x in conditions if not (isinstance(x, Link) and x.negated)]
    names = sorted({*bound, *(name for condition in positive for name in condition.variables)})
    labels = sorted({*LABELS, *(end for relation in relations.values() for pair in relation for end in pair)})
    links = [x for x in conditions if isinstance(x, Link)]
    values = {(link.ops, label): applied(relations, link.ops, label) for link in links for label in labels}
    for chosen in itertools.product(labels, repeat=len(names)):
        solution, coefficients = dict(zip(names, chosen, strict=True)), []
        for condition in conditions:
            if isinstance(condition, Comparison):
                if not _compares(relations, condition, solution):
                    break
            elif condition.negated:
                free = [name for name in dict.fromkeys(condition.variables) if name not in solution]
                tries = (
                    solution | dict(zip(free, x, strict=True)) for x in itertools.product(labels, repeat=len(free))
                )
                if any(_coefficient(values, condition, each) is not None for each in tries):
                    break
            elif (c := _coefficient(values, condition, solution)) is None:
                break
            elif condition.weight:
                solution[condition.weight] = f"{c:g}"
            else:
                coefficients.append(c)
        else:
            yield solution, coefficients


def _coefficient(values, link, solution):
    return values[link.ops, solution.get(link.subject, link.subject)].get(solution.get(link.target, link.target))


def _compares(relations, test, solution):
    left, right = (solution.get(end, end) for end in (test.left, test.right))
    if test.sign == "differs":
        return left != right
    sizes = {subject: int(size) for subject, size in relations.get("size", {})}
    if left not in sizes or right not in sizes:
        return False
    a, b = sizes[left] + 1, sizes[right]
    return {">": a > b, "==": a == b, "!=": a != b}[test.sign]


def grouped(relations, conditions, keys, variable):
    """For each group, the superposition of the variable's values."""
    groups = defaultdict(lambda: defaultdict(float))
    for solution, coefficients in solutions(relations, conditions):
        groups[tuple(solution[key] for key in keys)][solution[variable]] += math.prod(coefficients)
    return {key: dict(kets) for key, kets in groups.items()}


def ways(relations, clause, how):
    """Each pair that a clause derives, once for each way to it."""
    *aggregate, ket = clause.head.split()
    factor = [clause.factor] if clause.factor else []
    found = list(solutions(relations, clause.conditions))
    if ket[0] == "?" and ket != clause.subject and not aggregate:
        along = sum if how == "least" else math.prod
        return [((x.get(clause.subject, clause.subject), x[ket]), along(c + factor)) for x, c in found]
    groups = defaultdict(set)
    for solution, _ in found:
        groups[solution.get(clause.subject, clause.subject)].add(solution.get(ket, ket))
    if aggregate:
        return [((subject, f"number: {len(values)}"), 1.0) for subject, values in groups.items()]
    return [((subject, values.pop()), math.prod(factor)) for subject, values in groups.items()]


ACROSS = {
    "sum": sum,
    "max": max,
    "least": min,
    "noisy-or": lambda weights: 1 - math.prod(1 - weight for weight in weights),
    "datalog": lambda weights: 1.0,
}


def derived(facts, strata):
    """Each stratum is its clauses and its `combine`. All are run again from the start, until nothing changes."""
    relations = {op: dict(pairs) for op, pairs in facts.items()}
    for clauses, how in strata:
        ops = {clause.op for clause in clauses}
        for _ in range(150):
            found = {op: defaultdict(list, {pair: [c] for pair, c in facts.get(op, {}).items()}) for op in ops}
            for clause in clauses:
                for pair, weight in ways(relations, clause, how):
                    found[clause.op][pair].append(weight)
            new = {op: {pair: ACROSS[how](weights) for pair, weights in found[op].items()} for op in ops}
            if all(_agree(new[op], relations.get(op, {})) for op in ops):
                break
            relations |= new
        else:
            raise Endless
    return relations


def _agree(new, old):
    return new.keys() == old.keys() and all(math.isclose(new[x], old[x], rel_tol=1e-11) for x in new)
