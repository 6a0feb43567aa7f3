"""The metrics' formulas, as Spark aggregates.

The ranking metrics take rows of user, item, rank, percentile, weight and relevant.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from r4tings_recommender.core.columns import finite

PERCENTILE_RANK = "expectedPercentileRank"
RANKING_METRICS = ("precision", "recall", "ndcg", "map", "mrr", "hitRate", PERCENTILE_RANK)
LOWER_IS_BETTER = frozenset({PERCENTILE_RANK, "rmse", "mae"})


def percentile_sums() -> list[Column]:
    """The aggregates `placed` and `weight`, whose ratio is the expected percentile rank."""
    weight, percentile = F.col("weight"), F.col("percentile")
    return [
        F.sum(weight * percentile).alias("placed"),
        F.sum(F.when(percentile.isNotNull(), weight)).alias("weight"),
    ]


def ranking_metrics(rows: DataFrame, k: int) -> dict[str, float]:
    """Each of RANKING_METRICS; its worst value where no row bears on it."""
    relevant, rank = F.col("relevant"), F.col("rank")
    sums = [F.sum(name).alias(name) for name in ("placed", "weight")]
    users = (
        rows.repartition("user")  # One shuffle serves both groupings.
        .groupBy("user", "item")
        .agg(F.min(rank).alias("rank"), F.max(relevant).alias("relevant"), *percentile_sums())
        .groupBy("user")
        .agg(
            F.sort_array(F.collect_list(F.when(relevant & (rank <= k), rank))).alias("hits"),
            F.count(F.when(relevant, 1)).alias("wanted"),
            *sums,
        )
    )
    of_user = _list_metrics(F.col("hits"), F.col("wanted"), k)
    means = [F.avg(F.when(F.col("wanted") > 0, of_user[name])).alias(name) for name in of_user]
    [total] = users.agg(*means, *sums).collect()
    return {name: total[name] or 0.0 for name in of_user} | {
        PERCENTILE_RANK: total["placed"] / total["weight"] if total["weight"] else 1.0
    }


def _list_metrics(hits: Column, wanted: Column, k: int) -> dict[str, Column]:
    """One user's metrics, from the ascending ranks of the hits and the number of relevant items."""
    possible = F.least(wanted, F.lit(k))
    return {
        "precision": F.size(hits) / k,
        "recall": F.size(hits) / wanted,
        "ndcg": _gain(hits) / _gain(F.sequence(F.lit(1), possible)),
        "map": _total(F.transform(hits, lambda rank, before: (before + 1) / rank)) / possible,
        "mrr": F.coalesce(1 / F.array_min(hits), F.lit(0.0)),
        "hitRate": (F.size(hits) > 0).cast("double"),
    }


def _gain(ranks: Column) -> Column:
    return _total(F.transform(ranks, lambda rank: 1 / F.log2(rank + 1)))


def _total(values: Column) -> Column:
    return F.aggregate(values, F.lit(0.0), lambda total, value: total + value)


def rating_errors(scored: DataFrame) -> tuple[float | None, float | None]:
    """RMSE and MAE over the rows that have a score and a rating; None where there is none."""
    error = finite(F.col("score") - F.col("rating").cast("double"))
    [(rmse, mae)] = scored.agg(F.sqrt(F.avg(error * error)), F.avg(F.abs(error))).collect()
    return rmse, mae
