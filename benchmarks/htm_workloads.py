"""The HTM workloads, run the same way on either library. `htm.py` starts this file in each one's Python.

It prints one JSON object. Each library is imported inside its class, since no Python has both.
"""

import csv
import json
import random
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np

COLUMNS, ACTIVE = 2048, 40
VALUE_BITS, VALUE_ON, TIME_BITS, TIME_ON = 768, 30, 256, 10
SHAPES = {"predictable": (COLUMNS, 32), "65,536 x 10": (65_536, 10)}
INITIAL, PUNISHMENT = 0.21, 0.002  # for learning curves, on both sides; semdb is timed with its defaults


class Semdb:
    def __init__(self):
        from semdb import htm

        self.htm = htm
        self.sdr = htm.SDR

    def encoder(self, minimum, maximum):
        value = self.htm.ScalarEncoder(minimum, maximum, size=VALUE_BITS, on_bits=VALUE_ON)
        hours = 24 * TIME_ON / TIME_BITS
        clock = self.htm.DateEncoder(time_of_day=hours, weekday=0, season=0, bits_per_part=TIME_ON)
        record = self.htm.RecordEncoder({"value": value, "time": clock})
        return lambda moment, number: record.encode({"value": number, "time": moment})

    def pooler(self, boost=None):
        pooler = self.htm.SpatialPooler(VALUE_BITS + TIME_BITS, COLUMNS, ACTIVE, boost_strength=boost)
        return pooler.compute, pooler.save

    def memory(self, columns=COLUMNS, cells=32, punishment=None):
        settings = {} if punishment is None else {"initial": INITIAL, "punishment": punishment}
        memory = self.htm.TemporalMemory(columns, cells, **settings)
        return memory.compute, memory.reset, memory.save


class HtmCore:
    def __init__(self):
        from htm.bindings import algorithms, encoders, sdr

        self.algorithms, self.encoders, self.SDR = algorithms, encoders, sdr.SDR

    def sdr(self, size, indices):
        bits = self.SDR(size)
        bits.sparse = indices
        return bits

    def encoder(self, minimum, maximum):
        settings = self.encoders.ScalarEncoderParameters()
        settings.size, settings.activeBits = VALUE_BITS, VALUE_ON
        settings.minimum, settings.maximum = minimum, maximum
        value = self.encoders.ScalarEncoder(settings)
        settings = self.encoders.ScalarEncoderParameters()
        settings.size, settings.activeBits = TIME_BITS, TIME_ON
        settings.minimum, settings.maximum, settings.periodic = 0, 24, True
        clock, joined = self.encoders.ScalarEncoder(settings), self.SDR(VALUE_BITS + TIME_BITS)
        return lambda moment, number: joined.concatenate(
            value.encode(number), clock.encode(moment.hour + moment.minute / 60)
        )

    def pooler(self, boost=0.0):
        size = VALUE_BITS + TIME_BITS
        pooler = self.algorithms.SpatialPooler(
            [size],
            [COLUMNS],
            potentialRadius=size,
            potentialPct=0.85,
            globalInhibition=True,
            localAreaDensity=ACTIVE / COLUMNS,
            synPermConnected=0.1,
            synPermActiveInc=0.05,
            synPermInactiveDec=0.008,
            boostStrength=boost,
            seed=1,
        )
        columns = self.SDR(COLUMNS)

        def compute(bits):
            pooler.compute(bits, True, columns)
            return columns

        return compute, pooler.saveToFile

    def memory(self, columns=COLUMNS, cells=32, punishment=0.0):
        memory = self.algorithms.TemporalMemory(
            [columns],
            cellsPerColumn=cells,
            activationThreshold=13,
            minThreshold=10,
            maxNewSynapseCount=20,
            initialPermanence=INITIAL,
            connectedPermanence=0.5,
            permanenceIncrement=0.1,
            permanenceDecrement=0.1,
            predictedSegmentDecrement=punishment,
            seed=1,
        )

        def compute(active):
            memory.compute(active, True)
            return memory.anomaly

        return compute, memory.reset, memory.saveToFile


