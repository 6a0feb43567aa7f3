"""Answers for some users: scores, ranks and top-N lists.

`requests` holds tables with a `user` column, each cut to the same share of all users as `users`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from r4tings_recommender.kernels import arrays, csr, packing
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.scores import Scores
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.threads import parallel

Requests = dict[str, pa.Table]


@dataclass(frozen=True)
class Scoring:
    """How a score is reported. Order is always decided before any of this."""

    side: ItemSide
    clip: bool = False
    unknown_is_nan: bool = False

    def reported(self, scores: np.ndarray) -> np.ndarray:
        scale = self.side.scale
        return np.clip(scores, scale[0], scale[1]) if self.clip and scale else scores

    def pairs(self, users: Users, user: pa.Array, item: pa.Array) -> np.ndarray:
        rows, columns = locate_pairs(users.ids, self.side.ids, user, item)
        scores = self.side.scores(users).pairs(rows, columns)
        scores[rows < 0] += self.side.mean
        scores = self.reported(scores)
        if self.unknown_is_nan:
            scores[(rows < 0) | (columns < 0)] = np.nan
        return scores


def locate_pairs(
    users: pa.Array, items: pa.Array, user: pa.Array, item: pa.Array
) -> list[np.ndarray]:
    return parallel(lambda ids: arrays.positions(*ids), [(user, users), (item, items)])


def pair_matrix(side: ItemSide, users: Users, pairs: pa.Table) -> tuple[Csr, np.ndarray]:
    """The distinct known pairs by user, and the entry that each row of `pairs` became, or -1."""
    rows, columns = locate_pairs(users.ids, side.ids, pairs["user"], pairs["item"])
    known = np.flatnonzero((rows >= 0) & (columns >= 0))
    indptr, order = csr.sort_pairs(rows[known], columns[known], len(users), len(side.ids))
    matrix = Csr(indptr, columns[known[order]], np.zeros(len(order)))
    first, entries = matrix.run_starts(), np.full(len(pairs), -1)
    entries[known[order]] = np.cumsum(first) - 1
    return matrix.where(first), entries


def _by_scorer(
    side: ItemSide, users: Users, lost: np.ndarray
) -> Iterator[tuple[np.ndarray, Scores]]:
    """The users whom the model can score, and those who get the fallback, with their scores."""
    for chosen, scores in ((~lost, side.scores), (lost, side.fallback_scores)):
        if chosen.any():
            yield np.flatnonzero(chosen), scores(users.select(users.ids.filter(chosen)))


def score_rows(scoring: Scoring, users: Users, user: pa.Array, item: pa.Array) -> list[pa.Array]:
    return [pa.array(scoring.pairs(users, user, item))]


def rank_rows(scoring: Scoring, users: Users, user: pa.Array, item: pa.Array) -> list[pa.Array]:
    """The score, the place in the user's list, and its percentile."""
    side, asked = scoring.side, users.select(arrays.distinct(user))
    targets, entries = pair_matrix(side, asked, pa.table({"user": user, "item": item}))
    places, percentiles = np.zeros(len(targets.indices), np.int32), np.zeros(len(targets.indices))
    for rows, scores in _by_scorer(side, asked, side.uninformed(asked)):
        part = targets.holding(np.arange(len(places), dtype=np.float64)).take(rows)
        at = part.values.astype(np.int64)
        places[at], percentiles[at] = scores.ranks(part, asked.history.take(rows))
    places, percentiles = arrays.take(places, entries), arrays.take(percentiles, entries)
    ranks = [pa.array(column, mask=places == 0) for column in (places, percentiles)]
    return score_rows(scoring, users, user, item) + ranks


@dataclass(frozen=True)
class TopN:
    scoring: Scoring
    count: int
    allowed: np.ndarray | None = None
    exclude_seen: bool = True
    duplicates: str = "mean"

    def items(self, users: Users, requests: Requests) -> pa.Table:
        """One row a user: the best items, their scores, and whether it is the fallback list."""
        side = self.scoring.side
        if "ratings" in requests:
            ratings = requests["ratings"]
            users = self._with_newcomers(users, ratings)
        if named := [requests[name]["user"] for name in ("users", "pairs") if name in requests]:
            users = users.select(arrays.distinct(named[0]))
        seen = users.history if self.exclude_seen else csr.empty(len(users))
        if self.exclude_seen and "ratings" in requests:
            seen = seen.merged(pair_matrix(side, users, ratings)[0])
        if "exclude" in requests:
            seen = seen.merged(pair_matrix(side, users, requests["exclude"])[0])
        pairs = pair_matrix(side, users, requests["pairs"])[0] if "pairs" in requests else None

        lost, lists, order = side.uninformed(users), [csr.empty(0)], [np.zeros(0, int)]
        for rows, scores in _by_scorer(side, users, lost):
            if pairs is None:
                lists.append(scores.top(self.count, seen.take(rows), self.allowed))
            else:
                lists.append(self._best_of(scores, pairs.take(rows), seen.take(rows)))
            order.append(rows)
        best = csr.stacked(lists).take(np.argsort(np.concatenate(order)))
        best = best.holding(self.scoring.reported(best.values))
        return as_lists(users.ids, best, side.ids, lost)

    def users(self, wanted: np.ndarray, users: Users, requests: Requests) -> pa.Table:
        """One row for each of the wanted items: the best of these users."""
        side = self.scoring.side
        seen = users.history.transposed(len(side.ids)).take(wanted)
        best = side.scores(users).transposed(wanted).top(self.count, seen)
        return as_lists(
            side.ids.take(wanted), best.holding(self.scoring.reported(best.values)), users.ids
        )

    def _with_newcomers(self, users: Users, ratings: pa.Table) -> Users:
        side, new = (
            self.scoring.side,
            ratings.filter(arrays.positions(ratings["user"], users.ids) < 0),
        )
        if not len(new):
            return users
        block = packing.pack(0, packing.indexed(new, side.ids), side.ids, self.duplicates)
        return Users.union([users, side.solve(block)])

    def _best_of(self, scores: Scores, pairs: Csr, seen: Csr) -> Csr:
        # Merged into the pairs, what was seen keeps its mark and the rest come out as NaN.
        both = seen.holding(np.zeros(len(seen.indices))).merged(pairs)
        allowed = True if self.allowed is None else self.allowed[both.indices]
        pairs = both.where(np.isnan(both.values) & allowed)
        rows = pairs.rows
        values = scores.pairs(rows, pairs.indices)
        order = np.lexsort((-values, rows))
        ranked = Csr(pairs.indptr, pairs.indices[order], values[order])
        return ranked.where(np.arange(len(rows)) - pairs.indptr[rows] < self.count)


def as_lists(
    owners: pa.Array, best: Csr, ids: pa.Array, fallback: np.ndarray | None = None
) -> pa.Table:
    return pa.table(
        {
            "owner": owners,
            "others": best.listed(ids.take(best.indices)),
            "scores": best.listed(best.values),
            "fallback": np.zeros(len(owners), bool) if fallback is None else fallback,
        }
    )
