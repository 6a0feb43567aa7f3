"""How numbers and times are written in text. The patterns suit both Python and Spark."""

import re
from collections.abc import Iterable

from r4tings_recommender.core.errors import InputError

SPACES = " \u00a0\u202f'"
ISO_DATE = r"^[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
ANY_DATE = re.compile(ISO_DATE + r"|\d{1,2}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}\b")
GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:[%s][0-9]{3})+"


def thousands(decimal: str) -> str:
    """The marks that may stand between thousands, given the one before the fraction."""
    return ("," if decimal == "." else ".") + SPACES


def number_pattern(decimal: str, grouped: bool) -> str:
    mark = re.escape(decimal)
    plain = rf"[+-]?(?:[0-9]+{mark}?[0-9]*|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    groups = f"|{GROUPED % thousands(decimal)}(?:{mark}[0-9]+)?" if grouped else ""
    return f"^(?:{plain}{groups})$"


_NUMBER = {mark: re.compile(number_pattern(mark, grouped=True)) for mark in ".,"}


def is_number(text: str) -> bool:
    return any(pattern.match(text) for pattern in _NUMBER.values())


def is_time(text: str) -> bool:
    """Whether this is a date, or a count of seconds (or less) since 1970 that is past 1973."""
    return bool(ANY_DATE.match(text) or re.fullmatch(r"[1-9]\d{8,18}(\.\d+)?", text))


def guess_decimal(values: Iterable[str]) -> tuple[str, bool]:
    """The decimal mark of these numbers, and whether they prove it.

    Thousands marks are accepted only once it is proved, as 1,234 could otherwise be either.
    """
    numbers = [value for value in values if is_number(value)]
    votes = {mark: sum(bool(_NUMBER[mark].match(n)) for n in numbers) for mark in ".,"}
    if votes["."] != votes[","]:
        return max(votes, key=votes.__getitem__), True
    only_point = [n for n in numbers if not _NUMBER[","].match(n)]
    commas, points = ([n for n in numbers if mark in n] for mark in ",.")
    # 3.125 beside 4 is a mean rating, but 3.125 beside 640 may well be a count.
    counts = any(n.isdigit() and int(n) > 10 for n in numbers)
    if not only_point and (doubtful := commas or (points if counts else [])):
        raise InputError(
            f"the rating {doubtful[0]!r} could be a fraction or thousands. "
            "Set `decimal` to the mark that begins a fraction, '.' or ','."
        )
    return ".", False
