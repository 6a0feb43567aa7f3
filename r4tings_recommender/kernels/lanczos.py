"""The leading eigenpairs of A'A, by block Lanczos with full re-orthogonalisation and restarts.

Vectors are rows here, so that a block of them is contiguous.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from r4tings_recommender.kernels.threads import parallel, slices

Operator = Callable[[np.ndarray], np.ndarray]
TOLERANCE = 1e-9
# A singular value under a millionth of the largest is rounding noise in A'A.
RANK_CUT = 1e-12
MOST_PASSES = 2000
_PIECE = 4096


def basis_size(k: int, width: int) -> int:
    """How many vectors are held at most."""
    return 2 * k + 6 * width


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    parts = parallel(lambda s: left[:, s] @ right[:, s].T, slices(left.shape[1], _PIECE))
    return np.sum(parts, axis=0)


def _combine(weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    out = np.empty((len(weights), vectors.shape[1]))
    parallel(
        lambda s: np.matmul(weights, vectors[:, s], out=out[:, s]), slices(out.shape[1], _PIECE)
    )
    return out


def _extend(basis: np.ndarray, block: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal rows that span `block` and are orthogonal to `basis`."""
    sizes, turn = np.linalg.eigh(_inner(block, block))
    if sizes[0] > 1e-8 * sizes[-1]:
        block = _combine((turn / np.sqrt(sizes)).T, block)
    else:
        # The space is used up. Faint noise supplies new directions, and QR keeps the old exactly.
        noise = (np.abs(block).max() or 1) * 1e-15 * rng.standard_normal(block.shape)
        block = scipy.linalg.qr((block + noise).T, mode="economic", check_finite=False)[0].T
    while True:
        block = block - _combine(_inner(block, basis), basis)
        sizes, turn = np.linalg.eigh(_inner(block, block))
        lost = sizes < 1e-12
        block = _combine((turn / np.sqrt(np.where(lost, 1, sizes))).T, block)
        block[lost] = rng.standard_normal((lost.sum(), block.shape[1])) / np.sqrt(block.shape[1])
        if sizes[0] > 0.25:
            return block


def _iterate(
    apply: Operator, n: int, k: int, width: int, seed: int, tolerance: float, noise: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    most, rng = basis_size(k, width), np.random.default_rng(seed)
    if n <= most + width:
        values, vectors = np.linalg.eigh(apply(np.eye(n)))
        return values[::-1][:k], vectors.T[::-1][:k]
    basis, projected, size = np.empty((most, n)), np.zeros((most, most)), 0
    block = _extend(basis[:0], rng.standard_normal((width, n)), rng)
    for _ in range(MOST_PASSES):
        new = slice(size, size := size + width)
        basis[new] = block
        block = apply(block)
        projected[new, :size] = _inner(block, basis[:size])
        block = block - _combine(projected[new, :size], basis[:size])
        values, ritz = np.linalg.eigh(projected[:size, :size])
        values, ritz = values[::-1], ritz.T[::-1]
        tail = ritz[:k, new]
        residuals = np.sqrt(np.abs(np.sum(tail @ _inner(block, block) * tail, axis=1)))
        allowed = tolerance * values[:k] + max(1e-14 * values[0], noise)
        if size > max(k, width) and np.all(residuals <= allowed):
            return values[:k], _combine(ritz[:k], basis[:size])
        block = _extend(basis[:size], block, rng)
        if size + width > most:
            kept = k + (most - k) // 3
            basis[:kept] = _combine(ritz[:kept], basis[:size])
            projected[:kept, :kept], size = np.diag(values[:kept]), kept
    raise ArithmeticError(f"The SVD did not converge in {MOST_PASSES} passes. Try another k.")


def leading(
    apply: Operator, n: int, k: int, width: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to k singular values, largest first and none of them zero, and V."""
    values, vectors = _iterate(apply, n, k, width, seed, TOLERANCE)
    # A block finds only as many copies of a repeated value as it is wide.
    spans = values[: 1 - width] - values[width - 1 :] if len(values) > width else np.ones(0)
    above_last = values[: len(spans)] > values[-1] * (1 + 1e-6) + RANK_CUT * values[0]
    if np.any((spans <= 1e-6 * values[: len(spans)]) & above_last):
        values, vectors = _iterate(apply, n, k, k, seed, TOLERANCE)
    real = values > RANK_CUT * max(values[0], 0)
    return np.sqrt(values[real]), vectors[real].T


def misses_a_value(
    apply: Operator, values: np.ndarray, vectors: np.ndarray, k: int, width: int
) -> bool:
    """Whether what is left of A, once these components are taken out, holds a larger one."""

    def remainder(block: np.ndarray) -> np.ndarray:
        product = apply(block - block @ vectors @ vectors.T)
        return product - product @ vectors @ vectors.T

    noise = 10 * RANK_CUT * values[0] ** 2
    largest = _iterate(remainder, len(vectors), 1, width, 0, 1e-3, noise / 10)[0][0]
    return bool(largest > noise + (values[-1] ** 2 * (1 + 1e-6) if len(values) == k else 0))


def with_fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Make each column's largest entry positive; of entries equal to rounding, the first."""
    sizes = np.abs(vectors)
    first = (sizes >= sizes.max(axis=0) * (1 - 1e-6)).argmax(axis=0)
    return np.ascontiguousarray(vectors * np.sign(vectors[first, np.arange(len(first))]))
