"""The small aggregates behind the plots. Nothing of the size of the data comes to the driver."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from r4tings_recommender.evaluation.metrics import percentile_sums

PERCENTILE_STEPS = 1000
POPULARITY_BINS = 15
MAP_POINTS = 400
MAP_LABELS = 15

Curve = dict[float, float]
Point = tuple[float, float]


@dataclass
class TasteMap:
    """A sample of users and the most popular items; `labels` names the first of those items."""

    users: list[Point]
    items: list[Point]
    labels: list[str]


@dataclass
class Details:
    """What the plots show of one model. A part that does not apply is empty."""

    objective: Curve = field(default_factory=dict)
    validation: Curve = field(default_factory=dict)
    spectrum: Curve = field(default_factory=dict)
    rank_distribution: Curve = field(default_factory=dict)
    by_popularity: Curve = field(default_factory=dict)
    taste_map: TasteMap | None = None


def numbered(model: Any, name: str) -> Curve:
    """The model's list of this name, by position from 1; empty if it has none."""
    values = getattr(model, name, None)
    return {} if values is None else dict(enumerate(map(float, values), 1))


def item_popularity(train: DataFrame) -> DataFrame:
    """Each item, and its number of `users`."""
    pairs = train.select("user", "item").dropna()
    return pairs.groupBy("item").agg(F.count_distinct("user").alias("users"))


def rank_distribution(rows: DataFrame) -> Curve:
    """For each x, the share of the ranked rows that are in the top x of their user's list."""
    step = F.ceil(F.col("percentile") * PERCENTILE_STEPS).alias("step")
    counts = np.zeros(PERCENTILE_STEPS + 1)
    for row in rows.select(step).dropna().groupBy("step").count().collect():
        counts[row["step"]] = row["count"]
    if not counts.any():
        return {}
    shares = (counts.cumsum() / counts.sum()).tolist()
    return {at / PERCENTILE_STEPS: shares[at] for at in range(1, PERCENTILE_STEPS + 1)}


def quality_by_popularity(rows: DataFrame, popularity: DataFrame, bins: int) -> Curve:
    """The expected percentile rank in each of `bins` equal groups of items, least popular first."""
    # All items share one partition, which is small; naming it spares the user Spark's warning.
    catalogue = Window.partitionBy(F.col("users") > 0).orderBy("users", "item")
    binned = popularity.select("item", F.ntile(bins).over(catalogue).alias("bin"))
    sums = rows.join(binned, "item").groupBy("bin").agg(*percentile_sums()).collect()
    return {at: placed / weight for at, placed, weight in sorted(sums) if weight}


def best_by_k(tuning: Iterable[tuple[dict[str, Any], float]], larger_is_better: bool) -> Curve:
    """The best metric that each k of a grid reached, over the grid's other settings."""
    reached: dict[float, list[float]] = {}
    for point, value in tuning:
        if "k" in point:
            reached.setdefault(point["k"], []).append(value)
    return {k: (max if larger_is_better else min)(reached[k]) for k in sorted(reached)}


def taste_map(model: Any, popularity: DataFrame, titles: DataFrame | None) -> TasteMap | None:
    """Users and items in one plane; None for a model with fewer than two factors."""
    if not (hasattr(type(model), "userFactors") and hasattr(type(model), "itemFactors")):
        return None
    users = model.userFactors.orderBy(F.xxhash64("id"), "id").limit(MAP_POINTS).collect()
    items = (
        model.itemFactors.join(popularity.withColumnRenamed("item", "id"), "id")
        .select(F.col("id").cast("string").alias("name"), "features", "users", "id")
        .orderBy(F.desc("users"), "id")
        .limit(MAP_POINTS)
        .collect()
    )
    if not users or not items or len(items[0].features) < 2:
        return None
    user_points, item_points = _plane(
        np.array([row.features for row in users]),
        np.array([row.features for row in items]),
        np.array(list(numbered(model, "singularValues").values())),
    )
    return TasteMap(
        users=[(x, y) for x, y in user_points.tolist()],
        items=[(x, y) for x, y in item_points.tolist()],
        labels=_titled([row.name for row in items[:MAP_LABELS]], titles),
    )


def _plane(users: np.ndarray, items: np.ndarray, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(s):
        # An SVD model holds U s and V. Each side takes half of s, so that they share a scale.
        root = np.sqrt(s[:2])
        return users[:, :2] / np.where(root > 0, root, 1), items[:, :2] * root
    # Not centred, so that a dot product in the plane still approximates the model's.
    directions = np.linalg.svd(np.vstack([users, items]), full_matrices=False)[2][:2].T
    directions *= np.where((items @ directions).sum(axis=0) < 0, -1, 1)
    return users @ directions, items @ directions


def _titled(ids: list[str], titles: DataFrame | None) -> list[str]:
    if titles is None:
        return ids
    named = titles.select(F.col("item").cast("string"), F.col("title").cast("string"))
    found = named.where(F.col("item").isin(ids)).groupBy("item").agg(F.min("title")).collect()
    by_id = {row[0]: row[1] for row in found}
    return [by_id.get(id_) or id_ for id_ in ids]
