"""One Spark session for the whole run. R4TINGS_REMOTE=1 makes it a Spark Connect session."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from pyspark.sql import SparkSession

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    os.environ["PYSPARK_PYTHON"] = sys.executable
    builder = (
        SparkSession.builder.config("spark.sql.shuffle.partitions", 2)
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        # Tests run many tiny jobs, which the optimising compiler only slows down.
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    )
    remote = os.environ.get("R4TINGS_REMOTE")
    session = (builder.remote("local[2]") if remote else builder.master("local[2]")).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("R4TINGS_DATA"):
        pytest.skip("R4TINGS_DATA does not name a folder of real data sets")
    return Path(os.environ["R4TINGS_DATA"])


@pytest.fixture(scope="session")
def book_ratings(spark):
    return spark.read.parquet(str(ROOT / "dataset/r4tings/ratings.parquet"))
