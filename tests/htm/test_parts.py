import copy
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from semdb import SemdbError, htm
from semdb.htm import SDR, Part
from semdb.htm.part import KINDS

SAVED = Path(__file__).with_name("version-1")


def bits(step):
    return SDR.random(64, 12, step % 5)


def word_encoder():
    encoder = htm.WordEncoder()
    encoder.learn("w0 w1 w2. w3 w1 w2.")
    return encoder


def encode(value):
    return lambda encoder, step: list(encoder.encode(value(step)))


def remember(memory, step):
    return [memory.anomaly, memory.compute(bits(step)), list(memory.winner_cells), list(memory.predictive_cells)]


def predict(value):
    return lambda part, step: part.learn(bits(step), value(step)) or part.predict(bits(step))


PARTS = {
    "scalar": (lambda: htm.ScalarEncoder(0, 99), encode(int)),
    "log": (lambda: htm.LogEncoder(1, 99, clip=True), encode(int)),
    "cyclic": (lambda: htm.CyclicEncoder(7), encode(int)),
    "hash-scalar": (lambda: htm.HashScalarEncoder(0.3, seed=4), encode(int)),
    "delta": (lambda: htm.DeltaEncoder(htm.HashScalarEncoder(1)), encode(lambda n: n * n)),
    "category": (lambda: htm.CategoryEncoder([0, 1, "two"]), encode(lambda n: n % 2)),
    "date": (htm.DateEncoder, encode(lambda n: f"{1990 + n}-03-01 12:00")),
    "coordinate": (lambda: htm.CoordinateEncoder(2, 3), encode(lambda n: (n, -n))),
    "movement": (lambda: htm.MovementEncoder(1, 3), encode(lambda n: ([n], n))),
    "word": (word_encoder, encode(lambda n: f"w{n % 5}")),
    "record": (
        lambda: htm.RecordEncoder({"kind": word_encoder(), "n": htm.DeltaEncoder(htm.CyclicEncoder(9))}),
        encode(lambda n: {"kind": "w0", "n": n}),
    ),
    "pooler": (lambda: htm.SpatialPooler(64, 32, 4, boost_strength=3, seed=4), lambda p, n: list(p.compute(bits(n)))),
    "memory": (
        lambda: htm.TemporalMemory(64, 4, matching_threshold=6, activation_threshold=8, max_segments=70),
        remember,
    ),
    "symbol-predictor": (lambda: htm.SymbolPredictor(64, 2, slots=2), predict(lambda n: f"s{n % 3}")),
    "number-predictor": (lambda: htm.NumberPredictor(64, 2), predict(float)),
}


def warmed_up(kind):
    make, step = PARTS[kind]
    part = make()
    for number in range(23):
        step(part, number)
    return part


def carry_on(part):
    return [PARTS[part.kind][1](part, number) for number in range(23, 33)]


def test_every_kind_is_covered():
    assert set(PARTS) == {kind for kind, part in KINDS.items() if part.__module__.startswith("semdb.htm")}


@pytest.mark.parametrize("kind", PARTS)
def test_copies_and_files_resume_bit_for_bit_mid_sequence(kind, tmp_path):
    part = warmed_up(kind)
    part.save(tmp_path / "part")
    state = part.to_state()
    twins = [Part.load(tmp_path / "part"), copy.copy(part), copy.deepcopy(part), pickle.loads(pickle.dumps(part))]
    results = carry_on(part)
    for twin in [*twins, Part.from_state(state)]:
        assert carry_on(twin) == results
    assert Part.from_settings(json.loads(json.dumps(part.settings()))).settings() == part.settings()


@pytest.mark.parametrize("kind", PARTS)
def test_old_files_open_and_a_seed_means_the_same_on_every_platform(kind):
    assert carry_on(Part.load(SAVED / f"{kind}.htm")) == carry_on(warmed_up(kind))


def test_hashed_codes_are_the_same_on_every_platform():
    recorded = json.loads((SAVED / "codes.json").read_text(encoding="utf-8"))
    assert {kind: carry_on(warmed_up(kind))[0] for kind in recorded} == recorded


@pytest.mark.parametrize("kind", ["word", "pooler", "memory", "symbol-predictor", "number-predictor"])
def test_altered_arrays_never_reach_a_kernel(kind):
    state = warmed_up(kind).to_state()
    for name, array in state["learned"].items():
        wrong = [None, "text"] if name not in ("words", "symbols") else [None]
        if isinstance(array, np.ndarray):
            extreme = np.nan if array.dtype.kind == "f" else np.iinfo(array.dtype).max
            wrong += [array.astype(np.complex64), array[None], np.full(array.shape or 1, extreme, array.dtype)]
        for value in wrong:
            if isinstance(value, np.ndarray) and not value.size and value.ndim == 1:
                continue
            with pytest.raises(SemdbError):
                Part.from_state(state | {"learned": state["learned"] | {name: value}})


def test_mistakes_are_named(tmp_path):
    htm.CyclicEncoder(7).save(tmp_path / "ring")
    with pytest.raises(SemdbError, match="ring: expected the kind memory, not 'cyclic'"):
        htm.TemporalMemory.load(tmp_path / "ring")
    with pytest.raises(SemdbError, match="did you mean 'period'"):
        htm.Encoder.from_settings({"kind": "cyclic", "perod": 7})
    with pytest.raises(SemdbError, match="upgrade"):
        Part.from_state(htm.CyclicEncoder(7).to_state() | {"version": 2})
    with pytest.raises(AttributeError, match="fixed"):
        htm.TemporalMemory().columns = 10**6


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)


USE_A_KERNEL = "import sys, semdb; assert 'numba' not in sys.modules; import semdb.htm as h; print(h.SDR.random(99, 3))"


def test_only_the_first_compile_is_announced(tmp_path):
    first, second = (run_python(USE_A_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("compiling") == 1
    assert (second.stderr, second.stdout) == ("", f"{SDR.random(99, 3)}\n")


def test_it_works_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    result = run_python(
        USE_A_KERNEL,
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
    )
    assert result.stdout == f"{SDR.random(99, 3)}\n"
