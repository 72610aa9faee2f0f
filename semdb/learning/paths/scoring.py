"""Works out what some weighted terms answer with one fact hidden, for which the engine would need the facts changed.

It serves only to measure the rules and to list missing and doubtful facts. A test holds it equal to the engine.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semdb.learning.paths.choices import SECONDS_A_PATH
from semdb.learning.paths.graph import Graph, Questions
from semdb.learning.paths.kernels import add_scores, reach_for, trie_of
from semdb.learning.paths.terms import FORMS, ConstantTerm, ExclusionTerm, PathTerm, PriorTerm, Weights
from semdb.values.vectors import Floats


def scores(graph: Graph, questions: Questions, weights: Weights) -> Iterator[Floats]:
    """For each question, the score of every node. A node that is ruled out has minus infinity."""
    paths = sorted({term.path for term in weights if isinstance(term, PathTerm)})
    path_weights, prior = np.zeros((len(paths), len(FORMS))), prior_of(graph, weights)
    asked = np.arange(questions.size)
    prior_of_subject, prior_of_answer = np.zeros(questions.size), np.zeros(questions.size)  # hiding changes these
    constants, exclusions = [], []
    for term, weight in weights.items():
        if isinstance(term, PathTerm):
            path_weights[paths.index(term.path), FORMS.index(term.form)] = weight
        elif isinstance(term, PriorTerm):
            prior_of_subject += weight * term.at(graph, questions, asked, questions.subjects)
            prior_of_answer += weight * term.at(graph, questions, asked, questions.answers)
        elif isinstance(term, ConstantTerm):
            constants.append((term.value, weight * term.holds(graph, questions)))
        elif isinstance(term, ExclusionTerm):
            exclusions.append((np.isin(np.arange(graph.step_count), term.steps), weight))

    trie = trie_of(paths)
    reach = reach_for(trie, graph.size)
    add = add_scores.for_work(SECONDS_A_PATH * questions.size * len(paths) * (1 + graph.size / 100))
    for at, (subject, answer) in enumerate(zip(questions.subjects.tolist(), questions.answers.tolist(), strict=True)):
        found = prior.copy()
        found[[subject, answer]] = prior_of_subject[at], prior_of_answer[at]
        add(graph.links, trie, questions.step, subject, answer, reach, path_weights, found)
        for value, given in constants:
            found[value] += given[at]
        steps, ends = graph.around(subject)
        for is_excluding, weight in exclusions:
            found[ends[is_excluding[steps]]] += weight
        found[ends[(steps == questions.step) & (ends != answer)]] = -np.inf
        if not questions.allows_self:
            found[subject] = -np.inf
        yield found


def prior_of(graph: Graph, weights: Weights) -> Floats:
    """Each node's score before anything is known of the subject."""
    parts = (weight * term.by_node(graph) for term, weight in weights.items() if isinstance(term, PriorTerm))
    return sum(parts, np.zeros(graph.size))


def log_probability(found: Floats, node: int) -> float:
    highest = found.max()
    return float(found[node] - highest - np.log(np.exp(found - highest, dtype=np.float32).sum()))


def rank_of(found: Floats, answer: int) -> float:
    """The place of the answer, from 1. Equal scores share their mean place."""
    above, level = np.count_nonzero(found > found[answer] + 1e-9), np.count_nonzero(found >= found[answer] - 1e-9)
    return float(above + level + 1) / 2
