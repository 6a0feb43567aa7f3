"""The loop of stochastic gradient descent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from r4tings_recommender.algorithms.base import side_fields
from r4tings_recommender.core.blocks import NUMBER
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.kernels import sgd
from r4tings_recommender.kernels.sgd import Rule, Weights
from r4tings_recommender.kernels.sgd_merge import Merger
from r4tings_recommender.kernels.sgd_sides import SgdSide, SvdPlusPlusSide
from r4tings_recommender.kernels.simd import lanes

INITIAL_SPREAD = 0.03


class Diverged(InputError):
    """The step is too long for the data."""


@dataclass
class Descent:
    data: Ratings
    rule: Rule
    k: int
    plus: bool
    step: float
    decay: float
    length: int
    seed: int
    earlier: float = 0  # The summed steps behind a warm start.

    @property
    def steps(self) -> list[float]:
        return [self.step * self.decay**epoch for epoch in range(self.length)]

    def prepare(self) -> Merger:
        shapes = dict.fromkeys(("blocks", "updates"), ((len(self.data.items),), np.float64))
        task = partial(sgd.prepare, self.rule, self.seed, len(self.data.items))
        return Merger(self.data.popularity, self.data.blocks.update(task, shapes))

    def fresh(self) -> Weights:
        count = len(self.data.items)
        draws = np.random.default_rng(self.seed).standard_normal((count, self.k), np.float32)
        q = lanes(INITIAL_SPREAD * draws * (self.data.popularity > 0)[:, None])
        return Weights(q, np.zeros_like(q[: count * self.plus]), np.zeros(count, np.float32))

    def side(self, items: Weights, epochs: int) -> SgdSide:
        rule, k = self.rule, self.k
        fields = side_fields(
            self.data,
            features=items.q[:, :k] * np.float32(rule.deviation),
            bias=items.b.astype(np.float64) * rule.deviation,
            mean=rule.mean,
            biased=rule.biased,
            deviation=rule.deviation,
            reg=rule.reg,
            damping=1 / (self.earlier + sum(self.steps[:epochs])),
        )
        if self.plus:
            return SvdPlusPlusSide(**fields, implicit_features=items.y[:, :k].copy())
        return SgdSide(**fields)

    def epochs(self, items: Weights, merger: Merger) -> Iterator[float]:
        """Change `items` in place, and give the mean regularised squared error after each epoch."""
        data, reg = self.data, self.rule.reg
        shapes: dict[str, Any] = {
            name: (array.shape, np.float32) for name, array in items._asdict().items()
        }
        shapes |= {"gram": ((items.q.shape[1],) * 2, np.float64), "loss": NUMBER}
        # With all weights zero, no rating is further off than this.
        worst = 1 + max(
            ((extreme - self.rule.mean) / self.rule.deviation) ** 2 for extreme in data.scale
        )
        for epoch, step in enumerate(self.steps):
            with np.errstate(all="ignore"):
                sums = data.blocks.update(
                    partial(
                        sgd.run_epoch,
                        self.rule,
                        items,
                        step,
                        (self.seed, epoch),
                        not epoch and not self.earlier,
                    ),
                    shapes,
                )
            loss = float(sums["loss"]) / data.count
            if not loss < 100 * worst:
                raise Diverged(
                    f"The descent diverged in epoch {epoch + 1} with stepSize={self.step:g}. "
                    "Lower stepSize, or leave it unset to have it chosen from the data."
                )
            merger.merge(items, sums, step, reg)
            sizes = np.einsum("ij,ij->i", items.q, items.q) + np.square(items.b)
            yield loss + reg * float(data.popularity @ sizes) / data.count
