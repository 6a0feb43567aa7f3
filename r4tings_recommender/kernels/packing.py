"""From rows of ratings to blocks of users.

Rows come as an Arrow table of `user` and `item`, and perhaps `rating`, `time` and `held`.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from r4tings_recommender.kernels.arrays import distinct, joined, numbers, positions, spread
from r4tings_recommender.kernels.csr import Csr, group, offsets, sort_pairs

RATED, HELD, UNRATED = range(3)
# The named arrays that a pass adds each block to.
Totals = dict[str, np.ndarray]


@dataclass
class Fault:
    """How many rows have some fault, and one of them."""

    count: int = 0
    example: dict[str, Any] | None = None

    def __add__(self, other: "Fault") -> "Fault":
        return Fault(self.count + other.count, self.example or other.example)


@dataclass
class Survey:
    """What one look at the rows found."""

    usable: int = 0
    invalid: Fault = field(default_factory=Fault)
    least: float = np.inf
    most: float = -np.inf

    def __add__(self, other: "Survey") -> "Survey":
        extremes = min(self.least, other.least), max(self.most, other.most)
        return Survey(self.usable + other.usable, self.invalid + other.invalid, *extremes)


@dataclass
class Block:
    """Some users with all their rows, and whatever an algorithm keeps for them between passes."""

    number: int
    ids: pa.Array
    rated: Csr
    held: Csr  # validation rows
    unrated: Csr
    repeats: Fault
    state: dict[str, Any] = field(default_factory=dict)
    cache: dict[str, Any] = field(default_factory=dict)  # Quicker to work out again than to send.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"cache": {}}

    @property
    def history(self) -> Csr:
        return self.rated.merged(self.held).merged(self.unrated)


def clean(rows: pa.Table, *, keep_unrated: bool) -> tuple[pa.Table, Survey]:
    """The usable rows, with `rating` as doubles (NaN where unrated)."""
    given = rows["rating"] if "rating" in rows.column_names else pa.array(np.ones(len(rows)))
    rating = given.cast(pa.float64(), safe=False)
    good = pc.is_finite(rating).fill_null(keep_unrated)
    for ids in (rows["user"], rows["item"]):
        good = pc.and_(good, pc.invert(pc.is_null(ids, nan_is_null=True)))
    columns = {name: rows[name] for name in rows.column_names}
    usable = pa.table(columns | {"rating": rating.fill_null(np.nan)})
    invalid = Fault()
    if not pc.all(good, min_count=0).as_py():
        bad = rows.filter(pc.invert(good))
        usable, invalid = usable.filter(good), Fault(len(bad), bad.slice(0, 1).to_pylist()[0])
    least, most = pc.min_max(usable["rating"]).as_py().values()
    extremes = () if least is None or np.isnan(least) else (least, most)
    return usable, Survey(len(usable), invalid, *extremes)


def indexed(rows: pa.Table, items: pa.Array) -> pa.Table:
    """The rows with each item's index in place of its id; -1 for an unknown item."""
    place = rows.column_names.index("item")
    return rows.set_column(place, "item", pa.array(positions(rows["item"], items)))


def split(rows: pa.Table, items: pa.Array, count: int) -> list[pa.Table]:
    """Index the items, and deal the rows out to `count` blocks by user."""
    rows = indexed(rows, items).combine_chunks()
    if count == 1:
        return [rows]
    starts, order = group(spread(joined(rows["user"]), count), count)
    return [rows.take(order[starts[b] : starts[b + 1]]) for b in range(count)]


def pack(number: int, rows: pa.Table, items: pa.Array, duplicates: str) -> Block:
    """One block from indexed rows. Rows of unknown items go, but their users stay."""
    coded = joined(pc.dictionary_encode(joined(rows["user"])))
    ids = distinct(coded.dictionary)
    user = positions(coded.dictionary, ids)[numbers(coded.indices)]
    item, value = numbers(rows["item"]), numbers(rows["rating"])
    kind = np.isnan(value) * np.int32(UNRATED)
    if "held" in rows.column_names:
        kind[numbers(rows["held"]) & (kind == RATED)] = HELD
    # The three kinds are sorted as one matrix, one below another; unknown items go below them all.
    kind[item < 0] = 3
    indptr, order = sort_pairs(kind * len(ids) + user, item + 1, 4 * len(ids), len(items) + 1)
    indptr = indptr[: 3 * len(ids) + 1]
    order = order[: indptr[-1]]
    matrix, repeats = Csr(indptr, item[order], value[order]), Fault()

    first = matrix.run_starts()
    if not first.all():
        at = order[first.argmin()]
        example = {"user": ids[user[at]].as_py(), "item": items[item[at]].as_py()}
        repeats = Fault(int((~first).sum()), example)
        time = numbers(rows["time"])[order] if duplicates == "latest" else None
        matrix = _combined(matrix, first, duplicates, time)
    rated, held, unrated = (matrix.between(n * len(ids), (n + 1) * len(ids)) for n in range(3))
    return Block(number, ids, rated, held, unrated, repeats)


def _combined(matrix: Csr, first: np.ndarray, rule: str, time: np.ndarray | None) -> Csr:
    starts = np.flatnonzero(first)
    sizes = np.diff(starts, append=len(first))
    if time is not None:
        # Of rows with the same time the largest rating wins, so that row order never matters.
        latest = time == np.repeat(np.maximum.reduceat(time, starts), sizes)
        values = np.maximum.reduceat(np.where(latest, matrix.values, -np.inf), starts)
    else:
        values = np.add.reduceat(matrix.values, starts) / (sizes if rule == "mean" else 1)
    return Csr(offsets(first)[matrix.indptr], matrix.indices[starts], values)


def census(block: Block, out: Totals) -> None:
    """Add the block to the counts that every algorithm starts from."""
    rated, width = block.rated, len(out["popularity"])
    out["popularity"] += np.bincount(rated.indices, minlength=width)
    out["item_sums"] += np.bincount(rated.indices, rated.values, width)
    out["users"] += len(block.ids)
    out["unrated"] += len(block.unrated.indices)
    out["held"] += len(block.held.indices)
    out["repeats"] += block.repeats.count


def extremes(block: Block) -> tuple[float, float]:
    """The least and the greatest of the block's ratings."""
    values = np.concatenate([block.rated.values, block.held.values])
    return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
