import math
import random
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError, htm

numbers = st.floats(allow_nan=False, allow_infinity=False)
places = st.tuples(*[st.floats(-1e9, 1e9)] * 2)
CASES = {
    "scalar": (lambda: htm.ScalarEncoder(-5, 5, clip=True), numbers),
    "log": (lambda: htm.LogEncoder(0.1, 1e6, clip=True), numbers),
    "hash": (lambda: htm.HashScalarEncoder(0.01), numbers),
    "cyclic": (lambda: htm.CyclicEncoder(360), numbers),
    "delta": (lambda: htm.DeltaEncoder(htm.HashScalarEncoder(1)), numbers),
    "category": (lambda: htm.CategoryEncoder(["a", 2]), st.sampled_from(["a", 2])),
    "date": (htm.DateEncoder, st.datetimes()),
    "coordinate": (lambda: htm.CoordinateEncoder(2, 5), places),
    "movement": (lambda: htm.MovementEncoder(2, 5), st.tuples(places, st.floats(0, 50))),
    "word": (htm.WordEncoder, st.text()),
    "record": (
        lambda: htm.RecordEncoder({"x": htm.CyclicEncoder(7), "y": htm.HashScalarEncoder(1)}),
        st.fixed_dictionaries({"x": numbers, "y": numbers}),
    ),
}


def overlap(encoder, first, second):
    return encoder.encode(first).overlap(encoder.encode(second))


@pytest.mark.parametrize("name", CASES)
@given(data=st.data())
def test_one_size_and_one_number_of_bits(name, data):
    make, values = CASES[name]
    encoder, value = make(), data.draw(values)
    code = encoder.encode(value)
    assert code == htm.SDR(encoder.size, list(code)) == make().encode(value)
    assert len(code) == encoder.on_bits >= 20


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    "bad", [math.nan, math.inf, -math.inf, None, np.complex128(1 + 1j), (math.nan, 0), {"x": math.nan, "y": 0}]
)
def test_nan_and_infinity_are_refused(name, bad):
    with pytest.raises(SemdbError):
        CASES[name][0]().encode(bad)


def test_scalar_overlap_falls_with_distance():
    encoder = htm.ScalarEncoder(0, 100, size=121)
    assert [overlap(encoder, 0, value) for value in (0, 1, 10, 21, 100)] == [21, 20, 11, 0, 0]
    with pytest.raises(SemdbError, match="101 is outside"):
        encoder.encode(101)


def test_log_measures_ratios():
    encoder = htm.LogEncoder(1, 1e6)
    assert overlap(encoder, 1, 1.5) == pytest.approx(overlap(encoder, 1000, 1500), abs=1)
    assert overlap(encoder, 1, 11) == 0 < overlap(encoder, 1000, 1010)


@given(st.integers(-(10**12), 10**12), st.integers(0, 99))
def test_one_hash_step_moves_one_bit(step, seed):
    assert overlap(htm.HashScalarEncoder(1, size=105, seed=seed), step, step + 1) == 20


def test_distant_values_get_distinct_hash_codes():
    encoder = htm.HashScalarEncoder(1)
    values = [*range(-5000, 5000), *(sign * 10.0**power for power in range(5, 308) for sign in (1, -1))]
    assert len({encoder.encode(value) for value in values}) == len(values)


@pytest.mark.parametrize(("size", "on_bits"), [(30, 21), (100, 3), (1000, 1)])
def test_a_hash_encoder_too_small_is_refused(size, on_bits):
    with pytest.raises(SemdbError, match="too few codes"):
        htm.HashScalarEncoder(1, size=size, on_bits=on_bits)


def test_a_refused_record_does_not_move_a_delta():
    steps = htm.HashScalarEncoder(1)
    encoder = htm.RecordEncoder({"x": htm.DeltaEncoder(steps), "y": steps})
    encoder.encode({"x": 10, "y": 0})
    with pytest.raises(SemdbError, match="field 'y'"):
        encoder.encode({"x": 500, "y": math.nan})
    assert encoder.encode({"x": 13, "y": 7}) == steps.encode(3).concatenate(steps.encode(7))
    encoder.reset()
    assert encoder.encode({"x": 99, "y": 7}) == steps.encode(0).concatenate(steps.encode(7))


def test_categories_share_nothing():
    encoder = htm.CategoryEncoder({"red", "green", "blue"})
    assert encoder.categories == ("blue", "green", "red")
    assert {overlap(encoder, *pair) for pair in combinations(encoder.categories, 2)} == {0}
    with pytest.raises(SemdbError, match="did you mean 'green'"):
        encoder.encode("gren")


def test_cyclic_wraps_round():
    encoder = htm.CyclicEncoder(360, size=360)
    assert [overlap(encoder, 0, angle) for angle in (359, 1, 720, -1e-20, 180)] == [20, 20, 21, 21, 0]


@pytest.mark.parametrize("midnight", ["2024-01-08", "2024-02-29", "2024-03-01", "2025-01-01", "2024-03-31"])
def test_dates_are_smooth_across_mondays_leap_days_and_new_year(midnight):
    moments = [datetime.fromisoformat(midnight) + timedelta(minutes=n) for n in range(-180, 180)]
    encoder = htm.DateEncoder()
    assert min(overlap(encoder, *pair) for pair in pairwise(moments)) >= encoder.on_bits - 3


