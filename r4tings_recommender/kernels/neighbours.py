"""Item-to-item cosine, one row at a time, so that the whole matrix never exists."""

from dataclasses import dataclass

import numpy as np

from r4tings_recommender.kernels import csr, selection
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.jit import kernel
from r4tings_recommender.kernels.packing import Block, Totals
from r4tings_recommender.kernels.scores import Scores
from r4tings_recommender.kernels.selection import offer
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.sparse_scores import SparseScores, add_row
from r4tings_recommender.kernels.threads import slices


def add_squares(block: Block, out: Totals) -> None:
    rated = block.rated
    out["squares"] += np.bincount(rated.indices, np.square(rated.values), len(out["squares"]))
    out["pairs"] += np.square(rated.lengths).sum()


def unit_columns(lengths: np.ndarray, block: Block) -> Csr:
    rated = block.rated.where(block.rated.values != 0)
    return rated.holding((rated.values / lengths[rated.indices]).astype(np.float32))


@kernel
def _nearest(
    by_item: Csr,
    by_user: Csr,
    own: np.ndarray,
    line: np.ndarray,
    scores: np.ndarray,
    items: np.ndarray,
) -> None:
    for row in range(len(own)):
        add_row(by_item, own[row], by_user, line)
        users = by_item.indices[by_item.indptr[own[row]] : by_item.indptr[own[row] + 1]]
        work = 0
        for user in users:
            work += by_user.indptr[user + 1] - by_user.indptr[user]
        if work:
            line[own[row]] = 2  # Ahead of any twin.
        # A rare item in a large catalogue is read back by the way that it was written.
        for user in users if work < len(line) else users[:1]:
            start, stop = by_user.indptr[user], by_user.indptr[user + 1]
            for j in range(start, stop) if work < len(line) else range(len(line)):
                item = by_user.indices[j] if work < len(line) else j
                if line[item] != 0:
                    offer(scores, items, row, line[item], item)
                    line[item] = 0


def nearest(width: int, keep: int, share: int, shares: int, parts: list[Csr]) -> Csr:
    """The rows share, share + shares, ... of the similarity matrix, `keep` entries long at most."""
    by_user = csr.stacked(parts)
    by_item = by_user.where(by_user.indices % shares == share).transposed(width)
    own, line, found = np.arange(share, width, shares), np.zeros(width, np.float32), [csr.empty(0)]
    for rows in slices(len(own), max(1, 2**20 // keep)):
        scores, items = selection.heaps(rows.stop - rows.start, keep)
        _nearest(by_item, by_user, own[rows], line, scores, items)
        row, place = np.nonzero(items != selection.NOBODY)
        indptr, order = csr.sort_pairs(row, items[row, place], len(items), width)
        found.append(
            Csr(indptr, items[row, place][order], np.minimum(scores[row, place][order], 1))
        )
    joined = csr.stacked(found)
    return joined.holding(joined.values.astype(np.float32))


@dataclass(kw_only=True)
class NeighbourSide(ItemSide):
    neighbors: Csr  # Row j: the items most like j, and j itself.

    scores_from_history = True

    def scores(self, users: Users) -> Scores:
        return SparseScores(users.history, self.neighbors, len(self.ids))

    def uninformed(self, users: Users) -> np.ndarray:
        return users.history.row_sums(np.abs(users.history.values) > 0) == 0

    def contributions(
        self, history: Csr, targets: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        near, order = self.neighbors.take(history.indices), np.argsort(targets)
        place = order[np.searchsorted(targets[order], near.indices).clip(max=len(targets) - 1)]
        hit = targets[place] == near.indices
        similarity = np.zeros((len(targets), len(history.indices)))
        similarity[place[hit], near.rows[hit]] = near.values[hit]
        return history.indices, [similarity * history.values]
