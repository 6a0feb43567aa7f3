import math
import random
from collections import Counter, defaultdict

import pandas as pd
import pytest
from pyspark.mllib.evaluation import RankingMetrics
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from r4tings_recommender import InputError, TopNEvaluator

SCHEMA = "user string, item int, rating double, rank int, rank_percentile double"
ROWS = [
    ("a", 1, 5.0, 1, 0.0),
    ("a", 2, 4.0, 3, 0.2),
    ("a", 2, 1.0, 3, 0.2),  # The same pair again.
    ("a", 3, 4.0, None, None),
    ("b", 1, 2.0, 2, 0.1),
    ("c", 4, 4.0, 9, 0.8),
]
WORST = dict.fromkeys(["precision", "recall", "ndcg", "map", "mrr", "hitRate"], 0.0) | {
    "expectedPercentileRank": 1.0
}
NDCG_OF_A = (1 + 1 / 2) / (1 + 1 / math.log2(3) + 1 / 2)


@pytest.fixture(scope="module")
def ranked(spark):
    return spark.createDataFrame(pd.DataFrame(ROWS, dtype=object), SCHEMA).localCheckpoint()


def test_worked_case(ranked):
    assert TopNEvaluator(k=3).evaluateAll(ranked) == pytest.approx(
        {
            "precision": (2 / 3 + 1 / 3 + 0) / 3,
            "recall": (2 / 3 + 1 + 0) / 3,
            "ndcg": (NDCG_OF_A + 1 / math.log2(3) + 0) / 3,
            "map": ((1 + 2 / 3) / 3 + 1 / 2 + 0) / 3,
            "mrr": (1 + 1 / 2 + 0) / 3,
            "hitRate": 2 / 3,
            "expectedPercentileRank": (0.8 + 0.2 + 0.2 + 3.2) / 16,
        }
    )


def test_a_user_with_nothing_over_the_threshold_leaves_the_mean(ranked):
    found = TopNEvaluator(k=3, relevanceThreshold=4).evaluateAll(ranked)
    assert found["ndcg"] == pytest.approx(NDCG_OF_A / 2)
    assert found["expectedPercentileRank"] == pytest.approx(4.4 / 16)


def test_without_ratings_every_row_weighs_one(ranked):
    evaluator = TopNEvaluator(metricName="expectedPercentileRank")
    assert evaluator.evaluate(ranked.drop("rating")) == pytest.approx(1.3 / 5)
    assert evaluator.evaluate(ranked, {evaluator.ratingCol: None}) == pytest.approx(1.3 / 5)


def test_unusable_ratings_are_neither_relevant_nor_weighed(spark):
    frame = spark.sql(
        "SELECT * FROM VALUES (1, 1, 2d, 1, 0.25d), (1, 2, double('nan'), 2, 1d), "
        "(1, 3, double('inf'), 3, 1d), (1, 4, -3d, 4, 1d), (1, 5, NULL, 5, 1d) "
        "AS t(user, item, rating, rank, rank_percentile)"
    )
    found = TopNEvaluator(k=5, relevanceThreshold=1).evaluateAll(frame)
    assert (found["precision"], found["expectedPercentileRank"]) == (0.2, 0.25)


def test_nothing_to_measure_gives_the_worst_value(ranked):
    assert TopNEvaluator().evaluateAll(ranked.limit(0)) == WORST
    assert TopNEvaluator().evaluateAll(ranked.where("rank IS NULL")) == WORST
    for name, worst in WORST.items():
        assert TopNEvaluator(metricName=name).isLargerBetter() == (worst == 0)


def test_errors_name_the_mend(ranked):
    with pytest.raises(InputError, match="rankCol='rank' on the model"):
        TopNEvaluator().evaluate(ranked.drop("rank"))
    with pytest.raises(InputError, match="Set ratingCol"):
        TopNEvaluator(ratingCol="ratin").evaluate(ranked)
    with pytest.raises(InputError, match="Set ratingCol"):
        TopNEvaluator(relevanceThreshold=4).evaluate(ranked.drop("rating"))
    with pytest.raises(InputError, match="metricName must be one of"):
        TopNEvaluator(metricName="auc")


def test_saved_evaluator_reads_awkward_columns(ranked, tmp_path):
    TopNEvaluator(
        metricName="mrr", k=3, userCol="사용자", itemCol="a.b", ratingCol="r `x", rankCol="p.q"
    ).save(tmp_path / "saved")
    renamed = ranked.drop("rank_percentile").toDF("사용자", "a.b", "r `x", "p.q")
    assert TopNEvaluator.load(tmp_path / "saved").evaluate(renamed) == pytest.approx(0.5)


def test_a_random_order_gives_one_half(spark):
    frame = spark.range(5000).select(
        (F.col("id") % 50).alias("user"),
        F.col("id").alias("item"),
        F.rand(1).alias("rating"),
        F.floor(F.rand(20) * 200 + 1).alias("rank"),
    )
    frame = frame.withColumn("rank_percentile", (F.col("rank") - 1) / 199)
    evaluator = TopNEvaluator(metricName="expectedPercentileRank")
    assert evaluator.evaluate(frame) == pytest.approx(0.5, abs=0.02)


def assert_agrees_with_spark(spark, lists, relevant, k):
    if is_remote():
        pytest.skip("RankingMetrics needs an RDD")
    rows = []
    for user, items in relevant.items():
        places = {item: place for place, item in enumerate(lists[user], 1)}
        rows += [(user, item, places.get(item), 0.0) for item in items]
    frame = spark.createDataFrame(rows, "user long, item long, rank int, rank_percentile double")
    found = TopNEvaluator(k=k).evaluateAll(frame)
    pairs = [(lists[user][:k], sorted(set(items))) for user, items in relevant.items()]
    peer = RankingMetrics(spark.sparkContext.parallelize(pairs, 1))
    assert [found[name] for name in ("precision", "recall", "ndcg", "map")] == pytest.approx(
        [peer.precisionAt(k), peer.recallAt(k), peer.ndcgAt(k), peer.meanAveragePrecisionAt(k)]
    )


@pytest.mark.parametrize("k", [1, 7])
def test_agrees_with_spark_on_random_lists(spark, k):
    rng = random.Random(k)
    lists = {user: rng.sample(range(30), rng.randint(1, 30)) for user in range(200)}
    relevant = {user: rng.choices(range(30), k=rng.randint(1, 15)) for user in lists}
    assert_agrees_with_spark(spark, lists, relevant, k)


def test_agrees_with_spark_on_popularity_lists_for_movielens(spark, real_data):
    seen, relevant = defaultdict(set), defaultdict(list)
    train, test = (
        pd.read_parquet(real_data / "ml-latest-small" / f"{side}.parquet")
        for side in ("train", "test")
    )
    for user, item in zip(train.user, train.item, strict=True):
        seen[user].add(item)
    for user, item in zip(test.user, test.item, strict=True):
        relevant[user].append(item)
    popular = [item for item, _ in Counter(train.item).most_common()]
    lists = {user: [item for item in popular if item not in seen[user]] for user in relevant}
    assert_agrees_with_spark(spark, lists, relevant, 10)
