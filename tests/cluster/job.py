"""Run under spark-submit on real executors: `job.py SCENARIO RATINGS SCRATCH`."""

import logging
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from pyspark.ml import Pipeline
from pyspark.sql import SparkSession

import r4tings_recommender as r4
from tests.contract.serving import assert_same_answers, near, rows, served

scenario, path, scratch = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
context = spark.sparkContext
context.setLogLevel("OFF")
ratings = spark.read.parquet(path)


def fit_all(execution):
    shared = {"execution": execution, "numBlocks": 3}
    sweeps = shared | {"k": 4, "maxIter": 2}
    stages = [
        r4.GeneralMeanRatingBaseline(lambda2=25, lambda3=10, **shared),
        r4.SingleValueDecomposition(k=4, ratingCol="residual", **shared),
        r4.BaselineSingleValueDecomposition(),
    ]
    yield Pipeline(stages=stages).fit(ratings).stages[-1]
    yield r4.PureSVD(k=4, **shared).fit(ratings)
    yield from (
        kind(**sweeps).fit(ratings)
        for kind in (r4.ImplicitALS, r4.MatrixFactorization, r4.SVDPlusPlus)
    )
    yield from (
        kind(**shared).fit(ratings)
        for kind in (r4.ItemKNN, r4.Popularity, r4.SimpleMeanRatingBaseline)
    )


def everything():
    where = (
        context.parallelize([0]).map(lambda _: __import__("r4tings_recommender").__file__).first()
    )
    assert ".zip" in where, where
    for local, spread in zip(fit_all("local"), fit_all("distributed"), strict=True):
        assert_same_answers(served(spread, ratings), served(local, ratings))
        spread.write().overwrite().save(f"{scratch}/model")
        assert rows(type(spread).load(f"{scratch}/model").recommend()) == rows(spread.recommend())


def executors():
    """Those that this job's own spark-submit started."""
    family = psutil.Process().parent().children(recursive=True)
    return [p for p in family if "CoarseGrainedExecutorBackend" in " ".join(p.cmdline())]


def kill_an_executor():
    executors()[0].kill()


def wait_for_two_executors():
    while context._jsc.sc().getExecutorMemoryStatus().size() < 3:  # The driver counts too.
        time.sleep(0.1)


def at_sweep(number, action):
    def watch(record):
        if getattr(record, "progress", ("", 0))[1] == number:
            logger.removeFilter(watch)
            action()
        return True

    logger = logging.getLogger("r4tings_recommender")
    logger.setLevel(logging.INFO)
    logger.addFilter(watch)


def during_the_next_task(action):
    def wait():
        tracker = context.statusTracker()
        while not any(tracker.getStageInfo(n).numActiveTasks for n in tracker.getActiveStageIds()):
            time.sleep(0.005)
        action()

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    return thread


def faults():
    als = r4.ImplicitALS(k=4, maxIter=5, tol=0, numBlocks=4, execution="distributed")
    expected = near(rows(als.copy({als.execution: "local"}).fit(ratings).recommend()), 1e-4)
    killers = []
    at_sweep(2, lambda: killers.append(during_the_next_task(kill_an_executor)))
    # Blocks get their second copy when they are written, and only if there is room for it then.
    at_sweep(4, wait_for_two_executors)
    model = als.fit(ratings)
    assert rows(model.recommend()) == expected
    assert not killers[0].is_alive()
    killers.append(during_the_next_task(kill_an_executor))
    assert rows(model.recommend()) == expected
    assert not killers[1].is_alive()


def faults_with_checkpoints():
    context.setCheckpointDir(f"{scratch}/checkpoints")
    faults()


def all_executors_lost():
    at_sweep(2, lambda: [process.kill() for process in executors()])
    with pytest.raises(RuntimeError, match="set a checkpoint directory"):
        r4.ImplicitALS(k=4, numBlocks=4, execution="distributed").fit(ratings)


def cancelled():
    context.setCheckpointDir(f"{scratch}/checkpoints")

    def keep_cancelling():
        # One call can fall between two of the fit's many jobs.
        for _ in range(200):
            context.cancelAllJobs()
            time.sleep(0.02)

    at_sweep(2, lambda: during_the_next_task(keep_cancelling))
    with pytest.raises(Exception, match=r"(?i)cancel"):
        r4.ImplicitALS(k=4, numBlocks=4, execution="distributed").fit(ratings)
    assert context._jsc.getPersistentRDDs().isEmpty()
    assert not list(Path(scratch).glob("checkpoints/*/*"))


wait_for_two_executors()
globals()[scenario]()
print("scenario passed")
