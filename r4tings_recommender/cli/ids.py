"""Bring ids to the model's type without changing one: "007" never becomes 7."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, IntegralType

from r4tings_recommender.core.errors import InputError


def _mismatch(role: str, kind: str, text: str, source: str) -> InputError:
    return InputError(f"The model's {role} ids are {kind}, and {text!r} in {source} is not one.")


def typed(texts: Sequence[str], kind: pa.DataType, role: str) -> list[Any]:
    """The distinct values of --user or --item."""
    integers, values = pa.types.is_integer(kind), []
    for text in dict.fromkeys(texts):
        try:
            value = pa.scalar(text).cast(pa.int64() if integers else kind).as_py()
        except pa.ArrowInvalid:
            value = None
        if value is None or (integers and str(value) != text):
            raise _mismatch(role, "plain integers" if integers else "numbers", text, f"--{role}")
        values.append(value)
    return values


def conformed(frame: DataFrame, kinds: dict[str, DataType], path: str) -> DataFrame:
    """The frame that was read from `path`, with its id columns in these types."""
    for role in (role for role in kinds if role in frame.columns):
        given, kind = frame.schema[role].dataType, kinds[role]
        integers = isinstance(kind, IntegralType)
        if given == kind or (integers and isinstance(given, IntegralType)):
            continue
        target = "bigint" if integers else kind.simpleString()
        text, value = F.col(role).cast("string"), F.expr(f"try_cast(string({role}) AS {target})")
        changed = ~value.cast("string").eqNullSafe(text) if integers else value.isNull()
        if target != "string" and (bad := frame.select(text).where(changed).dropna().first()):
            raise _mismatch(role, "plain integers" if integers else "numbers", bad[0], path)
        frame = frame.withColumn(role, value)
    return frame
