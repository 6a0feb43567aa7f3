"""Fit or tune one algorithm on the training rows, and measure it on the test rows."""

import time
from dataclasses import dataclass
from itertools import product
from typing import Any

from pyspark.ml import Pipeline
from pyspark.ml.evaluation import Evaluator, RegressionEvaluator
from pyspark.ml.tuning import TrainValidationSplit
from pyspark.sql import DataFrame

from r4tings_recommender.cli.algorithms import Recipe, predicts_ratings
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log
from r4tings_recommender.evaluation.evaluator import TopNEvaluator
from r4tings_recommender.evaluation.metrics import RANKING_METRICS
from r4tings_recommender.evaluation.scorecard import Scorecard, measure

RATING_METRICS = ("rmse", "mae")
TRAIN_RATIO = 0.8


class TimedPipeline(Pipeline):
    """Its copies share `seconds`, whose last entry after a tuning is the winner's refit."""

    seconds: list[float]

    def _fit(self, dataset: DataFrame) -> Any:
        start = time.perf_counter()
        model = super()._fit(dataset)
        self.seconds.append(time.perf_counter() - start)
        return model


def check_metric(metric: str, tuned: list[Recipe]) -> None:
    if metric not in (metrics := (*RANKING_METRICS, *RATING_METRICS)):
        raise InputError(f"--metric must be one of {', '.join(metrics)}, not {metric!r}.")
    for recipe in tuned:
        if metric in RATING_METRICS and not predicts_ratings(recipe.stages[-1]):
            raise InputError(f"{recipe.name} predicts no ratings, so {metric} cannot tune it.")


@dataclass
class Comparison:
    train: DataFrame
    test: DataFrame
    top_n: int
    threshold: float | None
    metric: str
    seed: int
    details: bool
    titles: DataFrame | None

    def card(self, recipe: Recipe, grid: dict[str, list[Any]]) -> Scorecard:
        pipeline = TimedPipeline(stages=recipe.stages)
        pipeline.seconds = []
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        if grid:
            log.info("Tuning %s for %s at %d points.", recipe.name, self.metric, len(points))
            tuned = self._tuner(recipe, pipeline, points).fit(self.train)
            stages = tuned.bestModel.stages
        else:
            log.info("Fitting %s.", recipe.name)
            stages = pipeline.fit(self.train).stages  # type: ignore[attr-defined]
        card = measure(
            stages[-1],
            self.train,
            self.test,
            name=recipe.name,
            fit_seconds=pipeline.seconds[-1],
            predicts_ratings=predicts_ratings(stages[-1]),
            k=self.top_n,
            threshold=self.threshold,
            settings=_settled(recipe, stages),
            details=self.details,
            titles=self.titles,
        )
        if grid:
            card.tuning = list(zip(points, tuned.validationMetrics, strict=True))
            card.tuning_metric = self.metric
        return card

    def _tuner(self, recipe: Recipe, pipeline: Pipeline, points: list[dict[str, Any]]) -> Any:
        evaluator: Evaluator
        if self.metric in RATING_METRICS:
            evaluator = RegressionEvaluator(labelCol="rating", predictionCol="score")
            evaluator.set(evaluator.metricName, self.metric)
        else:
            recipe.stages[-1].setRankCol("rank")
            evaluator = TopNEvaluator(
                metricName=self.metric, k=self.top_n, relevanceThreshold=self.threshold
            )
        params = recipe.params()
        maps = [{p: value for name, value in at.items() for p in params[name]} for at in points]
        return TrainValidationSplit(
            estimator=pipeline,
            estimatorParamMaps=maps,
            evaluator=evaluator,
            trainRatio=TRAIN_RATIO,
            seed=self.seed,
        )


def _settled(recipe: Recipe, stages: list[Any]) -> dict[str, Any]:
    """k, and whatever was given, tuned or chosen from the data: enough to repeat the fit."""
    return {
        name: stage.getOrDefault(name)
        for name in recipe.params()
        for stage in stages
        if stage.hasParam(name)
        and (name == "k" or stage.isSet(name))
        and name not in ("handleInvalid", "ratingCol")
    }
