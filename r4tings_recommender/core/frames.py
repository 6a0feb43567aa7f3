"""DataFrames that hold their rows: frozen results, and tables from the driver."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StructField, StructType

from r4tings_recommender.core import compat, resources
from r4tings_recommender.core.errors import LOST_BLOCKS, has_lost_blocks
from r4tings_recommender.core.filesystem import is_connect, locate
from r4tings_recommender.kernels import arrays
from r4tings_recommender.kernels.threads import slices

# Under Spark's limit for rows that it keeps in the plan.
_SLICE_BYTES = 32 << 20


@dataclass
class Pinned:
    """A frame that is computed once. Spark frees it when nothing refers to it, or on `release`."""

    frame: DataFrame
    rdds: list[Any] = field(default_factory=list)

    def release(self) -> None:
        while self.rdds:
            rdd = self.rdds.pop()
            rdd.unpersist(True)
            if (file := rdd.getCheckpointFile()).isDefined():
                locate(self.frame.sparkSession, file.get()).delete()


@contextmanager
def lost_blocks_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if has_lost_blocks(error):
            raise RuntimeError(LOST_BLOCKS) from error
        raise


def pin(
    frame: DataFrame, first_use: Callable[[DataFrame], Any] | None = None, *, in_heap: bool = True
) -> Pinned:
    """Compute the frame and cut its lineage. `first_use` may read it in the same Spark job.

    Rows of megabytes must not be `in_heap`: Spark samples their sizes, and overruns its memory.
    """
    spark = frame.sparkSession
    if is_connect(spark):
        reliable = spark.conf.get("spark.checkpoint.dir", None)
        pinned = Pinned(frame.checkpoint() if reliable else frame.localCheckpoint())
        if first_use:
            first_use(pinned.frame)
        return pinned
    reliable = spark.sparkContext.getCheckpointDir()
    copies = 1 if reliable or resources.is_local_master(spark) else 2
    level = StorageLevel(True, in_heap, False, in_heap and copies == 1, copies)
    with lost_blocks_explained():
        frame = frame.checkpoint(eager=False) if reliable else frame.localCheckpoint(eager=False)
        rdd = frame._jdf.queryExecution().logical().rdd()
        # The planner's guess at the size is that of the few rows from which these were made. It
        # would broadcast them in a join, however large. A frame over the bare RDD has no guess.
        bare = spark._jsparkSession.internalCreateDataFrame(rdd, frame._jdf.schema(), False)
        frame = DataFrame(bare, spark)
        pinned = Pinned(frame, [rdd])
        try:
            rdd.persist(spark.sparkContext._getJavaStorageLevel(level))
            if first_use:
                first_use(frame)
            rdd.doCheckpoint()
        except BaseException:
            pinned.release()
            raise
    return pinned


def upload(spark: SparkSession, table: pa.Table, schema: StructType | None = None) -> Pinned:
    """A table from the driver as a frame, in order. Slices of a large one spare the heap."""
    schema, cores = schema or compat.spark_schema(table.schema), resources.parallelism(spark)
    # On its way to a task, the JVM holds some ten copies of a slice.
    most = min(_SLICE_BYTES, max(1 << 20, resources.transfer_limit(spark) / 16))
    if table.nbytes <= most:
        parts = [Pinned(_packed(spark, table, schema, cores))]
    else:
        cuts, parts = slices(len(table), max(1, int(len(table) * most / table.nbytes))), []
        for cut in cuts:
            parts.append(
                pin(_packed(spark, table[cut], schema, -(-cores // len(cuts))), in_heap=False)
            )
            if len(parts) % 8 == 0:
                gc.collect()  # Py4J's objects form cycles, which would keep each slice in the heap.
    whole = reduce(DataFrame.union, (part.frame for part in parts))
    rows = whole.select(F.inline(F.arrays_zip(*schema.names)))
    return Pinned(rows, [rdd for part in parts for rdd in part.rdds])


def _packed(spark: SparkSession, table: pa.Table, schema: StructType, most_rows: int) -> DataFrame:
    """Spark converts and compares a plan's rows one by one. So send a few rows of long arrays."""
    pieces = max(1, min(most_rows, table.nbytes >> 20))
    bounds = np.linspace(0, len(table), pieces + 1).astype(np.int32)
    lists = [pa.ListArray.from_arrays(bounds, arrays.joined(column)) for column in table.columns]
    packed = StructType([StructField(f.name, ArrayType(f.dataType)) for f in schema])
    return compat.from_arrow(spark, pa.table(lists, names=schema.names), packed)
