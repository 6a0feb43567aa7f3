"""python -m scripts.bench [JOB ...] [--shape NAME]: docs/benchmarks.md gives the method."""

import argparse
from pathlib import Path

from scripts.bench.jobs import Jobs
from scripts.bench.race import Track
from scripts.bench.stage import SHAPES, data_files, session

JOBS = ["als", "serve", "svd", "pipeline", "sgd", "svdpp", "knn"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; by default all")
    parser.add_argument("--shape", choices=SHAPES, help="by default 10m, and 1m for svdpp")
    parser.add_argument("--strings", action="store_true", help="text ids; skip Spark's entries")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--once-over", type=float, default=float("inf"), help="run entries of more seconds once"
    )
    parser.add_argument(
        "--skip", action="append", default=[], help="leave out entries with this in their name"
    )
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    args = parser.parse_args()
    spark = session("6g")
    skip = args.skip + ["Spark ALS", "CoordinateMatrix"] * args.strings
    for job in args.jobs or JOBS:
        shape = args.shape or ("1m" if job == "svdpp" else "10m")
        files = data_files(args.folder, shape + "-text" * args.strings)
        train, test = (spark.read.parquet(str(path)) for path in files)
        getattr(Jobs(Track(args.repeats, args.once_over, skip), train, test, args.folder), job)()


if __name__ == "__main__":
    main()
