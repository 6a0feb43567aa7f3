"""Fit and write the top 10 for everyone, in a session of its own; print time and peak memory.

python -m scripts.bench.scale ratings.parquet ImplicitALS --execution distributed --driver-memory 2g
"""

import argparse
import ast
import tempfile

import r4tings_recommender as r4
from scripts.bench.race import Entry, measure, resident
from scripts.bench.stage import session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument(
        "estimators", nargs="+", help="class names, such as ImplicitALS:maxIter=10,tol=0"
    )
    parser.add_argument("--execution", default="auto")
    parser.add_argument("--driver-memory", default="1g")
    args = parser.parse_args()
    spark = session(args.driver_memory)
    ratings, idle = spark.read.parquet(args.ratings), resident()
    for spec in args.estimators:
        name, _, given = spec.partition(":")
        pairs = (pair.split("=") for pair in given.split(",") if pair)
        estimator = getattr(r4, name)(
            execution=args.execution, **{k: ast.literal_eval(v) for k, v in pairs}
        )

        def job(estimator: r4.Popularity = estimator) -> r4.RecommenderModel:
            model = estimator.fit(ratings)
            with tempfile.TemporaryDirectory() as scratch:
                model.recommend().write.parquet(f"{scratch}/lists")
            return model

        before = resident()
        measure(entry := Entry(spec, job))
        peak = (before + entry.peak - idle) >> 20
        print(
            f"{args.ratings}, {spec}, {args.execution}: {entry.seconds[0]:.1f} s, {peak} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
