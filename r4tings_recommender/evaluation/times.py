"""A split's cutoff, as a number that compares exactly with the event times."""

import numbers
import re
from datetime import date, datetime
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from r4tings_recommender.core.columns import is_numeric_time
from r4tings_recommender.core.params import checked, number

Cutoff = float | date | datetime | str
MICROS = 1_000_000


def cutoff_time(frame: DataFrame, name: str, cutoff: Cutoff) -> Column:
    """The cutoff on `event_time`'s scale. Beside a calendar time, a number is Unix seconds."""
    moment = checked("cutoff", cutoff, _moment)
    numeric = is_numeric_time(frame, name)
    if isinstance(moment, str):
        micros = F.unix_micros(F.lit(moment).cast("timestamp"))
        return micros / MICROS if numeric else micros
    return F.lit(moment if numeric else float(moment) * MICROS)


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
