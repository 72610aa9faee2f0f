"""Each question as a choice between its answer and a sample of wrong answers, with what each path says of them."""

from __future__ import annotations

import numpy as np

from semdb.caching import cached_property
from semdb.learning import tuning
from semdb.learning.paths.graph import Graph, Path, Questions, opposite
from semdb.learning.paths.kernels import Draws, Sample, reach_for, sample_rows, trie_of
from semdb.values.vectors import Ints

SECONDS_A_PATH = 5e-5  # that Python takes to follow one path for one question, on a small graph


class Choices:
    """A *row* is one possible answer to one question. Each question's first row is its right answer.

    The wrong answers are drawn where the paths lead, since those are the ones that the weights must tell apart.
    Each says how many it stands for, so the sample estimates a choice among all labels.
    """

    def __init__(self, graph: Graph, questions: Questions, paths: list[Path], random: np.random.Generator) -> None:
        self.graph, self.questions, self.paths = graph, questions, paths
        trie, count = trie_of(paths), questions.size
        room = count * (2 + tuning.REACHED_DRAWS + 2 * tuning.BLIND_DRAWS)
        sample = Sample(
            np.zeros(count + 1, np.int64),
            np.zeros(room, np.int64),
            np.zeros(room),
            np.zeros((room, len(paths)), np.float32),
            np.zeros((count, len(paths))),
            np.zeros((count, len(paths))),
        )
        reach = reach_for(trie, graph.size)
        sample_rows.for_work(SECONDS_A_PATH * count * (len(paths) + 1) * (1 + graph.size / 100))(
            graph.links, trie, *questions, reach, self._draws(random), sample
        )
        self.size = int(sample.first_row[-1])
        self.first_rows = sample.first_row[:-1]
        self.question = np.arange(count).repeat(np.diff(sample.first_row))  # by row
        self.node, self.stands_for = sample.node[: self.size], sample.stands_for[: self.size]
        self.ways = np.ascontiguousarray(sample.ways[: self.size].T)  # by path and row
        self.most_ways, self.guessed_right = sample.most_ways.T, sample.guessed_right.T  # by path and question
        self._work = reach.work / count  # by branch
        self._trie = trie

    def work(self, path_number: int) -> float:
        """The links that a path follows, for a question on average."""
        branch, total = self._trie.branch_of[path_number], 0.0
        while branch:
            branch, total = self._trie.parent[branch], total + self._work[branch]
        return total

    @cached_property
    def direct_links(self) -> tuple[Ints, Ints]:
        """The links from a row's subject straight to its node: for each, the row and the link."""
        return self.graph.between(self.questions.subjects[self.question], self.node)

    def _draws(self, random: np.random.Generator) -> Draws:
        """Half of the blind draws go by how often a node is a value of the target, and half are even."""
        graph, count = self.graph, self.questions.size
        values = graph.starts[graph.links_of(opposite(self.questions.step))]
        half = (count, tuning.BLIND_DRAWS // 2)
        blind = np.hstack([random.choice(values, half), random.integers(graph.size, size=half)])
        chance = half[1] * (np.bincount(values, minlength=graph.size) / len(values) + 1 / graph.size)
        room = np.zeros(graph.size), np.zeros(graph.size + 1, np.int64), np.full(graph.size, -1)
        return Draws(tuning.REACHED_DRAWS, random.random(count), blind, chance, *room)
