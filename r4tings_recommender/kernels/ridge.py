"""One small ridge regression a row, by conjugate gradients.

Row r's vector x minimises  sum_j (w_j s_j^2 - 2 t_j s_j) + ridge |x|^2,  where s_j = table[j] . x
and j runs over the row's entries, with weights w and targets t.
"""

from typing import NamedTuple

import numpy as np

from r4tings_recommender.kernels.jit import inlined, kernel
from r4tings_recommender.kernels.simd import LANES, load, prefetch, splat, store, total
from r4tings_recommender.kernels.threads import parallel, slices

# How far a score may be from that of the exact solution, as a share of the row's largest.
ACCURACY = 1e-5


class Problem(NamedTuple):
    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray  # float32
    targets: np.ndarray  # float32


@inlined
def _pull(
    problem: Problem,
    row: int,
    aim: bool,
    table: np.ndarray,
    x: np.ndarray,
    x_at: int,
    out: np.ndarray,
    out_at: int,
) -> float:
    """out += sum_j (t_j - w_j s_j) table[j], with t = 0 unless `aim`. Returns the row's loss."""
    _, indices, weights, targets = problem
    width, zero, loss = table.shape[1], np.float32(0), 0.0
    start, stop = problem.indptr[row], problem.indptr[row + 1]
    # Four entries share each load of x and each store of out. A short last four repeats an entry.
    for j in range(start, stop, 4):
        a, b = np.uint64(j), np.uint64(min(j + 1, stop - 1))
        c, d = np.uint64(min(j + 2, stop - 1)), np.uint64(min(j + 3, stop - 1))
        at_a, at_b = indices[a] * width, indices[b] * width
        at_c, at_d = indices[c] * width, indices[d] * width
        dot_a = dot_b = dot_c = dot_d = splat(zero)
        soon = np.uint64(min(j + 8, len(indices) - 4))
        for f in range(0, width if len(indices) >= 4 else 0, LANES):
            for ahead in range(4):
                prefetch(table, indices[soon + np.uint64(ahead)] * width + f)
        for f in range(0, width, LANES):
            part = load(x, x_at + f)
            dot_a = dot_a + load(table, at_a + f) * part
            dot_b = dot_b + load(table, at_b + f) * part
            dot_c = dot_c + load(table, at_c + f) * part
            dot_d = dot_d + load(table, at_d + f) * part
        s_a, s_b, s_c, s_d = total(dot_a), total(dot_b), total(dot_c), total(dot_d)
        t_a = t_b = t_c = t_d = zero
        if aim:
            t_a, t_b, t_c, t_d = targets[a], targets[b], targets[c], targets[d]
        e_a, e_b = t_a - weights[a] * s_a, t_b - weights[b] * s_b
        e_c, e_d = t_c - weights[c] * s_c, t_d - weights[d] * s_d
        if j + 3 >= stop:
            e_d = s_d = zero
            if j + 2 >= stop:
                e_c = s_c = zero
                if j + 1 >= stop:
                    e_b = s_b = zero
        if aim:
            loss -= s_a * (e_a + t_a) + s_b * (e_b + t_b) + s_c * (e_c + t_c) + s_d * (e_d + t_d)
        for f in range(0, width, LANES):
            part = load(out, out_at + f) + splat(e_a) * load(table, at_a + f)
            part = part + splat(e_b) * load(table, at_b + f) + splat(e_c) * load(table, at_c + f)
            store(out, out_at + f, part + splat(e_d) * load(table, at_d + f))
    return loss


@kernel
def add_pulls(
    problem: Problem,
    owners: np.ndarray,
    aim: bool,
    table: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
) -> float:
    """One pass for rows that are solved elsewhere: row r belongs to x[owners[r]]."""
    loss = 0.0
    for row in range(len(owners)):
        at = owners[row] * table.shape[1]
        if aim:
            loss += _pull(problem, row, True, table, x, at, out, at)
        else:
            _pull(problem, row, False, table, x, at, out, at)
    return loss


