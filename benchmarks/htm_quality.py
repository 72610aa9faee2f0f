"""What semdb.htm's defaults reach on tasks with known results. Those whose data is not given are skipped."""

import argparse
from pathlib import Path

import numpy as np
from htm_workloads import read_rows, value_range
from semdb.examples import htm_digits, htm_power, htm_sequences

from semdb.htm import SDR, DateEncoder, RecordEncoder, ScalarEncoder, SpatialPooler, TemporalMemory

SEEDS = range(10)


def report(name, shares):
    print(f"{name}: mean {np.mean(shares):.1%}, worst {min(shares):.1%}", flush=True)


def passes_to_tell_apart():
    """How often "boys eat many cakes" and "girls eat many pies" are read before each predicts only its own end."""
    memory, codes = TemporalMemory(), [SDR.random(2048, 40, seed) for seed in range(6)]
    for passes in range(1, 1000):
        right = 0
        for *start, end in ([0, 2, 3, 4], [1, 2, 3, 5]):
            memory.reset()
            for word in start:
                memory.compute(codes[word])
            right += memory.predictive_columns == codes[end]
            memory.compute(codes[end])
        if right == 2:
            return passes
    return "over 1,000"


def columns_kept(pooler, inputs, noise):
    """The share of an input's columns that stay when this share of its bits moves."""
    pairs = ((bits, bits.with_noise(noise, seed)) for seed, bits in enumerate(inputs))
    shared = [pooler.compute(a, learn=False).overlap(pooler.compute(b, learn=False)) for a, b in pairs]
    return np.mean(shared) / pooler.active_columns


def noise_tolerance(path):
    """Train a default pooler on all but the last 500 rows of a series, and add noise to those."""
    rows = read_rows(path)
    encoder = RecordEncoder({"value": ScalarEncoder(*value_range(rows)), "time": DateEncoder()})
    inputs = [encoder.encode({"value": value, "time": time}) for time, value in rows]
    untrained, trained = SpatialPooler(encoder.size, boost_strength=0), SpatialPooler(encoder.size)
    for bits in inputs[:-500]:
        trained.compute(bits)
    for noise in (0.2, 0.4, 0.6):
        before, after = (columns_kept(pooler, inputs[-500:], noise) for pooler in (untrained, trained))
        print(f"{path.name}, columns kept when {noise:.0%} of bits move: {after:.2f}; untrained {before:.2f}")


def default_pooler(folder):
    train, test = (htm_digits.as_bits(*htm_digits.read_mnist(folder, part)) for part in ("train", "t10k"))
    scores = {"untrained": [], "trained": []}
    for seed in SEEDS[:3]:
        pooler = SpatialPooler(train[0][0].size, seed=seed)
        scores["untrained"].append(htm_digits.accuracy(pooler, train, test))
        for bits, _ in train:
            pooler.compute(bits)
        scores["trained"].append(htm_digits.accuracy(pooler, train, test))
    for name, shares in scores.items():
        report(f"{folder.name}, default pooler, {name}", shares)
    used = SDR.union(*(pooler.compute(bits, learn=False) for bits, _ in test))
    print(f"{folder.name}: {len(used):,} of {pooler.columns:,} columns in use")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=Path, nargs="*", default=[], help="folders of MNIST's files, or their like")
    parser.add_argument("--hourly", nargs="*", default=[], help="tables of hourly times and values, such as hotgym")
    parser.add_argument("--series", type=Path, nargs="*", default=[], help="NAB's files, to test noise on the pooler")
    arguments = parser.parse_args()
    runs = [htm_sequences.run(seed) for seed in SEEDS]
    for stage in runs[0]:
        report(f"high order, {stage}, last 200 sequences", [np.mean(run[stage][-200:]) for run in runs])
    print(f"passes to tell two sentences apart: {passes_to_tell_apart()}")
    for path in arguments.hourly:
        times, values = htm_power.read(path)
        errors = htm_power.errors(htm_power.forecast(times, values), values)
        print(f"{Path(path).name}, RMSE:", "; ".join(f"{name} {error:.2f}" for name, error in errors.items()))
    for path in arguments.series:
        noise_tolerance(path)
    for folder in arguments.images:
        default_pooler(folder)


if __name__ == "__main__":
    main()
