"""The algorithms by name, as the stages of a Pipeline."""

from enum import Enum
from typing import Any

from pyspark.sql import DataFrame

import r4tings_recommender as r4
from r4tings_recommender.core.errors import InputError


class Algorithm(str, Enum):
    BASELINE_SVD = "baseline-svd"
    BASELINE = "baseline"
    IMPLICIT_ALS = "implicit-als"
    PURE_SVD = "pure-svd"
    MF = "mf"
    SVDPP = "svdpp"
    ITEM_KNN = "item-knn"
    POPULARITY = "popularity"


class Baseline(str, Enum):
    GENERAL = "general"
    SIMPLE = "simple"


ESTIMATORS = {
    Algorithm.IMPLICIT_ALS: "ImplicitALS",
    Algorithm.PURE_SVD: "PureSVD",
    Algorithm.MF: "MatrixFactorization",
    Algorithm.SVDPP: "SVDPlusPlus",
    Algorithm.ITEM_KNN: "ItemKNN",
    Algorithm.POPULARITY: "Popularity",
}
# The commands fix the columns, and can give neither a fitted model nor validation rows.
RESERVED = {"topN", "patience"}
RESERVED_ENDINGS = ("Col", "Model")
# In an earlier stage these would change the residuals.
LAST_STAGE_ONLY = {"clip", "coldStartStrategy"}


class Recipe:
    """One algorithm's stages, of which the last gives the recommender."""

    def __init__(self, algorithm: Algorithm, baseline: Baseline | None = None) -> None:
        self.name: str = algorithm.value
        self.stages = _stages(algorithm, baseline)

    def params(self) -> dict[str, list[Any]]:
        """Each name that --set takes, with the Params of the stages that it goes to."""
        found: dict[str, list[Any]] = {}
        for stage in self.stages:
            for name in stage.settings():
                if name == "ratingCol":
                    open_to_user = stage is self.stages[0]
                elif name in LAST_STAGE_ONLY:
                    open_to_user = stage is self.stages[-1]
                else:
                    open_to_user = name not in RESERVED and not name.endswith(RESERVED_ENDINGS)
                if open_to_user:
                    found.setdefault(name, []).append(stage.getParam(name))
        return found

    def stage_of(self, param: Any) -> Any:
        return next(stage for stage in self.stages if stage.uid == param.parent)

    def set(self, name: str, value: Any) -> None:
        for param in self.params()[name]:
            self.stage_of(param).setParams(**{name: value})

    def adapt(self, ratings: DataFrame, path: str) -> None:
        adapt(self.stages[0], self.name, ratings, path)


def _stages(algorithm: Algorithm, baseline: Baseline | None) -> list[Any]:
    if algorithm in ESTIMATORS:
        return [getattr(r4, ESTIMATORS[algorithm])()]
    first = (
        r4.SimpleMeanRatingBaseline()
        if baseline is Baseline.SIMPLE
        else r4.GeneralMeanRatingBaseline(lambda2=25, lambda3=10)
    )
    if algorithm is Algorithm.BASELINE:
        return [first.setParams(outputCol="score")]
    svd = r4.SingleValueDecomposition(ratingCol="residual")
    return [first, svd, r4.BaselineSingleValueDecomposition()]


def predicts_ratings(stage: Any) -> bool:
    from r4tings_recommender.models.params import RatingParams

    return isinstance(stage, RatingParams)


def adapt(stage: Any, name: str, ratings: DataFrame, path: str) -> None:
    """Where there are no ratings, have the stage count rows, if that means anything to it."""
    if "rating" in ratings.columns and stage.getRatingCol():
        return
    if predicts_ratings(stage):
        raise InputError(
            f"{name} needs ratings, and no rating column of {path} is in use. Name one with "
            "`ratingCol`, or fit an algorithm for plain events, such as implicit-als or item-knn."
        )
    stage.setRatingCol(None)
