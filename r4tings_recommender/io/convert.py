"""Turn a table's text into ids, numbers and times, checking every row in one pass."""

import re
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.log import log
from r4tings_recommender.io.dialect import trim
from r4tings_recommender.io.notation import ISO_DATE, guess_decimal, number_pattern, thousands
from r4tings_recommender.io.tables import Table, values_of
from r4tings_recommender.io.tidy import tidy_rows

ROLES = ("user", "item", "rating", "timestamp", "title")
TOTALS = ("total", "totals", "grand total", "subtotal", "sum")


@dataclass(frozen=True)
class Rules:
    decimal: str | None = None
    idType: str | None = None
    handleInvalid: str = "error"
    may_be_empty: bool = False

    def __post_init__(self) -> None:
        for name, allowed in [
            ("decimal", (None, ".", ",")),
            ("idType", (None, "string", "long")),
            ("handleInvalid", ("error", "skip")),
        ]:
            if (value := getattr(self, name)) not in allowed:
                choices = " or ".join(repr(choice) for choice in allowed if choice)
                raise InputError(f"`{name}` must be {choices}, not {value!r}.")


def _is_long(name: str) -> Column:
    """Whether the text is an integer that would be written back exactly as it stands."""
    # A cast that fails throws inside Spark, which takes twenty times as long as this match.
    return F.expr(
        f"if({name} RLIKE '^-?[0-9]+$', string(try_cast({name} AS long)), NULL) <=> {name}"
    )


def _number(name: str, decimal: str = ".", grouped: bool = False) -> Column:
    """The finite number in a text column, else null. A bare cast would take '4d' and 'NaN'."""
    text = digits = F.col(name)
    if grouped or decimal != ".":
        digits = F.translate(text, decimal + thousands(decimal), ".")
    value = F.when(text.rlike(number_pattern(decimal, grouped)), digits).cast("double")
    return F.when(F.abs(value) < float("inf"), value)


