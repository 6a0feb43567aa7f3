"""Top-N lists and ranks, against the scores that `transform` gives to all pairs."""

from collections import Counter

import pytest
from scipy.stats import rankdata

from tests.contract.data import (
    ALL_PAIRS,
    ITEMS,
    NEW_ITEM,
    NEW_USER,
    PAIR,
    RATINGS,
    SEEN,
    USERS,
    history,
)
from tests.contract.estimators import every, once, shared
from tests.contract.oracle import best, nested, recommended
from tests.contract.serving import near, rows


@every
def test_recommend_lists_all_that_is_unseen_in_order_and_no_more(model, scores):
    lists = model.recommend(topN=100)
    assert lists.columns == ["user", "item", "score", "rank", "fallback"]
    assert rows(lists) == near(recommended(scores, 100))


@once
def test_users_are_an_id_a_list_or_a_frame(model, scores, frame):
    one, other = USERS[2], USERS[9]
    repeated = [other, one, other]
    for users, meant in [
        (one, {one}),
        (repeated, {one, other}),
        (frame([(user,) for user in repeated], "user long"), {one, other}),
        ([], set()),
    ]:
        expected = [row for row in recommended(scores, 2) if row[0] in meant]
        assert rows(model.recommend(topN=2, users=users)) == near(expected)


@shared
@pytest.mark.parametrize("argument", ["candidates", "exclude"])
def test_items_or_pairs_narrow_the_lists(model, scores, frame, argument):
    items, pairs = [*ITEMS[::2], NEW_ITEM], ALL_PAIRS[::3]
    for given, meant in [
        (frame([(item,) for item in items], "item int"), {(u, i) for u in USERS for i in items}),
        (frame(pairs + pairs[:5], PAIR), set(pairs)),
    ]:
        barred = meant if argument == "exclude" else set(ALL_PAIRS) - meant
        expected = recommended(scores, 3, SEEN | barred)
        assert rows(model.recommend(topN=3, **{argument: given})) == near(expected)


@shared
def test_seen_items_may_be_listed(model, scores):
    assert rows(model.recommend(topN=3, excludeSeen=False)) == near(recommended(scores, 3, ()))


@every
def test_ratings_count_as_seen_and_fold_in_a_newcomer(model, scores, frame):
    twin, (user, favourite, *_) = USERS[4], best(scores, 1)[0]
    more = frame([(user, favourite, 3.0), *history(twin, NEW_USER)])
    expected = recommended(scores, 3, SEEN | {(user, favourite)})
    expected += [(NEW_USER, *row[1:]) for row in expected if row[0] == twin]
    assert rows(model.recommend(more, 3)) == near(expected, 1e-4)


@every
def test_an_unknown_user_gets_the_fallback_list(entry, model):
    prior = dict(rows(model.itemBias)) if entry.rates else Counter(i for _, i, _ in RATINGS)
    expected = sorted(ITEMS, key=lambda item: (-prior[item], item))[:5]
    listed = model.recommend(topN=5, users=NEW_USER).select("item", "fallback")
    assert rows(listed) == [(item, True) for item in expected]


@shared
def test_transform_with_top_n_lists_the_users_of_its_input(model, scores, frame):
    lists = model.transform(frame(history(USERS[3]) + history(USERS[1])), {model.topN: 2})
    assert lists.columns == ["user", "item", "score", "rank"]
    assert rows(lists) == near(best(scores, 2, keep=lambda user, _: user in USERS[1:4:2]))


@every
def test_rank_col_is_the_place_in_the_list(model, scores, frame):
    pairs = [*ALL_PAIRS, (USERS[0], NEW_ITEM)]
    expected = dict.fromkeys(pairs, (None, None))
    for user, listed in nested(best(scores, len(ITEMS))):
        shared_places = rankdata([-score for _, score in listed])
        for place, (item, _) in enumerate(listed):
            expected[user, item] = place + 1, float(shared_places[place] - 1) / (len(listed) - 1)
    ranked = model.transform(frame(pairs, PAIR), {model.rankCol: "rank"})
    found = rows(ranked.select("user", "item", "rank", "rank_percentile"))
    assert {row[:2]: row[2:] for row in found} == near(expected)


@shared
def test_recommend_for_users(model, scores, frame):
    lists, expected = model.recommendForAllUsers(3), nested(best(scores, 3))
    assert lists.dtypes == [
        ("user", "int"),
        ("recommendations", "array<struct<item:int,rating:float>>"),
    ]
    assert rows(lists) == near(expected)
    assert rows(model.recommendForUserSubset(frame(history(USERS[2])), 3)) == near(expected[2:3])


@every
def test_recommend_for_items(model, scores, frame):
    by_item = {(item, user): score for (user, item), score in scores.items()}
    expected = nested(best(by_item, 3, {(item, user) for user, item in SEEN}))
    lists = model.recommendForAllItems(3)
    assert lists.dtypes == [
        ("item", "int"),
        ("recommendations", "array<struct<user:int,rating:float>>"),
    ]
    assert rows(lists) == near(expected)
    subset = frame([(ITEMS[2],), (NEW_ITEM,)], "item int")
    assert rows(model.recommendForItemSubset(subset, 3)) == near(expected[2:3])
