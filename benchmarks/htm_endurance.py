"""Time a temporal memory over a million steps of a stream that never stops bringing new transitions."""

import argparse
import copy
import random
import statistics
import time

from semdb.htm import SDR, TemporalMemory


def timed(memory, inputs):
    """The time of a step in µs, and the mean anomaly."""
    began = time.process_time()
    anomaly = sum(map(memory.compute, inputs)) / len(inputs)
    return (time.process_time() - began) / len(inputs) * 1e6, anomaly


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--noise", type=float, default=0.05, help="the share of steps that are random")
    parser.add_argument("--max-segments", type=int, default=TemporalMemory().max_segments)
    arguments = parser.parse_args()
    chance, memory = random.Random(0), TemporalMemory(max_segments=arguments.max_segments)
    symbols = [SDR.random(2048, 40, seed) for seed in range(5000)]
    stretch = arguments.steps // 10

    def stream(start, length):
        steps = range(start, start + length)
        return [chance.choice(symbols) if chance.random() < arguments.noise else symbols[n % 48] for n in steps]

    kept = {}
    for start in range(0, 10 * stretch, stretch):
        each, anomaly = timed(memory, stream(start, stretch))
        print(f"to step {start + stretch:,}: {each:.1f} µs, anomaly {anomaly:.3f}, {memory.segment_count:,} segments")
        if start // stretch in (0, 1, 4, 9):
            kept[start + stretch] = copy.copy(memory) if start < 9 * stretch else memory
    # A machine's speed drifts over minutes, so take turns between the memory as it was at several ages.
    turns = [stream(turn * 4800, 4800) for turn in range(10)]
    times = [[timed(aged, inputs)[0] for aged in kept.values()] for inputs in turns]
    for age, column in zip(kept, zip(*times, strict=True), strict=True):
        print(f"side by side, after {age:,} steps: {statistics.median(column):.1f} µs")


if __name__ == "__main__":
    main()
