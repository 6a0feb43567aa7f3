import itertools
import os
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql.pandas.types import to_arrow_schema

from tests.contract.data import ALL_PAIRS, PAIR, RATINGS, SCHEMA
from tests.contract.oracle import scores_of
from tests.contract.serving import served


@pytest.fixture(scope="session")
def frame(spark, tmp_path_factory):
    """Makes a DataFrame over parquet, which Spark reads without starting a Python worker."""
    folder, numbers = tmp_path_factory.mktemp("frames"), itertools.count()
    parsed = cache(lambda schema: spark.createDataFrame([], schema).schema)

    def make(rows, schema=SCHEMA):
        fields, path = to_arrow_schema(parsed(schema)), str(folder / f"{next(numbers)}.parquet")
        records = [dict(zip(fields.names, row, strict=True)) for row in rows]
        pq.write_table(pa.Table.from_pylist(records, fields), path)
        return spark.read.schema(parsed(schema)).parquet(path)

    return make


@pytest.fixture(scope="session")
def ratings(frame):
    return frame(RATINGS)


@pytest.fixture(scope="session")
def all_pairs(frame):
    return frame(ALL_PAIRS, PAIR)


@pytest.fixture(scope="session")
def model_of(ratings):
    return cache(lambda entry: entry.fit(ratings))


@pytest.fixture(scope="session")
def scores_by_entry(model_of, all_pairs):
    return cache(lambda entry: scores_of(model_of(entry), all_pairs))


@pytest.fixture(scope="session")
def answers_of(model_of, ratings):
    return cache(lambda entry: served(model_of(entry), ratings))


@pytest.fixture
def model(entry, model_of):
    """Shared between tests: copy it before setting a Param."""
    return model_of(entry)


@pytest.fixture
def scores(entry, scores_by_entry):
    return scores_by_entry(entry)


@pytest.fixture
def context(spark):
    if os.environ.get("R4TINGS_REMOTE"):
        pytest.skip("Spark Connect has no sparkContext")
    return spark.sparkContext
