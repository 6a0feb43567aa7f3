"""Rows as text: aligned for people, or as CSV that is safe to open in a spreadsheet."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from rich.cells import cell_len

from r4tings_recommender.core.columns import col

PAGE_ROWS = 10_000
FORMULA = r"^(?!-[0-9]+(?:\.[0-9]+)?\z)(?=\s*[-=+@]|[\t\r])"
BIDI_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def csv_cells(frame: DataFrame) -> DataFrame:
    """Every column as text, with an apostrophe before any that would run as a formula."""
    cells = []
    for field in frame.schema:
        cell = col(field.name)
        if isinstance(field.dataType, T.ArrayType | T.MapType | T.StructType):
            cell = F.to_json(cell)
        elif isinstance(field.dataType, T.StringType):
            cell = F.regexp_replace(cell, FORMULA, "'")
        cells.append(cell.cast("string").alias(field.name))
    return frame.select(*cells)


def table_lines(schema: T.StructType, rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """A header and the rows, a page at a time. A later page may widen a column."""
    numeric = [isinstance(field.dataType, T.NumericType) for field in schema]
    cells = ([_shown(value) for value in row] for row in rows)
    page = [[_shown(name) for name in schema.names], *islice(cells, PAGE_ROWS)]
    widths = [0] * len(numeric)
    while page:
        widths = [max(w, *(cell_len(row[i]) for row in page)) for i, w in enumerate(widths)]
        for row in page:
            padded = map(_padded, row, widths, numeric)
            yield "  ".join(padded).rstrip(" ") + "\n"
        page = list(islice(cells, PAGE_ROWS))


def _padded(text: str, width: int, right: bool) -> str:
    room = " " * (width - cell_len(text))
    return room + text if right else text + room


def _shown(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{round(value, 7) + 0.0:.7f}"  # Adding zero drops the sign of -0.0.
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_shown, value)) + "]"
    text = str(value)
    return text if text.isprintable() else "".join(map(_harmless, text))


def _harmless(character: str) -> str:
    """An escape for whatever would move the cursor, drive the terminal or reverse the line."""
    control = unicodedata.category(character) in ("Cc", "Zl", "Zp")
    if control or unicodedata.bidirectional(character) in BIDI_CONTROLS:
        return ascii(character)[1:-1]
    return character
