"""Top-N and ranks against a plain sort of the whole score matrix."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.scores import FactorScores
from r4tings_recommender.kernels.sparse_scores import SparseScores


def sparse(dense):
    matrix = sp.csr_matrix(dense.astype(float))
    return Csr(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)


@st.composite
def cases(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    users, items = draw(st.integers(1, 20)), draw(st.sampled_from([1, 7, 16, 300, 1500]))
    k, kind = draw(st.integers(0, 20)), draw(st.sampled_from(["tied", "close", "skewed", "sparse"]))
    left, right = rng.integers(-2, 3, (users, k)) / 1.0, rng.integers(-2, 3, (items, k)) / 1.0
    bias, offset = rng.integers(0, 2, items) / 1.0, rng.integers(0, 5, users) / 1.0
    if kind == "close":  # Closer than single precision can tell.
        bias += rng.permutation(items) * 1e-10
    if kind == "skewed":
        right = rng.normal(size=(items, k)) * rng.lognormal(0, 2, (items, 1))
    scores, whole = FactorScores(left, right, offset, bias), left @ right.T + bias + offset[:, None]
    if kind == "sparse":
        scores, whole = SparseScores(sparse(left), sparse(right.T), items), left @ right.T
    return scores, whole, rng.random((users, items)) < draw(st.sampled_from([0, 0.3, 1])), rng


@given(cases(), st.integers(1, 40))
def test_top_is_the_head_of_a_stable_sort(case, count):
    scores, whole, seen, rng = case
    allowed = rng.random(whole.shape[1]) < 0.9
    best = scores.top(count, sparse(seen), allowed)
    for row, line in enumerate(whole):
        expected = [i for i in np.argsort(-line, kind="stable") if allowed[i] and not seen[row, i]]
        found = best.between(row, row + 1)
        assert found.indices.tolist() == expected[:count]
        np.testing.assert_allclose(found.values, line[found.indices], atol=1e-9)


@given(cases())
def test_ranks_are_places_in_that_sort(case):
    scores, whole, seen, rng = case
    targets = sparse(rng.random(whole.shape) < rng.choice([0.002, 0.3, 1]))
    places, percentiles = scores.ranks(targets, sparse(seen))
    expected, shared = np.zeros(whole.shape), np.zeros(whole.shape)
    for row, (line, unseen) in enumerate(zip(whole, ~seen, strict=True)):
        expected[row, unseen] = rankdata(-line[unseen], "ordinal")
        shared[row, unseen] = (rankdata(-line[unseen]) - 1) / max(unseen.sum() - 1, 1)
    cells = targets.rows, targets.indices
    np.testing.assert_array_equal(places, expected[cells])
    np.testing.assert_allclose(percentiles[places > 0], shared[cells][places > 0])
