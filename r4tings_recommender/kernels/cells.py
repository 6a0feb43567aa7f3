"""How blocks and partial sums travel through Spark: as cells, rows of a number and a pickle.

They live for one job and are never saved.
"""

import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

Batches = Iterator[pa.RecordBatch]

CELLS = pa.schema({"key": pa.int64(), "cell": pa.binary()})
_PLAIN = (pa.int32(), pa.int64(), pa.float64())
_NARROWER = {"int32": np.uint16, "int64": np.int32, "float64": np.float32}


class _NarrowPickler(pickle.Pickler):
    """Sends an array in half its width where that loses nothing: bytes are most of the cost."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, pa.NumericArray) and value.type in _PLAIN and not value.null_count:
            return pa.array, (value.to_numpy(),)
        if type(value) is np.ndarray and value.size > 4096 and value.dtype.name in _NARROWER:
            with np.errstate(all="ignore"):
                for part in (value.flat[:64], value):
                    narrow = part.astype(_NARROWER[value.dtype.name])
                    if not np.array_equal(narrow, part):
                        return NotImplemented
            return np.array, (narrow, value.dtype)
        return NotImplemented


def _pickled(value: Any) -> pa.Buffer:
    stream = pa.BufferOutputStream()
    _NarrowPickler(stream, protocol=5).dump(value)
    return stream.getvalue()


class Narrowed:
    """Stands for a value in a task, and arrives as that value."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (_pickled(self.value),)


def cell(key: int, value: Any) -> pa.RecordBatch:
    data = _pickled(value)
    bounds = pa.py_buffer(np.array([0, data.size], np.int32))
    column = pa.Array.from_buffers(pa.binary(), 1, [None, bounds, data])
    return pa.record_batch([pa.array([key], pa.int64()), column], schema=CELLS)


def opened(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    for batch in batches:
        for key, data in zip(batch["key"].to_pylist(), batch["cell"], strict=True):
            yield key, pickle.loads(data.as_buffer())
