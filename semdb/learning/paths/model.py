"""Learns the rules for one operator of a graph."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from semdb.learning import tuning
from semdb.learning.clauses import (
    ANY,
    EVIDENCE,
    LIKELY,
    PRIOR,
    Finding,
    Measure,
    Model,
    beats_chance,
    rounded,
    weighted_kets,
)
from semdb.learning.paths.choices import Choices
from semdb.learning.paths.fitting import ChoiceRegression
from semdb.learning.paths.graph import Graph, Path, Questions, Step, opposite
from semdb.learning.paths.scoring import log_probability, prior_of, rank_of, scores
from semdb.learning.paths.search import promising_paths
from semdb.learning.paths.terms import PriorTerm, Term, Weights, candidate_terms, popularity
from semdb.learning.stepwise import Fit
from semdb.progress import progress
from semdb.store.arrays import distinct
from semdb.values.vectors import Floats, Ints

_NEVER = 1000  # a score that is lower by this much has a probability of exactly 0


class PathModel(Model):
    """Clauses that say which label a subject lacks as a value of the step `target`.

    Each fact is hidden in turn and asked for. The clauses are chosen on most of these questions and measured on the
    others. Then their weights are fitted again, on all.
    """

    baseline = "the commonest values"

    def __init__(self, graph: Graph, target: Step, most: int, seed: int) -> None:
        self._graph, self._random = graph, np.random.default_rng(seed)
        links = self._random.permutation(graph.links_of(target))
        subjects, answers = graph.starts[links], graph.ends[links]
        self._facts = Questions(target, subjects, answers, bool((subjects == answers).any()))
        self.measures, self.loss = [], np.inf
        self._is_single_valued = len(distinct(subjects)) == len(subjects)
        self.held_out = min(int(np.ceil(len(links) / tuning.FOLDS)), tuning.MOST_HELD_OUT, len(links) - 1)
        held_out, others = self._facts.taken(slice(self.held_out)), self._facts.taken(slice(self.held_out, None))

        paths, learned_from = self._paths(others), others.taken(slice(tuning.MOST_QUESTIONS))
        asked = self._facts.taken(np.r_[self.held_out : self.held_out + learned_from.size, : self.held_out])
        choices = Choices(graph, asked, paths, self._random)
        terms = candidate_terms(choices, learned_from)
        values = np.empty((len(terms), choices.size), np.float32)
        for row, term in zip(values, terms, strict=True):
            row[:] = term.values(choices)

        training = ChoiceRegression(terms, values, choices, learned_from.size, self._random)
        costs = _costs(terms, learned_from.size)
        commonest, priors = _baselines(training, terms, costs, learned_from, most)
        additions = [max(round(share * most), 3) for share in tuning.PATH_ADDITIONS]
        fit = training.selected(priors, most, costs, additions)
        is_real = self.held_out > 0 and self._measure(held_out, *(_weights(terms, x) for x in (fit, priors, commonest)))

        whole = ChoiceRegression(terms, values, choices, asked.size, self._random)
        self._weights = _weights(terms, whole.best_first(whole.fitted(*(fit if is_real else priors)), priors))
        self.clauses = [term.clause(weight, choices) for term, weight in self._weights.items() if is_real]

    def _paths(self, questions: Questions) -> list[Path]:
        """The promising paths that are quick enough to follow."""
        graph = self._graph
        searched = max(tuning.SEARCHED_LINKS * graph.size // len(graph.ends), tuning.FEWEST_SEARCHED)
        paths = promising_paths(graph, questions.taken(slice(searched)), self._random)
        trial = Choices(graph, questions.taken(slice(tuning.TRIAL_QUESTIONS)), paths, self._random)
        return [path for number, path in enumerate(paths) if trial.work(number) <= tuning.MOST_WORK_A_PATH]

    def _measure(self, questions: Questions, weights: Weights, priors: Weights, commonest: Weights) -> bool:
        """Note how the weights do on the held-out questions. Tell whether they beat those that ignore the subject."""
        (ranks, logs), plain_ranks = self._tried(questions, weights), self._tried(questions, commonest)[0]
        self.measures = [
            Measure("right at the first answer", float(np.mean(ranks <= 1)), float(np.mean(plain_ranks <= 1)), "%"),
            Measure("within ten answers", float(np.mean(ranks <= 10)), float(np.mean(plain_ranks <= 10)), "%"),
            Measure("mean reciprocal rank", float(np.mean(1 / ranks)), float(np.mean(1 / plain_ranks))),
        ]
        self.loss = -float(logs.mean())
        return beats_chance(logs - self._tried(questions, priors)[1])

    def _tried(self, questions: Questions, weights: Weights) -> tuple[Floats, Floats]:
        """The rank and the log-probability of each question's answer."""
        each = zip(scores(self._graph, questions, weights), questions.answers, strict=True)
        ranks, logs = np.array([(rank_of(found, answer), log_probability(found, answer)) for found, answer in each]).T
        return ranks, logs

    def answering_rules(self, target: str) -> list[str]:
        prior = f"{PRIOR}{target} {ANY}"
        parts = {prior if clause.is_prior else f"{EVIDENCE}{target} |_self>" for clause in self.clauses}
        score = " + ".join(sorted(parts)) or prior
        ruled_out = [] if self._is_single_valued else [f"{target} |_self>"]  # the values that a subject has already
        if not self._facts.allows_self:
            ruled_out.append("|_self>")
        if ruled_out:
            score += f" - {_NEVER} " + ("|_self>" if ruled_out == ["|_self>"] else f"clean ({' + '.join(ruled_out)})")
        likely = f"drop select[1,{tuning.ANSWERS}] softmax[{self._graph.size}] ({score})"
        return [*([] if self.clauses else [f"{prior} => {self._commonest()}"]), f"{LIKELY}{target} |*> #=> {likely}"]

    def missing(self, count: int) -> list[Finding]:
        labels, subjects = self._graph.labels, self._possible_subjects()
        questions = self._facts._replace(subjects=subjects, answers=np.full(len(subjects), -1))
        findings = []
        for found, at in self._each_scored(questions, "looking for missing facts"):
            if found[best := int(found.argmax())] not in (0, -np.inf):  # 0 is a label that no clause gives
                findings.append(Finding(labels[subjects[at]], labels[best], math.exp(log_probability(found, best))))
        return sorted(findings, key=lambda finding: (-(finding.probability or 0), finding.subject))[:count]

    def doubtful(self, count: int) -> list[Finding]:
        labels, questions = self._graph.labels, self._facts.taken(slice(tuning.MOST_SCREENED))
        findings = []
        for found, at in self._each_scored(questions, "looking for doubtful facts"):
            subject, answer, best = questions.subjects[at], questions.answers[at], found.argmax()
            if found[best] > found[answer]:
                probability = math.exp(log_probability(found, answer))
                findings.append(Finding(labels[subject], labels[answer], probability, labels[best]))
        return sorted(findings, key=lambda finding: (finding.probability, finding.subject))[:count]

    def _each_scored(self, questions: Questions, doing: str) -> Iterator[tuple[Floats, int]]:
        numbers = progress(range(questions.size), doing, "facts")
        return zip(scores(self._graph, questions, self._weights), numbers, strict=True)

    def _possible_subjects(self) -> Ints:
        """The nodes that may lack a value: the target's subjects, and those that have the step most typical of them."""
        graph, target = self._graph, self._facts.step
        has_value = graph.degrees(target) > 0
        holders = [graph.degrees(step) > 0 for step in range(graph.step_count) if step != target]
        alike = max(holders, key=lambda has_step: (has_step & has_value).sum() / (has_step | has_value).sum())
        subjects = np.flatnonzero(alike & ~has_value if self._is_single_valued else alike | has_value)
        return np.random.default_rng(0).permutation(subjects)[: tuning.MOST_SCREENED]

    def _commonest(self) -> str:
        """The baseline, as facts."""
        graph = self._graph
        prior = prior_of(graph, self._weights)
        counts = graph.degrees(opposite(self._facts.step))
        best = np.argsort(-counts, kind="stable")[: min(tuning.ANSWERS, np.count_nonzero(counts))]
        return weighted_kets((graph.labels[node], rounded(prior[node])) for node in best)


