"""Stochastic gradient descent for matrix factorisation and SVD++, on standardised ratings.

Each block runs an epoch on its own copy of the items that it holds; `sgd_merge` joins the changes.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.jit import inlined, kernel
from r4tings_recommender.kernels.packing import Block, Fault, Totals
from r4tings_recommender.kernels.simd import LANES, aligned, load, prefetch, splat, store, total


class Weights(NamedTuple):
    """The item side in float32. `y` has no rows in plain matrix factorisation."""

    q: np.ndarray
    y: np.ndarray
    b: np.ndarray


class Rule(NamedTuple):
    mean: float
    deviation: float
    reg: float
    biased: bool


@inlined
def _add(out: np.ndarray, row: int, keep: float, add: float, other: np.ndarray, at: int) -> None:
    """out[row] = keep out[row] + add other[at]."""
    width = out.shape[1]
    for f in range(0, width, LANES):
        part = splat(np.float32(keep)) * load(out, row * width + f)
        store(out, row * width + f, part + splat(np.float32(add)) * load(other, at * width + f))


@kernel
def descend(
    order: np.ndarray,
    rated: Csr,
    touched: Csr,
    p: np.ndarray,
    user_bias: np.ndarray,
    items: Weights,
    step: float,
    reg: float,
    biased: bool,
    w: np.ndarray,
) -> float:
    """One update a rating, a user at a time. Returns the summed squared error that it met.

    In SVD++, z = sum(y) / sqrt(n) takes the same updates as p. So the loop follows w = p + z
    alone, at twice the gain, and the y are written once a user, exactly as if at every rating.
    `w` takes each user's last w, times the root of their number of ratings.
    """
    q, y, b = items
    width, plus, errors = q.shape[1], len(y) > 0, 0.0
    rate, shrink = np.float32(step), np.float32(1 - step * reg)
    gain, keep = np.float32(2 * step if plus else step), splat(shrink)
    last, zero, one = np.uint64(len(rated.indices) - 1), np.float32(0), np.float32(1)
    spare = np.zeros(2 * width + LANES, np.float32)
    # w, and w as it was at the start. A vector across two cache lines is slow to read back.
    work = spare[-np.int64(spare.ctypes.data) % 64 // 4 :][: 2 * width].reshape(2, width)
    for user in order:
        start, stop = rated.indptr[user], rated.indptr[user + 1]
        mine = touched.indices[touched.indptr[user] : touched.indptr[user + 1]]
        share = 1 / np.sqrt(max(len(mine), 1))
        _add(work, 0, 0, 1, p, user)
        if plus:
            for item in mine:
                _add(work, 0, 1, share, y, item)
        _add(work, 1, 0, 1, work, 0)
        bias, squares = user_bias[user], np.float32(0)
        # Each update waits for the one before. So take two at a time: the second's product
        # follows from the old w and from the product of the two items, which wait for nothing.
        for first in range(start, stop, 2):
            i, j = np.uint64(first), np.uint64(min(first + 1, stop - 1))
            item_i, item_j = np.uint32(rated.indices[i]), np.uint32(rated.indices[j])
            at_i, at_j = item_i * width, item_j * width
            soon_i = rated.indices[min(i + np.uint64(4), last)] * width
            soon_j = rated.indices[min(i + np.uint64(5), last)] * width
            w_i = w_j = i_j = splat(zero)
            for f in range(0, width, LANES):
                prefetch(q, soon_i + f)
                prefetch(q, soon_j + f)
                w_part, q_i, q_j = load(work, f), load(q, at_i + f), load(q, at_j + f)
                w_i, w_j, i_j = w_i + w_part * q_i, w_j + w_part * q_j, i_j + q_i * q_j
            e_i, e_j, shrink_j = rated.values[i] - bias - b[item_i] - total(w_i), zero, one
            if biased:
                bias = shrink * bias + rate * e_i
                b[item_i] = shrink * b[item_i] + rate * e_i
            if i != j:
                product = shrink * total(w_j) + gain * e_i * total(i_j)
                e_j, shrink_j = rated.values[j] - bias - b[item_j] - product, shrink
                if biased:
                    bias = shrink * bias + rate * e_j
                    b[item_j] = shrink * b[item_j] + rate * e_j
            squares += e_i * e_i + e_j * e_j
            for f in range(0, width, LANES):
                w_part, q_i, q_j = load(work, f), load(q, at_i + f), load(q, at_j + f)
                between = keep * w_part + splat(gain * e_i) * q_i
                store(work, f, splat(shrink_j) * between + splat(gain * e_j) * q_j)
                store(q, at_j + f, splat(shrink_j) * q_j + splat(rate * e_j) * between)
                store(q, at_i + f, keep * q_i + splat(rate * e_i) * w_part)
        user_bias[user] = bias
        _add(w, user, 0, np.sqrt(stop - start), work, 0)
        errors += float(squares)
        decay = np.float64(shrink) ** (stop - start)
        _add(work, 0, 1, -decay, work, 1)  # What the errors added to w.
        _add(p, user, decay, 0.5 if plus else 1.0, work, 0)
        if plus:
            for item in mine:
                _add(y, item, decay, share / 2, work, 0)
    return errors


@kernel
def _add_changes(now: np.ndarray, before: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    width = now.shape[1]
    for row in range(len(now)):
        for f in range(0, width, LANES):
            at = rows[row] * width + f
            store(out, at, load(out, at) + (load(now, row * width + f) - load(before, at)))


@kernel
def _shuffle_rows(rated: Csr, draws: np.ndarray) -> None:
    indptr, indices, values = rated
    for row in range(len(indptr) - 1):
        for j in range(indptr[row], indptr[row + 1]):
            other = indptr[row] + int(draws[j] * (j + 1 - indptr[row]))
            indices[j], indices[other] = indices[other], indices[j]
            values[j], values[other] = values[other], values[j]


def _copied(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if not len(table):
        return table
    copy = aligned((len(rows), table.shape[1]), np.float32)
    return table.take(rows, axis=0, out=copy, mode="clip")  # Any other mode copies twice.


def add_squares(mean: float, block: Block, out: Totals) -> None:
    out["squares"] += np.square(block.rated.values - mean).sum()


def sample(share: float, block: Block) -> Block:
    """That share of the block's users, without their ids, and with a tenth of the ratings held."""
    rng = np.random.default_rng(block.number)
    rows = np.flatnonzero(rng.random(len(block.ids)) < share)
    rated = block.rated.take(rows)
    held = rng.random(len(rated.indices)) < 0.1
    parts = rated.where(~held), rated.where(held), block.unrated.take(rows)
    return Block(block.number, pa.array(rows), *parts, Fault())


