import numpy as np
import pytest

from r4tings_recommender import InputError, MatrixFactorization, SVDPlusPlus
from tests.algorithms.dense import all_scores, as_frame, column

both = pytest.mark.parametrize("kind", [MatrixFactorization, SVDPlusPlus])


@both
@pytest.mark.parametrize("blocks", [1, 8])
def test_planted_biases_and_factors_are_recovered(spark, kind, blocks):
    rng = np.random.default_rng(3)
    p, q, user_bias, item_bias = (rng.normal(size=s) for s in ((400, 3), (120, 3), 400, 120))
    truth = 50 + 10 * (user_bias[:, None] + item_bias + (p - p.mean(0)) @ (q - q.mean(0)).T / 2)
    blank = rng.random(truth.shape) < 0.5
    model = kind(k=8, numBlocks=blocks).fit(
        as_frame(spark, np.where(blank, np.nan, truth + rng.normal(size=truth.shape)))
    )
    assert np.corrcoef(column(model.userBias, "user_bias"), user_bias)[0, 1] > 0.97
    assert np.corrcoef(column(model.itemBias, "item_bias"), item_bias)[0, 1] > 0.97
    assert (
        np.sqrt(np.mean((all_scores(spark, model, truth.shape) - truth)[blank] ** 2))
        < 0.1 * truth.std()
    )


@both
def test_generous_middling_and_harsh_raters(spark, kind):
    model = kind(k=2).fit(as_frame(spark, np.array([[5.0, 5, 4, 5], [3, 3, 2, 4], [1, 2, 1, 1]])))
    generous, middling, harsh = column(model.userBias, "user_bias")
    assert generous > 0.5 > abs(middling) * 3
    assert harsh < -0.5


def test_without_biases_the_score_is_the_product(spark):
    truth = np.outer(np.linspace(1, 2, 40), np.linspace(1, 2.5, 30))
    model = MatrixFactorization(k=2, useBias=False).fit(as_frame(spark, truth))
    scores = all_scores(spark, model, truth.shape)
    np.testing.assert_allclose(scores, column(model.userFactors) @ column(model.itemFactors).T)
    np.testing.assert_allclose(scores, truth, rtol=0.05)


@both
def test_a_step_that_diverges_is_an_error(spark, kind):
    ratings = as_frame(spark, np.random.default_rng(0).normal(size=(30, 30)))
    with pytest.raises(InputError, match="Lower stepSize"):
        kind(stepSize=5).fit(ratings)


def test_unrated_rows_tell_svdpp_a_taste(spark):
    rng = np.random.default_rng(4)
    kin = np.arange(200)[:, None] % 2 == np.arange(40) % 2
    touched = np.where(kin & (np.arange(40) >= 20), 1.0, np.nan)
    rated = np.where((rng.random(kin.shape) < 0.4) & (np.arange(40) < 20), 1 + 4.0 * kin, np.nan)
    rated[:2] = np.nan  # Two users who only browsed.
    rows = as_frame(spark, rated).union(
        as_frame(spark, touched).selectExpr("user", "item", "double(null)")
    )
    scores = all_scores(spark, SVDPlusPlus(k=4, unratedAsImplicit=True).fit(rows), kin.shape)[
        :2, :20
    ]
    assert scores[kin[:2, :20]].min() > scores[~kin[:2, :20]].max()
