"""`transform`, the factors behind it, and folding in."""

import math
from collections import Counter

import numpy as np
import pytest

import r4tings_recommender as r4
from tests.contract.data import ALL_PAIRS, ITEMS, NEW_ITEM, NEW_USER, PAIR, RATINGS, USERS, history
from tests.contract.estimators import each, every, once, shared
from tests.contract.oracle import recommended, scores_of
from tests.contract.serving import near, rows

KNOWN = USERS[0], ITEMS[0]
COLD = [(NEW_USER, ITEMS[0]), (USERS[0], NEW_ITEM), (NEW_USER, NEW_ITEM), (None, None)]


def biases(entry, model):
    """The part of a pair's score that needs no factors."""
    if entry.cls is r4.Popularity:
        users = Counter(item for _, item, _ in RATINGS)
        return lambda _, item: float(users[item])
    if not entry.rates:
        return lambda *_: 0.0
    by_user, by_item = dict(rows(model.userBias)), dict(rows(model.itemBias))
    mean = float(np.mean([rating for *_, rating in RATINGS]))
    return lambda user, item: mean + by_user.get(user, 0) + by_item.get(item, 0)


@shared
def test_every_row_and_column_is_kept(model, scores, frame):
    given = [(("a", None), *KNOWN), (("a", None), *KNOWN), (None, USERS[1], ITEMS[1])]
    scored = model.transform(frame(given, f"tags array<string>, {PAIR}"))
    assert scored.columns == ["tags", "user", "item", model.getOutputCol()]
    assert sorted(rows(scored), key=lambda row: row[1]) == near(
        [(*row, scores[row[1:]]) for row in given]
    )


@every
def test_a_score_is_the_sum_of_its_known_parts(entry, model, scores, frame):
    bias = biases(entry, model)
    assert scores_of(model, frame(COLD, PAIR)) == near({pair: bias(*pair) for pair in COLD})
    if entry.takes("k"):
        assert model.userFactors.columns == model.itemFactors.columns == ["id", "features"]
        p, q = dict(rows(model.userFactors)), dict(rows(model.itemFactors))
        assert scores == near({(u, i): bias(u, i) + np.dot(p[u], q[i]) for u, i in ALL_PAIRS})


@once
def test_cold_start_may_be_nan_or_drop(model, scores, frame):
    pairs, known = frame([KNOWN, *COLD], PAIR), {KNOWN: scores[KNOWN]}
    with_nan = scores_of(model.copy().setColdStartStrategy("nan"), pairs)
    assert with_nan == near(known | dict.fromkeys(COLD, math.nan))
    assert scores_of(model.copy().setColdStartStrategy("drop"), pairs) == near(known)


@each(lambda entry: entry.takes("clip"))
def test_scores_above_the_scale_are_ranked_unclipped(entry, frame):
    # The most generous user has yet to see the two best items, of which the larger id is better.
    given = [(u, i, 1.0 + (u + i) % 2 / 10) for u in range(1, 6) for i in range(3)]
    given += [(u, i, r) for u in range(1, 6) for i, r in ((3, 4.5), (4, 5.0))]
    given += [(0, i, 5.0) for i in range(3)]
    model = entry.fit(frame(given), k=1, lambda2=0, lambda3=0, maxIter=40)
    free = rows(model.recommend(users=0))
    assert [row[1] for row in free] == [4, 3]
    assert free[0][2] > 5
    clipped = rows(model.setClip(True).recommend(users=0))
    assert clipped == near([(u, i, min(s, 5.0), *rest) for u, i, s, *rest in free])


@every
def test_folding_in_a_history_gives_back_its_scores(model, scores, frame):
    changed, twin = USERS[0], USERS[5]
    folded = model.foldIn(frame(history(twin, NEW_USER) + history(twin, changed) + history(twin)))
    assert (type(folded), folded.numUsers, model.numUsers) == (type(model), 21, 20)
    lists = recommended(scores, 100)
    copies = [(user, *row[1:]) for user in (changed, NEW_USER) for row in lists if row[0] == twin]
    expected = sorted([row for row in lists if row[0] != changed] + copies, key=lambda r: r[0])
    assert rows(folded.recommend(topN=100)) == near(expected, 1e-4)


@once
def test_a_column_is_never_written_over(model, all_pairs):
    with pytest.raises(r4.InputError, match="outputCol"):
        model.transform(model.transform(all_pairs))
