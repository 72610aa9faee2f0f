"""`Log`, the holder of traces."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from semdb.sequences.data.log import Log
from semdb.sequences.stored.cases import case_texts

TRACES = st.lists(st.lists(st.sampled_from(["a", "b", "ab", "é"]), max_size=5), min_size=1, max_size=8)
EVENTS = st.tuples(st.sampled_from("abc"), st.integers(0, 99), st.dictionaries(st.sampled_from("xy"), st.just("v")))
CASES = st.lists(st.lists(EVENTS, min_size=1, max_size=4), min_size=1, max_size=6)


def named(cases, first=0):
    return Log.of_events([f"case {first + row}" for row in range(len(cases))], cases)


def contents(log):
    """An event's attributes are compared as a set, since their order is that in which the log first had them."""
    events = [[set(event.split(" + ")) for event in text.split(" . ")] for text in case_texts(log)]
    return list(zip(log.names, events, strict=True))


@given(CASES, st.integers(0, 6))
def test_the_parts_of_a_log_join_to_the_whole(cases, cut):
    parts = [named(cases[:cut]), named(cases[cut:], cut)]
    assert contents(Log.joined(parts)) == contents(named(cases))


@given(CASES)
def test_names_times_and_attributes_go_with_the_traces_that_are_taken(cases):
    log, rows = named(cases), np.arange(len(cases))[::-1]
    assert contents(log.take(rows)) == contents(log)[::-1]
    beginnings = log.take(rows, np.ones(len(rows), int))
    assert contents(beginnings) == contents(named([case[:1] for case in cases]))[::-1]


@given(TRACES)
def test_variants_count_equal_traces(traces):
    variants, rows = Log.of(traces).distinct()
    assert [variants.lines[row] for row in rows] == traces
    assert variants.counts.tolist() == [traces.count(variant) for variant in variants.lines]


@given(TRACES)
def test_a_hash_depends_on_the_trace_and_on_nothing_else(traces):
    hashes = Log.of(traces).hashes().tolist()
    assert hashes == [Log.of([trace]).hashes().item() for trace in traces]
    assert len(set(hashes)) == len(set(map(tuple, traces)))


def test_a_hash_is_the_same_in_every_process_and_ignores_times():
    assert Log.of([["order", "pay"]]).hashes().tolist() == [4913075920429360821]
    assert named([[("order", 1, {}), ("pay", 2, {"by": "Bo"})]]).hashes().tolist() == [4913075920429360821]


def test_hashes_of_alike_traces_are_spread_evenly():
    hashes = Log.of([str(n // 200), str(n % 200)] for n in range(40_000)).hashes()
    assert len(np.unique(hashes)) == 40_000
    assert np.abs(np.bincount((hashes >> np.uint64(60)).astype(int)) - 2500).max() < 200
