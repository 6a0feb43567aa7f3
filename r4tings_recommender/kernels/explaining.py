"""A score as a sum over the user's history, for the models that are linear in it."""

import numpy as np
import pyarrow as pa

from r4tings_recommender.kernels import arrays, csr
from r4tings_recommender.kernels.serving import Requests, Scoring
from r4tings_recommender.kernels.sides import Users
from r4tings_recommender.kernels.threads import parallel, slices

KINDS = ("item", "baseline", "remainder")
ITEM, BASELINE, REMAINDER = range(3)


def _terms(
    scoring: Scoring, history: csr.Csr, targets: np.ndarray, count: int | None
) -> np.ndarray:
    """One user's terms, largest first: target, kind, source item, and the side's own columns."""
    sources, columns = scoring.side.contributions(history, targets)
    order = np.argsort(-columns[0], axis=1, kind="stable")
    kept, rest = order[:, :count], order[:, order.shape[1] if count is None else count :]
    terms = np.full((3 + len(columns), len(targets), kept.shape[1] + bool(rest.size)), np.nan)
    terms[0], terms[1], terms[2] = np.arange(len(targets))[:, None], REMAINDER, -1
    each, named = np.arange(len(targets))[:, None], terms[:, :, : kept.shape[1]]
    named[1], named[2] = ITEM, sources[kept]
    for place, column in enumerate(columns, 3):
        named[place] = column[each, kept]
    if rest.size:
        terms[3, :, -1] = columns[0][each, rest].sum(axis=1)
    return terms.reshape(len(terms), -1)


def explain(scoring: Scoring, count: int | None, users: Users, requests: Requests) -> pa.Table:
    side = scoring.side
    pairs = requests["pairs"].drop_null().group_by(["user", "item"]).aggregate([])
    pairs = pairs.sort_by([("user", "ascending"), ("item", "ascending")])
    user, item = arrays.joined(pairs["user"]), arrays.joined(pairs["item"])
    rows, columns = arrays.positions(user, users.ids), arrays.positions(item, side.ids)
    known = np.flatnonzero((rows >= 0) & (columns >= 0))
    by_user = np.split(known, np.flatnonzero(np.diff(rows[known])) + 1) if len(known) else []

    def of_user(places: np.ndarray) -> np.ndarray:
        history = users.history.between(rows[places[0]], rows[places[0]] + 1)
        terms = _terms(scoring, history.where(~np.isnan(history.values)), columns[places], count)
        terms[0] = places[terms[0].astype(np.int64)]
        return terms

    groups = parallel(lambda part: [of_user(p) for p in by_user[part]], slices(len(by_user), 256))
    width = 3 + len(side.explanation)
    terms = np.hstack([np.zeros((width, 0)), *(terms for group in groups for terms in group)])

    # The baseline is what the history does not account for, clipping included.
    pair = terms[0].astype(np.int64)
    needs = np.flatnonzero(side.biased | (np.bincount(pair, minlength=len(pairs)) == 0))
    rest = scoring.pairs(users, user, item) - np.bincount(pair, terms[3], len(pairs))
    baselines = np.full((width, len(needs)), np.nan)
    baselines[0], baselines[1], baselines[2], baselines[3] = needs, BASELINE, -1, rest[needs]
    terms = np.hstack([baselines, terms])
    terms = terms[:, np.argsort(terms[0], kind="stable")]

    pair, kind, source = terms[:3].astype(np.int64)
    values = zip(side.explanation, terms[3:], strict=True)
    return pa.table(
        {
            "user": user.take(pair),
            "item": item.take(pair),
            "source_item": side.ids.take(pa.array(source, mask=source < 0)),
            **{name: pa.array(column, from_pandas=True) for name, column in values},
            "kind": pa.array(KINDS).take(kind),
        }
    )
