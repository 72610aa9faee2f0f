"""The facts as a graph, in arrays that can be walked in both directions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from semdb.store.adjacency import Pairs
from semdb.store.arrays import run_starts, starts_of
from semdb.values.vectors import Floats, Ints, Vocabulary

Step = int  # twice an operator's number, and one more if it is followed backwards
Path = tuple[Step, ...]


def opposite(step: Step) -> Step:
    return step ^ 1


class Links(NamedTuple):
    """Every fact, once forwards and once backwards. A *bundle* is the links that leave one node by one step."""

    first_bundle: Ints  # by node, with one more entry for the end
    bundle_step: Ints
    first_link: Ints  # by bundle, with one more entry for the end
    ends: Ints  # by link
    weights: Floats


class Graph:
    """Its nodes are the labels of some operators' facts, numbered in alphabetical order."""

    def __init__(self, facts: Mapping[str, Pairs], vocabulary: Vocabulary) -> None:
        self.ops = sorted(facts)
        self.step_count = 2 * len(self.ops)
        both_ways = [pairs for op in self.ops for pairs in (facts[op], facts[op].swapped())]
        ids, starts = np.unique(np.concatenate([pairs.subjects for pairs in both_ways]), return_inverse=True)
        labels = vocabulary.labels(ids)
        alphabetical = sorted(range(len(ids)), key=labels.__getitem__)  # so that the order of the facts plays no part
        node_of = np.argsort(alphabetical)
        self.labels = [labels[at] for at in alphabetical]
        self.size = len(ids)

        starts = node_of[starts]
        ends = node_of[ids.searchsorted(np.concatenate([pairs.targets for pairs in both_ways]))]
        steps = np.arange(self.step_count).repeat([pairs.size for pairs in both_ways])
        weights = np.concatenate([pairs.all_weights() for pairs in both_ways])
        order = np.lexsort((ends, steps, starts))
        self.starts, self.steps, self.ends = starts[order], steps[order], ends[order]  # by link

        firsts = run_starts(self.starts * self.step_count + self.steps)
        first_bundle = self.starts[firsts].searchsorted(np.arange(self.size + 1))
        self.links = Links(first_bundle, self.steps[firsts], np.append(firsts, len(order)), self.ends, weights[order])
        self.bundle_sizes = np.diff(self.links.first_link)

        self._by_ends = np.argsort(self.starts * self.size + self.ends, kind="stable")
        self._end_keys = (self.starts * self.size + self.ends)[self._by_ends]
        self._may_be_linked = np.zeros(16 * len(order) + 1, bool)  # by a hash of two ends, to spare most searches
        self._may_be_linked[self._end_keys % len(self._may_be_linked)] = True
        self._by_step = np.split(np.argsort(self.steps, kind="stable"), np.bincount(self.steps).cumsum()[:-1])
        self._degrees: dict[Step, Floats] = {}

    def step(self, op: str, is_backward: bool) -> Step:
        return 2 * self.ops.index(op) + is_backward

    def links_of(self, step: Step) -> Ints:
        return self._by_step[step]

    def degrees(self, step: Step) -> Floats:
        """For each node, the total weight of the links that leave it by a step."""
        if step not in self._degrees:
            links = self.links_of(step)
            self._degrees[step] = np.bincount(self.starts[links], self.links.weights[links], self.size).astype(float)
        return self._degrees[step]

    def leaving(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The links that leave these nodes: for each, the position of its node, and the link."""
        first_link, first_bundle = self.links.first_link, self.links.first_bundle
        return ranges(first_link[first_bundle[nodes]], first_link[first_bundle[nodes + 1]])

    def around(self, node: int) -> tuple[Ints, Ints]:
        """The steps and the ends of the links that leave one node."""
        first, after = self.links.first_link[self.links.first_bundle[node : node + 2]]
        return self.steps[first:after], self.ends[first:after]

    def neighbours(self, node: int, step: Step) -> Ints:
        steps, ends = self.around(node)
        found: Ints = ends[steps == step]
        return found

    def between(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The links from each start to the end beside it: for each, the position of its pair, and the link."""
        keys = starts * self.size + ends
        maybe = np.flatnonzero(self._may_be_linked[keys % len(self._may_be_linked)])
        firsts, afters = self._end_keys.searchsorted(keys[maybe]), self._end_keys.searchsorted(keys[maybe], "right")
        positions, places = ranges(firsts, afters)
        return maybe[positions], self._by_ends[places]

    def bundle_size_at(self, links: Ints) -> Ints:
        sizes: Ints = self.bundle_sizes[self.links.first_link.searchsorted(links, "right") - 1]
        return sizes


def ranges(firsts: Ints, afters: Ints) -> tuple[Ints, Ints]:
    """The numbers of several ranges, end to end: for each, the position of its range, and the number."""
    lengths = afters - firsts
    positions = np.arange(len(lengths)).repeat(lengths)
    return positions, np.arange(len(positions)) + (firsts - starts_of(lengths))[positions]


class Questions(NamedTuple):
    """Facts of the target, each of which is hidden in turn and asked for. An answer of -1 hides nothing."""

    step: Step
    subjects: Ints
    answers: Ints
    allows_self: bool  # a subject may be its own value

    @property
    def size(self) -> int:
        return len(self.subjects)

    def taken(self, rows: Ints | slice) -> Questions:
        return self._replace(subjects=self.subjects[rows], answers=self.answers[rows])

    def hide(self, graph: Graph, asked: Ints, links: Ints) -> Ints:
        """Is each of these links the fact that is hidden in the question beside it?"""
        subjects, answers = self.subjects[asked], self.answers[asked]
        starts, steps, ends = graph.starts[links], graph.steps[links], graph.ends[links]
        forwards = (steps == self.step) & (starts == subjects) & (ends == answers)
        is_hidden: Ints = forwards | ((steps == opposite(self.step)) & (starts == answers) & (ends == subjects))
        return is_hidden
