"""python -m scripts.bench [JOB ...] [--shape NAME]: docs/benchmarks.md gives the method."""

import argparse
import os
import sys
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from scripts.bench.jobs import Jobs
from scripts.bench.race import Track
from scripts.generate import generate

JOBS = ["als", "serve", "svd", "pipeline", "sgd", "svdpp", "knn"]
# Training rows, users and items. A fifth as many rows again are held out.
SHAPES = {
    "100k": (100_000, 1_000, 3_000),
    "1m": (1_000_000, 10_000, 4_000),
    "10m": (10_000_000, 70_000, 10_700),
    "wide": (10_000_000, 70_000, 500_000),
}


def data_files(folder: Path, shape: str, strings: bool) -> list[Path]:
    paths = [folder / f"{shape}{'-text' * strings}-{part}.parquet" for part in ("train", "test")]
    if not paths[1].exists():
        rows, users, items = SHAPES[shape]
        generate(paths[0], rows * 6 // 5, users, items, strings=strings)
        table = pq.read_table(paths[0])
        pq.write_table(table[:rows], paths[0])
        pq.write_table(table[rows:], paths[1], row_group_size=1 << 18)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; by default all")
    parser.add_argument("--shape", choices=SHAPES, help="by default 10m, and 1m for svdpp")
    parser.add_argument("--strings", action="store_true", help="text ids; skip Spark's entries")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--skip", action="append", default=[], help="leave out entries with this in their name"
    )
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {"spark.driver.memory": "6g", "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    skip = args.skip + ["Spark ALS", "CoordinateMatrix"] * args.strings
    for job in args.jobs or JOBS:
        files = data_files(
            args.folder, args.shape or ("1m" if job == "svdpp" else "10m"), args.strings
        )
        train, test = (spark.read.parquet(str(path)) for path in files)
        getattr(Jobs(Track(args.repeats, skip), train, test, args.folder), job)()


if __name__ == "__main__":
    main()
