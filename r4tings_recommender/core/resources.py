"""What the driver and the cluster can really hold and run."""

import os

from pyspark.sql import SparkSession

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import is_connect
from r4tings_recommender.kernels.executors import free_memory

# The item side travels to every task as one array.
MOST_ITEM_NUMBERS = 250_000_000
_CONNECT_MESSAGE = 96 << 20


def _bytes(spark: SparkSession, key: str, default: str, unit: str = "b") -> int:
    size = spark.conf.get(key, default) or default
    utils = spark._jvm.org.apache.spark.network.util.JavaUtils  # type: ignore[union-attr]
    return utils.byteStringAsBytes(size + unit if size.isdigit() else size)


def is_local_master(spark: SparkSession) -> bool:
    return not is_connect(spark) and str(spark.sparkContext.master).split("[")[0] == "local"


def _in_cluster_mode(spark: SparkSession) -> bool:
    return not is_connect(spark) and spark.conf.get("spark.submit.deployMode", "") == "cluster"


def heap(spark: SparkSession) -> int:
    return spark._jvm.java.lang.Runtime.getRuntime().maxMemory()  # type: ignore[union-attr]


def result_limit(spark: SparkSession) -> float:
    return _bytes(spark, "spark.driver.maxResultSize", "1g") or float("inf")


def transfer_limit(spark: SparkSession) -> float:
    """Bytes that can pass through the driver's JVM at once. Spark holds several copies of them."""
    if is_connect(spark):
        return _CONNECT_MESSAGE
    return min(heap(spark) / 6, result_limit(spark) / 2)


def python_memory(spark: SparkSession) -> float:
    """Bytes that this process may still take."""
    free = free_memory()
    if _in_cluster_mode(spark):
        # The container is the heap plus this, and Python lives in the latter.
        default = f"{max(384 << 20, heap(spark) // 10)}b"
        free = min(free, _bytes(spark, "spark.driver.memoryOverhead", default, "m"))
    return 0.7 * free


def parallelism(spark: SparkSession) -> int:
    """How many tasks run at once."""
    if is_connect(spark):
        return int(spark.conf.get("spark.default.parallelism", None) or 8)
    return max(1, spark.sparkContext.defaultParallelism // task_threads(spark))


def task_threads(spark: SparkSession) -> int:
    return max(1, int(float(spark.conf.get("spark.task.cpus", None) or 1)))


def tasks_an_executor(spark: SparkSession) -> int:
    cores = spark.conf.get("spark.executor.cores", None)
    if is_local_master(spark):
        return parallelism(spark)
    return max(1, int(cores or 1) // task_threads(spark))


def driver_threads(spark: SparkSession) -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if is_local_master(spark):
        return min(cores, spark.sparkContext.defaultParallelism)
    if _in_cluster_mode(spark):
        return min(cores, int(spark.conf.get("spark.driver.cores", None) or 1))
    return cores


def check_item_side(spark: SparkSession, items: int, width: int, param: str, copies: float) -> None:
    """Refuse an item side of `width` numbers an item, of which the driver needs so many copies."""
    mend = f"Lower {param}, or leave out the rarest items."
    if items * width > MOST_ITEM_NUMBERS:
        raise InputError(
            f"{items:,} items times {param}={width:,} is over the limit of "
            f"{MOST_ITEM_NUMBERS:,}. {mend}"
        )
    needed, free = items * width * 4 * copies, python_memory(spark)
    if needed > free:
        raise InputError(
            f"{items:,} items at {param}={width:,} need {needed / 2**30:.1f} GiB in the driver's "
            f"Python process, which can spare {free / 2**30:.1f}. {mend}"
        )
