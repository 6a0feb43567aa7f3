"""Run a Spark write such that nothing is still writing once it has failed or been interrupted."""

import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from pyspark.sql import SparkSession

POLL_SECONDS = 0.1
LAST_TASK_POLLS = 50


def run_to_rest(spark: SparkSession, write: Callable[[], None]) -> None:
    """Ctrl-C alone ends only Python's wait: a write still being planned would go on in the JVM."""
    context, tag = spark.sparkContext, f"r4tings-{uuid.uuid4().hex}"

    # The caller's job group and scheduler pool belong to its thread.
    properties = context._jsc.sc().getLocalProperties().clone()

    def tagged() -> None:
        context._jsc.sc().setLocalProperties(properties)
        context.addJobTag(tag)
        write()

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(tagged)
        try:
            job.result()
        except BaseException:
            while wait([job], POLL_SECONDS).not_done:
                context.cancelJobsWithTag(tag)
            # Tasks outlive their job for a moment, and would create their folders anew.
            tracker = context._jsc.sc().statusTracker()
            for _ in range(LAST_TASK_POLLS):
                if not any(executor.numRunningTasks() for executor in tracker.getExecutorInfos()):
                    break
                time.sleep(POLL_SECONDS)
            raise
