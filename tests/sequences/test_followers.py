"""The count of what follows a context, in its three forms."""

from collections import Counter
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from semdb import SequenceModel
from semdb.rules import EndsWith
from semdb.sequences.data.followers import directly_follows

TRACES = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=6), min_size=1, max_size=8)


@given(TRACES)
def test_the_index_the_batch_and_the_kernel_count_alike(traces):
    model = SequenceModel()
    model.learn_many(traces)
    variants = model.learned.corpus.variants
    pairs = Counter(pair for trace in traces for pair in pairwise(["", *trace, ""]))
    for token, word in enumerate(variants.words[1:], 1):
        expected = {later: count for (first, later), count in pairs.items() if first == word}

        tokens, counts = directly_follows(variants).after(token)
        assert {variants.words[later]: count for later, count in zip(tokens, counts, strict=True)} == expected

        rules = [part.source for guess in model.explain([word], top=None).answers for part in guess.parts]
        counted = [rule.consequent.counts for rule in rules if rule.conditions == (EndsWith.of([word]),)]
        assert {later: count for counts in counted for later, count in counts.items()} == expected

        expected.pop("", None)
        assert dict(model.recall([word])) == {x: count / sum(expected.values()) for x, count in expected.items()}
