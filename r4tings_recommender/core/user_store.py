"""The user side of a fitted model, in the driver or in Spark, and how requests reach it.

A serving task takes some users and the requests of those same users, and returns a table.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType

from r4tings_recommender.core.intake import Rows, as_frame
from r4tings_recommender.kernels.sides import Users
from r4tings_recommender.kernels.user_tasks import Annotator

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


def renamed(
    frame: DataFrame, pair: tuple[str, str], added: list[StructField]
) -> tuple[DataFrame, Any, StructType]:
    """The frame under plain names, where its user and item are, and the schema to come."""
    fields = [*frame.schema, *added]
    plain = [StructField(f"c{n}", f.dataType, True, f.metadata) for n, f in enumerate(fields)]
    at = tuple(frame.columns.index(name) for name in pair)
    return frame.toDF(*(f.name for f in plain[: len(frame.columns)])), at, StructType(plain)
