"""Ids keep their type. These checks make sure that two kinds are never compared by accident."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type
from pyspark.sql.types import BinaryType, NumericType, StringType

from r4tings_recommender.core.columns import require
from r4tings_recommender.core.errors import KindError
from r4tings_recommender.core.intake import Rows, gather


def id_column(frame: DataFrame, name: str, param: str, fitted: pa.DataType | None = None) -> str:
    """The exact name of a column of ids, which must be of the fitted kind if there is one."""
    field = require(frame, name, param)
    if not isinstance(field.dataType, NumericType | StringType | BinaryType):
        raise KindError(
            f"Column {name!r} ({param}) holds {field.dataType.simpleString()}. "
            "Ids must be numbers, strings or binary: cast it first."
        )
    if fitted is not None:
        wider(fitted, to_arrow_type(field.dataType), f"column {name!r} holds")
    return field.name


def wider(
    fitted: pa.DataType,
    given: pa.DataType,
    source: str = "the request has",
    known: str = "the model was fitted on",
) -> pa.DataType:
    """The type that holds ids of both. Spark would compare any two, and find '007' equal to 7."""
    if fitted == given:
        return fitted
    if pa.types.is_integer(fitted) and pa.types.is_integer(given):
        return max(fitted, given, key=lambda kind: kind.bit_width)
    have, got = (from_arrow_type(kind).simpleString() for kind in (fitted, given))
    raise KindError(
        f"{known.capitalize()} {have} ids, but {source} {got} ids. Cast them to {have}."
    )


def user_type(rows: Rows) -> pa.DataType:
    if isinstance(rows, pa.Table):
        return rows["user"].type
    return to_arrow_type(rows.frame.schema["user"].dataType)


def named(ids: Any, column: str, param: str, fitted: pa.DataType) -> Rows:
    """One id, a list of them, or a DataFrame's column, as rows with the one column `user`."""
    if hasattr(ids, "sparkSession"):
        name = ids.columns[0] if len(ids.columns) == 1 else column
        return gather(ids, {"user": id_column(ids, name, param, fitted)})
    many = isinstance(ids, Iterable) and not isinstance(ids, str | bytes | bytearray)
    values = [v.item() if isinstance(v, np.generic) else v for v in (ids if many else [ids])]
    try:
        given = pa.array(values) if values else pa.array([], fitted)
    except (pa.ArrowException, OverflowError):
        raise KindError(
            f"Ids must be 64-bit numbers or strings, all of one kind: {values[:5]}"
        ) from None
    # A Python number has no width of its own, so it takes the model's wherever it fits.
    if _is_number(fitted) and _is_number(given.type):
        with suppress(pa.ArrowInvalid):
            given = given.cast(fitted)
    wider(fitted, given.type, "you asked about")
    return pa.table({"user": given})


def _is_number(kind: pa.DataType) -> bool:
    return isinstance(from_arrow_type(kind), NumericType)
