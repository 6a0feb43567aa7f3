"""A matrix of scores that is never built whole: its entries, its rows' best, and their ranks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r4tings_recommender.kernels import arrays, csr, selection
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.selection import Exact
from r4tings_recommender.kernels.simd import padded
from r4tings_recommender.kernels.threads import parallel, slices

# The scores, column biases, rows and columns of one tile.
Tile = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
# Given some rows and the score that each must reach, the tiles that may hold it.
Tiler = Callable[[slice, Callable[[], np.ndarray]], Iterator[Tile]]
# Several times the rounding error of a float32 dot product, as a share of its largest size.
ROUNDING = 2e-6


def widened(values: np.ndarray, length: int, fill: float) -> np.ndarray:
    wide = np.full((length, *values.shape[1:]), fill, np.float32)
    wide[: len(values)] = values
    return wide


class Scores(ABC):
    """Row offset + column bias + a product."""

    offset: np.ndarray
    bias: np.ndarray

    @abstractmethod
    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Single scores. Where a row or a column is -1, the parts that are known."""

    @abstractmethod
    def transposed(self, columns: np.ndarray) -> "Scores":
        """The scores whose rows are these columns."""

    @abstractmethod
    def _exact(self, rows: slice) -> tuple[Exact, np.ndarray]:
        """What scores these rows exactly, and how far their tiles may be from that."""

    @abstractmethod
    def _whole_rows(self, width: int) -> Callable[[slice], np.ndarray]:
        """What gives the product for some rows and all columns, filled up to `width`."""

    def _tiler(self, allowed: np.ndarray) -> tuple[Tiler, int]:
        """The tiles of a top-N search, and how many rows to ask for at once."""
        width = padded(len(self.bias))
        product, columns = self._whole_rows(width), np.arange(width, dtype=np.int32)
        bias = widened(np.where(allowed, self.bias, -np.inf), width, -np.inf)

        def tiles(rows: slice, floor: Callable[[], np.ndarray]) -> Iterator[Tile]:
            yield product(rows), bias, np.arange(rows.stop - rows.start), columns

        return tiles, max(1, 2**18 // width)

    def top(self, count: int, seen: Csr, allowed: np.ndarray | None = None) -> Csr:
        """Each row's best unseen columns, best first, with their scores."""
        allowed = np.ones(len(self.bias), bool) if allowed is None else allowed
        scores, items = selection.heaps(len(self.offset), min(count, int(allowed.sum())))

        def search(rows: slice) -> None:
            exact, slack = self._exact(rows)
            bits = np.zeros((rows.stop - rows.start, len(allowed) // 8 + 1), np.uint8)
            selection.mark(seen, rows.start, bits)
            for tile in tiles(rows, lambda: scores[rows, 0] - slack):
                selection.keep_best(*tile, exact, slack, bits, scores[rows], items[rows])
            selection.sort_heaps(scores[rows], items[rows])

        if scores.size:
            tiles, height = self._tiler(allowed)
            parallel(search, slices(len(scores), height))
        found = items != selection.NOBODY
        scores += self.offset[:, None]
        return Csr(csr.offsets(found.sum(axis=1)), items[found], scores[found])

    def ranks(self, targets: Csr, seen: Csr) -> tuple[np.ndarray, np.ndarray]:
        """Each target's place among its row's unseen columns (0 if seen), and its percentile."""
        width = padded(len(self.bias))
        product, bias = self._whole_rows(width), widened(self.bias, width, -np.inf)
        places, mean_places = (
            np.zeros(len(targets.indices), np.int32),
            np.ones(len(targets.indices)),
        )

        def count(rows: slice) -> None:
            exact, slack = self._exact(rows)
            cut = [m._replace(indptr=m.indptr[rows.start : rows.stop + 1]) for m in (seen, targets)]
            selection.count_better(product(rows), bias, exact, slack, *cut, places, mean_places)

        parallel(count, slices(targets.height, max(8, min(128, 2**24 // width))))
        others = np.maximum(len(self.bias) - seen.lengths - 1, 1)
        return places, (mean_places - 1) / others[targets.rows]


def norms(matrix: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))


@dataclass
class FactorScores(Scores):
    left: np.ndarray
    right: np.ndarray
    offset: np.ndarray
    bias: np.ndarray

    def __post_init__(self) -> None:
        self.left, self.right = np.ascontiguousarray(self.left), np.ascontiguousarray(self.right)

    @cached_property
    def _right_norms(self) -> np.ndarray:
        return norms(self.right)

    @cached_property
    def _largest(self) -> tuple[float, float]:
        """Of the columns' norms, and of their biases."""
        return self._right_norms.max(initial=0), np.abs(self.bias).max(initial=0)

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        exact, out = Exact(self.left, self.right, self.bias), np.zeros(len(rows))
        parallel(
            lambda part: selection.score_pairs(exact, rows[part], columns[part], out[part]),
            slices(len(rows), 2**18),
        )
        return out + arrays.take(self.offset, rows)

    def transposed(self, columns: np.ndarray) -> Scores:
        return FactorScores(self.right[columns], self.left, self.bias[columns], self.offset)

    def _exact(self, rows: slice) -> tuple[Exact, np.ndarray]:
        left = self.left[rows]
        largest = norms(left) * self._largest[0] + self._largest[1]
        return Exact(left, self.right, self.bias), ROUNDING * largest + 1e-30

    def _whole_rows(self, width: int) -> Callable[[slice], np.ndarray]:
        right = widened(self.right, width, 0)
        return lambda rows: self.left[rows].astype(np.float32) @ right.T

    def _tiler(self, allowed: np.ndarray) -> tuple[Tiler, int]:
        """Visit the most promising columns first, and drop each row once the rest cannot reach it.

        No score exceeds bias + |left| |right|. Unpopular items have short vectors, so most rows
        are finished long before the last column.
        """
        left_norms, order = norms(self.left), np.flatnonzero(allowed)
        promise = self.bias + left_norms.mean() * self._right_norms
        order = order[np.argsort(-promise[order], kind="stable")].astype(np.int32)
        right = widened(self.right[order], padded(len(order)), 0)
        bias = widened(self.bias[order], len(right), -np.inf)
        bias_left, norm_left = (
            np.maximum.accumulate(values[order][::-1])[::-1]
            for values in (self.bias, self._right_norms)
        )

        def tiles(rows: slice, floor: Callable[[], np.ndarray]) -> Iterator[Tile]:
            left, size = self.left[rows].astype(np.float32), left_norms[rows]
            for part in slices(len(right), 512):
                reach = bias_left[part.start] + size * norm_left[part.start]
                alive = np.flatnonzero(reach >= floor())
                if not len(alive):
                    return
                yield left[alive] @ right[part].T, bias[part], alive, order[part]

        return tiles, max(16, min(512, 2**28 // len(allowed)))
