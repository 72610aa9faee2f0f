"""The bulk evidence that fitting and scoring use must agree with single predictions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SequenceModel
from semdb.store.backoff import DEPTH, with_ends
from semdb.store.blend import USUAL, Evidence, Weights, histories
from semdb.store.forecaster import forecaster_of

LINES = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=14), min_size=2, max_size=8)
WEIGHTS = Weights({**USUAL, "votes": 0.5, "vote decay": 0.9, "discount 3": 0.9, "doubt line": 2.0})


def forecaster_for(lines):
    model = SequenceModel()
    model.learn_many(lines)
    return forecaster_of(model.database.engine.context)


def evidence_at(forecaster, nodes):
    parent, token, _ = with_ends(forecaster.trie)
    index = forecaster.index
    evidence = Evidence(index, histories(parent, token, nodes, DEPTH), index.line_nodes[parent[nodes]])
    return evidence, evidence.counts(token[nodes])


@given(LINES)
def test_bulk_probabilities_equal_single_ones(lines):
    forecaster = forecaster_for(lines)
    forecaster.weights, trie = WEIGHTS, forecaster.trie
    parent, token, _ = with_ends(trie)
    evidence, counts = evidence_at(forecaster, np.arange(len(token)))
    for node, chance in enumerate(evidence.probability(WEIGHTS, counts)):
        odds = forecaster.odds([trie.word_ids[word] for word in trie.spell(parent[node])])
        assert odds.sum() == pytest.approx(1)
        assert odds[token[node]] == pytest.approx(chance)


@given(LINES)
def test_leaving_a_token_out_equals_not_learning_it(lines):
    lines = [[*lines[0], "z"], *([*line, "z"] for line in lines[1:])]
    forecaster = forecaster_for(lines)
    evidence, counts = evidence_at(forecaster, np.array([len(lines[0]) - 1]))
    left = counts - evidence.leave_out(counts)

    without = forecaster_for([lines[0][:-1], *lines[1:]])
    numbers = [without.trie.word_ids[word] for word in lines[0]]
    for level, node in enumerate(without.index.runs_ending(numbers[:-1])):
        tokens, expected, _ = without.index.followers(node)
        assert left[level, 0] == expected[tokens == numbers[-1]].sum()
