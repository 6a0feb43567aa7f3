"""What every task on an executor needs around its own work."""

import gc
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa

from r4tings_recommender.kernels.threads import using_threads

# Spark collects garbage after every task, which Numba's many objects would make slow.
_freeze_once = cache(gc.freeze)


def threaded(threads: int, task: Callable[[Any], Iterator[Any]], batches: Any) -> Iterator[Any]:
    _freeze_once()
    with using_threads(threads):
        yield from task(batches)


def emitted(table: pa.Table, schema: pa.Schema) -> list[pa.RecordBatch]:
    return table.cast(schema).to_batches(max_chunksize=1 << 16)


def free_memory(_: Any = None) -> int:
    """Bytes that the machine, or the container, has left for this process."""
    free = psutil.virtual_memory().available
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            free = min(free, int(Path(limit).read_text()) - psutil.Process().memory_info().rss)
    return free
