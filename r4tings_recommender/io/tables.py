"""Open any supported input as a table whose columns have no meaning yet."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from r4tings_recommender.core.columns import col
from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import Location
from r4tings_recommender.io.dialect import LINE, PADDING, trim, unquoted
from r4tings_recommender.io.layout import Layout, guess_layout
from r4tings_recommender.io.names import Columns, Kind, kind_of
from r4tings_recommender.io.source import Source, is_table, open_source

FORMATS = ("parquet", "table", "json", "csv")


@dataclass(frozen=True)
class Hints:
    """What the caller says of the file. None leaves a matter to be guessed."""

    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None
    skipRows: int | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"`format` must be one of {FORMATS}, not {self.format!r}.")
        if (self.skipRows or 0) < 0:
            raise InputError(f"`skipRows` must be 0 or more, not {self.skipRows}.")


@dataclass(frozen=True)
class Table:
    """Text has a `sample`, and a column `line` in its `frame`. Typed data has neither."""

    description: str
    columns: Columns
    frame: DataFrame
    cell: Callable[[int], Column]
    sample: list[list[str]] | None = None
    faults: dict[str, Column] = field(default_factory=dict)  # What is wrong -> in which rows.
    above: list[str] = field(default_factory=list)  # Lines that are no data, wherever they stand.
    # Rows that show that a record spans lines, and the same table read with that in mind.
    spans: tuple[Column, Callable[[], "Table"]] | None = None
    separator: str | None = None  # Of delimited text with one record a line.


def values_of(rows: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row)]


def open_table(location: Location, hints: Hints, named: tuple[str, ...]) -> Table:
    spark, form = location.spark, hints.format
    if form == "table" or not location.exists():
        if form in (None, "table") and is_table(spark, location.path):
            return _typed("a catalogue table", spark.table(location.path))
        raise InputError("there is no such file, folder or table.")
    source = open_source(location)
    if source.head.startswith(b"PAR1") and form in (None, "parquet"):
        return _typed("parquet", spark.read.parquet(location.pattern))
    if form == "parquet":
        raise InputError("it is not parquet. Leave `format` out to have it guessed.")
    text, encoding = source.decode(hints.encoding)
    if form == "json" or (form is None and re.match(r'\s*(\[\s*)?\{\s*"', text)):
        return _json_lines(source, text, encoding)
    layout = guess_layout(
        text, separator=hints.separator, header=hints.header, skipRows=hints.skipRows, named=named
    )
    spanning = any(
        "\n" in cell or "\r" in cell for row in [layout.names, *layout.rows] for cell in row
    )
    return _delimited(source, layout, encoding, spanning)


def _typed(description: str, frame: DataFrame) -> Table:
    numeric = T.NumericType | T.BooleanType
    kinds: list[Kind] = [
        "number" if isinstance(f.dataType, numeric) else "text" for f in frame.schema
    ]
    names = frame.columns
    return Table(description, Columns(names, kinds), frame, lambda i: col(names[i]))


def text_columns(names: list[str], rows: list[list[str]], headed: bool) -> Columns:
    return Columns(names, [kind_of(values_of(rows[:200], i)) for i in range(len(names))], headed)


def _lines(source: Source, encoding: str, filler: str, record: str | None = None) -> DataFrame:
    parallel = encoding == "utf-8" and source.splittable and record is None
    lines = source.lines() if parallel else source.records(encoding, record or LINE)
    return lines.where(trim(F.col("line"), filler) != "")


def _undecoded(encoding: str) -> dict[str, Column]:
    # A regular expression sees an invalid byte as U+FFFD, while `contains` compares bytes.
    invalid = F.col("line").rlike("\ufffd") & ~F.col("line").contains("\ufffd")
    return {f"text that is not {encoding} (set `encoding`)": invalid}


def _delimited(source: Source, layout: Layout, encoding: str, spanning: bool) -> Table:
    dialect, width = layout.dialect, len(layout.names)
    line, fields = F.col("line"), F.col("fields")
    lines = _lines(source, encoding, dialect.filler, dialect.record if spanning else None)
    surplus = trim(F.array_join(F.slice(fields, width + 1, F.size(fields)), ""), PADDING + '"')
    misshapen = (F.size(fields) < width) | ((F.size(fields) > width) & (surplus != ""))
    shape = f"other than {width} field(s) (check the quoting, or set `separator` or `skipRows`)"
    table = Table(
        f"{encoding}, {layout}",
        text_columns(layout.names, layout.rows, layout.header is not None),
        lines.withColumn("fields", dialect.fields(line)),
        lambda i: unquoted(F.get(fields, i)),
        layout.rows,
        _undecoded(encoding) | {shape: misshapen},
        layout.skipped + ([] if layout.header is None else [layout.header]),
    )
    if spanning:
        return table
    spans = dialect.leaves_quote_open(line), lambda: _delimited(source, layout, encoding, True)
    return replace(table, spans=spans, separator=dialect.separator)


def _json_lines(source: Source, text: str, encoding: str) -> Table:
    objects = [found for line in re.findall(LINE, text) if (found := _json_object(line))]
    if not objects or text.lstrip().startswith("["):
        raise InputError("JSON must have one whole object on each line (JSON Lines).")
    names = list(dict.fromkeys(key for found in objects for key in found))
    rows = [["" if o.get(key) is None else str(o[key]) for key in names] for o in objects]
    # Every value is read as text, so that ids and numbers meet the same checks as in CSV.
    schema = T.StructType([T.StructField(name, T.StringType()) for name in [*names, "_unparsed"]])
    parsed = F.from_json("line", schema, {"columnNameOfCorruptRecord": "_unparsed"})
    fields = F.col("fields")
    return Table(
        f"{encoding}, JSON Lines",
        text_columns(names, rows, True),
        _lines(source, encoding, PADDING).withColumn("fields", parsed),
        lambda i: trim(fields.getField(names[i])),
        rows,
        _undecoded(encoding) | {"broken JSON": fields.getField("_unparsed").isNotNull()},
    )


def _json_object(line: str) -> dict[str, Any] | None:
    try:
        found = json.loads(line, parse_float=str)
    except ValueError:
        return None  # Spark meets this line too, and reports it.
    return found if isinstance(found, dict) else None
