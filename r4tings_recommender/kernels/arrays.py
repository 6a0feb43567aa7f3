"""Between Arrow and NumPy: ids, vectors and lists."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r4tings_recommender.kernels.csr import Csr, offsets
from r4tings_recommender.kernels.jit import kernel


def joined(column: Any) -> pa.Array:
    """The column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def numbers(column: Any, dtype: Any = None) -> np.ndarray:
    """A writable array, since a read-only one is another type to Numba and compiles afresh."""
    return np.require(joined(column).to_numpy(zero_copy_only=False), dtype, ["C", "W"])


def to_vectors(matrix: np.ndarray) -> pa.Array:
    starts = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(starts, matrix.ravel())


def from_vectors(column: Any, width: int) -> np.ndarray:
    return numbers(pc.list_flatten(column)).reshape(len(column), width)


def from_lists(indices: Any, values: Any) -> Csr:
    indptr = offsets(numbers(pc.list_value_length(indices)))
    return Csr(indptr, numbers(pc.list_flatten(indices)), numbers(pc.list_flatten(values)))


def take(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows of the array; zeros for each -1."""
    if not len(array):
        return np.zeros((len(rows), *array.shape[1:]), array.dtype)
    taken = array.take(rows, axis=0)
    taken[rows < 0] = 0
    return taken


def distinct(*columns: Any) -> pa.Array:
    """The ids that occur, sorted. An id's place in such a list is its index."""
    found = [pc.unique(column) for column in columns]
    kind = pa.unify_schemas(
        [pa.schema({"id": ids.type}) for ids in found], promote_options="permissive"
    ).types[0]
    return pc.unique(pa.concat_arrays([ids.cast(kind) for ids in found])).drop_null().sort()


def positions(ids: Any, known: pa.Array) -> np.ndarray:
    """Where each id stands in `known`; -1 for one that does not. Integer widths mix."""
    if ids.type != known.type and pa.types.is_integer(known.type):
        ids, known = ids.cast(pa.int64()), known.cast(pa.int64())
    return numbers(pc.index_in(ids, value_set=known).fill_null(-1), np.int32)


def spread(ids: pa.Array, count: int) -> np.ndarray:
    """One of `count` buckets for each id, which depends on nothing but the id."""
    if pa.types.is_integer(ids.type):
        keys = numbers(ids, np.int64).view(np.uint64)
    else:
        text = ids if pa.types.is_binary(ids.type) else ids.cast(pa.string())
        _, starts, data = text.buffers()
        keys = np.empty(len(text), np.uint64)
        bounds = np.frombuffer(starts, np.int32)[text.offset :][: len(text) + 1].copy()
        used = np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]].copy()
        _hash_text(bounds - bounds[0], used, keys)
    # Fibonacci hashing: the high bits of this product are well mixed, even for ids in a row.
    mixed = keys * np.uint64(0x9E3779B97F4A7C15)
    mixed >>= np.uint64(32)
    mixed *= np.uint64(count)
    mixed >>= np.uint64(32)
    return mixed.astype(np.int32)


@kernel
def _hash_text(bounds: np.ndarray, data: np.ndarray, out: np.ndarray) -> None:
    """64-bit FNV-1a."""
    for row in range(len(out)):
        key = np.uint64(0xCBF29CE484222325)
        for j in range(bounds[row], bounds[row + 1]):
            key = (key ^ np.uint64(data[j])) * np.uint64(0x100000001B3)
        out[row] = key


def gulps(batches: Iterable[pa.RecordBatch], size: int = 32 << 20) -> Iterator[pa.Table]:
    """Spark's small batches, gathered into tables of about `size` bytes."""
    held, weight = [], 0
    for batch in batches:
        if batch.num_rows:
            held.append(batch)
            weight += batch.get_total_buffer_size()
        if weight >= size:
            yield pa.Table.from_batches(held)
            held, weight = [], 0
    if held:
        yield pa.Table.from_batches(held)
