"""The session and the data that every benchmark starts from."""

import os
import sys
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from scripts.generate import generate

# Training rows, users and items. A fifth as many rows again are held out.
SHAPES = {
    "100k": (100_000, 1_000, 3_000),
    "1m": (1_000_000, 10_000, 4_000),
    "10m": (10_000_000, 70_000, 10_700),
    "wide": (10_000_000, 70_000, 500_000),
}


def session(driver_memory: str) -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {"spark.driver.memory": driver_memory, "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def data_files(folder: Path, shape: str) -> list[Path]:
    """The training and the test file of a shape. A name that ends in -text has text ids."""
    paths = [folder / f"{shape}-{part}.parquet" for part in ("train", "test")]
    if not paths[1].exists():
        folder.mkdir(exist_ok=True)
        rows, users, items = SHAPES[shape.removesuffix("-text")]
        generate(paths[0], rows * 6 // 5, users, items, strings=shape.endswith("-text"))
        table = pq.read_table(paths[0])
        pq.write_table(table[:rows], paths[0])
        pq.write_table(table[rows:], paths[1], row_group_size=1 << 18)
    return paths
