"""The user side of a fitted model, in the driver or in Spark, and how requests reach it.

A serving task takes some users and the requests of those same users, and returns a table.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import ArrayType, StructField, StructType

from r4tings_recommender.core import compat, frames, resources
from r4tings_recommender.core.columns import col
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.intake import Rows
from r4tings_recommender.kernels import tasks
from r4tings_recommender.kernels.sides import Users
from r4tings_recommender.kernels.tasks import Annotator
from r4tings_recommender.kernels.threads import using_threads

Task = Callable[[Users, dict[str, pa.Table]], Any]


def user_schema(user_type: pa.DataType, feature_type: Any) -> pa.Schema:
    lists = {
        "features": pa.from_numpy_dtype(feature_type),
        "items": pa.int32(),
        "values": pa.float64(),
    }
    return pa.schema(
        {"user": user_type, "bias": pa.float64()} | {n: pa.list_(t) for n, t in lists.items()}
    )


def as_frame(spark: SparkSession, rows: Rows) -> DataFrame:
    return (frames.upload(spark, rows) if isinstance(rows, pa.Table) else rows).frame


class UserStore(ABC):
    spark: SparkSession
    id_type: pa.DataType

    @abstractmethod
    def rows(self, *columns: str) -> Rows:
        """These columns of `user_schema`, or all."""

    @abstractmethod
    def serve(
        self, task: Task, requests: dict[str, Rows], schema: pa.Schema, only: str | None = None
    ) -> Rows:
        """The task's answers. If it answers just for the users of one request, `only` names it."""

    @abstractmethod
    def annotate(
        self,
        frame: DataFrame,
        pair: tuple[str, str],
        task: Annotator,
        added: list[StructField],
        by_history: bool,
    ) -> DataFrame:
        """Lazily add columns to each row. `by_history` tasks get whole users, with histories."""

    @abstractmethod
    def first(self, count: int) -> Users: ...

    @abstractmethod
    def count(self) -> int: ...

    def release(self) -> None:  # noqa: B027
        """Free whatever Spark holds."""

    def frame(self, *columns: str) -> DataFrame:
        return as_frame(self.spark, self.rows(*columns))


def stored(spark: SparkSession, rows: Rows, k: int) -> UserStore:
    """A store that owns these rows of `user_schema`."""
    if isinstance(rows, pa.Table):
        return LocalUsers(spark, Users.union([Users.from_table(rows, k)]))
    partitions = resources.parallelism(spark)
    pinned = rows if rows.rdds else frames.pin(rows.frame)
    if pinned.rdds:
        partitions = max(partitions, pinned.rdds[0].getNumPartitions())
    return SpreadUsers(pinned, k, partitions)


def _renamed(
    frame: DataFrame, pair: tuple[str, str], added: list[StructField]
) -> tuple[DataFrame, Any, StructType]:
    """The frame under plain names, where its user and item are, and the schema to come."""
    fields = [*frame.schema, *added]
    plain = [StructField(f"c{n}", f.dataType, True, f.metadata) for n, f in enumerate(fields)]
    at = tuple(frame.columns.index(name) for name in pair)
    return frame.toDF(*(f.name for f in plain[: len(frame.columns)])), at, StructType(plain)


def _blank(schema: StructType) -> Column:
    """Stands in for a row. Spark's Arrow writer takes quadratic time over a run of null lists."""
    blanks = (F.array() if isinstance(f.dataType, ArrayType) else F.lit(None) for f in schema)
    typed = (blank.cast(f.dataType).alias(f.name) for blank, f in zip(blanks, schema, strict=True))
    return F.struct(*typed)


