"""Save one small model of each kind in the current format. Run once, when the version changes."""

import json
from pathlib import Path

from pyspark.ml import Pipeline
from pyspark.sql import SparkSession

import r4tings_recommender as r4
from r4tings_recommender.core.persistence import FORMAT_VERSION

folder = Path(__file__).with_name(f"version-{FORMAT_VERSION}")
spark = SparkSession.builder.master("local[1]").getOrCreate()
ratings = spark.read.parquet("dataset/r4tings/ratings.parquet")
stages = [
    r4.GeneralMeanRatingBaseline(lambda2=25, lambda3=10),
    r4.SingleValueDecomposition(k=3, ratingCol="residual"),
    r4.BaselineSingleValueDecomposition(),
]
models = Pipeline(stages=stages).fit(ratings).stages
models += [
    kind(k=3).fit(ratings)
    for kind in (r4.PureSVD, r4.ImplicitALS, r4.MatrixFactorization, r4.SVDPlusPlus)
]
models += [r4.ItemKNN(neighbors=4).fit(ratings), r4.Popularity().fit(ratings)]
lists = {}
for model in models:
    model.save(folder / type(model).__name__)
    lists[type(model).__name__] = [row[:3] for row in model.recommend(topN=2).collect()]
(folder / "lists.json").write_text(json.dumps(lists) + "\n")
for checksum in folder.rglob("*.crc"):
    checksum.unlink()
