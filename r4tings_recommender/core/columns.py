"""Refer to a user's columns, whatever their names, and check that they are there."""

import difflib
import math

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import (
    BooleanType,
    DateType,
    NumericType,
    StructField,
    TimestampNTZType,
    TimestampType,
)

from r4tings_recommender.core.errors import InputError, KindError


def col(name: str) -> Column:
    """The column of exactly this name: a dot or a backtick in it means nothing."""
    return F.col("`" + name.replace("`", "``") + "`")


def find(frame: DataFrame, name: str) -> StructField | None:
    """The field of this name, in any letter case as in Spark; None if there is none."""
    if not hasattr(frame, "sparkSession"):
        raise KindError(f"Expected a Spark DataFrame, not {type(frame).__name__}.")
    alike = [field for field in frame.schema if field.name.lower() == name.lower()]
    matches = [field for field in alike if field.name == name] or alike
    if len(matches) > 1:
        raise InputError(
            f"The input has {len(matches)} columns named {name!r}: rename or drop one."
        )
    return matches[0] if matches else None


def require(frame: DataFrame, name: str, param: str) -> StructField:
    """The field that `param` names, or an error that says how to mend it."""
    if field := find(frame, name):
        return field
    close = difflib.get_close_matches(name, frame.columns, 1)
    raise InputError(
        f"The input has no column {name!r}; its columns are {frame.columns}. "
        f"Set {param} to one of them" + (f", perhaps {close[0]!r}." if close else ".")
    )


def require_number(frame: DataFrame, name: str, param: str) -> Column:
    """The numeric column that `param` names, as doubles."""
    kind = require(frame, name, param).dataType
    if not isinstance(kind, NumericType | BooleanType):
        raise KindError(
            f"Column {name!r} ({param}) holds {kind.simpleString()}, not numbers. "
            "Cast it to double first."
        )
    return col(name).cast("double")


def require_free(frame: DataFrame, name: str, param: str) -> None:
    """Refuse to write over one of the user's columns."""
    if find(frame, name):
        raise InputError(
            f"The input already has a column {name!r}. Drop it, or set {param} to another name."
        )


def finite(value: Column) -> Column:
    """Null in place of NaN and the infinities. Spark orders NaN above every number."""
    return F.when(F.abs(value) < math.inf, value)


def event_time(frame: DataFrame, name: str) -> Column:
    """A numeric column as it is, and any other in microseconds. Null where the time is unknown."""
    if is_numeric_time(frame, name):
        return finite(col(name))
    return F.unix_micros(col(name).cast("timestamp"))


def is_numeric_time(frame: DataFrame, name: str) -> bool:
    kind = require(frame, name, "timestampCol").dataType
    if not isinstance(kind, NumericType | DateType | TimestampType | TimestampNTZType):
        raise KindError(
            f"Column {name!r} (timestampCol) holds {kind.simpleString()}, not numbers, dates or "
            "timestamps. Cast it to one of those first."
        )
    return isinstance(kind, NumericType)