class LocalUsers(UserStore):
    def __init__(self, spark: SparkSession, users: Users) -> None:
        self.spark, self.users, self.id_type = spark, users, users.ids.type

    @cached_property
    def _spread(self) -> "SpreadUsers":
        """For requests that are too large to bring here."""
        partitions = max(resources.parallelism(self.spark), self.users.nbytes >> 27)
        pinned = frames.upload(self.spark, self.users.to_table())
        return SpreadUsers(pinned, self.users.features.shape[1], partitions)

    def rows(self, *columns: str) -> Rows:
        table = self.users.to_table()
        return table.select(columns) if columns else table

    def serve(
        self, task: Task, requests: dict[str, Rows], schema: pa.Schema, only: str | None = None
    ) -> Rows:
        if any(isinstance(rows, Pinned) for rows in requests.values()):
            return self._spread.serve(task, requests, schema, only)
        with using_threads(resources.driver_threads(self.spark)):
            return tasks.as_table(task(self.users, requests)).cast(schema)

    def annotate(
        self,
        frame: DataFrame,
        pair: tuple[str, str],
        task: Annotator,
        added: list[StructField],
        by_history: bool,
    ) -> DataFrame:
        spark, users = (
            frame.sparkSession,
            self.users if by_history else self.users.without_history(),
        )
        if users.nbytes > resources.transfer_limit(spark):
            return self._spread.annotate(frame, pair, task, added, by_history)
        if compat.HAS_ARROW_UDF and not by_history:
            scores = compat.double_column(
                spark, partial(tasks.score_column, task, users), *map(col, pair)
            )
            return frame.select("*", scores.alias(added[0].name, metadata=added[0].metadata))
        plain, at, schema = _renamed(frame, pair, added)
        if by_history:
            plain = plain.repartition(
                resources.parallelism(spark), f"c{at[0]}"
            ).sortWithinPartitions(f"c{at[0]}")
        result = compat.map_batches(plain, partial(tasks.annotate, task, users, at), schema)
        return result.toDF(*frame.columns, *(field.name for field in added))

    def first(self, count: int) -> Users:
        return self.users.select(self.users.ids[:count])

    def count(self) -> int:
        return len(self.users)

    def release(self) -> None:
        if spread := vars(self).pop("_spread", None):
            spread.release()


class SpreadUsers(UserStore):
    """One row a user in a frozen DataFrame. User ids never gather in the driver."""

    def __init__(self, pinned: Pinned, k: int, partitions: int) -> None:
        self._pinned: Pinned | None = pinned
        self.k, self.partitions, self.spark = k, partitions, pinned.frame.sparkSession
        self.id_type = to_arrow_schema(pinned.frame.schema).field("user").type

    def rows(self, *columns: str) -> Rows:
        if self._pinned is None:
            raise InputError("unpersist() has released this model's users. Load or fit it again.")
        return Pinned(self._pinned.frame.select(*columns or "*"))

    def _together(self, members: dict[str, tuple[DataFrame, str]]) -> DataFrame:
        """Each frame's rows in a struct column of its name, partitioned by its user column."""
        parts = []
        for name, (frame, key) in members.items():
            structs = [
                (F.struct(*frame.columns) if other == name else _blank(rows.schema)).alias(other)
                for other, (rows, _) in members.items()
            ]
            parts.append(
                frame.select(F.col(key).alias("key"), F.lit(name).alias("member"), *structs)
            )
        union = reduce(DataFrame.union, parts)
        return union.repartition(max(self.partitions, resources.parallelism(self.spark)), "key")

    def serve(
        self, task: Task, requests: dict[str, Rows], schema: pa.Schema, only: str | None = None
    ) -> Rows:
        users, answer = self.frame(), tasks.answer
        if requests:
            asked = {name: as_frame(self.spark, rows) for name, rows in requests.items()}
            if only:
                users = users.join(asked[only].select("user"), "user", "left_semi")
            members = {name: (frame, "user") for name, frame in ({"known": users} | asked).items()}
            users, answer = self._together(members).drop("key"), tasks.answer_requests
        run = partial(answer, task, self.k, schema)
        return Pinned(compat.map_batches(users, run, compat.spark_schema(schema)))

    def annotate(
        self,
        frame: DataFrame,
        pair: tuple[str, str],
        task: Annotator,
        added: list[StructField],
        by_history: bool,
    ) -> DataFrame:
        users, (plain, at, schema) = self.frame(), _renamed(frame, pair, added)
        if not by_history:
            users = users.withColumns({name: F.slice(name, 1, 0) for name in ("items", "values")})
        both = self._together({"known": (users, "user"), "rows": (plain, f"c{at[0]}")})
        both = both.sortWithinPartitions(F.col("member") != "known", *["key"] * by_history).drop(
            "key"
        )
        result = compat.map_batches(
            both, partial(tasks.annotate_beside_users, task, self.k, at), schema
        )
        return result.toDF(*frame.columns, *(field.name for field in added))

    def first(self, count: int) -> Users:
        return Users.from_table(compat.to_arrow(self.frame().orderBy("user").limit(count)), self.k)

    def count(self) -> int:
        return self.frame().count()

    def release(self) -> None:
        if self._pinned:
            self._pinned.release()
            self._pinned = None
