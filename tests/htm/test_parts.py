import copy
import inspect
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from semdb import Database, SemdbError, htm
from semdb.htm import SDR, Part
from semdb.htm.part import KINDS

HERE = Path(__file__).parent  # each release wrote the files in its own folder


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
    "classifier": (lambda: htm.Classifier(64, 1), predict(lambda n: n % 5)),
    "anomaly-likelihood": (lambda: htm.AnomalyLikelihood(window=3, warm_up=8), lambda part, n: part.compute(n % 7 / 7)),
    "pipeline": (
        lambda: htm.Pipeline(
            htm.RecordEncoder({"n": htm.ScalarEncoder(0, 9), "change": htm.DeltaEncoder(htm.CyclicEncoder(9))}),
            steps=[1, 3],
            pooler={"columns": 256, "increment": 0.05, "decrement": 0, "boost_strength": 0},
            memory={"cells_per_column": 4},
            likelihood={"warm_up": 8},
        ),
        lambda pipeline, n: pipeline.compute({"n": n % 5, "change": n % 3}),
    ),
}
DEFAULTS_OF_0_1_0 = {
    "memory": {"initial": 0.21, "punishment": 0.002},
    "number-predictor": {"rate": 0.2, "method": "median"},
}


def warmed_up(kind, **settings):
    make, step = PARTS[kind]
    part = Part.from_settings(make().settings() | settings) if settings else make()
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


@pytest.mark.parametrize("path", sorted(HERE.glob("0.*/*.htm")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_old_files_open_and_a_seed_means_the_same_on_every_platform(path):
    defaults = DEFAULTS_OF_0_1_0.get(path.stem, {}) if path.parent.name == "0.1.0" else {}
    old, new = Part.load(path), warmed_up(path.stem, **defaults)
    assert (old.settings(), carry_on(old)) == (new.settings(), carry_on(new))


@pytest.mark.parametrize("kind", PARTS)
def test_leaving_out_a_setting_that_is_at_its_default_changes_nothing(kind):
    settings = PARTS[kind][0]().settings()
    for name, parameter in inspect.signature(KINDS[kind]).parameters.items():
        if settings[name] == parameter.default:
            others = {other: value for other, value in settings.items() if other != name}
            assert Part.from_settings(others).settings() == settings


@pytest.mark.parametrize("kind", PARTS)
def test_a_database_keeps_any_part(kind, tmp_path):
    db, part = Database(), warmed_up(kind)
    db.add_part("trained", part)
    db.add_part("new", Part.from_settings(part.settings()))
    db.save(tmp_path / "parts.semdb")
    db = Database()
    db.load(tmp_path / "parts.semdb")
    assert db.part("new").settings() == part.settings()
    assert carry_on(db.part("trained")) == carry_on(part)


def test_hashed_codes_are_the_same_on_every_platform():
    recorded = json.loads((HERE / "0.1.0" / "codes.json").read_text(encoding="utf-8"))
    assert {kind: carry_on(warmed_up(kind))[0] for kind in recorded} == recorded


@pytest.mark.parametrize(
    "kind",
    [
        "word",
        "pooler",
        "memory",
        "symbol-predictor",
        "number-predictor",
        "classifier",
        "anomaly-likelihood",
        "pipeline",
    ],
)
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
        Part.from_state(htm.CyclicEncoder(7).to_state() | {"version": 99})
    with pytest.raises(AttributeError, match="fixed"):
        htm.TemporalMemory().columns = 10**6


def test_every_part_gives_the_same_with_the_compiler_off():
    code = (
        f"import runpy; t = runpy.run_path({__file__!r}); print([t['carry_on'](t['warmed_up'](k)) for k in t['PARTS']])"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", f"{[carry_on(warmed_up(kind)) for kind in PARTS]}\n")
