"""Where a result goes, and in what form."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath
from typing import Annotated

from pyspark.sql import DataFrame, SparkSession

from r4tings_recommender.cli.engine import Engine
from r4tings_recommender.cli.titles import option
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log
from r4tings_recommender.io.results import check_output, print_result, write_result


class Format(str, Enum):
    TABLE = "table"
    CSV = "csv"
    PARQUET = "parquet"


SUFFIXES = {".csv": Format.CSV, ".txt": Format.TABLE}
Overwrite = Annotated[
    bool, option("--overwrite", help="Replace what is there, once the new one is whole.")
]


@dataclass
class Output:
    output: Annotated[str | None, option(metavar="PATH", help="Write here, not print.")] = None
    output_format: Annotated[
        Format | None,
        option("--format", help="By default a printed table; in a file .csv, .txt or parquet."),
    ] = None
    overwrite: Overwrite = False

    def prepare(self, engine: Engine, inputs: Sequence[str | None]) -> SparkSession:
        """Start Spark, and refuse now what could not be delivered after the work."""
        if self.output is None and self.output_format is Format.PARQUET:
            raise InputError("Parquet cannot be printed: add --output.")
        spark = engine.start(inputs)
        if self.output is not None:
            check_output(spark, self.output, overwrite=self.overwrite, inputs=inputs)
        return spark

    def deliver(self, frame: DataFrame, order: Sequence[str] = ()) -> None:
        if self.output is None:
            print_result(frame, format=(self.output_format or Format.TABLE).value, order=order)
            return
        suffix = PurePath(self.output).suffix.lower()
        form = (self.output_format or SUFFIXES.get(suffix, Format.PARQUET)).value
        write_result(frame, self.output, format=form, overwrite=self.overwrite, order=order)
        log.info("Wrote %s as %s.", self.output, form)
