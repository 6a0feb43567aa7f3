"""Rating prediction from the observed cells alone: matrix factorisation and SVD++."""

import math
from functools import partial
from typing import ClassVar, TypeVar

from r4tings_recommender.algorithms.base import Trained
from r4tings_recommender.algorithms.descent import Descent
from r4tings_recommender.algorithms.descent_search import tuned
from r4tings_recommender.algorithms.iterative import (
    Iterative,
    IterativeParams,
    Monitor,
    sweeps_setting,
)
from r4tings_recommender.core.blocks import NUMBER
from r4tings_recommender.core.params import Setting, accessors, flag, number, setting
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.kernels import sgd, sgd_sides
from r4tings_recommender.kernels.threads import thread_count
from r4tings_recommender.models.params import RatingParams
from r4tings_recommender.models.recommender import BiasedModel, IterativeModel


class _SgdParams(IterativeParams, RatingParams):
    maxIter: Setting[int] = sweeps_setting(40)
    stepSize: Setting[float | None] = setting(
        "the first epoch's step, on standardised ratings; unset, it is chosen from the data",
        number(0, above=True),
        default=None,
    )
    getStepSize, setStepSize = accessors(stepSize)
    stepDecay: Setting[float] = setting(
        "what each epoch multiplies the step by", number(0, 1, above=True), default=0.95
    )
    getStepDecay, setStepDecay = accessors(stepDecay)


class _MatrixFactorizationParams(_SgdParams):
    useBias: Setting[bool] = setting(
        "learn the mean and the user and item biases too", flag, default=True
    )
    getUseBias, setUseBias = accessors(useBias)


class _SvdPlusPlusParams(_SgdParams):
    unratedAsImplicit: Setting[bool] = setting(
        "take a row with a null rating as an item that the user touched", flag, default=False
    )
    getUnratedAsImplicit, setUnratedAsImplicit = accessors(unratedAsImplicit)


class MatrixFactorizationModel(_MatrixFactorizationParams, IterativeModel, BiasedModel):
    """score = mu + b_u + b_i + p_u . q_i, on the scale of the ratings."""

    _side_type = sgd_sides.SgdSide
    _explains = False


class SVDPlusPlusModel(_SvdPlusPlusParams, IterativeModel, BiasedModel):
    """`userFactors` hold the whole of p_u + sum(y_j) / sqrt(len N(u))."""

    _side_type = sgd_sides.SvdPlusPlusSide
    _explains = False


M = TypeVar("M", bound=IterativeModel)


class _Sgd(_SgdParams, Iterative[M]):
    _plus: ClassVar[bool]
    _usual_step: ClassVar[float]
    _usual_reg: ClassVar[float]

    def _train(self, data: Ratings) -> Trained:
        monitor, given = Monitor(self, data), (self.getRegParam(), self.getStepSize())
        descent = tuned(self._descent(data), reg=given[0] is None, step=given[1] is None)
        merger, items, rule = descent.prepare(), descent.fresh(), descent.rule
        if self.getInitialModel() is not None:
            self._warm(data, items.q, "features", rule.deviation)
            if rule.biased:
                self._warm(data, items.b, "bias", rule.deviation)
            if self._plus:
                self._warm(data, items.y, "implicit_features")
            descent.earlier = 1 / self.getInitialModel()._side.damping  # type: ignore[union-attr]
            data.blocks.update(partial(sgd_sides.start_from, descent.side(items, 0)), {})
        for epoch, loss in enumerate(descent.epochs(items, merger), 1):
            side = descent.side(items, epoch)
            error = (
                math.sqrt(monitor.mean_error(partial(sgd_sides.add_validation, side)))
                if data.held
                else None
            )
            if monitor.is_done(side, loss, error):
                break
        chosen = {"k": descent.k, "regParam": rule.reg, "stepSize": descent.step}
        return Trained(monitor.best, chosen, monitor.histories)

    def _descent(self, data: Ratings) -> Descent:
        k = self._rank(data, (8 + 3 * thread_count()) * (1 + self._plus))
        squares = data.blocks.sum(partial(sgd.add_squares, data.mean), {"squares": NUMBER})[
            "squares"
        ]
        deviation = math.sqrt(squares / data.count)
        if deviation <= 1e-9 * abs(data.mean):
            deviation = abs(data.mean) or 1.0
        biased = self._values().get("useBias", True)
        reg = self.getRegParam()
        rule = sgd.Rule(
            data.mean * biased, deviation, self._usual_reg if reg is None else reg, biased
        )
        # A step overshoots once it passes about 1 over the largest standardised rating.
        largest = max(abs(extreme - rule.mean) for extreme in data.scale) / deviation
        step = self.getStepSize() or float(f"{self._usual_step * min(1, 8 / max(largest, 1)):.2g}")
        schedule = step, self.getStepDecay(), self.getMaxIter()
        return Descent(data, rule, k, self._plus, *schedule, self.getSeed())


class MatrixFactorization(_MatrixFactorizationParams, _Sgd[MatrixFactorizationModel]):
    """score = mu + b_u + b_i + p_u . q_i, or just p_u . q_i, by SGD on the observed cells.

    With e = r - score on ratings divided by their standard deviation: p += step (e q - reg p),
    q += step (e p - reg q), b += step (e - reg b). An unknown user or item gets the known parts.
    Validation is by RMSE. Koren, Bell and Volinsky 2009.
    """

    _model_type = MatrixFactorizationModel
    _plus, _usual_step, _usual_reg = False, 0.02, 0.0424


class SVDPlusPlus(_SvdPlusPlusParams, _Sgd[SVDPlusPlusModel]):
    """score = mu + b_u + b_i + (p_u + sum_{j in N(u)} y_j / sqrt(len N(u))) . q_i.

    N(u) is what u rated and, with unratedAsImplicit, the rows whose rating is null. Otherwise as
    `MatrixFactorization`, in time linear in the ratings. Koren 2008.
    """

    _model_type = SVDPlusPlusModel
    _plus, _usual_step, _usual_reg = True, 0.01, 0.0212
