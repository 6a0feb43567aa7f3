"""The peers, each from a Spark DataFrame to a usable result, and the measures of quality."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from pyspark.sql import DataFrame
from threadpoolctl import threadpool_limits

THREADS = os.cpu_count() or 1


@dataclass
class Loaded:
    users: pa.Array
    items: pa.Array
    matrix: sp.csr_matrix


def load(ratings: DataFrame, dtype: Any = np.float32) -> Loaded:
    table = ratings.toArrow()
    user, item = (table[name].combine_chunks().dictionary_encode() for name in ("user", "item"))
    cells = user.indices.to_numpy(), item.indices.to_numpy()
    matrix = sp.csr_matrix((table["rating"].to_numpy().astype(dtype), cells))
    return Loaded(user.dictionary, item.dictionary, matrix)


def in_order(factors: DataFrame, ids: pa.Array) -> np.ndarray:
    table = factors.toArrow()
    features = table["features"].take(pa.compute.index_in(ids, table["id"].combine_chunks()))
    return features.combine_chunks().flatten().to_numpy().reshape(len(ids), -1)


def als_loss(data: Loaded, x: np.ndarray, y: np.ndarray, alpha: float, reg: float) -> str:
    x, y, cells = x.astype(np.float64), y.astype(np.float64), data.matrix.tocoo()
    loss = np.sum((x.T @ x) * (y.T @ y)) + reg * (np.sum(x * x) + np.sum(y * y))
    for start in range(0, cells.nnz, 20_000):
        part = slice(start, start + 20_000)
        score = np.einsum("ij,ij->i", x[cells.row[part]], y[cells.col[part]])
        loss += np.sum((1 + alpha * cells.data[part]) * (1 - score) ** 2 - score**2)
    return f"loss {loss / cells.nnz:.5f}"


def implicit_als(ratings: DataFrame, k: int, sweeps: int, alpha: float, reg: float) -> Any:
    from implicit.cpu.als import AlternatingLeastSquares

    data = load(ratings)
    data.matrix.data = 1 + alpha * data.matrix.data  # Its input is the whole confidence.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(k, reg, iterations=sweeps, random_state=0)
        model.fit(data.matrix, show_progress=False)
    return model


def irspack_als(ratings: DataFrame, k: int, sweeps: int, alpha: float, reg: float) -> Any:
    from irspack import IALSRecommender

    return IALSRecommender(
        load(ratings).matrix * alpha,
        n_components=k,
        alpha0=1.0,
        reg=reg,
        nu=0.0,
        loss_type="ORIGINAL",
        train_epochs=sweeps,
        n_threads=THREADS,
    ).learn()


def implicit_top(model: Any, data: Loaded, count: int) -> pa.Table:
    with threadpool_limits(1, "blas"):
        items, scores = model.recommend(np.arange(len(data.users)), data.matrix, N=count)
    users = data.users.take(np.repeat(np.arange(len(items)), count))
    return pa.table(
        {"user": users, "item": data.items.take(items.ravel()), "score": scores.ravel()}
    )


def implicit_cosine(ratings: DataFrame, neighbours: int) -> Any:
    from implicit.nearest_neighbours import CosineRecommender

    model = CosineRecommender(neighbours)
    model.fit(load(ratings, np.float64).matrix, show_progress=False)
    return model


def coordinate_svd(ratings: DataFrame, k: int, *, in_jvm: bool) -> np.ndarray:
    """CoordinateMatrix to computeSVD, U included. In the JVM, no row passes through Python."""
    from pyspark.mllib.linalg.distributed import CoordinateMatrix

    cells = ratings.selectExpr("bigint(user)", "bigint(item)", "double(rating)")
    if in_jvm:
        api = ratings.sparkSession._jvm.org.apache.spark.mllib.api.python.PythonMLLibAPI()
        matrix = CoordinateMatrix(api.createCoordinateMatrix(cells._jdf, 0, 0))
    else:
        matrix = CoordinateMatrix(cells.rdd.map(tuple))
    rows = matrix.toIndexedRowMatrix()
    cached = rows._java_matrix_wrapper._java_model.rows().cache()
    found = rows.computeSVD(k, computeU=True)
    found.U._java_matrix_wrapper._java_model.rows().count()
    cached.unpersist(True)
    return found.s.toArray()


def scipy_svd(ratings: DataFrame, k: int) -> np.ndarray:
    return sp.linalg.svds(load(ratings, np.float64).matrix, k)[1]


def cornac_mf(ratings: DataFrame, k: int, epochs: int) -> tuple[Any, Loaded]:
    import cornac

    data = load(ratings)
    cells = data.matrix.tocoo()
    maps = [{n: n for n in range(size)} for size in cells.shape]
    triples = cells.row.astype(np.int64), cells.col.astype(np.int64), cells.data
    model = cornac.models.MF(k=k, max_iter=epochs, num_threads=THREADS, verbose=False)
    return model.fit(cornac.data.Dataset(*cells.shape, *maps, triples)), data


def cornac_scores(fitted: tuple[Any, Loaded], test: pa.Table) -> np.ndarray:
    model, data = fitted
    u = pa.compute.index_in(test["user"], data.users).fill_null(0).to_numpy()
    i = pa.compute.index_in(test["item"], data.items).fill_null(0).to_numpy()
    products = np.einsum("ij,ij->i", model.u_factors[u], model.i_factors[i])
    return model.global_mean + model.u_biases[u] + model.i_biases[i] + products


def surprise_fit(ratings: DataFrame, kind: str, **settings: Any) -> Any:
    import surprise

    frame = ratings.toArrow().to_pandas()
    reader = surprise.Reader(rating_scale=(frame.rating.min(), frame.rating.max()))
    train = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
    return getattr(surprise, kind)(random_state=0, **settings).fit(train)


def surprise_scores(model: Any, test: pa.Table) -> np.ndarray:
    pairs = zip(test["user"].to_pylist(), test["item"].to_pylist(), strict=True)
    return np.array([model.predict(user, item).est for user, item in pairs])
