"""The kinds of clause that can be learned for a graph. A *term* is such a clause before it has a weight."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from semdb.learning import tuning
from semdb.learning.clauses import SUBJECT, Clause
from semdb.learning.facts import can_be_constant
from semdb.learning.paths.choices import Choices
from semdb.learning.paths.graph import Graph, Path, Questions, Step, opposite
from semdb.store.rules import INVERSE
from semdb.values.vectors import Floats, Ints

LOG_COUNT, RESCALE, CLEAN = FORMS = ("log-count", "rescale", "clean")  # the built-ins that turn ways into evidence
VALUE, OTHER = "|?c>", "|?x>"
_BETWEEN = ("|?x>", "|?y>", "|?z>", "|?w>")


class Term:
    """What the fit needs of any kind of clause."""

    def values(self, choices: Choices) -> Any:
        """What it gives each row, with that row's question hidden."""
        raise NotImplementedError

    def clause(self, weight: float, choices: Choices) -> Clause:
        raise NotImplementedError

    @property
    def length(self) -> int:
        """Its conditions. Of two terms that do as well, the shorter is chosen."""
        return 1

    @property
    def constants(self) -> list[int]:
        """The nodes that it names."""
        return []


Weights = dict[Term, float]


@dataclass(frozen=True)
class PathTerm(Term):
    """A path leads from the subject to the value: `needs |?a> => |?x>, needs |?x> => |?c>`."""

    path: Path
    number: int  # among the paths of the choices
    form: str

    @property
    def length(self) -> int:
        return len(self.path)

    def values(self, choices: Choices) -> Any:
        ways = choices.ways[self.number]
        if self.form == RESCALE:
            most = choices.most_ways[self.number]
            return ways / np.where(most > 0, most, 1).astype(np.float32)[choices.question]
        return _in_form(self.form, ways)

    def clause(self, weight: float, choices: Choices) -> Clause:
        ends = [SUBJECT, *_BETWEEN[: len(self.path) - 1], VALUE]
        conditions = tuple(_link(choices.graph, step, ends[at], ends[at + 1]) for at, step in enumerate(self.path))
        guesses = choices.guessed_right[self.number]
        return _guessing(weight, f"{self.form} {VALUE}", conditions, guesses[guesses >= 0])


@dataclass(frozen=True)
class ConstantTerm(Term):
    """A subject that has one value is likely to have another: `|libc> where kind |?a> => |program>`."""

    step: Step
    constant: int
    value: int

    @property
    def constants(self) -> list[int]:
        return [self.constant, self.value]

    def holds(self, graph: Graph, questions: Questions) -> Any:
        asked, links = graph.between(questions.subjects, np.full(questions.size, self.constant))
        holds = np.zeros(questions.size, bool)
        holds[asked[(graph.steps[links] == self.step) & ~questions.hide(graph, asked, links)]] = True
        return holds

    def values(self, choices: Choices) -> Any:
        return self.holds(choices.graph, choices.questions)[choices.question] & (choices.node == self.value)

    def clause(self, weight: float, choices: Choices) -> Clause:
        graph, questions = choices.graph, choices.questions
        is_known = ConstantTerm(questions.step, self.value, self.value).holds(graph, questions)
        guesses = questions.answers[self.holds(graph, questions) & ~is_known] == self.value
        condition = _link(graph, self.step, SUBJECT, f"|{graph.labels[self.constant]}>")
        return _guessing(weight, f"|{graph.labels[self.value]}>", (condition,), guesses)


