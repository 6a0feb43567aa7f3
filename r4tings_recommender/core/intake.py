"""Take in a user's DataFrame once: into the driver if it safely fits, or else frozen in Spark."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, StringType, StructType

from r4tings_recommender.core import compat, direct, frames, resources
from r4tings_recommender.core.columns import col
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.kernels import block_tasks
from r4tings_recommender.kernels.threads import using_threads

Rows: TypeAlias = pa.Table | Pinned
# The peak of a local fit, for each row and for each of its text ids.
_BYTES_A_ROW, _BYTES_A_TEXT = 80, 60
_WIDTHS = {"int": 4, "float": 4, "smallint": 2, "tinyint": 1, "boolean": 1}


def gather(frame: DataFrame, columns: dict[str, str | Column], execution: str = "auto") -> Rows:
    """These columns, under these new names. A column is given by its name or as an expression."""
    known = direct.derived.get(frame) if not frame.is_cached else None
    names = [name for name in columns.values() if isinstance(name, str)]
    if known and execution != "distributed" and len(names) == len(columns):
        return _gather_derived(frame, known, dict(zip(columns, names, strict=True)), execution)
    chosen = _selected(frame, columns)
    if execution == "distributed":
        return Pinned(chosen)
    spark = frame.sparkSession
    texts = [f.name for f in chosen.schema if isinstance(f.dataType, StringType | BinaryType)]
    most_rows = resources.python_memory(spark) / (_BYTES_A_ROW + _BYTES_A_TEXT * len(texts))
    if scan := direct.parquet_scan(chosen):
        return scan.read() if execution == "local" or scan.rows() <= most_rows else Pinned(chosen)

    width = sum(_WIDTHS.get(kind, 8) for name, kind in chosen.dtypes if name not in texts)
    size = sum((F.coalesce(F.octet_length(name), F.lit(0)) + 4 for name in texts), F.lit(width))
    size = sum((F.size(name) * 8 for name, kind in chosen.dtypes if kind.startswith("array")), size)

    def measured(rows: DataFrame) -> DataFrame:
        return rows.agg(F.count("*"), F.sum(size))

    source = Pinned(chosen) if direct.is_quick_and_stable(measured(chosen)) else frames.pin(chosen)
    try:
        count, nbytes = measured(source.frame).collect()[0]
        if not count or (nbytes <= resources.transfer_limit(spark) and count <= most_rows):
            return compat.to_arrow(source.frame)
        if execution == "local":
            return _in_portions(source.frame, nbytes, count, most_rows)
        kept, source = source, Pinned(chosen)
        return kept
    finally:
        source.release()


def rereadable(frame: DataFrame) -> DataFrame:
    """The same rows, frozen unless reading them again is cheap and gives the same."""
    return frame if direct.is_quick_and_stable(frame) else frames.pin(frame).frame


def map_rows(frame: DataFrame, task: Callable[..., Any], schema: StructType) -> DataFrame:
    """`map_batches`, where the executors read plain parquet themselves rather than by the JVM."""
    if scan := direct.parquet_scan(frame):
        spark = frame.sparkSession
        shares = scan.shares(resources.parallelism(spark))
        frame = spark.range(len(shares), numPartitions=len(shares))
        task = partial(block_tasks.from_files, task, shares)
    return compat.map_batches(frame, task, schema)


def _selected(frame: DataFrame, columns: dict[str, str | Column]) -> DataFrame:
    return frame.select(
        [(col(c) if isinstance(c, str) else c).alias(n) for n, c in columns.items()]
    )


def _in_portions(frame: DataFrame, nbytes: int, count: int, most_rows: float) -> pa.Table:
    """More than the JVM can pass at once, for a caller who insists on local execution."""
    if count > most_rows:
        raise InputError(
            f"{count:,} rows do not fit the driver, which has room for {most_rows:,.0f}. "
            'Set execution to "auto" or "distributed".'
        )
    portions = int(nbytes / resources.transfer_limit(frame.sparkSession)) + 1
    pinned = frames.pin(frame.withColumn("portion", F.floor(F.rand() * portions)))
    try:
        parts = (pinned.frame.where(F.col("portion") == n).drop("portion") for n in range(portions))
        return pa.concat_tables(map(compat.to_arrow, parts))
    finally:
        pinned.release()


def _gather_derived(
    frame: DataFrame, known: direct.Derived, columns: dict[str, str], execution: str
) -> Rows:
    inherited = [name for name in columns.values() if name != known.adds]
    computed = len(inherited) < len(columns)
    names = list(dict.fromkeys(known.needs * computed + inherited))
    rows = gather(known.parent, {f"c{n}": name for n, name in enumerate(names)}, execution)
    if isinstance(rows, Pinned):
        rows.release()
        return Pinned(_selected(frame, dict(columns)))
    rows = rows.rename_columns(names)
    found = {name: rows[name] for name in names}
    if computed:
        with using_threads(resources.driver_threads(frame.sparkSession)):
            found[known.adds] = known.compute(*(rows[name] for name in known.needs))
    return pa.table({alias: found[name] for alias, name in columns.items()})


def as_frame(spark: SparkSession, rows: Rows) -> DataFrame:
    return (frames.upload(spark, rows) if isinstance(rows, pa.Table) else rows).frame
