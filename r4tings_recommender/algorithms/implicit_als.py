"""Alternating least squares for clicks, plays and other implicit feedback."""

from functools import partial

import numpy as np

from r4tings_recommender.algorithms.base import Trained, side_fields
from r4tings_recommender.algorithms.iterative import Iterative, IterativeParams, Monitor
from r4tings_recommender.core.blocks import NUMBER
from r4tings_recommender.core.params import Setting, accessors, number, one_of, setting
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.core.shared_params import ReadsCounts
from r4tings_recommender.kernels import als
from r4tings_recommender.kernels.als import AlsSide
from r4tings_recommender.kernels.simd import lanes
from r4tings_recommender.kernels.threads import thread_count
from r4tings_recommender.models.recommender import IterativeModel


class _AlsParams(IterativeParams, ReadsCounts):
    alpha: Setting[float | None] = setting(
        "how fast confidence grows with the count; unset, it is chosen from the data",
        number(0),
        default=None,
    )
    getAlpha, setAlpha = accessors(alpha)
    confidence: Setting[str] = setting(
        "log: c = 1 + alpha log(1 + r / epsilon); linear: c = 1 + alpha r",
        one_of("log", "linear"),
        default="log",
    )
    getConfidence, setConfidence = accessors(confidence)
    epsilon: Setting[float] = setting(
        "the unit of log confidence", number(0, above=True), default=1.0
    )
    getEpsilon, setEpsilon = accessors(epsilon)


class ImplicitALSModel(_AlsParams, IterativeModel):
    """score = x_u . y_i. `explain` also gives the paper's `similarity` and `confidence`."""

    _side_type = AlsSide


class ImplicitALS(_AlsParams, Iterative[ImplicitALSModel]):
    """Minimises, over all cells, sum c (p - x_u . y_i)^2 + regParam (sum of squared factors).

    p is 1 where r > 0, and c is the confidence. r < 0 is a confident dislike: p = 0, with c from
    |r|. ratingCol=None counts rows. An unknown user or item scores 0, and an unknown user's list is
    by popularity. Validation is by mean percentile rank. Hu, Koren and Volinsky 2008.
    """

    _model_type = ImplicitALSModel

    def _train(self, data: Ratings) -> Trained:
        k, blocks, monitor = self._rank(data, 10 + thread_count()), data.blocks, Monitor(self, data)
        epsilon = self.getEpsilon() if self.getConfidence() == "log" else None
        alpha, reg = self._weights(data, epsilon)
        spread = 0.1 * np.sqrt((1 + reg) / len(data.items))
        items = lanes(
            spread
            * np.random.default_rng(self.getSeed()).standard_normal(
                (len(data.items), k), np.float32
            )
        )
        self._warm(data, items, "features")
        pull = {"pull": (items.shape, np.float32)}
        shapes = pull | {"gram": ((items.shape[1],) * 2, np.float64), "loss": NUMBER}

        def current() -> AlsSide:
            fields = side_fields(data, features=items[:, :k].copy())
            return AlsSide(**fields, alpha=alpha, epsilon=epsilon, reg=reg).ready()

        def finish(side: AlsSide) -> float:
            sums = blocks.update(partial(als.finish_users, side), {"loss": NUMBER})
            return float(sums["loss"]) + side.penalty()

        def pulled(directions: np.ndarray) -> np.ndarray:
            return blocks.sum(partial(als.pull_items, directions), pull)["pull"]

        warm = self.getInitialModel() is not None
        sums = blocks.update(partial(als.sweep_users, current(), items, warm), shapes)
        for sweeps_left in reversed(range(self.getMaxIter())):
            # A sweep that may be the one to keep lands on its mark.
            overshoot = als.OVERSHOOT if sweeps_left and not data.held else 1
            als.step_items(items, reg, overshoot, sums, pulled)
            side = current()
            if sweeps_left:
                sums = blocks.update(partial(als.sweep_users, side, items, False), shapes)
            loss = float(sums["loss"]) + side.penalty() if sweeps_left else finish(side)
            error = monitor.mean_error(partial(als.add_validation, side)) if data.held else None
            if monitor.is_done(side, loss, error):
                if sweeps_left:
                    monitor.objective[-1] = finish(side)
                break
        return Trained(monitor.best, {"k": k, "alpha": alpha, "regParam": reg}, monitor.histories)

    def _weights(self, data: Ratings, epsilon: float | None) -> tuple[float, float]:
        alpha, reg = self.getAlpha(), self.getRegParam()
        if alpha is not None and reg is not None:
            return alpha, reg
        sums = data.blocks.sum(partial(als.add_strength, epsilon), {"strength": NUMBER})
        strength = float(sums["strength"]) / data.count or 1.0
        if alpha is None:
            # The sparser the data, the less a blank says, and the more an interaction must weigh.
            density = data.count / (data.users * len(data.items))
            alpha = _rounded(min(max(0.75 / density**0.5, 2), 20) / strength)
        if reg is None:
            # regParam removes every component whose singular value is under regParam / c. Noise
            # lies below about 6; small data needs less, or nothing would be left of it.
            counts = data.popularity.astype(np.float64)
            largest = float(max(np.dot(counts, counts) / data.users, counts.max())) ** 0.5
            reg = _rounded((1 + alpha * strength) * min(6, largest / 5))
        return alpha, reg


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