def _costs(terms: list[Term], question_count: int) -> Floats:
    """The log-likelihood that each term must add, to be worth reading and running."""
    lengths: Floats = np.array([term.length for term in terms])
    return (tuning.TERM_COST + tuning.COST_A_QUESTION * question_count) * (1 + tuning.COST_A_LINK * (lengths - 1))


def _baselines(
    training: ChoiceRegression, terms: list[Term], costs: Floats, questions: Questions, most: int
) -> tuple[Fit, Fit]:
    """The fit by popularity alone, and the best one that ignores the subject.

    Where everyone has one home, hiding a fact leaves just one person without, which gives the answer away. Then the
    terms that can see that hole get an infinite cost.
    """
    plain = np.arange(len(popularity(questions)))
    prior_costs = np.where([isinstance(term, PriorTerm) for term in terms], costs, np.inf)
    commonest = training.fitted(plain, np.zeros(len(plain)))
    priors = training.selected(commonest, most, prior_costs, tuning.PRIOR_ADDITIONS)
    is_too_easy = training.predict(*priors)[1] > -tuning.GIVEN_AWAY * questions.size
    if is_too_easy and priors.weights[np.isin(priors.terms, plain)].sum() < 0:
        costs[plain] = prior_costs[plain] = np.inf
        commonest = Fit(plain[:0], np.zeros(0))
        priors = training.selected(commonest, most, prior_costs, tuning.PRIOR_ADDITIONS)
    return commonest, priors


def _weights(terms: list[Term], fit: Fit) -> Weights:
    """The chosen terms, with their weights as they are written."""
    return {terms[term]: rounded(weight) for term, weight in zip(fit.terms, fit.weights, strict=True)}
