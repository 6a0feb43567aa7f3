"""The workbook's mean-rating baselines."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from r4tings_recommender.algorithms.base import Recommender, Trained, side_fields
from r4tings_recommender.core import direct
from r4tings_recommender.core.columns import col, find, require_free, require_number
from r4tings_recommender.core.params import Setting, accessors, column_name, number, setting
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.kernels.baseline import BaselineSide, shrunk_mean
from r4tings_recommender.models.grids import Corner
from r4tings_recommender.models.params import RatingParams, output_setting
from r4tings_recommender.models.recommender import BiasedModel


class _BaselineParams(RatingParams):
    outputCol: Setting[str] = output_setting("bias")
    residualCol: Setting[str] = setting(
        "column that transform writes rating - bias to", column_name, default="residual"
    )
    getResidualCol, setResidualCol = accessors(residualCol)


class _GeneralParams(_BaselineParams):
    lambda2: Setting[float] = setting(
        "shrinks the item biases; 25 suits real data", number(0), default=0.0
    )
    getLambda2, setLambda2 = accessors(lambda2)
    lambda3: Setting[float] = setting(
        "shrinks the user biases; 10 suits real data", number(0), default=0.0
    )
    getLambda3, setLambda3 = accessors(lambda3)


def _difference(ratings: Any, biases: Any) -> pa.Array:
    return pc.subtract(ratings.cast(pa.float64(), safe=False), biases)


class MeanRatingBaselineModel(_GeneralParams, BiasedModel):
    """bias = mu + b_u + b_i. `transform` also adds the residual where the input has ratings."""

    _side_type = BaselineSide
    _feeds_later_stage = True
    _explains = _relates = False

    def transformAll(self) -> DataFrame:
        """The bias of every known user with every known item."""
        # Every pair is what was asked for, so here alone a cross join is the right tool.
        users, items = self.userBias.drop("user_bias"), self.itemBias.drop("item_bias")
        return self.transform(users.crossJoin(F.broadcast(items)), {self.topN: None})

    def _transform(self, dataset: DataFrame) -> DataFrame:
        scored, rating = super()._transform(dataset), find(dataset, self.getRatingCol() or "")
        if self.getTopN() or not rating:
            return scored
        bias, residual = self.getOutputCol(), self.getResidualCol()
        require_free(scored, residual, "residualCol")
        difference = require_number(dataset, rating.name, "ratingCol") - col(bias)
        result = scored.select("*", difference.alias(residual, metadata=self._metadata()))
        if scored in direct.derived:
            direct.derived[result] = direct.Derived(
                scored, [rating.name, bias], residual, _difference
            )
        return result

    def _summable(self, dataset: DataFrame, column: str) -> DataFrame:
        if column != self.getResidualCol():
            return dataset
        # Each row has had the bias taken off, but a sum of rows must lose it only once.
        pair = Window.partitionBy(*map(col, self._pair_columns(dataset)))
        residual, bias = col(column), require_number(dataset, self.getOutputCol(), "outputCol")
        rows = F.count(F.when(F.abs(residual) < math.inf, 1)).over(pair)
        return dataset.withColumn(column, residual + bias - bias / F.greatest(rows, F.lit(1)))

    def _show_tables(self, corner: Corner) -> None:
        corner.show_users(
            f"overall mean rating {self.overallMeanRating:.7f}", ["user_bias"], corner.users.bias
        )
        corner.show_items("item biases", ["item_bias"], self._side.bias)
        super()._show_tables(corner)
        corner.show(self.getResidualCol(), corner.history - corner.scores)


def _baseline(data: Ratings, item_shrinkage: float, **rule: Any) -> Trained:
    deviations: np.ndarray = data.item_sums - data.mean * data.popularity
    bias = shrunk_mean(deviations, data.popularity, item_shrinkage)
    return Trained(
        BaselineSide(**side_fields(data, bias=bias, mean=data.mean, biased=True), **rule)
    )


class SimpleMeanRatingBaseline(_BaselineParams, Recommender[MeanRatingBaselineModel]):
    """b_u = mean_u - mu and b_i = mean_i - mu, where mu is the mean of all ratings.

    An unknown user or item has a bias of 0. r4tings workbook, section 6.2.
    """

    _model_type = MeanRatingBaselineModel

    def _train(self, data: Ratings) -> Trained:
        return _baseline(data, 0, after_item_bias=False)


class GeneralMeanRatingBaseline(_GeneralParams, Recommender[MeanRatingBaselineModel]):
    """b_i = sum(r - mu) / (n_i + lambda2), then b_u = sum(r - mu - b_i) / (n_u + lambda3).

    An unknown user or item has a bias of 0. With the book's default of 0, items that hold a single
    top rating fill every list: use 25 and 10 on real data. r4tings workbook, section 6.2.
    """

    _model_type = MeanRatingBaselineModel

    def _train(self, data: Ratings) -> Trained:
        return _baseline(data, self.getLambda2(), user_shrinkage=self.getLambda3())
