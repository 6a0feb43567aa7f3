"""Block Lanczos against LAPACK."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r4tings_recommender.kernels import lanczos

SPECTRA = {
    "decaying": 0.9 ** np.arange(300),
    "nearly flat": 1 - 1e-4 * np.arange(300),
    "identity": np.ones(300),
    "rank three": np.r_[5.0, 2, 1, np.zeros(297)],
    "zero": np.zeros(300),
    "repeated beyond the block": np.r_[np.full(25, 9.0), np.linspace(5, 1, 275)],
    "widely spread": np.r_[1e4, np.linspace(2, 1, 299)],
}


def operator(values, seed=0):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(values),) * 2))[0]
    gram = turn * values**2 @ turn.T
    return (lambda block: block @ gram), turn


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("k", [1, 10, 30])
def test_awkward_spectra(name, k):
    apply, _ = operator(SPECTRA[name])
    values, vectors = lanczos.leading(apply, 300, k, 16, 0)
    expected = SPECTRA[name][:k]
    np.testing.assert_allclose(values, expected[expected > 0], rtol=1e-7)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-9)
    np.testing.assert_allclose(apply(vectors.T).T, vectors * values**2, atol=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 250), st.integers(1, 250), st.integers(1, 20))
def test_any_sparse_matrix(seed, rows, columns, k):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.05)
    values, _ = lanczos.leading(lambda block: block @ matrix.T @ matrix, columns, k, 16, seed)
    expected = np.linalg.svd(matrix, compute_uv=False)[:k]
    np.testing.assert_allclose(values, expected[expected > 1e-6 * expected[0]], rtol=1e-6)


@pytest.mark.parametrize(("kept", "missed"), [([0, 1, 2, 3, 4], False), ([0, 1, 2, 4, 5], True)])
def test_a_missed_copy_is_noticed(kept, missed):
    values = np.r_[np.full(4, 9.0), np.linspace(8, 1, 296)]
    apply, vectors = operator(values)
    assert lanczos.misses_a_value(apply, values[kept], vectors[:, kept], 5, 16) == missed
