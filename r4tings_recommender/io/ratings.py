"""Read ratings or events from the files that people have. docs/files.md is the reference."""

import os

from pyspark.sql import DataFrame, SparkSession

from r4tings_recommender.io.convert import Rules
from r4tings_recommender.io.reading import read
from r4tings_recommender.io.roles import rating_roles
from r4tings_recommender.io.tables import Hints


def read_ratings(
    spark: SparkSession,
    path: str | os.PathLike[str],
    *,
    userCol: str | int | None = None,
    itemCol: str | int | None = None,
    ratingCol: str | int | None = None,
    timestampCol: str | int | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    skipRows: int | None = None,
    idType: str | None = None,
    handleInvalid: str = "error",
) -> DataFrame:
    """The columns `user` and `item`, and `rating` and `timestamp` where the input has them.

    `path` is a file or folder of parquet, JSON Lines or delimited text (gzipped or not), or the
    name of a catalogue table. Whatever is left as None is guessed, and one log line says how.
    Text is checked at once, in one pass; parquet and tables keep their types and are not scanned.

    Args:
        userCol, itemCol, ratingCol, timestampCol: a column's name, or its position from 1.
            "none" says that there is no rating, or no timestamp.
        format: "parquet", "table", "json" or "csv" (any delimited text).
        separator: what stands between fields. " " stands for any run of spaces and tabs.
        header: whether the first row names the columns.
        encoding: any of Python's codecs, such as "cp1252".
        decimal: "." or ",". The other mark may then group thousands.
        skipRows: how many lines stand above the header, or above the data if there is none.
        idType: "string" keeps ids as text, and "long" requires integers of text ids. By default
            a column of text ids becomes long only if that changes the spelling of none.
        handleInvalid: "error" refuses bad rows; "skip" leaves them out, with a warning.

    Raises:
        InputError: the input is missing or ambiguous, or a row is bad.
    """
    choices = {"user": userCol, "item": itemCol, "rating": ratingCol, "timestamp": timestampCol}
    hints = Hints(format, separator, header, encoding, skipRows)
    return read(spark, path, rating_roles, choices, hints, Rules(decimal, idType, handleInvalid))
