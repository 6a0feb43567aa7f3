"""Choose the best items, or count the better ones, from tiles of approximate scores.

A tile comes from a float32 matrix product. Whatever lies within `slack` of a decision is scored
again in double precision, so results never depend on how the tile was cut or rounded. An `exact`
with no factors takes the tile's own value. Ties go to the smaller index.
"""

from typing import NamedTuple

import numpy as np

from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.jit import inlined, kernel
from r4tings_recommender.kernels.simd import LANES, any_above, load, splat, store

NOBODY = np.iinfo(np.int32).max


class Exact(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    bias: np.ndarray


@inlined
def dot(left: np.ndarray, row: int, right: np.ndarray, column: int) -> float:
    value = 0.0
    for f in range(left.shape[1]):
        value += np.float64(left[row, f]) * np.float64(right[column, f])
    return value


@inlined
def _score(exact: Exact, row: int, column: int, tiled: float) -> float:
    if exact.left.shape[1] == 0:
        return exact.bias[column] + tiled
    return exact.bias[column] + dot(exact.left, row, exact.right, column)


@kernel
def score_pairs(exact: Exact, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(out)):
        if columns[j] >= 0:
            known = rows[j] >= 0
            out[j] = _score(exact, rows[j], columns[j], 0.0) if known else exact.bias[columns[j]]


@inlined
def _worse(score: float, item: int, other_score: float, other_item: int) -> bool:
    return score < other_score or (score == other_score and item > other_item)


@inlined
def _replace_worst(
    scores: np.ndarray, items: np.ndarray, row: int, size: int, score: float, item: int
) -> None:
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _worse(
            scores[row, child + 1], items[row, child + 1], scores[row, child], items[row, child]
        ):
            child += 1
        if not _worse(scores[row, child], items[row, child], score, item):
            break
        scores[row, at], items[row, at] = scores[row, child], items[row, child]
        at = child
    scores[row, at], items[row, at] = score, item


@inlined
def offer(scores: np.ndarray, items: np.ndarray, row: int, score: float, item: int) -> None:
    """Give an item to the row's heap, which keeps its worst at place 0."""
    if _worse(scores[row, 0], items[row, 0], score, item):
        _replace_worst(scores, items, row, scores.shape[1], score, item)


def heaps(height: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((height, size), -np.inf), np.full((height, size), NOBODY, np.int32)


@kernel
def sort_heaps(scores: np.ndarray, items: np.ndarray) -> None:
    for row in range(len(scores)):
        for size in range(scores.shape[1] - 1, 0, -1):
            score, item = scores[row, size], items[row, size]
            scores[row, size], items[row, size] = scores[row, 0], items[row, 0]
            _replace_worst(scores, items, row, size, score, item)


@kernel
def mark(seen: Csr, first: int, bits: np.ndarray) -> None:
    for row in range(len(bits)):
        for j in range(seen.indptr[first + row], seen.indptr[first + row + 1]):
            bits[row, seen.indices[j] >> 3] |= 1 << (seen.indices[j] & 7)


@kernel
def keep_best(
    tile: np.ndarray,
    bias: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    exact: Exact,
    slack: np.ndarray,
    seen_bits: np.ndarray,
    scores: np.ndarray,
    items: np.ndarray,
) -> None:
    """Offer a tile to its rows' heaps. `bias` is filled up with -inf to whole vectors."""
    for r in range(len(rows)):
        row, base = rows[r], r * tile.shape[1]
        floor = np.float32(scores[row, 0] - slack[row])
        for start in range(0, tile.shape[1], LANES):
            if not any_above(load(tile, base + start) + load(bias, start), splat(floor)):
                continue
            for j in range(start, start + LANES):
                if tile[r, j] + bias[j] > floor:
                    column = columns[j]
                    if not seen_bits[row, column >> 3] & (1 << (column & 7)):
                        offer(scores, items, row, _score(exact, row, column, tile[r, j]), column)
                        floor = np.float32(scores[row, 0] - slack[row])


class _Bins(NamedTuple):
    """Bin 0 holds all that is under `start`, and bin `last` + 1 all that is far above."""

    start: np.float32
    scale: np.float32
    last: np.float32


@inlined
def _bin(bins: _Bins, value: np.float32) -> np.int32:
    one = np.float32(1)
    return np.int32(min(max((value - bins.start) * bins.scale, -one), bins.last) + one)


@kernel
def count_better(
    tile: np.ndarray,
    bias: np.ndarray,
    exact: Exact,
    slack: np.ndarray,
    seen: Csr,
    targets: Csr,
    places: np.ndarray,
    mean_places: np.ndarray,
) -> None:
    """The place of each target among its row's unseen columns; 0 for one that was seen.

    A row's columns are dealt into bins that span its targets' scores. Higher bins are counted
    whole, so each target meets only the few columns that are close to it.
    """
    width = tile.shape[1]
    line, bins = np.empty(width, np.float32), np.empty(width, np.int32)
    before = np.empty(width, np.int32)  # The column that entered the same bin before this one.
    for row in range(len(tile)):
        for j in range(0, width, LANES):
            store(line, j, load(tile, row * width + j) + load(bias, j))
        for j in range(seen.indptr[row], seen.indptr[row + 1]):
            line[seen.indices[j]] = -np.inf
        mine = range(targets.indptr[row], targets.indptr[row + 1])
        least, most = np.float32(np.inf), np.float32(-np.inf)
        for t in mine:
            value = line[targets.indices[t]]
            if value > -np.inf:
                least, most = min(least, value), max(most, value)
        if least > most:
            continue
        count, margin = min(width // 8 + 4, 256 * len(mine)), 4 * slack[row] + 1e-6 * abs(least)
        spacing = _Bins(
            np.float32(least - margin),
            np.float32((count - 3) / (most - least + 2 * margin + 1e-30)),
            np.float32(count - 2),
        )
        for j in range(width):
            bins[j] = _bin(spacing, line[j])
        latest, reaching = np.full(count, -1, np.int32), np.zeros(count + 1, np.int32)
        for j in range(width):
            at = np.uint32(bins[j])
            before[j], latest[at] = latest[at], j
            reaching[at] += 1
        for n in range(count - 1, -1, -1):
            reaching[n] += reaching[n + 1]
        for t in mine:
            target = targets.indices[t]
            if line[target] == -np.inf:
                continue
            score = _score(exact, row, target, tile[row, target])
            low, high = np.float32(score - slack[row]), np.float32(score + slack[row])
            better, tied, tied_before = reaching[_bin(spacing, high) + 1], 0, 0
            for n in range(_bin(spacing, low), _bin(spacing, high) + 1):
                near = np.int64(latest[n])
                while near >= 0:
                    better += line[near] > high
                    if (line[near] >= low) & (line[near] <= high) & (near != target):
                        other = _score(exact, row, near, tile[row, near])
                        better += other > score
                        tied += other == score
                        tied_before += other == score and near < target
                    near = np.int64(before[near])
            places[t] = 1 + better + tied_before
            mean_places[t] = 1 + better + tied / 2
