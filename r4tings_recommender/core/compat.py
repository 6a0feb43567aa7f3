"""The few calls that differ between Spark 3.5, Spark 4 and Spark Connect."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.serializers import ArrowStreamSerializer
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from r4tings_recommender.core import resources
from r4tings_recommender.core.filesystem import is_connect
from r4tings_recommender.kernels import executors

SPARK_4 = hasattr(DataFrame, "toArrow")
HAS_ARROW_UDF = hasattr(F, "arrow_udf")
_defining = threading.RLock()


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema)


def to_arrow(frame: DataFrame) -> pa.Table:
    if SPARK_4:
        return frame.toArrow()
    schema, batches = to_arrow_schema(frame.schema), frame._collect_as_arrow()  # type: ignore[operator]
    return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()


def from_arrow(spark: SparkSession, table: pa.Table, schema: StructType) -> DataFrame:
    if is_connect(spark):
        return spark.createDataFrame(table, schema)
    # This is Spark 4's own createDataFrame, which 3.5 can do but does not offer.
    bridge: Any = spark._jvm
    stream = spark._sc._serialize_to_jvm(
        table.to_batches(),
        ArrowStreamSerializer(),
        bridge.PythonSQLUtils.readArrowStreamFromFile,
        lambda: bridge.ArrowIteratorServer(),
    )
    return DataFrame(
        bridge.PythonSQLUtils.toDataFrame(stream, schema.json(), spark._jsparkSession), spark
    )


@contextmanager
def _defining_a_function(spark: SparkSession) -> Iterator[None]:
    """Local workers run `python3` from PATH unless told otherwise, which may lack this package."""
    ours = resources.is_local_master(spark) and "PYSPARK_PYTHON" not in os.environ
    with _defining, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*pandas")  # No pandas code runs in these functions.
        if not ours:
            yield
            return
        context = spark.sparkContext
        before, context.pythonExec = context.pythonExec, sys.executable
        try:
            yield
        finally:
            context.pythonExec = before


def map_batches(frame: DataFrame, task: Callable[..., Any], schema: StructType) -> DataFrame:
    """Run a generator of `tasks` on each partition. It must not capture a stage or a DataFrame."""
    run = partial(executors.threaded, resources.task_threads(frame.sparkSession), task)
    with _defining_a_function(frame.sparkSession):
        return frame.mapInArrow(lambda batches: run(batches), schema)


def double_column(spark: SparkSession, task: Callable[..., Any], *inputs: Column) -> Column:
    """A column that a generator computes. Unlike a mapped frame, Spark skips it when unused."""
    run = partial(executors.threaded, resources.task_threads(spark), task)
    define: Any = F.arrow_udf

    def score(columns: Iterator[tuple[pa.Array, ...]]) -> Iterator[pa.Array]:
        return run(columns)

    with _defining_a_function(spark):
        return define(score, "double")(*inputs)
