import math
import random
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.htm import SDR, CyclicEncoder, DateEncoder, RecordEncoder, ScalarEncoder, SpatialPooler


@settings(max_examples=30)
@given(st.integers(1, 700), st.integers(1, 70), st.floats(0, 1), st.integers(0, 99))
def test_the_best_connected_columns_win_and_learn(inputs, columns, density, seed):
    pooler = SpatialPooler(inputs, columns, max(1, columns // 5), boost_strength=0, seed=seed)
    for step in range(3):
        bits = SDR.random(inputs, round(density * inputs), step)
        before = [pooler.permanences(column) for column in range(columns)]
        overlaps = np.array([pooler.connections(column).overlap(bits) for column in range(columns)])
        assert (pooler.overlaps(bits) == overlaps).all()
        winners = pooler.compute(bits)
        assert sorted(overlaps[winners.indices]) == sorted(overlaps[overlaps > 0])[-pooler.active_columns :]
        for column in range(columns):
            change = np.where(bits.to_dense(), 0.05, -0.008) * pooler.potential_pool(column).to_dense()
            assert np.allclose(pooler.permanences(column), (before[column] + change * (column in winners)).clip(0, 1))


def noisy_day(seed, offset=0):
    clock, quiet = CyclicEncoder(24, size=240, on_bits=30), SDR(240)
    codes = [clock.encode(hour).with_noise(0.3, seed * 24 + hour) for hour in range(24)]
    return [quiet.concatenate(code) if offset else code.concatenate(quiet) for code in codes]


def grouping(pooler, offset=0):
    """How much more the same hour of two days overlaps than opposite hours do."""
    first, second = ([pooler.compute(bits, learn=False) for bits in noisy_day(day, offset)] for day in (900, 901))
    return np.mean([first[hour].overlap(second[hour]) - first[hour].overlap(second[hour - 12]) for hour in range(24)])


def test_learning_groups_like_times_and_adapts_when_the_input_changes():
    pooler = SpatialPooler(480, 512, 20)
    for offset in (0, 1):
        untrained = grouping(SpatialPooler(480, 512, 20), offset)
        for day in range(30):
            for bits in noisy_day(day, offset):
                pooler.compute(bits)
        assert grouping(pooler, offset) > 2 * untrained > 0


def readings(days, **clock):
    """Half-hourly values with a daily cycle, with their times."""
    chance, start = random.Random(0), datetime(2024, 1, 1)
    encoder = RecordEncoder({"value": ScalarEncoder(-2, 2), "time": DateEncoder(**clock)})
    rows = (
        {"value": math.sin(step * math.tau / 48) + chance.gauss(0, 0.2), "time": start + timedelta(hours=step / 2)}
        for step in range(48 * days)
    )
    return [encoder.encode(row) for row in rows]


@pytest.mark.parametrize("days", [3, 60])
@pytest.mark.parametrize("clock", [{}, {"weekday": 0, "season": 0}])
def test_learning_makes_a_noisy_input_match_better_and_keeps_unlike_inputs_apart(days, clock):
    inputs = readings(days, **clock)
    untrained, trained = SpatialPooler(inputs[0].size, boost_strength=0), SpatialPooler(inputs[0].size)
    for bits in inputs:
        trained.compute(bits)

    def shared(pooler, others):
        pairs = zip(inputs[-96:], others, strict=True)
        return np.mean([pooler.compute(a, learn=False).overlap(pooler.compute(b, learn=False)) for a, b in pairs])

    for noise in (0.2, 0.4, 0.6):
        noisy = [bits.with_noise(noise, seed) for seed, bits in enumerate(inputs[-96:])]
        assert shared(trained, noisy) > 1.5 * shared(untrained, noisy)
    half_a_day_before = inputs[-120:-24]
    assert shared(trained, half_a_day_before) <= shared(untrained, half_a_day_before)


@pytest.mark.parametrize("kinds", [40, 120, 400])
def test_more_symbols_than_columns_can_be_shared_out_to_still_get_steady_codes_of_their_own(kinds):
    pooler, inputs = SpatialPooler(21 * kinds), [SDR(21 * kinds, range(21 * n, 21 * n + 21)) for n in range(kinds)]
    *_, before, last = ([pooler.compute(bits) for bits in inputs] for _ in range(10))
    assert {len(columns) for columns in last} == {40}
    assert np.mean([a.overlap(b) for a, b in zip(before, last, strict=True)]) > 36
    assert max(a.overlap(b) for a, b in combinations(last, 2)) < 15


def test_a_pooler_whose_learning_steps_are_zero_never_changes():
    pooler, inputs = SpatialPooler(100, 64, 4, increment=0, decrement=0), [SDR.random(100, 20, n) for n in range(50)]
    assert [pooler.compute(bits) for bits in inputs] == [pooler.compute(bits) for bits in inputs]


def test_with_learning_off_nothing_changes(tmp_path):
    pooler = SpatialPooler(100, 64, 4, boost_strength=2)
    pooler.save(tmp_path / "before")
    pooler.compute(SDR.random(100, 20), learn=False)
    pooler.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_boosting_spreads_the_work():
    def columns_used(strength):
        pooler = SpatialPooler(200, 256, 8, boost_strength=strength)
        return len(SDR.union(*(pooler.compute(SDR.random(200, 30, step % 5)) for step in range(500))))

    assert columns_used(10) > 2 * columns_used(0)


def test_by_default_inputs_that_share_much_do_not_collapse_onto_a_few_columns():
    shared = SDR.random(600, 300)
    images = [shared.subsample(100, seed) for seed in range(1500)]

    def columns_used(**settings):
        pooler = SpatialPooler(600, 512, 10, **settings)
        return len(SDR.union(*[pooler.compute(image) for image in images][-500:]))

    assert min(columns_used(), columns_used(boost_strength="auto")) > 300 > 50 > columns_used(boost_strength=0)


@pytest.mark.parametrize("kinds", [1, 2, 5])
def test_by_default_a_few_inputs_that_come_again_and_again_keep_their_columns(kinds):
    pooler, inputs = SpatialPooler(21 * kinds), [SDR(21 * kinds, range(21 * n, 21 * n + 21)) for n in range(kinds)]
    passes = [[pooler.compute(bits) for bits in inputs] for _ in range(400)]
    assert all(columns == passes[-1] for columns in passes[20:])


def test_boosting_reconnects_starved_columns():
    pooler, bits = SpatialPooler(50, 64, 4, potential_fraction=1, boost_strength=1), SDR(50, [7])
    assert not pooler.overlaps(bits).all()
    for _ in range(600):
        pooler.compute(bits)
    assert pooler.overlaps(bits).all()


def test_ties_are_broken_by_the_seed():
    def winners(seed):  # with one input bit, all the connected columns tie
        return SpatialPooler(1, 256, 8, seed=seed).compute(SDR(1, [0]))

    assert winners(1) == winners(1) != winners(2)
    assert max(winners(1)) > 64


def test_local_inhibition_spreads_winners_over_the_grid():
    pooler = SpatialPooler(
        1024, 256, 10, input_shape=(32, 32), column_shape=(16, 16), potential_radius=3, inhibition_radius=2
    )
    assert {divmod(bit, 32) for bit in pooler.potential_pool(0)} <= {
        (y % 32, x % 32) for y in range(-2, 5) for x in range(-2, 5)
    }
    winners = [divmod(column, 16) for column in pooler.compute(SDR.random(1024, 300))]
    assert 5 <= len(winners) <= 20
    assert all(max(abs(a[0] - b[0]), abs(a[1] - b[1])) > 2 for a, b in combinations(winners, 2))


def test_bad_sizes_and_indices_are_refused():
    pooler = SpatialPooler(10, 8, 2)
    for call in (lambda: pooler.compute(SDR(11)), lambda: pooler.overlaps([1]), lambda: pooler.connections(8)):
        with pytest.raises(SemdbError, match=r"10 bits|from 0 to 7"):
            call()
    with pytest.raises(SemdbError, match="input_size times columns"):
        SpatialPooler(10**7)


def test_a_new_input_gets_columns_of_its_own_after_every_column_has_learned_another():
    pooler, inputs = SpatialPooler(21 * 80), [SDR(21 * 80, range(21 * n, 21 * n + 21)) for n in range(80)]
    for bits in inputs[:70] * 3:
        pooler.compute(bits)
    codes = [pooler.compute(bits, learn=False) for bits in inputs]
    assert {len(columns) for columns in codes} == {40}
    assert max(a.overlap(b) for a, b in combinations(codes, 2)) < 10
    assert pooler.compute(inputs[75], learn=True) == codes[75] == pooler.compute(inputs[75], learn=False)
    assert not pooler.compute(SDR(21 * 80), learn=False)


@pytest.mark.parametrize(("size", "on_bits"), [(400, 20), (1024, 100), (2048, 40)])
def test_unrelated_inputs_that_share_a_few_bits_are_not_learned_as_one(size, on_bits):
    pooler, inputs = SpatialPooler(size), [SDR.random(size, on_bits, seed) for seed in range(100)]
    for bits in inputs * 10:
        pooler.compute(bits)
    codes = [pooler.compute(bits, learn=False) for bits in inputs]
    assert max(a.overlap(b) for a, b in combinations(codes, 2)) < 20
