"""What is like what, and why an item scores as it does."""

from functools import partial
from typing import Any, ClassVar

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type

from r4tings_recommender.core import ids
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.frames import Pinned
from r4tings_recommender.core.intake import as_frame, gather
from r4tings_recommender.core.local_users import LocalUsers
from r4tings_recommender.core.params import checked, optional, whole
from r4tings_recommender.kernels import arrays, explaining, similarity
from r4tings_recommender.kernels.sides import Users
from r4tings_recommender.models import lists
from r4tings_recommender.models.recommending import Recommending


class Relating(Recommending):
    _explains: ClassVar[bool] = True
    _relates: ClassVar[bool] = True

    def similarItems(self, topN: int = 10, items: Any = None) -> DataFrame:
        """The nearest items by cosine: item, `similar_item`, `similarity` and `rank`.

        items: an id, a list of ids or a DataFrame; by default all. Unknown ones are left out.
        """
        count = self._neighbour_count(topN)
        with self._computing():
            nearest = similarity.similar_items(self._side, self._item_places(items), count)
        return lists.flat(
            as_frame(self._spark, nearest), self.getItemCol(), "similar_item", "similarity"
        )

    def similarUsers(self, topN: int = 10, users: Any = None) -> DataFrame:
        """The nearest users by cosine: user, `similar_user`, `similarity` and `rank`."""
        count, kind = self._neighbour_count(topN), self._users.id_type
        task = partial(similarity.similar_users, self._side, self._queries(users), count)
        shards = self._users.serve(task, {}, lists.list_schema(kind, kind))
        nearest = lists.best_of_shards(self._spark, shards, count)
        return lists.flat(nearest, self.getUserCol(), "similar_user", "similarity")

    def explain(self, pairs: DataFrame, topN: int | None = None) -> DataFrame:
        """Each pair's score as a sum: user, item, `source_item`, `contribution` and `kind`.

        `kind` is "item" for an item of the user's history, largest first; "baseline" for the part
        that no item accounts for; and, with `topN`, "remainder" for the items past the first topN.
        """
        if not self._explains:
            raise InputError(
                f"A {type(self).__name__}'s score is not a sum over the user's history, so it has "
                "no explanation. ImplicitALS, ItemKNN, PureSVD, SingleValueDecomposition and "
                "BaselineSingleValueDecomposition models explain theirs."
            )
        side, requests = self._side, {"pairs": self._pairs(pairs)}
        item_type = to_arrow_type(pairs.schema[self._pair_columns(pairs)[1]].dataType)
        schema = pa.schema(
            {"user": self._user_type(requests), "item": ids.wider(side.ids.type, item_type)}
            | {"source_item": side.ids.type}
            | dict.fromkeys(side.explanation, pa.float64())
            | {"kind": pa.string()}
        )
        task = partial(
            explaining.explain, self._scoring(), checked("topN", topN, optional(whole(1)))
        )
        terms = self._users.serve(task, requests, schema, "pairs")
        if isinstance(terms, Pinned):
            order = F.col("kind") != "baseline", "kind", F.desc("contribution"), "source_item"
            frame = terms.frame.repartition("user").orderBy("user", "item", *order)
        else:
            frame = as_frame(self._spark, terms)
        return frame.toDF(self.getUserCol(), self.getItemCol(), *schema.names[2:])

    def _neighbour_count(self, count: int) -> int:
        if not self._relates:
            raise InputError(
                f"A {type(self).__name__} has no notion of likeness. "
                "The factor models and ItemKNN have."
            )
        return checked("topN", count, whole(1))

    def _queries(self, users: Any) -> Users:
        """The users to compare with all others, which every task needs whole."""
        store = self._users
        named = (
            None if users is None else ids.named(users, self.getUserCol(), "userCol", store.id_type)
        )
        if isinstance(store, LocalUsers) and not isinstance(named, Pinned):
            known = store.users.ids
            if named is not None:
                known = known.filter(arrays.positions(known, arrays.distinct(named["user"])) >= 0)
            return store.users.select(known)
        frame = store.frame()
        if named is not None:
            frame = frame.join(as_frame(self._spark, named), "user", "left_semi")
        if not self._side.scores_from_history:
            frame = frame.withColumns({name: F.slice(name, 1, 0) for name in ("items", "values")})
        rows = gather(frame, {name: name for name in frame.columns})
        if isinstance(rows, Pinned):
            rows.release()
            raise InputError(
                "similarUsers compares each user asked about with all others, and these are too "
                "many for the driver. Name fewer with `users`, or raise spark.driver.memory."
            )
        return Users.union([Users.from_table(rows, self._side.k)])
