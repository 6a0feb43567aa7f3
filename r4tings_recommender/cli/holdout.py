"""Which rows `evaluate` fits on, and which it measures on."""

from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Annotated

import typer
from pyspark.sql import DataFrame, SparkSession

import r4tings_recommender as r4
from r4tings_recommender.cli.ids import conformed
from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.cli.settings import parse_value
from r4tings_recommender.core.errors import InputError

option = partial(typer.Option, rich_help_panel="Test rows")


class Split(str, Enum):
    RANDOM = "random"
    TEMPORAL = "temporal"
    LEAVE_LAST_OUT = "leave-last-out"


@dataclass
class Holdout:
    split: Annotated[Split | None, option(help="How to cut RATINGS.", show_default="random")] = None
    test: Annotated[str | None, option(metavar="PATH", help="Test rows, for no split.")] = None
    test_fraction: Annotated[float, option(help="For the random and temporal splits.")] = 0.2
    cutoff: Annotated[
        str | None, option(help="Where the temporal split's test rows start: a number or a date.")
    ] = None
    last: Annotated[int, option(min=1, help="Events of each user, for leave-last-out.")] = 1
    seed: Annotated[int, option(min=0, help="Of the random split and the validation rows.")] = 0
    drop_repeats: Annotated[
        bool, option("--drop-repeats", help="Leave out test pairs that occur in training.")
    ] = False

    def __post_init__(self) -> None:
        if self.split and self.test:
            raise InputError("Give --split or --test, not both.")
        if self.cutoff and self.split is not Split.TEMPORAL:
            raise InputError("--cutoff is for --split temporal.")

    def __str__(self) -> str:
        return self.test or f"{(self.split or Split.RANDOM).value} split"

    def sides(self, spark: SparkSession, path: str, reading: Reading) -> tuple[DataFrame, ...]:
        """Train and test."""
        from r4tings_recommender.core.intake import rereadable

        ratings = reading.read(spark, path)
        if self.test:
            kinds = {role: ratings.schema[role].dataType for role in ("user", "item")}
            given = conformed(reading.read(spark, self.test), kinds, self.test)
            train, test = rereadable(ratings), rereadable(given)
        else:
            train, test = self._cut(ratings, path)
        return train, rereadable(r4.dropRepeats(test, train)) if self.drop_repeats else test

    def _cut(self, ratings: DataFrame, path: str) -> tuple[DataFrame, DataFrame]:
        if self.split in (None, Split.RANDOM):
            return r4.randomSplit(ratings, self.test_fraction, self.seed)
        if "timestamp" not in ratings.columns:
            raise InputError(
                f"A {self} needs times, and {path} has none. Name them with `timestampCol`."
            )
        if self.split is Split.LEAVE_LAST_OUT:
            return r4.leaveLastOut(ratings, self.last)
        return r4.temporalSplit(
            ratings, self.cutoff and parse_value(self.cutoff), self.test_fraction
        )
