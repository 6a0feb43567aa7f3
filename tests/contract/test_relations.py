"""Similar items and users, and explanations."""

from collections import defaultdict

import pytest

import r4tings_recommender as r4
from tests.contract.data import ITEMS, NEW_ITEM, NEW_USER, PAIR, RATINGS, SEEN, USERS
from tests.contract.estimators import each
from tests.contract.oracle import best, cosines, scores_of
from tests.contract.serving import near, rows


def vectors(entry, model, side):
    if entry.takes("k"):
        return dict(rows(getattr(model, f"{side}Factors")))
    grid = defaultdict(float, {(user, item): rating for user, item, rating in RATINGS})
    if side == "user":
        return {user: [grid[user, item] for item in ITEMS] for user in USERS}
    return {item: [grid[user, item] for user in USERS] for item in ITEMS}


@each(lambda entry: entry.relates)
@pytest.mark.parametrize("side", ["item", "user"])
def test_the_similar_are_the_nearest_by_cosine(entry, model, side):
    similar = getattr(model, f"similar{side.title()}s")
    expected = best(cosines(vectors(entry, model, side)), 3, ())
    assert similar(3).columns == [side, f"similar_{side}", "similarity", "rank"]
    assert rows(similar(3)) == near(expected)
    assert rows(similar(3, [expected[-1][0], NEW_ITEM])) == near(expected[-3:])


@each(lambda entry: not entry.relates)
def test_a_model_without_likeness_says_so(model):
    for similar in model.similarItems, model.similarUsers:
        with pytest.raises(r4.InputError, match="ItemKNN"):
            similar(3)


@each(lambda entry: entry.explains)
def test_contributions_sum_to_the_score(model, frame):
    asked = [(u, i) for u in (*USERS[:4], NEW_USER) for i in (*ITEMS[:5], NEW_ITEM)]
    pairs = frame(asked, PAIR)
    scores, named = scores_of(model, pairs), {}
    for count in None, 2:
        totals, named[count] = defaultdict(float), defaultdict(list)
        for term in model.explain(pairs, count).collect():
            totals[term.user, term.item] += term.contribution
            if term.kind == "item":
                assert (term.user, term.source_item) in SEEN
                named[count][term.user, term.item].append(term.contribution)
            else:
                assert term.kind in ("baseline", "remainder" if count else "baseline")
                assert term.source_item is None
        assert totals == pytest.approx(scores, abs=1e-4)
    assert len(named[2]) == 4 * 5
    assert named[2] == near({p: sorted(all_, reverse=True)[:2] for p, all_ in named[None].items()})


@each(lambda entry: entry.explains and entry.rates)
def test_the_baseline_row_is_the_biases(model, frame):
    user, item = model.userBias.first(), model.itemBias.first()
    terms = model.explain(frame([(user.user, item.item)], PAIR)).where("kind = 'baseline'")
    expected = model.overallMeanRating + user.user_bias + item.item_bias
    assert rows(terms.select("contribution")) == near([(expected,)])


@each(lambda entry: not entry.explains)
def test_a_model_that_cannot_explain_names_those_that_can(model, all_pairs):
    with pytest.raises(r4.InputError, match="ImplicitALS, ItemKNN"):
        model.explain(all_pairs)
