"""Nearest items and users by cosine. One that has no direction is near nothing."""

import numpy as np
import pyarrow as pa

from r4tings_recommender.kernels import arrays, csr
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.neighbours import NeighbourSide
from r4tings_recommender.kernels.scores import FactorScores, Scores, norms
from r4tings_recommender.kernels.serving import Requests, as_lists
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.sparse_scores import SparseScores


def _one_each(columns: np.ndarray) -> Csr:
    """A row for each column index, holding just it; an empty row for -1."""
    there = columns >= 0
    return Csr(csr.offsets(there), columns[there].astype(np.int32), np.ones(there.sum()))


def _unit_vectors(vectors: np.ndarray) -> np.ndarray:
    sizes = norms(vectors)
    # What rounding leaves of a zero vector points nowhere in particular.
    sizes[sizes <= 1e-9 * sizes.max(initial=0)] = np.inf
    return (vectors / sizes[:, None]).astype(vectors.dtype)


def _unit_rows(history: Csr) -> Csr:
    rows = history.where(np.abs(history.values) > 0)
    return rows.holding(rows.values / np.sqrt(rows.row_sums(rows.values**2))[rows.rows])


def _by_vectors(queries: np.ndarray, pool: np.ndarray, own: np.ndarray, count: int) -> Csr:
    queries, pool = _unit_vectors(queries), _unit_vectors(pool)
    scores = FactorScores(queries, pool, np.zeros(len(queries)), np.zeros(len(pool)))
    best = scores.top(count, _one_each(own), norms(pool) > 0)
    return best.where(norms(queries)[best.rows] > 0)


def _by_overlap(scores: Scores, own: np.ndarray, count: int) -> Csr:
    best = scores.top(count, _one_each(own))
    return best.where(best.values != 0)


def similar_items(side: ItemSide, wanted: np.ndarray, count: int) -> pa.Table:
    if isinstance(side, NeighbourSide):
        best = _by_overlap(
            SparseScores(_one_each(wanted), side.neighbors, len(side.ids)), wanted, count
        )
    else:
        best = _by_vectors(side.features[wanted], side.features, wanted, count)
    return as_lists(side.ids.take(wanted), best, side.ids)


def similar_users(
    side: ItemSide, queries: Users, count: int, users: Users, _: Requests
) -> pa.Table:
    own = arrays.positions(queries.ids, users.ids)
    if side.scores_from_history:
        pool = _unit_rows(users.history).transposed(len(side.ids))
        best = _by_overlap(SparseScores(_unit_rows(queries.history), pool, len(users)), own, count)
    else:
        best = _by_vectors(queries.features, users.features, own, count)
    return as_lists(queries.ids, best, users.ids)