@dataclass(frozen=True)
class ExclusionTerm(Term):
    """What the subject is linked to in other ways is not a value: `(father + mother) |?a> => |?c>`, for `sister`."""

    steps: tuple[Step, ...]

    def values(self, choices: Choices) -> Any:
        rows, links = choices.direct_links
        return np.bincount(rows[np.isin(choices.graph.steps[links], self.steps)], minlength=choices.size) > 0

    def clause(self, weight: float, choices: Choices) -> Clause:
        names = " + ".join(step_name(choices.graph, step) for step in self.steps)
        right, count = int(self.values(choices)[choices.first_rows].sum()), choices.questions.size
        condition = f"({names}) {SUBJECT} => {VALUE}" if len(self.steps) > 1 else f"{names} {SUBJECT} => {VALUE}"
        return Clause(weight, f"{CLEAN} {VALUE}", (condition,), count, right / count, _true_of(right, count))


@dataclass(frozen=True)
class PriorTerm(Term):
    """A label is likely whatever the subject, by its own links: `needs |?x> => |?c>`, or `kind |?c> => |library>`."""

    step: Step
    form: str
    constant: int | None = None

    @property
    def constants(self) -> list[int]:
        return [] if self.constant is None else [self.constant]

    def by_node(self, graph: Graph) -> Floats:
        in_form: Floats = _in_form(self.form, self._ways(graph))
        return in_form

    def at(self, graph: Graph, questions: Questions, asked: Ints, nodes: Ints) -> Any:
        """What it gives these nodes, each with the fact of the question beside it hidden."""
        ways = self._ways(graph)[nodes]
        if self.step in (questions.step, opposite(questions.step)):
            ends = questions.subjects, questions.answers
            near, far = ends if self.step == questions.step else ends[::-1]
            rows = np.flatnonzero((nodes == near[asked]) & (questions.answers[asked] >= 0))
            if self.constant is not None:
                rows = rows[far[asked[rows]] == self.constant]
            found, links = graph.between(nodes[rows], far[asked[rows]])
            is_hidden = graph.steps[links] == self.step
            ways[rows[found[is_hidden]]] -= graph.links.weights[links[is_hidden]]
        return _in_form(self.form, ways)

    def values(self, choices: Choices) -> Any:
        return self.at(choices.graph, choices.questions, choices.question, choices.node)

    def clause(self, weight: float, choices: Choices) -> Clause:
        graph, count = choices.graph, choices.questions.size
        far = OTHER if self.constant is None else f"|{graph.labels[self.constant]}>"
        right = int(np.count_nonzero(self.values(choices)[choices.first_rows]))
        conditions = (_link(graph, self.step, VALUE, far),)
        return Clause(weight, f"{self.form} {VALUE}", conditions, count, right / count, _true_of(right, count), True)

    def _ways(self, graph: Graph) -> Floats:
        if self.constant is None:
            return graph.degrees(self.step)
        ways = np.zeros(graph.size)
        ways[graph.neighbours(self.constant, opposite(self.step))] = 1
        return ways


def popularity(questions: Questions) -> list[Term]:
    """The baseline: a label is as likely as it is common among the target's values."""
    return [PriorTerm(opposite(questions.step), form) for form in (LOG_COUNT, CLEAN)]


def candidate_terms(choices: Choices, learned_from: Questions) -> list[Term]:
    """The terms to choose from, with those of `popularity` first. Nothing but `learned_from` suggests any."""
    graph = choices.graph
    terms = popularity(learned_from)
    for number, path in enumerate(choices.paths):
        ways = choices.ways[number]
        is_counted = (ways[ways > 0] != 1).any()  # or else the forms are all the same
        terms += [PathTerm(path, number, form) for form in (FORMS if is_counted else [CLEAN])]
    terms += _priors(graph, learned_from) + _constants(graph, learned_from) + _exclusions(graph, learned_from)
    return [term for term in dict.fromkeys(terms) if all(can_be_constant(graph.labels[x]) for x in term.constants)]


