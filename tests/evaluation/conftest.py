"""A model small enough to check by hand: two users, four items, score = user . item."""

import pytest

from r4tings_recommender.evaluation.scorecard import measure

TITLES = {"1": "기생충 <b>$5 & $6</b>", "2": r"$\frac$"}


class TinySvdModel:
    rankCol, outputCol = "rankCol", "outputCol"
    singularValues = (4.0, 1.0)
    objectiveHistory = (9.0, 5.0, 4.0)
    validationHistory = (1.2, 1.0, 1.1)

    def __init__(self, spark):
        self.spark = spark

    def _table(self, values, columns):
        return self.spark.sql(f"SELECT * FROM VALUES {values} AS t({columns})")

    def getUserCol(self):
        return "user"

    def getItemCol(self):
        return "item"

    @property
    def userFactors(self):
        return self._table("('a', array(4d, 1d)), ('b', array(2d, -1d))", "id, features")

    @property
    def itemFactors(self):
        values = "(1, array(1d, 0d)), (2, array(0d, 1d)), (3, array(1d, -1d)), (4, array(.5d, 0d))"
        return self._table(values, "id, features")

    def transform(self, pairs, params):
        rank, score = params[self.rankCol], params[self.outputCol]
        values = "('a', 3, 3d, 1, 0d), ('a', 4, 2d, 2, 1d), ('b', 2, -1d, 1, 0d)"
        known = self._table(values, f"user, item, {score}, {rank}, {rank}_percentile")
        return pairs.join(known, ["user", "item"], "left").fillna({score: 0.0})

    def recommend(self, topN, users):
        lists = self._table("('a', 3, 1), ('a', 4, 2), ('b', 2, 1)", "user, item, rank")
        return lists.where(f"rank <= {topN}").join(users, "user", "left_semi")


@pytest.fixture(scope="session")
def tiny_model(spark):
    return TinySvdModel(spark)


@pytest.fixture(scope="session")
def tiny_train(tiny_model):
    return tiny_model._table("('a', 1), ('a', 2), ('b', 1), ('b', 3), ('b', 4)", "user, item")


@pytest.fixture(scope="session")
def tiny_test(tiny_model):
    values = "('a', 4, 3d), ('b', 2, 1d), ('b', 9, 2d), ('c', 1, 4d)"
    return tiny_model._table(values, "user, item, rating")


@pytest.fixture(scope="session")
def tiny_card(spark, tiny_model, tiny_train, tiny_test):
    return measure(
        tiny_model,
        tiny_train,
        tiny_test,
        name="Tiny",
        fit_seconds=1.25,
        k=1,
        predicts_ratings=True,
        settings={"k": 2, "regParam": 0.1},
        details=True,
        titles=spark.createDataFrame(list(TITLES.items()), "item string, title string"),
    )
