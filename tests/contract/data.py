"""Small seeded ratings. They are continuous, so that scores tie only where they are meant to."""

import numpy as np

USERS = [3 * n + 1 for n in range(20)]
ITEMS = [5 * n + 102 for n in range(14)]
NEW_USER, NEW_ITEM = 999, 9999
SCHEMA = "user int, item int, rating double"
PAIR = "user int, item int"


def planted(users, items, density):
    """Ratings that are a bias for each side, plus two tastes, plus noise with a spread of 0.1."""
    random = np.random.default_rng(7)
    p, q = (random.normal(0, 0.7, (len(ids), 3)) for ids in (users, items))
    grid = 4 + 0.6 * (p[:, :1] + q[:, 0]) + p[:, 1:] @ q[:, 1:].T
    grid = np.maximum(grid + random.normal(0, 0.1, grid.shape), random.uniform(0.1, 1, grid.shape))
    cells = np.argwhere(random.random(grid.shape) < density)
    return [(users[u], items[i], float(grid[u, i])) for u, i in cells]


RATINGS = planted(USERS, ITEMS, 0.5)
SEEN = {(user, item) for user, item, _ in RATINGS}
ALL_PAIRS = [(user, item) for user in USERS for item in ITEMS]


def history(user, as_user=None):
    return [(as_user or user, item, rating) for who, item, rating in RATINGS if who == user]
