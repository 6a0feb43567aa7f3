"""What every fitted model holds, and how it is saved, extended and released."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from typing_extensions import Self

from r4tings_recommender.core import compat, frames, ids, resources, tables
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location
from r4tings_recommender.core.intake import as_frame
from r4tings_recommender.core.local_users import LocalUsers, stored
from r4tings_recommender.core.persistence import Saveable
from r4tings_recommender.core.ratings import blocked
from r4tings_recommender.core.user_store import UserStore
from r4tings_recommender.core.validation import Reading
from r4tings_recommender.kernels import arrays
from r4tings_recommender.kernels.sides import ItemSide, Users
from r4tings_recommender.kernels.threads import using_threads
from r4tings_recommender.models import grids
from r4tings_recommender.models.params import ServingParams


@dataclass
class Fitted:
    """Shared by a model and its copies, and never changed."""

    side: Any
    users: UserStore
    histories: dict[str, list[float]] = field(default_factory=dict)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


class FittedModel(ServingParams, Saveable):
    _side_type: ClassVar[type[ItemSide]] = ItemSide

    @property
    def _fitted(self) -> Fitted:
        if "_state" not in vars(self):
            raise InputError(
                f"This {type(self).__name__} is empty. A model comes from fit or load."
            )
        return self._state

    @property
    def _side(self) -> Any:
        return self._fitted.side

    @property
    def _users(self) -> UserStore:
        return self._fitted.users

    @property
    def _spark(self) -> SparkSession:
        return self._users.spark

    def _adopt(self, fitted: Fitted) -> Self:
        self._state = fitted
        return self

    @property
    def numUsers(self) -> int:
        return self._users.count()

    @property
    def numItems(self) -> int:
        return len(self._side.ids)

    def foldIn(self, ratings: DataFrame) -> Self:
        """A new model that also serves these new or changed users. The item side is held fixed.

        The rows are each user's whole history, and replace the old.
        """
        side, old = self._side, self._users
        reading, execution = self._reading(ratings), self.getExecution()
        with self._computing(), blocked(reading, execution, None, side.k, side.ids) as data:
            new = data.blocks.users(side)
        if isinstance(old, LocalUsers) and isinstance(new, LocalUsers):
            users: UserStore = LocalUsers(old.spark, Users.union([new.users, old.users]))
        else:
            added = new.frame()
            both = old.frame().join(added.select("user"), "user", "left_anti").unionByName(added)
            users = stored(old.spark, frames.pin(both), side.k)
            new.release()
        return self.copy()._adopt(replace(self._fitted, users=users, token=uuid.uuid4().hex))

    def unpersist(self) -> Self:
        """Free this model's blocks in Spark. A distributed model cannot serve after."""
        self._users.release()
        return self

    def _reading(self, ratings: DataFrame, *, ratings_optional: bool = False) -> Reading:
        return Reading(
            ratings,
            self,
            fitted=(self._users.id_type, self._side.ids.type),
            keep_unrated=self._values().get("unratedAsImplicit", False),
            ratings_optional=ratings_optional,
        )

    @contextmanager
    def _computing(self) -> Iterator[None]:
        with using_threads(resources.driver_threads(self._spark)):
            yield

    def _item_frame(self, id_name: str, name: str, values: np.ndarray) -> DataFrame:
        column = arrays.to_vectors(values) if values.ndim == 2 else values
        return as_frame(self._spark, pa.table({"id": self._side.ids, "value": column})).toDF(
            id_name, name
        )

    def _item_places(self, items: Any) -> np.ndarray:
        """The indices of the known items among these ids; of all items for None."""
        known = self._side.ids
        if items is None:
            return np.arange(len(known), dtype=np.int32)
        rows = ids.named(items, self.getItemCol(), "itemCol", known.type)
        table = rows if isinstance(rows, pa.Table) else compat.to_arrow(rows.frame.distinct())
        places = np.unique(arrays.positions(table["user"], known))
        return places[places >= 0]

    def _show_tables(self, corner: grids.Corner) -> None:
        corner.show(self.getRatingCol() or "count", corner.history)
        corner.show(self.getOutputCol(), corner.scores)

    def _tell(self) -> Self:
        if self.getVerbose():
            self._show_tables(
                grids.Corner(self._side, self._users.first(grids.USERS), self.numUsers)
            )
        return self

    def _save_state(self, folder: Location) -> dict[str, Any]:
        items, scalars = self._side.to_table()
        tables.write_table(items, folder / "items")
        tables.write_table(self._users.rows(), folder / "users")
        sizes = {
            "users": self.numUsers,
            "items": self.numItems,
            "ratings": int(self._side.popularity.sum()),
        }
        return {
            "side": scalars,
            "histories": self._fitted.histories,
            "token": self._fitted.token,
            **sizes,
        }

    def _load_state(self, folder: Location, state: dict[str, Any]) -> None:
        side = self._side_type.from_table(
            tables.read_table(folder / "items", "local"), state["side"]
        )
        # A model that was fitted in a large driver may be opened in a small one.
        execution = "distributed" if self.getExecution() == "distributed" else "auto"
        size = state["ratings"] * 12 + state["users"] * (32 + side.features.itemsize * side.k)
        users = stored(folder.spark, tables.read_table(folder / "users", execution, size), side.k)
        if (users.count(), len(side.ids)) != (state["users"], state["items"]):
            users.release()
            raise InputError(f"The model's files under {folder} are incomplete.")
        self._adopt(Fitted(side, users, state["histories"], state["token"]))

    def __repr__(self) -> str:
        if "_state" not in vars(self):
            return super().__repr__()
        return f"{type(self).__name__}: uid={self.uid}, items={self.numItems}, k={self._side.k}"
