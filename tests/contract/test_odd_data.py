"""Valid ratings of an awkward shape."""

import math

import pytest

import r4tings_recommender as r4
from tests.contract.data import ITEMS, RATINGS
from tests.contract.estimators import ThreeStages, each, every, shared
from tests.contract.serving import rows, served

SHAPES = {
    "equal": [(user, item, 3.0) for user, item, _ in RATINGS],
    "zeros": [(user, item, 0.0) for user, item, _ in RATINGS],
    "one user": [(1, item, float(item)) for item in range(1, 5)],
    "one item": [(user, 1, float(user)) for user in range(1, 5)],
    "wild": [(1, 1, 660.0), (1, 2, 1.0), (2, 1, 1.0), (2, 3, 214.0)],
}


@every
@pytest.mark.parametrize("shape", SHAPES)
def test_the_model_is_finite(entry, frame, shape):
    given = SHAPES[shape]
    model = entry.fit(frame(given), k=20, regParam=None)
    users, items = ({row[side] for row in given} for side in (0, 1))
    scores = [row[2] for row in rows(model.recommend(topN=100, excludeSeen=False))]
    assert len(scores) == len(users) * len(items)
    assert all(map(math.isfinite, scores))


@each(lambda entry: entry.takes("k"))
def test_k_above_the_rank_is_lowered_in_the_model_alone(entry, ratings, caplog):
    estimator = entry.build(k=50)
    before = estimator.extractParamMap()
    model = entry.fit(ratings, k=50) if isinstance(entry, ThreeStages) else estimator.fit(ratings)
    assert f"k is lowered from 50 to {len(ITEMS)}" in caplog.text
    assert len(model.itemFactors.first().features) == len(ITEMS)
    assert estimator.extractParamMap() == before


@each(lambda entry: entry.takes("stepSize"))
def test_a_step_that_diverges_is_an_error_naming_the_mend(entry, ratings):
    with pytest.raises(r4.InputError, match="stepSize"):
        entry.fit(ratings, stepSize=50.0)


@each(by_default=lambda entry: entry.cls is r4.ImplicitALS)
def test_one_user_with_a_million_rows(entry, spark, ratings):
    heavy = spark.range(1_000_000).selectExpr(
        "0 AS user", "int(1000 + id % 2000) AS item", "double(1 + id % 5) AS rating"
    )
    model = entry.fit(ratings.union(heavy), maxIter=2, solver="lanczos")
    assert (model.numUsers, model.numItems) == (21, 2000 + len(ITEMS))
    assert sorted(row.item for row in model.recommend(topN=100, users=0).collect()) == ITEMS


@shared
def test_a_model_with_nothing_to_factorise_saves_and_serves(entry, frame, tmp_path):
    flat = frame(SHAPES["zeros"])
    model = entry.fit(flat)
    model.save(str(tmp_path / "m"))
    answers = served(type(model).load(str(tmp_path / "m")), flat, ["foldIn", "rankCol"])
    assert answers["recommend"] == rows(model.recommend(topN=3))


@shared
def test_an_empty_request_gets_an_empty_answer(entry, model, frame):
    nothing = frame([])
    results = [
        model.transform(nothing),
        model.transform(nothing, {model.topN: 3}),
        model.recommend(candidates=nothing),
        model.recommendForItemSubset(nothing, 3),
    ]
    results += [model.explain(nothing)] if entry.explains else []
    results += [model.similarUsers(3, []), model.similarItems(3, [])] if entry.relates else []
    assert [rows(result) for result in results] == [[]] * len(results)
