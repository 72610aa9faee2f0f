import math
import pickle
import tracemalloc
from pathlib import Path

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
    "noisy counter": np.random.default_rng(0).poisson(5, ROWS).cumsum() * 1.0,
    "far from its first value": np.append(0, 1e9 + SINE[1:]),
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
        (changed(T * 1.0, slice(AT, AT + 10), 500), 0, "lower than expected"),
        (changed(NORMAL["noisy sine"], slice(AT, AT + 50), SINE[AT : AT + 100 : 2]), 10, ""),
        (changed(noise(1), slice(AT, None), np.nan), 20, "no value"),
    ],
    ids=[
        "spike",
        "dip",
        "dip within range",
        "shift",
        "shift in noise",
        "missing beat",
        "stuck",
        "stuck in noise",
        "counter dips",
        "shape",
        "vanishes",
    ],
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
    crashes = {1200: "new category", 2401: "rare category", 3602: "rare category"}
    assert alarms([*cycle, "crash"] * 3, after=300).items() >= crashes.items()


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
    assert [r.incident for r in scaled] == [r.incident for r in plain]
    plain, scaled = plain[50:], scaled[50:]  # until a stream has been negative, its forecasts are kept positive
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
        is_alarm = reading.incident in ("start", "worse")
        assert reading.alarm == bool(reading.reason) == is_alarm <= (reading.anomaly_score >= 0.5)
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


def with_outages(*starts, rows=7000, length=20):
    values = 50 + 4 * np.random.default_rng(0).random(rows)
    for start in starts:
        values[start : start + length] = 0
    return values


def test_an_outage_scores_high_while_it_lasts_and_is_one_incident():
    found = readings(with_outages(1000, rows=1500, length=300))
    assert min(reading.anomaly_score for reading in found[1000:1300]) > 0.85
    assert max(reading.anomaly_score for reading in found[1350:]) < 0.5
    incidents = [reading.incident for reading in found[999:]]
    end = incidents.index("end")
    assert 300 < end < 350
    assert incidents == ["", "start", *["ongoing"] * (end - 2), "end", *[""] * (500 - end)]
    assert [change.kind for reading in found[999:] for change in reading.changes] == ["start", "end"]
    assert found[1200].expected == pytest.approx(52, abs=1)


def test_what_is_evenly_spaced_is_a_cycle_after_seven_turns():
    starts = range(500, 7000, 500)
    assert sorted(alarms(with_outages(*starts), after=0).keys() & set(starts)) == list(starts[:7])


def test_a_lasting_change_becomes_the_new_normal():
    found = readings(changed(noise(1) + 20 * (T >= 1000), 2200, 60))
    assert [found[row].incident for row in (1000, 1500, 1900, 2200)] == ["start", "ongoing", "", "start"]


@pytest.mark.parametrize("other", ["cpu", "requests"])
def test_a_blip_hides_no_outage(other):
    columns = {"cpu": 50 + noise(1), "requests": changed(50 + noise(1, seed=1), slice(1520, 1540), 0)}
    columns[other][1500] = 90
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert alarms(rows, after=1500) == {1500: f"{other}: above its range", 1520: "requests: below its range"}


@pytest.mark.parametrize("threshold", [0.2, 0.7, 0.9])
def test_the_threshold_changes_no_score_and_silences_no_part(threshold):
    values = changed(noise(1), slice(AT, AT + 100), 0.1)
    assert [r.anomaly_score for r in readings(values, threshold=threshold)] == [
        r.anomaly_score for r in readings(values)
    ]
    assert readings(values, threshold=threshold)[AT + 99].incident == "ongoing"


