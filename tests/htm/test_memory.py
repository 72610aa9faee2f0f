import copy
import math
import random
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.htm import SDR, NumberPredictor, SymbolPredictor, TemporalMemory


def code(word):
    return SDR.random(2048, 40, zlib.crc32(word.encode()))


def play(memory, text, learn=True):
    memory.reset()
    return [memory.compute(code(word), learn) for word in text.split()]


def trained(*texts, passes=20, **options):
    memory = TemporalMemory(**options)
    for text in texts * passes:
        play(memory, text)
    return memory


def expected(memory, text, words):
    play(memory, text, learn=False)
    return [word for word in words.split() if memory.predictive_columns.overlap(code(word)) > 30]


def test_a_tune_is_learned_branches_and_forgets():
    memory = trained("C D E F")
    assert play(memory, "C D E F") == [1, 0, 0, 0]
    assert play(memory, "C D E G")[-1] == memory.anomaly > 0.9
    assert len(memory.active_cells) > 30 * len(memory.bursting_columns)
    for _ in range(5):
        play(memory, "C D E G")
    assert expected(memory, "C D E", "F G") == ["F", "G"]
    for _ in range(60):
        play(memory, "C D E G")
    assert expected(memory, "C D E", "F G") == ["G"]


def test_contexts_are_kept_apart():
    memory = trained("boys eat many cakes", "girls eat many pies", passes=40)
    assert expected(memory, "boys eat many", "cakes pies") == ["cakes"]
    assert expected(memory, "girls eat many", "cakes pies") == ["pies"]
    assert expected(memory, "eat many", "cakes pies") == ["cakes", "pies"]


def test_a_repeated_note_is_counted():
    memory = trained("A C C G", passes=60)
    assert expected(memory, "A C", "C G") == ["C"]
    assert expected(memory, "A C C", "C G") == ["G"]


def test_one_cell_a_column_is_first_order():
    memory = trained("boys eat many cakes", "girls eat many pies", cells_per_column=1)
    assert expected(memory, "boys eat many", "cakes pies") == ["cakes", "pies"]


def test_predictions_and_their_segments_can_be_read_straight_after_a_step():
    memory = trained("C D")
    play(memory, "C")
    predictive = memory.predictive_cells
    assert memory.predictive_columns == code("D")
    for cell in predictive:
        (segment,) = memory.predicting_segments(cell)
        assert segment in memory.segments(cell)
        assert segment.connected.overlap(memory.active_cells) >= memory.activation_threshold
    memory.compute(code("D"))
    assert memory.predicted_cells == memory.active_cells == memory.winner_cells == predictive


def test_a_full_memory_gives_up_noise_before_what_it_has_used():
    memory = trained("C D E F", max_segments=1000)
    for seed in range(3000):
        memory.compute(SDR.random(2048, 40, seed))
    assert memory.segment_count == 1000
    assert play(memory, "C D E F") == [1, 0, 0, 0]
    assert [play(memory, "X Y Z") for _ in range(6)][-1] == [1, 0, 0]


@pytest.mark.parametrize("branches", [2, 4, 6])
def test_equally_likely_endings_stay_predicted_in_a_memory_that_noise_keeps_full(branches):
    endings, chance = [f"end{number}" for number in range(branches)], random.Random(0)
    memory = trained(*(f"C D {ending}" for ending in endings), max_segments=2000)
    for number in range(300):
        for ending in chance.sample(endings, branches):
            play(memory, f"C D {ending} noise{number} more{number}{ending}")
        assert expected(memory, "C D", " ".join(endings)) == endings


def test_a_memory_full_of_what_was_once_right_still_learns():
    memory = TemporalMemory(max_segments=1000)
    for text in (f"A{number} B{number} C{number}" for number in range(60)):
        assert [play(memory, text) for _ in range(40)][-1] == [1, 0, 0]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([3, 40, 5000]))
def test_under_churn_predictions_follow_the_segments_and_a_copy_keeps_step(seed, cells, most):
    chance = random.Random(seed)
    memory = TemporalMemory(
        30,
        cells,
        matching_threshold=2,
        activation_threshold=3,
        new_synapses=4,
        max_synapses=5,
        initial=0.45,
        decrement=0.2,
        punishment=0.3,
        max_segments=most,
    )
    for step in range(200):
        if step % 50 == 0:
            twin = copy.copy(memory)
        if chance.random() < 0.05:
            memory.reset()
            twin.reset()
        if chance.random() < 0.02:
            for each in (memory, twin):
                each.remove_cells(SDR.random(memory.cells, 3 * cells, step))
        columns = SDR.random(30, chance.randrange(9), chance.randrange(12))
        assert memory.compute(columns) == twin.compute(columns)
        assert memory.winner_cells == twin.winner_cells
        assert not memory.removed_cells & (memory.active_cells | memory.predictive_cells)
    segments, active = memory.segments(), memory.active_cells
    assert segments == twin.segments()
    assert memory.predicting_segments() == [s for s in segments if s.connected.overlap(active) >= 3]


