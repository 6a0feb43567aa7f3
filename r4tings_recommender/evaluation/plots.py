"""Plots of fitted models and ranked frames, as matplotlib Figures.

Where a function compares models, its first argument is one of them, or a dict of them by name.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pyspark.ml.tuning import CrossValidatorModel, TrainValidationSplitModel
from pyspark.sql import DataFrame

from r4tings_recommender.core.columns import col, require
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.params import checked, whole
from r4tings_recommender.evaluation import charts, details
from r4tings_recommender.evaluation.charts import require_matplotlib
from r4tings_recommender.evaluation.details import Curve
from r4tings_recommender.evaluation.evaluator import TopNEvaluator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Ranked = DataFrame | Mapping[str, DataFrame]
NO_RANKS = "No row has a rank: every test item is unknown to the model or already seen."


def plotLearningCurves(models: Any) -> Figure:
    """The training objective by iteration, and the validation metric where there is one."""
    objectives = _curves(
        models,
        lambda model: details.numbered(model, "objectiveHistory"),
        "Only the iterative models have an objectiveHistory to plot.",
    )
    validations = {
        name: details.numbered(model, "validationHistory") for name, model in _named(models).items()
    }
    return charts.learning_curves(objectives, validations)


def plotSpectrum(models: Any) -> Figure:
    """The singular values of SVD models."""
    return charts.spectrum(
        _curves(
            models,
            lambda model: details.numbered(model, "singularValues"),
            "Only the SVD models have singularValues to plot.",
        )
    )


def plotRankDistribution(
    ranked: Ranked, *, userCol: str = "user", itemCol: str = "item", rankCol: str = "rank"
) -> Figure:
    """The cumulative distribution of the percentile ranks that `transform` gave the test rows."""
    reader = TopNEvaluator(userCol=userCol, itemCol=itemCol, ratingCol=None, rankCol=rankCol)
    return charts.rank_distribution(
        _curves(ranked, lambda frame: details.rank_distribution(reader._rows(frame)), NO_RANKS)
    )


def plotQualityByPopularity(
    ranked: Ranked,
    train: DataFrame,
    *,
    bins: int = details.POPULARITY_BINS,
    userCol: str = "user",
    itemCol: str = "item",
    ratingCol: str | None = "rating",
    rankCol: str = "rank",
) -> Figure:
    """The expected percentile rank in equal groups of items, by their users in `train`."""
    bins = checked("bins", bins, whole(1))
    reader = TopNEvaluator(userCol=userCol, itemCol=itemCol, ratingCol=ratingCol, rankCol=rankCol)
    popularity = _popularity(train, userCol, itemCol)

    def quality(frame: DataFrame) -> Curve:
        return details.quality_by_popularity(reader._rows(frame), popularity, bins)

    return charts.quality_by_popularity(_curves(ranked, quality, NO_RANKS), bins)


def plotQualityByK(tuned: Any, *, label: str = "Validation metric") -> Figure:
    """Quality against the number of factors, from a fitted Spark tuner or a dict {k: metric}."""
    return charts.quality_by_k(_curves(tuned, _by_k, "The grid does not vary k."), label)


def plotTasteMap(model: Any, train: DataFrame, *, titles: DataFrame | None = None) -> Figure:
    """A sample of users and the most popular items in two dimensions.

    `titles` has the columns item and title; without it, items are labelled by id.
    """
    require_matplotlib()
    popularity = _popularity(train, model.getUserCol(), model.getItemCol())
    plane = details.taste_map(model, popularity, titles)
    if plane is None:
        raise InputError("A taste map needs a model of at least two factors, and its train set.")
    return charts.taste_map(plane)


def _named(sources: Any) -> Mapping[str, Any]:
    if isinstance(sources, Mapping) and all(isinstance(name, str) for name in sources):
        return sources
    kind = type(sources).__name__
    return {kind.removesuffix("Model") if kind.endswith("Model") else "Model": sources}


def _curves(sources: Any, curve_of: Callable[[Any], Curve], if_empty: str) -> dict[str, Curve]:
    require_matplotlib()  # Before any Spark job is spent.
    curves = {name: curve_of(source) for name, source in _named(sources).items()}
    if not any(curves.values()):
        raise InputError(if_empty)
    return curves


def _popularity(train: DataFrame, user: str, item: str) -> DataFrame:
    user, item = require(train, user, "userCol").name, require(train, item, "itemCol").name
    return details.item_popularity(train.select(col(user).alias("user"), col(item).alias("item")))


def _by_k(tuned: Mapping[float, float] | CrossValidatorModel | TrainValidationSplitModel) -> Curve:
    if isinstance(tuned, Mapping):
        return dict(sorted(tuned.items()))
    values = tuned.avgMetrics if isinstance(tuned, CrossValidatorModel) else tuned.validationMetrics
    grid = [
        {p.name: value for p, value in point.items()} for point in tuned.getEstimatorParamMaps()
    ]
    return details.best_by_k(zip(grid, values, strict=True), tuned.getEvaluator().isLargerBetter())
