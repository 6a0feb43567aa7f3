"""The public names."""

from r4tings_recommender.algorithms.baseline import (
    GeneralMeanRatingBaseline,
    MeanRatingBaselineModel,
    SimpleMeanRatingBaseline,
)
from r4tings_recommender.algorithms.baseline_svd import (
    BaselineSingleValueDecomposition,
    BaselineSingleValueDecompositionModel,
    BaselineSingleValueDecompositionParams,
)
from r4tings_recommender.algorithms.implicit_als import ImplicitALS, ImplicitALSModel
from r4tings_recommender.algorithms.item_knn import ItemKNN, ItemKNNModel
from r4tings_recommender.algorithms.matrix_factorization import (
    MatrixFactorization,
    MatrixFactorizationModel,
    SVDPlusPlus,
    SVDPlusPlusModel,
)
from r4tings_recommender.algorithms.popularity import Popularity, PopularityModel
from r4tings_recommender.algorithms.svd import (
    PureSVD,
    PureSVDModel,
    SingleValueDecomposition,
    SingleValueDecompositionModel,
)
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
from r4tings_recommender.io.ratings import read_ratings
from r4tings_recommender.models.recommender import RecommenderModel

__all__ = [
    "BaselineSingleValueDecomposition",
    "BaselineSingleValueDecompositionModel",
    "BaselineSingleValueDecompositionParams",
    "GeneralMeanRatingBaseline",
    "ImplicitALS",
    "ImplicitALSModel",
    "InputError",
    "ItemKNN",
    "ItemKNNModel",
    "LogScaler",
    "MatrixFactorization",
    "MatrixFactorizationModel",
    "MeanRatingBaselineModel",
    "MomentumWeight",
    "Popularity",
    "PopularityModel",
    "PureSVD",
    "PureSVDModel",
    "RatingThreshold",
    "RecommenderModel",
    "SVDPlusPlus",
    "SVDPlusPlusModel",
    "SimpleMeanRatingBaseline",
    "SingleValueDecomposition",
    "SingleValueDecompositionModel",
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
    "read_ratings",
    "temporalSplit",
]
