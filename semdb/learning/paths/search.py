"""Finds the paths worth weighing: those on which a random walk from a subject often reaches its hidden value."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from semdb.learning import tuning
from semdb.learning.paths.graph import Graph, Path, Questions, ranges
from semdb.values.vectors import Floats, Ints


class _Walks(NamedTuple):
    """Walks of one length, from the subjects of some questions."""

    question: Ints
    node: Ints  # where it has come to
    steps: Ints  # a row for each walk
    chance: Floats  # that a random walk by these steps goes this way, scaled up for the walks that were not sampled

    def taken(self, rows: Ints) -> _Walks:
        return _Walks(*(column[rows] for column in self))  # type: ignore[arg-type]


def promising_paths(graph: Graph, questions: Questions, random: np.random.Generator) -> list[Path]:
    """Paths of up to three links; and longer ones, while many questions have no path at all."""
    count = questions.size
    walks = _Walks(np.arange(count), questions.subjects, np.empty((count, 0), np.int64), np.ones(count))
    arrivals = [_arrivals(graph, questions, walks)]
    is_reached = np.isin(np.arange(count), arrivals[0].question)
    while len(arrivals) < tuning.USUAL_LINKS or (
        len(arrivals) < tuning.MOST_LINKS and is_reached.mean() < tuning.WELL_CONNECTED
    ):
        walks = _longer(graph, questions, walks, random)
        arrivals.append(_arrivals(graph, questions, walks))
        is_reached[arrivals[-1].question] = True
    return _varied(graph, arrivals, count)


def _longer(graph: Graph, questions: Questions, walks: _Walks, random: np.random.Generator) -> _Walks:
    """A sample of the walks that are one link longer. A likelier walk is likelier to be in it."""
    links = graph.links
    rows, bundles = ranges(links.first_bundle[walks.node], links.first_bundle[walks.node + 1])
    question, chance = walks.question[rows], walks.chance[rows]
    deserved = tuning.WALKS_A_QUESTION * chance / np.bincount(question, chance)[question]
    counts = np.minimum((deserved + random.random(len(rows))).astype(np.int64), graph.bundle_sizes[bundles])
    chance = chance / np.where(deserved < 1, deserved, np.maximum(counts, 1))

    chosen, turn = ranges(np.zeros_like(counts), counts)
    bundles, offsets = bundles[chosen], random.random(len(counts))[chosen]
    evenly = ((turn + offsets) / counts[chosen] * graph.bundle_sizes[bundles]).astype(np.int64)
    followed = links.first_link[bundles] + evenly
    steps = np.column_stack([walks.steps[rows[chosen]], links.bundle_step[bundles]])
    longer = _Walks(question[chosen], graph.ends[followed], steps, chance[chosen])
    return longer.taken(~questions.hide(graph, longer.question, followed))


def _arrivals(graph: Graph, questions: Questions, walks: _Walks) -> _Walks:
    """Every way in which one more link takes a walk to its question's answer."""
    rows, links = graph.between(walks.node, questions.answers[walks.question])
    steps = np.column_stack([walks.steps[rows], graph.steps[links]])
    arrived = _Walks(walks.question[rows], graph.ends[links], steps, walks.chance[rows] / graph.bundle_size_at(links))
    return arrived.taken(~questions.hide(graph, arrived.question, links))


def _varied(graph: Graph, arrivals: list[_Walks], question_count: int) -> list[Path]:
    """Choose paths one by one. Each adds most to the chances of the answers that the earlier ones serve badly."""
    paths: list[Path] = []
    keys, chances = [], []
    for walks in arrivals:
        numbers = np.zeros(len(walks.steps), np.int64)
        for steps in walks.steps.T:
            numbers = numbers * graph.step_count + steps
        _, examples, numbers = np.unique(numbers, return_index=True, return_inverse=True)
        pairs, pair_of = np.unique((len(paths) + numbers) * question_count + walks.question, return_inverse=True)
        keys.append(pairs)
        chances.append(np.minimum(np.bincount(pair_of, walks.chance), 1) * tuning.A_LINK_MORE ** walks.steps.shape[1])
        paths += map(tuple, walks.steps[examples].tolist())
    (path, question), chance = np.divmod(np.concatenate(keys), question_count), np.concatenate(chances)

    served = np.full(question_count, 1 / graph.size)  # at first, by a blind guess
    alone = np.bincount(path, np.log1p(chance / served[question]), len(paths))
    alone[np.bincount(path, minlength=len(paths)) < tuning.LEAST_SUPPORT] = 0
    shortlist = np.argsort(-alone, kind="stable")[: tuning.SHORTLIST * tuning.PATHS_WEIGHED]
    is_listed = np.isin(path, shortlist) & (alone[path] > 0)
    shortlist, path = np.unique(path[is_listed], return_inverse=True)
    question, chance = question[is_listed], chance[is_listed]

    chosen: list[int] = []
    for _ in range(min(tuning.PATHS_WEIGHED, len(shortlist))):
        gains = np.bincount(path, np.log1p(chance / served[question]))
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        its = slice(*path.searchsorted([best, best + 1]))
        served[question[its]] += chance[its]
    return sorted(paths[at] for at in shortlist[chosen])
