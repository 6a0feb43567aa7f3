"""Reading parquet without Spark gives the rows that Spark would."""

from collections import Counter

import pytest
from pyspark.sql import functions as F

from r4tings_recommender.core import direct
from r4tings_recommender.core.intake import gather, map_rows
from tests.contract.data import RATINGS
from tests.contract.serving import rows

CHANGES = {
    "plain": lambda frame: frame,
    "filtered": lambda frame: frame.where("rating > 4"),
    "one partition": lambda frame: frame.where("part = 1"),
    "swapped": lambda frame: frame.toDF("item", "user", "rating", "part"),
    "upper case": lambda frame: frame.select("USER", "Item", "rating"),
    "by partition": lambda frame: frame.withColumn("user", F.col("part")),
    "computed": lambda frame: frame.withColumn("rating", F.col("rating") * 2),
    "doubled": lambda frame: frame.union(frame),
    "limited": lambda frame: frame.orderBy("rating").limit(7),
}


def assert_same_rows(frame):
    names = ["user", "item", "rating"]
    table = gather(frame, dict(zip(names, names, strict=True)))
    found = Counter(zip(*table.to_pydict().values(), strict=True))
    assert found
    assert found == Counter(rows(frame.select(names)))


@pytest.fixture(scope="module", params=[[], ["part"]], ids=["flat", "partitioned"])
def stored(request, spark, ratings, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("direct") / "a b%20c")
    ratings.withColumn("part", F.col("user") % 2).write.parquet(path, partitionBy=request.param)
    return spark.read.parquet(path)


def test_plain_columns_are_read_directly(context, stored):
    assert direct.parquet_scan(stored.select("item", F.col("user").alias("who"))) is not None


@pytest.mark.parametrize("change", CHANGES)
def test_the_rows_are_sparks(stored, change):
    assert_same_rows(CHANGES[change](stored))


def test_a_cached_frame_is_read_from_its_cache(spark, ratings, tmp_path):
    ratings.write.parquet(str(tmp_path / "r"))
    cached = spark.read.parquet(str(tmp_path / "r")).cache()
    try:
        assert cached.count() == len(RATINGS)
        for file in (tmp_path / "r").iterdir():
            file.unlink()
        assert_same_rows(cached)
    finally:
        cached.unpersist()


@pytest.mark.parametrize("change", ["plain", "swapped"])
def test_executors_read_the_same_rows(stored, change):
    frame = CHANGES[change](stored).select("user", "item", "rating")
    assert Counter(rows(map_rows(frame, iter, frame.schema))) == Counter(rows(frame))
