"""What a fit leaves behind in the session and the process."""

import gc
import os
import time

import numba
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info

from r4tings_recommender import InputError
from tests.contract.estimators import every, once


def cached(context):
    # Not getPersistentRDDs: the map that it returns would itself keep the blocks alive.
    return {info.id() for info in context._jsc.sc().getRDDStorageInfo()}


@every
def test_a_local_fit_changes_no_setting(spark, entry, model, ratings):
    def settings():
        pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
        threads = pa.cpu_count(), numba.config.NUMBA_NUM_THREADS
        return sorted(spark.sql("SET").collect()), dict(os.environ), pools, threads

    before = settings()
    entry.fit(ratings)
    assert settings() == before


@every
def test_a_local_fit_leaves_nothing_cached(context, entry, ratings):
    before = cached(context)
    model = entry.fit(ratings.repartition(2))
    assert cached(context) <= before
    assert model.numUsers == 20


@once
def test_unpersist_frees_a_distributed_model(context, entry, ratings):
    before = cached(context)
    model = entry.fit(ratings, execution="distributed", maxIter=2)
    own = cached(context) - before
    # Earlier Pipeline stages are models too, and hold their own users until they are collected.
    assert 1 <= len(own) <= 2 * entry.reads - 1
    model.unpersist()
    assert max(own) not in cached(context)
    with pytest.raises(InputError, match="unpersist"):
        model.recommend()


@once
def test_blocks_last_as_long_as_the_model_or_its_results(context, entry, ratings):
    def remaining():
        gc.collect()
        context._jvm.System.gc()
        time.sleep(0.5)
        return cached(context) - before

    before = cached(context)
    lists = entry.fit(ratings, execution="distributed", maxIter=2).recommend(topN=1)
    assert remaining()
    assert lists.count() == 20
    del lists
    ratings.count()  # Spark's listeners hold on to the last query.
    assert any(not remaining() for _ in range(50))
