"""The workbook's recommender on real ratings, against the errors of a dense NumPy computation."""

import pytest
from pyspark.ml.evaluation import RegressionEvaluator

from tests.workbook import book


@pytest.mark.parametrize(
    ("name", "baseline_rmse", "svd_rmse"),
    [
        ("ml-latest-small", 0.883016, 0.872467),
        ("movietweetings", 1.577198, 1.575552),
        ("jester", 4.349953, 4.106289),
    ],
)
def test_rmse(spark, real_data, solver, name, baseline_rmse, svd_rmse):
    train, test = (
        spark.read.parquet(str(real_data / name / f"{part}.parquet")) for part in ("train", "test")
    )
    built = book.by_pipeline(train, "general_25_10", 20, solver)
    assert built.svd.getSolver() == solver
    for model, expected in (built.baseline, baseline_rmse), (built.recommender, svd_rmse):
        rmse = RegressionEvaluator(labelCol="rating", predictionCol=model.getOutputCol())
        assert rmse.evaluate(model.transform(test)) == pytest.approx(expected, abs=1e-6)
