"""ImplicitALS against a plain dense solution of the paper's equations."""

import numpy as np
import pytest

from r4tings_recommender import ImplicitALS
from tests.algorithms.dense import as_frame, column


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(1)
    kin = np.arange(60)[:, None] % 3 == np.arange(40) % 3
    values = np.ceil(rng.lognormal(1, 1, kin.shape)) * rng.choice(
        [1, -1, 0], kin.shape, p=[0.9, 0.07, 0.03]
    )
    return np.where(rng.random(kin.shape) < np.where(kin, 0.6, 0.05), values, np.nan)


def weights(counts, confidence, alpha=2.0, epsilon=0.5):
    r = np.nan_to_num(counts)
    return 1 + alpha * (np.log1p(abs(r) / epsilon) if confidence == "log" else abs(r)), r > 0


def solve_rows(c, p, other, reg):
    ridge = reg * np.eye(other.shape[1])
    return np.array(
        [
            np.linalg.solve(other.T * cu @ other + ridge, other.T @ (cu * pu))
            for cu, pu in zip(c, p, strict=True)
        ]
    )


@pytest.mark.parametrize("confidence", ["log", "linear"])
def test_it_reaches_the_dense_solution(spark, counts, confidence):
    als = ImplicitALS(
        k=3,
        alpha=2,
        epsilon=0.5,
        regParam=5,
        confidence=confidence,
        maxIter=200,
        tol=0,
        numBlocks=3,
    )
    model = als.fit(as_frame(spark, counts))
    x, y = column(model.userFactors), column(model.itemFactors)
    c, p = weights(counts, confidence)
    dense_y = np.random.default_rng(0).normal(size=y.shape)
    for _ in range(200):
        dense_y = solve_rows(c.T, p.T, dense_x := solve_rows(c, p, dense_y, 5), 5)
    np.testing.assert_allclose(x @ y.T, dense_x @ dense_y.T, atol=1e-3)
    history = np.array(model.objectiveHistory)
    loss = np.sum(c * (p - x @ y.T) ** 2) + 5 * (np.sum(x**2) + np.sum(y**2))
    assert history[-1] == pytest.approx(loss, rel=1e-5)
    assert np.all(np.diff(history) <= 1e-6 * history[0])


@pytest.mark.parametrize("largest", [1, 1e5])
def test_it_ends_on_an_exact_user_solve_even_for_huge_counts(spark, counts, largest):
    counts = counts * np.where(np.arange(40) % 7, 1, largest)
    model = ImplicitALS(k=20, alpha=2, regParam=1, confidence="linear", maxIter=3).fit(
        as_frame(spark, counts)
    )
    x, y = column(model.userFactors), column(model.itemFactors)
    np.testing.assert_allclose(
        x @ y.T, solve_rows(*weights(counts, "linear"), y, 1) @ y.T, atol=1e-4
    )


def test_explanations_hold_the_papers_two_factors(spark, counts):
    model = ImplicitALS(k=4, alpha=2, epsilon=0.5, regParam=5).fit(as_frame(spark, counts))
    y, (c, p) = column(model.itemFactors), weights(counts, "log")
    similarity = y[7] @ np.linalg.inv(y.T * c[3] @ y + 5 * np.eye(4)) @ y.T
    terms = model.explain(spark.range(1).selectExpr("3L AS user", "7L AS item")).collect()
    assert sorted(term.source_item for term in terms) == np.flatnonzero(p[3]).tolist()
    for term in terms:
        expected = similarity[term.source_item], c[3, term.source_item]
        assert (term.similarity, term.confidence) == pytest.approx(expected, abs=1e-5)


def test_an_event_log_counts_its_rows(spark, counts):
    counted = as_frame(spark, np.clip(counts, 1, 3))
    events = counted.selectExpr("user", "item", "explode(sequence(1, int(rating)))").drop("col")
    fits = ImplicitALS(k=3).fit(counted), ImplicitALS(k=3, ratingCol=None).fit(events)
    np.testing.assert_allclose(*(column(model.itemFactors) for model in fits), atol=1e-6)