def _priors(graph: Graph, questions: Questions) -> list[Term]:
    """About the steps that most answers have, and the labels that those lead to."""
    answers, counts = np.unique(questions.answers, return_counts=True)
    at, links = graph.leaving(answers)
    with_step = np.unique(at * graph.step_count + graph.steps[links])
    steps = _commonest(with_step % graph.step_count, counts[with_step // graph.step_count], tuning.PRIOR_STEPS)
    terms: list[Term] = [PriorTerm(step, form) for step in [questions.step, *steps] for form in (LOG_COUNT, CLEAN)]
    links = links[graph.steps[links] != opposite(questions.step)]
    tests = _commonest(graph.steps[links] * graph.size + graph.ends[links], None, tuning.PRIOR_CONSTANTS)
    return terms + [PriorTerm(test // graph.size, CLEAN, test % graph.size) for test in tests]


def _constants(graph: Graph, questions: Questions) -> list[Term]:
    """The pairs of a subject's link and an answer that come together most often, beyond what chance would give."""
    answers, answer_of, counts = np.unique(questions.answers, return_inverse=True, return_counts=True)
    asked, links = graph.leaving(questions.subjects)
    is_usable = ~questions.hide(graph, asked, links) & (graph.bundle_size_at(links) <= tuning.WIDEST_TEST)
    asked, links = asked[is_usable], links[is_usable]
    tests, test_of = np.unique(graph.steps[links] * graph.size + graph.ends[links], return_inverse=True)
    pairs, together = np.unique(test_of * len(answers) + answer_of[asked], return_counts=True)
    test, answer = np.divmod(pairs, len(answers))
    expected = np.bincount(test_of)[test] * counts[answer] / questions.size
    surprise = (together * np.log(together / expected) - (together - expected)) * (together > expected)
    best = np.argsort(-surprise * (together >= tuning.LEAST_CONSTANT_SUPPORT), kind="stable")[: tuning.CONSTANTS]
    best = best[together[best] >= tuning.LEAST_CONSTANT_SUPPORT]
    return [ConstantTerm(*divmod(int(tests[test[at]]), graph.size), int(answers[answer[at]])) for at in best]


def _exclusions(graph: Graph, questions: Questions) -> list[Term]:
    """The steps that lead from subjects to values, but never to a subject's own: one term for each direction."""
    overlapping = set(graph.steps[graph.between(questions.subjects, questions.answers)[1]].tolist())
    subjects, counts = np.unique(questions.subjects, return_counts=True)
    at, links = graph.leaving(subjects)
    answer_shares = np.bincount(questions.answers, minlength=graph.size) / questions.size
    by_chance = np.bincount(graph.steps[links], counts[at] * answer_shares[graph.ends[links]], graph.step_count)
    steps = [x for x in np.flatnonzero(by_chance >= tuning.LEAST_EXCLUDED).tolist() if x not in overlapping]
    sides = [tuple(step for step in steps if step % 2 == side) for side in (0, 1)]
    return [ExclusionTerm(side) for side in sides if side]


def step_name(graph: Graph, step: Step) -> str:
    return INVERSE * (step % 2) + graph.ops[step // 2]


def _commonest(keys: Ints, weights: Ints | None, most: int) -> list[int]:
    distinct, key_of = np.unique(keys, return_inverse=True)
    totals = np.bincount(key_of, weights)
    best = np.argsort(-totals, kind="stable")[:most]
    found: list[int] = distinct[best[totals[best] >= tuning.LEAST_SUPPORT]].tolist()
    return found


def _in_form(form: str, ways: Any) -> Any:
    return np.log1p(ways) if form == LOG_COUNT else (ways > 1e-9).astype(ways.dtype)


def _link(graph: Graph, step: Step, start: str, end: str) -> str:
    subject, value = (end, start) if step % 2 else (start, end)
    return f"{graph.ops[step // 2]} {subject} => {value}"


def _guessing(weight: float, gives: str, conditions: tuple[str, ...], guessed_right: Any) -> Clause:
    right, count = round(float(guessed_right.sum())), len(guessed_right)
    record = f"its first answer is right for {right:,} of {count:,} hidden facts"
    return Clause(weight, gives, conditions, count, right / max(count, 1), record)


def _true_of(right: int, count: int) -> str:
    return f"true of {right:,} of {count:,} hidden facts"
