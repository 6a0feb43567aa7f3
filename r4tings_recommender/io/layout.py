"""Find the table in the first lines of delimited text: what stands above it, and its header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.io.dialect import LINE, SEPARATORS, Dialect, guess_dialect
from r4tings_recommender.io.names import USUAL, is_known, plain
from r4tings_recommender.io.notation import is_number, is_time

TOP_ROWS = 30


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    skipped: list[str]  # The lines above the table, as written.
    header: str | None
    names: list[str]  # "1", "2", ... where there is no header.
    rows: list[list[str]]

    def __str__(self) -> str:
        shape = f"text separated by {self.dialect}" if len(self.names) > 1 else "one column of text"
        header = "no header" if self.header is None else "a header"
        above = f" below {len(self.skipped)} skipped line(s)" if self.skipped else ""
        return f"{shape} with {header}{above}"


def guess_layout(
    text: str,
    *,
    separator: str | None = None,
    header: bool | None = None,
    skipRows: int | None = None,
    named: tuple[str, ...] = (),
) -> Layout:
    """`named` holds the column names that the caller expects, besides the usual ones."""
    *skipped, text = re.split(r"\r\n|\r|\n", text, maxsplit=skipRows) if skipRows else [text]
    if len(skipped) < (skipRows or 0):
        raise InputError(f"`skipRows` is {skipRows}, which leaves nothing to read.")
    dialect = guess_dialect(text, separator or _header_separator(text, named))
    pattern = dialect.record if '"' in text else LINE
    lines = [line for line in re.findall(pattern, text) if line.strip(dialect.filler)]
    if not lines:
        raise InputError("it is empty.")
    rows = [dialect.split(line) for line in lines[:2000]]

    start = 0 if skipRows is not None else _table_start(rows, named)
    skipped, rows = [line for line in skipped if line] + lines[:start], rows[start:]
    if header is None:
        header = _is_header(rows[0], rows[1:], named)
    if header:
        width = max(i for i, name in enumerate(rows[0], 1) if name or i == 1)
        return Layout(dialect, skipped, lines[start], rows[0][:width], rows[1:])
    width = Counter(map(len, rows)).most_common(1)[0][0]
    return Layout(dialect, skipped, None, [str(i + 1) for i in range(width)], rows)


def _is_value(field: str) -> bool:
    return is_number(field) or is_time(field)


def _known_names(row: list[str], named: tuple[str, ...]) -> int:
    if any(map(_is_value, row)):
        return 0
    expected = {name.lower() for name in named}
    return sum(is_known(field) or field.lower() in expected for field in row)


def _header_separator(text: str, named: tuple[str, ...]) -> str | None:
    """The separator that cuts one of the top lines into column names: the surest sign of all."""
    top = [match[0] for match in islice(re.finditer(LINE, text), TOP_ROWS)]
    known = {
        mark: max((_known_names(Dialect(mark).split(line), named) for line in top), default=0)
        for mark in SEPARATORS
        if mark != " "  # A title may well be made of such words.
    }
    best = max(known, key=known.__getitem__)
    if known[best] >= 2:
        return best
    # Below a lone column name, values that hold spaces or commas are still single values.
    return (
        "\t"
        if top and top[0].isidentifier() and any(plain(top[0]) in tier for tier in USUAL["item"])
        else None
    )


def _table_start(rows: list[list[str]], named: tuple[str, ...]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    for index, row in enumerate(rows[:TOP_ROWS]):
        if _known_names(row, named) >= 2:
            return index
        if filled[index] >= usual and any(map(_is_value, row)):
            break  # The data has begun: nothing below this is a header.
    # With no header to go by, only a line of prose is safe to pass over.
    start = 0
    while usual > 1 and filled[start] == 1 and not any(map(_is_value, rows[start])):
        start += 1
    return start


def _is_header(row: list[str], below: list[list[str]], named: tuple[str, ...]) -> bool:
    if any(map(_is_value, row)):
        return False
    if len(row) == 1 and re.search(r"\d", row[0]):
        return False  # In a list of numeric ids, A12 is one more id.
    columns = [[other[i] for other in below[:100] if i < len(other)] for i in range(len(row))]
    above_values = any(
        name and column and 2 * sum(map(_is_value, column)) > len(column)
        for name, column in zip(row, columns, strict=True)
    )
    # A name that comes again in its own column is an id that happens to be a word like "user".
    unique = [name for name, column in zip(row, columns, strict=True) if name not in column]
    known = _known_names(row, named)
    return above_values or known >= 2 or _known_names(unique, named) > 0
