"""Hu, Koren and Volinsky's comparison on any play counts: popularity, item cosine, and ALS by k."""

import argparse

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import r4tings_recommender as r4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train")
parser.add_argument("test")
args = parser.parse_args()
spark = SparkSession.builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
train, test = (r4.read_ratings(spark, path) for path in (args.train, args.test))
known = test.join(train, "user", "left_semi").join(train, "item", "left_semi")
test = r4.dropRepeats(known, train).cache()

models = {
    "Popularity": r4.Popularity().fit(train),
    "Item cosine, all neighbours": r4.ItemKNN(neighbors=None).fit(r4.LogScaler().transform(train)),
    **{f"ImplicitALS, k={k}": r4.ImplicitALS(k=k).fit(train) for k in (10, 20, 64, 200)},
}
print("| | Expected percentile rank | Recall@10 |\n|---|---|---|")
for name, model in models.items():
    found = r4.TopNEvaluator().evaluateAll(model.transform(test, {model.rankCol: "rank"}))
    print(f"| {name} | {found['expectedPercentileRank']:.4f} | {found['recall']:.3f} |")

als = models["ImplicitALS, k=200"]
terms = als.explain(als.recommend(topN=1), topN=5)
named = F.sum(F.when(F.col("kind") == "item", F.col("contribution"))) / F.sum("contribution")
print(f"\nFive source items give {terms.select(named).collect()[0][0]:.0%} of a top score.")
