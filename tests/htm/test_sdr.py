import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError
from semdb.htm import SDR

bit_sets = st.sets(st.integers(0, 99), max_size=40)


@given(bit_sets, bit_sets)
def test_operations_agree_with_sets(first, second):
    a, b = SDR(100, first), SDR(100, second)
    assert list(a | b) == sorted(first | second)
    assert list(a & b) == sorted(first & second)
    assert a.overlap(b) == len(first & second)
    assert a.concatenate(b) == SDR(200, first | {bit + 100 for bit in second})


@given(bit_sets)
def test_round_trips(bits):
    sdr = SDR(100, bits)
    assert SDR.from_dense(sdr.to_dense()) == sdr
    assert dict(sdr.to_superposition()) == {str(bit): 1 for bit in bits}
    assert SDR.from_superposition(sdr.to_superposition(), 100) == sdr
    assert {pickle.loads(pickle.dumps(sdr)), copy.deepcopy(sdr)} == {sdr}


@given(bit_sets, st.floats(0, 1), st.integers(0, 2**63 - 1))
def test_noise_and_subsampling_move_exactly_what_is_asked(bits, fraction, seed):
    sdr, count = SDR(100, bits), round(fraction * len(bits))
    noisy, fewer = sdr.with_noise(fraction, seed), sdr.subsample(count, seed)
    assert (len(noisy), noisy.overlap(sdr)) == (len(sdr), len(sdr) - count)
    assert len(fewer) == fewer.overlap(sdr) == count


def test_an_sdr_cannot_be_changed_after_its_checks():
    source = np.array([1, 2], np.int32)
    sdr = SDR(10, source)
    source[0] = 99
    assert list(sdr) == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        sdr.indices[0] = 99


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SDR(10, [10]), "index 10 is outside"),
        (lambda: SDR(10, [3, -1]), "index -1 is outside"),
        (lambda: SDR(10, [2**32 + 1]), "outside"),
        (lambda: SDR(10, [1.5]), "whole numbers"),
        (lambda: SDR(10, [True, False]), "from_dense"),
        (lambda: SDR(0), "size"),
        (lambda: SDR(10) | SDR(11), "10 bits, not one of 11"),
        (lambda: SDR.from_dense([0, np.nan]), "zeros and ones"),
        (lambda: SDR.from_superposition({"cat": 1}, 10), "not a bit"),
        (lambda: SDR(3, [0, 1]).with_noise(1), "only 1 are off"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(SemdbError, match=message):
        make()
