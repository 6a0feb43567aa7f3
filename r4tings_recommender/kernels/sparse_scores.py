"""Scores that are a product of two sparse matrices, as a neighbourhood model's are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from r4tings_recommender.kernels import csr
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.jit import inlined, kernel
from r4tings_recommender.kernels.scores import Scores
from r4tings_recommender.kernels.selection import Exact


@dataclass
class SparseScores(Scores):
    left: Csr
    right: Csr
    width: int

    def __post_init__(self) -> None:
        self.left, self.right = (
            m.holding(m.values.astype(np.float32, copy=False)) for m in (self.left, self.right)
        )
        self.offset, self.bias = np.zeros(self.left.height), np.zeros(self.width)

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        known, out = np.flatnonzero((rows >= 0) & (columns >= 0)), np.zeros(len(rows))
        indptr, order = csr.group(rows[known], self.left.height)
        wanted = Csr(indptr, columns[known[order]], np.zeros(len(known)))
        _fill_pairs(self.left, self.right, wanted, np.zeros(self.width, np.float32))
        out[known[order]] = wanted.values
        return out

    def transposed(self, columns: np.ndarray) -> Scores:
        left, right = self.right.transposed(self.width), self.left.transposed(self.right.height)
        right = right.where(~np.isnan(right.values))
        return SparseScores(left.take(columns), right, self.left.height)

    def _exact(self, rows: slice) -> tuple[Exact, np.ndarray]:
        nothing = np.empty((0, 0), np.float32)
        return Exact(nothing, nothing, self.bias), np.zeros(rows.stop - rows.start)

    def _whole_rows(self, width: int) -> Callable[[slice], np.ndarray]:
        def product(rows: slice) -> np.ndarray:
            tile = np.zeros((rows.stop - rows.start, width), np.float32)
            _fill_rows(self.left, self.right, rows.start, tile)
            return tile

        return product


@inlined
def add_row(left: Csr, row: int, right: Csr, out: np.ndarray) -> None:
    """out += left[row] right, passing over NaN."""
    for j in range(left.indptr[row], left.indptr[row + 1]):
        inner, weight = left.indices[j], left.values[j]
        if weight == weight:
            for n in range(np.uint64(right.indptr[inner]), np.uint64(right.indptr[inner + 1])):
                out[np.uint32(right.indices[n])] += weight * right.values[n]


@inlined
def clear_row(left: Csr, row: int, right: Csr, out: np.ndarray) -> None:
    """Undo `add_row` on zeros, at its cost and not at that of the whole width."""
    for inner in left.indices[left.indptr[row] : left.indptr[row + 1]]:
        for n in range(right.indptr[inner], right.indptr[inner + 1]):
            out[right.indices[n]] = 0


@kernel
def _fill_rows(left: Csr, right: Csr, first: int, tile: np.ndarray) -> None:
    for row in range(len(tile)):
        add_row(left, first + row, right, tile[row])


@kernel
def _fill_pairs(left: Csr, right: Csr, wanted: Csr, line: np.ndarray) -> None:
    for row in range(len(wanted.indptr) - 1):
        if wanted.indptr[row] < wanted.indptr[row + 1]:
            add_row(left, row, right, line)
            for j in range(wanted.indptr[row], wanted.indptr[row + 1]):
                wanted.values[j] = line[wanted.indices[j]]
            clear_row(left, row, right, line)
