"""Random codes that depend on the seed and a name alone, so on no platform, version or order of learning."""

from hashlib import shake_128

import numpy as np

from semdb.sequences.settings import Settings
from semdb.values.vectors import Ints

_BLOCK = 64


def word_code(word: str, settings: Settings) -> list[int]:
    """The word's on bits, rising."""
    stream = shake_128(f"{settings.seed} word {word}".encode())
    draws, bits = settings.on_bits, dict[int, None]()
    while len(bits) < settings.on_bits:
        draws += draws // 4 + 1
        bits = dict.fromkeys((np.frombuffer(stream.digest(8 * draws), "<u8") % settings.total_bits).tolist())
    return sorted(list(bits)[: settings.on_bits])


def node_cells(numbers: range, settings: Settings) -> Ints:
    """For each node, one cell in each of its word's columns. One hash serves a block of nodes."""
    blocks = range(numbers.start // _BLOCK, numbers[-1] // _BLOCK + 1)
    size = 2 * settings.on_bits * _BLOCK
    draws = b"".join([shake_128(f"{settings.seed} nodes {block}".encode()).digest(size) for block in blocks])
    rows = np.frombuffer(draws, "<u2").reshape(-1, settings.on_bits)[numbers.start % _BLOCK :][: len(numbers)]
    cells: Ints = rows % settings.column_size
    return cells.astype(np.uint8)
