"""Join the changes that the blocks made to their own copies of the items.

With n updates of curvature h, a weight goes 1 - exp(-step h n) of the way to its optimum. The
summed changes are scaled to that: a rare item takes their sum, and a popular one their mean.
"""

import numpy as np

from r4tings_recommender.kernels.packing import Totals
from r4tings_recommender.kernels.sgd import Weights
from r4tings_recommender.kernels.threads import parallel, slices


def _scale(exposure: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    exposure = np.maximum(exposure, 1e-6)
    return (np.expm1(-exposure) / (blocks * np.expm1(-exposure / blocks))).astype(np.float32)


class Merger:
    def __init__(self, ratings: np.ndarray, counts: Totals) -> None:
        self.count, self.updates = ratings.sum(), counts["updates"][:, None]
        self.blocks = np.maximum(counts["blocks"], 1)[:, None]
        # In a large catalogue, most items have the same few counts.
        kinds, self.kind = np.unique(ratings + 1j * self.blocks[:, 0], return_inverse=True)
        self.kinds = kinds[:, None]

    def merge(self, items: Weights, sums: Totals, step: float, reg: float) -> None:
        # The curvature of q differs by direction: it is that of the users' second moment.
        sizes, turn = np.linalg.eigh(sums["gram"] / self.count)
        turn, curvatures = turn.astype(np.float32), np.append(sizes, 1) + reg
        scales = _scale(step * self.kinds.real * curvatures, self.kinds.imag)

        def join(rows: slice) -> None:
            scale = scales[self.kind[rows]]
            items.q[rows] += (sums["q"][rows] @ turn * scale[:, :-1]) @ turn.T
            items.b[rows] += sums["b"][rows] * scale[:, -1]
            if len(items.y):
                # The y of a user's items all move together, so each feels all that user's updates.
                exposure = step * (sizes[-1] + reg) * self.updates[rows]
                items.y[rows] += sums["y"][rows] * _scale(exposure, self.blocks[rows])

        parallel(join, slices(len(items.q), 2048))
