"""How Hu, Koren and Volinsky (2008) prepare implicit feedback."""

from abc import abstractmethod

from pyspark.ml import Transformer
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type

from r4tings_recommender.core.columns import col, event_time, require, require_free, require_number
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.ids import wider
from r4tings_recommender.core.params import Setting, accessors, column_name, number, setting
from r4tings_recommender.core.persistence import Saveable
from r4tings_recommender.core.shared_params import HasPairCols, HasRatingCol, HasTimestampCol

SCRATCH = "_r4tings_scratch"


def dropRepeats(
    test: DataFrame, train: DataFrame, *, userCol: str = "user", itemCol: str = "item"
) -> DataFrame:
    """The test rows whose (user, item) pair does not occur in `train`."""
    for name, param in ((userCol, "userCol"), (itemCol, "itemCol")):
        old, new = (to_arrow_type(require(side, name, param).dataType) for side in (train, test))
        wider(old, new, f"column {name!r} of test holds", known="train holds")
    seen = train.select(col(userCol).alias(f"{SCRATCH}_u"), col(itemCol).alias(f"{SCRATCH}_i"))
    same = (col(userCol) == col(f"{SCRATCH}_u")) & (col(itemCol) == col(f"{SCRATCH}_i"))
    return test.join(seen, same, "left_anti")


class RatingTransformer(HasRatingCol, Saveable, Transformer):
    """Gives each row a new rating. A null or NaN stays so, for the estimator to report."""

    outputCol: Setting[str | None] = setting(
        "column for the result; unset, it replaces ratingCol", column_name, default=None
    )
    getOutputCol, setOutputCol = accessors(outputCol)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self.getRatingCol()
        target = self.getOutputCol() or source
        if target is None:
            raise InputError("With ratingCol=None there is no column to replace: set outputCol.")
        if target != source:
            require_free(dataset, target, "outputCol")
        rating = F.lit(1.0) if source is None else require_number(dataset, source, "ratingCol")
        return self._write(dataset, target, rating)

    @abstractmethod
    def _write(self, dataset: DataFrame, target: str, rating: Column) -> DataFrame:
        """The input, with the new rating in the column `target`."""


class RatingThreshold(RatingTransformer):
    """Zeroes the values under `threshold`: less than half a programme is no sign of a liking."""

    threshold: Setting[float] = setting("least value that is kept", number(), default=0.5)
    getThreshold, setThreshold = accessors(threshold)

    def _write(self, dataset: DataFrame, target: str, rating: Column) -> DataFrame:
        kept = F.when(rating < self.getThreshold(), 0.0).otherwise(rating)
        return dataset.withColumn(target, kept)


class LogScaler(RatingTransformer):
    """Replaces r by log(1 + r / epsilon). A negative r is scaled by its size and keeps its sign."""

    epsilon: Setting[float] = setting("unit of the counts", number(0, above=True), default=1.0)
    getEpsilon, setEpsilon = accessors(epsilon)

    def _write(self, dataset: DataFrame, target: str, rating: Column) -> DataFrame:
        scaled = F.signum(rating) * F.log1p(F.abs(rating) / self.getEpsilon())
        return dataset.withColumn(target, scaled)


class MomentumWeight(HasPairCols, HasTimestampCol, RatingTransformer):
    """Discounts what merely stayed on: multiplies the t-th programme after tuning in by
    exp(-(a t - b)) / (1 + exp(-(a t - b))), which by default is one half at t = 3.

    t counts from 1. It is read from `positionCol`, or else counted along each user's rows in order
    of time, starting again whenever `sessionCol` changes. A row with no position or time has t = 1.
    """

    a: Setting[float] = setting("how steeply the weight falls", number(0), default=2.0)
    getA, setA = accessors(a)
    b: Setting[float] = setting("the weight is one half at t = b / a", number(), default=6.0)
    getB, setB = accessors(b)
    positionCol: Setting[str | None] = setting(
        "column of t; unset, t is counted from the timestamps", column_name, default=None
    )
    getPositionCol, setPositionCol = accessors(positionCol)
    sessionCol: Setting[str | None] = setting(
        "column of sessions or channels; a change in it is a tuning in", column_name, default=None
    )
    getSessionCol, setSessionCol = accessors(sessionCol)

    def _write(self, dataset: DataFrame, target: str, rating: Column) -> DataFrame:
        if name := self.getPositionCol():
            placed = dataset.withColumn(SCRATCH, require_number(dataset, name, "positionCol"))
        else:
            placed = self._count_positions(dataset)
        position = F.coalesce(col(SCRATCH), F.lit(1))
        # The same ratio, in the form that cannot become infinity over infinity.
        weighted = rating / (1 + F.exp(self.getA() * position - self.getB()))
        return placed.withColumn(target, weighted).drop(SCRATCH)

    def _count_positions(self, dataset: DataFrame) -> DataFrame:
        user = col(require(dataset, self.getUserCol(), "userCol").name)
        item = col(require(dataset, self.getItemCol(), "itemCol").name)
        time = event_time(dataset, self.getTimestampCol())
        order, stretch = [time.asc_nulls_last(), item], [user]
        if name := self.getSessionCol():
            session = col(require(dataset, name, "sessionCol").name)
            history = Window.partitionBy(user).orderBy(*order, session)
            tuned_in = ~session.eqNullSafe(F.lag(session).over(history))
            dataset = dataset.withColumn(SCRATCH, tuned_in.cast("int"))
            dataset = dataset.withColumn(SCRATCH, F.sum(col(SCRATCH)).over(history))
            stretch.append(col(SCRATCH))
        position = F.dense_rank().over(Window.partitionBy(*stretch).orderBy(*order))
        return dataset.withColumn(SCRATCH, F.when(time.isNotNull(), position))