class Conversion:
    """The chosen columns of a table, the value each will have, and what can be wrong with a row."""

    def __init__(self, table: Table, found: dict[str, int], rules: Rules) -> None:
        self.table, self.found, self.rules = table, found, rules
        self.cells = {role: table.cell(found[role]).alias(role) for role in ROLES if role in found}
        self.values = {role: F.col(role) for role in self.cells}
        self.ids = [role for role in ("user", "item") if role in found]
        self.faults: dict[str, Column] = {}
        self.integers: dict[str, Column] = {}  # Roles that become long if every row allows it.
        self.notes: list[str] = []

    def run(self) -> DataFrame:
        if self.table.sample is None:
            return self._typed()
        sample = {role: values_of(self.table.sample, i) for role, i in self.found.items()}
        for role in self.ids:
            self._id(role, sample[role])
        if "rating" in sample:
            self._rating(sample["rating"])
        if "timestamp" in sample:
            self._timestamp(sample["timestamp"])
        found = {role: self.found[role] for role in self.cells}
        if not self.notes and (tidy := tidy_rows(self.table, found, self.rules.idType)):
            self._note_counts(*tidy[1:])
            return tidy[0]
        if len(self.ids) == 2 and self.table.columns.headed:
            names = [name.lower() for name in self.table.columns.names]
            repeated = F.lower("user").isin(names) & F.lower("item").isin(names)
            self.faults["a header unlike the first"] = repeated
        return self._checked(F.col("line"))

    def _typed(self) -> DataFrame:
        frame = self.table.frame
        kinds = {role: frame.schema[i].dataType for role, i in self.found.items()}
        for role in self.ids:
            if self.rules.idType == "string":
                self.cells[role] = self.cells[role].cast("string").alias(role)
        if "title" in kinds:
            self.cells["title"] = self.cells["title"].cast("string").alias("title")
        kind = kinds.get("rating")
        if isinstance(kind, T.BooleanType):
            self.cells["rating"] = self.cells["rating"].cast("double").alias("rating")
        elif isinstance(kind, T.StringType):
            text = trim(self.table.cell(self.found["rating"]))
            self.cells["rating"] = text.alias("rating")
            self._rating([row[0] or "" for row in frame.select(text).head(1000)])
            return self._checked(F.to_json(F.struct(*map(self.table.cell, self.found.values()))))
        elif kind is not None and not isinstance(kind, T.NumericType):
            raise InputError(f"the rating holds {kind.simpleString()}. Set `ratingCol`.")
        return frame.select(*self.cells.values())

    def _id(self, role: str, sample: list[str]) -> None:
        self.faults[f"no {role}"] = F.coalesce(F.col(role), F.lit("")) == ""
        if self.rules.idType == "long":
            self.faults[f"a {role} id that is no plain integer (see `idType`)"] = ~_is_long(role)
        if self.rules.idType != "string":
            self.integers[role] = _is_long(role)
        if sample and all(re.fullmatch(r"\d+\.0+", value) for value in sample):
            log.warning("The %s ids, such as %r, are kept as that text.", role, sample[0])

    def _rating(self, sample: list[str]) -> None:
        decimal, proved = (
            (self.rules.decimal, True) if self.rules.decimal else guess_decimal(sample)
        )
        self.values["rating"] = value = _number("rating", decimal, proved)
        self.notes += ["decimal commas"] if decimal == "," else []
        fault = f"a rating that is not a number like 3{decimal}5 (see `ratingCol` and `decimal`)"
        self.faults[fault] = value.isNull()

    def _timestamp(self, sample: list[str]) -> None:
        numbers = [float(v) for v in sample if re.match(number_pattern(".", False), v)]
        if 2 * len(numbers) > len(sample):
            value = _number("timestamp")
            self.integers["timestamp"] = _is_long("timestamp")
            if all(20_000 < number < 80_000 for number in numbers):
                log.warning("The timestamps look like spreadsheet days, and stay plain numbers.")
        else:
            text = F.translate("timestamp", "/", "-")
            value = F.when(text.rlike(ISO_DATE), F.try_to_timestamp(text))
        self.values["timestamp"] = value
        fault = (
            "a timestamp that is not an epoch number or an ISO date like 2024-01-31, as all must "
            "be alike (set `timestampCol` to 'none' to do without)"
        )
        self.faults[fault] = value.isNull()

    def _checked(self, line: Column) -> DataFrame:
        table = self.table
        faults = list(table.faults | self.faults)
        frame = table.frame.select(
            line.alias("line"),
            *self.cells.values(),
            _first(list(table.faults.values()), 0).alias("fault"),
        )
        fault = F.coalesce(F.col("fault"), _first(list(self.faults.values()), len(table.faults)))
        frame = frame.withColumn("fault", fault)
        is_data = ~F.col("line").isin(table.above) if table.above else F.lit(True)
        good = is_data & F.col("fault").isNull()
        conditions = {"above": ~is_data, "good": good, "bad": is_data & ~F.col("fault").isNull()}
        conditions["spans"] = table.spans[0] if table.spans else F.lit(False)
        for role, is_long in self.integers.items():
            conditions[role] = good & ~is_long
            conditions[f"{role} totals"] = good & ~is_long & F.lower(role).isin(*TOTALS)
        counts = frame.agg(*(F.count_if(c).alias(n) for n, c in conditions.items())).collect()[0]

        if table.spans and counts["spans"]:
            self.table = table.spans[1]()
            return self._checked(line)
        frame = frame.where(is_data)
        if counts["bad"]:
            # As bytes, since the line's fault may be that it is not valid text.
            bad = frame.where(conditions["bad"]).select("fault", F.col("line").cast("binary"))
            number, raw = bad.head(1)[0]
            self._report(
                counts["bad"], faults[number], raw.decode(errors="replace"), counts["good"]
            )
            frame = frame.where(good)
        if not counts["good"] and not self.rules.may_be_empty:
            raise InputError("it has no rows of data.")
        for role in self.integers:
            if not counts[role]:
                self.values[role] = F.col(role).cast("long")
            elif counts[role] == counts[f"{role} totals"] == 1:
                example = frame.where(conditions[role]).head(1)[0]
                raise InputError(
                    f"{example.line[:200]!r} looks like a row of totals. "
                    f"Remove it, or set `idType` to 'string' if that is a real {role}."
                )
        self._note_counts(counts["good"], counts["above"])
        return frame.select(*(value.alias(role) for role, value in self.values.items()))

    def _note_counts(self, rows: int, others: int) -> None:
        if (extra := others - len(self.table.above)) > 0:
            self.notes.append(f"{extra:,} repeat(s) of the header or skipped lines left out")
        self.notes.append(f"{rows:,} rows")

    def _report(self, bad: int, fault: str, line: str, good: int) -> None:
        found = f"{bad:,} of {bad + good:,} rows cannot be used. {line[:200]!r} has {fault}."
        if self.rules.handleInvalid == "skip" and good:
            log.warning("%s Those rows are skipped.", found)
        elif good and not self.rules.may_be_empty:
            raise InputError(f"{found} To leave such rows out, set `handleInvalid` to 'skip'.")
        else:
            raise InputError(found)


def _first(conditions: list[Column], start: int) -> Column:
    """The number of the first condition that holds, counting from `start`; else null."""
    return F.coalesce(
        *(F.when(c, i) for i, c in enumerate(conditions, start)), F.lit(None).cast("int")
    )