@inlined
def _dot(work: np.ndarray, a: int, b: int, width: int) -> float:
    value = splat(np.float32(0))
    for f in range(0, width, LANES):
        value = value + load(work, a + f) * load(work, b + f)
    return total(value)


@inlined
def _mix(
    out: np.ndarray, at: int, keep: float, add: float, other: np.ndarray, other_at: int, width: int
) -> None:
    """out = keep out + add other."""
    for f in range(0, width, LANES):
        part = splat(np.float32(keep)) * load(out, at + f)
        store(out, at + f, part + splat(np.float32(add)) * load(other, other_at + f))


@kernel
def improve(
    problem: Problem,
    table: np.ndarray,
    spectrum: np.ndarray,
    ridges: np.ndarray,
    steps: int,
    enough: np.ndarray,
    x: np.ndarray,
    residuals: np.ndarray,
) -> float:
    """Take up to `steps` steps a row, or until its squared residual is `enough`.

    `spectrum` preconditions: it is what a typical entry adds to the normal matrix's diagonal.
    Fills in the squared residuals that the rows had at the start, and returns the loss at the end.
    """
    width, loss = table.shape[1], 0.0
    residual, direction, pull, eased = 0, width, 2 * width, 3 * width
    for row in range(len(x)):
        work = np.zeros(4 * width, np.float32)
        at, ridge = row * width, ridges[row]
        _mix(work, residual, 0, -ridge, x, at, width)
        loss += _pull(problem, row, True, table, x, at, work, residual)
        loss += ridge * _dot(x, at, at, width)
        residuals[row], size = _dot(work, residual, residual, width), np.inf
        entries = np.float32(problem.indptr[row + 1] - problem.indptr[row])
        for _ in range(steps):
            if _dot(work, residual, residual, width) <= enough[row]:
                break
            for f in range(0, width, LANES):
                diagonal = splat(entries) * load(spectrum, f) + splat(np.float32(ridge))
                store(work, eased + f, load(work, residual + f) / diagonal)
            size, before = _dot(work, residual, eased, width), size
            _mix(work, direction, size / before, 1, work, eased, width)
            _mix(work, pull, 0, -ridge, work, direction, width)
            _pull(problem, row, False, table, work, direction, work, pull)
            curvature = -_dot(work, direction, pull, width)
            if not curvature > 0:
                break
            _mix(x, at, 1, size / curvature, work, direction, width)
            _mix(work, residual, 1, size / curvature, work, pull, width)
            loss -= size * (size / curvature)
    return loss


def solve(
    problem: Problem, table: np.ndarray, spectrum: np.ndarray, ridges: np.ndarray, x: np.ndarray
) -> float:
    """Solve every row to `ACCURACY`, starting from `x`. Returns the loss."""
    # x is within |residual| / ridge of the solution.
    enough = (ACCURACY * ridges) ** 2 / max(float(np.einsum("ij,ij->i", table, table).max()), 1e-60)
    residuals = np.empty(len(x))
    improve(problem, table, spectrum, ridges, 50, enough / 2, x, residuals)
    loss = improve(problem, table, spectrum, ridges, 0, enough, x, residuals)
    # Single precision cannot finish a row whose weights span many powers of ten.
    hard = np.flatnonzero(~(residuals <= 4 * enough))
    for row in hard:
        entries = slice(problem.indptr[row], problem.indptr[row + 1])
        vectors = table[problem.indices[entries]].astype(np.float64)
        matrix = normal_matrix(vectors, problem.weights[entries], ridges[row])
        x[row] = np.linalg.solve(matrix, problem.targets[entries] @ vectors)
    return improve(problem, table, spectrum, ridges, 0, enough, x, residuals) if len(hard) else loss


def normal_matrix(vectors: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    weighted = vectors * np.sqrt(weights, dtype=np.float64)[:, None]
    return weighted.T @ weighted + ridge * np.eye(vectors.shape[1])


def gram(vectors: np.ndarray) -> np.ndarray:
    def part(rows: slice) -> np.ndarray:
        exact = vectors[rows].astype(np.float64)
        return exact.T @ exact

    return sum(parallel(part, slices(len(vectors), 8192)), np.zeros((vectors.shape[1],) * 2))
