"""The `verbose` tables: a corner of the user-by-item grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from r4tings_recommender.core.log import show
from r4tings_recommender.kernels.sides import ItemSide, Users

USERS, ITEMS = 10, 12


def show_grid(title: str, rows: Sequence[Any], columns: Sequence[Any], values: np.ndarray) -> None:
    cells = [["", *map(str, columns)]]
    cells += [
        [str(row), *("" if np.isnan(v) else f"{v:.7f}" for v in line)]
        for row, line in zip(rows, values, strict=True)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True))
        for line in cells
    )
    show("\n".join([title, *lines]))


class Corner:
    """The first users by the first items."""

    def __init__(self, side: ItemSide, users: Users, user_count: int) -> None:
        self.side, self.users = side, users
        self.user_ids, self.item_ids = users.ids.to_pylist(), side.ids[:ITEMS].to_pylist()
        shape = len(self.user_ids), len(self.item_ids)
        whole = user_count, len(side.ids)
        self.note = (
            "" if shape == whole else " (a corner of {:,} users by {:,} items)".format(*whole)
        )
        rows, columns = np.indices(shape, np.int32).reshape(2, -1)
        self.scores = side.scores(users).pairs(rows, columns).reshape(shape)
        self.history, shown = (
            np.full(shape, np.nan),
            users.history.where(users.history.indices < ITEMS),
        )
        self.history[shown.rows, shown.indices] = shown.values

    def show(self, title: str, values: np.ndarray) -> None:
        show_grid(title + self.note, self.user_ids, self.item_ids, values)

    def show_items(self, title: str, rows: Sequence[Any], values: np.ndarray) -> None:
        show_grid(title, rows, self.item_ids, values[:ITEMS].reshape(len(self.item_ids), -1).T)

    def show_users(self, title: str, columns: Sequence[Any], values: np.ndarray) -> None:
        show_grid(title, self.user_ids, columns, values.reshape(len(self.user_ids), -1))
