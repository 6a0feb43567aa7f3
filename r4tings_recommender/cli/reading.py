"""The keywords of `read_ratings`, as options."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated

import typer
from pyspark.sql import DataFrame, SparkSession

import r4tings_recommender as r4

option = partial(typer.Option, rich_help_panel="Reading ratings (guessed unless given)")
COLUMN = "a name, or a position from 1"
RATINGS_HELP = "Parquet, delimited text, JSON Lines or a table of user, item and rating."


@dataclass
class Reading:
    userCol: Annotated[str | None, option("--user-col", help=f"Users: {COLUMN}.")] = None
    itemCol: Annotated[str | None, option("--item-col", help=f"Items: {COLUMN}.")] = None
    ratingCol: Annotated[
        str | None, option("--rating-col", help=f"Ratings or counts: {COLUMN}, or none.")
    ] = None
    timestampCol: Annotated[
        str | None, option("--timestamp-col", help=f"Times: {COLUMN}, or none.")
    ] = None
    format: Annotated[str | None, option("--input-format", help="parquet, table, json or csv.")] = (
        None
    )
    separator: Annotated[str | None, option(help="Any string, or tab, or space.")] = None
    header: Annotated[bool | None, option(help="Whether the first row names the columns.")] = None
    encoding: Annotated[str | None, option(help="A codec, such as cp1252.")] = None
    decimal: Annotated[str | None, option(help="The decimal mark: . or ,")] = None
    skipRows: Annotated[int | None, option("--skip-rows", help="Lines above the header.")] = None
    idType: Annotated[str | None, option("--id-type", help="string or long.")] = None
    handleInvalid: Annotated[
        str, option("--handle-invalid", help="For a bad row: error or skip.")
    ] = "error"

    def read(self, spark: SparkSession, path: str) -> DataFrame:
        return r4.read_ratings(spark, path, **asdict(self))
