"""The loops that follow paths through a graph, with one fact hidden."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from semdb.jit import LazyKernel, helper
from semdb.learning.paths.graph import Links, Path
from semdb.values.vectors import Floats, Ints

OPEN, RULED_OUT, ANSWER = 0, 1, 2  # what a node is to a question. One that is ruled out is a value already


class Trie(NamedTuple):
    """Paths as a tree, so that a beginning that they share is followed once. Branch 0 is the empty path."""

    parent: Ints
    step: Ints
    branch_of: Ints  # by path


def trie_of(paths: list[Path]) -> Trie:
    branches: dict[Path, int] = {(): 0}
    for path in paths:
        for length in range(1, len(path) + 1):
            branches.setdefault(path[:length], len(branches))
    parents = [branches[path[:-1]] for path in branches]
    steps = [path[-1] if path else 0 for path in branches]
    return Trie(np.array(parents), np.array(steps), np.array([branches[path] for path in paths], np.int64))


class Reach(NamedTuple):
    """Where the branches of a trie lead from one subject, and the room to work that out."""

    first: Ints  # by branch, its first place in `nodes` and `ways`, with one more entry for the end
    nodes: Ints
    ways: Floats  # in how many ways the branch leads to that node, each counted with its weight
    work: Ints  # by branch, the links that it has followed for all subjects so far
    sums: Floats  # by node; all 0 between uses
    roles: Ints  # by node; all OPEN between uses


def reach_for(trie: Trie, node_count: int) -> Reach:
    branches = len(trie.parent)
    room = branches * node_count + 1  # only the part that is used takes memory
    return Reach(
        np.zeros(branches + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room),
        np.zeros(branches, np.int64),
        np.zeros(node_count),
        np.zeros(node_count, np.int8),
    )


@helper
def _bundle(links: Links, node: int, step: int) -> tuple[Any, Any]:
    """The range of the links that leave a node by a step."""
    low, high = links.first_bundle[node], links.first_bundle[node + 1]
    while low < high:
        middle = (low + high) // 2
        if links.bundle_step[middle] == step:
            return links.first_link[middle], links.first_link[middle + 1]
        if links.bundle_step[middle] < step:
            low = middle + 1
        else:
            high = middle
    return 0, 0


@helper
def _follow(links: Links, trie: Trie, target: int, subject: int, answer: int, reach: Reach) -> None:
    """Fill `reach`, as if the fact that leads from `subject` by the step `target` to `answer` were not there."""
    nodes, ways, sums, ends, weights = reach.nodes, reach.ways, reach.sums, links.ends, links.weights
    nodes[0], ways[0], reach.first[1], used = subject, 1.0, 1, 1
    for branch in range(1, len(trie.parent)):
        parent, step = trie.parent[branch], trie.step[branch]
        for place in range(reach.first[parent], reach.first[parent + 1]):
            node, so_far, hidden = nodes[place], ways[place], -1
            if step == target and node == subject:
                hidden = answer
            elif step == target ^ 1 and node == answer:
                hidden = subject
            first, after = _bundle(links, node, step)
            reach.work[branch] += after - first + 1
            for link in range(first, after):
                end = ends[link]
                if end != hidden:
                    nodes[used] = end  # it stays only if it is new; a branch here would be hard to predict
                    used += sums[end] == 0
                    sums[end] += so_far * weights[link]
        for place in range(reach.first[branch], used):
            ways[place], sums[nodes[place]] = sums[nodes[place]], 0.0
        reach.first[branch + 1] = used


@helper
def _mark_values(links: Links, target: int, subject: int, allows_self: bool, roles: Ints, role: int) -> None:
    first, after = _bundle(links, subject, target)
    for link in range(first, after):
        roles[links.ends[link]] = role
    if not allows_self:
        roles[subject] = role


class Sample(NamedTuple):
    """For each question, its answer and then a sample of the wrong answers, as rows."""

    first_row: Ints  # by question, with one more entry for the end
    node: Ints  # by row
    stands_for: Floats  # by row: how many wrong answers
    ways: Any  # by row and path
    most_ways: Floats  # by question and path: to any node
    guessed_right: Floats  # by question and path: 1 if it has most ways to the answer, or a share of a tie; else 0 or,
    # if it leads to nothing new, -1


class Draws(NamedTuple):
    """The random numbers for a sample, and the room to draw it."""

    reached: int  # about so many wrong answers are drawn from the nodes that a path reaches
    offsets: Floats  # by question, between 0 and 1
    blind: Ints  # by question, some nodes that are drawn with no regard to the paths
    blind_chance: Floats  # by node, how often it is expected among those
    appeal: Floats  # by node; all 0 between uses
    appealing: Ints  # room for a list of nodes
    row_of: Ints  # by node; all -1 between uses


def _sample(
    links: Links,
    trie: Trie,
    target: int,
    subjects: Ints,
    answers: Ints,
    allows_self: bool,
    reach: Reach,
    draws: Draws,
    sample: Sample,
) -> None:
    for question in range(len(subjects)):
        subject, answer = subjects[question], answers[question]
        _follow(links, trie, target, subject, answer, reach)
        _mark_values(links, target, subject, allows_self, reach.roles, RULED_OUT)
        reach.roles[answer] = ANSWER
        appealing = _survey(trie, reach, question, draws, sample)
        _draw_rows(reach, question, answer, appealing, draws, sample)
        _mark_values(links, target, subject, allows_self, reach.roles, OPEN)

        rows = range(sample.first_row[question], sample.first_row[question + 1])
        for path in range(len(trie.branch_of)):
            branch = trie.branch_of[path]
            for place in range(reach.first[branch], reach.first[branch + 1]):
                row = draws.row_of[reach.nodes[place]]
                if row >= 0:
                    sample.ways[row, path] = reach.ways[place]
        for row in rows:
            draws.row_of[sample.node[row]] = -1


@helper
def _survey(trie: Trie, reach: Reach, question: int, draws: Draws, sample: Sample) -> int:
    """Note how each path does, and share an appeal of 1 for each among its wrong answers. Tell how many have any."""
    nodes, ways, roles, appeal, count = reach.nodes, reach.ways, reach.roles, draws.appeal, 0
    for path in range(len(trie.branch_of)):
        first, after = reach.first[trie.branch_of[path]], reach.first[trie.branch_of[path] + 1]
        most, to_answer, best_wrong, ties, total = 0.0, 0.0, 0.0, 0, 0.0
        for place in range(first, after):
            found, role = ways[place], roles[nodes[place]]
            most = max(most, found)
            if role == OPEN:
                total += found * found
                if found >= best_wrong:
                    best_wrong, ties = found, (ties + 1 if found == best_wrong else 1)
            elif role == ANSWER:
                to_answer = found
        sample.most_ways[question, path] = most
        if to_answer == best_wrong:
            sample.guessed_right[question, path] = 1 / (ties + 1) if to_answer else -1.0
        else:
            sample.guessed_right[question, path] = 1.0 if to_answer > best_wrong else 0.0
        scale = 1 / total if total else 0.0
        for place in range(first, after):
            node = nodes[place]
            if roles[node] == OPEN:
                draws.appealing[count] = node
                count += appeal[node] == 0
                appeal[node] += ways[place] * ways[place] * scale
    return count


@helper
def _draw_rows(reach: Reach, question: int, answer: int, appealing: int, draws: Draws, sample: Sample) -> None:
    """A node that a path reaches is drawn by its appeal, and any other only if it is among the blind draws."""
    row = sample.first_row[question]
    sample.node[row], sample.stands_for[row], draws.row_of[answer] = answer, 1.0, row
    row += 1
    for at in range(draws.blind.shape[1]):
        node = draws.blind[question, at]
        if reach.roles[node] == OPEN and draws.appeal[node] == 0:
            if draws.row_of[node] < 0:
                sample.node[row], draws.row_of[node] = node, row
                row += 1
            sample.stands_for[draws.row_of[node]] += 1 / draws.blind_chance[node]
    total, due = 0.0, draws.offsets[question]
    for at in range(appealing):
        total += draws.appeal[draws.appealing[at]]
    for at in range(appealing):
        node = draws.appealing[at]
        chance = min(draws.reached * draws.appeal[node] / total + draws.blind_chance[node], 1.0)
        draws.appeal[node] = 0.0
        due += chance
        if due >= 1:
            sample.node[row], sample.stands_for[row], draws.row_of[node] = node, 1 / chance, row
            row, due = row + 1, due - 1
    sample.first_row[question + 1] = row


def _add_scores(
    links: Links, trie: Trie, target: int, subject: int, answer: int, reach: Reach, weights: Floats, scores: Floats
) -> None:
    """`weights` has a row for each path, with a weight for each of `terms.FORMS`."""
    _follow(links, trie, target, subject, answer, reach)
    for path in range(len(trie.branch_of)):
        first, after, most = reach.first[trie.branch_of[path]], reach.first[trie.branch_of[path] + 1], 0.0
        for place in range(first, after):
            most = max(most, reach.ways[place])
        for place in range(first, after):
            ways = reach.ways[place]
            score = weights[path, 1] * ways / most + weights[path, 2]
            scores[reach.nodes[place]] += score + (weights[path, 0] * math.log1p(ways) if weights[path, 0] else 0.0)


sample_rows, add_scores = LazyKernel(_sample), LazyKernel(_add_scores)
