"""Which columns each kind of file needs, and what is assumed where names do not tell."""

import re
from collections.abc import Mapping

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.io.names import USUAL, Choice, Columns, is_known, plain


def rating_roles(columns: Columns, choices: Mapping[str, Choice]) -> dict[str, int]:
    found = columns.assign(choices)
    if not columns.headed:
        columns.fill(found, "user", "item")
        times = [i for i in columns.spare(found) if columns.kinds[i] == "time"]
        if choices["timestamp"] is None and times:
            found["timestamp"] = times[0]
    columns.require(found, "user", "item")
    if choices["rating"] is not None or "rating" in found:
        return found
    spare = columns.filled(found)
    numbers = [i for i in spare if columns.kinds[i] == "number"]
    if not columns.headed and spare and numbers == spare[:1]:
        return found | {"rating": spare[0]}
    if columns.headed:
        spare = [i for i in numbers if not _is_key(columns.names[i])]
    else:
        spare = [i for i in spare if columns.kinds[i] != "time"]
    if spare:
        rivals = " or ".join(repr(columns.names[i]) for i in spare)
        raise InputError(
            f"column {rivals} might be the rating. "
            "Set `ratingCol` to the one that is, or to 'none' if the rows are plain events."
        )
    return found


def _is_key(name: str) -> bool:
    """Whether the name is that of another id, or of a data frame's row number."""
    return bool(re.search(r"(?i:(^|[\W_])id|^index|^unnamed: 0)$|[a-z]I[dD]$|^$", name))


def _with_bare_id(columns: Columns, found: dict[str, int]) -> None:
    """In a list of items, a column called `id` is the item, and `product_name` is not."""
    ids = [i for i in columns.spare(found) if plain(columns.names[i]) == "id"]
    if ids and (
        "item" not in found or not re.search("id$|^item$", plain(columns.names[found["item"]]))
    ):
        found["item"] = ids[0]


def title_roles(columns: Columns, choices: Mapping[str, Choice]) -> dict[str, int]:
    found = columns.assign({"title": choices["title"], "item": choices["item"]})
    if choices["item"] is None:
        _with_bare_id(columns, found)
    if not columns.headed or len(columns.names) == 2:
        columns.fill(found, "item", "title")
    columns.require(found, "item", "title")
    return found


def id_roles(columns: Columns, choices: Mapping[str, Choice]) -> dict[str, int]:
    found = columns.assign(choices)
    if choices["item"] is None and "user" not in found:
        _with_bare_id(columns, found)
    may_have_user = choices["user"] is None and "user" not in found
    if not columns.headed and may_have_user and len(columns.filled({})) > 1:
        columns.fill(found, "user")
    if not columns.headed or len(columns.names) == 1:
        columns.fill(found, "item")
    columns.require(found, "item")
    others = [columns.names[i] for i in columns.filled(found) if columns.names[i]]
    titled = any(plain(name) in tier for name in others for tier in USUAL["title"])
    others = [name for name in others if not is_known(name)]
    # Taking pairs for a plain list would apply one user's items to everyone.
    if may_have_user and "user" not in found and others and not titled:
        raise InputError(
            f"one of {others} might be the user. "
            "Set `userCol` to it, or to 'none' if this is a plain list of items."
        )
    return found
