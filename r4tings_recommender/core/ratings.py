"""From a user's DataFrame to validated, indexed blocks of users."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from r4tings_recommender.core import compat, frames, resources
from r4tings_recommender.core.blocks import (
    CELLS,
    NUMBER,
    Blocks,
    LocalBlocks,
    SpreadBlocks,
    fetch,
    routes,
)
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.ids import user_type
from r4tings_recommender.core.intake import Rows, as_frame, map_rows
from r4tings_recommender.core.log import log
from r4tings_recommender.core.validation import Reading
from r4tings_recommender.kernels import arrays, block_tasks, packing
from r4tings_recommender.kernels.packing import Fault, Survey
from r4tings_recommender.kernels.threads import parallel, slices

_BLOCKS_A_PARTITION = 8


@dataclass
class Ratings:
    spark: SparkSession
    blocks: Blocks
    items: pa.Array
    popularity: np.ndarray  # Each item's number of ratings,
    item_sums: np.ndarray  # and their sum.
    users: int
    held: int
    unrated: int
    scale: tuple[float, float]

    @property
    def count(self) -> int:
        return int(self.popularity.sum())

    @property
    def mean(self) -> float:
        return float(self.item_sums.sum() / self.count)


def block_count(rows: int) -> int:
    """A power of two: enough blocks to share among threads, and at most a million rows in each."""
    wanted = max(min(rows / 250_000, 16), rows / 1_000_000, 1)
    return 2 ** math.ceil(math.log2(wanted))


def counted(
    spark: SparkSession, blocks: Blocks, items: pa.Array, scale: tuple[float, float]
) -> tuple[Ratings, int]:
    """The blocks with their counts, and how many repeated rows were merged."""
    shapes = {"popularity": ((len(items),), np.int64), "item_sums": ((len(items),), np.float64)}
    names = ("users", "held", "unrated", "repeats")
    sums = blocks.sum(packing.census, shapes | dict.fromkeys(names, NUMBER))
    users, held, unrated, repeats = (int(sums[name]) for name in names)
    ratings = Ratings(
        spark, blocks, items, sums["popularity"], sums["item_sums"], users, held, unrated, scale
    )
    return ratings, repeats


@contextmanager
def blocked(
    reading: Reading, execution: str, count: int | None, k: int, items: pa.Array | None = None
) -> Iterator[Ratings]:
    """The ratings in `count` blocks, while the context lasts. `items` fixes the catalogue."""
    spark, rows = reading.frame.sparkSession, reading.rows(execution)
    if isinstance(rows, pa.Table) and execution == "auto":
        # Rows alone do not say how many users there are, and each needs a few copies of k numbers.
        most_users = resources.python_memory(spark) / (200 + 24 * k)
        if len(rows) > most_users and len(rows["user"].unique()) > most_users:
            rows = reading.rows("distributed")
    pack = _pack_locally if isinstance(rows, pa.Table) else _pack_in_spark
    blocks, catalogue, survey = pack(reading, rows, count, items)
    del rows
    try:
        ratings, repeats = counted(spark, blocks, catalogue, (survey.least, survey.most))
        if repeats:
            reading.report_repeats(sum(blocks.collect(attrgetter("repeats")), Fault()))
            # The scale is that of the merged ratings, which a sum widens and a mean narrows.
            least, most = zip(*blocks.collect(packing.extremes), strict=True)
            ratings.scale = min(least), max(most)
        left_out = survey.usable - ratings.count - ratings.held - ratings.unrated - repeats
        if left_out:
            log.warning("Left out %s rows of items that the model does not know.", f"{left_out:,}")
        if items is None and not ratings.count:
            raise InputError(
                "No ratings are left to fit on: every row is unrated or for validation."
            )
        yield ratings
    finally:
        blocks.release()


def surveyed(reading: Reading) -> Rows:
    """The usable rows, for a request rather than a fit. There may be none."""
    rows = _usable(reading)
    if reading.duplicates == "error":
        pairs = as_frame(reading.frame.sparkSession, rows).groupBy("user", "item").count()
        repeats = pairs.where("count > 1").agg(
            F.sum(F.col("count") - 1), F.min(F.struct("user", "item"))
        )
        count, example = repeats.collect()[0]
        if count:
            reading.report_repeats(Fault(count, example.asDict()))
    return rows


def _usable(reading: Reading) -> Rows:
    rows, keep = reading.rows("auto"), reading.keep_unrated
    if isinstance(rows, pa.Table):
        usable, survey = packing.clean(rows, keep_unrated=keep)
        reading.report_invalid(survey.invalid)
        return usable
    surveys = fetch(compat.map_batches(rows.frame, partial(block_tasks.survey, keep), CELLS))
    reading.report_invalid(sum((found.invalid for _, found in surveys), Fault()))
    schema = rows.frame.withColumn("rating", F.lit(None).cast("double")).schema
    return Pinned(compat.map_batches(rows.frame, partial(block_tasks.cleaned, keep), schema))


def _pack_locally(
    reading: Reading, rows: Rows, count: int | None, items: pa.Array | None
) -> tuple[Blocks, pa.Array, Survey]:
    assert isinstance(rows, pa.Table)
    clean = partial(packing.clean, keep_unrated=reading.keep_unrated)
    cleaned = parallel(clean, (rows[part] for part in slices(len(rows), 1 << 19)))
    survey = reading.report(sum((survey for _, survey in cleaned), Survey()))
    if items is None:
        items = arrays.distinct(*parallel(lambda part: part[0]["item"].unique(), cleaned))
    count = count or block_count(survey.usable)
    dealt = parallel(lambda part: packing.split(part[0], items, count), cleaned)
    del cleaned

    def pack(number: int) -> packing.Block | None:
        pieces = pa.concat_tables(pieces[number] for pieces in dealt)
        return packing.pack(number, pieces, items, reading.duplicates) if len(pieces) else None

    blocks = [block for block in parallel(pack, range(count)) if block]
    return LocalBlocks(reading.frame.sparkSession, blocks), items, survey


def _pack_in_spark(
    reading: Reading, rows: Rows, count: int | None, items: pa.Array | None
) -> tuple[Blocks, pa.Array, Survey]:
    assert isinstance(rows, Pinned)
    spark = rows.frame.sparkSession
    with ExitStack() as cleanup:
        cleanup.callback(rows.release)
        schema = StructType([*CELLS, StructField("item", rows.frame.schema["item"].dataType)])
        take_in = partial(block_tasks.take_in, reading.keep_unrated)
        taken = frames.pin(map_rows(rows.frame, take_in, schema), in_heap=False)
        cleanup.callback(taken.release)
        cells = taken.frame.select(CELLS.names)
        survey = reading.report(
            sum((found for _, found in fetch(cells.where("key < 0"))), Survey())
        )
        if items is None:
            items = arrays.distinct(compat.to_arrow(taken.frame.select("item").distinct())["item"])
        count = count or block_count(survey.usable)
        partitions = max(min(count, resources.parallelism(spark)), count // _BLOCKS_A_PARTITION)
        deal = partial(block_tasks.deal, items, routes(spark, partitions), count)
        dealt = compat.map_batches(cells.where("key = 0"), deal, CELLS).repartition(
            partitions, "key"
        )
        packed = frames.pin(
            compat.map_batches(dealt, partial(block_tasks.pack, items, reading.duplicates), CELLS),
            in_heap=False,
        )
    return SpreadBlocks(packed, partitions, user_type(rows)), items, survey
