"""Top-N quality, from the ranks that a model's `transform` adds."""

from pyspark.ml.evaluation import Evaluator
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from r4tings_recommender.core.columns import col, find, finite, require, require_number
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.params import (
    Setting,
    accessors,
    column_name,
    number,
    one_of,
    setting,
    whole,
)
from r4tings_recommender.core.persistence import Saveable
from r4tings_recommender.core.shared_params import HasPairCols, HasRatingCol
from r4tings_recommender.evaluation import metrics
from r4tings_recommender.evaluation.metrics import PERCENTILE_RANK, RANKING_METRICS


class TopNEvaluator(HasPairCols, HasRatingCol, Saveable, Evaluator):
    """Scores the held-out rows that a model with `rankCol` set has transformed.

    `precision`, `recall`, `ndcg`, `map`, `mrr` and `hitRate` look at each user's top `k`, and are
    means over the users who have a relevant row. A null rank is a miss, and a repeated pair counts
    once. `expectedPercentileRank` is sum(r * rank_percentile) / sum(r) over the rows that have a
    rank (Hu, Koren and Volinsky 2008): lower is better, and a random order gives 0.5.

    With nothing to measure, a metric takes its worst value, so that it cannot win a tuning.
    """

    metricName: Setting[str] = setting(
        "one of " + ", ".join(RANKING_METRICS), one_of(*RANKING_METRICS), default="ndcg"
    )
    getMetricName, setMetricName = accessors(metricName)
    k: Setting[int] = setting("length of each user's list", whole(1), default=10)
    getK, setK = accessors(k)
    rankCol: Setting[str] = setting("the model's rankCol", column_name, default="rank")
    getRankCol, setRankCol = accessors(rankCol)
    relevanceThreshold: Setting[float | None] = setting(
        "least rating that makes a row relevant; unset, every row is", number(), default=None
    )
    getRelevanceThreshold, setRelevanceThreshold = accessors(relevanceThreshold)

    def isLargerBetter(self) -> bool:
        return self.getMetricName() not in metrics.LOWER_IS_BETTER

    def evaluateAll(self, dataset: DataFrame) -> dict[str, float]:
        """Every metric by name, from one pass over the rows."""
        return metrics.ranking_metrics(self._rows(dataset), self.getK())

    def _evaluate(self, dataset: DataFrame) -> float:
        name = self.getMetricName()
        rows = self._rows(dataset, percentiles=name == PERCENTILE_RANK)
        return metrics.ranking_metrics(rows, self.getK())[name]

    def _rows(self, dataset: DataFrame, *, percentiles: bool = True) -> DataFrame:
        """The input in the form that `metrics` takes."""
        user = require(dataset, self.getUserCol(), "userCol").name
        item = require(dataset, self.getItemCol(), "itemCol").name
        rank = self._from_model(dataset, self.getRankCol())
        percentile = F.lit(None).cast("double")
        if percentiles:
            percentile = self._from_model(dataset, f"{self.getRankCol()}_percentile")
        rating, threshold = self._rating(dataset), self.getRelevanceThreshold()
        return dataset.where(col(user).isNotNull()).select(
            col(user).alias("user"),
            col(item).alias("item"),
            rank.alias("rank"),
            F.when(rank.isNotNull(), percentile).alias("percentile"),
            # A negative weight would reward a model for burying what it is measured on.
            F.greatest(rating, F.lit(0.0)).alias("weight"),
            (F.lit(True) if threshold is None else rating >= threshold).alias("relevant"),
        )

    def _rating(self, dataset: DataFrame) -> Column:
        name = self.getRatingCol()
        asked_for = name != HasRatingCol.ratingCol.default or (
            self.getRelevanceThreshold() is not None
        )
        if name is None or not (asked_for or find(dataset, name)):
            return F.lit(1.0)
        return finite(require_number(dataset, name, "ratingCol"))

    def _from_model(self, dataset: DataFrame, name: str) -> Column:
        if not find(dataset, name):
            raise InputError(
                f"The input has no column {name!r}; its columns are {dataset.columns}. Set "
                f"rankCol={self.getRankCol()!r} on the model or its estimator, so that transform "
                "adds the ranks."
            )
        return finite(require_number(dataset, name, "rankCol"))
