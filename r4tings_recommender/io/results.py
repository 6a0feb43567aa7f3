"""Write results so that a path holds the old one or the whole new one, and print them."""

import csv
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F

from r4tings_recommender.core.columns import col
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location
from r4tings_recommender.io.display import PAGE_ROWS, csv_cells, table_lines
from r4tings_recommender.io.jobs import run_to_rest
from r4tings_recommender.io.targets import PathLike, check_output, refuse_inputs, replacing

__all__ = ["check_output", "print_result", "refuse_inputs", "write_result", "write_text"]


def write_result(
    frame: DataFrame, path: PathLike, *, format: str, overwrite: bool, order: Sequence[str] = ()
) -> None:
    """Write a folder of "parquet", or one file of "csv" or "table" sorted by the `order` columns.

    With no `order`, the rows stay in the order that the frame has.
    """
    if format not in ("parquet", "csv", "table"):
        raise InputError(f"`format` must be 'parquet', 'csv' or 'table', not {format!r}.")
    with replacing(frame.sparkSession, path, overwrite) as new:
        if format == "parquet":
            run_to_rest(frame.sparkSession, lambda: frame.write.parquet(new.path))
        elif format == "csv":
            run_to_rest(frame.sparkSession, lambda: _write_csv(frame, new, order))
        else:
            _write_lines(table_lines(frame.schema, _rows(_sorted(frame, order))), new)


def print_result(frame: DataFrame, *, format: str, order: Sequence[str] = ()) -> None:
    """Print as "table" or "csv" to standard output, holding a partition at a time at most."""
    frame = _sorted(frame, order)
    if format == "table":
        sys.stdout.writelines(table_lines(frame.schema, _rows(frame)))
    elif format == "csv":
        rows = _rows(csv_cells(frame))
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(frame.columns)
        writer.writerows(rows)
    else:
        raise InputError(f"Only 'table' and 'csv' can be printed: {format!r} needs an output path.")


def write_text(spark: SparkSession, path: PathLike, text: str, *, overwrite: bool) -> None:
    """Write one UTF-8 file, such as a report."""
    with replacing(spark, path, overwrite) as new:
        _write_lines([text], new)


def _sorted(frame: DataFrame, order: Sequence[str]) -> DataFrame:
    return frame.orderBy(*map(col, order)) if order else frame


def _rows(frame: DataFrame) -> Iterator[Row]:
    # Most results are short, and one job fetches those; streaming takes a job a partition.
    page = frame.head(PAGE_ROWS + 1)
    return iter(page) if len(page) <= PAGE_ROWS else frame.toLocalIterator()


def _write_csv(frame: DataFrame, file: Location, order: Sequence[str]) -> None:
    # Unlike coalesce, a shuffle leaves the work before it parallel; but it loses the rows' order.
    keys = list(order) or ["_r4tings_row"]
    numbered = frame if order else frame.withColumn(keys[0], F.monotonically_increasing_id())
    single = numbered.repartition(1).sortWithinPartitions(*map(col, keys))
    parts = Location(file.spark, f"{file}-parts")
    csv_cells(single.select(*map(col, frame.columns))).write.csv(
        parts.path,
        header=True,
        escape='"',
        compression="none",
        ignoreLeadingWhiteSpace=False,
        ignoreTrailingWhiteSpace=False,
    )
    (part,) = (name for name in parts.names() if name.startswith("part-"))
    (parts / part).rename(file)


def _write_lines(lines: Iterable[str], file: Location) -> None:
    with tempfile.TemporaryDirectory() as folder:
        spool = Path(folder, "result")
        with spool.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(lines)
        file.upload(str(spool))
