"""Every fault is reported, however often it comes, and what is no fault is not."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.streams import Detector

START = 1_700_000_000  # in November, after the clocks have changed
AT = [700, 1130, 1490, 2010, 2340, 2870]  # at uneven intervals
ROWS = np.arange(3200)


def noise(size=1.0, rows=ROWS.size, seed=1):
    return np.random.default_rng(seed).normal(0, size, rows)


def changes(values, step=60, times=None, **options):
    """Each change of an incident, with its row."""
    detector = Detector(**options)
    times = times or [START + step * row for row in range(len(values))]
    values = values.tolist() if isinstance(values, np.ndarray) else values
    readings = map(detector.step, values, times)
    return [(row, change) for row, reading in enumerate(readings) for change in reading.changes]


def alarms(values, step=60, times=None, **options):
    return {row: change.reason for row, change in changes(values, step, times, **options) if change.kind != "end"}


def during(starts, length):
    return np.isin(ROWS, [start + row for start in starts for row in range(length)])


def assert_one_alarm_each(found, starts, within=0):
    assert len(found) == len(starts), found
    assert all(start <= row <= start + within for start, row in zip(starts, found, strict=True)), found


DAILY = 1000 + 400 * np.sin(ROWS * np.pi / 12) + noise(10)
BURSTY = 100 + 5 * np.random.default_rng(0).lognormal(0, 1, len(ROWS))


@pytest.mark.parametrize(
    ("values", "within"),
    [
        (1.0 - during(AT, 20), 0),
        (1.0 - during(AT, 1), 0),
        (1.0 - during(AT, 150), 0),
        (DAILY + 250 * during(AT, 1), 0),
        (DAILY + ROWS - 250 * during(AT, 1), 0),
        (np.where(during(AT, 20), 0, 50 + noise()), 0),
        (noise() + 5 * during(AT, 60), 3),
        (np.where(during(AT, 40), 0.1, noise()), 15),
        (np.where(during(AT, 40), np.nan, noise()), 20),
        (np.where(during(AT, 3), "crash", np.array(["a", "b"])[ROWS % 2]), 0),
    ],
    ids=["outage", "blip", "long outage", "spike", "dip on a trend", "zero", "shift", "stuck", "missing", "label"],
)
def test_a_fault_is_reported_each_time_and_nothing_else_is(values, within):
    assert_one_alarm_each(alarms(values, step=3600), AT, within)


@pytest.mark.parametrize("values", [1.0 - during([40, *AT], 12), 50 + noise() + 30 * during([40, *AT], 12)])
def test_a_fault_in_the_first_rows_hides_no_later_one(values):
    assert_one_alarm_each(alarms(values), AT)


def test_frequent_spikes_on_three_cycles_and_a_trend_pass_for_no_heavy_tail():
    spikes = np.cumsum(np.random.default_rng(2).integers(40, 160, 30)) + 100
    cycles = sum(8 * np.sin(2 * np.pi * ROWS / period) for period in (12, 24, 168))
    values = cycles + 0.1 * ROWS + noise().clip(-3, 3) + 15 * during([30, 70, *spikes], 1)
    found = alarms(values, step=3600).keys()
    assert {spike for spike in spikes if 300 < spike < len(ROWS)} <= found <= set(spikes)


def test_a_spike_is_judged_by_the_noise_at_its_own_level():
    level = 100 + 80 * np.sin(ROWS * np.pi / 12)
    troughs = [at - at % 24 + 18 for at in AT]
    values = level * (1 + noise(0.03).clip(-0.08, 0.08)) + 16 * during(troughs, 1)
    assert_one_alarm_each(alarms(values, step=3600), troughs)


def test_a_young_stream_that_falls_to_zero_is_reported_however_wild_it_is():
    values = (BURSTY + 40 * BURSTY * (ROWS % 17 == 0) * noise() ** 2)[:150]
    values[105] = 0
    assert 105 in alarms(values)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_counter", [False, True], ids=["traffic", "its counter"])
def test_each_brief_outage_is_reported_even_in_the_trough_of_the_day(is_counter, seed):
    starts = [400, 1060, 1130, 1790, 2480, 2570]
    traffic = np.random.default_rng(seed).poisson(200 + 150 * np.sin(ROWS * np.pi / 720)) * ~during(starts, 3)
    found = dict(changes(1.0 * (traffic.cumsum() if is_counter else traffic)))
    assert all(found[row].kind == "start" and found[row].value < found[row].low for row in starts)


@pytest.mark.parametrize("columns", [1, 4, 20])
def test_other_columns_hide_no_spike_and_no_missed_beat(columns):
    others = {f"other {n}": noise(seed=n + 2).clip(-2.5, 2.5) for n in range(columns - 1)}
    for values, row in ((noise()[:160] + 9 * (ROWS[:160] == 150), 150), (ROWS[:950] % 24 == 0, 912)):
        values = values * (ROWS[: len(values)] != 912)
        rows = [{"x": float(x)} | {name: other[n] for name, other in others.items()} for n, x in enumerate(values)]
        assert any(0 <= at - row < 5 and change.column == "x" for at, change in changes(rows) if change.kind == "start")


def test_each_silence_is_reported():
    kept = ~during(AT, 40)
    assert list(alarms(np.ones(kept.sum()), times=(START + 60 * ROWS[kept]).tolist()).values()) == ["silent"] * len(AT)


def test_each_outage_of_a_bursty_stream_is_reported_but_not_each_burst():
    found = alarms(np.where(during(AT, 20), 0, BURSTY))
    assert all(found.keys() & range(start, start + 5) for start in AT)
    assert len(found) < len(AT) + 15


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(1, 40), st.integers(12, 200)), min_size=1, max_size=6))
def test_a_gauge_has_one_incident_for_each_outage_however_soon_it_follows(outages):
    values, starts = [1.0] * 150, []
    for down, up in outages:
        starts.append(len(values))
        values += [0.0] * down + [1.0] * up
    found = changes(values, step=1)
    assert [row for row, change in found if change.kind == "start"] == starts
    assert [change.kind for _, change in found] == ["start", "end"] * len(starts)


def nightly_job(days, jitter=0):
    values = 20 + noise(rows=288 * days).clip(-2.5, 2.5)
    starts = [150 + 288 * day + jitter * (day % 3 - 1) for day in range(days)]
    for start in starts:
        values[start : start + 2] += 40
    return values, starts


@pytest.mark.parametrize("jitter", [0, 2])
def test_a_nightly_job_is_accepted_as_a_cycle_and_is_then_missed(jitter):
    values, starts = nightly_job(12, jitter)
    values[starts[9] : starts[9] + 2] -= 40
    values[starts[10] + 100] += 40
    found = changes(values, step=300)
    assert [change.reason for _, change in found if change.kind == "end"][2] == "accepted as a cycle"
    *learning, missed, out_of_time = [(row, change) for row, change in found if change.kind == "start"]
    assert [row for row, _ in learning] == starts[:3]
    assert abs(missed[0] - starts[9]) < 15
    assert missed[1].value < missed[1].low
    assert out_of_time[0] == starts[10] + 100


@pytest.mark.parametrize("size", [0, 0.08])
@pytest.mark.parametrize("period", [7, 24, 60, 150])
def test_each_missed_beat_of_a_pulse_is_found(period, size):
    missed = [at - at % period for at in (2010, 2500, 2900)]
    values = (ROWS % period == 0) * ~during(missed, 1) + noise(size)
    assert_one_alarm_each([row for row in alarms(values) if row > 1500], missed, within=10)


def test_nights_without_rows_are_learned_as_a_cycle():
    minutes = [minute for minute in range(6 * 1440) if minute % 1440 < 300]
    assert len(alarms(np.ones(len(minutes)), times=[START + 60 * minute for minute in minutes])) == 3


@pytest.mark.parametrize("after", [20 + noise(), 4 + noise(), np.full(len(ROWS), np.nan)], ids=["far", "near", "none"])
def test_a_new_level_is_announced_when_it_is_adopted(after):
    found = [change for _, change in changes(np.where(ROWS < 1000, noise(), after))]
    assert [change.kind for change in found] == ["start", "end"]
    assert found[1].reason == "accepted as the new normal"


def test_an_incident_that_gets_much_worse_says_so_at_once():
    values = np.where(during([1300], 100), 5000, 100 + noise(3) + 20 * during([1000], 400))[:1600]
    (start, first), (leap, worse), *_, (_, end) = changes(values)
    assert (start, leap, worse.kind, worse.value, end.kind) == (1000, 1300, "worse", 5000, "end")
    assert first.since == worse.since == end.since


@pytest.mark.parametrize(("rate", "size"), [(0.006, 0.3), (-0.006, 0.3), (0.02, 0.3), (0.006, 0)])
def test_a_steady_climb_stays_reported_until_it_is_cleared_and_is_reported_again(rate, size):
    rows = np.arange(10_000)
    values = 50 + noise(size, len(rows)) + rate * (rows % 5000 - 1500).clip(0)
    detector = Detector()
    incidents = [detector.step(value).incident for value in values.tolist()]
    assert all(incidents[2700:5000] + incidents[7700:])
    assert not any(incidents[:1500] + incidents[6000:6500])


def test_a_disk_that_has_always_grown_stays_reported_while_it_fills():
    values = 30 + 0.001 * ROWS + 0.04 * (ROWS - 2000).clip(0) + noise(0.005).clip(-0.012, 0.012)
    (start, _), *later = changes(values)
    assert 2000 < start < 2010
    assert {change.kind for _, change in later} == {"worse"}


def test_a_trend_that_began_with_the_stream_is_no_climb():
    assert alarms(0.02 * ROWS + noise().clip(-2.5, 2.5)) == {}


@pytest.mark.parametrize("shape", [0 * ROWS, 13 * np.sin(ROWS * np.pi / 720)], ids=["noise", "first day"])
def test_young_streams_are_quiet(shape):
    rows = 1000 if shape.any() else 300
    found = sum(len(alarms(shape[:rows] + noise(rows=rows, seed=seed))) for seed in range(20_000 // rows))
    assert found <= 10


def counter(seed, restarts):
    values = np.random.default_rng(seed).poisson(100, len(ROWS)).clip(70, 130).cumsum().astype(float)
    for row in restarts:
        values[row:] -= values[row] - 30
    return values


def test_a_counter_may_restart_but_not_stall():
    values = counter(0, AT[:4])
    assert alarms(values) == {}
    assert alarms([{"a": a, "b": b} for a, b in zip(values.tolist(), counter(1, []).tolist(), strict=True)]) == {}
    assert min(alarms(np.where(ROWS < 2100, values, values[2099]))) == 2100


@pytest.mark.parametrize("rate", [0.5, 2])
def test_a_slow_counter_is_quiet_until_it_leaps(rate):
    for seed in range(3):
        events = np.random.default_rng(seed).poisson(rate, len(ROWS)) + 40.0 * during(AT[-2:], 1)
        assert_one_alarm_each(alarms(events.cumsum()), AT[-2:])


@pytest.mark.parametrize("written", ["zoned", "local", "unix"])
@pytest.mark.parametrize("minutes", [60, 10])
@pytest.mark.parametrize(("sunday", "before", "after"), [((3, 31), 1, 2), ((10, 27), 2, 1)], ids=["spring", "autumn"])
def test_a_change_of_the_clocks_is_no_fault(sunday, before, after, minutes, written):
    change, day = datetime(2024, *sunday, 1, tzinfo=UTC), 1440 // minutes
    rows = range(-21 * day, 5 * day)
    zones = [timezone(timedelta(hours=before if row < 0 else after)) for row in rows]
    times = [
        (change + timedelta(minutes=minutes * row)).astimezone(zone) for row, zone in zip(rows, zones, strict=True)
    ]
    values = np.array([900 if 8 <= time.hour < 18 else 300 for time in times]) + noise(15, len(times))
    values[-1] += 3000
    spell = {"zoned": lambda time: time, "local": lambda time: time.replace(tzinfo=None), "unix": datetime.timestamp}
    found = alarms(values, times=list(map(spell[written], times)))
    assert [row for row in found if rows[row] >= 0] == [len(rows) - 1]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, [700, 1130, 1490]),
        ({"direction": "up"}, [700, 1490]),
        ({"direction": "down"}, [1130]),
        ({"min_change": 20}, [1130, 1490]),
        ({"min_change": "40%", "direction": "up"}, [1490]),
    ],
)
@pytest.mark.parametrize("size", [0, 1])
def test_only_the_direction_and_the_size_that_matter_raise_alarms(options, wanted, size):
    values = 100 + noise(size) + 12 * during([700], 8) - 30 * during([1130], 8) + 60 * during([1490], 8)
    assert list(alarms(values[:1700], **options)) == wanted


@pytest.mark.parametrize("options", [{"direction": "sideways"}, {"min_change": -1}, {"min_change": "a lot"}])
def test_a_bad_direction_or_size_is_refused(options):
    with pytest.raises(SemdbError):
        Detector(**options)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0.0, 0.1]))
def test_a_value_within_its_range_has_a_reason_that_says_so(seed, wander):
    values = noise(seed=seed, rows=900) + wander * noise(seed=seed + 1, rows=900).cumsum()
    for _, change in changes(values, threshold=0.1):
        if change.kind != "end":
            assert change.reason.startswith("in range but") == (change.low <= change.value <= change.high)


def test_a_saved_detector_goes_on_exactly_amid_pulses_climbs_and_incidents():
    values = (nightly_job(10)[0] + 0.02 * (np.arange(2880) - 1400).clip(0)).tolist()
    unbroken, resumed = Detector(direction="up"), Detector(direction="up")
    for row, value in enumerate(values):
        if row % 37 == 0:
            resumed = Detector.from_state(resumed.to_state())
        assert resumed.step(value, START + 300 * row) == unbroken.step(value, START + 300 * row)
