"""Random codes that depend on the seed and a name alone, so on no platform, version or order of learning."""

from collections.abc import Iterable
from hashlib import shake_128

import numpy as np

from semdb.sequences.settings import Settings
from semdb.values.vectors import Ints


def word_code(word: str, settings: Settings) -> list[int]:
    """The word's on bits, rising."""
    stream = shake_128(f"{settings.seed} word {word}".encode())
    draws, bits = settings.on_bits, dict[int, None]()
    while len(bits) < settings.on_bits:
        draws += draws // 4 + 1
        bits = dict.fromkeys((np.frombuffer(stream.digest(8 * draws), "<u8") % settings.total_bits).tolist())
    return sorted(list(bits)[: settings.on_bits])


def node_cells(nodes: Iterable[str], settings: Settings) -> Ints:
    """For each node, one cell in each of its word's columns."""
    prefix, size = f"{settings.seed} ", 2 * settings.on_bits
    draws = b"".join([shake_128((prefix + node).encode()).digest(size) for node in nodes])
    cells: Ints = np.frombuffer(draws, "<u2") % settings.column_size
    return cells.astype(np.uint8).reshape(-1, settings.on_bits)
