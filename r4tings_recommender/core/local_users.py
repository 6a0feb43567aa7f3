"""A model's users in the driver."""

from functools import cached_property, partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from r4tings_recommender.core import compat, frames, resources
from r4tings_recommender.core.columns import col
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.intake import Rows
from r4tings_recommender.core.spread_users import SpreadUsers
from r4tings_recommender.core.user_store import Task, UserStore, renamed
from r4tings_recommender.kernels import user_tasks
from r4tings_recommender.kernels.cells import Narrowed
from r4tings_recommender.kernels.sides import Users, as_table
from r4tings_recommender.kernels.threads import using_threads
from r4tings_recommender.kernels.user_tasks import Annotator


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
            return as_table(task(self.users, requests)).cast(schema)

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
                spark, partial(user_tasks.score_column, task, users), *map(col, pair)
            )
            return frame.select("*", scores.alias(added[0].name, metadata=added[0].metadata))
        plain, at, schema = renamed(frame, pair, added)
        if by_history:
            plain = plain.repartition(f"c{at[0]}")
        sent: Any = Narrowed(users)
        result = compat.map_batches(
            plain, partial(user_tasks.annotate, task, sent, at, by_history), schema
        )
        return result.toDF(*frame.columns, *(field.name for field in added))

    def first(self, count: int) -> Users:
        return self.users.select(self.users.ids[:count])

    def count(self) -> int:
        return len(self.users)

    def release(self) -> None:
        if spread := vars(self).pop("_spread", None):
            spread.release()


def stored(spark: SparkSession, rows: Rows, k: int) -> UserStore:
    """A store that owns these rows of `user_schema`."""
    if isinstance(rows, pa.Table):
        return LocalUsers(spark, Users.union([Users.from_table(rows, k)]))
    partitions = resources.parallelism(spark)
    pinned = rows if rows.rdds else frames.pin(rows.frame)
    if pinned.rdds:
        partitions = max(partitions, pinned.rdds[0].getNumPartitions())
    return SpreadUsers(pinned, k, partitions)
