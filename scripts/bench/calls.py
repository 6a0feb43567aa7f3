"""Time every public call once, on small and large data with integer and text ids.

python -m scripts.bench.calls [fits serving preparing pipeline commands]
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import r4tings_recommender as r4
from scripts.bench.jobs import drain, workbook_stages
from scripts.bench.race import Entry, measure
from scripts.bench.stage import data_files, session

Calls = Iterator[tuple[str, Callable[[], Any]]]
GROUPS = ["fits", "serving", "preparing", "pipeline", "commands"]


@dataclass
class Case:
    files: list[Path]
    train: DataFrame
    test: DataFrame
    scratch: str
    execution: str
    served: str

    def fits(self) -> Calls:
        kinds = [r4.SimpleMeanRatingBaseline, r4.GeneralMeanRatingBaseline, r4.Popularity]
        kinds += [r4.SingleValueDecomposition, r4.PureSVD, r4.ImplicitALS, r4.ItemKNN]
        for kind in [*kinds, r4.MatrixFactorization, r4.SVDPlusPlus]:
            yield f"{kind.__name__}.fit", partial(kind(execution=self.execution).fit, self.train)

    def serving(self) -> Calls:
        model, test = getattr(r4, self.served)(execution=self.execution).fit(self.train), self.test
        user = test.first().user
        users, items = (test.where(F.hash(n) % 100 == 0) for n in ("user", "item"))
        path = f"{self.scratch}/model"
        yield "transform", lambda: model.transform(test)
        yield "transform, rankCol", lambda: model.transform(test, {model.rankCol: "rank"})
        yield "transform, topN", lambda: model.transform(test, {model.topN: 10})
        yield "recommend", model.recommend
        yield "recommend, one user", lambda: model.recommend(users=user)
        yield "recommend, ratings", lambda: model.recommend(test)
        yield "recommend, candidates", lambda: model.recommend(candidates=test)
        yield "recommendForAllUsers", lambda: model.recommendForAllUsers(10)
        yield "recommendForUserSubset", lambda: model.recommendForUserSubset(users, 10)
        yield "recommendForAllItems", lambda: model.recommendForAllItems(10)
        yield "recommendForItemSubset", lambda: model.recommendForItemSubset(items, 10)
        yield "similarItems", model.similarItems
        yield "similarUsers", model.similarUsers
        yield "explain", lambda: model.explain(users, 5)
        yield "foldIn", lambda: model.foldIn(users)
        if hasattr(type(model), "userFactors"):
            yield "userFactors", lambda: model.userFactors
        yield "save", lambda: model.save(path)
        yield "load", lambda: r4.RecommenderModel.load(path)
        ranked = model.transform(test, {model.rankCol: "rank"}).localCheckpoint()
        yield "TopNEvaluator", lambda: r4.TopNEvaluator().evaluate(ranked)

    def preparing(self) -> Calls:
        timed = self.train.withColumn("timestamp", F.hash("user", "item"))
        text = f"{self.scratch}/csv"
        self.train.write.csv(text, header=True)
        yield "read_ratings, CSV", lambda: r4.read_ratings(timed.sparkSession, text)
        for split in (r4.randomSplit, r4.temporalSplit, r4.leaveLastOut):
            yield split.__name__, lambda split=split: DataFrame.union(*split(timed))
        yield "dropRepeats", lambda: r4.dropRepeats(self.test, self.train)
        for stage in (r4.LogScaler, r4.RatingThreshold, r4.MomentumWeight):
            yield stage.__name__, partial(stage().transform, timed)

    def pipeline(self) -> Calls:
        stages, fitted = workbook_stages(solver="lanczos"), []
        for stage in stages:
            stage.setExecution(self.execution)
        path = f"{self.scratch}/pipeline"
        yield "Pipeline.fit", lambda: fitted.append(Pipeline(stages=stages).fit(self.train))
        yield "PipelineModel.transform", lambda: fitted[0].transform(self.test)
        fitted[0].stages[-1].setTopN(10)
        yield "PipelineModel.transform, topN", lambda: fitted[0].transform(self.train)
        yield "PipelineModel.save", lambda: fitted[0].save(path)
        yield "PipelineModel.load", lambda: PipelineModel.load(path)

    def commands(self) -> Calls:
        (train, test), row = self.files, self.test.first()
        als, model = ["--algorithm", "implicit-als"], ["--model", f"{self.scratch}/saved"]
        output = ["--output", f"{self.scratch}/out.parquet", "--overwrite"]
        for name, *words in (
            ["fit", train, *als, *model],
            ["recommend", *model, *output],
            ["predict", test, *model, *output],
            ["similar", *model, "--item", row.item],
            ["explain", *model, "--user", row.user],
            ["evaluate", train, "--test", test, *als],
            ["info", *model],
        ):
            command = [sys.executable, "-m", "r4tings_recommender", name, *map(str, words)]
            yield (
                f"r4tings {name}",
                partial(subprocess.run, command, check=True, capture_output=True),
            )


def _finished(call: Callable[[], Any]) -> None:
    if isinstance(result := call(), DataFrame):
        drain(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=GROUPS)
    parser.add_argument("--shapes", nargs="+", default=["100k", "100k-text", "10m", "10m-text"])
    parser.add_argument("--execution", default="auto")
    parser.add_argument("--served", default="ImplicitALS", help="the estimator behind `serving`")
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    args = parser.parse_args()
    spark, seconds = session("6g"), defaultdict(list)
    for group in args.groups:
        # A first round on small data warms the session up. Commands start cold anyway.
        for turn, shape in enumerate(["100k", *args.shapes]):
            if not turn and group == "commands":
                continue
            files = data_files(args.folder, shape)
            with tempfile.TemporaryDirectory() as scratch:
                frames = (spark.read.parquet(str(path)) for path in files)
                case = Case(files, *frames, scratch, args.execution, args.served)
                for name, call in getattr(case, group)():
                    measure(entry := Entry(f"{name}, {shape}", partial(_finished, call)))
                    seconds[name] += entry.seconds * bool(turn)
    print("| Seconds |", *(f"{shape} |" for shape in args.shapes))
    print("|---" * (1 + len(args.shapes)) + "|")
    for name, times in seconds.items():
        print(f"| {name} |", *(f"{time:.1f} |" for time in times))


if __name__ == "__main__":
    main()
