"""What followed each context: an index derived from the trie of learned lines.

The index is one forest. A node is a context, and its children are the tokens that followed it.

- Under LINES is every learned prefix. A node counts the lines that begin that way.
- Under RUNS is every run of up to DEPTH + 1 tokens. A run counts the different ways in which it was led up
  to: by one token more or, for the longest runs, by a whole prefix. Those are Kneser-Ney's counts: a token is
  likely after a short context if it followed it in many different longer ones.

Each run also keeps its plain count: the number of times that it occurred.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.store.trie import Trie

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Followers = tuple[Ints, Floats, float]  # tokens in order, their counts, the sum of the counts

DEPTH = 8  # the longest context, apart from the whole line so far
_GLANCE = 3  # so many tokens are tried first: in text, a longer run has seldom been seen
END = -1  # the token after a line's last; as an index it is the last place of an array
UNKNOWN = -2  # a token that was never learned, or a place before the start of a line
SMOOTHING, PLAIN = range(2)  # the two kinds of count
MISSING, LINES, RUNS = range(3)  # MISSING has no children, and stands for any unseen context


def with_ends(trie: Trie) -> tuple[Ints, Ints, Floats]:
    """A trie's parents, tokens and counts, with an END under each node where lines end.

    Counts that were edited by hand are rounded up, and a count of 0 cuts off all that follows its node.
    """
    ending = np.ceil(trie.endings() - 1e-9)
    last = np.flatnonzero(ending)
    parent: Ints = np.concatenate([trie.parent, last], dtype=np.intp)
    count = np.append(np.ceil(trie.count), ending[last])
    while (orphans := (count > 0) & (np.append(count, 1)[parent] == 0)).any():
        count[orphans] = 0
    return parent, np.append(trie.token, np.full(len(last), END, np.int32)), count


def _distinct(family: Ints, token: Ints) -> tuple[Ints, Ints]:
    """Sort (family, token) pairs. Return one place that holds each distinct pair, and each place's rank."""
    keys = (family + 1).astype(np.int64) * (int(token.max(initial=0)) + 2) + (token + 1)
    shift = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + shift < 64:  # sorting numbers is thrice as fast as argsort
        keys = np.sort(keys << shift | np.arange(len(keys)))
        order = keys & ((1 << shift) - 1)
        keys >>= shift
    else:
        order = keys.argsort()
        keys = keys[order]
    new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=new[1:])
    rank = np.empty(len(keys), np.int32)
    rank[order] = np.cumsum(new, dtype=np.int32) - 1
    return order[new], rank


