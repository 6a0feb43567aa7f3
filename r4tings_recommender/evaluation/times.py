"""Event times as numbers that compare exactly, whatever the column's type."""

import numbers
import re
from datetime import date, datetime
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DateType, NumericType, TimestampNTZType, TimestampType

from r4tings_recommender.core.columns import col, require
from r4tings_recommender.core.errors import KindError
from r4tings_recommender.core.params import checked, number
from r4tings_recommender.evaluation.metrics import finite

Cutoff = float | date | datetime | str
MICROS = 1_000_000


def event_time(frame: DataFrame, name: str) -> Column:
    """A numeric column as it is, and any other in microseconds. Null where the time is unknown."""
    if _is_numeric(frame, name):
        return finite(col(name))
    return F.unix_micros(col(name).cast("timestamp"))


def cutoff_time(frame: DataFrame, name: str, cutoff: Cutoff) -> Column:
    """The cutoff on `event_time`'s scale. Beside a calendar time, a number is Unix seconds."""
    moment = checked("cutoff", cutoff, _moment)
    numeric = _is_numeric(frame, name)
    if isinstance(moment, str):
        micros = F.unix_micros(F.lit(moment).cast("timestamp"))
        return micros / MICROS if numeric else micros
    return F.lit(moment if numeric else float(moment) * MICROS)


def _is_numeric(frame: DataFrame, name: str) -> bool:
    kind = require(frame, name, "timestampCol").dataType
    if not isinstance(kind, NumericType | DateType | TimestampType | TimestampNTZType):
        raise KindError(
            f"Column {name!r} (timestampCol) holds {kind.simpleString()}, not numbers, dates or "
            "timestamps. Cast it to one of those first."
        )
    return isinstance(kind, NumericType)


def _moment(value: Any) -> int | float | str:
    """A number, or ISO text for Spark to read in the session's time zone."""
    wanted = "a number, a date, a datetime or ISO text such as '2020-01-31'"
    if isinstance(value, str):
        # Python would take a run of digits, more likely Unix seconds, for a date.
        if not re.match(r"\d{4}-", value):
            raise ValueError(wanted)
        try:
            value = datetime.fromisoformat(value.replace("Z", "+00:00"))
        except ValueError:
            raise ValueError(wanted) from None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(wanted)
    # A double cannot hold a time in nanoseconds.
    return int(value) if isinstance(value, numbers.Integral) else number()(value)
