"""A model's tables as parquet, on any file system."""

import os
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq

from r4tings_recommender.core import resources
from r4tings_recommender.core.filesystem import Location, is_connect
from r4tings_recommender.core.intake import Rows, as_frame, gather
from r4tings_recommender.kernels.threads import parallel, slices

_FILE_BYTES = 32 << 20


def write_table(rows: Rows, folder: Location) -> None:
    if not isinstance(rows, pa.Table) or is_connect(folder.spark):
        as_frame(folder.spark, rows).write.parquet(folder.path)
        return
    # Arrow writes a table of the driver's several times faster than Spark, and spares its heap.
    with tempfile.TemporaryDirectory() as scratch:

        def write(part: slice) -> None:
            name = f"part-{part.start:012}.parquet"
            pq.write_table(rows[part], os.path.join(scratch, name), store_schema=False)

        parallel(write, slices(len(rows), max(1, len(rows) * _FILE_BYTES // rows.nbytes)))
        folder.upload(scratch)


def read_table(folder: Location, execution: str, nbytes: int = 0) -> Rows:
    if 4 * nbytes > resources.python_memory(folder.spark):
        execution = "distributed"
    frame = folder.spark.read.parquet(folder.pattern)
    return gather(frame, {name: name for name in frame.columns}, execution)
