"""Why a prediction was made: the contexts that matched, their counts, and learned lines that show them."""

from dataclasses import dataclass

import numpy as np

from semdb.sequences.predictor import Predictor, texts_of
from semdb.sequences.tokens import Tokens
from semdb.store.backoff import DEPTH, END, Ints
from semdb.store.forecaster import check_count, likeliest
from semdb.store.trie import Trie


@dataclass(frozen=True)
class Match:
    """The end of a prefix, as it was `seen` so many times: at the start of a line, if `whole_line`."""

    tokens: list[str]
    whole_line: bool
    seen: int


@dataclass(frozen=True)
class Guess:
    """A likely next token, and the longest context that it ever `followed`, so many times."""

    token: str
    probability: float
    context: Match
    followed: int


@dataclass(frozen=True)
class Example:
    """A learned line, in which the context ends just before `line[place]`."""

    line: list[str]
    place: int


@dataclass(frozen=True)
class Explanation:
    """`context` is the longest that matched, and `ends` the probability that nothing comes next."""

    guesses: list[Guess]
    ends: float
    context: Match
    examples: list[Example]
    unknown: list[str]


def explain(predictor: Predictor, tokens: Tokens, top: int | None, examples: int) -> Explanation:
    check_count("examples", examples, least=0)
    numbers = predictor.number(prefix := predictor.read_as(texts_of(tokens)))
    forecaster, trie = predictor.forecaster, predictor.forecaster.trie

    matches = _matches(trie, numbers)
    contexts = [
        Match(prefix[len(prefix) - length :], whole_line, _seen(trie, nodes)) for length, whole_line, nodes in matches
    ]
    # For each node, the longest of the contexts that ends just before it.
    longest = np.zeros(len(trie) + 1, np.int8)
    for rank, (_, _, nodes) in enumerate(matches[1:], 1):
        longest[nodes] = rank
    after = np.where(trie.count > 0, longest[trie.parent], -1)

    guesses, shown = [], []
    for number, probability in likeliest(forecaster.ahead(numbers, 1), top):
        nodes = np.flatnonzero(trie.token == number)
        rank = int(after[nodes].max())
        nodes = nodes[after[nodes] == rank]
        guesses.append(Guess(predictor.tokens[number], probability, contexts[rank], _seen(trie, nodes)))
        if rank == len(matches) - 1:
            shown.append(_commonest(trie, nodes, examples))

    # One example for each guess comes before a second for any.
    turns = [
        (int(nodes[turn]), 1) for turn in range(max(map(len, shown), default=0)) for nodes in shown if turn < len(nodes)
    ]
    turns = turns or [(int(node), 0) for node in _commonest(trie, matches[-1][2], examples)]
    found: list[Example] = []
    for node, past in turns if len(matches) > 1 and guesses else []:
        if len(found) == examples:
            break
        start = [trie.word_ids[word] for word in trie.spell(node)]
        spelled = [predictor.tokens[number] for number in start]
        if all(other.line[: len(start)] != spelled for other in found):  # one line may hold the context many times
            found.append(Example(spelled + _commonest_way_on(predictor, start), len(start) - past))
    unknown = [token for token, number in zip(prefix, numbers, strict=True) if not predictor.knows(number)]
    return Explanation(guesses, predictor.ends(prefix), contexts[-1], found, list(dict.fromkeys(unknown)))


def _matches(trie: Trie, prefix: list[int]) -> list[tuple[int, bool, Ints]]:
    """Each context that the forecaster uses, shortest first: its length, if it begins a line, and where it ends."""
    ends = np.flatnonzero(trie.count > 0)
    matches: list[tuple[int, bool, Ints]] = [(0, False, ends)]
    if not prefix:
        return [*matches, (0, True, np.array([-1]))]
    reached = ends  # for each of `ends`, the node before the part that has matched
    for length, token in enumerate(reversed(prefix), 1):
        same = (reached >= 0) & (trie.token[reached] == token)
        ends, reached = ends[same], trie.parent[reached[same]]
        if not len(ends):
            return matches
        if length <= DEPTH:
            matches.append((length, False, ends))
    return [*matches, (len(prefix), True, ends[reached < 0])] if (reached < 0).any() else matches


def _seen(trie: Trie, nodes: Ints) -> int:
    at_start = len(nodes) == 1 and nodes[0] < 0
    return round(float(trie.count[trie.parent < 0 if at_start else nodes].sum()))


def _commonest(trie: Trie, nodes: Ints, most: int) -> Ints:
    return nodes[np.argsort(-trie.count[nodes], kind="stable")[:most]]


def _commonest_way_on(predictor: Predictor, start: list[int]) -> list[str]:
    index = predictor.forecaster.index
    rest, here = [], index.line_node(start)
    while len((row := index.followers(here))[0]) and (token := int(row[0][row[1].argmax()])) != END:
        rest.append(predictor.tokens[token])
        here = index.child(here, token)
    return rest