class BackoffIndex:
    """Arrays hold the forest as it was built, and `add` keeps its changes beside them, in dicts."""

    def __init__(self, trie: Trie) -> None:
        parent, token, count = with_ends(trie)
        live = np.flatnonzero(count > 0)
        renumbered = np.full(len(count) + 1, -1, np.intp)
        renumbered[live] = np.arange(len(live))
        parent, token, count = renumbered[parent[live]], token[live], count[live]

        room = RUNS + 1 + (DEPTH + 2) * len(live)  # what goes unused is never given memory
        self.token, self.first, self.size, self.shorter = (np.zeros(room, np.int32) for _ in range(4))
        self.count, self.total = np.zeros((2, room), np.float32), np.zeros((2, room), np.float32)
        self.nodes = RUNS + 1
        lines = self._add_lines(parent, token, count)
        self._add_runs(parent, token, count)
        self.line_nodes = np.append(lines, LINES)[renumbered]  # by trie node; the last is for parent -1

        # Python reads one number from a memoryview several times faster than from an array.
        self._token, self._first, self._size = self.token.data, self.first.data, self.size.data
        self._counts, self._totals = list(self.count), [totals.data for totals in self.total]
        self._shorter = self.shorter.data
        self._built = self.nodes
        self.edited: dict[tuple[int, int], Followers] = {}
        self._new_children: dict[tuple[int, int], int] = {}
        self._new_shorter: dict[int, int] = {}

    def _add_nodes(self, family: Ints, token: Ints) -> tuple[slice, Ints, Ints]:
        """Make a node for each distinct pair. Return the nodes, a place for each, and each place's node."""
        places, rank = _distinct(family, token)
        new = slice(self.nodes, self.nodes + len(places))
        self.token[new] = token[places]
        self.nodes = new.stop
        return new, places, rank + new.start

    def _adopt(self, children: slice, parents: Ints) -> None:
        """Hang a row of counted nodes, in which siblings are together, under their parents."""
        starts = np.flatnonzero(np.diff(parents, prepend=-1))
        self.first[adopting := parents[starts].astype(np.intp)] = starts + children.start
        self.size[adopting] = np.diff(starts, append=len(parents))
        for counts, totals in zip(self.count, self.total, strict=True):
            np.add.at(totals, parents, counts[children])

    def _add_lines(self, parent: Ints, token: Ints, count: Floats) -> Ints:
        while True:
            new, places, lines = self._add_nodes(parent, token)
            merged = np.append(places[lines - new.start], -1)[parent]
            if np.array_equal(merged, parent):
                break
            parent, self.nodes = merged, new.start  # an edit made two nodes spell one prefix
        self.count[SMOOTHING, new] = np.bincount(lines - new.start, count)
        self._adopt(new, np.append(lines, LINES)[parent[places]])
        return lines

    def _add_runs(self, parent: Ints, token: Ints, count: Floats) -> None:
        longest = np.full(len(token), RUNS, np.int32)  # so far, of the runs that end at each trie node
        reached = np.arange(len(token))  # the trie nodes that are deep enough for a run of this length
        layers = []
        for _ in range(DEPTH + 1):
            family = longest[parent[reached]]
            new, places, runs = self._add_nodes(family, token[reached])
            self.shorter[new] = links = longest[reached[places]]
            np.add.at(self.count[SMOOTHING], links, np.float32(1))
            self.count[PLAIN, new] = np.bincount(runs - new.start, count[reached])
            layers.append((new, family[places]))
            longest[reached] = runs
            was_reached = np.zeros(len(token) + 1, bool)
            was_reached[reached] = True
            reached = np.flatnonzero(was_reached[parent])
        np.add.at(self.count[SMOOTHING], longest, np.float32(1))
        for new, parents in layers:
            self._adopt(new, parents)

    def child(self, node: int, token: int) -> int:
        if node < self._built:
            first = self._first[node]
            stop = first + self._size[node]
            found = bisect_left(self._token, token, first, stop)
            if found < stop and self._token[found] == token:
                return found
        return self._new_children.get((node, token), MISSING)

    def children(self, nodes: Ints, tokens: Ints) -> Ints:
        """`child` for whole arrays, in an index with no edits."""
        nodes, tokens = np.broadcast_arrays(nodes, tokens)
        asked = (self.size[nodes] > 0) & (tokens != UNKNOWN)
        wanted, low, size = tokens[asked], self.first[nodes[asked]], self.size[nodes[asked]]
        searching = np.flatnonzero(size > 1)
        while len(searching):
            start, width = low[searching], size[searching]
            half = width >> 1
            low[searching] = start + half * (self.token[start + half] <= wanted[searching])
            size[searching] = width = width - half
            searching = searching[width > 1]
        found = np.full(nodes.shape, MISSING)
        found[asked] = np.where(self.token[low] == wanted, low, MISSING)
        return found

    def followers(self, node: int, kind: int = SMOOTHING) -> Followers:
        if self.edited and (node, kind) in self.edited:
            return self.edited[node, kind]
        first = self._first[node]
        stop = first + self._size[node]
        return self.token[first:stop], self._counts[kind][first:stop], self._totals[kind][node]

    def line_node(self, tokens: Iterable[int]) -> int:
        """The node of the lines that begin with these tokens."""
        node, child = LINES, self.child
        for token in tokens:
            if (node := child(node, token)) == MISSING:
                break
        return node

    def line_path(self, tokens: Iterable[int]) -> list[int]:
        """`line_node` for each prefix of a line, from the empty one to the whole."""
        return list(accumulate(tokens, lambda node, token: node and self.child(node, token), initial=LINES))

    def runs_ending(self, tokens: Sequence[int]) -> list[int]:
        """The nodes of the last token, the last two, and so on, for as long as they were learned."""
        runs = self._runs_ending(tokens[-_GLANCE:])
        return self._runs_ending(tokens[-DEPTH:]) if len(runs) == _GLANCE < len(tokens) else runs

    def _runs_ending(self, tokens: Sequence[int]) -> list[int]:
        child, new_shorter, shorter = self.child, self._new_shorter, self._shorter
        node = RUNS
        for token in tokens:
            while (longer := child(node, token)) == MISSING and node != RUNS:
                node = new_shorter.get(node) or shorter[node]
            node = longer or RUNS
        runs = []
        while node != RUNS:
            runs.append(node)
            node = new_shorter.get(node) or shorter[node]
        return runs[::-1]

    def add(self, tokens: Sequence[int], times: float) -> None:
        """Follow the learning of a line, or its forgetting if `times` is negative."""
        line, runs = LINES, [RUNS]
        for token in [*tokens, END]:
            change = self._count(line, SMOOTHING, token, times)
            for run in reversed(runs):
                change = change and self._count(run, SMOOTHING, token, change)
                self._count(run, PLAIN, token, times)
            line = self._grow(line, token)
            longer = [RUNS]
            for run in runs[:DEPTH]:
                longer.append(self._grow(run, token, longer[-1]))
            runs = longer

    def _grow(self, node: int, token: int, shorter: int = MISSING) -> int:
        if (child := self.child(node, token)) == MISSING:
            child = self._new_children[node, token] = self.nodes
            self._new_shorter[child] = shorter
            self.edited[child, SMOOTHING] = self.edited[child, PLAIN] = self.followers(MISSING)
            self.nodes += 1
        return child

    def _count(self, node: int, kind: int, token: int, change: float) -> int:
        """Change a follower's count. Return 1 if it is new, -1 if it is gone, and otherwise 0."""
        tokens, counts, _ = self.followers(node, kind)
        place = int(tokens.searchsorted(np.int32(token)))
        known = int(place < len(tokens) and tokens[place] == token)
        new = change + (float(counts[place]) if known else 0.0)
        kept = int(new > 0)
        tokens = np.concatenate([tokens[:place], np.full(kept, token, np.int32), tokens[place + known :]])
        counts = np.concatenate([counts[:place], np.full(kept, new, np.float32), counts[place + known :]])
        self.edited[node, kind] = tokens, counts, float(counts.sum())
        return kept - known