def prepare(rule: Rule, seed: int, count: int, block: Block, out: Totals) -> None:
    """Standardise and shuffle the block's ratings, and number its items from 0."""
    rated, touched = block.rated, block.rated.merged(block.unrated)
    held = np.bincount(touched.indices, minlength=count) > 0
    local = (np.cumsum(held) - 1).astype(np.int32)
    values = ((rated.values - rule.mean) / rule.deviation).astype(np.float32)
    shuffled = Csr(rated.indptr, local.take(rated.indices), values)
    _shuffle_rows(shuffled, np.random.default_rng([seed, block.number]).random(len(values)))
    block.state = {
        "items": np.flatnonzero(held),
        "rated": shuffled,
        "touched": Csr(touched.indptr, local.take(touched.indices), values[:0]),
    }
    out["blocks"] += held
    out["updates"] += np.bincount(touched.indices, np.repeat(rated.lengths, touched.lengths), count)


@np.errstate(all="ignore")  # A descent that diverges is reported by its loss.
def run_epoch(
    rule: Rule,
    items: Weights,
    step: float,
    seed: tuple[int, int],
    afresh: bool,
    block: Block,
    out: Totals,
) -> None:
    state, count = block.state, len(block.ids)
    if afresh:
        state["p"] = np.zeros((count, items.q.shape[1]), np.float32)
        state["bias"] = np.zeros(count, np.float32)
    rows, p, bias = state["items"], state["p"], state["bias"]
    own = Weights(_copied(items.q, rows), _copied(items.y, rows), items.b[rows])
    order = np.random.default_rng([*seed, block.number]).permutation(count)
    rows_of, w = (state["rated"], state["touched"]), np.zeros_like(p)
    out["loss"] += descend(order, *rows_of, p, bias, own, step, rule.reg, rule.biased, w)
    _add_changes(own.q, items.q, rows, out["q"])
    _add_changes(own.y, items.y, rows, out["y"])
    out["b"][rows] += own.b - items.b[rows]
    out["gram"] += w.T @ w
    out["loss"] += rule.reg * (block.rated.lengths @ (np.einsum("ij,ij->i", p, p) + bias * bias))
