"""The block side of a truncated SVD. Item features are V; user features are U s, which is A V."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from r4tings_recommender.kernels import arrays
from r4tings_recommender.kernels.baseline import BaselineSide
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.jit import inlined, kernel
from r4tings_recommender.kernels.packing import Block, Totals
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.simd import LANES, lanes, load, splat, store


@inlined
def _row_product(matrix: Csr, row: int, table: np.ndarray, lane: int) -> np.ndarray:
    value, width = splat(0.0), table.shape[1]
    for j in range(np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1])):
        value = value + splat(matrix.values[j]) * load(table, matrix.indices[j] * width + lane)
    return value


@kernel
def _multiply(matrix: Csr, table: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for lane in range(0, table.shape[1], LANES):
            store(out, row * table.shape[1] + lane, _row_product(matrix, row, table, lane))


@kernel
def _add_gram_product(matrix: Csr, table: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(matrix.indptr) - 1):
        value = _row_product(matrix, row, table, 0)
        for j in range(np.uint64(matrix.indptr[row]), np.uint64(matrix.indptr[row + 1])):
            at = matrix.indices[j] * LANES
            store(out, at, load(out, at) + splat(matrix.values[j]) * value)


def multiply(matrix: Csr, table: np.ndarray) -> np.ndarray:
    """A sparse matrix times a dense one, in double precision."""
    wide = lanes(table, np.float64)
    out = np.empty((matrix.height, wide.shape[1]))
    _multiply(matrix, wide, out)
    return np.ascontiguousarray(out[:, : table.shape[1]])


def gram_product(strips: np.ndarray, block: Block, out: Totals) -> None:
    """Add A'(A V), for V in strips of one vector's width, which stay in the cache."""
    for strip, sums in zip(strips, out["product"], strict=True):
        _add_gram_product(block.rated, strip, sums)


def sparse_vectors(width: int, block: Block) -> pa.Table:
    """The block's rows as MLlib's vector type lays them out."""
    rated, count = block.rated, len(block.ids)
    parts = {
        "type": pa.array(np.zeros(count, np.int8)),
        "size": pa.array(np.full(count, width, np.int32)),
        "indices": rated.listed(rated.indices),
        "values": rated.listed(rated.values),
    }
    return pa.table({"row": pa.StructArray.from_arrays(list(parts.values()), list(parts))})


@dataclass(kw_only=True)
class SvdSide(ItemSide):
    singular_values: list[float] = field(default_factory=list)

    def solve(self, block: Block) -> Users:
        return replace(super().solve(block), features=multiply(block.rated, self.features))

    def contributions(
        self, history: Csr, targets: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        likeness = self.features[targets] @ self.features[history.indices].T
        return history.indices, [likeness * history.values]


@dataclass(kw_only=True)
class BaselineSvdSide(SvdSide, BaselineSide):
    """A baseline, plus the SVD of its residuals. Its users' histories hold those residuals."""

    def solve(self, block: Block) -> Users:
        bias, rated = BaselineSide.solve(self, block).bias, block.rated
        residuals = rated.values - (self.mean + bias[rated.rows] + self.bias[rated.indices])
        block = replace(block, rated=rated.holding(residuals))
        return Users(block.ids, bias, multiply(block.rated, self.features), block.history)


def join_sides(baseline: BaselineSide, svd: SvdSide) -> BaselineSvdSide:
    ids = arrays.distinct(baseline.ids, svd.ids)
    in_baseline, in_svd = (arrays.positions(ids, side.ids) for side in (baseline, svd))
    aligned = {
        "ids": ids,
        "popularity": arrays.take(baseline.popularity, in_baseline),
        "bias": arrays.take(baseline.bias, in_baseline),
        "features": arrays.take(svd.features, in_svd),
    }
    return BaselineSvdSide(**vars(baseline) | aligned, singular_values=svd.singular_values)


def join_users(
    svd_items: np.ndarray, baseline_items: np.ndarray, svd: Users, others: dict[str, pa.Table]
) -> Users:
    """Give the SVD's users their baseline's bias. The arrays give each side's items a new index."""
    baseline = Users.from_table(others["baseline"], 0)
    ids = arrays.distinct(svd.ids, baseline.ids)
    svd, baseline = svd.select(ids), baseline.select(ids)
    residuals, ratings = (
        history._replace(indices=index[history.indices])
        for history, index in ((svd.history, svd_items), (baseline.history, baseline_items))
    )
    return Users(ids, baseline.bias, svd.features, residuals.merged(ratings))
