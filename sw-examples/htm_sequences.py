"""Learn high-order sequences, then swap their endings, then kill cells (Cui, Ahmad and Hawkins 2016)."""

import argparse
import random

import numpy as np
import plotly.graph_objects as go

from semdb.htm import SDR, TemporalMemory

# The two of a pair differ only at their ends, so the last symbol can be told only from the first.
PAIRS = [("6874230", "1874235"), ("6342785", "1342780"), ("09785341", "29785346"), ("04358796", "24358791")]
SWAPPED = [(one[:-1] + other[-1], other[:-1] + one[-1]) for one, other in PAIRS]
STEPS, WINDOW, KILLED = 10_000, 100, 0.3


def play(memory, pairs, codes, chance):
    """Tell, for each sequence, whether its ending was the one best predicted. Noise parts them, and no reset."""
    hits, steps = [], 0
    while steps < STEPS:
        *start, ending = chance.choice(chance.choice(pairs))
        for symbol in start:
            memory.compute(codes[symbol])
        expected = memory.predictive_columns
        overlaps = {symbol: expected.overlap(code) for symbol, code in codes.items()}
        hits.append(overlaps.pop(ending) > max(overlaps.values()))
        memory.compute(codes[ending])
        memory.compute(SDR.random(2048, 40, chance.getrandbits(32)))
        steps += len(start) + 2
    return hits


def run(seed):
    """Return the hits of each stage."""
    chance, memory = random.Random(seed), TemporalMemory(seed=seed)
    codes = {symbol: SDR.random(2048, 40, chance.getrandbits(32)) for symbol in "0123456789"}
    stages = {"first endings": play(memory, PAIRS, codes, chance)}
    stages["endings swapped"] = play(memory, SWAPPED, codes, chance)
    memory.remove_cells(SDR.random(memory.cells, round(KILLED * memory.cells), seed))
    stages[f"{KILLED:.0%} of cells killed"] = play(memory, SWAPPED, codes, chance)
    return stages


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    figure, hits = go.Figure(), []
    for name, stage in run(abs(parser.parse_args().seed)).items():
        print(f"{name}: {np.mean(stage[:WINDOW]):.0%} right at first, {np.mean(stage[-WINDOW:]):.0%} in the end")
        figure.add_vline(len(hits), line_dash="dot", annotation_text=name)
        hits += stage
    figure.add_scatter(y=[np.mean(hits[max(0, end - WINDOW) : end]) for end in range(1, len(hits) + 1)])
    figure.update_yaxes(tickformat=".0%", range=[0, 1.1])
    figure.update_layout(title=f"Endings predicted, of the last {WINDOW}", xaxis_title="sequences")
    figure.write_html("sequences.html")
    print("wrote sequences.html")


if __name__ == "__main__":
    main()
