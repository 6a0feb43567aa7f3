"""The one primitive of training: run a kernel on each block of users, and sum what comes back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from r4tings_recommender.core import compat, frames, resources
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import is_connect
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.local_users import LocalUsers
from r4tings_recommender.core.spread_users import SpreadUsers
from r4tings_recommender.core.user_store import UserStore, user_schema
from r4tings_recommender.kernels import block_tasks, cells
from r4tings_recommender.kernels.block_tasks import Shapes
from r4tings_recommender.kernels.packing import Block, Totals
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.threads import parallel, thread_count

Kernel = Callable[[Block, Totals], None]
NUMBER = ((), np.float64)


class Blocks(ABC):
    """A task is a function of `kernels`, with the shared arrays bound by `functools.partial`."""

    local: bool

    @abstractmethod
    def sum(self, task: Kernel, shapes: Shapes) -> Totals:
        """Give the task each block and arrays of these shapes to add to. Blocks do not change."""

    def update(self, task: Kernel, shapes: Shapes) -> Totals:
        """The same, keeping what the task changes in each block."""
        return self.sum(task, shapes)

    @abstractmethod
    def collect(self, task: Callable[[Block], Any]) -> list[Any]:
        """Each block's result, in the driver."""

    @abstractmethod
    def share_out(self, send: Callable[[Block], Any], task: Callable[..., Any]) -> list[Any]:
        """`task(share, shares, parts)` for each share of a job that needs a part of every block."""

    @abstractmethod
    def frame(self, task: Callable[[Block], pa.Table], schema: StructType) -> Pinned:
        """All the blocks' tables as one DataFrame."""

    @abstractmethod
    def users(self, side: ItemSide) -> UserStore:
        """All users, fitted to this item side."""

    def release(self) -> None:  # noqa: B027
        """Free whatever Spark holds."""


class LocalBlocks(Blocks):
    local = True

    def __init__(self, spark: SparkSession, blocks: list[Block]) -> None:
        self.spark, self.blocks = spark, blocks

    def sum(self, task: Kernel, shapes: Shapes) -> Totals:
        lanes = min(thread_count(), len(self.blocks))

        # A fixed share of the blocks for each thread keeps the order of the additions fixed.
        def run(lane: int) -> Totals:
            totals = block_tasks.zeros(shapes)
            for block in self.blocks[lane::lanes]:
                task(block, totals)
            return totals

        first, *others = parallel(run, range(lanes))
        for totals in others:
            for name, values in totals.items():
                first[name] += values
        return first

    def collect(self, task: Callable[[Block], Any]) -> list[Any]:
        return parallel(task, self.blocks)

    def share_out(self, send: Callable[[Block], Any], task: Callable[..., Any]) -> list[Any]:
        parts, shares = self.collect(send), thread_count()
        return parallel(lambda share: task(share, shares, parts), range(shares))

    def frame(self, task: Callable[[Block], pa.Table], schema: StructType) -> Pinned:
        return frames.upload(self.spark, pa.concat_tables(self.collect(task)), schema)

    def users(self, side: ItemSide) -> UserStore:
        solved = self.collect(side.solve)
        self.blocks = []  # Sorting the users copies their histories, so make room first.
        return LocalUsers(self.spark, Users.union(solved))


CELLS = compat.spark_schema(cells.CELLS)


def fetch(frame: DataFrame) -> list[tuple[int, Any]]:
    with frames.lost_blocks_explained():
        return sorted(cells.opened(compat.to_arrow(frame).to_batches()), key=lambda cell: cell[0])


def routes(spark: SparkSession, partitions: int) -> list[int]:
    """For each partition, a key that Spark's hash sends there. Plain numbers would pile up."""
    keys = spark.range(20 * partitions + 20, numPartitions=1)
    hashed = compat.to_arrow(keys.select(F.pmod(F.hash("id"), F.lit(partitions)))).column(0)
    return np.unique(hashed.to_numpy(), return_index=True)[1].tolist()


class SpreadBlocks(Blocks):
    """Blocks as the rows of a frozen DataFrame. Spark schedules them, and recovers them."""

    local = False

    def __init__(self, pinned: Pinned, partitions: int, user_type: pa.DataType) -> None:
        self.pinned, self.partitions, self.user_type = pinned, partitions, user_type
        self.spark = pinned.frame.sparkSession

    def _map(self, task: Callable[..., Any], schema: StructType = CELLS) -> DataFrame:
        return compat.map_batches(self.pinned.frame.where("key >= 0"), task, schema)

    def _add_up(self, totals: Totals, pieces: DataFrame) -> None:
        size = sum(values.nbytes for values in totals.values())
        if not is_connect(self.spark) and size > 0.9 * resources.result_limit(self.spark):
            raise InputError(
                f"The item side takes {size >> 20:,} MiB a pass, which is more than "
                "spark.driver.maxResultSize allows. Raise that setting, or lower k."
            )
        # Many partial sums are added on the executors, each piece in one place.
        if size * self.partitions > resources.transfer_limit(self.spark) / 2:
            pieces = pieces.repartition(max(self.partitions, size >> 24), "key")
            pieces = compat.map_batches(pieces, block_tasks.sum_pieces, CELLS)
        with frames.lost_blocks_explained():
            block_tasks.add_pieces(totals, compat.to_arrow(pieces).to_batches())

    def sum(self, task: Kernel, shapes: Shapes) -> Totals:
        totals = block_tasks.zeros(shapes)
        self._add_up(totals, self._map(partial(block_tasks.sweep, task, shapes, False)))
        return totals

    def update(self, task: Kernel, shapes: Shapes) -> Totals:
        totals, old = block_tasks.zeros(shapes), self.pinned
        swept = self._map(partial(block_tasks.sweep, task, shapes, True))
        self.pinned = frames.pin(
            swept, lambda rows: self._add_up(totals, rows.where("key < 0")), in_heap=False
        )
        old.release()
        return totals

    def collect(self, task: Callable[[Block], Any]) -> list[Any]:
        return [value for _, value in fetch(self._map(partial(block_tasks.each, task)))]

    def share_out(self, send: Callable[[Block], Any], task: Callable[..., Any]) -> list[Any]:
        keys = routes(self.spark, resources.parallelism(self.spark))
        parts = self._map(partial(block_tasks.each, partial(block_tasks.numbered, send)))
        copies = parts.select(F.posexplode(F.lit(keys)), "cell")
        copies = copies.repartition(len(keys), F.col("col").cast("long"))
        copies = copies.select(F.col("pos").cast("long").alias("key"), "cell")
        results = compat.map_batches(
            copies, partial(block_tasks.each_group, task, len(keys)), CELLS
        )
        return [value for _, value in fetch(results)]

    def frame(self, task: Callable[[Block], Any], schema: StructType) -> Pinned:
        return frames.pin(
            self._map(partial(block_tasks.tabulate, task, to_arrow_schema(schema)), schema),
            in_heap=False,
        )

    def users(self, side: ItemSide) -> UserStore:
        schema = compat.spark_schema(user_schema(self.user_type, side.features.dtype))
        return SpreadUsers(self.frame(side.solve, schema), side.k, self.partitions)

    def release(self) -> None:
        self.pinned.release()