def test_dates_follow_the_wall_clock_through_a_clock_change():
    encoder, naive = htm.DateEncoder(), datetime(2024, 10, 27, 1, 30)
    summer, winter = naive.replace(tzinfo=timezone(timedelta(hours=1))), naive.replace(tzinfo=UTC, fold=1)
    spellings = [naive, summer, winter, "2024/10/27 1:30", np.datetime64("2024-10-27T01:30:00.000000000")]
    assert len({encoder.encode(moment) for moment in spellings}) == 1
    assert encoder.encode(date(2024, 10, 27)) == encoder.encode("2024-10-27T00:00")


@pytest.mark.parametrize("dimensions", [1, 2, 3, 30])
def test_near_places_overlap(dimensions):
    encoder, rest = htm.CoordinateEncoder(dimensions, radius=10), [7] * (dimensions - 1)
    assert overlap(encoder, [0, *rest], [1, *rest]) > 30
    assert overlap(encoder, [0, *rest], [50, *rest]) < 8


def test_speed_widens_the_radius():
    encoder = htm.MovementEncoder(2, radius=5)
    assert overlap(encoder, ((0, 0), 0), ((20, 0), 0)) < 8
    assert overlap(encoder, ((0, 0), 40), ((20, 0), 40)) > 18
    assert overlap(encoder, ((0, 0), 0), ((0, 0), 1)) > 18


def test_words_used_alike_overlap():
    encoder = htm.WordEncoder()
    encoder.learn(
        [f"The {pet} sleeps indoors. My {pet} eats meat." for pet in ("cat", "dog")] + ["A red car drives fast."]
    )
    assert 30 < overlap(encoder, "Cat", "dog") < encoder.on_bits
    assert max(overlap(encoder, "cat", other) for other in ("car", "unseen")) < 6


@pytest.mark.parametrize("seed", range(4))
def test_rare_words_of_a_kind_overlap_with_no_neighbour_in_common(seed):
    chance = random.Random(seed)
    lines = [f"{kind}verb{chance.randrange(20)} {kind}noun{chance.randrange(20)}" for kind in "ab" for _ in range(2000)]
    encoder = htm.WordEncoder(size=10_000, on_bits=200, seed=seed)  # 4 bits are shared by chance
    encoder.learn([*lines, "averb1 quince", "averb2 medlar", "bverb1 spanner"])
    assert overlap(encoder, "quince", "medlar") > 30 > 12 > overlap(encoder, "quince", "spanner")


def test_a_word_is_found_however_it_is_typed():
    encoder = htm.WordEncoder()
    encoder.learn("Don’t close the café. हिन्दी भाषा")
    assert {"हिन्दी", "भाषा"} <= set(encoder.words)
    for learned, typed in (("don’t", "DON'T"), ("café", "cafe\u0301"), ("close", '"Close,"')):
        assert encoder.encode(learned) == encoder.encode(typed)


def test_messages_name_the_cause():
    delta = htm.DeltaEncoder(htm.ScalarEncoder(-1, 1))
    delta.encode(1)
    for mistake, message in (
        (lambda: delta.encode(5), "the change to 5 cannot be encoded: 4.0 is outside"),
        (lambda: htm.CategoryEncoder([]), "at least one category"),
        (lambda: htm.LogEncoder(5, 2), "below maximum, but they are 5 and 2"),
        (lambda: htm.DateEncoder().encode("02/03/2024"), "such as 2024-02-29"),
        (lambda: htm.SDR.from_superposition({"1": math.nan}, 9), "finite"),
        (lambda: htm.SDR.from_superposition([1], 9), "not a list"),
    ):
        with pytest.raises(SemdbError, match=message):
            mistake()


def test_whole_numbers_read_as_floats_are_categories():
    assert htm.CategoryEncoder(np.array([1.0, 2.0])).encode(2) == htm.CategoryEncoder([1, 2]).encode(2.0)


def test_weekends_and_holidays_are_told_from_other_days():
    def codes(days, **part):
        encoder = htm.DateEncoder(time_of_day=0, weekday=0, season=0, **part)
        return [encoder.encode(day).overlap(encoder.encode("2024-03-06")) for day in days]  # a plain Wednesday

    days = ["2024-03-08 23:59", "2024-03-09", "2024-03-10 23:59", "2024-03-11"]
    assert codes(days, weekend=True) == [21, 0, 0, 21]
    assert codes(days, weekend=[4, 5]) == [0, 0, 21, 21]
    days = ["1999-12-25 18:00", "2024-03-29", "2025-03-29", "2028-02-29"]
    assert codes(days, holidays=["12-25", "2024/3/29", "2-29"]) == codes(days, holidays="12-25,2024-03-29,02-29")
    assert codes(days, holidays=["12-25", "2024-03-29", "02-29"]) == [0, 0, 21, 0]
    for part in ({"holidays": ["25-12"]}, {"holidays": 3}, {"weekend": [7]}, {"weekend": "no"}):
        with pytest.raises(SemdbError, match=r"holiday|weekend"):
            htm.DateEncoder(**part)