@pytest.mark.parametrize(
    ("usual", "fault", "reason"),
    [
        (noise(1).tolist(), [0.1] * 300, "stuck at one value"),
        (noise(1).tolist(), [None] * 300, "no value"),
        (list("abc" * 800), ["x"], "new category"),
        (list("abc" * 800), ["b"], "unfamiliar sequence"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_no_ceiling_keeps_a_part_below_a_high_threshold(usual, fault, reason):
    assert list(alarms(usual + fault, threshold=0.95).values()) == [reason]


def test_columns_that_stop_agreeing_are_named():
    load = np.convolve(noise(1), np.ones(20) / 4, "same")
    heat = changed(2 * load, slice(AT, AT + 100), 2 * load[900:1000]) + noise(0.1, seed=1)
    rows = [{"load": a, "other": b, "heat": c} for a, b, c in zip(load, noise(1, seed=2), heat, strict=True)]
    row, reason = min(alarms(rows, after=1800).items())
    assert (AT <= row < AT + 10, reason) == (True, "load and heat disagree")


def test_false_alarms_do_not_multiply_with_the_columns():
    table = np.random.default_rng(0).normal(size=(1500, 20))
    assert len(alarms([dict(zip("abcdefghijklmnopqrst", row, strict=True)) for row in table], after=0)) <= 2


def test_silence_is_told_once_while_it_lasts():
    detector = Detector()
    for row, value in enumerate(SINE[:500]):
        detector.step(value, 60.0 * row)
    assert detector.silence(60.0 * 510) is None
    assert detector.silence(60.0 * 540).reason == "silent"
    assert detector.silence(60.0 * 541) is None
    reading = detector.step(SINE[600], 60.0 * 600)
    assert (reading.reason, [change.kind for change in reading.changes]) == ("silent", ["end"])


def test_a_silence_ends_even_if_the_rows_were_only_slow_to_arrive():
    detector = Detector()
    for row, value in enumerate(SINE[:500]):
        detector.step(value, row)
    assert detector.silence(600).kind == "start"
    assert [change.kind for change in detector.step(SINE[500], 500).changes] == ["end"]


def test_a_spike_has_no_echo_a_cycle_later():
    assert list(alarms(changed(np.sin(T * np.pi / 12), 500, 5)[:700], after=0)) == [500]


def test_a_nightly_pause_is_no_silence():
    open_hours = T % 100 < 60
    assert alarms(SINE[open_hours], T[open_hours] * 60.0, after=200) == {}


def test_a_week_is_learned_from_minute_rows():
    minutes = np.arange(4 * 10_080)
    daylight = np.sin((minutes % 1440 - 360) / 720 * np.pi).clip(0)
    is_busy = (minutes // 1440 % 7 < 5) & (minutes // 1440 != 23)  # one Wednesday is like a Sunday
    values = 20 + 100 * daylight * np.where(is_busy, 1, 0.2)
    values += np.random.default_rng(0).normal(0, 2, len(minutes)).clip(-5, 5)
    assert {row // 1440 for row in alarms(values, after=22 * 1440)} == {23}


@pytest.mark.parametrize(("kind", "later_alarms"), [("normal", set()), ("maintenance", {2000, 3000})])
@pytest.mark.parametrize("told_at", [0, 1500])
def test_marked_spans(kind, later_alarms, told_at):
    detector, found = Detector(), set()
    for row, value in enumerate(with_outages(1000, 2000, 3000, rows=3100)):
        if row == told_at:
            detector.mark(kind, 990, 1050)
        found |= {row} if detector.step(value, row).alarm else set()
    assert found & {1000, 2000, 3000} == later_alarms | ({1000} if told_at else set())


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from(["walk", "counts", "cycle"]))
def test_reasons_agree_with_the_expected_range(seed, kind):
    random = np.random.default_rng(seed)
    wild = random.standard_t(2, 700)
    values = {"walk": wild.cumsum(), "counts": abs(wild).round(), "cycle": 9 * SINE[:700] + wild}[kind]
    for value, reading in zip(values[100:], readings(values, threshold=0.2)[100:], strict=True):
        low, high = reading.expected_range
        assert low <= reading.expected <= high
        assert value > high or not any(word in reading.reason for word in ("above", "higher"))
        assert value < low or not any(word in reading.reason for word in ("below", "lower"))


def test_intervals_cover_their_share_and_forecasts_stay_positive():
    values = np.exp(2 * SINE + noise(0.5))
    found = readings(values, steps=20)
    assert min(low for reading in found for low, _ in reading.forecast_ranges) > 0
    for step in (1, 5, 20):
        low, high = np.array([reading.forecast_ranges[step - 1] for reading in found[500:-step]]).T
        assert 0.75 < np.mean((low <= values[500 + step :]) & (values[500 + step :] <= high)) < 0.87


@pytest.mark.parametrize(("rows", "most"), [(20, 20_000), (1440, 150_000)])
def test_memory_grows_with_the_history(rows, most):
    readings(SINE[:300])
    values, detector = noise(1)[:rows].tolist(), Detector()
    tracemalloc.start()
    for value in values:
        detector.step(value)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size < most


def test_no_array_of_a_wrong_size_reaches_a_kernel():
    detector = Detector()
    for value in SINE[:200]:
        detector.step(value)
    state = detector.to_state()
    model = state["columns"][0][1]["model"]
    for arrays in (model, model["forecaster"], model["voting"]):
        for name, array in list(arrays.items()):
            if isinstance(array, np.ndarray):
                arrays[name] = array[:0]
                with pytest.raises(SemdbError):
                    Detector.from_state(state)
                arrays[name] = array


def test_a_detector_of_version_1_goes_on():
    detector = Detector.load(Path(__file__).with_name("0.1.0") / "two-columns.detector")
    load = [20 + 5 * math.sin(row * math.pi / 12) for row in range(304)]
    reading = detector.step({"load": load[300], "state": "a"}, 300 * 60.0)
    assert (detector.threshold, reading.alarm, reading.timing) == (0.6, False, "")
    assert reading.forecasts == {"load": pytest.approx(load[301:303], abs=0.05), "state": ["b", "c"]}
    assert detector.step({"load": 90, "state": "b"}, 301 * 60.0).reason == "load: above its range"
