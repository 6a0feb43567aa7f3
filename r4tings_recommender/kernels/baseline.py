"""Mean-rating baselines."""

from dataclasses import dataclass, replace

import numpy as np

from r4tings_recommender.kernels.packing import Block
from r4tings_recommender.kernels.sides import ItemSide, Users


def shrunk_mean(sums: np.ndarray, counts: np.ndarray, shrinkage: float) -> np.ndarray:
    return np.divide(sums, counts + shrinkage, out=np.zeros(len(sums)), where=counts > 0)


@dataclass(kw_only=True)
class BaselineSide(ItemSide):
    user_shrinkage: float = 0.0
    after_item_bias: bool = True  # Whether a user's bias is of what the item biases leave.

    def solve(self, block: Block) -> Users:
        rated = block.rated
        left = rated.values - self.mean
        if self.after_item_bias:
            left -= self.bias[rated.indices]
        bias = shrunk_mean(rated.row_sums(left), rated.lengths, self.user_shrinkage)
        return replace(super().solve(block), bias=bias)
