"""Titles beside item ids."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import typer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from r4tings_recommender.cli.served import side_file
from r4tings_recommender.io.lists import read_items

TITLE_COLUMNS = {"item": "title", "similar_item": "similar_title", "source_item": "source_title"}
option = partial(typer.Option, rich_help_panel="Output")


@dataclass
class Titles:
    items: Annotated[str | None, option(metavar="FILE", help="Item ids and their titles.")] = None
    title_col: Annotated[str | None, option(help="The column of titles in that file.")] = None

    def read(self, spark: SparkSession) -> DataFrame | None:
        if not self.items:
            return None
        with side_file("item,title"):
            return read_items(spark, self.items, titleCol=self.title_col)


def titled(frame: DataFrame, titles: DataFrame | None) -> DataFrame:
    """A title after each column of items, with the rows in their order."""
    if titles is None:
        return frame
    joined, columns = frame.withColumn("_row", F.monotonically_increasing_id()), []
    for name in frame.columns:
        columns.append(name)
        if title := TITLE_COLUMNS.get(name):
            lookup = F.broadcast(titles.toDF("_id", title))
            same = F.col(name).cast("string") == F.col("_id")
            joined = joined.join(lookup, same, "left").drop("_id")
            columns.append(title)
    return joined.orderBy("_row").select(*columns)
