"""Tell a table's columns apart by their names and by what they hold."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.io.notation import is_number, is_time

Choice = str | int | None
Kind = Literal["empty", "number", "time", "text"]


def _id_tiers(own: str, others: str, bare: str) -> list[set[str]]:
    words = others.split()
    return [
        {own, own + "id"},
        {word + "id" for word in words} | set(bare.split()),
        set(words),
        {word + end for word in [own, *words] for end in ("name", "no", "key", "idx", "code")},
    ]


# For each role, the usual names from the surest to the least sure.
USUAL = {
    "user": _id_tiers(
        "user", "customer client member visitor reviewer account person profile listener", "uid"
    ),
    "item": _id_tiers(
        "item",
        "movie film product artist track song book article video game anime joke business content",
        "iid sku asin isbn stockcode",
    ),
    "rating": [
        {"rating", "ratings"},
        {"score", "stars", "rate", "overall", "bookrating", "userrating", "preference"},
        {"weight", "count", "plays", "playcount", "clicks", "views", "quantity", "value"},
    ],
    "timestamp": [
        {"timestamp", "ts", "unixreviewtime", "unixtime", "epoch"},
        {"datetime", "eventtime", "ratedat", "createdat"},
        {"date"},
        {"time"},
    ],
    "title": [
        {"title"},
        {"name"},
        {
            w + end
            for w in ("item", "movie", "product", "artist", "book")
            for end in ("title", "name")
        },
    ],
}
_KNOWN = {"id"}.union(*(tier for tiers in USUAL.values() for tier in tiers))


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_known(name: str) -> bool:
    return plain(name) in _KNOWN


def kind_of(values: list[str]) -> Kind:
    filled = [value for value in values if value]
    if not filled:
        return "empty"
    if 2 * sum(map(is_time, filled)) > len(filled):
        return "time"
    graded = (is_number(v.split(" ")[0]) or v.lower() in ("true", "false") for v in filled)
    return "number" if 2 * sum(graded) >= len(filled) else "text"


@dataclass(frozen=True)
class Columns:
    """A table's columns. Without a header the names are "1", "2", ..."""

    names: list[str]
    kinds: list[Kind]
    headed: bool = True

    def assign(self, choices: Mapping[str, Choice]) -> dict[str, int]:
        """The index of each role that the caller chose or that a usual name shows."""
        found = {
            role: self._chosen(role, choice)
            for role, choice in choices.items()
            if choice is not None and not is_none(choice)
        }
        if len(set(found.values())) < len(found):
            raise InputError(f"one column cannot be two of {', '.join(found)}.")
        for role in (role for role, choice in choices.items() if choice is None):
            for tier in USUAL[role]:
                matches = [i for i in self.spare(found) if plain(self.names[i]) in tier]
                if len(matches) > 1:
                    rivals = " or ".join(repr(self.names[i]) for i in matches)
                    raise InputError(f"the {role} could be {rivals}. Set `{role}Col`.")
                if matches:
                    found[role] = matches[0]
                    break
        return found

    def spare(self, found: Mapping[str, int]) -> list[int]:
        return [i for i in range(len(self.names)) if i not in found.values()]

    def filled(self, found: Mapping[str, int]) -> list[int]:
        """The spare columns that hold something."""
        return [i for i in self.spare(found) if self.kinds[i] != "empty"]

    def fill(self, found: dict[str, int], *roles: str) -> None:
        """Give each of `roles` that has no column the first spare one."""
        for role in roles:
            if role not in found and (spare := self.spare(found)):
                found[role] = spare[0]

    def require(self, found: Mapping[str, int], *roles: str) -> None:
        for role in roles:
            if role not in found:
                hint = "" if len(self.names) > 1 else " If it has more columns, set `separator`."
                raise InputError(f"no column is clearly the {role}. {self._how(role)}{hint}")

    def _how(self, role: str) -> str:
        if self.headed:
            return f"Set `{role}Col` to one of {self.names}, or `header` if those are not names."
        return f"It has no header, so set `{role}Col` to a position from 1 to {len(self.names)}."

    def _chosen(self, role: str, choice: str | int) -> int:
        wanted = str(choice).strip()
        matches = [i for i, name in enumerate(self.names) if name == choice] or [
            i for i, name in enumerate(self.names) if name.lower() == wanted.lower()
        ]
        if len(matches) == 1 and isinstance(choice, str):
            return matches[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        count = "more than one" if matches else "no"
        raise InputError(f"it has {count} column {choice!r}. {self._how(role)}")


def is_none(choice: Choice) -> bool:
    return isinstance(choice, str) and choice.lower() == "none"
