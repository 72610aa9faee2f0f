import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb.errors import SemdbError
from semdb.streams import Detector

ROWS, AT = 2400, 2012
T = np.arange(ROWS)


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(0, size, ROWS)


SINE = np.sin(2 * np.pi * T / 50)
NORMAL = {
    "sine": SINE,
    "sine of no whole period": np.sin(T / 7.3),
    "noisy sine": SINE + noise(0.05),
    "constant": np.full(ROWS, 0.1),
    "daily cycle": 20 + 60.0 * (T % 288 > 100) * (T % 288 < 210) + noise(1),
    "daily reset": T % 288 * 1.0,
    "heartbeat": (T % 20 == 0) * 1.0,
    "counter": T * 3.0,
}


def readings(values, times=None, **options):
    detector = Detector(**options)
    times = [None] * len(values) if times is None else times
    return [detector.step(value, time) for value, time in zip(values, times, strict=True)]


def alarms(values, times=None, after=1000, **options):
    found = enumerate(readings(values, times, **options))
    return {row: reading.reason for row, reading in found if reading.alarm and row >= after}


def changed(values, rows, to):
    values = values.copy()
    values[rows] = to
    return values


@pytest.mark.parametrize("name", NORMAL)
def test_quiet_once_learned(name):
    assert alarms(NORMAL[name], T * 300.0) == {}


@pytest.mark.parametrize(
    ("values", "within", "reason"),
    [
        (changed(NORMAL["noisy sine"], AT, 3), 0, "above"),
        (changed(NORMAL["constant"], AT, 0.09), 0, "below"),
        (changed(NORMAL["noisy sine"], AT, -0.3), 0, "than expected"),
        (NORMAL["noisy sine"] + 0.8 * (T >= AT), 0, "above"),
        (noise(1) + 3 * (T >= AT), 10, ""),
        (np.roll(changed(NORMAL["heartbeat"], 2000, 0), 12), 0, "lower than expected"),
        (changed(SINE, slice(AT, None), SINE[AT]), 15, ""),
        (changed(noise(1), slice(AT, None), 0.1), 15, "stuck"),
    ],
    ids=["spike", "dip", "dip within range", "shift", "shift in noise", "missing beat", "stuck", "stuck in noise"],
)
def test_flags(values, within, reason):
    row, given_reason = min(alarms(values, after=1800).items())
    assert AT <= row <= AT + within
    assert reason in given_reason


def test_a_wild_value_neither_blinds_it_nor_spoils_the_forecasts():
    values = changed(changed(NORMAL["noisy sine"], 1500, 1e12), AT, 3)
    assert list(alarms(values)) == [1500, AT]
    forecasts = [reading.forecast for reading in readings(values)]
    assert np.abs(forecasts[1505:1900] - values[1506:1901]).mean() < 0.08


def wandering(rows):
    """Steps up or down a ring of states at random, so that there is no period and only order can be learned."""
    return np.random.default_rng(1).choice([-1, 1], rows).cumsum() % 6


def test_only_the_temporal_memory_notices_familiar_values_in_a_new_order():
    states = (wandering(ROWS) + 3 * (T >= AT)) % 6
    values = np.array([0.0, 3, 5, 1, 4, 2])[states]
    assert alarms(values, after=1800) == {AT: "unfamiliar sequence"}
    assert AT not in alarms(values, without=["memory"])


def test_categories():
    cycle = ["open", "read", "read", "close"] * 300
    assert [reading.forecast for reading in readings(cycle)[-5:-1]] == cycle[-4:]
    assert alarms([*cycle, "open", "close"], after=300) == {1201: "unfamiliar sequence"}
    assert alarms([*cycle, "crash"], after=300) == {1200: "new category"}


def test_several_columns_name_the_one_at_fault():
    rows = [{"cpu": a, "disk": b} for a, b in zip(SINE, changed(SINE, AT, 5), strict=True)]
    assert alarms(rows) == {AT: "disk: above its range"}
    assert readings(rows[:9])[-1].forecast.keys() == {"cpu", "disk"}


