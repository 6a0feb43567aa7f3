"""Early stopping, warm starts and reported settings, for each algorithm that learns in sweeps."""

import numpy as np
import pytest

from r4tings_recommender import ImplicitALS, InputError, MatrixFactorization, SVDPlusPlus
from tests.algorithms.dense import as_frame, column

pytestmark = pytest.mark.parametrize("kind", [ImplicitALS, MatrixFactorization, SVDPlusPlus])


@pytest.fixture(scope="module")
def ratings(spark):
    rng = np.random.default_rng(2)
    taste = rng.normal(size=(150, 2)) @ rng.normal(size=(2, 60))
    values = np.clip(3 + taste / 2 + rng.normal(0, 0.7, taste.shape), 1, 5)
    values[rng.random(taste.shape) > 1 / (1 + np.exp(0.5 - taste))] = np.nan
    return as_frame(spark, values, held=rng.random(taste.shape) < 0.2)


def test_the_reported_settings_repeat_the_fit(kind, ratings):
    model = kind(k=4).fit(ratings)
    chosen = {
        n: model.getOrDefault(n) for n in ("regParam", "stepSize", "alpha") if model.hasParam(n)
    }
    assert None not in chosen.values()
    again = kind(k=4, **chosen).fit(ratings)
    np.testing.assert_array_equal(column(again.userFactors), column(model.userFactors))


def test_tol_stops_early_and_zero_does_not(kind, ratings):
    assert len(kind(k=2, maxIter=60, tol=0.01).fit(ratings).objectiveHistory) < 60
    assert len(kind(k=2, maxIter=60, tol=0).fit(ratings).objectiveHistory) == 60


def test_validation_keeps_the_best_sweep_and_its_rows_stay_seen(kind, ratings):
    loose = {"k": 30, "regParam": 0.001, "tol": 0}
    loose |= {"stepSize": 0.04} if "stepSize" in kind.settings() else {}
    model = kind(maxIter=200, validationIndicatorCol="held", **loose).fit(ratings)
    best = int(np.argmin(model.validationHistory)) + 1
    assert len(model.validationHistory) == best + model.getPatience() < 200
    shorter = kind(maxIter=best, validationIndicatorCol="held", **loose).fit(ratings)
    np.testing.assert_allclose(column(model.itemFactors), column(shorter.itemFactors), atol=1e-6)
    assert model.recommend(topN=60).join(ratings, ["user", "item"]).count() == 0


def test_a_warm_start_begins_ahead_and_is_saved(kind, ratings, tmp_path):
    cold = kind(k=4).fit(ratings.where("item > 0"))
    kind(k=4, maxIter=1, initialModel=cold).save(tmp_path / "warm")
    warm = kind.load(tmp_path / "warm").fit(ratings).objectiveHistory[0]
    first, last = cold.objectiveHistory[0], cold.objectiveHistory[-1]
    assert warm < (first + last) / 2
    with pytest.raises(InputError, match="initialModel has k=4"):
        kind(k=2, initialModel=cold).fit(ratings)
