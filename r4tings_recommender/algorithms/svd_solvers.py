"""Two ways to the leading singular values and right singular vectors of the blocked ratings."""

import threading
from functools import partial
from typing import Any

import numpy as np
from pyspark import StorageLevel
from pyspark.sql.types import StructField, StructType

from r4tings_recommender.core import resources
from r4tings_recommender.core.filesystem import is_connect
from r4tings_recommender.core.ratings import Ratings
from r4tings_recommender.kernels import lanczos, svd
from r4tings_recommender.kernels.simd import LANES, aligned_zeros, padded

Decomposition = tuple[np.ndarray, np.ndarray]
# MLlib's ARPACK keeps state between calls, and two threads in it crash the JVM.
_row_matrix_lock = threading.Lock()


class Unsolved(Exception):
    """MLlib's solver gave no answer, or a wrong one."""


def _gram_operator(data: Ratings) -> lanczos.Operator:
    def apply(vectors: np.ndarray) -> np.ndarray:
        count, n = vectors.shape
        strips = aligned_zeros((padded(count) // LANES, n, LANES), np.float64)
        for strip, start in zip(strips, range(0, count, LANES), strict=True):
            strip[:, : count - start] = vectors[start : start + LANES].T
        sums = data.blocks.sum(
            partial(svd.gram_product, strips), {"product": (strips.shape, np.float64)}
        )
        return sums["product"].transpose(0, 2, 1).reshape(-1, n)[:count]

    return apply


def block_width(data: Ratings, k: int) -> int:
    """Wider blocks need fewer passes, which pays where each pass is a Spark job."""
    return (
        padded(k // 8)
        if data.blocks.local or len(data.items) > 100_000
        else max(48, padded(k // 4))
    )


def by_lanczos(data: Ratings, k: int, seed: int) -> Decomposition:
    return lanczos.leading(_gram_operator(data), len(data.items), k, block_width(data, k), seed)


def row_matrix_obstacle(data: Ratings, k: int) -> str | None:
    """Why MLlib's solver cannot take this job, if it cannot."""
    if is_connect(data.spark):
        return "Spark Connect has no RowMatrix"
    n = len(data.items)
    # It builds the whole Gram matrix in the driver's JVM, or else ARPACK's 2k vectors and V.
    needed = 8 * n * (5 * n if n < 100 or (k > n / 2 and n <= 15_000) else 6 * k)
    if needed > 0.7 * resources.heap(data.spark):
        return f"RowMatrix needs {needed >> 20:,} MiB of spark.driver.memory for {n:,} items, k={k}"
    return None


def by_row_matrix(data: Ratings, k: int) -> Decomposition:
    """MLlib's distributed `RowMatrix.computeSVD`, with its answer checked."""
    from py4j.protocol import Py4JJavaError
    from pyspark.mllib.linalg import VectorUDT
    from pyspark.mllib.linalg.distributed import RowMatrix

    n, spark = len(data.items), data.spark
    rows = data.blocks.frame(
        partial(svd.sparse_vectors, n), StructType([StructField("row", VectorUDT())])
    )
    frame = rows.frame.coalesce(resources.parallelism(spark)) if data.blocks.local else rows.frame
    matrix = RowMatrix(frame, data.users, n)  # type: ignore[call-overload]
    # Caching the JVM's own vectors spares each of ARPACK's many jobs from decoding the rows.
    vectors: Any = matrix._java_matrix_wrapper._java_model.rows()
    vectors.persist(spark.sparkContext._getJavaStorageLevel(StorageLevel.MEMORY_AND_DISK_DESER))
    if resources.is_local_master(spark):
        vectors.localCheckpoint()  # Nor need each job ship their lineage.
    try:
        with _row_matrix_lock:
            found = matrix.computeSVD(k, computeU=False, rCond=np.sqrt(lanczos.RANK_CUT).item())
        values, right = found.s.toArray(), found.V.toArray()
    except Py4JJavaError as error:
        if "ARPACK" not in str(error) and "singular values" not in str(error):
            raise
        raise Unsolved("did not converge") from error
    finally:
        vectors.unpersist(True)
        rows.release()
    if not len(values) or not (values > 0).all():
        raise Unsolved("found no component")
    if lanczos.misses_a_value(_gram_operator(data), values, right, k, block_width(data, k)):
        raise Unsolved("missed a repeated singular value")
    return values, right
