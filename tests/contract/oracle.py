"""What the serving calls must give, worked out plainly from the scores of all pairs."""

from collections import defaultdict

import numpy as np

from tests.contract.data import SEEN
from tests.contract.serving import rows


def scores_of(model, pairs):
    """The score of each (user, item) in a frame of just those two columns."""
    return {(user, item): score for user, item, score in rows(model.transform(pairs))}


def best(scores, count, left_out=SEEN, keep=lambda owner, other: True):
    """Rows of owner, other, score and rank. A tie goes to the smaller id."""
    options = defaultdict(list)
    for (owner, other), score in scores.items():
        if (owner, other) not in left_out and keep(owner, other):
            options[owner].append((-score, other))
    return [
        (owner, other, -cost, rank)
        for owner in sorted(options)
        for rank, (cost, other) in enumerate(sorted(options[owner])[:count], 1)
    ]


def recommended(*args, fallback=False, **kwargs):
    return [(*row, fallback) for row in best(*args, **kwargs)]


def nested(listed):
    lists = defaultdict(tuple)
    for owner, other, score, _ in listed:
        lists[owner] += ((other, score),)
    return list(lists.items())


def cosines(vectors):
    units = {key: np.divide(vector, np.linalg.norm(vector)) for key, vector in vectors.items()}
    return {(a, b): float(units[a] @ units[b]) for a in units for b in units if a != b}
