"""The model that every recommender is, and the kinds that have factors or learn in sweeps."""

from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from pyspark.ml import Model
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, IntegerType, StructField
from typing_extensions import Self

from r4tings_recommender.core import direct
from r4tings_recommender.core.columns import col, require_free
from r4tings_recommender.core.local_users import LocalUsers
from r4tings_recommender.kernels import serving
from r4tings_recommender.models.fitted import Fitted
from r4tings_recommender.models.relating import Relating

TOKEN_KEY = "r4tings_model"
# A column's metadata names the model that wrote it, so that a later stage can take that model up.
_by_token: "WeakValueDictionary[str, RecommenderModel]" = WeakValueDictionary()


def writer_of(field: StructField) -> "RecommenderModel | None":
    return _by_token.get(field.metadata.get(TOKEN_KEY, ""))


class RecommenderModel(Relating, Model):
    """`transform` scores pairs, and ranks them if `rankCol` is set; with `topN` it gives lists."""

    _feeds_later_stage = False

    def _adopt(self, fitted: Fitted) -> Self:
        _by_token[fitted.token] = self
        return super()._adopt(fitted)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        output, rank = self.getOutputCol(), self.getRankCol()
        if count := self.getTopN():
            return self._top_table(dataset, count, rank or "rank")
        pair, strategy = self._pair_columns(dataset), self.getColdStartStrategy()
        scoring = replace(self._scoring(), unknown_is_nan=strategy != "baseline")
        require_free(dataset, output, "outputCol")
        added = [StructField(output, DoubleType(), metadata=self._metadata())]
        if rank:
            added += [
                StructField(rank, IntegerType()),
                StructField(f"{rank}_percentile", DoubleType()),
            ]
            for field in added[1:]:
                require_free(dataset, field.name, "rankCol")
        task = partial(serving.rank_rows if rank else serving.score_rows, scoring)
        by_history = bool(rank) or self._side.scores_from_history
        result = self._users.annotate(dataset, pair, task, added, by_history)
        if strategy == "drop":
            return result.where(~F.isnan(col(output)))
        if isinstance(store := self._users, LocalUsers) and not rank:
            score = partial(task, store.users)
            direct.derived[result] = direct.Derived(
                dataset, list(pair), output, lambda *ids: score(*ids)[0]
            )
        return result

    def _summable(self, dataset: DataFrame, column: str) -> DataFrame:
        """The dataset, such that this model's column may be summed over a pair's repeated rows."""
        return dataset

    def _metadata(self) -> dict[str, str]:
        if not self._feeds_later_stage:
            return {}
        _by_token.setdefault(self._fitted.token, self)
        return {TOKEN_KEY: self._fitted.token}


class FactorModel(RecommenderModel):
    """score = (any biases) + the user's features . the item's features."""

    @property
    def userFactors(self) -> DataFrame:
        """`id` and `features`."""
        return self._users.frame("user", "features").toDF("id", "features")

    @property
    def itemFactors(self) -> DataFrame:
        """`id` and `features`."""
        return self._item_frame("id", "features", self._side.features)


class BiasedModel(RecommenderModel):
    @property
    def overallMeanRating(self) -> float:
        return self._side.mean

    @property
    def userBias(self) -> DataFrame:
        """The user column and `user_bias`."""
        return self._users.frame("user", "bias").toDF(self.getUserCol(), "user_bias")

    @property
    def itemBias(self) -> DataFrame:
        """The item column and `item_bias`."""
        return self._item_frame(self.getItemCol(), "item_bias", self._side.bias)


class IterativeModel(FactorModel):
    @property
    def objectiveHistory(self) -> list[float]:
        """The training loss after each sweep."""
        return list(self._fitted.histories["objective"])

    @property
    def validationHistory(self) -> list[float]:
        """The error on the validation rows after each sweep; empty if there were none."""
        return list(self._fitted.histories["validation"])
