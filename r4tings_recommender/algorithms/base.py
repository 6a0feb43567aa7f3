"""What every recommender's `fit` does around its own maths."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
from pyspark.ml import Estimator
from pyspark.sql import DataFrame

from r4tings_recommender.core import resources
from r4tings_recommender.core.columns import find
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log
from r4tings_recommender.core.params import setting
from r4tings_recommender.core.persistence import Saveable
from r4tings_recommender.core.ratings import Ratings, blocked
from r4tings_recommender.core.validation import Reading
from r4tings_recommender.kernels.sides import ItemSide
from r4tings_recommender.kernels.threads import using_threads
from r4tings_recommender.models.fitted import Fitted
from r4tings_recommender.models.params import ServingParams
from r4tings_recommender.models.recommender import RecommenderModel, writer_of

M = TypeVar("M", bound=RecommenderModel)


@dataclass
class Trained:
    side: ItemSide
    chosen: dict[str, Any] = field(default_factory=dict)  # Params as the fit settled them.
    histories: dict[str, list[float]] = field(default_factory=dict)


def side_fields(data: Ratings, **own: Any) -> dict[str, Any]:
    """The fields of an `ItemSide`: no biases and no factors, but for those given."""
    count = len(data.items)
    blank = {"bias": np.zeros(count), "features": np.zeros((count, 0), np.float32)}
    return {"ids": data.items, "popularity": data.popularity, "scale": data.scale} | blank | own


def lower_k(k: int, rank: int) -> int:
    if rank < k:
        log.warning("k is lowered from %d to %d, the most that the data's rank allows.", k, rank)
    return min(k, rank)


def model_setting(doc: str, kind: type) -> Any:
    """A Param that holds a fitted model."""

    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError(f"a fitted {kind.__name__}")
        return value

    return setting(doc, check, default=None)


def new_model(estimator: Saveable, kind: type[M], fitted: Fitted, chosen: dict[str, Any]) -> M:
    # With the estimator's uid, the model takes the estimator's Params in a param map.
    model = estimator._copyValues(kind()._resetUid(estimator.uid))
    return model._set(**chosen)._adopt(fitted)._tell()  # type: ignore[attr-defined]


class Recommender(ServingParams, Saveable, Estimator[M]):
    _model_type: ClassVar[type[Any]]

    @abstractmethod
    def _train(self, data: Ratings) -> Trained:
        """Learn the item side. The users follow from its `solve`."""

    def _reading(self, dataset: DataFrame) -> Reading:
        rating = find(dataset, self.getRatingCol() or "")
        if self.getDuplicates() == "sum" and rating and (writer := writer_of(rating)):
            dataset = writer._summable(dataset, rating.name)
        return Reading(dataset, self, keep_unrated=self._values().get("unratedAsImplicit", False))

    def _fit(self, dataset: DataFrame) -> M:
        reading, k = self._reading(dataset), self._values().get("k", 0)
        with (
            using_threads(resources.driver_threads(dataset.sparkSession)),
            blocked(reading, self.getExecution(), self.getNumBlocks(), k) as data,
        ):
            trained = self._train(data)
            if not np.isfinite(trained.side.features).all():
                raise InputError(
                    f"The fit overflowed on ratings from {data.scale[0]:g} to {data.scale[1]:g}. "
                    "Put them on a smaller scale first."
                )
            fitted = Fitted(trained.side, data.blocks.users(trained.side), trained.histories)
        return new_model(self, self._model_type, fitted, trained.chosen)

    def _rank(self, data: Ratings, copies: float) -> int:
        """k, within what the data and the driver allow. The driver holds so many float32 copies."""
        k = lower_k(self.getOrDefault("k"), min(data.users, len(data.items)))
        resources.check_item_side(data.spark, len(data.items), k, "k", copies)
        return k
