"""The races. Every contestant starts from the same DataFrame over parquet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml import Pipeline
from pyspark.ml.recommendation import ALS
from pyspark.sql import DataFrame

import r4tings_recommender as r4
from scripts.bench import peers
from scripts.bench.race import Entry, Track

K, SWEEPS, ALPHA, REG = 64, 10, 1.0, 50.0


def ours(name: str, run: Callable[[], Any], quality: Any = None) -> Entry:
    return Entry(name, run, quality, ours=True)


def drain(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def workbook_stages(**svd: str) -> list[Any]:
    return [
        r4.GeneralMeanRatingBaseline(lambda2=25, lambda3=10),
        r4.SingleValueDecomposition(k=20, ratingCol="residual", **svd),
        r4.BaselineSingleValueDecomposition(),
    ]


@dataclass
class Jobs:
    track: Track
    train: DataFrame
    test: DataFrame
    scratch: Path

    @cached_property
    def loaded(self) -> peers.Loaded:
        return peers.load(self.train)

    @cached_property
    def filtered(self) -> DataFrame:
        """The same rows behind a filter, which makes us load them through Spark as the peers do."""
        return self.train.where("rating is not null")

    def _als(self, sweeps: int = SWEEPS, **settings: Any) -> r4.ImplicitALS:
        return r4.ImplicitALS(
            k=K, maxIter=sweeps, tol=0, alpha=ALPHA, regParam=REG, confidence="linear", **settings
        )

    def _spark_als(self, sweeps: int = SWEEPS) -> ALS:
        # Spark multiplies regParam by each user's and item's number of ratings.
        shape, count = self.loaded.matrix.shape, self.loaded.matrix.nnz
        reg = REG * np.sqrt(shape[0] * shape[1]) / count
        blocks = {"numUserBlocks": peers.THREADS, "numItemBlocks": peers.THREADS}
        return ALS(rank=K, maxIter=sweeps, alpha=ALPHA, regParam=reg, implicitPrefs=True, **blocks)

    def als(self) -> None:
        data, settings = self.loaded, (self.train, K, SWEEPS, ALPHA, REG)
        loss = partial(peers.als_loss, data, alpha=ALPHA, reg=REG)

        def of_frames(model: Any) -> str:
            sides = (model.userFactors, data.users), (model.itemFactors, data.items)
            return loss(*(peers.in_order(*side) for side in sides))

        entries = [
            ours("ours", partial(self._als().fit, self.train), of_frames),
            ours("ours via Spark", partial(self._als().fit, self.filtered), of_frames),
            ours(
                "distributed",
                partial(self._als(execution="distributed").fit, self.train),
                of_frames,
            ),
            Entry(
                "implicit",
                partial(peers.implicit_als, *settings),
                lambda m: loss(m.user_factors, m.item_factors),
            ),
            Entry(
                "irspack",
                partial(peers.irspack_als, *settings),
                lambda m: loss(m.get_user_embedding(), m.get_item_embedding()),
            ),
            Entry("Spark ALS", partial(self._spark_als().fit, self.train), of_frames),
            Entry("the peers' loading alone", partial(peers.load, self.train)),
            ours("ours, loading alone", partial(r4.Popularity().fit, self.train)),
        ]
        self.track.race(f"Implicit ALS, k={K}, {SWEEPS} sweeps", entries)

    def serve(self) -> None:
        local = self._als().fit(self.train)
        spread = self._als(1, execution="distributed", initialModel=local).fit(self.train)
        spark_model, peer = (
            self._spark_als(1).fit(self.train),
            peers.implicit_als(self.train, K, SWEEPS, ALPHA, REG),
        )
        path, spark = str(self.scratch / "lists"), self.train.sparkSession

        def written(lists: Callable[[], DataFrame]) -> Callable[[], None]:
            return lambda: lists().write.mode("overwrite").parquet(path)

        def implicit_top() -> pa.Table:
            return peers.implicit_top(peer, self.loaded, 10)

        entries = [
            ours("ours", written(local.recommend)),
            ours("distributed", written(spread.recommend)),
            Entry(
                "implicit, to a DataFrame", written(lambda: spark.createDataFrame(implicit_top()))
            ),
            Entry(
                "implicit, written by Arrow", lambda: pq.write_table(implicit_top(), f"{path}.pq")
            ),
            Entry("Spark ALS", written(partial(spark_model.recommendForAllUsers, 10))),
            Entry(
                "our ranks of the test rows",
                lambda: drain(local.transform(self.test, {local.rankCol: "rank"})),
            ),
        ]
        self.track.race("Top 10 for all users, written to parquet", entries)
        models = {"ours": local, "distributed": spread, "Spark ALS": spark_model}
        entries = [
            Entry(name, lambda m=m: drain(m.transform(self.train)), ours=m is not spark_model)
            for name, m in models.items()
        ]
        self.track.race("transform on every training pair", entries)

    def svd(self) -> None:
        def fit(frame: DataFrame, **settings: str) -> Callable[[], Any]:
            return partial(r4.SingleValueDecomposition(k=50, **settings).fit, frame)

        def summed(result: Any) -> str:
            return f"sum of s {np.sum(getattr(result, 'singularValues', result)):.6f}"

        entries = [
            ours("rowmatrix", fit(self.train), summed),
            ours("lanczos", fit(self.train, solver="lanczos"), summed),
            ours("distributed", fit(self.train, solver="lanczos", execution="distributed"), summed),
            Entry("SciPy svds", partial(peers.scipy_svd, self.train, 50), summed),
            Entry(
                "CoordinateMatrix, JVM",
                partial(peers.coordinate_svd, self.train, 50, in_jvm=True),
                summed,
            ),
            Entry(
                "CoordinateMatrix, PySpark",
                partial(peers.coordinate_svd, self.train, 50, in_jvm=False),
                summed,
            ),
        ]
        self.track.race("SVD, k=50", entries)

    def pipeline(self) -> None:
        stages = workbook_stages()
        entries = [
            ours("two stages", partial(Pipeline(stages=stages[:2]).fit, self.train)),
            Entry("three stages", partial(Pipeline(stages=stages).fit, self.train)),
        ]
        self.track.race("The workbook's Pipeline, k=20", entries)

    def _rmse(
        self, scores: Callable[[Any, pa.Table], np.ndarray] | None = None
    ) -> Callable[[Any], str]:
        test = self.test.limit(100_000).toArrow()

        def rmse(model: Any) -> str:
            if scores:
                predicted, truth = scores(model, test), test["rating"].to_numpy()
            else:
                scored = model.transform(self.test.sparkSession.createDataFrame(test)).toArrow()
                predicted, truth = scored["score"].to_numpy(), scored["rating"].to_numpy()
            clipped = np.clip(predicted, truth.min(), truth.max())
            return f"RMSE {np.sqrt(np.mean((clipped - truth) ** 2)):.4f}"

        return rmse

    def _descents(self, kind: Any, k: int, reg: float) -> list[Entry]:
        plain = {"k": k, "maxIter": 20, "tol": 0}
        return [
            ours(
                "ours",
                partial(kind(regParam=reg, stepSize=0.02, **plain).fit, self.train),
                self._rmse(),
            ),
            ours("choosing settings", partial(kind(**plain).fit, self.train), self._rmse()),
        ]

    def sgd(self) -> None:
        surprise = partial(peers.surprise_fit, self.train, "SVD", n_factors=K, n_epochs=20)
        entries = [
            Entry(
                "Cornac",
                partial(peers.cornac_mf, self.train, K, 20),
                self._rmse(peers.cornac_scores),
            ),
            Entry("Surprise", surprise, self._rmse(peers.surprise_scores)),
        ]
        self.track.race(
            f"SGD, k={K}, 20 epochs", self._descents(r4.MatrixFactorization, K, 0.03) + entries
        )

    def svdpp(self) -> None:
        surprise = partial(
            peers.surprise_fit, self.train, "SVDpp", n_factors=20, n_epochs=20, cache_ratings=True
        )
        peer = Entry("Surprise", surprise, self._rmse(peers.surprise_scores))
        self.track.race("SVD++, k=20, 20 epochs", [*self._descents(r4.SVDPlusPlus, 20, 0.02), peer])

    def knn(self) -> None:
        entries = [
            ours("ours", partial(r4.ItemKNN(neighbors=100).fit, self.train)),
            Entry("implicit", partial(peers.implicit_cosine, self.train, 100)),
        ]
        self.track.race("Item cosine, 100 neighbours", entries)
