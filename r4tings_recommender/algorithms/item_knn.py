"""The item-oriented neighbourhood model."""

from functools import partial

import numpy as np

from r4tings_recommender.algorithms.base import Recommender, Trained, side_fields
from r4tings_recommender.core import resources
from r4tings_recommender.core.blocks import NUMBER
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.params import Setting, accessors, optional, setting, whole
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.core.shared_params import ReadsCounts
from r4tings_recommender.kernels import csr, neighbours
from r4tings_recommender.kernels.executors import free_memory
from r4tings_recommender.kernels.threads import thread_count
from r4tings_recommender.models.params import ServingParams
from r4tings_recommender.models.recommender import RecommenderModel

_MOST_PAIRS_A_WORKER = 5e12  # An hour or two.
_BYTES_A_RATING = 30


class _KnnParams(ServingParams, ReadsCounts):
    neighbors: Setting[int | None] = setting(
        "most similar items kept for each item; None keeps all", optional(whole(1)), default=100
    )
    getNeighbors, setNeighbors = accessors(neighbors)


class ItemKNNModel(_KnnParams, RecommenderModel):
    """score = sum_j cos(i, j) r_uj. Users are compared by the cosine of their histories."""

    _side_type = neighbours.NeighbourSide


def _check_size(data: Ratings, pairs: float) -> None:
    """Every task holds all the ratings, and the work is the pairs within each user's history."""
    spark, local = data.spark, data.blocks.local
    workers = thread_count() if local else resources.parallelism(spark)
    if pairs > _MOST_PAIRS_A_WORKER * workers:
        raise InputError(
            f"ItemKNN would compare {pairs:.2g} pairs of ratings, and the limit is "
            f"{_MOST_PAIRS_A_WORKER:g} for each of the {workers} cores. Leave out the users "
            "with the most rows, or use ImplicitALS, whose time is linear in the ratings."
        )
    if local:
        return
    needed = _BYTES_A_RATING * data.count * resources.tasks_an_executor(spark)
    if needed > (free := min(data.blocks.collect(free_memory))):
        raise InputError(
            f"Each task of ItemKNN holds all {data.count:,} ratings, so an executor needs "
            f"{needed / 2**30:.1f} GiB beside its heap, and one has {free / 2**30:.1f}. Raise "
            "spark.executor.memoryOverhead or spark.task.cpus, or use ImplicitALS."
        )


class ItemKNN(_KnnParams, Recommender[ItemKNNModel]):
    """score = sum_j cos(i, j) r_uj, over the user's items j that have i among their neighbours.

    An unknown user or item scores 0, and an unknown user's list is by popularity. With
    neighbors=None it is the rival of Hu, Koren and Volinsky 2008.
    """

    _model_type = ItemKNNModel

    def _train(self, data: Ratings) -> Trained:
        count = len(data.items)
        sums = data.blocks.sum(
            neighbours.add_squares, {"squares": ((count,), np.float64), "pairs": NUMBER}
        )
        keep = min((self.getNeighbors() or count) + 1, count)
        resources.check_item_side(
            data.spark, count, min(keep - 1, int(sums["pairs"] / count)), "neighbors", 8
        )
        _check_size(data, float(sums["pairs"]))
        send = partial(neighbours.unit_columns, np.sqrt(sums["squares"]))
        shares = data.blocks.share_out(send, partial(neighbours.nearest, count, keep))
        rows = np.concatenate(
            [np.arange(share, count, len(shares)) for share in range(len(shares))]
        )
        nearest = csr.stacked(shares).take(np.argsort(rows))
        return Trained(neighbours.NeighbourSide(**side_fields(data), neighbors=nearest))
