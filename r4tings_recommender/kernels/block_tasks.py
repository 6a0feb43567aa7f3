"""What a fit runs on an executor: generators from Arrow batches to Arrow batches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r4tings_recommender.kernels import arrays, packing
from r4tings_recommender.kernels.cells import CELLS, Batches, cell, opened
from r4tings_recommender.kernels.executors import emitted
from r4tings_recommender.kernels.packing import Block, Totals
from r4tings_recommender.kernels.sides import as_table
from r4tings_recommender.kernels.simd import aligned_zeros
from r4tings_recommender.kernels.threads import slices

Shapes = Mapping[str, tuple[tuple[int, ...], Any]]
_PIECE = 1 << 19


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


def from_files(
    task: Callable[[Batches], Batches], shares: list[list[Callable[[], Batches]]], batches: Batches
) -> Batches:
    """Run a task on the shares of some files whose numbers come in, read here by Arrow."""
    numbers = (number for batch in batches for number in batch["id"].to_pylist())
    return task(batch for number in numbers for read in shares[number] for batch in read())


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


def tabulate(task: Callable[[Block], Any], schema: pa.Schema, batches: Batches) -> Batches:
    for _, block in opened(batches):
        yield from emitted(as_table(task(block)), schema)
