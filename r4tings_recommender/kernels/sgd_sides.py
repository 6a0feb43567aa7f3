"""The fitted item sides of matrix factorisation and SVD++, and how users follow from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r4tings_recommender.kernels import ridge
from r4tings_recommender.kernels.packing import Block, Totals
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.simd import lanes
from r4tings_recommender.kernels.svd import multiply


@dataclass(kw_only=True)
class SgdSide(ItemSide):
    """On the user's scale: `bias` and `features` are the learnt b and q times the deviation."""

    deviation: float
    reg: float
    damping: float  # The ridge that a descent of limited length amounts to.

    @cached_property
    def _basis(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The items on their principal axes, their mean squares there, and the way back."""
        ones = np.full((len(self.ids), 1), self.biased, np.float32)
        table = np.hstack([self.features / np.float32(self.deviation), ones])
        shares = np.sqrt(self.popularity / self.popularity.sum(), dtype=np.float32)
        sizes, turn = np.linalg.eigh(ridge.gram(table * shares[:, None]))
        turn = turn.astype(np.float32)
        return lanes(table @ turn), lanes(np.abs(sizes)[None])[0], turn.T

    def implied(self, block: Block) -> np.ndarray:
        """The part of each user's vector that follows from which items they touched."""
        return np.zeros((len(block.ids), self.k), np.float32)

    def solve(self, block: Block) -> Users:
        rated, k, implied = block.rated, self.k, self.implied(block)
        known = self.scores(Users(block.ids, np.zeros(len(implied)), implied, rated))
        if implied.any():
            left = rated.values - known.pairs(rated.rows, rated.indices)
        else:
            left = rated.values - self.mean - self.bias[rated.indices]
        left = (left / self.deviation).astype(np.float32)
        problem = ridge.Problem(rated.indptr, rated.indices, np.ones_like(left), left)
        table, spectrum, back = self._basis
        x = np.zeros((rated.height, table.shape[1]), np.float32)
        ridge.solve(problem, table, spectrum, self.reg * rated.lengths + self.damping, x)
        x = x[:, : k + 1] @ back
        bias = x[:, k].astype(np.float64) * self.deviation
        return Users(block.ids, bias, x[:, :k] + implied, block.history)


@dataclass(kw_only=True)
class SvdPlusPlusSide(SgdSide):
    implicit_features: np.ndarray

    def implied(self, block: Block) -> np.ndarray:
        touched = block.rated.merged(block.unrated)
        shares = np.repeat(1 / np.sqrt(np.maximum(touched.lengths, 1)), touched.lengths)
        return multiply(touched.holding(shares), self.implicit_features).astype(np.float32)


def start_from(side: SgdSide, block: Block, out: Totals) -> None:
    """Begin with the users that fit this item side."""
    users = side.solve(block)
    block.state["p"] = lanes(users.features - side.implied(block))
    block.state["bias"] = (users.bias / side.deviation).astype(np.float32)


def add_validation(side: SgdSide, block: Block, out: Totals) -> None:
    held = block.held
    errors = held.values - side.scores(side.solve(block)).pairs(held.rows, held.indices)
    out["error"] += (errors @ errors, len(errors))
