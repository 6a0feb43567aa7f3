"""Recognise delimited text as programs write it, with one match a line.

A tidy line has no quotes, no padding and plain numbers, so it passes every check of `convert`.
Those cost several times as much, and a file that has any other line goes through them.
"""

import re

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from r4tings_recommender.io.tables import Table, values_of

INTEGER = "(?:0|-?[1-9][0-9]{0,17})"
NUMBER = r"-?[0-9]{1,18}(?:\.[0-9]+)?"


def _form(role: str, sample: list[str], id_type: str | None, word: str) -> tuple[str, str]:
    """The pattern of a column's values, and their type."""
    if role == "rating":
        return NUMBER, "double"
    # Two words in the sample prove that a column is neither integers nor those and a total.
    words = sum(not re.fullmatch("-?[0-9]+", value) for value in sample)
    is_text = id_type == "string" or (id_type is None and words > 1)
    return (f"{word}+", "string") if is_text and role != "timestamp" else (INTEGER, "long")


def tidy_rows(
    table: Table, found: dict[str, int], id_type: str | None
) -> tuple[DataFrame, int, int] | None:
    """If every line is tidy: the ratings, their number, and that of the lines that are no data.

    `found` is in the result's order.
    """
    mark = table.separator
    if mark not in (",", "\t", ";", "|", "::") or "rating" not in found or not table.sample:
        return None
    word = rf'[^{re.escape(mark[0])}"\x00-\x20\xa0\ufeff\ufffd]'
    forms = {
        role: _form(role, values_of(table.sample, place), id_type, word)
        for role, place in found.items()
    }
    by_place = {place: forms[role][0] for role, place in found.items()}
    fields = [by_place.get(place, f"{word}*") for place in range(len(table.columns.names))]
    pattern = re.escape(mark).join(fields)
    if not all(re.fullmatch(pattern, mark.join(row)) for row in table.sample):
        return None
    line = F.col("line")
    is_data = ~line.isin(table.above) if table.above else F.lit(True)
    sums = F.count("*"), F.count_if(is_data), F.count_if(is_data & line.rlike(rf"^{pattern}\z"))
    [(lines, data, tidy)] = table.frame.agg(*sums).collect()
    if not 0 < tidy == data:
        return None
    cells = table.frame.where(is_data).select(F.split(line, re.escape(mark)).alias("cells"))
    typed = (
        F.get("cells", found[role]).cast(kind).alias(role) for role, (_, kind) in forms.items()
    )
    return cells.select(*typed), tidy, lines - data
