"""Show how training makes a pooler's columns tolerate noise in its input (Cui, Ahmad and Hawkins 2017)."""

import numpy as np
import plotly.graph_objects as go

from semdb.htm import SDR, SpatialPooler

NOISE = [tenths / 10 for tenths in range(11)]


def columns_kept(pooler, patterns, noise):
    """The share of a pattern's columns that stay when this share of its bits has moved."""
    kept = [
        pooler.compute(pattern, learn=False).overlap(pooler.compute(pattern.with_noise(noise, seed), learn=False))
        for seed, pattern in enumerate(patterns)
    ]
    return np.mean(kept) / pooler.active_columns


def main():
    patterns = [SDR.random(1024, 20 + 2 * number, seed=number) for number in range(100)]  # 2% to 21% of bits on
    pooler, figure = SpatialPooler(1024), go.Figure()
    for passes in range(41):
        if passes in (0, 5, 40):
            curve = {noise: columns_kept(pooler, patterns, noise) for noise in NOISE}
            print(f"after {passes} passes, {curve[0.4]:.0%} of columns stay when 40% of bits move")
            figure.add_scatter(x=NOISE, y=[*curve.values()], name=f"{passes} passes")
        for pattern in patterns:
            pooler.compute(pattern)
    figure.update_xaxes(title="input bits moved", tickformat=".0%").update_yaxes(title="columns kept", tickformat=".0%")
    figure.update_layout(title="A pooler's tolerance of noise").write_html("noise.html")
    print("wrote noise.html")


if __name__ == "__main__":
    main()
