"""How a line of delimited text falls into fields.

The grammar is a few regular expressions that Python runs on the sample and Spark on the file, so
the two cannot disagree. Unlike CSV parsers it takes `::` and runs of spaces, and keeps a quote
that does not enclose a whole field.
"""

import re
from dataclasses import dataclass

from pyspark.sql import Column
from pyspark.sql import functions as F

from r4tings_recommender.core.errors import InputError

SEPARATORS = {
    "::": "'::'",
    ",": "commas",
    "\t": "tabs",
    ";": "semicolons",
    "|": "'|'",
    " ": "spaces",
}
SPELLINGS = {"tab": "\t", "\\t": "\t", "space": " "}
PADDING = " \t\u00a0\0\ufeff"
LINE = r"[^\r\n]+"
INSIDE_QUOTES = r'[^"]*(?:""[^"]*)*'
QUOTED = f'"({INSIDE_QUOTES})"'
SPACED_RATING = r"[^ ,]+ [^ ,]+ -?\d+(,\d+)?( [^,]+)?"


def trim(text: Column, characters: str = PADDING) -> Column:
    return F.btrim(text, F.lit(characters))


@dataclass(frozen=True)
class Dialect:
    separator: str

    def __str__(self) -> str:
        return SEPARATORS.get(self.separator, repr(self.separator))

    @property
    def _gap(self) -> str:
        return "[ \t]+" if self.separator == " " else re.escape(self.separator)

    @property
    def _pad(self) -> str:
        return "" if self.separator == " " else " *"

    @property
    def _field(self) -> str:
        return f'(?s)({self._pad}"{INSIDE_QUOTES}"{self._pad}|.*?){self._gap}'

    @property
    def _margin(self) -> str:
        return PADDING if self.separator == " " else ""

    @property
    def filler(self) -> str:
        """A row of nothing but these characters is empty."""
        return PADDING + self.separator + '"'

    @property
    def record(self) -> str:
        """Matches a line, or several where a quoted field holds line ends."""
        start = rf"(?:(?<![^\r\n])|(?<={re.escape(self.separator)})){self._pad}"
        return rf'(?:{start}"{INSIDE_QUOTES}"(?={self._pad}(?:{self._gap}|[\r\n]|$))|[^\r\n])+'

    def split(self, line: str) -> list[str]:
        fields = re.findall(self._field, line.strip(self._margin) + self.separator)
        return [_unquote(field.strip(PADDING)) for field in fields]

    def fields(self, line: Column) -> Column:
        """`split` for Spark. The fields are still padded and quoted: see `unquoted`."""
        line = trim(line) if self._margin else line
        ended = F.concat(line, F.lit(self.separator))
        slowly = F.regexp_extract_all(ended, F.lit(self._field), 1)
        return F.when(line.contains('"'), slowly).otherwise(F.split(line, self._gap))

    def leaves_quote_open(self, line: Column) -> Column:
        return line.contains('"') & line.rlike(f'(?:^|{self._gap}) *"{INSIDE_QUOTES}$')


def _unquote(field: str) -> str:
    match = re.fullmatch(QUOTED, field)
    return match[1].replace('""', '"').strip(PADDING) if match else field


def unquoted(field: Column) -> Column:
    field = trim(field)
    inside = F.replace(F.regexp_extract(field, QUOTED, 1), F.lit('""'), F.lit('"'))
    enclosed = field.startswith('"') & field.rlike(f"^{QUOTED}$")
    return F.when(enclosed, trim(inside)).otherwise(field)


def guess_dialect(text: str, separator: str | None) -> Dialect:
    if separator is not None:
        if not separator or set(separator) & set('"\r\n'):
            raise InputError(f"`separator` cannot be {separator!r}.")
        return Dialect(SPELLINGS.get(separator, separator))
    # Titles and notes stand at the top, so the last lines say most about the table.
    lines = [line for line in re.findall(LINE, text) if line.strip()][-60:]
    lines = [line.replace("\0", "").strip(" ") for line in lines]
    lines = [re.sub(r" *(::|[,\t;|]) *", r"\1", line) for line in lines]
    lines = [re.sub(" +", " ", line) for line in lines]
    bare = re.findall(LINE, re.sub(f"(?<![^\n:,\t;| ]){QUOTED}", "x", "\n".join(lines)))
    counts = {mark: sum(mark in line for line in bare) for mark in SEPARATORS}
    common = [mark for mark, n in counts.items() if 2 * n >= len(bare) and n]
    if common == [" "] and counts[" "] < len(bare) and " " not in bare[0]:
        common = []  # One column, with spaces in some of its values.
    if common == [",", " "] and all(re.fullmatch(SPACED_RATING, line) for line in bare):
        common = [" "]  # CleverCSV would cut these at their decimal commas.
    if len(common) < 2 or "::" in common:  # Nothing else puts '::' in most lines.
        return Dialect(common[0] if common else "\t")

    from clevercsv import Detector

    found = Detector().detect("\n".join(lines), delimiters=common)
    if found is None or not found.delimiter:
        choices = " or ".join(SEPARATORS[mark] for mark in common)
        raise InputError(f"{choices} could separate the fields of {lines[-1]!r}. Set `separator`.")
    return Dialect(found.delimiter)
