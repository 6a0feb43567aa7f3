"""r4tings warm-up"""

import os
import tempfile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import SparkContext

import r4tings_recommender as r4
from r4tings_recommender.cli.engine import CLASS_ARCHIVE, Engine
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log


def warm_up(*, engine: Engine) -> None:
    """Speed up every later command: archive Spark's Java classes (200 MB) in this environment."""
    from pyspark.ml import Pipeline

    from r4tings_recommender.cli.algorithms import Algorithm, Recipe

    if "PYSPARK_GATEWAY_PORT" in os.environ or SparkContext._gateway:
        raise InputError("warm-up starts a JVM of its own: run it with plain r4tings.")
    CLASS_ARCHIVE.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CLASS_ARCHIVE.parent) as scratch:
        fresh = os.path.join(scratch, CLASS_ARCHIVE.name)
        spark = engine.start([], archive_to=fresh)
        # The archive holds the classes that a run has loaded, so do a little of everything.
        rows = {"user": list("aabbc"), "item": list("xyyzx"), "rating": [1.0, 5, 2, 3, 4]}
        pq.write_table(pa.table(rows), f"{scratch}/ratings")
        ratings, recipe = (
            r4.read_ratings(spark, f"{scratch}/ratings"),
            Recipe(Algorithm.BASELINE_SVD),
        )
        recipe.set("k", 1)
        fitted: Any = Pipeline(stages=recipe.stages).fit(ratings)
        fitted.stages[-1].save(f"{scratch}/model")
        model = r4.RecommenderModel.load(f"{scratch}/model")
        model.recommend().collect()
        model.transform(ratings).join(ratings.select("user").distinct(), "user").write.parquet(
            f"{scratch}/scores"
        )
        gateway: Any = SparkContext._gateway
        spark.stop()
        gateway.proc.stdin.close()  # The JVM exits, and writes the archive as it does.
        gateway.proc.wait()
        if not os.path.exists(fresh):
            log.warning("This Java runtime writes no class archive, so commands start as before.")
            return
        os.replace(fresh, CLASS_ARCHIVE)
    log.info("Wrote %s.", CLASS_ARCHIVE)
