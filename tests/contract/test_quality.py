"""With default Params but for k, each model finds the structure that was planted."""

from collections import Counter
from dataclasses import replace

import numpy as np

import r4tings_recommender as r4
from tests.contract.data import PAIR, planted
from tests.contract.estimators import each
from tests.contract.oracle import scores_of
from tests.contract.serving import rows


def with_defaults(entry):
    return replace(entry, small={"k": 4, "solver": "lanczos"})


@each(lambda entry: entry.rates)
def test_held_out_ratings_are_predicted(entry, frame):
    given = planted(range(200), range(60), 0.7)
    test, train = given[::10], [row for n, row in enumerate(given) if n % 10]
    model = with_defaults(entry).fit(frame(train))
    scores = scores_of(model, frame([row[:2] for row in test], PAIR))
    error = np.sqrt(np.mean([(scores[user, item] - rating) ** 2 for user, item, rating in test]))
    # Biases are a third of the planted variance, and tastes nearly all the rest.
    assert error < (0.55 if entry.takes("k") else 0.9) * np.std([row[2] for row in test])


@each(lambda entry: entry.floor)
def test_held_out_likes_are_listed(entry, frame):
    random, train, test = np.random.default_rng(3), [], set()
    for user in range(200):
        held, *liked = (user % 4 * 15 + random.permutation(15)[:10]).tolist()
        train += [(user, item, 1.0) for item in liked]
        test.add((user, held))
    # Six items of a user's own group are unseen, among 51: chance would find one in eight.
    listed = {row[:2] for row in rows(with_defaults(entry).fit(frame(train)).recommend(topN=6))}
    assert len(listed & test) >= entry.floor * len(test)


@each(lambda entry: entry.cls is r4.Popularity)
def test_popularity_counts_users_and_not_plays(entry, frame):
    plays = [(1, 7, 90.0), (1, 7, 9.0), (1, 8, 1.0), (2, 8, 1.0)]
    listed = entry.fit(frame(plays)).recommend(users=3).select("item", "score")
    assert rows(listed) == Counter(item for _, item in {row[:2] for row in plays}).most_common()
