"""The public names."""

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.evaluation.evaluator import TopNEvaluator
from r4tings_recommender.evaluation.plots import (
    plotLearningCurves,
    plotQualityByK,
    plotQualityByPopularity,
    plotRankDistribution,
    plotSpectrum,
    plotTasteMap,
)
from r4tings_recommender.evaluation.protocol import (
    LogScaler,
    MomentumWeight,
    RatingThreshold,
    dropRepeats,
)
from r4tings_recommender.evaluation.splits import leaveLastOut, randomSplit, temporalSplit

__all__ = [
    "InputError",
    "LogScaler",
    "MomentumWeight",
    "RatingThreshold",
    "TopNEvaluator",
    "dropRepeats",
    "leaveLastOut",
    "plotLearningCurves",
    "plotQualityByK",
    "plotQualityByPopularity",
    "plotRankDistribution",
    "plotSpectrum",
    "plotTasteMap",
    "randomSplit",
    "temporalSplit",
]
