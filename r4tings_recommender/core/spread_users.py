"""A model's users as the rows of a DataFrame."""

from functools import partial, reduce

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import ArrayType, StructField, StructType

from r4tings_recommender.core import compat, resources
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.intake import Rows, as_frame
from r4tings_recommender.core.user_store import Task, UserStore, renamed
from r4tings_recommender.kernels import user_tasks
from r4tings_recommender.kernels.sides import Users
from r4tings_recommender.kernels.user_tasks import Annotator


def _blank(schema: StructType) -> Column:
    """Stands in for a row. Spark's Arrow writer takes quadratic time over a run of null lists."""
    blanks = (F.array() if isinstance(f.dataType, ArrayType) else F.lit(None) for f in schema)
    typed = (blank.cast(f.dataType).alias(f.name) for blank, f in zip(blanks, schema, strict=True))
    return F.struct(*typed)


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
        users, answer = self.frame(), user_tasks.answer
        if requests:
            asked = {name: as_frame(self.spark, rows) for name, rows in requests.items()}
            if only:
                users = users.join(asked[only].select("user"), "user", "left_semi")
            members = {name: (frame, "user") for name, frame in ({"known": users} | asked).items()}
            users, answer = self._together(members).drop("key"), user_tasks.answer_requests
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
        users, (plain, at, schema) = self.frame(), renamed(frame, pair, added)
        if not by_history:
            users = users.withColumns({name: F.slice(name, 1, 0) for name in ("items", "values")})
        both = self._together({"known": (users, "user"), "rows": (plain, f"c{at[0]}")})
        both = both.sortWithinPartitions(F.col("member") != "known", *["key"] * by_history).drop(
            "key"
        )
        result = compat.map_batches(
            both, partial(user_tasks.annotate_beside_users, task, self.k, at), schema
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
