"""Default Params on real data."""

import pytest
from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder

import r4tings_recommender as r4


def split(spark, folder):
    return [spark.read.parquet(str(folder / f"{part}.parquet")) for part in ("train", "test")]


def rmse(estimator, train, test):
    scored = estimator.setClip(True).fit(train).transform(test)
    return RegressionEvaluator(labelCol="rating", predictionCol="score").evaluate(scored)


@pytest.mark.parametrize(
    ("kind", "name", "most"),
    [
        (r4.MatrixFactorization, "ml-latest-small", 0.850),
        (r4.MatrixFactorization, "movietweetings", 1.532),
        (r4.MatrixFactorization, "jester", 4.02),
        (r4.SVDPlusPlus, "ml-latest-small", 0.844),
        (r4.SVDPlusPlus, "movietweetings", 1.535),
        (r4.SVDPlusPlus, "jester", 4.02),
    ],
)
def test_rmse(spark, real_data, kind, name, most):
    assert rmse(kind(), *split(spark, real_data / name)) <= most


def test_sixteen_blocks_cost_little(spark, real_data):
    data = split(spark, real_data / "jester")
    one, sixteen = (rmse(r4.MatrixFactorization(numBlocks=n), *data) for n in (1, 16))
    assert sixteen < 1.003 * one


@pytest.fixture(scope="module")
def lastfm(spark, real_data):
    train, test = split(spark, real_data / "lastfm-2k")
    return train, test.join(train, "user", "left_semi").join(train, "item", "left_semi")


def rank_and_recall(estimator, train, test):
    metrics = r4.TopNEvaluator().evaluateAll(
        estimator.setRankCol("rank").fit(train).transform(test)
    )
    return metrics["expectedPercentileRank"], metrics["recall"]


def test_als_on_play_counts(lastfm):
    rank, recall = rank_and_recall(r4.ImplicitALS(), *lastfm)
    assert rank <= 0.021
    assert recall >= 0.210


@pytest.mark.parametrize(
    ("rival", "rank", "recall"),
    [(r4.Popularity(), 0.0616, 0.074), (r4.ItemKNN(neighbors=None), 0.0216, 0.195)],
)
def test_the_rivals(lastfm, rival, rank, recall):
    found = rank_and_recall(rival, r4.LogScaler().transform(lastfm[0]), lastfm[1])
    assert found == (pytest.approx(rank, abs=1e-4), pytest.approx(recall, abs=1e-3))


def test_cross_validator_tunes_als_for_ndcg(spark, lastfm, tmp_path):
    als = r4.ImplicitALS(k=16, maxIter=5, rankCol="rank")
    grid = ParamGridBuilder().addGrid(als.regParam, [100.0, 1e5]).build()
    tuner = CrossValidator(
        estimator=als,
        estimatorParamMaps=grid,
        evaluator=r4.TopNEvaluator(),
        numFolds=2,
        parallelism=2,
    )
    tuned = tuner.fit(lastfm[0])
    tuned.save(str(tmp_path / "tuned"))
    best = CrossValidatorModel.load(str(tmp_path / "tuned")).bestModel
    assert best.getRegParam() == 100
    assert best.recommend(users=2).collect() == tuned.bestModel.recommend(users=2).collect()
