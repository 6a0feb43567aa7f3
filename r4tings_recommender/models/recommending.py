"""Top-N lists."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from r4tings_recommender.core import ids
from r4tings_recommender.core.columns import find
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.intake import Rows, gather
from r4tings_recommender.core.params import checked, flag, whole
from r4tings_recommender.core.ratings import surveyed
from r4tings_recommender.kernels.serving import Scoring, TopN
from r4tings_recommender.models import lists
from r4tings_recommender.models.fitted import FittedModel


class Recommending(FittedModel):
    def recommend(
        self,
        ratings: DataFrame | None = None,
        topN: int = 10,
        users: Any = None,
        *,
        candidates: DataFrame | None = None,
        exclude: DataFrame | None = None,
        excludeSeen: bool = True,
    ) -> DataFrame:
        """The best items for each user: user, item, `score`, `rank` and `fallback`, in order.

        ratings: more rows that count as seen. An unknown user here is folded in.
        users: an id, a list of ids or a DataFrame; by default everyone known.
        candidates: the allowed items, or the allowed (user, item) pairs.
        exclude: items, or (user, item) pairs, that are never listed.
        """
        requests = self._rating_request(ratings)
        if users is not None:
            requests["users"] = ids.named(users, self.getUserCol(), "userCol", self._users.id_type)
        allowed = np.full(self.numItems, True)
        for name, frame in (("pairs", candidates), ("exclude", exclude)):
            if frame is not None and find(frame, self.getUserCol()):
                requests[name] = self._pairs(frame)
            elif frame is not None:
                listed = np.isin(np.arange(self.numItems), self._item_places(frame))
                allowed &= listed if name == "pairs" else ~listed
        best = self._best_items(topN, requests, allowed, checked("excludeSeen", excludeSeen, flag))
        return lists.flat(
            best, self.getUserCol(), self.getItemCol(), self._list_score(), "fallback"
        )

    def recommendForAllUsers(self, numItems: int) -> DataFrame:
        """Each user's best unseen items, in the schema of Spark's ALSModel."""
        return lists.nested(self._best_items(numItems, {}), self.getUserCol(), self.getItemCol())

    def recommendForUserSubset(self, dataset: DataFrame, numItems: int) -> DataFrame:
        """The same for these users. One that is unknown gets the fallback list."""
        users = ids.named(dataset, self.getUserCol(), "userCol", self._users.id_type)
        return lists.nested(
            self._best_items(numItems, {"users": users}), self.getUserCol(), self.getItemCol()
        )

    def recommendForAllItems(self, numUsers: int) -> DataFrame:
        """Each item's best users among those who have not seen it, in the schema of ALSModel."""
        return self._best_users(None, numUsers)

    def recommendForItemSubset(self, dataset: DataFrame, numUsers: int) -> DataFrame:
        """The same for these items. One that is unknown is left out."""
        return self._best_users(dataset, numUsers)

    def _list_score(self) -> str:
        """A list's column is `score`, even where transform's default is `bias` or `usv`."""
        return self.getOutputCol() if self.isSet(self.outputCol) else "score"

    def _scoring(self) -> Scoring:
        return Scoring(self._side, self._values().get("clip", False))

    def _pair_columns(self, frame: DataFrame) -> tuple[str, str]:
        return (
            ids.id_column(frame, self.getUserCol(), "userCol", self._users.id_type),
            ids.id_column(frame, self.getItemCol(), "itemCol", self._side.ids.type),
        )

    def _pairs(self, frame: DataFrame) -> Rows:
        user, item = self._pair_columns(frame)
        return gather(frame, {"user": user, "item": item})

    def _rating_request(self, ratings: DataFrame | None) -> dict[str, Rows]:
        if ratings is None:
            return {}
        return {"ratings": surveyed(self._reading(ratings, ratings_optional=True))}

    def _user_type(self, requests: dict[str, Rows]) -> pa.DataType:
        kind = self._users.id_type
        for rows in requests.values():
            kind = ids.wider(kind, ids.user_type(rows))
        return kind

    def _best_items(
        self,
        count: int,
        requests: dict[str, Rows],
        allowed: np.ndarray | None = None,
        unseen: bool = True,
    ) -> DataFrame:
        search = TopN(
            self._scoring(), checked("topN", count, whole(1)), allowed, unseen, self.getDuplicates()
        )
        schema = lists.list_schema(self._user_type(requests), self._side.ids.type)
        only = next((name for name in ("users", "pairs") if name in requests), None)
        return lists.in_order(
            self._spark, self._users.serve(search.items, requests, schema, only), "owner"
        )

    def _best_users(self, items: DataFrame | None, count: int) -> DataFrame:
        count = checked("numUsers", count, whole(1))
        task = partial(TopN(self._scoring(), count).users, self._item_places(items))
        shards = self._users.serve(
            task, {}, lists.list_schema(self._side.ids.type, self._users.id_type)
        )
        return lists.nested(
            lists.best_of_shards(self._spark, shards, count), self.getItemCol(), self.getUserCol()
        )

    def _top_table(self, dataset: DataFrame, count: int, rank: str) -> DataFrame:
        """For the users of the input, whose rows count as seen if it has items."""
        if find(dataset, self.getItemCol()):
            requests = self._rating_request(dataset)
            rows = requests["ratings"]
            requests["users"] = (
                Pinned(rows.frame.select("user"))
                if isinstance(rows, Pinned)
                else rows.select(["user"])
            )
        else:
            requests = {
                "users": ids.named(dataset, self.getUserCol(), "userCol", self._users.id_type)
            }
        best = self._best_items(count, requests)
        return lists.flat(best, self.getUserCol(), self.getItemCol(), self._list_score(), rank=rank)
