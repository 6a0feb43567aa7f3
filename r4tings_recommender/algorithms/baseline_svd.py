"""The workbook's recommender: a baseline plus the SVD of its residuals."""

from functools import partial
from typing import Any, TypeVar

import numpy as np
from pyspark.ml import Estimator
from pyspark.sql import DataFrame

from r4tings_recommender.algorithms.base import model_setting, new_model
from r4tings_recommender.algorithms.baseline import MeanRatingBaselineModel
from r4tings_recommender.algorithms.svd import SingleValueDecompositionModel, SvdModel
from r4tings_recommender.core import ids
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.local_users import stored
from r4tings_recommender.core.params import Setting, accessors
from r4tings_recommender.core.persistence import Saveable
from r4tings_recommender.core.shared_params import ReadsRatings
from r4tings_recommender.core.user_store import user_schema
from r4tings_recommender.kernels import arrays, svd
from r4tings_recommender.models.fitted import Fitted
from r4tings_recommender.models.grids import Corner
from r4tings_recommender.models.params import RatingParams
from r4tings_recommender.models.recommender import BiasedModel, writer_of

M = TypeVar("M")
_PIPELINE = """
    Pipeline(stages=[
        GeneralMeanRatingBaseline(lambda2=25, lambda3=10),
        SingleValueDecomposition(k=20, ratingCol="residual"),
        BaselineSingleValueDecomposition(),
    ])"""


class BaselineSingleValueDecompositionParams(RatingParams, Saveable):
    """The two fitted models, and any other Params, for `BaselineSingleValueDecomposition`."""

    baselineModel: Setting[MeanRatingBaselineModel | None] = model_setting(
        "the fitted baseline; unset, that of an earlier Pipeline stage", MeanRatingBaselineModel
    )
    getBaselineModel, setBaselineModel = accessors(baselineModel)
    singleValueDecompositionModel: Setting[SingleValueDecompositionModel | None] = model_setting(
        "the fitted SVD of the residuals; unset, that of an earlier Pipeline stage",
        SingleValueDecompositionModel,
    )
    getSingleValueDecompositionModel, setSingleValueDecompositionModel = accessors(
        singleValueDecompositionModel
    )


class BaselineSingleValueDecompositionModel(RatingParams, SvdModel, BiasedModel):
    """score = mu + b_u + b_i + usv. It holds all it needs of the two models that it came from."""

    _side_type = svd.BaselineSvdSide

    def _show_tables(self, corner: Corner) -> None:
        corner.show("residual", corner.history)
        corner.show(self.getOutputCol(), corner.scores)


class BaselineSingleValueDecomposition(
    BaselineSingleValueDecompositionParams, Estimator[BaselineSingleValueDecompositionModel]
):
    """score = mu + b_u + b_i + usv, of which an unknown user or item gets the known parts.

    It refits nothing. As the third stage of a Pipeline it takes up the baseline and the SVD that
    were fitted before it; as in the book, it is given them in `params`. Column names that are not
    set here are the baseline's. r4tings workbook, section 6.2.
    """

    def __init__(
        self, params: BaselineSingleValueDecompositionParams | None = None, **values: Any
    ) -> None:
        if not isinstance(params, BaselineSingleValueDecompositionParams | None):
            raise TypeError(
                f"params must be a BaselineSingleValueDecompositionParams, not {params!r}."
            )
        given = {param.name: value for param, value in params._paramMap.items()} if params else {}
        Saveable.__init__(self, **given | values)

    def recommend(self, *args: Any, **kwargs: Any) -> DataFrame:
        """The book's call, `recommend(ratings, topN, user)`. See the model's `recommend`."""
        return self._joined(None).recommend(*args, **kwargs)

    def _fit(self, dataset: DataFrame) -> BaselineSingleValueDecompositionModel:
        return self._joined(dataset)

    def _joined(self, dataset: DataFrame | None) -> BaselineSingleValueDecompositionModel:
        baseline = self.getBaselineModel() or _upstream(dataset, MeanRatingBaselineModel)
        factors = self.getSingleValueDecompositionModel()
        if not factors:
            factors = _upstream(dataset, SingleValueDecompositionModel)
            if factors.getRatingCol() == baseline.getRatingCol():
                raise InputError(
                    "The SVD was fitted on the ratings, not on the baseline's residuals. "
                    f"Set its ratingCol to {baseline.getResidualCol()!r}:{_PIPELINE}"
                )
        inherited = {
            name: baseline.getOrDefault(name)
            for name in ReadsRatings.settings()
            if baseline.isSet(name) and not self.isSet(name) and name != "verbose"
        }
        return new_model(
            self, BaselineSingleValueDecompositionModel, _join(baseline, factors), inherited
        )


def _upstream(dataset: DataFrame | None, kind: type[M]) -> M:
    for field in reversed(dataset.schema.fields if dataset is not None else []):
        if isinstance(model := writer_of(field), kind):
            return model
    raise InputError(
        f"BaselineSingleValueDecomposition found no {kind.__name__}. Give it both models in a "
        f"BaselineSingleValueDecompositionParams, or make it the third stage of:{_PIPELINE}"
    )


def _join(baseline: MeanRatingBaselineModel, factors: SingleValueDecompositionModel) -> Fitted:
    ids.wider(baseline._side.ids.type, factors._side.ids.type, "the SVD has")
    user_type = ids.wider(baseline._users.id_type, factors._users.id_type, "the SVD has")
    side = svd.join_sides(baseline._side, factors._side)
    of_svd, of_baseline = (arrays.positions(m._side.ids, side.ids) for m in (factors, baseline))
    requests = {"baseline": baseline._users.rows()}
    rows = factors._users.serve(
        partial(svd.join_users, of_svd, of_baseline), requests, user_schema(user_type, np.float64)
    )
    return Fitted(side, stored(factors._spark, rows, side.k))
