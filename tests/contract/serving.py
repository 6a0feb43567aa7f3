"""Every serving call of a model as plain rows, so that two models can be compared whole."""

import pytest
from pyspark.sql import functions as F

from r4tings_recommender import InputError


def plain(value):
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    return value


def rows(frame):
    """The frame's rows as nested tuples, in its own order."""
    return [plain(row) for row in frame.collect()]


def near(value, tolerance=1e-5):
    """Equal to whatever has the same shape, the same ids, and floats within the tolerance."""
    if isinstance(value, dict):
        return {key: near(part, tolerance) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(near(part, tolerance) for part in value)
    if isinstance(value, float):
        return pytest.approx(value, rel=tolerance, abs=tolerance, nan_ok=True)
    return value


def served(model, ratings, skip=()):
    """Each call's rows by its name; a call that the model refuses gives the error's text.

    `ratings` has the columns user, item and rating, with integer ids. The requests come from it.
    """
    pairs = ratings.select("user", "item")
    mixed = pairs.select((F.col("user") + 3).alias("user"), "item")
    some = pairs.where("user % 4 = 1 AND item % 3 = 0")
    newcomers = ratings.where("user % 4 = 1").withColumn("user", -F.col("user"))
    ordered = {
        "topN": lambda: model.transform(some, {model.topN: 3}),
        "recommend": lambda: model.recommend(topN=3),
        "newcomers": lambda: model.recommend(newcomers, 3),
        "candidates": lambda: model.recommend(topN=3, candidates=mixed, exclude=some),
        "recommendForAllUsers": lambda: model.recommendForAllUsers(3),
        "recommendForUserSubset": lambda: model.recommendForUserSubset(some, 3),
        "recommendForAllItems": lambda: model.recommendForAllItems(3),
        "recommendForItemSubset": lambda: model.recommendForItemSubset(some, 3),
        "similarItems": lambda: model.similarItems(3),
        "similarUsers": lambda: model.similarUsers(3),
        "explain": lambda: model.explain(some, 2),
        "foldIn": lambda: model.foldIn(newcomers).recommend(topN=3),
    }
    unordered = {
        "transform": lambda: model.transform(mixed),
        "rankCol": lambda: model.transform(mixed, {model.rankCol: "rank"}),
    }
    if hasattr(type(model), "userFactors"):
        unordered["userFactors"] = lambda: model.userFactors
        unordered["itemFactors"] = lambda: model.itemFactors
    answers = {}
    for name, call in (ordered | unordered).items():
        if name in skip:
            continue
        try:
            answers[name] = rows(call())
        except InputError as error:
            if name not in ("similarItems", "similarUsers", "explain"):
                raise
            answers[name] = str(error)
        if name in unordered:
            answers[name].sort(key=lambda row: row[:2])
    return answers


def assert_same_answers(actual, expected, tolerance=1e-4):
    assert actual.keys() == expected.keys()
    for name, answer in expected.items():
        assert actual[name] == near(answer, tolerance), f"{name}: {actual[name]} != {answer}"
