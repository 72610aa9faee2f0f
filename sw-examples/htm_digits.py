"""Read digits with a spatial pooler and a classifier, and draw what some columns have learned."""

import argparse
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from semdb import SemdbError
from semdb.files import read_bytes
from semdb.htm import SDR, Classifier, SpatialPooler

SIDE = 28
CORNERS = np.array([(5, 9), (5, 19), (14, 9), (14, 19), (23, 9), (23, 19)])
STROKES = ["01540", "135", "013245", "0132354", "023135", "102354", "104532", "015", "0154023", "32015"]


def drawn(count, seed):
    """Digits as a shaky hand would draw them, in lines between six corners."""
    chance = np.random.default_rng(seed)
    labels, images = chance.integers(10, size=count), np.zeros((count, SIDE, SIDE))
    for image, label in zip(images, labels, strict=True):
        path = (CORNERS + chance.normal(0, 1.2, (6, 2)) + chance.normal(0, 1, 2))[[*map(int, STROKES[label])]]
        rows, columns = np.linspace(path[:-1], path[1:], 24).reshape(-1, 2).clip(0, SIDE - 2).astype(int).T
        for down, right in np.ndindex(2, 2):
            image[rows + down, columns + right] = 1
    return images, labels


def read_mnist(folder, part):
    """Read the IDX files of MNIST or its like, gzipped or not."""

    def read(name, header):
        paths = sorted(path for path in folder.glob(f"{part}-{name}*") if path.is_file())
        if not paths:
            raise SystemExit(f"{folder} has no file named {part}-{name}...")
        try:
            return np.frombuffer(read_bytes(paths[0]), np.uint8)[header:]
        except SemdbError as error:
            raise SystemExit(str(error)) from None

    images, labels = read("images", 16), read("labels", 8)
    if not len(labels) or len(images) != len(labels) * SIDE * SIDE:
        raise SystemExit(f"{folder} does not hold one image of {SIDE} by {SIDE} for each {part} label")
    return images.reshape(-1, SIDE, SIDE), labels


def as_bits(images, labels):
    return [(SDR.from_dense(image > image.mean()), label) for image, label in zip(images, labels, strict=True)]


def accuracy(pooler, train, test, **settings):
    classifier = Classifier(pooler.columns, **settings)
    for bits, label in train:
        classifier.learn(pooler.compute(bits, learn=False), label)
    guesses = (next(iter(classifier.predict(pooler.compute(bits, learn=False))), None) for bits, _ in test)
    return np.mean([guess == label for guess, (_, label) in zip(guesses, test, strict=True)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="MNIST's four files; by default, digits are generated")
    folder = parser.parse_args().folder
    train = as_bits(*read_mnist(folder, "train") if folder else drawn(2000, seed=0))
    test = as_bits(*read_mnist(folder, "t10k") if folder else drawn(500, seed=1))

    # Each column sees a patch and competes with its neighbours, so it learns one stroke in one place.
    pooler = SpatialPooler(
        SIDE * SIDE,
        columns=6400,
        active_columns=320,
        input_shape=(SIDE, SIDE),
        column_shape=(80, 80),
        potential_radius=4,
        potential_fraction=0.5,
        inhibition_radius=4,
        stimulus_threshold=3,
        increment=0.01,
        decrement=0.02,
        boost_strength=10,
    )
    before = accuracy(pooler, train, test, rate=5)
    for bits, _ in train[:10_000]:
        pooler.compute(bits)
    after = accuracy(pooler, train, test, rate=5)
    print(f"read rightly: {before:.1%} with an untrained pooler, {after:.1%} with a trained one")

    figure = make_subplots(2, 6, row_titles=["image", "its columns' connections"])
    for place, (bits, _) in enumerate(test[:6], 1):
        seen = sum(pooler.connections(column).to_dense().astype(int) for column in pooler.compute(bits, learn=False))
        for row, pixels in enumerate((bits.to_dense(), seen), 1):
            picture = go.Heatmap(z=np.resize(pixels, (SIDE, SIDE))[::-1], colorscale="Greys", showscale=False)
            figure.add_trace(picture, row, place)
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    figure.update_layout(title=f"Digits: {after:.1%} read rightly", width=1200, height=540).write_html("digits.html")
    print("wrote digits.html")


if __name__ == "__main__":
    main()