def test_what_followed_a_common_context_only_once_does_not_pile_up():
    memory, counts = trained("C D"), []
    for number in range(1000):
        play(memory, f"C stray{number}")
        for _ in range(4):
            play(memory, "C D")
        counts.append(memory.segment_count)
    assert max(counts) < 100 * 40
    play(memory, "C", learn=False)
    assert memory.predictive_columns == code("D")


def test_a_rare_branch_is_still_learned():
    memory = trained(*["C D"] * 9, "C E", passes=10)
    assert expected(memory, "C", "D E") == ["D", "E"]


def test_a_memory_survives_some_dead_cells_and_learns_round_many():
    memory = trained("C D E F")
    memory.remove_cells(SDR.random(memory.cells, memory.cells // 20))
    assert expected(memory, "C D E", "D E F") == ["F"]
    memory.remove_cells(SDR.random(memory.cells, memory.cells * 3 // 4, seed=1))
    assert expected(memory, "C D E", "D E F") == []
    assert [play(memory, "C D E F") for _ in range(10)][-1] == [1, 0, 0, 0]
    dead = set(memory.removed_cells)
    assert not any(dead & {segment.cell, *segment.permanences} for segment in memory.segments())


def test_a_memory_with_no_cells_left_is_always_surprised():
    memory = trained("C D")
    memory.remove_cells(SDR(memory.cells, range(memory.cells)))
    assert play(memory, "C D C D") == [1, 1, 1, 1]
    assert (copy.copy(memory).anomaly, memory.segment_count, len(memory.active_cells)) == (1, 0, 0)


def test_nothing_is_learned_across_a_reset():
    memory = trained("C D", punishment=0)
    play(memory, "C")
    before = memory.segments()
    assert play(memory, "D") == [1]
    assert memory.segments() == before


def test_a_rebuilt_index_gives_the_same_steps():
    memory, inputs = TemporalMemory(cells_per_column=4), [SDR.random(2048, 40, seed % 300) for seed in range(1800)]
    for columns in inputs[:50]:
        memory.compute(columns)
    twin = copy.copy(memory)  # their indexes now fill up at different steps
    anomalies = [memory.compute(columns) for columns in inputs[50:]]
    assert anomalies == [twin.compute(columns) for columns in inputs[50:]]
    assert max(anomalies[-100:]) == 0


def test_learning_off_learns_nothing_and_a_wrong_size_is_refused():
    memory = trained("C D")
    before = memory.segments()
    play(memory, "C E D", learn=False)
    assert memory.compute(SDR(2048), learn=False) == 0
    with pytest.raises(SemdbError, match="2048 bits, not one of 4096"):
        memory.compute(SDR(4096, [4000]))
    assert memory.segments() == before


@pytest.mark.parametrize("method", ["regression", "median"])
def test_predictors_look_steps_ahead_in_context(method):
    prices = {"boys": 1.0, "girls": 2.0, "eat": 3.0, "many": 4.0, "cakes": -2.5e6, "pies": 0.125}
    texts = ("boys eat many cakes", "girls eat many pies")
    memory = trained(*texts, passes=40)
    symbols, numbers = SymbolPredictor(memory.cells, steps=2), NumberPredictor(memory.cells, steps=2, method=method)
    assert (symbols.predict(memory.active_cells), numbers.predict(memory.active_cells)) == ({}, None)
    for text in texts * 30:
        for part in (memory, symbols, numbers):
            part.reset()
        for word in text.split():
            memory.compute(code(word))
            symbols.learn(memory.active_cells, word)
            with pytest.raises(SemdbError, match="finite"):
                numbers.learn(memory.active_cells, math.nan)
            numbers.learn(memory.active_cells, prices[word])
    for start, end in (("boys eat", "cakes"), ("girls eat", "pies")):
        play(memory, start)
        assert symbols.predict(memory.active_cells)[end] > 0.9
        assert numbers.predict(memory.active_cells) == pytest.approx(prices[end], abs=0.01)
