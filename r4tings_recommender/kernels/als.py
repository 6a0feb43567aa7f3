"""Implicit-feedback ALS (Hu, Koren and Volinsky 2008): the block side and the item step.

Users are solved in a basis where Y'Y + regParam I is the identity. That preconditions the
conjugate gradients, and leaves a plain ridge regression on each user's own entries.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r4tings_recommender.kernels import ridge
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.packing import Block, Totals
from r4tings_recommender.kernels.ridge import Problem, gram
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.simd import aligned_zeros, lanes
from r4tings_recommender.kernels.threads import parallel, slices

STEPS = 2
# Items overshoot their step by this factor. Anything under 2 still lowers the loss, and it makes
# up for the zigzag of alternating.
OVERSHOOT = 1.5


def strength(values: np.ndarray, epsilon: float | None) -> np.ndarray:
    """(c - 1) / alpha: logarithmic, or linear where there is no epsilon."""
    size = np.abs(values).astype(np.float32)
    return size if epsilon is None else np.log1p(size / np.float32(epsilon))


def add_strength(epsilon: float | None, block: Block, out: Totals) -> None:
    out["strength"] += strength(block.rated.values, epsilon).sum(dtype=np.float64)


def _spectrum(products: np.ndarray, reg: float) -> tuple[np.ndarray, np.ndarray]:
    sizes, turn = np.linalg.eigh(products)
    return np.maximum(sizes + reg, 1e-7 * sizes[-1] + 1e-12), turn


@dataclass(kw_only=True)
class AlsSide(ItemSide):
    alpha: float
    epsilon: float | None
    reg: float

    explanation = ("contribution", "similarity", "confidence")

    @cached_property
    def _basis(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The item table in the new basis, and the matrices that take a user there and back."""
        sizes, turn = _spectrum(gram(self.features), self.reg)
        there, back = turn * np.sqrt(sizes), (turn / np.sqrt(sizes)).T
        there, back = there.astype(np.float32), back.astype(np.float32)
        return lanes(self.features @ back.T), there, back

    def ready(self) -> "AlsSide":
        """Change the basis once here, rather than in every task."""
        _ = self._basis
        return self

    def penalty(self) -> float:
        return self.reg * float(np.square(self.features).sum(dtype=np.float64))

    def problem(self, rated: Csr) -> Problem:
        weights = np.float32(self.alpha) * strength(rated.values, self.epsilon)
        return Problem(rated.indptr, rated.indices, weights, (1 + weights) * (rated.values > 0))

    def step_users(self, block: Block, exact: bool) -> float:
        """Improve the block's user vectors. Returns their share of the loss."""
        table, there, back = self._basis
        state, count = block.state, len(block.ids)
        if "by_user" not in block.cache:
            block.cache["by_user"] = self.problem(block.rated)
        if "x" not in state:
            state["x"] = aligned_zeros((count, table.shape[1]), np.float32)
        problem, x, ones = (
            block.cache["by_user"],
            lanes(state["x"][:, : self.k] @ there),
            np.ones(count),
        )
        flat = np.zeros(table.shape[1], np.float32)
        if exact:
            loss = ridge.solve(problem, table, flat, ones, x)
        else:
            loss = ridge.improve(
                problem, table, flat, ones, STEPS, 1e-16 * ones, x, np.empty(count)
            )
        state["x"] = lanes(x[:, : self.k] @ back)
        return loss + problem.targets.sum(dtype=np.float64)

    def solve(self, block: Block) -> Users:
        self.step_users(block, exact=True)
        return self.users(block)

    def users(self, block: Block) -> Users:
        features = np.ascontiguousarray(block.state["x"][:, : self.k])
        return Users(block.ids, np.zeros(len(block.ids)), features, block.history)

    def contributions(
        self, history: Csr, targets: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        table, problem = self._basis[0], self.problem(history)
        sources, liked = table[history.indices].astype(np.float64), history.values > 0
        matrix = ridge.normal_matrix(sources, problem.weights, 1)
        similarity = np.linalg.solve(matrix, table[targets].T).T @ sources[liked].T
        confidence = np.broadcast_to(problem.targets[liked], similarity.shape)
        return history.indices[liked], [similarity * confidence, similarity, confidence]


def _by_item(block: Block) -> tuple[Problem, np.ndarray]:
    (starts, users, signed), owners = block.state["by_item"]
    if "by_item" not in block.cache:
        block.cache["by_item"] = Problem(starts, users, np.abs(signed) - 1, np.maximum(signed, 0))
    return block.cache["by_item"], owners


def sweep_users(side: AlsSide, items: np.ndarray, exact: bool, block: Block, out: Totals) -> None:
    """The user step, and the first pass of the item step that follows it."""
    out["loss"] += side.step_users(block, exact)
    state = block.state
    if "by_item" not in state:
        # One signed confidence an entry: above zero where the item is liked.
        _, _, weights, targets = block.cache["by_user"]
        by_item = block.rated.holding(2 * targets - (1 + weights)).transposed(len(items))
        owners = np.flatnonzero(by_item.lengths)
        starts = np.append(by_item.indptr[owners], len(weights))
        state["by_item"] = by_item._replace(indptr=starts), owners
    out["gram"] += gram(state["x"])
    ridge.add_pulls(*_by_item(block), True, state["x"], items, out["pull"])


def finish_users(side: AlsSide, block: Block, out: Totals) -> None:
    out["loss"] += side.step_users(block, exact=True)
    block.state.pop("by_item", None)
    block.cache.pop("by_item", None)


def pull_items(directions: np.ndarray, block: Block, out: Totals) -> None:
    ridge.add_pulls(*_by_item(block), False, block.state["x"], directions, out["pull"])


def step_items(
    items: np.ndarray,
    reg: float,
    overshoot: float,
    first: Totals,
    pull: Callable[[np.ndarray], np.ndarray],
) -> None:
    """Conjugate gradients for all items at once, preconditioned by M = X'X + regParam I.

    `pull` is one pass over the blocks: it gives -(sum of w x x') d for each item's direction d.
    """
    sizes, turn = _spectrum(first["gram"], reg)
    matrix, inverse = ((turn * s @ turn.T).astype(np.float32) for s in (sizes, 1 / sizes))
    residual, size = first["pull"], np.full(len(items), np.inf, np.float32)
    direction, shaped = (aligned_zeros(items.shape, np.float32) for _ in range(2))  # d and M d

    def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
        return np.divide(above, below, out=np.zeros_like(above), where=below > 1e-30)[:, None]

    def aim(rows: slice) -> None:
        eased = residual[rows] @ inverse
        now = np.einsum("ij,ij->i", residual[rows], eased)
        keep, size[rows] = ratio(now, size[rows]), now
        direction[rows] = eased + keep * direction[rows]
        shaped[rows] = residual[rows] + keep * shaped[rows]

    def advance(rows: slice) -> None:
        product = shaped[rows] - pulled[rows]
        length = ratio(size[rows], np.einsum("ij,ij->i", direction[rows], product))
        items[rows] += np.float32(overshoot) * length * direction[rows]
        residual[rows] -= length * product

    parts = slices(len(items), 2048)
    parallel(lambda rows: np.subtract(residual[rows], items[rows] @ matrix, residual[rows]), parts)
    for _ in range(STEPS):
        parallel(aim, parts)
        pulled = pull(direction)
        parallel(advance, parts)


def add_validation(side: AlsSide, block: Block, out: Totals) -> None:
    """The percentile ranks of the validation rows that were liked."""
    liked = block.held.where(block.held.values > 0)
    places, percentiles = side.scores(side.users(block)).ranks(liked, block.rated)
    out["error"] += (percentiles[places > 0].sum(), np.count_nonzero(places))
