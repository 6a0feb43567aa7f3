"""What a model runs on an executor: generators from Arrow batches to Arrow batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from r4tings_recommender.kernels import arrays
from r4tings_recommender.kernels.cells import Batches
from r4tings_recommender.kernels.executors import emitted
from r4tings_recommender.kernels.sides import Users, as_table

Annotator = Callable[[Users, pa.Array, pa.Array], list[pa.Array]]


def _users(table: pa.Table, k: int) -> Users:
    return Users.union([Users.from_table(table, k)])


def _member(table: pa.Table, name: str) -> pa.Table:
    """One of the tables whose rows were sent together, each in a struct column of its own."""
    return pa.Table.from_struct_array(
        table[name].filter(pc.equal(table["member"], name)).combine_chunks()
    )


def answer(task: Callable[..., Any], k: int, schema: pa.Schema, batches: Batches) -> Batches:
    for table in arrays.gulps(batches):
        yield from emitted(as_table(task(_users(table, k), {})), schema)


def answer_requests(
    task: Callable[..., Any], k: int, schema: pa.Schema, batches: Batches
) -> Batches:
    for table in arrays.gulps(batches, 1 << 62):
        requests = {name: _member(table, name) for name in table.column_names[1:]}
        yield from emitted(as_table(task(_users(requests.pop("known"), k), requests)), schema)


def annotate(
    task: Annotator, users: Users, at: tuple[int, int], by_history: bool, batches: Iterable[Any]
) -> Batches:
    """Add columns to rows whose user and item are in the columns `at`."""
    # Work on a history is repeated for each gulp that holds the user, so take large ones.
    for rows in arrays.gulps(batches, (256 if by_history else 32) << 20):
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
            yield from annotate(task, users, at, True, rows.to_batches())


def score_column(task: Annotator, users: Users, columns: Iterator[Any]) -> Iterator[pa.Array]:
    batches = (pa.record_batch(list(pair), names=["user", "item"]) for pair in columns)
    return (batch.column(2) for batch in annotate(task, users, (0, 1), False, batches))
