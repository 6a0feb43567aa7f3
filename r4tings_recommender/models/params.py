"""The Params that say how a fitted model answers."""

from r4tings_recommender.core.params import (
    Setting,
    accessors,
    column_name,
    flag,
    one_of,
    setting,
    whole,
)
from r4tings_recommender.core.shared_params import ReadsRatings


def output_setting(default: str) -> Setting[str]:
    return setting("column that transform writes its score to", column_name, default=default)


class ServingParams(ReadsRatings):
    outputCol: Setting[str] = output_setting("score")
    getOutputCol, setOutputCol = accessors(outputCol)
    topN: Setting[int | None] = setting(
        "makes transform give this many best items for each user of its input",
        whole(1),
        default=None,
    )
    getTopN, setTopN = accessors(topN)
    rankCol: Setting[str | None] = setting(
        "makes transform add each item's place among the user's unseen items, and its percentile",
        column_name,
        default=None,
    )
    getRankCol, setRankCol = accessors(rankCol)
    coldStartStrategy: Setting[str] = setting(
        "for an unknown user or item in transform: baseline (the known parts), nan or drop",
        one_of("baseline", "nan", "drop"),
        default="baseline",
    )
    getColdStartStrategy, setColdStartStrategy = accessors(coldStartStrategy)


class RatingParams(ServingParams):
    """For a model whose score is a predicted rating."""

    clip: Setting[bool] = setting(
        "clip scores to the range of the fitted ratings; the order never changes",
        flag,
        default=False,
    )
    getClip, setClip = accessors(clip)
