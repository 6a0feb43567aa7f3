"""Repeated pairs, invalid rows, and input that cannot be fitted."""

import math

import pytest

from r4tings_recommender import InputError
from tests.contract.data import RATINGS, SCHEMA
from tests.contract.estimators import each, every, once, shared
from tests.contract.oracle import recommended
from tests.contract.serving import near, rows

INVALID = [(None, 102, 1.0), (1, None, 1.0), (2, 102, None), (2, 107, math.nan), (2, 3, math.inf)]


def repeated(rule):
    """Timed rows which that rule merges into the usual ratings. Three of them are repeats."""
    parts = {"mean": (0.5, 1.5), "sum": (0.25, 0.75), "latest": (1, 3)}[rule]
    twice = [(u, i, r * share, 9 - n) for u, i, r in RATINGS[:3] for n, share in enumerate(parts)]
    return twice + [(*row, 0) for row in RATINGS[3:]], f"{SCHEMA}, timestamp long"


@every
def test_repeats_are_merged_and_counted(entry, scores, frame, caplog):
    model = entry.fit(frame(*repeated("sum" if entry.counts else "mean")))
    assert "3 rows are duplicates" in caplog.text
    assert rows(model.recommend()) == near(recommended(scores, 10), 1e-4)


@shared
@pytest.mark.parametrize("rule", ["mean", "sum", "latest"])
def test_the_rule_for_repeats_can_be_chosen(entry, scores, frame, rule):
    model = entry.fit(frame(*repeated(rule)), duplicates=rule)
    assert rows(model.recommend()) == near(recommended(scores, 10), 1e-4)


@every
def test_repeats_may_be_an_error(entry, frame):
    with pytest.raises(InputError, match=r"3 rows are duplicates.*user=1, item="):
        entry.fit(frame(*repeated("sum")), duplicates="error")


@once
def test_a_newcomers_repeats_may_be_an_error(model, frame):
    with pytest.raises(InputError, match=r"1 rows are duplicates.*user=2, item=102"):
        model.copy().setDuplicates("error").recommend(frame([(2, 102, 1.0)] * 2)).collect()


@every
def test_invalid_rows_are_an_error_with_a_count_and_an_example(entry, frame):
    with pytest.raises(InputError, match=r"5 rows.*such as user=.*handleInvalid"):
        entry.fit(frame(RATINGS + INVALID))


@shared
def test_invalid_rows_may_be_skipped(entry, scores, frame, caplog):
    model = entry.fit(frame(INVALID + RATINGS), handleInvalid="skip")
    assert "5 rows have a null id" in caplog.text
    assert rows(model.recommend()) == near(recommended(scores, 10))


@once
def test_a_distributed_fit_finds_the_same_faults(entry, frame):
    with pytest.raises(InputError, match="5 rows"):
        entry.fit(frame(RATINGS + INVALID), execution="distributed")
    with pytest.raises(InputError, match="no usable rows"):
        entry.fit(frame([]), execution="distributed")


@every
def test_unusable_input_gets_a_plain_error(entry, frame, ratings):
    for given, message in [
        (frame([]), "no usable rows.*Check"),
        (ratings.toDF("userId", "item", "rating"), "no column 'user'.*userCol.*'userId'"),
        (ratings.drop("rating"), "no column 'rating'.*ratingCol"),
        (frame([(1, 1, "4")], "user int, item int, rating string"), "holds string.*Cast"),
    ]:
        with pytest.raises(InputError, match=message):
            entry.fit(given)


@each(lambda entry: entry.takes("clip"))
def test_clipping_follows_the_scale_of_the_merged_ratings(entry, frame):
    halves = [(user, item, 1.0) for user, item, _ in RATINGS] * 2
    model = entry.fit(frame(halves), duplicates="sum", clip=True)
    assert {row[2] for row in rows(model.recommend())} == {2.0}
