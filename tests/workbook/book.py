"""The workbook's tables, and its recommender built in each of the two ways."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from chispa import assert_approx_df_equality
from pyspark.ml import Pipeline

import r4tings_recommender as r4

CASES = ["simple", "general_0_0", "general_25_10"]
PRECISION = 1e-7


def table(name, case=None):
    rows = pd.read_csv(Path(__file__).parent / "tables" / f"{name}.csv")
    return rows if case is None else rows[rows["case"] == case].drop(columns="case")


def assert_figures(frame, expected):
    """The frame holds exactly the expected rows, in the columns that the table prints."""
    actual = frame.select(*expected.columns)
    wanted = frame.sparkSession.createDataFrame(expected, actual.schema)
    assert_approx_df_equality(
        actual, wanted, PRECISION, ignore_nullable=True, ignore_row_order=True
    )


def baseline_of(case):
    if case == "simple":
        return r4.SimpleMeanRatingBaseline()
    lambda2, lambda3 = map(int, case.split("_")[1:])
    return r4.GeneralMeanRatingBaseline().setLambda2(lambda2).setLambda3(lambda3)


def stages(case="simple", k=3, solver="lanczos", topN=None, **shared):
    return [
        baseline_of(case).setParams(**shared),
        r4.SingleValueDecomposition(k=k, ratingCol="residual", solver=solver, **shared),
        r4.BaselineSingleValueDecomposition(topN=topN, **shared),
    ]


class Built(NamedTuple):
    baseline: object
    svd: object
    recommender: object


def by_calls(ratings, case, k, solver):
    baseline = baseline_of(case).fit(ratings)
    decomposition = r4.SingleValueDecomposition().setK(k).setRatingCol("residual").setSolver(solver)
    svd = decomposition.fit(baseline.transform(ratings))
    params = r4.BaselineSingleValueDecompositionParams()
    params.setBaselineModel(baseline).setSingleValueDecompositionModel(svd)
    return Built(baseline, svd, r4.BaselineSingleValueDecomposition(params))


def by_pipeline(ratings, case, k, solver, **shared):
    return Built(*Pipeline(stages=stages(case, k, solver, **shared)).fit(ratings).stages)
