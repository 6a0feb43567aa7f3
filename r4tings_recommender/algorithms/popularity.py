"""The rival that every recommender has to beat."""

import numpy as np

from r4tings_recommender.algorithms.base import Recommender, Trained, side_fields
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.core.shared_params import ReadsCounts
from r4tings_recommender.kernels.sides import ItemSide
from r4tings_recommender.models.recommender import RecommenderModel


class PopularityModel(RecommenderModel, ReadsCounts):
    """score = the number of users of the item."""

    _explains = _relates = False


class Popularity(Recommender[PopularityModel], ReadsCounts):
    """score = the number of users of the item, for known and unknown users alike."""

    _model_type = PopularityModel

    def _train(self, data: Ratings) -> Trained:
        return Trained(
            ItemSide(**side_fields(data, bias=data.popularity.astype(np.float64), biased=True))
        )
