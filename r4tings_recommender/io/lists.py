"""Read the files that go with ratings: titles, and lists of items or of pairs."""

import os

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from r4tings_recommender.io.convert import Rules
from r4tings_recommender.io.reading import read
from r4tings_recommender.io.roles import id_roles, title_roles
from r4tings_recommender.io.tables import Hints


def read_items(
    spark: SparkSession,
    path: str | os.PathLike[str],
    *,
    itemCol: str | int | None = None,
    titleCol: str | int | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    skipRows: int | None = None,
) -> DataFrame:
    """The text columns `item` and `title`, a row an item. The keywords are as in `read_ratings`.

    An item with several titles gets the first in alphabetical order, and one with none a null.
    """
    hints = Hints(separator=separator, header=header, encoding=encoding, skipRows=skipRows)
    rules = Rules(idType="string", may_be_empty=True)
    items = read(spark, path, title_roles, {"item": itemCol, "title": titleCol}, hints, rules)
    title = F.when(F.col("title") != "", F.col("title"))
    return items.groupBy("item").agg(F.min(title).alias("title"))


def read_ids(
    spark: SparkSession,
    path: str | os.PathLike[str],
    *,
    userCol: str | int | None = None,
    itemCol: str | int | None = None,
    idType: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    skipRows: int | None = None,
) -> DataFrame:
    """The column `item`, or `user` and `item`. The keywords are as in `read_ratings`.

    `userCol="none"` takes the items alone. A header with no rows below it is an empty list.
    """
    hints = Hints(separator=separator, header=header, encoding=encoding, skipRows=skipRows)
    rules = Rules(idType=idType, may_be_empty=True)
    return read(spark, path, id_roles, {"user": userCol, "item": itemCol}, hints, rules)
