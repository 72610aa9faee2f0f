"""Time a temporal memory over a million steps of a stream that never stops bringing new transitions."""

import argparse
import random
import time

from semdb.htm import SDR, TemporalMemory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--noise", type=float, default=0.05, help="the share of steps that are random")
    parser.add_argument("--max-segments", type=int, default=TemporalMemory().max_segments)
    arguments = parser.parse_args()
    chance, memory = random.Random(0), TemporalMemory(max_segments=arguments.max_segments)
    symbols = [SDR.random(2048, 40, seed) for seed in range(5000)]
    stretch = arguments.steps // 10
    for start in range(0, 10 * stretch, stretch):
        steps = range(start, start + stretch)
        inputs = [chance.choice(symbols) if chance.random() < arguments.noise else symbols[n % 48] for n in steps]
        began = time.process_time()
        anomaly = sum(map(memory.compute, inputs)) / stretch
        each = (time.process_time() - began) / stretch * 1e6
        print(
            f"to step {steps.stop:,}: {each:.1f} µs, anomaly {anomaly:.3f}, {memory.segment_count:,} segments",
            flush=True,
        )


if __name__ == "__main__":
    main()
