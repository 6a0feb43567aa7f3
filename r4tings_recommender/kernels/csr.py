"""Compressed sparse rows, in a form that Numba, SciPy and Arrow all take without a copy."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from r4tings_recommender.kernels.jit import kernel


class Csr(NamedTuple):
    """Row r holds `indices[indptr[r]:indptr[r + 1]]`, in rising order, and their `values`."""

    indptr: np.ndarray  # int64
    indices: np.ndarray  # int32
    values: np.ndarray

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def rows(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), self.lengths)

    def holding(self, values: np.ndarray) -> "Csr":
        return Csr(self.indptr, self.indices, values)

    def row_sums(self, values: np.ndarray) -> np.ndarray:
        sums, filled = np.zeros(self.height), self.lengths > 0
        sums[filled] = np.add.reduceat(values, self.indptr[:-1][filled], dtype=np.float64)
        return sums

    def run_starts(self) -> np.ndarray:
        """Which entries are not a repeat of the one before them in their row."""
        first = np.ones(len(self.indices) + 1, bool)
        first[1:-1] = self.indices[1:] != self.indices[:-1]
        first[self.indptr] = True
        return first[:-1]

    def between(self, start: int, stop: int) -> "Csr":
        entries = slice(self.indptr[start], self.indptr[stop])
        indptr = self.indptr[start : stop + 1] - self.indptr[start]
        return Csr(indptr, self.indices[entries], self.values[entries])

    def take(self, rows: np.ndarray) -> "Csr":
        """These rows; an empty one for each -1."""
        if np.array_equal(rows, np.arange(self.height)):
            return self
        lengths = np.append(self.lengths, 0)[rows]
        taken = _blank(offsets(lengths), self.values.dtype)
        _copy_rows(self, rows.astype(np.int64), taken)
        return taken

    def where(self, keep: np.ndarray) -> "Csr":
        if keep.all():
            return self
        return Csr(offsets(keep)[self.indptr], self.indices[keep], self.values[keep])

    def transposed(self, width: int) -> "Csr":
        indptr, order = group(self.indices, width)
        return Csr(indptr, self.rows[order], self.values[order])

    def merged(self, other: "Csr") -> "Csr":
        """Every entry of either. One that only `other` has gets NaN: seen, but not learnt from."""
        if not len(other.indices):
            return self
        both = _blank(self.indptr + other.indptr, self.values.dtype)
        size = _merge_rows(self, other, both)
        return Csr(both.indptr, both.indices[:size], both.values[:size])

    def listed(self, values: Any) -> pa.Array:
        """One Arrow list a row, of `values`, which has one element an entry."""
        return pa.ListArray.from_arrays(pa.array(self.indptr, pa.int32()), values)


def offsets(lengths: np.ndarray) -> np.ndarray:
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


def empty(height: int) -> Csr:
    return _blank(np.zeros(height + 1, np.int64), np.float64)


def stacked(parts: Sequence[Csr]) -> Csr:
    columns = zip(*((part.lengths, part.indices, part.values) for part in parts), strict=True)
    lengths, indices, values = map(np.concatenate, columns)
    return Csr(offsets(lengths), indices, values)


def _blank(indptr: np.ndarray, dtype: Any) -> Csr:
    return Csr(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], dtype))


def group(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort of keys below `count`: where each key starts, and the order."""
    indptr, order = np.zeros(count + 2, np.int64), np.empty(len(keys), np.int64)
    _count_sort(np.require(keys, np.int32, ["C", "W"]), indptr, order)
    return indptr[:-1], order


def sort_pairs(
    rows: np.ndarray, columns: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where each row starts, and the order that sorts the pairs by row and then column."""
    by_column = group(columns, width)[1]
    indptr, by_row = group(rows[by_column], height)
    return indptr, by_column[by_row]


@kernel
def _count_sort(keys: np.ndarray, indptr: np.ndarray, order: np.ndarray) -> None:
    for j in range(len(keys)):
        indptr[keys[j] + 2] += 1
    for key in range(2, len(indptr)):
        indptr[key] += indptr[key - 1]
    for j in range(len(keys)):
        order[indptr[keys[j] + 1]] = j
        indptr[keys[j] + 1] += 1


@kernel
def _copy_rows(source: Csr, rows: np.ndarray, out: Csr) -> None:
    for r in range(len(rows)):
        start, to = np.uint64(source.indptr[rows[r]]), np.uint64(out.indptr[r])
        for j in range(out.indptr[r + 1] - out.indptr[r]):
            out.indices[to + np.uint64(j)] = source.indices[start + np.uint64(j)]
            out.values[to + np.uint64(j)] = source.values[start + np.uint64(j)]


@kernel
def _merge_rows(first: Csr, second: Csr, out: Csr) -> int:
    size = 0
    for r in range(len(first.indptr) - 1):
        a, a_stop = first.indptr[r], first.indptr[r + 1]
        b, b_stop = second.indptr[r], second.indptr[r + 1]
        while a < a_stop or b < b_stop:
            if b == b_stop or (a < a_stop and first.indices[a] <= second.indices[b]):
                out.indices[size], out.values[size] = first.indices[a], first.values[a]
                a += 1
            else:
                out.indices[size], out.values[size] = second.indices[b], np.nan
            while b < b_stop and second.indices[b] == out.indices[size]:
                b += 1
            size += 1
        out.indptr[r + 1] = size
    return size
