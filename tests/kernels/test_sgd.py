"""The descent against its formulas, one rating at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from r4tings_recommender.kernels import sgd
from r4tings_recommender.kernels.csr import Csr, offsets
from r4tings_recommender.kernels.scores import FactorScores
from r4tings_recommender.kernels.simd import lanes


def rows(lists, values=()):
    indices = np.concatenate(lists).astype(np.int32)
    return Csr(offsets([len(x) for x in lists]), indices, np.array(values, np.float32))


def test_one_update_by_hand():
    p, q = lanes(np.array([[0.1, 0.2]])), lanes(np.array([[0.3, -0.4]]))
    user_bias, item_bias = np.float32([0.5]), np.float32([-0.25])
    rated, items = rows([[0]], [1.2]), sgd.Weights(q, q[:0], item_bias)
    # e = 1.2 - (0.5 - 0.25 + 0.03 - 0.08) = 1, at step 0.1 and reg 0.5.
    error = sgd.descend(np.arange(1), rated, rated, p, user_bias, items, 0.1, 0.5, True, p * 0)
    assert error == pytest.approx(1)
    assert p[0, :2] == pytest.approx([0.125, 0.15])
    assert q[0, :2] == pytest.approx([0.295, -0.36])
    assert [user_bias[0], item_bias[0]] == pytest.approx([0.575, -0.1375])


def test_the_worked_biased_score():
    scores = FactorScores(np.array([[0.8]]), np.array([[0.5]]), np.r_[3.5 + 0.5], np.r_[-0.3])
    assert scores.pairs(np.int32([0]), np.int32([0])) == pytest.approx([4.1])


@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.integers(1, 20))
def test_epochs_equal_the_plain_loop_and_so_does_their_rmse(seed, plus, biased, k):
    rng, step, reg = np.random.default_rng(seed), 0.03, 0.05
    touched = [rng.permutation(15)[: rng.integers(1, 12)] for _ in range(10)]
    rated = [items[: rng.integers(1, len(items) + 1)] for items in touched]
    truth = rng.normal(size=(10, 15))
    p, q, y = (rng.normal(0, 0.1, (n, k)) for n in (10, 15, 15))
    y, bu, bi = y * plus, np.zeros(10), np.zeros(15)
    fast_p, fast_bu = lanes(p), np.zeros(10, np.float32)
    fast = sgd.Weights(lanes(q), lanes(y[: 15 * plus]), np.zeros(15, np.float32))
    ratings = rows(rated, [truth[u, i] for u in range(10) for i in rated[u]])
    for _ in range(5):
        sgd.descend(
            np.arange(10),
            ratings,
            rows(touched),
            fast_p,
            fast_bu,
            fast,
            step,
            reg,
            biased,
            fast_p * 0,
        )
        for u, mine in enumerate(touched):
            for i in rated[u]:
                user, item = p[u] + y[mine].sum(axis=0) / np.sqrt(len(mine)), q[i].copy()
                e = truth[u, i] - bu[u] - bi[i] - user @ item
                q[i] += step * (e * user - reg * item)
                p[u] += step * (e * item - reg * p[u])
                y[mine] += plus * step * (e * item / np.sqrt(len(mine)) - reg * y[mine])
                bu[u] += biased * step * (e - reg * bu[u])
                bi[i] += biased * step * (e - reg * bi[i])

    def held_out_rmse(p, q, y, bu, bi):
        users = p + [
            y[mine].sum(axis=0) / np.sqrt(len(mine)) if plus else 0 * p[0] for mine in touched
        ]
        errors = truth - users @ q.T - bu[:, None] - bi
        return np.sqrt(
            np.mean(np.concatenate([np.delete(errors[u], rated[u]) for u in range(10)]) ** 2)
        )

    np.testing.assert_allclose(fast_p[:, :k], p, atol=1e-5)
    np.testing.assert_allclose(fast.q[:, :k], q, atol=1e-5)
    np.testing.assert_allclose(fast.y[:, :k], y[: 15 * plus], atol=1e-5)
    ours = held_out_rmse(fast_p, fast.q, fast.y, fast_bu, fast.b)
    assert ours == pytest.approx(held_out_rmse(p, q, y, bu, bi), abs=1e-5)