def timed(step, inputs):
    """Return the CPU microseconds a step, and the results."""
    start = time.process_time()
    results = [step(item) for item in inputs]
    return (time.process_time() - start) / len(inputs) * 1e6, results


def saved_megabytes(save):
    with tempfile.TemporaryDirectory() as folder:
        save(str(path := Path(folder, "model")))
        return path.stat().st_size / 1e6


def predictable(library, columns, cells, **settings):
    """Time 20 passes over 50 sequences of 20 symbols. A pass's anomaly leaves out each first symbol."""
    chance = random.Random(0)
    symbols = [library.sdr(columns, sorted(chance.sample(range(columns), ACTIVE))) for _ in range(200)]
    sequences = [chance.choices(symbols, k=20) for _ in range(50)]
    compute, reset, save = library.memory(columns, cells, **settings)

    def learn(sequence):
        reset()
        return [compute(symbol) for symbol in sequence][1:]

    each, anomalies = timed(learn, sequences * 20)
    return each / 20, np.reshape(anomalies, (20, -1)).mean(axis=1), save


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [(datetime.fromisoformat(row["timestamp"]), float(row["value"])) for row in csv.DictReader(file)]


def noisy(library, columns, **settings):
    """Time one pass over a pooler's output."""
    remember, _, save = library.memory(**settings)
    each, anomalies = timed(remember, [library.sdr(COLUMNS, indices) for indices in columns])
    return each, np.mean(anomalies), save


def value_range(rows):
    values = [value for _, value in rows]
    return min(values), max(values)


def pipeline(library, rows):
    encode, (pool, _), (remember, _, _) = library.encoder(*value_range(rows)), library.pooler(), library.memory()
    return lambda row: remember(pool(encode(*row)))


def measure(library, rows, inputs):
    """`inputs` holds the same encoded bits and active columns for both libraries."""
    figures = {}
    timed(pipeline(library, rows), rows[:200])  # loads compiled code
    bits = [library.sdr(VALUE_BITS + TIME_BITS, indices) for indices in inputs["bits"][:10_000]]
    pool, save = library.pooler()
    figures["pooler, µs"] = timed(pool, bits)[0]
    figures["pooler file, MB"] = saved_megabytes(save)
    figures["pooler with boosting, µs"] = timed(library.pooler(boost=3.0)[0], bits)[0]
    for name, shape in SHAPES.items():
        figures[f"memory, {name}, µs"], _, save = predictable(library, *shape)
        figures[f"memory file, {name}, MB"] = saved_megabytes(save)
    figures["memory, noisy, µs"], _, save = noisy(library, inputs["columns"])
    figures["memory file, noisy, MB"] = saved_megabytes(save)
    figures["pipeline, µs"], anomalies = timed(pipeline(library, rows), rows)
    figures["anomaly, pipeline"] = np.mean(anomalies)
    return figures | learning_curves(library, inputs, 0.0) | learning_curves(library, inputs, PUNISHMENT)


def learning_curves(library, inputs, punishment):
    figures, label = {}, f"anomaly, punishment {punishment:g}"
    for name, shape in SHAPES.items():
        curve = predictable(library, *shape, punishment=punishment)[1]
        figures |= {f"{label}, {name}, pass {n}": curve[n - 1] for n in (5, 10, 20)}
    figures[f"{label}, noisy"] = noisy(library, inputs["columns"], punishment=punishment)[1]
    return figures


def make_inputs(library, rows):
    encode, (pool, _) = library.encoder(*value_range(rows)), library.pooler()
    inputs = {"bits": [], "columns": []}
    for row in rows:
        bits = encode(*row)
        inputs["bits"].append(bits.sparse.tolist())
        inputs["columns"].append(sorted(pool(bits).sparse.tolist()))
    return inputs


def main():
    job, data = sys.argv[1:]
    rows = read_rows(data)
    if job == "inputs":
        json.dump(make_inputs(HtmCore(), rows), sys.stdout)
    else:
        json.dump(measure({"semdb": Semdb, "htm.core": HtmCore}[job](), rows, json.load(sys.stdin)), sys.stdout)


if __name__ == "__main__":
    main()
