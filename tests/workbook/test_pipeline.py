"""The three stages among Spark ML's own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyspark.ml import Pipeline
from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.feature import StringIndexer
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder

import r4tings_recommender as r4
from tests.workbook import book
from tests.workbook.book import assert_figures, table

# A Connect session leaves these behind, and a new process would join it.
CONNECT_VARIABLES = ("SPARK_CONNECT", "SPARK_REMOTE", "SPARK_LOCAL_REMOTE", "SPARK_LOCAL_CONNECT")
LOAD_AND_SERVE = """
import sys
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

builder = SparkSession.builder.config("spark.ui.enabled", "false")
builder = builder.config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
spark = builder.master("local[1]").getOrCreate()
users = spark.sql("SELECT explode(array('u1', 'u2', 'u3', 'u4', 'u5')) AS user")
PipelineModel.load(sys.argv[1]).stages[-1].transform(users).toPandas().to_csv(sys.argv[2])
"""


def top_three():
    """Every user's list, worked out from the book's bias and usv tables."""
    cells = table("bias", "simple").merge(table("usv_k3", "simple"))
    cells = cells.merge(table("ratings"), how="left").query("rating != rating")
    cells = cells.assign(score=cells["bias"] + cells["usv"])
    best = cells.sort_values(["user", "score"], ascending=[True, False]).groupby("user").head(3)
    return best.assign(rank=best.groupby("user").cumcount() + 1)[["user", "item", "score", "rank"]]


def dense_rmse(train, test, lambda2, k):
    grid = train.pivot(index="user", columns="item", values="rating")
    deviations = grid - train["rating"].mean()
    item_bias = deviations.sum() / (grid.count() + lambda2)
    deviations -= item_bias
    residuals = deviations.sub(deviations.mean(axis=1), axis=0)
    u, s, vt = np.linalg.svd(residuals.fillna(0), full_matrices=False)
    scores = (u[:, :k] * s[:k]) @ vt[:k] + train["rating"].mean()
    scores += item_bias.to_numpy() + deviations.mean(axis=1).to_numpy()[:, None]
    return np.sqrt(np.mean((scores[test["user"], test["item"]] - test["rating"]) ** 2))


def test_transform_gives_every_users_top_n(book_ratings):
    lists = Pipeline(stages=book.stages(topN=3)).fit(book_ratings).transform(book_ratings)
    assert lists.columns == ["user", "item", "score", "rank"]
    assert_figures(lists, top_three())


def test_after_a_jvm_stage(book_ratings):
    indexer = StringIndexer(inputCol="user", outputCol="index", stringOrderType="alphabetAsc")
    model = Pipeline(stages=[indexer, *book.stages(topN=3, userCol="index")]).fit(book_ratings)
    expected = top_three().rename(columns={"user": "index"})
    expected["index"] = expected["index"].str[1:].astype(float) - 1
    assert_figures(model.transform(book_ratings), expected)


def test_parallel_tuning_keeps_each_fit_with_its_own_models(spark, solver):
    rows = pd.DataFrame(np.indices((12, 8)).reshape(2, -1).T, columns=["user", "item"])
    rows["rating"] = np.random.default_rng(0).uniform(1, 5, len(rows))
    rows["fold"] = ((rows["user"] // 2 + rows["item"] // 3 + rows["item"]) % 2).astype("int32")
    baseline, svd, _ = stages = book.stages("general_0_0", solver=solver)
    grid = ParamGridBuilder().addGrid(baseline.lambda2, [0, 25]).addGrid(svd.k, [1, 3]).build()
    tuned = CrossValidator(
        estimator=Pipeline(stages=stages),
        estimatorParamMaps=grid,
        evaluator=RegressionEvaluator(labelCol="rating", predictionCol="score"),
        numFolds=2,
        foldCol="fold",
        parallelism=2,
    ).fit(spark.createDataFrame(rows))
    halves = [half for _, half in rows.groupby("fold")]
    expected = [
        np.mean([dense_rmse(*s, p[baseline.lambda2], p[svd.k]) for s in (halves, halves[::-1])])
        for p in grid
    ]
    assert tuned.avgMetrics == pytest.approx(expected, abs=1e-7)


def test_a_saved_pipeline_serves_in_a_new_process(book_ratings, tmp_path):
    Pipeline(stages=book.stages(topN=3)).fit(book_ratings).save(str(tmp_path / "model"))
    subprocess.run(
        [sys.executable, "-c", LOAD_AND_SERVE, tmp_path / "model", tmp_path / "lists.csv"],
        cwd=Path(r4.__file__).parent.parent,
        env={k: v for k, v in os.environ.items() if not k.startswith(CONNECT_VARIABLES)},
        check=True,
        timeout=300,
    )
    served = pd.read_csv(tmp_path / "lists.csv", index_col=0)
    expected = top_three().reset_index(drop=True)
    pd.testing.assert_frame_equal(served, expected, rtol=0, atol=book.PRECISION)


@pytest.mark.parametrize("kept", [[2], [0, 2]], ids=["both", "svd"])
def test_missing_models_show_the_three_stages(book_ratings, kept):
    shown = r"(?s)Pipeline.*MeanRatingBaseline.*SingleValueDecomposition.*BaselineSingleValue"
    with pytest.raises(r4.InputError, match=shown):
        Pipeline(stages=[book.stages()[n] for n in kept]).fit(book_ratings)


def test_the_books_call_needs_its_models(book_ratings):
    with pytest.raises(r4.InputError, match="BaselineSingleValueDecompositionParams"):
        r4.BaselineSingleValueDecomposition().recommend(book_ratings, 3, "u4")


def test_an_svd_of_the_ratings_is_not_taken_for_one_of_the_residuals(book_ratings):
    stages = book.stages()
    stages[1].setRatingCol("rating")
    with pytest.raises(r4.InputError, match="ratingCol to 'residual'"):
        Pipeline(stages=stages).fit(book_ratings)
