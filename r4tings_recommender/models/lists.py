"""Ranked lists, one row an owner, and the shapes in which callers get them."""

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from r4tings_recommender.core.intake import Rows, as_frame


def list_schema(owner: pa.DataType, other: pa.DataType) -> pa.Schema:
    lists = {"others": pa.list_(other), "scores": pa.list_(pa.float64())}
    return pa.schema({"owner": owner, **lists, "fallback": pa.bool_()})


def in_order(spark: SparkSession, rows: Rows, *keys: str) -> DataFrame:
    """The driver's answers come sorted. Spark's are shuffled first, or a sort runs them twice."""
    frame = as_frame(spark, rows)
    return frame if isinstance(rows, pa.Table) else frame.repartition(keys[0]).orderBy(*keys)


def best_of_shards(spark: SparkSession, rows: Rows, count: int) -> DataFrame:
    """One list an owner, where each shard of the users gave its own."""
    frame = as_frame(spark, rows)
    if isinstance(rows, pa.Table):
        return frame
    entries = (
        "transform(arrays_zip(scores, others), e -> struct(-e.scores AS cost, e.others AS other))"
    )
    best = F.slice(F.sort_array(F.flatten(F.collect_list(F.expr(entries)))), 1, count)
    merged = frame.groupBy("owner").agg(best.alias("best")).orderBy("owner")
    scores = F.expr("transform(best, e -> -e.cost)").alias("scores")
    return merged.select("owner", F.col("best.other").alias("others"), scores)


def flat(
    lists: DataFrame, owner: str, other: str, score: str, *more: str, rank: str = "rank"
) -> DataFrame:
    entries = lists.select("owner", "scores", *more, F.posexplode("others"))
    place = F.col("pos")
    return entries.select(
        F.col("owner").alias(owner),
        F.col("col").alias(other),
        F.col("scores")[place].alias(score),
        (place + 1).alias(rank),
        *more,
    )


def nested(lists: DataFrame, owner: str, other: str) -> DataFrame:
    """The schema of Spark's ALSModel.recommendFor calls."""
    pairs = F.zip_with(
        "others",
        "scores",
        lambda id_, s: F.struct(id_.alias(other), s.cast("float").alias("rating")),
    )
    return lists.select(F.col("owner").alias(owner), pairs.alias("recommendations"))
