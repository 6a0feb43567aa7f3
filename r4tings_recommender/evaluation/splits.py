"""Cut ratings into (train, test).

Every row lands on exactly one side, with all its columns. The side follows from the row's values,
never from the partitioning, and the input is evaluated once. All three splits take the same column
keywords, so that one can stand in for another; each needs only the columns that it reads.
"""

from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from r4tings_recommender.core.columns import col, event_time, require
from r4tings_recommender.core.frames import pin
from r4tings_recommender.core.log import log
from r4tings_recommender.core.params import checked, number, whole
from r4tings_recommender.core.shared_params import HasSeed
from r4tings_recommender.evaluation.times import Cutoff, cutoff_time

Split = tuple[DataFrame, DataFrame]
HELD_OUT = "_r4tings_held_out"
SKETCH_ACCURACY = 10_000


def randomSplit(
    ratings: DataFrame,
    testFraction: float = 0.2,
    seed: int = 0,
    *,
    userCol: str = "user",
    itemCol: str = "item",
    timestampCol: str = "timestamp",
) -> Split:
    """Hold out each (user, item) pair with probability `testFraction`, all its rows together.

    The seed fixes each pair's side, so splitting a train set again needs another seed.
    """
    fraction = checked("testFraction", testFraction, _fraction)
    seed = checked("seed", seed, HasSeed.seed.check)
    # Hashed as text, the same ids fall alike whether they were read as int, bigint or string.
    ids = [col(name).cast("string") for name in _pair(ratings, userCol, itemCol)]
    draw = F.shiftrightunsigned(F.xxhash64(F.lit(str(seed)), *ids), 11) / 2.0**53
    return _sides(pin(ratings).frame, draw < fraction)


def temporalSplit(
    ratings: DataFrame,
    cutoff: Cutoff | None = None,
    testFraction: float = 0.2,
    *,
    userCol: str = "user",
    itemCol: str = "item",
    timestampCol: str = "timestamp",
) -> Split:
    """Hold out the rows at or after `cutoff`; without one, the latest `testFraction` of the rows.

    Rows of the same time stay together, and rows with no time stay in train.
    """
    fraction = checked("testFraction", testFraction, _fraction)
    time = event_time(ratings, timestampCol)
    start = None if cutoff is None else cutoff_time(ratings, timestampCol, cutoff)
    frozen = pin(ratings).frame
    train, test = _sides(
        frozen, _latest(frozen, time, fraction) if start is None else time >= start
    )
    for name, side in (("train", train), ("test", test)):
        if side.isEmpty():
            log.warning("The split on %r left no %s rows: check its times.", timestampCol, name)
    return train, test


def leaveLastOut(
    ratings: DataFrame,
    n: int = 1,
    *,
    userCol: str = "user",
    itemCol: str = "item",
    timestampCol: str = "timestamp",
) -> Split:
    """Hold out each user's last `n` events. A user with no more than `n` stays whole in train.

    Rows of the same user, item and time are one event. At the same time, the larger item id is the
    later. Rows with no time stay in train.
    """
    n = checked("n", n, whole(1))
    user, item = map(col, _pair(ratings, userCol, itemCol))
    time = event_time(ratings, timestampCol)
    history = Window.partitionBy(user)
    newest_first = history.orderBy(time.desc_nulls_last(), item.desc())
    from_end = col(HELD_OUT)
    last = (from_end <= n) & (F.max(from_end).over(history) > n) & time.isNotNull()
    marked = ratings.withColumn(HELD_OUT, F.dense_rank().over(newest_first))
    frozen = pin(marked.withColumn(HELD_OUT, last)).frame
    train, test = _sides(frozen, col(HELD_OUT))
    return train.drop(HELD_OUT), test.drop(HELD_OUT)


def _sides(frozen: DataFrame, held_out: Column) -> Split:
    held_out = F.coalesce(held_out, F.lit(False))
    return frozen.where(~held_out), frozen.where(held_out)


def _pair(ratings: DataFrame, user: str, item: str) -> tuple[str, str]:
    return require(ratings, user, "userCol").name, require(ratings, item, "itemCol").name


def _fraction(value: Any) -> float:
    if not 0 < (fraction := number()(value)) < 1:
        raise ValueError("above 0 and below 1")
    return fraction


def _latest(frozen: DataFrame, time: Column, fraction: float) -> Column:
    """True on the latest rows: as near to `fraction` of those with a time as ties allow.

    Spark's quantile sketch depends on the partitioning, and its exact quantile holds every value in
    one task. So the sketch only brackets the cut, and the few times inside are counted exactly.
    """
    times = frozen.select(time.alias("time")).dropna()
    slack = 3 / SKETCH_ACCURACY
    ends = [max(0.0, 1 - fraction - slack), min(1.0, 1 - fraction + slack)]
    sketch = F.percentile_approx("time", ends, SKETCH_ACCURACY)
    [(total, bracket)] = times.agg(F.count("time"), sketch).collect()
    if not total:
        return F.lit(False)
    low, high = bracket
    before = times.where(F.col("time") < low).count()
    inside = times.where(F.col("time").between(low, high)).groupBy("time").count().collect()
    cuts = [(before, low, True)]
    for value, count in sorted(inside):
        before += count
        cuts.append((before, value, False))
    # Any cut that leaves rows on both sides beats one that does not.
    _, value, inclusive = min(
        cuts, key=lambda cut: (cut[0] in (0, total), abs(cut[0] - (1 - fraction) * total))
    )
    return time >= value if inclusive else time > value