def test_gaps_and_missing_values_keep_the_cycle_in_step():
    kept = (T < AT) | (T >= AT + 17)
    assert alarms(SINE[kept], T[kept] * 60.0) == {}
    assert alarms(np.where(kept, SINE, np.nan)) == {}


def test_odd_timestamps_are_named():
    times = [*range(20), 19, 25, 24, 26]
    assert [reading.timing for reading in readings([1] * 24, times)[19:]] == ["", "repeated", "gap", "late", ""]


@pytest.mark.parametrize(("unit", "offset"), [(1.8, 32), (1e-30, 0), (1e30, 0), (1, 1e6)])
@pytest.mark.parametrize("values", [changed(NORMAL["noisy sine"], AT, 3), noise(2).round()], ids=["real", "whole"])
def test_unit_and_offset_do_not_matter(values, unit, offset):
    plain, scaled = readings(values), readings(values * unit + offset)
    assert [r.reason for r in scaled] == [r.reason for r in plain]
    assert [r.anomaly_score for r in scaled] == pytest.approx([r.anomaly_score for r in plain], abs=1e-3)
    assert [(r.forecast - offset) / unit for r in scaled] == pytest.approx([r.forecast for r in plain], abs=1e-4)


def test_forecasts_several_steps_without_changing_the_scores():
    ahead = readings(SINE[:2000], steps=60)
    assert ahead[-1].forecasts == pytest.approx(SINE[2000:2060], abs=0.01)
    assert [reading[:4] for reading in ahead] == [reading[:4] for reading in readings(SINE[:2000])]


def test_forecast_of_a_random_walk_is_close_to_the_best_possible():
    walk = noise(1).cumsum()
    forecasts = np.array([reading.forecast for reading in readings(walk)])
    assert np.abs(forecasts[:-1] - walk[1:]).mean() < 1.03 * np.abs(np.diff(walk)).mean()


@pytest.mark.parametrize("cut", [0, 1, 150, 5000])
def test_a_saved_or_pickled_detector_goes_on_exactly(tmp_path, cut):
    rows = [{"x": x, "kind": "abc"[int(x) % 3]} for x in np.random.default_rng(0).gamma(2, 2, cut + 300)]
    detector = Detector(steps=2)
    for time, row in enumerate(rows[:cut]):
        detector.step(row, time)
    detector.save(tmp_path / "d")
    copies = [detector, Detector.load(tmp_path / "d"), pickle.loads(pickle.dumps(detector))]
    results = [[copy.step(row, cut + i) for i, row in enumerate(rows[cut:])] for copy in copies]
    assert results[0] == results[1] == results[2]


@settings(max_examples=40)
@given(st.lists(st.none() | st.floats(-1e100, 1e100), min_size=1, max_size=40), st.integers(1, 12))
def test_any_numbers_give_finite_results(values, repeats):
    for reading in readings([0.0, *values * repeats], steps=30):
        assert 0 <= reading.anomaly_score <= 1
        assert reading.alarm == (reading.anomaly_score >= 0.5) == bool(reading.reason)
        assert all(map(math.isfinite, reading.forecasts))


@pytest.mark.parametrize("bad", [math.inf, "text", [1], {"x": 1}])
def test_a_bad_value_is_refused_and_changes_nothing(bad):
    detector = Detector()
    detector.step(1.0, 0)
    with pytest.raises(SemdbError):
        detector.step(bad, 5)
    assert detector.step(2.0, 1) == readings([1.0, 2.0], [0, 1])[1]


@pytest.mark.parametrize("options", [{"threshold": 1}, {"steps": 0}, {"without": ["memry"]}])
def test_bad_settings_are_refused(options):
    with pytest.raises(SemdbError):
        Detector(**options)


def test_a_level_is_news_again_once_it_has_been_forgotten():
    values = np.random.default_rng(0).uniform(0, 1, 9000)
    values[[1500, 4000, 8500]] = 3
    assert list(alarms(values)) == [1500, 8500]
