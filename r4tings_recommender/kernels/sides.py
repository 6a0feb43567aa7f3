"""The two halves of a fitted model. The user side is sharded; the item side is shared."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import Self

from r4tings_recommender.kernels import arrays, csr
from r4tings_recommender.kernels.csr import Csr
from r4tings_recommender.kernels.packing import Block
from r4tings_recommender.kernels.scores import FactorScores, Scores


@dataclass
class Users:
    """Some users. A NaN in `history` is an item that was seen, but not learnt from."""

    ids: pa.Array
    bias: np.ndarray
    features: np.ndarray
    history: Csr

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.ids, self.bias, self.features, *self.history))

    @classmethod
    def from_table(cls, table: pa.Table, k: int) -> "Users":
        history = arrays.from_lists(table["items"], table["values"])
        features = arrays.from_vectors(table["features"], k)
        return cls(arrays.joined(table["user"]), arrays.numbers(table["bias"]), features, history)

    def to_table(self) -> pa.Table:
        history = self.history
        lists = {"items": history.listed(history.indices), "values": history.listed(history.values)}
        vectors = arrays.to_vectors(self.features)
        return pa.table({"user": self.ids, "bias": self.bias, "features": vectors, **lists})

    @classmethod
    def union(cls, parts: Sequence["Users"]) -> "Users":
        """All of them, sorted by id. Where an id recurs, the first wins."""
        ids = arrays.distinct(*(part.ids for part in parts))
        return cls(
            pa.concat_arrays([part.ids.cast(ids.type) for part in parts]),
            np.concatenate([part.bias for part in parts]),
            np.concatenate([part.features for part in parts]),
            csr.stacked([part.history for part in parts]),
        ).select(ids)

    def select(self, ids: pa.Array) -> "Users":
        """These users, in this order. An unknown one has zeros and no history."""
        if ids.equals(self.ids):
            return self
        rows = arrays.positions(ids, self.ids)
        bias, features = arrays.take(self.bias, rows), arrays.take(self.features, rows)
        return Users(ids, bias, features, self.history.take(rows))

    def without_history(self) -> "Users":
        return replace(self, history=csr.empty(len(self)))


def as_table(result: pa.Table | Users) -> pa.Table:
    return result.to_table() if isinstance(result, Users) else result


@dataclass(kw_only=True)
class ItemSide:
    """score = mean + user bias + item bias + user features . item features.

    Each algorithm's subclass says how a user follows from a history. Its array fields have one row
    an item and are saved as a table; its other fields are saved as JSON.
    """

    ids: pa.Array
    popularity: np.ndarray
    bias: np.ndarray
    features: np.ndarray
    mean: float = 0.0
    biased: bool = False
    scale: Sequence[float] | None = None  # The least and the greatest rating.

    scores_from_history: ClassVar[bool] = False
    # What `contributions` gives, besides the source items.
    explanation: ClassVar[tuple[str, ...]] = ("contribution",)

    @property
    def k(self) -> int:
        return self.features.shape[1]

    def solve(self, block: Block) -> Users:
        """The block's users, fitted to this item side. It ends a fit, and it folds users in."""
        blank = np.zeros((len(block.ids), self.k), self.features.dtype)
        return Users(block.ids, np.zeros(len(block.ids)), blank, block.history)

    def scores(self, users: Users) -> Scores:
        return FactorScores(users.features, self.features, self.mean + users.bias, self.bias)

    def uninformed(self, users: Users) -> np.ndarray:
        """Which users the model knows nothing about, so that they get the fallback list."""
        nothing = np.asarray(~users.features.any(axis=1))
        if self.biased and nothing.any():
            nothing &= users.history.row_sums(~np.isnan(users.history.values)) == 0
        return nothing

    def fallback_scores(self, users: Users) -> Scores:
        """By item bias, or else by popularity as a share of the most popular item's."""
        prior = self.bias if self.biased else self.popularity / self.popularity.max()
        return FactorScores(
            users.features[:, :0], self.features[:, :0], self.mean + users.bias, prior
        )

    def contributions(
        self, history: Csr, targets: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """One user's source items, and a targets-by-sources matrix for each `explanation`."""
        return history.indices[:0], [np.zeros((len(targets), 0))]

    def to_table(self) -> tuple[pa.Table, dict[str, Any]]:
        columns, rest = {"item": self.ids}, {"k": self.k}
        for name, value in ((f.name, getattr(self, f.name)) for f in fields(self)[1:]):
            if isinstance(value, Csr):
                columns[f"{name}_items"] = value.listed(value.indices)
                columns[f"{name}_values"] = value.listed(value.values)
            elif isinstance(value, np.ndarray):
                columns[name] = arrays.to_vectors(value) if value.ndim == 2 else value
            else:
                rest[name] = value
        return pa.table(columns), rest

    @classmethod
    def from_table(cls, table: pa.Table, rest: dict[str, Any]) -> Self:
        table, values = table.take(pc.sort_indices(table["item"])), {}
        for name in (f.name for f in fields(cls)[1:]):
            if name in rest:
                values[name] = rest[name]
            elif name not in table.column_names:
                values[name] = arrays.from_lists(table[f"{name}_items"], table[f"{name}_values"])
            elif pa.types.is_list(table[name].type):
                values[name] = arrays.from_vectors(table[name], rest["k"])
            else:
                values[name] = arrays.numbers(table[name])
        return cls(ids=arrays.joined(table["item"]), **values)
