"""What runs on an executor: generators from Arrow batches to Arrow batches.

Blocks and partial sums travel as cells: rows of a number and a pickle. They live for one job and
are never saved.
"""

import gc
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r4tings_recommender.kernels import arrays, packing
from r4tings_recommender.kernels.packing import Block
from r4tings_recommender.kernels.sides import Users
from r4tings_recommender.kernels.simd import aligned_zeros
from r4tings_recommender.kernels.threads import slices, using_threads

Batches = Iterator[pa.RecordBatch]
Shapes = Mapping[str, tuple[tuple[int, ...], Any]]
Totals = dict[str, np.ndarray]
Annotator = Callable[[Users, pa.Array, pa.Array], list[pa.Array]]

CELLS = pa.schema({"key": pa.int64(), "cell": pa.binary()})
_PIECE = 1 << 19
_NARROWER = {"int32": np.uint16, "float64": np.float32}
# Spark collects garbage after every task, which Numba's many objects would make slow.
_freeze_once = cache(gc.freeze)


def threaded(threads: int, task: Callable[[Any], Iterator[Any]], batches: Any) -> Iterator[Any]:
    _freeze_once()
    with using_threads(threads):
        yield from task(batches)


class _NarrowPickler(pickle.Pickler):
    """Sends an array in half its width where that loses nothing: bytes are most of the cost."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.size > 4096 and value.dtype.name in _NARROWER:
            with np.errstate(all="ignore"):
                for part in (value.flat[:64], value):
                    narrow = part.astype(_NARROWER[value.dtype.name])
                    if not np.array_equal(narrow, part):
                        return NotImplemented
            return np.array, (narrow, value.dtype)
        return NotImplemented


def cell(key: int, value: Any) -> pa.RecordBatch:
    stream = pa.BufferOutputStream()
    _NarrowPickler(stream, protocol=5).dump(value)
    data = stream.getvalue()
    bounds = pa.py_buffer(np.array([0, data.size], np.int32))
    column = pa.Array.from_buffers(pa.binary(), 1, [None, bounds, data])
    return pa.record_batch([pa.array([key], pa.int64()), column], schema=CELLS)


def opened(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    for batch in batches:
        for key, data in zip(batch["key"].to_pylist(), batch["cell"], strict=True):
            yield key, pickle.loads(data.as_buffer())


def _grouped(batches: Batches) -> dict[int, list[Any]]:
    groups = defaultdict(list)
    for key, value in opened(batches):
        groups[key].append(value)
    return groups


def zeros(shapes: Shapes) -> Totals:
    return {name: aligned_zeros(*shape) for name, shape in shapes.items()}


def add_pieces(totals: Totals, batches: Iterable[pa.RecordBatch]) -> None:
    for _, (name, part, values) in opened(batches):
        totals[name].reshape(-1)[part] += values


def _pieces(totals: Totals) -> Batches:
    """Totals in pieces that can be summed apart, under keys below zero."""
    parts = [(name, part) for name in totals for part in slices(totals[name].size, _PIECE)]
    for number, (name, part) in enumerate(parts):
        yield cell(-1 - number, (name, part, totals[name].reshape(-1)[part]))


def sum_pieces(batches: Batches) -> Batches:
    for key, pieces in _grouped(batches).items():
        name, part, first = pieces[0]
        # In double precision, so that the order in which they arrive does not show.
        total = np.sum([values for _, _, values in pieces], axis=0, dtype=np.float64)
        yield cell(key, (name, part, total.astype(first.dtype)))


def take_in(keep_unrated: bool, batches: Batches) -> Batches:
    """Cells of clean rows (key 0) and of their survey (key -1), and rows of distinct items."""
    for gulp in arrays.gulps(batches, 16 << 20):
        rows, found = packing.clean(gulp, keep_unrated=keep_unrated)
        items = pc.unique(rows["item"])
        for batch in (cell(0, rows.combine_chunks()), cell(-1, found)):
            yield batch.append_column("item", pa.nulls(1, items.type))
        blanks = [pa.nulls(len(items), kind) for kind in CELLS.types]
        yield pa.record_batch([*blanks, items], names=[*CELLS.names, "item"])


def cleaned(keep_unrated: bool, batches: Batches) -> Batches:
    for gulp in arrays.gulps(batches):
        yield from packing.clean(gulp, keep_unrated=keep_unrated)[0].to_batches()


def survey(keep_unrated: bool, batches: Batches) -> Batches:
    for gulp in arrays.gulps(batches):
        yield cell(0, packing.clean(gulp, keep_unrated=keep_unrated)[1])


def deal(items: pa.Array, routes: list[int], count: int, batches: Batches) -> Batches:
    for _, rows in opened(batches):
        for number, piece in enumerate(packing.split(rows, items, count)):
            if len(piece):
                yield cell(routes[number % len(routes)], (number, piece))


def pack(items: pa.Array, duplicates: str, batches: Batches) -> Batches:
    pieces = defaultdict(list)
    for _, (number, piece) in opened(batches):
        pieces[number].append(piece)
    for number in sorted(pieces):
        yield cell(
            number, packing.pack(number, pa.concat_tables(pieces.pop(number)), items, duplicates)
        )


def sweep(
    task: Callable[[Block, Totals], None], shapes: Shapes, keep: bool, batches: Batches
) -> Batches:
    totals = zeros(shapes)
    for key, block in opened(batches):
        task(block, totals)
        if keep:
            yield cell(key, block)
    yield from _pieces(totals)


def each(task: Callable[[Block], Any], batches: Batches) -> Batches:
    for key, block in opened(batches):
        yield cell(key, task(block))


def each_group(
    task: Callable[[int, int, list[Any]], Any], shares: int, batches: Batches
) -> Batches:
    for share, parts in _grouped(batches).items():
        yield cell(
            share, task(share, shares, [part for _, part in sorted(parts, key=lambda p: p[0])])
        )


def numbered(task: Callable[[Block], Any], block: Block) -> tuple[int, Any]:
    return block.number, task(block)


def _emitted(table: pa.Table, schema: pa.Schema) -> list[pa.RecordBatch]:
    return table.cast(schema).to_batches(max_chunksize=1 << 16)


def tabulate(task: Callable[[Block], Any], schema: pa.Schema, batches: Batches) -> Batches:
    for _, block in opened(batches):
        yield from _emitted(as_table(task(block)), schema)


def as_table(result: pa.Table | Users) -> pa.Table:
    return result.to_table() if isinstance(result, Users) else result


def _users(table: pa.Table, k: int) -> Users:
    return Users.union([Users.from_table(table, k)])


def _member(table: pa.Table, name: str) -> pa.Table:
    """One of the tables whose rows were sent together, each in a struct column of its own."""
    return pa.Table.from_struct_array(
        table[name].filter(pc.equal(table["member"], name)).combine_chunks()
    )


def answer(task: Callable[..., Any], k: int, schema: pa.Schema, batches: Batches) -> Batches:
    for table in arrays.gulps(batches):
        yield from _emitted(as_table(task(_users(table, k), {})), schema)


def answer_requests(
    task: Callable[..., Any], k: int, schema: pa.Schema, batches: Batches
) -> Batches:
    for table in arrays.gulps(batches, 1 << 62):
        requests = {name: _member(table, name) for name in table.column_names[1:]}
        yield from _emitted(as_table(task(_users(requests.pop("known"), k), requests)), schema)


def annotate(task: Annotator, users: Users, at: tuple[int, int], batches: Iterable[Any]) -> Batches:
    """Add columns to rows whose user and item are in the columns `at`."""
    for rows in arrays.gulps(batches):
        for column in task(users, *(arrays.joined(rows.column(place)) for place in at)):
            rows = rows.append_column(f"c{rows.num_columns}", column)
        yield from rows.to_batches()


def annotate_beside_users(
    task: Annotator, k: int, at: tuple[int, int], batches: Batches
) -> Batches:
    """The same, where the partition's users come first in the stream."""
    known: list[pa.Table] = []
    for table in arrays.gulps(batches):
        if len(more := _member(table, "known")) or not known:
            known.append(more)
            users = None
        if len(rows := _member(table, "rows")):
            users = users or _users(pa.concat_tables(known), k)
            yield from annotate(task, users, at, rows.to_batches())


def score_column(task: Annotator, users: Users, columns: Iterator[Any]) -> Iterator[pa.Array]:
    batches = (pa.record_batch(list(pair), names=["user", "item"]) for pair in columns)
    return (batch.column(2) for batch in annotate(task, users, (0, 1), batches))
