"""Every figure that the workbook prints."""

from functools import cache

import numpy as np
import pytest
from pyspark.sql import functions as F

from tests.workbook import book
from tests.workbook.book import CASES, PRECISION, assert_figures, table


@pytest.fixture(scope="module", params=[book.by_calls, book.by_pipeline])
def built(request, book_ratings):
    return cache(lambda case, k, solver: request.param(book_ratings, case, k, solver))


def assert_scores(built, ratings, case):
    usv = table("usv_k3", case)
    pairs = ratings.sparkSession.createDataFrame(usv[["user", "item"]])
    assert_figures(built.svd.transform(pairs), usv)
    printed = table("recommendations_k3", case)[["user", "item", "rank", "score"]]
    listed = built.recommender.recommend(ratings, 10, "u4")
    # The book prints the whole list for the simple baseline, and one item's line for the others.
    assert_figures(listed if case == "simple" else listed.where(F.col("item") == "i3"), printed)


def test_ratings(book_ratings):
    assert_figures(book_ratings, table("ratings"))


@pytest.mark.parametrize("case", CASES)
def test_baseline(built, book_ratings, case):
    baseline = built(case, 3, "lanczos").baseline
    assert baseline.overallMeanRating == pytest.approx(3, abs=PRECISION)
    assert_figures(baseline.userBias, table("user_bias", case))
    assert_figures(baseline.itemBias, table("item_bias", case))
    assert_figures(baseline.transformAll(), table("bias", case))
    assert_figures(baseline.transform(book_ratings), table("residual", case))


def test_decomposition_at_full_rank(built, solver):
    svd = built("simple", 5, solver).svd
    assert svd.getSolver() == solver
    values = table("singular_values", "simple")["value"]
    np.testing.assert_allclose(svd.singularValues, values, rtol=0, atol=PRECISION)

    users, items = (table(f"{s}_features", "simple").set_index(s) for s in ("user", "item"))
    # The stated rule: each component's largest item loading is positive.
    signs = np.sign(items.to_numpy()[items.abs().to_numpy().argmax(axis=0), range(5)])
    for side, frame, printed in (
        ("user", svd.userFeatures, users),
        ("item", svd.itemFeatures, items),
    ):
        columns = (F.col(f"{side}_features")[n].alias(f"f{n}") for n in range(5))
        assert_figures(frame.select(side, *columns), (printed * signs).reset_index())


@pytest.mark.parametrize("case", CASES)
def test_scores_and_recommendations(built, book_ratings, case, solver):
    assert_scores(built(case, 3, solver), book_ratings, case)


def test_distributed(book_ratings, solver):
    built = book.by_pipeline(
        book_ratings, "simple", 3, solver, execution="distributed", numBlocks=2
    )
    assert_figures(built.baseline.userBias, table("user_bias", "simple"))
    assert_scores(built, book_ratings, "simple")
